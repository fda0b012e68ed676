"""Finds the messages that stand in more than one file.

Within a file, equal messages are real: people do send 😂 twice in a minute. Across files, a message counts as
often as the file that has it most.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array, triu
from scipy.sparse.csgraph import connected_components

from fedmoji.client.readers.log import Log
from fedmoji.common.arrays import Integers, Mask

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


def sharing(keys: Sequence[Integers]) -> dict[tuple[int, int], int]:
    """For the pairs of files that have messages in common, how many."""
    if len(keys) < 2:
        return {}
    distinct, column = np.unique(np.concatenate([_numbered(key) for key in keys]), return_inverse=True)
    row = np.repeat(np.arange(len(keys)), [len(key) for key in keys])
    holds = coo_array((np.ones(len(row), np.int32), (row, column)), (len(keys), len(distinct))).tocsr()
    common = triu(holds @ holds.T, 1)
    return dict(zip(zip(common.row.tolist(), common.col.tolist(), strict=True), common.data.tolist(), strict=True))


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
    minutes = [np.sort(logs[at].time // 60) for at in unnamed]
    return [
        (unnamed[one], unnamed[other])
        for (one, other), common in sharing([message_keys(logs[at]) for at in unnamed]).items()
        if _mostly_agree(minutes[one], minutes[other], common)
        and _same_company(logs[unnamed[one]], logs[unnamed[other]])
    ]


def other_names(one: Log, other: Log) -> list[tuple[str, str]]:
    """The authors whom two exports of one chat name differently, as after a contact is renamed."""
    here, there = (np.asarray(log.author)[at] for log, at in zip((one, other), _matched(one, other), strict=True))
    names, others = list(one.authors), list(other.authors)
    return [
        (names[first], others[second])
        for first, second in np.unique(np.stack([here, there], 1), axis=0).tolist()
        if names[first] not in other.authors and others[second] not in one.authors
    ]


def _mostly_agree(minutes: Integers, others: Integers, common: int) -> bool:
    """Whether the common messages are at least half of those in the time that both files cover."""
    first, last = max(minutes[0], others[0]), min(minutes[-1], others[-1])
    meanwhile = max(each.searchsorted(last, "right") - each.searchsorted(first) for each in (minutes, others))
    return bool(first == last or 2 * common >= meanwhile)


def _same_company(one: Log, other: Log) -> bool:
    """One greeting sent to two chats in the same minute is two messages."""
    if one.authors.keys() <= other.authors.keys() or other.authors.keys() <= one.authors.keys():
        return True
    writers = np.asarray(one.author)[_matched(one, other)[0]]
    return len(np.unique(writers)) > 1


def _matched(one: Log, other: Log) -> tuple[Integers, Integers]:
    return np.intersect1d(_numbered(message_keys(one)), _numbered(message_keys(other)), return_indices=True)[1:]


def _numbered(keys: Integers) -> Integers:
    """Tells equal keys apart, as the first, the second and so on."""
    order = np.argsort(keys, kind="stable")
    ascending = keys[order]
    number = np.empty(len(keys), np.int64)
    number[order] = np.arange(len(keys)) - np.searchsorted(ascending, ascending)
    return mixed(keys, number)
