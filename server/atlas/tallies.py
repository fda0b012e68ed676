"""Reads the noisy sum of a `Tally`: a row for everyone, for each class and for each group."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fedmoji.common.arrays import Floats
from fedmoji.common.queries.atlas import Levels, Mean, Tally
from fedmoji.server.atlas.figures import Ratios
from fedmoji.server.private_sum import NoisySum
from fedmoji.server.study import key_of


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
        noise = tallies.noise[:, None, None]
        count, count_noise = tallies.sums[:, : query.periods, None] / query.count_weight, noise / query.count_weight**2
        sent, inner = np.moveaxis(tallies.sums[:, query.periods :].reshape(-1, 2, query.periods, query.items), 1, 0)
        if isinstance(query, Levels):
            total, total_noise, covariance, inner = (
                (sent + count) / 2,
                (noise + count_noise) / 4,
                count_noise / 2,
                inner / 4,
            )
        else:
            total, total_noise, covariance, inner = sent, noise, 0 * noise, inner / 2
        # The variance of x is m(1 - m) less the mean of x(1 - x). One σ is added, so that noise seldom narrows it.
        people = np.maximum(count, 1)
        mean = np.clip(total / people, 0, 1)
        most = mean * (1 - mean)
        spread = np.clip(most - (inner - np.sqrt(total_noise)) / people, 0, most)
        return cls(query, tallies.who, Ratios.of(total, count, total_noise, count_noise, covariance, spread))

    @property
    def classes(self) -> list[int]:
        """Their rows."""
        return [row for row, who in enumerate(self.who) if who.kind == "class"]
