"""A table on disk that is read in parts, each by the process that hosts its people. Of a part, only counts go back."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import chdir, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fedmoji.client.history import Histories
from fedmoji.client.phones import NOT_GIVEN, Attribute, Hosted, phone_ids
from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers import read
from fedmoji.client.readers.archives import walk
from fedmoji.client.readers.file import Place
from fedmoji.client.readers.patterns import pattern
from fedmoji.client.readers.reading import on_equal_rows
from fedmoji.client.readers.tables.part import PartOptions
from fedmoji.common.arrays import Mask
from fedmoji.common.choices import WordsKept
from fedmoji.common.errors import UserError
from fedmoji.common.progress import Progress, silent
from fedmoji.server.record import Source
from fedmoji.simulations.data_digest import digest_of, joined
from fedmoji.simulations.populations import Phones, homes, listener_for, spread


@dataclass(frozen=True)
class Facts:
    """Of one part. They are exact, and so for no result."""

    phones: int
    messages: int
    values: Mapping[str, Counter[str]]  # by label: how many phones have each
    digest: str
    source: Source
    notes: Sequence[str]  # but for that on the equal rows
    equal_rows: int


class Unread(Phones):
    """Stands for the phones until an engine has had them read."""

    source = "table"

    def __init__(
        self, data: Path, users: Path | None, columns: Sequence[str], words: WordsKept | None, how: Mapping[str, Any]
    ) -> None:
        super().__init__()
        self.data, self.words, self._roll, self._columns, self._how = data, words, users, columns, how
        ReadOptions.named(how)  # what can be refused without reading is refused at once
        listener_for(words)
        self._files = self._listing()
        self._folder = Path("/") if all(path.is_absolute() for path in self._files) else Path.cwd()

    def whole(self) -> Phones:
        return Phones.read(self.data, self._roll, columns=self._columns, words=self.words or False, **self._how)

    @property
    def divisible(self) -> bool:
        """In a chat, and with `me`, who a message belongs to is known only once all of them are read."""
        tables = (path for path in self._files if path.is_relative_to(self.data) and path != self._roll)
        return self._how.get("me") is None and any(pattern("table_name").search(path.name) for path in tables)

    @property
    def encodes(self) -> bool:
        return self.words not in (None, "counts")

    def is_here(self) -> bool:
        """Whether this process has the very files that the command was given, and the encoder if one is needed."""
        with suppress(UserError, OSError), chdir(self._folder):
            listener_for(self.words)
            return self._listing() == self._files
        return False

    def part(self, partitions: Collection[int], nodes: int) -> tuple[dict[int, list[Hosted]], Facts]:
        """The phones of these nodes, as `Phones.hosted` gives them."""
        is_own = np.isin(np.arange(nodes), list(partitions))

        def owns(users: Sequence[str]) -> Mask:
            return is_own[homes(phone_ids(users), nodes)]

        options = PartOptions(**self._how, owns=owns, progress=False, listener=listener_for(self.words))
        with chdir(self._folder):  # and not by whole paths, as a message names a file as it was typed
            reading = read(self.data, options, users=self._roll, columns=self._columns)
            if self._listing() != self._files:
                raise UserError(f"{self.data}: the data changed while it was being read; repeat the same")
        everyone = reading.phones(options.listener)
        own = everyone.take(np.flatnonzero(owns(reading.messages.users)))
        facts = Facts(
            len(own),
            len(reading.messages),
            {name: _counted(attribute) for name, attribute in own.shared.items()},
            digest_of([own]),
            "synthetic" if reading.synthetic else "table",
            [note for note in reading.notes if note not in on_equal_rows(reading.equal_rows)],
            reading.equal_rows,
        )
        hosted = spread([own], nodes)
        return {partition: hosted[partition] for partition in partitions}, facts

    def _listing(self) -> dict[Path, tuple[int, int]]:
        """Each file that the reader would open, with its size and the second in which it was last changed."""
        paths = [path for given in (self._roll, self.data) if given for path in _files_at(given)]
        return {path: (found.st_size, int(found.st_mtime)) for path in paths for found in [path.stat()]}


def _counted(attribute: Attribute) -> Counter[str]:
    return Counter(attribute.values[code] for code in attribute.codes.tolist() if code != NOT_GIVEN)


def _files_at(path: Path) -> list[Path]:
    found: list[Path] = []

    def unwanted(place: Place) -> bool:
        found.append(path.joinpath(*place))
        return True

    list(walk(path, unwanted))
    return found


class Elsewhere(Phones):
    """Phones that other processes have read and hold."""

    def __init__(self, facts: Sequence[Facts], words: WordsKept | None) -> None:
        super().__init__()
        self.facts, self.words, self.source, self.labels = facts, words, facts[0].source, list(facts[0].values)
        of_all = [note for note in facts[0].notes if all(note in each.notes for each in facts)]
        self.notes = of_all + on_equal_rows(sum(each.equal_rows for each in facts))

    def __len__(self) -> int:
        return sum(each.phones for each in self.facts)

    @property
    def digest(self) -> str:
        return joined(each.digest for each in self.facts)

    def hosted(self, nodes: int, progress: Progress = silent) -> list[list[Hosted]]:
        raise RuntimeError("these phones are held by other processes")

    def labelled(self) -> Sequence[Hosted]:
        """Phones with no ids and no histories, of which as many have each value as of the real ones."""
        shared = {}
        for name in self.labels:
            counts = sum((each.values[name] for each in self.facts), Counter[str]())
            codes = np.repeat([*range(len(counts)), NOT_GIVEN], [*counts.values(), len(self) - counts.total()])
            shared[name] = Attribute(tuple(counts), codes)
        starts, none = np.zeros(len(self) + 1, int), np.zeros(0, int)
        empty = Histories(starts, none, none, starts[:1], none, starts, none, none)
        return [Hosted(np.zeros(len(self), np.uint64), empty, shared)]
