"""What result.json says of a run, apart from its tasks' findings."""

import math
from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from fedmoji.common.errors import UserError
from fedmoji.common.plan import Trust
from fedmoji.common.privacy.accounting import Audience, epsilon_of
from fedmoji.server.estimates import Figure

FORMAT = 2
SUMS = "sums.json"
_LONGEST = {"title": 300, "purpose": 10_000, "contact": 300}

Source = Literal["synthetic", "table", "trial", "deployment"]
Chance = Annotated[float, Field(ge=0, lt=1)]
# Of a file within the run folder, and so never one that leads out of it.
FileName = Annotated[str, Field(pattern=r"^(\w[\w .-]*/)*\w[\w .-]*$")]


class Record(BaseModel):
    """Plain data, checked when it is read back."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class Release(Record):
    name: str
    count: PositiveInt
    noise_multiplier: PositiveFloat
    rho: PositiveFloat  # of all `count` together
    audience: Audience


class Part(Record):
    """What one of several runs cost by itself."""

    run: str
    epsilon: PositiveFloat
    rho: PositiveFloat
    delta: Annotated[Chance, Field(gt=0)]
    delta_names: Chance


class Guarantee(Record):
    """For each person's whole history, in this run and any that it follows. Without noise, the figures are None."""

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
    runs: list[Part] = []  # of a follow-up: all that it covers, itself last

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
        if self.runs and not math.isclose(math.fsum(each.rho for each in self.runs), self.rho or 0, rel_tol=1e-6):
            raise ValueError("the runs do not add up to `rho`")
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


class About(Record):
    """Who asks, and why. It is the user's own text."""

    title: str = ""
    purpose: str = ""
    contact: str = ""
    sha256: str | None = None  # of the study file
    changed: list[str] = []  # the file's settings that the run was given otherwise

    @classmethod
    def of(cls, given: Mapping[str, object], sha256: str | None = None) -> Self:
        texts = {}
        for key, text in given.items():
            if key not in _LONGEST:
                raise UserError(f"`about=`: there is no {key!r}; give {', '.join(_LONGEST)}")
            if not isinstance(text, str) or len(text) > _LONGEST[key]:
                raise UserError(f"`{key}=`: give text, of {_LONGEST[key]:,} characters at most")
            texts[key] = text.strip().encode(errors="replace").decode()
        return cls.model_validate(texts | {"sha256": sha256})


class Counted(Record):
    """A label of the run, or of one before it whose releases fit."""

    name: str
    declared: tuple[str, ...]
    found: tuple[str, ...]  # commonest first


class Run(Record):
    format: PositiveInt = FORMAT
    version: str
    run: str
    source: Source
    trial: bool
    remark: str
    study: About | None = None
    after: str | None = None  # the run that it follows
    privacy: Guarantee
    settings: dict[str, JsonValue]
    nodes: PositiveInt
    phones: Figure
    classes: list[str]  # of the settings' label
    groups: list[str]
    searched: list[str]  # the labels whose classes a simulation had to find
    labels: list[Counted] = []
    reused: list[str] = []  # what it took from the run before
    keeps_sums: bool = False  # in a file of their own, for a follow-up
    reads_words: bool = False  # of the phones whose owners share them
    stopped: str | None = None  # why it ended after its first count
    notes: list[str]
    server_saw: ServerSaw
    tasks: Annotated[list[Asked], Field(min_length=1)]
