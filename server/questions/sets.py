"""The emoji that a question is about, from what a person types or pastes."""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import cache
from typing import Any

import emoji
import numpy as np

from fedmoji.common import lexicon, vocabulary
from fedmoji.common.names import fold, tidy
from fedmoji.common.vocabulary import BARE, EMOJI, INDEX

_BARE = BARE | {ord("\ufe0e"): None}


def listed_emoji(given: Any) -> tuple[str, ...]:
    """As they were given, once each is known to be an emoji, several, or the name of an emoji or of a set."""
    values = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if not values or not all(isinstance(value, str) and tidy(value) for value in values):
        raise ValueError("give an emoji, a list of them, or the name of a set, such as hearts")
    names = tuple(map(tidy, sorted(values) if isinstance(given, set | frozenset) else values))
    members(names)
    return names


def members(names: Iterable[str]) -> tuple[int, ...]:
    """Their places in the vocabulary."""
    return tuple(sorted({INDEX[each] for name in names for each in _meant(name)}))


def _meant(name: str) -> Iterator[str]:
    if _key(name) in _named():
        yield from _named()[_key(name)]
        return
    for word in filter(None, re.split(r"[\s,]+", name)) if not re.search(r"[^\W\d_ℹ]", name) else [name]:
        found = [word] if word.translate(_BARE) in _plain() else [each["emoji"] for each in emoji.emoji_list(word)]
        bare = [each.translate(_BARE) for each in found]
        if not found or "".join(bare) != word.translate(_BARE) or not set(bare) <= _plain().keys():
            raise ValueError(f"{word!r:.60} is no emoji and no set; {_way_out(word)}")
        yield from (_plain()[each] for each in bare)
    if not name.strip(", "):
        raise ValueError(f"{name!r:.60} is no emoji and no set; {_way_out(name)}")


def _way_out(word: str) -> str:
    key = _key(word)[:60]
    holding = [name for name in _named() if len(key) > 2 and re.search(rf"\b{re.escape(key)}\b", name)]
    near = (
        get_close_matches(key, _sets(), 1, 0.7) or get_close_matches(key, _named(), 1, 0.7) or sorted(holding, key=len)
    )
    if near and near[0] in _sets():
        return f"did you mean “{near[0]}”?"
    if coded := _plain().get(emoji.emojize(f":{key.replace(' ', '_')}:", language="alias").translate(_BARE)):
        near = [_key(vocabulary.name(coded))]
    alike = get_close_matches(word[:60].translate(_BARE), _plain(), 1, 0.5)
    if near or alike:
        meant = _named()[near[0]][0] if near else _plain()[alike[0]]
        return f"did you mean {meant} ({vocabulary.name(meant)})?"
    return f"paste the emoji, or choose from {', '.join(_sets())}"


def _key(name: str) -> str:
    return fold(name.replace("&", " and ").replace("_", " ").replace(":", " "))


@cache
def _plain() -> dict[str, str]:
    return {each.translate(_BARE): each for each in EMOJI}


@cache
def _sets() -> dict[str, tuple[str, ...]]:
    masks = {"hearts": lexicon.HEART, "faces": lexicon.FACE, "positive": lexicon.POSITIVE, "negative": lexicon.NEGATIVE}
    masks |= {_key(group): np.array(lexicon.GROUP) == group for group in sorted(set(lexicon.GROUP) - {""})}
    return {name: tuple(EMOJI[at] for at in np.flatnonzero(mask)) for name, mask in masks.items()}


@cache
def _named() -> dict[str, tuple[str, ...]]:
    return {_key(vocabulary.name(each)): (each,) for each in EMOJI} | _sets()
