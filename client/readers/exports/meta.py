"""Messenger and Instagram: a message_N.json for each part of a chat, or one file for an end-to-end encrypted chat."""

import re
from typing import Any

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers.file import File
from fedmoji.client.readers.json_stream import has_key, json_stream
from fedmoji.client.readers.log import Kind, Log, Skip
from fedmoji.client.readers.names import author_name

_LONGEST_NOTICE = 300
_E = r"[^\w\s]\S{0,14}"
# Meta writes these as if the sender had typed them. `_WHO` stands for "You", or the sender's name.
_WHO = "\0"
_NOTICES = {
    Skip.REACTION: (
        rf"reacted {_E} to (your|a|their|his|her) (message|story|note)|liked (a|your) message",
        rf"hat (mit {_E} auf deine nachricht|auf deine nachricht mit {_E}) reagiert|gefällt eine nachricht",
        rf"a réagi (avec |par )?{_E} à (votre|ton) message|a aimé un message",
        rf"(reaccionó|ha reaccionado) (con )?{_E} a tu mensaje|le gustó un mensaje|le ha gustado un mensaje",
        rf"reagiu (com )?{_E} [àa] (sua|tua) mensagem|curtiu uma mensagem|gostou de uma mensagem",
        rf"ha (reagito con|aggiunto la reazione) {_E} al tuo messaggio",
        rf"(heeft|reageerde) (gereageerd )?met {_E} (gereageerd )?op je bericht( gereageerd)?",
        rf"zareagowa\S+ {_E} na twoją wiadomość|(от|про)реагирова\S+ {_E} на ваше сообщение",
        rf"reage(rade|rte|rede) med {_E} på (ditt meddelande|meldingen din|din besked)|mesajına {_E} ifadesi\w* \w+",
    ),
    Skip.MEDIA: (
        f"{_WHO}(sent|shared) (an?|[0-9]+) (attachment|photo|video|gif|sticker|link|voice message|story|post|reel"
        "|(live )?location)s?",
        f"{_WHO}(ha(s?t) einen anhang gesendet|(a|avez) envoyé une pièce jointe|envi(ó|aste) un archivo adjunto"
        "|enviou um anexo|hai? inviato un allegato)",
    ),
    Skip.DELETED: (f"{_WHO}unsent a message|user unsent a message|this message was unsent",),
    Skip.SYSTEM: (
        f"{_WHO}(set the (quick reaction|emoji) to|changed the (chat |group )?(theme|emoji|name) to|named the group"
        '|(set|cleared) (the|your|his|her|their)( own)? nickname|created a poll:|voted for ")( ?.+)?',
        f"{_WHO}(changed the (group photo|chat (theme|colou?rs?))|(un)?pinned a message|(left|created) the group"
        "|(added|removed) .+ (to|from) the group|.+ (in|to) the poll|(added|removed) .+ as (a|the) word effects?.*"
        "|(started|joined|missed) (an?|the|your) (video |audio )?(call|chat)( (from|with) .+)?|started sharing video"
        "|wasn.t notified about this message .+)",
        f"{_WHO}(has?t (das emoji|die schnellreaktion|den spitznamen|die gruppe) .+ (festgelegt|geändert|genannt)"
        "|(a|avez) défini (l.emoji|la réaction rapide|le pseudo|le surnom) .+"
        "|(estableci(ó|ste)|cambi(ó|aste)) (el emoji|la reacción rápida|el apodo) .+"
        "|definiu (o emoji|a reação rápida|o apelido) .+|hai? impostato (l.emoji|la reazione rapida|il soprannome) .+)",
        "(the )?(video|audio) (call|chat) ended|this poll is no longer available"
        "|you are now connected on messenger|you can now (message and call|call) each other.*"
        r"|you waved at [\w ]+!",
    ),
}
_NOTICE = re.compile(
    "|".join(
        f"(?P<{reason.name}>{f'{_WHO}?' * (reason is Skip.REACTION)}(?:{'|'.join(wordings)}))"
        for reason, wordings in _NOTICES.items()
    )
)
_YOU = ("you", "du", "vous", "você", "tu")
_EVENTS = ("Call", "Subscribe", "Unsubscribe", "admin")


def recognises(file: File) -> bool:
    opening = file.opening
    return opening.startswith("{") and (
        (has_key(opening, "sender_name", "senderName") and has_key(opening, "messages"))
        or bool(re.match(r'\{\s*"participants"\s*:', opening))
    )


def read(file: File, options: ReadOptions) -> Log:
    log = Log(file, options, "Messenger or Instagram", Kind.CHAT)
    log.root = file.place[:-1]
    log.attachments = {(*log.root, "files"), (*log.root, "media")}
    with json_stream(file) as stream:
        for key in stream.fields():
            if key == "messages":
                for line, message in stream.records():
                    _message(message, line, log)
            elif key == "participants" and isinstance(participants := stream.value(), list):
                for person in participants:
                    if name := author_name(_repaired(person.get("name") if isinstance(person, dict) else person)):
                        log.meet(name)
            elif key == "thread_path":
                log.chat = str(stream.value()).rpartition("_")[2]  # the rest changes with the chat's name
            elif key != "participants":
                stream.skip()
    return log


def _message(message: dict[str, Any], line: int, log: Log) -> None:
    author = author_name(_repaired(message.get("sender_name", message.get("senderName"))))
    text = _repaired(message.get("content", message.get("text"))).strip().removesuffix(" (edited)")
    if not author or message.get("type") in _EVENTS or "call_duration" in message:
        log.skip(Skip.SYSTEM)
    elif message.get("is_unsent") or message.get("isUnsent"):
        log.skip(Skip.DELETED, author)
    elif not text or "sticker" in message or _is_shared_post(message, text):
        log.skip(Skip.MEDIA, author)
    elif reason := _notice(text, author):
        log.skip(reason, author)
    else:
        time = message.get("timestamp_ms", message.get("timestamp"))
        log.times.add(time, line)
        log.add(author, text, (str(time), text))


def _is_shared_post(message: dict[str, Any], text: str) -> bool:
    """In any language, Instagram gives a shared post a sentence such as "You sent an attachment." as its text."""
    share = message.get("share")
    return isinstance(share, dict) and "original_content_owner" in share and text.endswith((".", "。", "।"))


def _repaired(text: object) -> str:
    """The usual export writes each byte of UTF-8 as a character of its own."""
    if not isinstance(text, str):
        return ""
    try:
        return text.encode("latin-1").decode()
    except UnicodeError:
        return text


def _notice(text: str, author: str) -> Skip | None:
    if len(text) > _LONGEST_NOTICE:
        return None
    text, author = text.lower(), author.lower()
    subject = next((who for who in (author, author.split()[0], *_YOU) if text.startswith(f"{who} ")), None)
    # Meta ends its sentences with a full stop, and "you left the group 😢" is typed.
    if subject and (text.endswith(".") or subject not in _YOU or "react" in text or "emoji" in text):
        text = _WHO + text[len(subject) + 1 :]
    notice = _NOTICE.fullmatch(text.removesuffix("."))
    return Skip[notice.lastgroup] if notice and notice.lastgroup else None
