"""Reads the noisy sum of a `Tally`: a row for everyone, for each class and for each group."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fedmoji.common.arrays import Floats
from fedmoji.common.queries.atlas import Levels, Mean, Tally
from fedmoji.server.figures import Ratios
from fedmoji.server.study import key_of
from fedmoji.server.sums import NoisySum


class Who(NamedTuple):
    kind: str  # "all", "class" or "group"
    name: str

    @property
    def key(self) -> str:
        """In the result."""
        return key_of(self.name) if self.kind == "class" else self.name


EVERYONE = Who("all", "all")


@dataclass(frozen=True)
class Tallies:
    query: Tally
    who: tuple[Who, ...]  # everyone first
    sums: Floats  # by who and value
    noise: Floats  # by who: the variance of each of its values

    @classmethod
    def of(cls, query: Tally, answer: NoisySum) -> "Tallies":
        names = {"all": (), "class": query.classes, "group": query.groups}
        rest = answer.values.reshape(-1, query.width)
        who, sums, variances, totals, precisions = [EVERYONE], [], [], [], []
        for kind, (rows, scale) in query.blocks.items():
            block, rest = rest[:rows] / scale, rest[rows:]
            who += [Who(kind, name) for name in names[kind]]
            sums += list(block[:-1])
            variances += [1 / scale**2] * (rows - 1)
            totals.append(block.sum(axis=0))
            precisions.append(scale**2 / rows)
        # Every block adds up to everyone, each with noise of its own.
        everyone = np.average(totals, axis=0, weights=precisions)
        return cls(
            query,
            tuple(who),
            np.array([everyone, *sums]),
            answer.sigma**2 * np.array([1 / sum(precisions), *variances]),
        )


@dataclass(frozen=True)
class Means:
    query: Mean
    who: tuple[Who, ...]
    ratios: Ratios  # by who, period and item

    @classmethod
    def of(cls, query: Mean, tallies: Tallies) -> "Means":
        noise, counted = tallies.noise[:, None, None], tallies.sums[:, : query.periods, None]
        sent, inner = np.moveaxis(tallies.sums[:, query.periods :].reshape(-1, 2, query.periods, query.items), 1, 0)
        weight = query.count_weight
        if isinstance(query, Levels):
            return cls(query, tallies.who, Ratios.of_levels(counted, sent, inner, noise, weight))
        return cls(
            query, tallies.who, Ratios.of_moments(sent, counted / weight, inner / 2, noise, noise / weight**2, 0.0)
        )

    @property
    def classes(self) -> list[int]:
        """Their rows."""
        return [row for row, who in enumerate(self.who) if who.kind == "class"]
