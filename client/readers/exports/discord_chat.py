"""One channel or direct chat of Discord, as the program DiscordChatExporter writes it in JSON."""

from unicodedata import normalize

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers.file import File
from fedmoji.client.readers.json_stream import has_keys, json_stream
from fedmoji.client.readers.log import Kind, Log, Skip
from fedmoji.client.readers.names import author_name, is_me

_TYPED = ("default", "reply")


def recognises(file: File) -> bool:
    return has_keys(file, "{", "guild channel messages", "messages timestampEdited author")


def read(file: File, options: ReadOptions) -> Log:
    log = Log(file, options, "DiscordChatExporter", Kind.CHAT)
    log.attachments = {(*file.place[:-1], f"{name}_Files") for name in file.place[-1:]}
    with json_stream(file) as stream:
        for line, message in (record for _ in stream.fields("messages") for record in stream.records()):
            match message:
                case {"author": {"isBot": True}}:
                    log.skip(Skip.SYSTEM)
                case {
                    "type": str(kind),
                    "author": {"id": number, "name": name} as person,
                    "content": str(text),
                } if normalize("NFKC", kind).strip(" .").lower() in _TYPED:
                    author, nickname = f"discord{number}", str(person.get("nickname") or name)
                    log.shown[author] = author_name(nickname if is_me(options.me or "", [nickname]) else str(name))
                    if message.get("forwardedMessage") or not text.strip():
                        log.skip(Skip.FORWARDED if message.get("forwardedMessage") else Skip.MEDIA, author)
                    else:
                        log.add(
                            line,
                            author,
                            message.get("timestamp"),
                            _without_names(text, message.get("mentions")),
                            str(message.get("id", text)),
                        )
                case {"type": str(), "author": dict()}:
                    log.skip(Skip.SYSTEM)
                case _:
                    raise file.error("a message has no type or no author; export the chat again, as JSON", line)
    return log


def _without_names(text: str, mentions: object) -> str:
    """The program fills in the name of whoever is mentioned, with any emoji in it."""
    for person in mentions[:100] if isinstance(mentions, list) else ():
        if isinstance(person, dict):
            text = text.replace(f"@{person.get('nickname') or person.get('name')}", "@")
    return text
