"""The phones of a simulation: a table, or the synthetic population."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from fedmoji.client.phones import BATCH, Phones
from fedmoji.client.readers import ReadOptions, read
from fedmoji.common.errors import UserError
from fedmoji.common.names import fold
from fedmoji.common.progress import Progress, silent
from fedmoji.server.settings import Settings
from fedmoji.simulations import synthetic
from fedmoji.simulations.nodes import Cast

DEFAULT_PHONES = 20_000
MAX_SYNTHETIC_PHONES = 5_000_000


@dataclass(frozen=True)
class Table:
    data: Path
    users: Path | None = None
    options: ReadOptions = field(default_factory=ReadOptions)

    def read(self, settings: Settings) -> tuple[Phones, tuple[str, ...]]:
        """The phones, and notes for the person running it. Those hold exact counts, and are never published."""
        columns = [column for column in (settings.label, settings.group) if column]
        reading = read(self.data, self.options, users=self.users, columns=columns)
        phones = reading.phones()
        return phones, reading.notes + _absent_names(phones, settings)


@dataclass(frozen=True)
class Synthetic:
    phones: int = DEFAULT_PHONES

    def __post_init__(self) -> None:
        if not 1 <= self.phones <= MAX_SYNTHETIC_PHONES:
            raise UserError(f"--phones: must be from 1 to {MAX_SYNTHETIC_PHONES:,}, not {self.phones}")

    def declared(self, **options: object) -> Settings:
        """Settings with what is public of this population filled in: its columns, their values and its size."""
        names = {synthetic.LABEL: synthetic.CLASSES, synthetic.GROUP: synthetic.GROUPS}
        known: dict[str, object] = {"expected_phones": self.phones, "period": synthetic.PERIOD}
        for option, values, default in (
            ("label", "classes", synthetic.LABEL),
            ("group", "groups", synthetic.GROUP),
        ):
            column = fold(str(options.get(option) or default))
            if column not in names:
                raise UserError(
                    f"--{option} {column}: the synthetic population has only {' and '.join(names)}; "
                    "give your own table with --data"
                )
            known |= {option: column, values: names[column]}
        return Settings.of(**known | {name: value for name, value in options.items() if value is not None})

    def hosted(self, cast: Cast, partitions: Sequence[int], progress: Progress = silent) -> list[list[Phones]]:
        """Each of these nodes generates its own phones, from their indices."""
        homes, hosted, done = cast.partitions(synthetic.ids(self.phones)), [], 0
        for partition in partitions:
            own, batches = np.flatnonzero(homes == partition), []
            for start in range(0, len(own), BATCH):
                progress("Generating synthetic phones", done, self.phones)
                batches.append(synthetic.generate(own[start : start + BATCH]))
                done += len(batches[-1])
            hosted.append(batches)
        progress("Generating synthetic phones", done, self.phones)
        return hosted


def spread(phones: Sequence[Phones], cast: Cast) -> list[list[Phones]]:
    """For each node, its phones. Their order follows from their ids, and not from a table's."""
    hosted: list[list[Phones]] = [[] for _ in range(cast.nodes)]
    for part in phones:
        order = np.argsort(part.ids, kind="stable")
        homes = cast.partitions(part.ids[order])
        for partition in np.unique(homes):
            own = order[homes == partition]
            hosted[partition] += [part.take(own[start : start + BATCH]) for start in range(0, len(own), BATCH)]
    return hosted


def _absent_names(phones: Phones, settings: Settings) -> tuple[str, ...]:
    """A declared name that nobody has is most often mistyped. It is no error, which would depend on one user."""
    return tuple(
        f"Nobody has “{name}” in the column “{column}”."
        for column, names in ((settings.label, settings.classes), (settings.group, settings.groups))
        if column
        for name in names or ()
        if fold(name) not in map(fold, phones.shared[fold(column)].values)
    )
