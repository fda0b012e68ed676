"""A run's plan, and the request for one release of it. Both sides work out cost and noise from these alone."""

import enum
import hashlib
import math
from typing import Annotated, Self

from pydantic import Field, model_validator

from fedmoji.common.privacy import accounting, grid
from fedmoji.common.privacy.graph import quorum
from fedmoji.common.queries.base import Groups
from fedmoji.common.wire import Digest, Many, Name, Wire

MIN_EPSILON, MAX_EPSILON = 0.01, 1e6
MIN_DELTA, MAX_DELTA = 1e-15, 1e-3
MAX_RELEASES = 10_000
MAX_NAMED = 64  # labels in a plan, and pieces of code
MAX_NOISE = 2.0**24  # in clip norms, for one node

Day = Annotated[int, Field(ge=0, lt=2**16)]  # since 1970-01-01


class Trust(enum.StrEnum):
    DISTRIBUTED = "distributed"
    LOCAL = "local"
    CENTRAL = "central"
    NONE = "none"


class Declared(Wire):
    label: Name
    classes: Groups  # none where a simulation is to find them


class Plan(Wire):
    """What is fixed for a whole run. It is public, so nothing in it is read from private data."""

    run: Digest  # random, so that no two runs have the same plan
    roster: Digest
    vocabulary: Digest
    epsilon: Annotated[float, Field(ge=MIN_EPSILON, le=MAX_EPSILON)]
    delta: Annotated[float, Field(ge=MIN_DELTA / 2, le=MAX_DELTA)]
    trust: Trust
    seeded: bool
    holdout: Annotated[float, Field(ge=0, lt=1)]
    labels: Annotated[Many[Declared], Field(max_length=MAX_NAMED)]  # no query can read another
    code: Annotated[Many[Name], Field(max_length=MAX_NAMED)]  # see `common.code`
    period: tuple[Day, Day] | None  # only messages of these days count, both included

    @property
    def rho(self) -> float:
        return accounting.rho_of(self.epsilon, self.delta)

    @property
    def protects_from_server(self) -> bool:
        return self.trust in (Trust.DISTRIBUTED, Trust.LOCAL) and not self.seeded


class Request(Wire):
    """One release: a query, and the noise that it is answered with."""

    plan: Plan
    index: Annotated[int, Field(ge=0, lt=MAX_RELEASES)]
    kind: Name
    query: bytes
    noise_multiplier: Annotated[float, Field(ge=1e-4)]
    # Under local trust, how many phones' noise a node draws at once. It is never the node's own count of
    # them, which the size of the noise would give away.
    copies: Annotated[int, Field(ge=1, le=grid.MAX_NODE_PHONES)] = 1

    @model_validator(mode="after")
    def _fits_the_grid(self) -> Self:
        if self.noise_multiplier * math.sqrt(self.copies) > MAX_NOISE:
            raise ValueError("the noise would not fit the grid")
        return self

    @property
    def rho(self) -> float:
        return accounting.cost(self.noise_multiplier)

    @property
    def context(self) -> bytes:
        """Bound into every key, mask and signature of the release."""
        return hashlib.sha256(b"release" + self.encode()).digest()

    def whole_sigma(self, dimension: int) -> float:
        """The noise that the cost stands for, in grid steps."""
        return self.noise_multiplier * grid.sensitivity(dimension)

    def node_sigma(self, dimension: int, nodes: int) -> float:
        """The noise that each of the roster's nodes adds, in grid steps."""
        return self.whole_sigma(dimension) * math.sqrt(node_share(self.plan.trust, nodes, self.copies))


def node_share(trust: Trust, nodes: int, copies: int) -> float:
    """The part of the whole variance that one node adds."""
    match trust:
        case Trust.DISTRIBUTED:
            return 1 / quorum(nodes)
        case Trust.LOCAL:
            return copies
        case Trust.CENTRAL | Trust.NONE:
            return 0
