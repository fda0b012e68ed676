"""Tells what a person typed from what WhatsApp wrote under their name.

iOS starts its own words with a direction mark, in every language. Android and the desktop app put most of theirs in
angle brackets or in a fixed form, and the rest can only be known by their wording. wordings.toml has all of these.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from fedmoji.client.readers.file import File
from fedmoji.client.readers.log import Log, Skip, notice
from fedmoji.client.readers.patterns import by_initial, pattern, plain

LRM, RLM = "\u200e", "\u200f"
_BLANK = f"{LRM}{RLM}\u202a\u202b\u202c \t\n\u00a0"
_HAS_FORM, _NAMED_FILE = pattern("part_of_a_form"), pattern("named_file")
_WORDINGS = {Skip.DELETED: "whatsapp_deleted", Skip.SYSTEM: "whatsapp_system", Skip.MEDIA: "whatsapp_media"}


def doubtful(texts: Sequence[str]) -> list[int]:
    """Which of them `typed` must look at. The others were typed as they stand."""
    return [at for at, text in enumerate(texts) if _HAS_FORM.search(text) or _worded(text)]


def typed(text: str, marks: tuple[str, ...], attaches: bool, writer: str | None, log: Log, file: File) -> str | Skip:
    """What the author typed, or why nothing was. A file that came with it is added to the log's attachments.

    `marks` are those that start the app's own words on this phone. `attaches` says that the line began with one,
    as on iOS that of an attachment does. `writer` is the author, if known to be a person and not a group's title.
    """
    if not _HAS_FORM.search(text):
        return _worded(text) or text.strip()
    if text.endswith(">"):
        if (old := pattern("old_ios_file").fullmatch(text)) and (
            old["mark"] or pattern("made_name").fullmatch(old["name"])
        ):
            log.attach(old["name"])
            return Skip.MEDIA
        start = max(text.rfind("<"), 0)
        if (
            text[:start].strip(_BLANK)
            and pattern("bracketed").fullmatch(text, start)
            and not _NAMED_FILE.match(text, start)
        ):
            text = text[:start].rstrip(_BLANK)  # "<This message was edited>"
    caption, attached = _caption(text, marks, attaches, file)
    if attached:
        log.attach(attached.strip(_BLANK))
    if pattern("whatsapp_forwarded").match(text.lstrip(_BLANK)):
        return Skip.FORWARDED
    bare = caption.replace(LRM, "").replace(RLM, "").strip(_BLANK)
    if reason := _worded(bare) or notice("whatsapp_form", bare):
        return reason
    if caption == text and text.startswith(marks) and not _is_pasted(text, writer):
        return Skip.MEDIA if attaches else Skip.SYSTEM
    return pattern("whatsapp_mention").sub("@name", bare)


def _worded(text: str) -> Skip | None:
    found = _wordings((text := plain(text))[:1]).fullmatch(text)
    return Skip[found.lastgroup] if found and found.lastgroup else None


@lru_cache(maxsize=1 << 14)
def _wordings(initial: str) -> re.Pattern[str]:
    """Of the hundreds, the few that can start with this character."""
    groups = []
    for reason, entry in _WORDINGS.items():
        if fitting := [*by_initial(entry).get(initial, ()), *by_initial(entry).get("", ())]:
            groups.append(f"(?P<{reason.name}>{'|'.join(fitting)})")
    return re.compile("|".join(groups))


def _caption(text: str, marks: tuple[str, ...], attaches: bool, chat: File) -> tuple[str, str]:
    """The text without any placeholder, and the attached file."""
    first, _, rest = text.partition("\n")
    first = first.strip(_BLANK)
    if first.endswith((")", "）")) and (file := pattern("android_file").fullmatch(first)):
        if rest.strip(_BLANK) in (file["name"], file["name"].rpartition(".")[0]):
            return "", file["name"]
        # People too put words in brackets after a file's name, but that file is not in the export.
        is_worded = pattern("whatsapp_attached").fullmatch(plain(file["words"].strip(_BLANK)))
        if (
            is_worded
            or pattern("made_name").fullmatch(file["name"])
            or ("/" not in file["name"] and chat.beside(file["name"]))
        ):
            return _untitled(rest, file["name"]), file["name"]
    if "<" in text and (file := _NAMED_FILE.search(text)):
        return _untitled(text[: file.start()], file["name"]) + text[file.end() :], file["name"]
    if placeholder := pattern("bracketed").match(first):
        return _untitled(text.partition(">")[2], placeholder[0]), ""
    # On iOS the caption comes first, and then "image omitted".
    emoji = pattern("emoji").search
    if attaches and (start := max(map(text.rstrip(_BLANK).rfind, marks))) > 0 and not emoji(text, start):
        caption = _untitled(text[:start], text[start:])
        return caption if emoji(caption) or not text.startswith(marks) else "", ""
    return text, ""


def _untitled(caption: str, placeholder: str) -> str:
    """A document's title and length stand where a caption would."""
    first, _, rest = caption.strip(_BLANK).partition("\n")
    first = first.strip(_BLANK)
    is_title = (
        first in placeholder or pattern("document").search(placeholder) or pattern("document_title").fullmatch(first)
    )
    return rest if is_title and not pattern("picture").search(placeholder) else caption


def _is_pasted(text: str, writer: str | None) -> bool:
    """Typed text may start with a mark too. A notice is a sentence, whose emoji are in names and titles."""
    is_notice = not writer or writer in text or pattern("about_members").search(text)
    if is_notice or not pattern("emoji").search(pattern("quoted_name").sub("", text)):
        return False
    first, *others = list(filter(str.isalpha, text)) or ["a"]
    return text.startswith(RLM) or first.islower() or (first.isupper() and not any(map(str.isupper, others)))
