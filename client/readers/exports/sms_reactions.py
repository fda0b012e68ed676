"""Between an iPhone and Android, a reaction travels as a text that quotes the message, in the sender's language."""

import re
from collections.abc import Container, Iterator
from itertools import product

from fedmoji.client.readers.patterns import pattern, plain

_QUOTE = re.compile('["“”„‟«»‘’‚‹›「」『』״]')
_AROUND = 60  # characters before the quote, and after it
_COMPARED = 20  # characters of a long message, which is quoted only in part


def quotable(text: str) -> tuple[str, str]:
    """How a reaction may quote this message: whole, or cut short."""
    return text.strip(), f"{text.strip()[:_COMPARED]}…"


def is_reaction(text: str, chat: object, quotes: Container[int]) -> bool:
    """`quotes` has the hash of each chat with each way to quote one of its messages."""
    if pattern("googles_marks").match(text) or pattern("sms_unquoted").fullmatch(plain(text)):
        return True
    for before, quote, after in _splits(text.strip()) if _QUOTE.search(text, 0, _AROUND) else ():
        words = " ".join(f"{before} {after}".split())
        emoji = pattern("emoji").findall(words)
        if not words or len(emoji) > 1 or len(words.split()) > 9 or re.search("[?!,？！，]", words):
            continue
        # A keyboard types straight quotes, and people end a message with their emoji.
        is_last = emoji and after.rstrip(". ").endswith(emoji[0]) and not after.lstrip().startswith(":")
        is_apps = not words[0].islower() and (quote[0] != '"' or (emoji and not is_last))
        is_worded, is_speech = (pattern(name).search(plain(words)) for name in ("sms_reaction", "sms_speech"))
        whole, start = quotable(quote[1:-1])
        is_quoted = hash((chat, whole)) in quotes or (whole.endswith(("…", "...")) and hash((chat, start)) in quotes)
        if (is_worded and is_apps) or (is_quoted and (is_worded or not (is_last or is_speech))):
            return True
    return False


def _splits(text: str) -> Iterator[tuple[str, str, str]]:
    """The app's words may have quotes of their own, as in „Gefällt mir“ von „Hallo“ entfernt."""
    opens = [mark.start() for mark in _QUOTE.finditer(text, 0, _AROUND)][:5]
    closes = [mark.end() for mark in _QUOTE.finditer(text, max(len(text) - _AROUND, 0))][-3:]
    return ((text[:start], text[start:end], text[end:]) for start, end in product(opens, closes) if end - start > 2)
