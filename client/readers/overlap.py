"""Finds the messages that stand in more than one file.

Within a file, equal messages are real: people do send 😂 twice in a minute. Across files, a message counts as
often as the file that has it most.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy.sparse import coo_array, triu

from fedmoji.client.readers.log import Kind, Log
from fedmoji.common.arrays import Integers, Mask

_MIX = np.int64(0x5851F42D4C957F2D)


def repeats(logs: Sequence[Log], users: Sequence[Integers]) -> list[Mask]:
    """For each file, the messages that an earlier file of the same chat has already given."""
    if len(logs) == 1:
        return [np.zeros(len(logs[0]), bool)]
    keys = np.concatenate([_keys(log, hash(log.chat), user) for log, user in zip(logs, users, strict=True)])
    repeated = np.ones(len(keys), bool)
    repeated[np.unique(keys, return_index=True)[1]] = False
    return np.split(repeated, np.cumsum(list(map(len, logs)))[:-1])


def sharing(logs: Sequence[Log]) -> Iterable[tuple[int, int, int]]:
    """The pairs of files that have messages in common, and how many."""
    if len(logs) < 2:
        return []
    column = np.unique(np.concatenate(list(map(_keys, logs))), return_inverse=True)[1]
    row = np.repeat(np.arange(len(logs)), list(map(len, logs)))
    holds = coo_array((np.ones(len(row), np.int32), (row, column)), (len(logs), len(row))).tocsr()
    common = triu(holds @ holds.T, 1)
    return zip(common.row.tolist(), common.col.tolist(), common.data.tolist(), strict=True)


def linked(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    """For each thing in a pair, the least of those that the pairs connect it with."""
    groups: dict[Any, set[Any]] = {}
    for pair in pairs:
        smaller, larger = sorted((groups.setdefault(thing, {thing}) for thing in pair), key=len)
        if smaller is not larger:
            larger |= smaller
            groups |= dict.fromkeys(smaller, larger)
    least = {key: min(group) for key, group in {id(group): group for group in groups.values()}.items()}
    return {thing: least[id(group)] for thing, group in groups.items()}


def link_transcripts(logs: Sequence[Log]) -> dict[str, str]:
    """Gives the exports of one chat the same `chat`. Returns one name for each author whom they name differently."""
    logs = [log for log in logs if log.is_transcript]
    minutes = [np.sort(log.time // 60) for log in logs]
    same, renamed = [(at, at) for at in range(len(logs))], []
    for first, second, common in sharing(logs):
        if _mostly_agree(minutes[first], minutes[second], common):
            one, other = logs[first], logs[second]
            _, here, there = np.intersect1d(_keys(one), _keys(other), return_indices=True)
            pairs = set(zip(_writers(one, here), _writers(other, there), strict=True))
            # One greeting sent to two chats in the same minute is two messages.
            if len(dict(pairs)) > 1 or {*one.authors} <= {*other.authors} or {*other.authors} <= {*one.authors}:
                same.append((first, second))
                renamed += [pair for pair in pairs if pair[0] not in other.authors and pair[1] not in one.authors]
    for at, chat in linked(same).items():
        logs[at].chat = f"transcript {chat}"
    return linked(renamed)


def _writers(log: Log, messages: Integers) -> list[str]:
    return list(np.array(list(log.authors), object)[np.asarray(log.author)[messages]])


def _mostly_agree(minutes: Integers, others: Integers, common: int) -> bool:
    """Whether the common messages are at least half of those in the time that both files cover."""
    first, last = max(minutes[0], others[0]), min(minutes[-1], others[-1])
    meanwhile = max(each.searchsorted(last, "right") - each.searchsorted(first) for each in (minutes, others))
    return bool(first == last or 2 * common >= meanwhile)


def _keys(log: Log, *more: Integers | int) -> Integers:
    """One for each message. Equal messages are told apart as the first, the second and so on."""
    # By the minute, since Android leaves out the seconds that iOS writes. Other exports have the time in the key.
    time = log.time // 60 if log.is_transcript else log.time * (log.kind is Kind.TABLE)
    keys = _mixed(np.asarray(log.key), time, *more)
    order = np.argsort(keys, kind="stable")
    number = np.empty(len(keys), np.int64)
    number[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return _mixed(keys, number)


def _mixed(keys: Any, *parts: Integers | int) -> Integers:
    for part in parts:
        keys = ((keys * _MIX) ^ (keys >> 29)) * _MIX + part
    return keys
