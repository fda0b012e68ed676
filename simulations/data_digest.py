"""Tells whether some phones are still those that a stopped simulation or sweep was begun with."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from fedmoji.client.phones import Hosted
from fedmoji.common.arrays import Integers, offsets


def digest_of(phones: Sequence[Hosted], *more: np.ndarray) -> str:
    """Changes with any id, history or label, and with what is kept of words.

    It is a sum over the phones, so it is the same in whatever order and wherever they are held.
    """
    batches = (joined(_of_each(batch)) for part in phones for batch in part.batches())
    return joined([*batches, *(hashlib.sha256(array.ravel().data).hexdigest() for array in more)])


def joined(digests: Iterable[str]) -> str:
    """That of all the phones, from those of their parts."""
    return f"{sum(int(digest, 16) for digest in digests) % 2**256:064x}"


def _of_each(part: Hosted) -> Iterator[str]:
    lists = list(_lists(part))
    heads = np.column_stack([part.ids.view(np.int64), *(np.diff(starts) for starts, _ in lists)])
    lists.insert(0, (np.arange(len(part) + 1) * heads.shape[1], heads.ravel()))
    pieces = [_cut(starts, values) for starts, values in lists]
    for name, attribute in sorted(part.shared.items()):
        written = [json.dumps([name, value]).encode() for value in (*attribute.values, None)]
        pieces.append(map(written.__getitem__, attribute.codes.tolist()))
    return (hashlib.sha256(b"".join(own)).hexdigest() for own in zip(*pieces, strict=True))


def _cut(starts: Integers, values: np.ndarray) -> Iterator[bytes]:
    content, ends = values.tobytes(), (starts.astype(np.int64) * values.itemsize).tolist()
    return (content[start:end] for start, end in pairwise(ends))


def _lists(part: Hosted) -> Iterator[tuple[Integers, np.ndarray]]:
    """Where each phone's values start, and these values, of which none depends on another phone."""
    histories = part.histories
    messages, days = histories.message_start, histories.plain_start
    emoji = histories.emoji_start[messages]
    yield from ((messages, each) for each in (histories.time, histories.pattern, np.diff(histories.emoji_start)))
    yield from ((emoji, histories.emoji), (days, histories.plain_day), (days, histories.plain_count))
    if phrases := part.phrases:
        opens, encoded = phrases.opens, phrases.spots.row >= 0
        spots = offsets(opens)[emoji]
        yield from ((emoji, opens), (emoji, phrases.spot >= 0), (messages, phrases.slang), (days, phrases.plain_slang))
        yield from (
            (spots, encoded),
            (offsets(encoded)[spots] * phrases.spots.vectors.shape[1], phrases.spots.vectors.ravel()),
        )
        for side in (phrases.spots.before, phrases.spots.after):
            words = side.indptr[spots]
            yield from ((spots, np.diff(side.indptr).astype(np.int32)), (words, side.indices.astype(np.int32)))
            yield words, side.data
