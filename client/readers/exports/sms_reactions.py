"""Between an iPhone and Android, a reaction travels as a text that quotes the message, in the sender's language."""

import re
from collections.abc import Iterator
from itertools import product

from fedmoji.client.readers.exports.wordings import ONE_EMOJI, notice, plain, wording
from fedmoji.client.readers.log import Skip

_GOOGLES_MARKS = re.compile('\u200a.*\u200a|\u200a?[\u200b\u200c]\\S{1,15}[\u200b\u200c].*[“"„«]', re.DOTALL)
_QUOTE = re.compile('["“”„‟«»‘’‚‹›「」『』״]')
_EMOJI = re.compile(ONE_EMOJI)
_UNQUOTED = ((Skip.REACTION, "sms_unquoted"),)
_AROUND = 60  # characters before the quote, and after it
COMPARED = 20  # characters, since a long message is quoted only in part


def reacts_to(text: str) -> bool | list[str]:
    """True for a reaction. Otherwise the starts of messages: if the chat holds one of them, it is a reaction too."""
    if _GOOGLES_MARKS.match(text) or notice(plain(text), _UNQUOTED):
        return True
    quoted = []
    for before, quote, after in _splits(text.strip()) if _QUOTE.search(text, 0, _AROUND) else ():
        words = " ".join(f"{before} {after}".split())
        emoji = _EMOJI.findall(words)
        if (
            not words
            or len(emoji) > 1
            or len(words.split()) > 9
            or re.search("[?!,？！，]", words)
            or words[0].islower()
        ):
            continue
        is_worded = wording("sms_reaction").search(plain(words))
        # A keyboard types straight quotes, and people end a message with their emoji.
        is_last = bool(emoji) and after.rstrip(". ").endswith(emoji[0]) and not after.lstrip().startswith(":")
        is_apps = quote[0] != '"' or (bool(emoji) and not is_last)
        if is_worded and is_apps:
            return True
        if is_worded or (is_apps and not is_last):
            quoted.append(quote[1:-1].strip().removesuffix("…").removesuffix("...")[:COMPARED])
    return quoted


def _splits(text: str) -> Iterator[tuple[str, str, str]]:
    """The app's words may have quotes of their own, as in „Gefällt mir“ von „Hallo“ entfernt."""
    opens = [mark.start() for mark in _QUOTE.finditer(text, 0, _AROUND)][:3]
    closes = [mark.end() for mark in _QUOTE.finditer(text, max(len(text) - _AROUND, 0))][-3:]
    return ((text[:start], text[start:end], text[end:]) for start, end in product(opens, closes) if end - start > 2)
