"""People's names as apps write them, as they are compared, and as messages show them."""

import re
from collections.abc import Iterable
from functools import lru_cache

from fedmoji.common.names import fold, tidy

BIDI_MARKS = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")
_LISTED = 30
_WIDTH = 60


@lru_cache(maxsize=4096)
def author_name(written: str) -> str:
    """Without the marks that apps put around names, and WhatsApp's ~ for someone who is not a contact."""
    return tidy(BIDI_MARKS.sub("", written)).removeprefix("~ ")


def is_me(me: str, names: Iterable[str]) -> bool:
    """Whether `me`, or one of its alternatives, is among the names."""
    return not {_compared(name) for name in (me, *me.split("|"))}.isdisjoint(map(_compared, names))


def listed(names: Iterable[str]) -> str:
    """Some names for a message, with nothing that a terminal would act on."""
    names = list(names)
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(_UNSAFE.sub("?", tidy(name))[:_WIDTH] for name in names[:_LISTED]) + more


def _compared(name: str) -> str:
    return fold(author_name(name)).replace("\ufe0f", "").replace("\u2011", "-")
