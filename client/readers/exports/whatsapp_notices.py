"""Tells what a person typed from what WhatsApp wrote under their name.

iOS starts its own words with a direction mark, in every language. Android and the desktop app put most of theirs in
angle brackets, and the rest can only be known by their wording.
"""

import re

from fedmoji.client.readers.archives import MEDIA
from fedmoji.client.readers.exports.wordings import PICTURES, notice, plain, wording
from fedmoji.client.readers.log import Skip

LRM, RLM = "\u200e", "\u200f"
_BLANK = f"{LRM}{RLM}\u202a\u202b\u202c \t\n\u00a0"
_WORDED = ((Skip.DELETED, "whatsapp_deleted"), (Skip.SYSTEM, "whatsapp_system"), (Skip.MEDIA, "whatsapp_media"))
_MARK = f"[{LRM}{RLM}]?"
_HAS_FORM = re.compile(f"[>)）\\]/\n{LRM}{RLM}\u202a-\u202c\u2068]")  # every form below has one of these
_EMOJI = re.compile(f"[{PICTURES}]")

# In brackets, WhatsApp writes words of some language. People write <3, <b> and <😂>.
_BRACKETED = re.compile(rf"<{_MARK}(?=[^\W\d])(?![a-zA-Z]*>)[^<>=\n{PICTURES}]{{3,80}}>")
_NAMED_FILE = re.compile(rf"<{_MARK}[^\W\d][^<>:\n]{{1,30}}[:：]\s?{_MARK}([^<>/\n]{{1,255}}\.\w{{2,8}}){_MARK}>")
_ANDROID_FILE = re.compile(rf"(.{{1,255}}\.\w{{0,8}}){_MARK} ?[(（]{_MARK}([^()\d{PICTURES}]{{2,30}})[)）]")
_OLD_IOS_FILE = re.compile(rf"(.{{1,255}}\.\w{{2,8}}) <({_MARK})[^\W\d]{{2,30}}>")
_MADE_NAME = re.compile(r"[A-Z]{3}-\d{8}-WA\d+\.\w*|[\d-]{8,}[A-Z]{3,7}-[\d-]+\.\w+")
_SUFFIXES = f"{MEDIA}|txt|[ct]sv|xlsx?|zip|jsonl?|xml|epub|rar|7z|gz|od[stp]|rtf|ics|gpx|html|pages|numbers|key|pkpass"
_TITLE = re.compile(rf"(?i)(?!.*://).{{1,255}}(\.({_SUFFIXES})| • {_MARK}.{{0,12}}\d.{{0,30}})")
_PICTURE = re.compile(r"(?i)^\W*(imm?ag\w+|v[ií]d[eé]o|bild|gif) \w+\W*$|-(PHOTO|VIDEO)-\d|^(IMG|VID)-\d")

# A name and an address, and then a link that the app made. A person puts more words before a link, or no colon.
_MAP = r"https?://maps\.(google|apple)\.com/\?(q|ll)=-?\d\S+"
_LABEL = rf"([^\s:{PICTURES}]{{1,20}}[ \u00a0]?|[^\s:{PICTURES}]{{1,20}} [^\s:{PICTURES}]{{1,20}} ?)[:：] ?"
_PLACE = re.compile(
    rf"(.{{1,200}}\n){{0,3}}(.{{1,200}}[:\n] ?https?://foursquare\.com/v/\w+|{_LABEL}{_MAP})"
    rf"|(.{{1,200}}\n){{2,3}}{_MAP}|.{{1,200}}\): {_MAP}"
)
_COLON, _VOTES = "[ \u00a0\u202f]?[:：]", r"[^\n]{0,200}[(（][^()\n\d]{0,10}\d[^()\n]{0,20}[)）]"
_POLL = re.compile(rf"([^\s\d:：]{{1,20}}){_COLON}\n[^\n]*\n([^\n\d:：]{{1,20}}{_COLON}){_VOTES}(?:\n\2{_VOTES})*+")
_EVENT = re.compile(r"EVENT: .*\nEvent Start time: ", re.DOTALL)
_NAMES = re.compile('[“„«「"\u2068\u202a].{0,200}?[”“»」"\u2069\u202c]')
# The app fills in the name of whoever is mentioned, with any emoji in it.
_MENTION = re.compile("@\u2068[^\u2068\u2069\n]{1,100}\u2069")


