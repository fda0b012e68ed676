"""A replay of the keyboard as text, many lines at a time."""

import json
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from fedmoji.client.keyboard.owners import Replayed
from fedmoji.client.readers.names import listed
from fedmoji.common.vocabulary import EMOJI, INDEX
from fedmoji.terminal import printable


def json_of(value: object, user: str) -> str:
    # An id from JSON may hold half a surrogate pair, which only an escape can carry.
    return json.dumps(value, ensure_ascii=not user.isprintable())


def as_json(replayed: Iterable[Replayed], users: Sequence[str], emoji: Sequence[str]) -> Iterator[str]:
    who = _pieces(f'{{"user": {json_of(user, user)}, "time": "' for user in users)
    typed = _pieces(f'Z", "typed": "{each}", "suggested": [' for each in EMOJI)
    offered = _pieces(json.dumps(each, ensure_ascii=False) for each in emoji)
    inner, last = offered + ", ", offered + "]}\n"
    for some in replayed:
        row = inner[some.suggested[:, :-1]], last[some.suggested[:, -1]]
        yield _joined(who[some.user], _times(some), typed[some.typed], *row)


def for_reading(replayed: Iterable[Replayed], users: Sequence[str], emoji: Sequence[str]) -> Iterator[str]:
    """It ends with the score."""
    who = _pieces(printable(f"Z  {listed([user])} ") for user in users)
    offered, typed = _pieces(f" {printable(each)}" for each in emoji), _pieces(f"  → {each}\n" for each in EMOJI)
    in_vocabulary, count, first, shown = np.array([INDEX.get(each, -1) for each in emoji]), 0, 0, 0
    for some in replayed:
        hits = in_vocabulary[some.suggested] == some.typed[:, None]
        count, first, shown = count + len(hits), first + hits[:, 0].sum(), shown + hits.sum()
        yield _joined(_times(some), who[some.user], offered[some.suggested], typed[some.typed])
    if count:
        yield f"Of {count:,} emoji typed, {first / count:.1%} were offered first, and {shown / count:.1%} in the row.\n"
    else:
        yield "No emoji were typed, so there is nothing to replay.\n"


def _pieces(texts: Iterable[str]) -> np.ndarray:
    return np.array(list(texts), object)


def _times(some: Replayed) -> np.ndarray:
    return np.datetime_as_string(some.time.astype("datetime64[s]")).astype(object)


def _joined(*columns: np.ndarray) -> str:
    return "".join(np.column_stack(columns).ravel().tolist())
