"""A run's plan, and the request for one release of it. Both sides work out cost and noise from these alone."""

import enum
import hashlib
import math
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from fedmoji.common.choices import WordsKept
from fedmoji.common.privacy import accounting, grid, size_test
from fedmoji.common.privacy.masks import usable_key
from fedmoji.common.privacy.noise import share
from fedmoji.common.queries.base import MAX_DIMENSION
from fedmoji.common.queries.cohort import MAX_NAMED, Declared
from fedmoji.common.roster import MAX_HELPERS, Roster
from fedmoji.common.wire import Digest, Many, Name, Signature, Wire, ascending

MIN_EPSILON, MAX_EPSILON = 0.01, 1e6
MIN_DELTA, MAX_DELTA = 1e-15, 1e-3
MAX_RELEASES = 10_000
MAX_NOISE = 2.0**24  # in clip norms

Day = Annotated[int, Field(ge=0, lt=2**16)]  # since 1970-01-01
Index = Annotated[int, Field(ge=0, lt=MAX_RELEASES)]
Package = Literal["torch", "opacus"]  # those that not every query needs


class Trust(enum.StrEnum):
    DISTRIBUTED = "distributed"
    LOCAL = "local"
    CENTRAL = "central"
    NONE = "none"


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
    packages: Annotated[Many[Package], Field(max_length=2)]
    period: tuple[Day, Day] | None  # only messages of these days count, both included
    one_visit: bool = False  # a node of one person then has a public role, and sends one report
    words: WordsKept | None = None  # what its queries may read of words, on the phones whose owners turned them on
    title: Annotated[str, Field(max_length=300)] = ""  # of its study, for the nodes' owners

    @property
    def rho(self) -> float:
        return accounting.rho_of(self.epsilon, self.delta)

    @property
    def has_helpers(self) -> bool:
        return self.trust is Trust.DISTRIBUTED

    @property
    def test_share(self) -> float:
        """The part of a release's cost that goes to the test of the reports' sizes."""
        return size_test.SHARE * self.has_helpers

    def noise_multiplier(self, rho: float) -> float:
        """Of the sum of a release that costs this."""
        return accounting.noise_multiplier(rho * (1 - self.test_share))

    @property
    def protects_from_server(self) -> bool:
        return self.trust in (Trust.DISTRIBUTED, Trust.LOCAL) and not self.seeded


class ReleaseKey(Wire):
    """A helper's key for one release alone. It is erased afterwards, so a later theft opens nothing."""

    member: Annotated[int, Field(ge=0, lt=MAX_HELPERS)]
    public: Annotated[Digest, AfterValidator(usable_key)]
    commitment: Digest  # to the helper's coin, from which the size test's projection follows
    signature: Signature

    def is_from(self, roster: Roster, plan: bytes, index: int) -> bool:
        return roster.signed(self.member, key_statement(plan, index, self.public, self.commitment), self.signature)


def commit(coin: bytes) -> bytes:
    return hashlib.sha256(b"coin" + coin).digest()


def key_statement(plan: bytes, index: int, public: bytes, commitment: bytes) -> bytes:
    """`plan` is its digest."""
    return b"fedmoji release key" + plan + index.to_bytes(4) + public + commitment


class Request(Wire):
    """One release: its query, its noise and its helpers. Every σ here is in grid steps."""

    plan: Plan
    index: Index
    kind: Name
    query: Digest
    dimension: Annotated[int, Field(ge=1, le=MAX_DIMENSION)]
    noise_multiplier: Annotated[float, Field(ge=1e-4)]
    keys: Annotated[Many[ReleaseKey], Field(max_length=MAX_HELPERS)] = ()
    # Under local trust, how many phones' noise a node draws at once. It is never the node's own count of
    # them, which the size of the noise would give away.
    copies: Annotated[int, Field(ge=1, le=grid.MAX_NODE_PHONES)] = 1

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.noise_multiplier * math.sqrt(self.copies) > MAX_NOISE:
            raise ValueError("the noise would not fit the grid")
        if bool(self.keys) != self.plan.has_helpers:
            raise ValueError("distributed trust has helpers, and no other has")
        ascending(tuple(key.member for key in self.keys))
        return self

    @property
    def context(self) -> bytes:
        """Every seed of the release is bound to this."""
        return hashlib.sha256(b"release" + self.encode()).digest()

    @property
    def rho(self) -> float:
        return accounting.cost(self.noise_multiplier) / (1 - self.plan.test_share)

    @property
    def sigma(self) -> float:
        """The noise in the sum that the cost stands for."""
        return self.noise_multiplier * grid.sensitivity(self.dimension)

    @property
    def test_sigma(self) -> float | None:
        """The same for the size test. None where that much noise would not fit the grid: the test is then left out."""
        multiplier = accounting.noise_multiplier(size_test.SHARE * self.rho) * size_test.spectral_bound(self.dimension)
        return multiplier * grid.sensitivity(self.dimension) if self.keys and multiplier <= MAX_NOISE else None

    @property
    def node_sigma(self) -> float:
        return share(self.sigma * math.sqrt(self.copies), 1) if self.plan.trust is Trust.LOCAL else 0

    def share_of(self, sigma: float) -> float:
        """What each helper adds, and the server too. So whichever one party takes its own out, `sigma` is left."""
        return share(sigma, len(self.keys) or 1)


def variance(trust: Trust, helpers: int, reports: int, copies: int) -> float:
    """In a finished sum, as a multiple of the variance that is paid for."""
    match trust:
        case Trust.DISTRIBUTED:
            return 1 + 1 / helpers
        case Trust.LOCAL:
            return reports * copies
        case Trust.CENTRAL:
            return 1
        case Trust.NONE:
            return 0
