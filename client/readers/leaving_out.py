"""The chats and the days that an owner chooses to leave out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, tzinfo

import numpy as np

from fedmoji.client.readers.log import Log
from fedmoji.client.readers.names import listed
from fedmoji.common.arrays import Mask
from fedmoji.common.errors import UserError
from fedmoji.common.names import fold


@dataclass(frozen=True)
class LeftOut:
    chats: Sequence[str] = ()  # each is a chat's name, or else stands for all whose names hold it
    days: Sequence[tuple[date, date]] = ()  # from the first to the last, on the owner's clock

    def marks(self, logs: Sequence[Log], zone: tzinfo) -> Iterator[Mask]:
        """For each log, the messages to leave out."""
        unwanted = self._among({name for log in logs for name, _ in _chats_in(log)})
        for log in logs:
            marked = np.zeros(len(log), bool)
            for name, messages in _chats_in(log):
                marked[messages] = name in unwanted
            for first, last in self.days:
                start, end = (
                    datetime.combine(*each, zone).timestamp() for each in ((first, time.min), (last, time.max))
                )
                marked |= (start <= log.time) & (log.time <= end)
            yield marked

    def _among(self, names: set[str]) -> set[str]:
        unwanted = set()
        for typed in self.chats:
            found = {typed} & names or {name for name in names if fold(typed) and fold(typed) in fold(name)}
            if not found:
                raise UserError(f"`skip_chat={typed}`: no chat has that in its name; they are {listed(sorted(names))}")
            unwanted |= found
        return unwanted


def chats_of(logs: Sequence[Log], read: Sequence[Mask]) -> dict[str, int]:
    """How many messages of each are read, the largest first."""
    counts = Counter[str]()
    for log, own in zip(logs, read, strict=True):
        for name, messages in _chats_in(log):
            counts[name] += int(np.count_nonzero(own[messages]))
    return dict((+counts).most_common())


def _chats_in(log: Log) -> Iterator[tuple[str, slice]]:
    """A file that does not tell its chats apart is one, under its own name."""
    start = 0
    for end, name in [*log.chat_ends, (len(log), "/".join(log.place) or log.name)]:
        if end > start:
            yield name, slice(start, start := end)
