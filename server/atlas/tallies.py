"""Reads the noisy sum of a `Tally`: a row for everyone, for each class and for each group."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fedmoji.common.arrays import Floats
from fedmoji.common.queries.atlas import Hours, Levels, Mean, Tally, Weekdays
from fedmoji.server.figures import Figures, Ratios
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
    apart: Floats  # by who: times that, the variance to count in a difference, since two classes' errors are opposed

    @classmethod
    def of(cls, query: Tally, answer: NoisySum) -> "Tallies":
        """The least-squares fit in which the classes add up to everyone, and so do the groups."""
        names = {"all": (), "class": query.classes, "group": query.groups}
        rest, blocks = answer.values.reshape(-1, query.width), []
        for rows, scale in query.blocks.values():
            blocks.append(rest[:rows] / scale)
            rest = rest[rows:]
        precisions = np.array([scale**2 / rows for rows, scale in query.blocks.values()])
        everyone = np.average([block.sum(axis=0) for block in blocks], axis=0, weights=precisions)
        who, sums, variances, apart = [EVERYONE], [everyone], [1 / precisions.sum()], [1.0]
        for (kind, (rows, scale)), block, own in zip(query.blocks.items(), blocks, precisions, strict=True):
            left = 1 - (1 - own / precisions.sum()) / rows
            for name, row in zip(names[kind], block + (everyone - block.sum(axis=0)) / rows, strict=False):
                who.append(Who(kind, name))
                sums.append(row)
                variances.append(left / scale**2)
                apart.append(1 / left)
        return cls(query, tuple(who), np.array(sums), answer.sigma**2 * np.array(variances), np.array(apart))

    @property
    def classes(self) -> list[int]:
        """Their rows."""
        return [row for row, who in enumerate(self.who) if who.kind == "class"]


@dataclass(frozen=True)
class Means:
    tallies: Tallies
    ratios: Ratios  # by who, period and item

    @classmethod
    def of(cls, tallies: Tallies) -> "Means":
        query = tallies.query
        assert isinstance(query, Mean)
        noise, counted = tallies.noise[:, None, None], tallies.sums[:, : query.periods, None]
        sent, inner = np.moveaxis(tallies.sums[:, query.periods :].reshape(-1, 2, query.periods, query.items), 1, 0)
        weight = query.count_weight
        if isinstance(query, Levels):
            return cls(tallies, Ratios.of_levels(counted, sent, inner, noise, weight))
        count, count_noise, covariance, total_noise = counted / weight, noise / weight**2, 0 * noise, noise
        if isinstance(query, Weekdays | Hours):  # their shares add up to the count, and so they are made to
            unit = 1 / (query.items + 1 / weight**2)
            miss = unit * (count - sent.sum(axis=-1, keepdims=True))
            sent, count, covariance = sent + miss, count - miss / weight**2, unit * count_noise
            total_noise, count_noise = noise * (1 - unit), count_noise * (1 - unit / weight**2)
        return cls(tallies, Ratios.of_moments(sent, count, inner / 2, total_noise, count_noise, covariance))

    @property
    def query(self) -> Tally:
        return self.tallies.query

    @property
    def who(self) -> tuple[Who, ...]:
        return self.tallies.who


def agreeing(figures: Figures, who: Sequence[Who], people: Floats) -> Figures:
    """With everyone's figure between the classes', and the groups', wherever noise can explain that it is not.

    The few phones in no class have a row of their own, with as much noise as any. The intervals stay as they are.
    """
    value = figures.value.copy()
    for kind in ("group", "class"):
        if rows := [row for row, each in enumerate(who) if each.kind == kind]:
            own, weights = figures.value[rows], np.maximum(np.broadcast_to(people, value.shape)[rows], 1)
            mean = np.clip(np.average(own, axis=0, weights=weights), figures.low[0], figures.high[0])
            least, most = own.min(axis=0), own.max(axis=0)
            stray = ((value[0] < least) | (value[0] > most)) & (least <= mean) & (mean <= most)
            value[0] = np.where(stray & figures.known[rows].all(axis=0), mean, value[0])
    return replace(figures, value=value)
