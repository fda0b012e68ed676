"""From a path or a data frame to messages and phones."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path

import numpy as np

from fedmoji.client.history import histories_of
from fedmoji.client.messages import Messages
from fedmoji.client.phones import Attribute, Hosted, phone_ids
from fedmoji.client.read_options import Listener, ReadOptions
from fedmoji.client.readers.archives import in_memory
from fedmoji.client.readers.file import File
from fedmoji.client.readers.formats import read_logs
from fedmoji.client.readers.leaving_out import LeftOut, chats_of
from fedmoji.client.readers.log import Kind, Log, Skip
from fedmoji.client.readers.names import listed
from fedmoji.client.readers.overlap import repeats
from fedmoji.client.readers.people import identify
from fedmoji.client.readers.tables.frames import given
from fedmoji.client.readers.tables.table import Tables
from fedmoji.common.arrays import Integers, offsets, select
from fedmoji.common.errors import UserError
from fedmoji.common.progress import if_slow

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
    unusable: Mapping[str, str]  # by folded column name: why it cannot be a label
    synthetic: bool  # by a table's header and never by its rows, so that a result may say it
    only_tables: bool  # by the kinds of the files and never by their rows, so that a server may see it
    chats: Mapping[str, int]  # where some could be left out: how many messages of each were read
    equal_rows: int  # that stand in more than one table

    def phones(self, listener: Listener | None = None) -> Hosted:
        """`listener` is the one that the messages were read with, for phones that share their words."""
        histories = histories_of(self.messages, self.zone)
        phrases = listener.phrases(self.messages, histories, self.zone) if listener else None
        return Hosted(phone_ids(self.messages.users), histories, self.shared, phrases)


def read(
    source: object,
    options: ReadOptions,
    *,
    users: object = None,
    columns: Sequence[str] | None = (),
    own_only: bool = False,
    without: LeftOut | None = None,
) -> Reading:
    """Reads a file, a folder, a zip, the bytes of one, or a data frame of pandas, Polars or Arrow. So too for `users`.

    `columns` are taken from the `users` table and from the messages, which must agree. None takes every column that
    could be a label. With `own_only`, a chat needs `options.me`; without, each of its authors is a user.
    """
    zone = options.zone
    origin = in_memory(source) if isinstance(source, bytes) else given(source, "messages")
    roll = None if users is None else given(users, "users")
    with if_slow(options.progress) as progress:
        tables = Tables(options, columns, progress)
        enrolled = tables.users(roll) if roll else set()
        if isinstance(origin, Path | File):
            logs, notes = read_logs(origin, options, tables, roll if isinstance(roll, Path) else None)
        else:
            logs, notes = [tables.messages(origin)], []
            logs[0].settle()
    tables.labels.require_all(str(roll or origin))

    assumed = identify(str(origin), logs, options.me, own_only, not isinstance(origin, Path) or origin.is_file())
    writers = {person for log in logs for person in log.people.values()}
    if options.me is not None:
        enrolled &= writers
    if roll:
        notes += _unmatched(str(roll), writers, enrolled)
    everyone = sorted(writers | enrolled)

    skipped = Counter({Skip.BAD: tables.skipped})
    index = {user: at for at, user in enumerate(everyone)}
    user = [_users(log, index, skipped) for log in logs]
    equal_rows = 0
    for log, of_log, repeated in zip(logs, user, repeats(logs, user), strict=True):
        count = int(np.count_nonzero(of_log[repeated] != _NOT_READ))
        if log.kind is Kind.TABLE:  # parts of one table can hold equal rows that are different messages
            equal_rows += count
        else:
            skipped[Skip.REPEATED] += count
            of_log[repeated] = _NOT_READ
    for of_log, marked in zip(user, without.marks(logs, zone), strict=True) if without else ():
        skipped[Skip.CHOSEN] += int(np.count_nonzero(of_log[marked] != _NOT_READ))
        of_log[marked] = _NOT_READ
    chats = chats_of(logs, [each != _NOT_READ for each in user]) if without else {}
    messages = _in_time_order(logs, user, everyone, options.listener)
    if not len(messages.emoji) and any(log.kind is Kind.TABLE for log in logs):
        notes.append('No message holds an emoji. If they turned into "?" or letters, save the table as "CSV UTF-8".')
    if tables.skipped:
        notes.append(f"Rows skipped, as they cannot be read: {tables.skipped:,}. The first: {tables.first_skipped}.")
    formats = dict(Counter(log.app for log in logs if len(log) or log.skipped))
    reasons = {reason.value: skipped[reason] for reason in Skip if skipped[reason]}
    shared, unusable = tables.labels.attributes(everyone), tables.labels.unusable
    said, only_tables = (*notes, *assumed, *on_equal_rows(equal_rows)), all(log.kind is Kind.TABLE for log in logs)
    return Reading(
        messages, shared, formats, reasons, said, zone, unusable, tables.synthetic, only_tables, chats, equal_rows
    )


def on_equal_rows(count: int) -> list[str]:
    return [f"{count:,} rows are the same as rows of another table. All of them are counted."] if count else []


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


def _users(log: Log, index: dict[str, int], skipped: Counter[Skip]) -> Integers:
    """The user of each message, or _NOT_READ. Counts what is skipped."""
    for author, count in zip(log.authors, np.bincount(log.author).tolist(), strict=False):
        if author not in log.people:
            skipped[Skip.SYSTEM if author in log.nobodies else Skip.OTHERS] += count
    for (writer, reason), count in log.skipped.items():
        skipped[reason if writer is None or writer in log.people else Skip.OTHERS] += count
    of_author = [index[log.people[author]] if author in log.people else _NOT_READ for author in log.authors]
    return np.array(of_author, np.int32)[np.asarray(log.author)]


def _in_time_order(
    logs: list[Log], users: list[Integers], everyone: Sequence[str], listener: Listener | None
) -> Messages:
    def joined(parts: Sequence[Integers]) -> Integers:
        return np.concatenate(parts) if len(parts) > 1 else np.asarray(parts[0])

    user = joined(users)
    time, milliseconds, pattern, count, emoji = (
        joined([getattr(log, name) for log in logs])
        for name in ("time", "milliseconds", "pattern", "emoji_count", "emoji")
    )
    order = np.argsort(time.astype(np.int64) * 1000 + milliseconds, kind="stable").astype(np.uint32)
    order = order[user[order] != _NOT_READ]
    if listener:
        listener.arrange([log.words for log in logs], order)
    # Only the messages with emoji are indexed, which in a large table saves most of the memory.
    with_emoji = np.flatnonzero(count)
    _, typed = select(offsets(count[with_emoji]), np.searchsorted(with_emoji, order[count[order] > 0]))
    return Messages(tuple(everyone), user[order], time[order], pattern[order], offsets(count[order]), emoji[typed])
