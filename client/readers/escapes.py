"""Gets back the emoji that some program wrote as codes, or garbled."""

import re
from functools import cache
from importlib.resources import files

# Each of these may write an emoji as its two UTF-16 units, which no parser of XML or HTML accepts.
EXCEL = re.compile(r"(?:_x[0-9A-Fa-f]{4}_)++")
_REFERENCE = "&#(?:[0-9]{1,7}|x[0-9a-fA-F]{1,6});"
REFERENCES = re.compile(f"{_REFERENCE}(?:{_REFERENCE})*+")  # a pattern that starts with a repeat is searched slowly
_R_OR_UNITS = re.compile(
    r"(?:<U\+(?:000[01])?[0-9A-F]{4}>)++|&#(?:55[2-4]\d\d|x[dD]8\w\w);&#(?:5[67]\d{3}|x[dD]\w{3});", re.ASCII
)
_PRIVATE = re.compile("[\ue001-\ue537]")
_CODE = re.compile(r"#([0-9]+)|[x+]([0-9A-Fa-f]+)")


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
    from ftfy import fix_text  # slow to import, and only tables need it

    worth_a_try = _worth_a_try().search
    return [
        fix_text(_R_OR_UNITS.sub(unescaped, text), unescape_html=True, remove_control_chars=False)
        if (not text.isascii() or "&" in text or "<" in text) and worth_a_try(text)
        else text
        for text in texts
    ]


@cache
def _worth_a_try() -> re.Pattern[str]:
    """ftfy takes ten times as long as all the rest, so it is spared the texts in which no emoji could come back."""
    from ftfy.chardata import CHARMAP_ENCODINGS

    starts = [r"<U\+", r"&(?:amp;)*+(?!(?:lt|gt|quot|nbsp);)#?\w{2,30};"]
    for encoding in CHARMAP_ENCODINGS:
        # How the first two bytes of an emoji look in each encoding that ftfy knows, and when garbled twice.
        lead, symbol, second = (part.decode(encoding) for part in (b"\xf0\x9f", b"\xe2", bytes(range(0x80, 0xAE))))
        starts += [f"{re.escape(symbol)}[{re.escape(second)}]", re.escape(lead)]
        starts += [re.escape(once.encode().decode(encoding)) for once in (lead, symbol)]
    return re.compile("|".join(dict.fromkeys(starts)))