def typed(text: str, marks: tuple[str, ...], attaches: bool, writer: str | None) -> tuple[str | Skip, str | None]:
    """What the author typed, or why nothing was; and the name of the file that came with it, if any.

    `marks` are those that start the app's own words on this phone. `attaches` says that the line began with one,
    as on iOS that of an attachment does. `writer` is the author, if known to be a person and not a group's title.
    """
    if not _HAS_FORM.search(text):
        return notice(plain(text), _WORDED) or text.strip() or Skip.MEDIA, None
    if text.endswith(">"):
        if (file := _OLD_IOS_FILE.fullmatch(text)) and (file[2] or _MADE_NAME.fullmatch(file[1])):
            return Skip.MEDIA, file[1]
        start = text.rfind("<")
        if text[:start].strip(_BLANK) and _BRACKETED.fullmatch(text, start) and not _NAMED_FILE.match(text, start):
            text = text[:start].rstrip(_BLANK)  # "<This message was edited>"
    caption, attached = _caption(text, marks, attaches)
    is_apps = caption == text and text.startswith(marks) and not _is_pasted(text, writer)
    caption = caption.strip(_BLANK)
    if text.lstrip(_BLANK)[:1] == "[" and wording("whatsapp_forwarded").fullmatch(
        plain(text.partition("]")[0].lstrip(f"{_BLANK}["))
    ):
        return Skip.FORWARDED, attached
    if reason := notice(plain(caption), _WORDED) or (Skip.MEDIA if _is_form(caption) else None):
        return reason, attached
    if is_apps:
        return Skip.MEDIA if attaches else Skip.SYSTEM, None
    return _MENTION.sub("@name", caption) or Skip.MEDIA, attached


def _caption(text: str, marks: tuple[str, ...], attaches: bool) -> tuple[str, str | None]:
    """The text without any placeholder, and the attached file."""
    first, _, rest = text.partition("\n")
    first = first.strip(_BLANK)
    if first.endswith((")", "）")) and (file := _ANDROID_FILE.fullmatch(first)):
        # People too put words in brackets after a file's name.
        is_title = rest.strip(_BLANK) in (file[1], file[1].rpartition(".")[0])
        if (
            is_title
            or _MADE_NAME.fullmatch(file[1])
            or wording("whatsapp_attached").fullmatch(plain(file[2].strip(_BLANK)))
        ):
            return "" if is_title else _untitled(rest, file[1]), file[1]
    if "<" in text and (file := _NAMED_FILE.search(text)):
        return _untitled(text[: file.start()], file[1]) + text[file.end() :], file[1]
    if placeholder := _BRACKETED.match(first):
        caption = text.partition(">")[2]
        is_document = re.search("(?i)do[ck]ument", placeholder[0]) and first != placeholder[0]
        return rest if is_document else _untitled(caption, placeholder[0]), None
    # On iOS the caption comes first, and then "image omitted".
    if attaches and (start := max(map(text.rstrip(_BLANK).rfind, marks))) > 0 and not _EMOJI.search(text, start):
        caption = _untitled(text[:start], text[start:])
        return caption if _EMOJI.search(caption) or not text.startswith(marks) else "", None
    return text, None


def _untitled(caption: str, placeholder: str) -> str:
    """A document's title and length stand where a caption would."""
    first, _, rest = caption.strip(_BLANK).partition("\n")
    return rest if _TITLE.fullmatch(first.strip(_BLANK)) and not _PICTURE.search(placeholder) else caption


def _is_pasted(text: str, writer: str | None) -> bool:
    """Typed text may start with a mark too. A notice is a sentence, whose emoji are in names and titles."""
    if not writer or writer in text or not _EMOJI.search(_NAMES.sub("", text)):
        return False
    return text.startswith(RLM) or next(filter(str.isalpha, text), "a").islower()


def _is_form(text: str) -> bool:
    """Whether it is a place, a poll or an event."""
    if "://" in text[-120:] and len(text) < 1000 and _PLACE.fullmatch(text.replace(LRM, "").replace(RLM, "")):
        return True
    poll = _POLL.fullmatch(text.replace(LRM, "").replace(RLM, "")) if text.endswith((")", "）")) else None
    # A poll's heading is in capitals. In a script without them, it takes two options to tell it from a typed list.
    if poll and (poll[1].isupper() or (poll[1] == poll[1].upper() and poll[0].count(f"\n{poll[2]}") > 1)):
        return True
    return bool(_EVENT.match(text))
