"""What a follow-up takes from the run before it: its cost, always, and whatever it released that fits."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import NonNegativeFloat, ValidationError

from fedmoji.common.errors import UserError
from fedmoji.common.names import fold
from fedmoji.common.queries.cohort import Declared
from fedmoji.server.estimates import Z
from fedmoji.server.record import Record, Run, Source
from fedmoji.server.settings import Settings
from fedmoji.server.sums import NoisySum


class _Sum(Record):
    sigma: NonNegativeFloat
    values: list[float]


class _Stored(Record):
    format: Literal[1]
    run: str
    remark: str
    sums: dict[str, _Sum]


def encode_sums(sums: Mapping[str, NoisySum], run: Run) -> bytes:
    stored = {key: _Sum(sigma=each.sigma, values=each.values.tolist()) for key, each in sums.items()}
    return _Stored(format=1, run=run.run, remark=run.remark, sums=stored).model_dump_json().encode()


def decode_sums(content: bytes, run: Run, path: Path) -> dict[str, NoisySum]:
    try:
        stored = _Stored.model_validate_json(content)
    except ValidationError:
        stored = None
    if stored is None or stored.run != run.run:
        raise UserError(f"{path}: these are not the sums that the run wrote; restore them from a copy")
    return {key: NoisySum(np.array(each.values), each.sigma) for key, each in stored.sums.items()}


@dataclass(frozen=True, eq=False)
class Earlier:
    run: Run
    sums: Mapping[str, NoisySum]

    def misfit(self, settings: Settings, source: Source) -> str | None:
        """Why nothing that it released describes the messages of this run."""
        own = self.run.settings
        if self.run.source != source or (
            source == "synthetic" and own.get("expected_phones") != settings.expected_phones
        ):
            return "that run was of other phones"
        if own.get("period") != (settings.period and list(map(str, settings.period))):
            return "that run was of another period"
        return "that run stopped after its first count" if self.run.stopped else None

    @property
    def count(self) -> NoisySum | None:
        size = self.run.phones
        return NoisySum(np.array([size.value]), (size.high - size.value) / Z) if size else None

    def counted(self, label: Declared) -> bool:
        """Whether it found that enough people have this label, with these classes."""
        known = ((fold(each.name), each.declared) for each in self.run.labels)
        return (fold(label.label), label.classes) in known

    @property
    def found(self) -> dict[str, tuple[str, ...]]:
        """The classes that it paid to find, by folded label."""
        return {fold(each.name): each.found for each in self.run.labels if each.found}
