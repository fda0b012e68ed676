"""Gets back the emoji that some program wrote as codes, or garbled."""

import re
from functools import cache
from importlib.resources import files

import ftfy
from ftfy.chardata import CHARMAP_ENCODINGS

# Each of these may write an emoji as its two UTF-16 units, which no parser of XML or HTML accepts.
EXCEL = re.compile(r"(?:_x[0-9A-Fa-f]{4}_)++")
REFERENCES = re.compile(r"(?:&#(?:[0-9]{1,7}|x[0-9a-fA-F]{1,6});)++")
_R_OR_UNITS = re.compile(
    r"(?:<U\+(?:000[01])?[0-9A-F]{4}>)++|&#(?:55[2-4]\d\d|x[dD]8\w\w);&#(?:5[67]\d{3}|x[dD]\w{3});", re.ASCII
)
_PRIVATE = re.compile("[\ue001-\ue537]")
_CODE = re.compile(r"#([0-9]+)|[x+]([0-9A-Fa-f]+)")
_FTFY = ftfy.TextFixerConfig(
    unescape_html=True, uncurl_quotes=False, fix_character_width=False, remove_control_chars=False, explain=False
)


def from_softbank(text: str) -> str:
    """Phones had emoji in Unicode's private use area before it had its own, and chats from then still do."""
    return text if text.isascii() or not _PRIVATE.search(text) else text.translate(_softbank())


@cache
def _softbank() -> dict[int, str]:
    lines = (files(__package__) / "softbank.txt").read_text("utf-8").splitlines()
    pages = (line.split() for line in lines if not line.startswith("#"))
    return {code: emoji for first, *page in pages for code, emoji in enumerate(page, int(first, 16))}


def unescaped(run: re.Match[str]) -> str:
    codes = (int(decimal) if decimal else int(other, 16) for decimal, other in _CODE.findall(run[0]))
    units = "".join(chr(min(code, 0x10FFFF)) for code in codes)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def repaired(texts: list[str]) -> list[str]:
    """Each text by itself, so that one person's rows say nothing about another's."""
    return [
        ftfy.fix_text(_R_OR_UNITS.sub(unescaped, text), _FTFY)
        if (not text.isascii() or "&" in text or "<" in text) and _WORTH_A_TRY.search(text)
        else text
        for text in texts
    ]


def _worth_a_try() -> re.Pattern[str]:
    """ftfy takes ten times as long as all the rest, so it is spared the texts in which no emoji could come back."""
    starts = [r"<U\+", r"&(?:amp;)*+(?!(?:lt|gt|quot|nbsp);)#?\w{2,30};"]
    for encoding in CHARMAP_ENCODINGS:
        # How the first two bytes of an emoji look in each encoding that ftfy knows, and when garbled twice.
        once = b"\xf0\x9f".decode(encoding)
        starts += [re.escape(once), re.escape(once.encode().decode(encoding))]
        lead, second = b"\xe2".decode(encoding), bytes(range(0x80, 0xAE)).decode(encoding)
        starts += [f"{re.escape(lead)}[{re.escape(second)}]", re.escape(lead.encode().decode(encoding))]
    return re.compile("|".join(dict.fromkeys(starts)))


_WORTH_A_TRY = _worth_a_try()
