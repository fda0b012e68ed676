"""Gets back the emoji that some program wrote as codes, or garbled."""

import re
from functools import cache
from importlib.resources import files
from unicodedata import normalize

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

    def fixed(text: str) -> str:
        if not (found := trace.search(text := normalize("NFC", text))):
            return text
        hinted = _R_OR_UNITS.sub(unescaped, text) + hints.get(found[0], "")
        return fix_text(hinted, unescape_html=True, remove_control_chars=False)

    trace, hints = _traces()
    return [fixed(text) if not text.isascii() or "&" in text or "<" in text else text for text in texts]


@cache
def _traces() -> tuple[re.Pattern[str], dict[str, str]]:
    """What a lost emoji starts with: ftfy takes ten times as long as all the rest, so it is spared other texts.

    And a hint for each start. ftfy takes "âš½" alone for a word, but not beside invisible marks garbled the same way.
    """
    pairs, hints = _garbled()
    return re.compile("|".join([r"<U\+", r"&(?:amp;)*+(?!(?:lt|gt|quot|nbsp);)#?\w{2,30};", *pairs])), hints


def suspects() -> list[str]:
    """Plain patterns, of which a text has one if repairing it could bring out an emoji.

    The last is for what normal form C would turn into a trace, or into an emoji's first character.
    """
    return [r"<U\+", "&[^ ]", *_garbled()[0], "[\u0300-\u0387\u1f71-\u2001]"]


@cache
def _garbled() -> tuple[list[str], dict[str, str]]:
    from ftfy.chardata import CHARMAP_ENCODINGS

    traces, hints = ["Ã[°¢]"], dict[str, str]()
    for encoding in reversed(CHARMAP_ENCODINGS):
        for first, seconds in ((b"\xf0", b"\x9f"), (b"\xef", b"\xb8"), (b"\xe2", bytes(range(0x80, 0xAE)))):
            lead, follows = first.decode(encoding), seconds.decode(encoding)
            traces.append(f"{lead}[{re.escape(follows)}]")
            hints |= {lead + second: "\u200b\u2060".encode().decode(encoding) for second in follows if second > "\x9f"}
    return list(dict.fromkeys(traces)), hints
