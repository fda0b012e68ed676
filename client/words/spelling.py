"""Words as search compares them, in any script."""

import re
import unicodedata

# Thai and Lao, Myanmar, Khmer, kana, and Han: written without spaces between words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_RUN = re.compile(f"[{_UNSPACED}]+|[^ {_UNSPACED}]+")
_UNSPACED_START = re.compile(f"[{_UNSPACED}]")
# Marks that people leave out: accents, Hebrew's and Arabic's vowels, and the nukta. Other scripts' marks are letters.
_OPTIONAL = re.compile("[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670\u093c]")
_KANA = {point: point - 0x60 for point in range(0x30A1, 0x30F7)}
_PLAIN = _KANA | {
    ord(letter): plain for letter, plain in zip("ıłøđðħæœþىیکةँ", [*"iloddh", "ae", "oe", "th", *"ييكهं"], strict=True)
}


def is_part_of_word(character: str) -> bool:
    """Python's \\w leaves out the vowel signs of Indic scripts and of Thai."""
    return character.isalnum() or (unicodedata.category(character) in ("Mn", "Mc") and character < "\ufe00")


def tokens(text: str) -> list[str]:
    """The words in lower case. A stretch of a script without spaces is one token."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("i\u0307", "i")
    # English contractions keep together, as people type them without the apostrophe. French elisions come apart.
    text = re.sub(r"(?<=\w)['’](?=(?:t|s|m|d|re|ve|ll)\b)", "", text)
    return _RUN.findall("".join(character if is_part_of_word(character) else " " for character in text))


def fold(spelling: str) -> str:
    """Without accents, and with one form for letters that stand in for each other. Hangul comes apart into letters."""
    return (
        spelling if spelling.isascii() else _OPTIONAL.sub("", unicodedata.normalize("NFD", spelling)).translate(_PLAIN)
    )


def is_unspaced(token: str) -> bool:
    return bool(_UNSPACED_START.match(token))
