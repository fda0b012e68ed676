"""What result.json says of a run, apart from its tasks' findings."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from fedmoji.common.plan import Trust
from fedmoji.common.privacy.accounting import Audience, epsilon_of
from fedmoji.server.findings import Figure, Record

FORMAT = 2

Source = Literal["synthetic", "table", "trial", "deployment"]
Chance = Annotated[float, Field(ge=0, lt=1)]
# Of a file within the run folder, and so never one that leads out of it.
FileName = Annotated[str, Field(pattern=r"^(\w[\w .-]*/)*\w[\w .-]*$")]


class Release(Record):
    name: str
    count: PositiveInt
    noise_multiplier: PositiveFloat
    rho: PositiveFloat  # of all `count` together
    audience: Audience


class Guarantee(Record):
    """For each person's whole history. Without noise, the figures are None."""

    epsilon: PositiveFloat | None
    epsilon_replace: NonNegativeFloat | None
    epsilon_colluding: NonNegativeFloat | None
    colluding_nodes: NonNegativeInt
    delta: Chance | None
    delta_names: Chance | None
    rho: PositiveFloat | None
    trust: Trust
    seeded: bool
    publishable: bool
    helpers: NonNegativeInt | None = None  # None in a run of format 1, where all nodes shared the noise
    quorum: NonNegativeInt
    releases: list[Release]
    releases_of_other_role: list[Release]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.publishable != (self.trust is not Trust.NONE and not self.seeded):
            raise ValueError("`publishable` does not follow from the trust and the seed")
        if self.trust is Trust.NONE:
            return self
        if self.epsilon is None or self.delta_names is None or (self.delta or 0) <= self.delta_names:
            raise ValueError("ε or δ is missing")
        if not math.isclose(math.fsum(each.rho for each in self.releases), self.rho or 0, rel_tol=1e-4):
            raise ValueError("the releases do not add up to `rho`")
        least = epsilon_of(self.rho or 0, (self.delta or 0) - self.delta_names)
        if min(self.epsilon, self.epsilon_replace or 0) < least * (1 - 1e-6):
            raise ValueError("ε is less than `rho` allows")
        return self


class ServerSaw(Record):
    exchanges: NonNegativeInt
    sent: NonNegativeInt
    received: NonNegativeInt
    replies: NonNegativeInt
    sums: NonNegativeInt
    values: NonNegativeInt
    lost: NonNegativeInt
    fewest_nodes: NonNegativeInt
    missed: NonNegativeInt = 0  # reports that did not come
    rejected: NonNegativeInt = 0  # reports that failed the test of their size


class Asked(Record):
    """A task of the run. Its findings stand under `key`."""

    key: FileName
    kind: str
    weight: PositiveFloat | None = None
    options: dict[str, JsonValue]
    obstacle: str | None = None  # why it has no findings
    files: list[FileName] = []

    @property
    def folder(self) -> str:
        """Of its files, within the run's."""
        return "" if self.key == self.kind else self.key


class Run(Record):
    format: PositiveInt = FORMAT
    version: str
    run: str
    source: Source
    trial: bool
    remark: str
    privacy: Guarantee
    settings: dict[str, JsonValue]
    nodes: PositiveInt
    phones: Figure
    classes: list[str]  # of the settings' label
    groups: list[str]
    searched: list[str]  # the labels whose classes a simulation had to find
    stopped: str | None = None  # why it ended after its first count
    notes: list[str]
    server_saw: ServerSaw
    tasks: Annotated[list[Asked], Field(min_length=1)]
