"""The rules by which a message is read as words. They speak of single characters and their neighbours, so that the
phone and an exported keyboard follow the same ones. A class of characters is the inside of a regular expression's."""

from fedmoji.common.vocabulary import EMOJI
from fedmoji.common.word_list import MARKS
from fedmoji.common.words_model import NEAREST

CONTEXT = 160  # characters on either side of an emoji
CLOSENESS = (1.0, 0.7, 0.7, 0.5, 0.5, 0.5, *[0.35] * (NEAREST - 6))  # what the nearest word counts, the next, and so on

# "not happy" is no use of "happy". These deny the next so many words, and mean nothing else in another language.
_DENIALS = (
    "not never don't dont doesn't didn't isn't aren't wasn't ain't nicht kein keine nunca não nao niet не tidak 不 没"
)
DENIALS, DENIED = frozenset(_DENIALS.split()), 2

# Emoji are made of pictures and blanks. A key is a picture only before one of its marks, as in 1️⃣ and ©️.
KEY, KEY_MARK = "0-9#*©®™", "\ufe0f\u20e3\U0001f3fb-\U0001f3ff"
_SYMBOLS = {each for sequence in EMOJI for each in sequence if "\u203c" <= each <= "\u3299"} - {"™", "\u20e3"}
PICTURE = "".join(sorted(_SYMBOLS)) + "\U0001f000-\U0001f3fa\U0001f400-\U0001faff"
_INVISIBLE = "\x00-\x1f\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069\ud800-\udfff\ufe0e\ufeff\U000e0020-\U000e007f"
BLANK = f"\\s#{_INVISIBLE}{KEY_MARK}"
SMALL, CAPITAL = "a-z", "A-Z"  # a space comes between them: #HappyBirthday is two words

# Chinese and Japanese put no space between words, so each character of theirs is one, but for a run of katakana.
_HAN, _KANA = "\u3400-\u9fff", "\u3040-\u30ff"
KATAKANA, ALONE = "\u30a1-\u30fa\u30fc", _HAN + MARKS
LETTER = f"(?:[^\\W\\d_{_HAN}{_KANA}]|[\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0981-\u0dff])"  # a whole expression
APOSTROPHE = "'"  # between two letters, it is part of their word


def lowered(characters: str) -> str:
    """One for one. `lower` alone would make two of İ, and choose a sigma by its neighbours."""
    return characters.replace("’", APOSTROPHE).replace("İ", "i").replace("Σ", "σ").lower()
