"""Finds the messages that stand in more than one file.

Within a file, equal messages are real: people do send 😂 twice in a minute. Across files, a message counts as
often as the file that has it most.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array, triu
from scipy.sparse.csgraph import connected_components

from client.readers.log import Log
from common.arrays import Integers, Mask

_MIX = np.int64(0x5851F42D4C957F2D)


def repeats(keys: Sequence[Integers]) -> list[Mask]:
    """For the keys of each file, which of them an earlier file has already given."""
    if len(keys) == 1:
        return [np.zeros(len(keys[0]), bool)]
    numbered = np.concatenate([_numbered(key) for key in keys])
    repeated = np.ones(len(numbered), bool)
    repeated[np.unique(numbered, return_index=True)[1]] = False
    return np.split(repeated, np.cumsum([len(key) for key in keys])[:-1])


def mixed(first: Integers, second: Integers) -> Integers:
    """One 64-bit key from two."""
    key = np.asarray(first, np.int64) * _MIX
    return (key ^ (key >> 29)) * _MIX + np.asarray(second, np.int64)


def message_keys(log: Log) -> Integers:
    # By the minute, since Android leaves out the seconds that iOS writes.
    return mixed(np.asarray(log.key), log.time // 60) if log.keys_need_time else np.asarray(log.key)


def sharing(logs: Sequence[Log]) -> list[tuple[int, int]]:
    """The pairs of files that have a message in common."""
    keys = [np.unique(message_keys(log)) for log in logs]
    distinct, column = np.unique(np.concatenate(keys), return_inverse=True)
    row = np.repeat(np.arange(len(logs)), [len(key) for key in keys])
    holds = coo_array((np.ones(len(row), bool), (row, column)), (len(logs), len(distinct))).tocsr()
    common = triu(holds @ holds.T, 1)
    return sorted(zip(common.row.tolist(), common.col.tolist(), strict=True))


def linked(count: int, pairs: Sequence[tuple[int, int]]) -> list[int]:
    """A number for each of `count` things, the same for those that pairs connect."""
    ends = np.array(pairs, int).reshape(-1, 2).T
    graph = coo_array((np.ones(len(pairs)), tuple(ends)), (count, count))
    return list(connected_components(graph, directed=False)[1].tolist())


def same_chats(logs: Sequence[Log]) -> list[tuple[int, int]]:
    """The pairs of files that are exports of one chat, among those whose format does not name the chat."""
    unnamed = [at for at, log in enumerate(logs) if log.keys_need_time]
    if len(unnamed) < 2:
        return []
    pairs = ((unnamed[one], unnamed[other]) for one, other in sharing([logs[at] for at in unnamed]))
    return [(one, other) for one, other in pairs if _is_one_chat(logs[one], logs[other])]


def other_names(one: Log, other: Log) -> list[tuple[str, str]]:
    """The authors whom two exports of one chat name differently, as after a contact is renamed."""
    here, there = (
        np.asarray(log.author)[at] for log, at in zip((one, other), _matched(one, other), strict=True)
    )
    names, others = list(one.authors), list(other.authors)
    return [
        (names[first], others[second])
        for first, second in np.unique(np.stack([here, there], 1), axis=0).tolist()
        if names[first] not in other.authors and others[second] not in one.authors
    ]


def _is_one_chat(one: Log, other: Log) -> bool:
    """One greeting sent to two chats in the same minute is two messages, so a match alone is not enough."""
    minutes = [log.time // 60 for log in (one, other)]
    first, last = max(minute.min() for minute in minutes), min(minute.max() for minute in minutes)
    meanwhile = max(np.count_nonzero((first <= minute) & (minute <= last)) for minute in minutes)
    here, _ = _matched(one, other)
    if 2 * len(here) < meanwhile and first < last:
        return False
    names, others = set(one.authors), set(other.authors)
    return len(np.unique(np.asarray(one.author)[here])) > 1 or names <= others or others <= names


def _matched(one: Log, other: Log) -> tuple[Integers, Integers]:
    keys = (_numbered(message_keys(log)) for log in (one, other))
    return np.intersect1d(*keys, return_indices=True)[1:]


def _numbered(keys: Integers) -> Integers:
    """Tells equal keys apart, as the first, the second and so on."""
    order = np.argsort(keys, kind="stable")
    ascending = keys[order]
    number = np.empty(len(keys), np.int64)
    number[order] = np.arange(len(keys)) - np.searchsorted(ascending, ascending)
    return mixed(keys, number)
