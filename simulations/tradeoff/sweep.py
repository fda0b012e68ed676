"""What a sweep covers, and the trials that it is made of."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, TypeVar

from fedmoji.common.errors import UserError
from fedmoji.common.names import fold
from fedmoji.common.plan import MAX_EPSILON, MIN_EPSILON, Trust
from fedmoji.server.settings import Settings
from fedmoji.simulations.populations import MAX_SYNTHETIC_PHONES, Synthetic, Table
from fedmoji.simulations.simulation import population_of

T = TypeVar("T")

FEDERATED = "fedmoji"
NO_PRIVACY = math.inf  # the ε of a trial without noise

EPSILONS = (0.5, 1.0, 2.0, 4.0, 8.0)
TRUSTS = (Trust.DISTRIBUTED, Trust.CENTRAL, Trust.LOCAL)
SYNTHETIC_SIZES = (1000, 5000)
REPEATS = 3
MAX_REPEATS = 100
MAX_VALUES = 30  # in each list
FEWEST_PHONES = 10


class Point(NamedTuple):
    model: str  # FEDERATED, or a baseline
    trust: Trust
    epsilon: float
    phones: int


class Trial(NamedTuple):
    point: Point
    repeat: int  # which split into trainers and evaluators


# By task, then by metric.
Measured = dict[str, dict[str, float]]


@dataclass(frozen=True)
class Sweep:
    population: Table | Synthetic
    settings: Settings
    epsilons: tuple[float, ...] = EPSILONS
    trusts: tuple[Trust, ...] = TRUSTS  # beside these, there is always a run without privacy
    sizes: tuple[int, ...] | None = None  # None: a fifth of the table's users, and all of them
    repeats: int = REPEATS
    split_seed: int | None = None

    @classmethod
    def of(
        cls,
        epsilons: str | None = None,
        trust: str | None = None,
        phones: str | None = None,
        repeats: int | None = None,
        split_seed: int | None = None,
        **options: Any,
    ) -> Self:
        """From the options of `fedmoji tradeoff`, with None for those not given."""
        given = {name: value for name, value in options.items() if value is not None}
        sizes = None if phones is None else tuple(sorted(_listed("--phones", phones, _size)))
        if "data" not in given:
            sizes = sizes or SYNTHETIC_SIZES
            given["phones"] = sizes[-1]
        sweep = cls(*population_of(given), sizes=sizes, split_seed=split_seed)
        if epsilons is not None:
            sweep = replace(sweep, epsilons=tuple(sorted(_listed("--epsilons", epsilons, _epsilon))))
        if trust is not None:
            chosen = _listed("--trust", trust, _trust)
            sweep = replace(sweep, trusts=tuple(each for each in TRUSTS if each in chosen))
        return sweep if repeats is None else replace(sweep, repeats=repeats)

    def __post_init__(self) -> None:
        if not 1 <= self.repeats <= MAX_REPEATS:
            raise UserError(f"--repeats: must be from 1 to {MAX_REPEATS}, not {self.repeats}")
        if not self.trusts:
            raise UserError("--trust: a run without privacy is always made; add distributed, central or local")
        if not self.settings.holdout and self.settings.chosen_tasks != ("stats",):
            raise UserError("--holdout: 0 leaves nobody to score a model on; give a fraction such as 0.2")

    def federated(self, phones: int) -> list[Point]:
        private = [Point(FEDERATED, trust, epsilon, phones) for trust in self.trusts for epsilon in self.epsilons]
        return [Point(FEDERATED, Trust.NONE, NO_PRIVACY, phones), *private]


def _listed(option: str, text: str, parse: Callable[[str], T]) -> Sequence[T]:
    parts = [part.strip() for part in text.split(",") if part.strip()]
    if not 1 <= len(parts) <= MAX_VALUES:
        raise UserError(f"{option}: give 1 to {MAX_VALUES} values, with commas between")
    try:
        return list(dict.fromkeys(map(parse, parts)))
    except ValueError as error:
        raise UserError(f"{option} {text}: {error}") from None


def _epsilon(text: str) -> float:
    try:
        if MIN_EPSILON <= float(text) <= MAX_EPSILON:
            return float(text)
    except ValueError:
        pass
    raise ValueError(f"each ε is a number from {MIN_EPSILON} to {MAX_EPSILON:,.0f}, as in 0.5,1,2")


def _size(text: str) -> int:
    """A part such as 000 is the tail of a number written with a thousands separator."""
    if text.isdecimal() and text[0] != "0" and len(text) < 10 and FEWEST_PHONES <= int(text) <= MAX_SYNTHETIC_PHONES:
        return int(text)
    raise ValueError(f"each size is {FEWEST_PHONES} to {MAX_SYNTHETIC_PHONES} phones, in digits alone, as in 1000,5000")


def _trust(text: str) -> Trust:
    if fold(text) not in tuple(Trust):
        raise ValueError(f"choose from {', '.join(TRUSTS)}")
    return Trust(fold(text))
