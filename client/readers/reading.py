"""From a path or a data frame to messages and phones."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from fedmoji.client.history import histories_of
from fedmoji.client.messages import Messages
from fedmoji.client.phones import Attribute, Hosted, phone_ids
from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers.formats import read_logs
from fedmoji.client.readers.log import Kind, Log, Skip
from fedmoji.client.readers.names import listed
from fedmoji.client.readers.overlap import linked, message_keys, mixed, repeats, same_chats
from fedmoji.client.readers.people import People, identify
from fedmoji.client.readers.tables.frames import given
from fedmoji.client.readers.tables.table import Tables
from fedmoji.common.arrays import Integers, offsets, select
from fedmoji.common.errors import UserError

_NOT_READ = -1


@dataclass(frozen=True, eq=False)
class Reading:
    """The counts and notes are exact, so they are for the person at the keyboard and never for a result."""

    messages: Messages
    shared: Mapping[str, Attribute]  # by folded column name, for each of `messages.users`
    formats: Mapping[str, int]  # how many files of each
    skipped: Mapping[str, int]  # how many entries, by reason
    notes: tuple[str, ...]
    zone: tzinfo
    unusable: Mapping[str, str] = field(default_factory=dict)  # by folded column name: why it cannot be a label
    synthetic: bool = False  # by a table's header and never by its rows, so that a result may say it

    def phones(self) -> Hosted:
        return Hosted(phone_ids(self.messages.users), histories_of(self.messages, self.zone), self.shared)


def read(
    source: object,
    options: ReadOptions,
    *,
    users: object = None,
    columns: Sequence[str] | None = (),
    own_only: bool = False,
) -> Reading:
    """Reads a file, a folder, a zip, or a data frame of pandas, Polars or Arrow. So too for `users`.

    `columns` are taken from the `users` table and from the messages, which must agree. None takes every column that
    could be a label. With `own_only`, a chat needs `options.me`; without, each of its authors is a user.
    """
    zone = options.zone
    origin, roll = given(source, "messages"), None if users is None else given(users, "users")
    tables = Tables(options, columns)
    enrolled = tables.users(roll) if roll else set()
    if isinstance(origin, Path):
        logs, notes = read_logs(origin, options, tables, roll if isinstance(roll, Path) else None)
    else:
        logs, notes = [tables.messages(origin)], []
        logs[0].settle()
    tables.labels.require_all(str(roll or origin))

    chats = same_chats(logs)
    people, assumed = identify(Path(str(origin)), logs, chats, options.me, own_only)
    writers = {person for found in people for person in found.values()}
    if options.me is not None:
        enrolled &= writers
    if roll:
        notes += _unmatched(str(roll), writers, enrolled)
    everyone = sorted(writers | enrolled)

    user, skipped, repeated_rows = _users_of_messages(logs, people, everyone, chats)
    formats = Counter(log.app for log in logs if len(log) or log.skipped)
    messages = _in_time_order(logs, user, everyone)
    if repeated_rows:
        notes.append(f"{repeated_rows:,} rows are the same as rows of another table. All of them are counted.")
    if not len(messages.emoji) and any(log.kind is Kind.TABLE for log in logs):
        notes.append('No message holds an emoji. If they turned into "?", save the table as "CSV UTF-8".')
    if tables.skipped:
        skipped[Skip.BAD.value] = tables.skipped
        notes.append(f"Rows skipped, as they cannot be read: {tables.skipped:,}. The first: {tables.first_skipped}.")
    shared, unusable = tables.labels.attributes(everyone), tables.labels.unusable
    return Reading(messages, shared, dict(formats), skipped, (*notes, *assumed), zone, unusable, tables.synthetic)


def _unmatched(users: str, writers: set[str], enrolled: set[str]) -> list[str]:
    if enrolled and writers and enrolled.isdisjoint(writers):
        raise UserError(
            f"{users}: none of its users has a message (it has {listed([min(enrolled)])}, the messages have "
            f"{listed([min(writers)])}); write the ids the same way in both"
        )
    cases = (
        (writers - enrolled, f"in the messages but not in {users}, whose columns count as not given"),
        (enrolled - writers, f"in {users} but not in the messages, who count as phones with no messages"),
    )
    return [f"Users {where}: {len(some):,}." for some, where in cases if some]


def _users_of_messages(
    logs: Sequence[Log], people: People, everyone: Sequence[str], chats: Sequence[tuple[int, int]]
) -> tuple[list[Integers], dict[str, int], int]:
    """Per log, the user of each message or _NOT_READ; what is skipped; the rows that tables have in common."""
    index = {user: at for at, user in enumerate(everyone)}
    skipped: Counter[Skip] = Counter()
    users = []
    for log, found in zip(logs, people, strict=True):
        of_author = np.array([index[found[a]] if a in found else _NOT_READ for a in log.authors], np.int32)
        users.append(of_author[np.asarray(log.author)])
        system = int(np.isin(log.author, [log.authors[name] for name in log.nobodies]).sum()) if log.nobodies else 0
        skipped.update({Skip.SYSTEM: system, Skip.OTHERS: int(np.count_nonzero(users[-1] == _NOT_READ)) - system})
        for (author, reason), count in log.skipped.items():
            skipped[reason if author is None or author in found else Skip.OTHERS] += count

    chat = linked(len(logs), chats)
    groups: dict[Kind | int | str, list[int]] = {}
    for at, log in enumerate(logs):
        group = Kind.TABLE if log.kind is Kind.TABLE else chat[at] if log.keys_need_time else log.app + log.chat
        groups.setdefault(group, []).append(at)
    repeated_rows = 0
    for group, members in groups.items():
        if len(members) == 1:
            continue
        keys = [mixed(message_keys(logs[at]), users[at]) for at in members]
        if group is Kind.TABLE:
            # Parts of one table can hold equal rows that are different messages, so tables lose none.
            keys = [mixed(key, logs[at].time) for key, at in zip(keys, members, strict=True)]
        for at, repeated in zip(members, repeats(keys), strict=True):
            count = int(np.count_nonzero(users[at][repeated] != _NOT_READ))
            if group is Kind.TABLE:
                repeated_rows += count
            else:
                skipped[Skip.REPEATED] += count
                users[at][repeated] = _NOT_READ
    return users, {reason.value: skipped[reason] for reason in Skip if skipped[reason]}, repeated_rows


def _in_time_order(logs: list[Log], users: list[Integers], everyone: Sequence[str]) -> Messages:
    def joined(parts: Sequence[ArrayLike]) -> Integers:
        return np.concatenate(parts) if len(parts) > 1 else np.asarray(parts[0])

    user = joined(users)
    time, milliseconds, pattern, count, emoji = (
        joined([getattr(log, name) for log in logs])
        for name in ("time", "milliseconds", "pattern", "emoji_count", "emoji")
    )
    order = np.argsort(time.astype(np.int64) * 1000 + milliseconds, kind="stable").astype(np.uint32)
    order = order[user[order] != _NOT_READ]
    # Only the messages with emoji are indexed, which in a large table saves most of the memory.
    with_emoji = np.flatnonzero(count)
    _, typed = select(offsets(count[with_emoji]), np.searchsorted(with_emoji, order[count[order] > 0]))
    return Messages(tuple(everyone), user[order], time[order], pattern[order], offsets(count[order]), emoji[typed])
