"""Reads the noisy sums of a `Company`: how much more each companion stands with an emoji than with the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from fedmoji.common import lexicon
from fedmoji.common.arrays import Floats, Mask
from fedmoji.common.queries.words import MAX_SUBJECTS, Company
from fedmoji.common.vocabulary import EMOJI
from fedmoji.common.word_list import word_list
from fedmoji.server.discoveries import discover
from fedmoji.server.figures import CLEAR_COUNT, Figures, in_sigmas
from fedmoji.server.study import Study
from fedmoji.server.sums import NoisySum

# A cell's variance between samples is the sum of its phones' squares. That is at most 0.93 of the cell itself, and less
# for words, of which a phone has several that share its norm.
_SQUARES, _WORDS_SQUARES = 0.93, 0.6
_WEIGHT_POWER = 0.7  # a common emoji and a common companion are likelier to give a finding, though not in proportion
_FEWEST = 8  # emoji: each is set against the others


def commonest(study: Study, least: float, most: int) -> tuple[int, ...]:
    """The emoji whose scores add up to `least`, or at any rate a few. With nothing known, Unicode's ranking decides."""
    if not (known := study.popularity):
        count = int(np.clip(study.phones / 10 / max(least, 1), _FEWEST, most))
        return tuple(sorted(np.argsort(lexicon.RANK, kind="stable")[:count].tolist()))
    count = int(np.clip(np.count_nonzero(known.scores * known.people > max(least, 3)), _FEWEST, most))
    return tuple(sorted(np.argsort(-known.scores, kind="stable")[:count].tolist()))


def subjects_of(study: Study, named: Sequence[int], least: float) -> tuple[int, ...]:
    """Those that are `named` are asked about whether common or not, with a few to set them against."""
    return tuple(sorted({*named, *commonest(study, np.inf if named else least, MAX_SUBJECTS // 2)}))


@dataclass(frozen=True)
class Excess:
    """By period, emoji and companion: the part of the emoji's uses that have it, less that of the other emoji's uses.

    A word counts by how near it stands, and by the list's weight for it.
    """

    query: Company
    together: Floats
    uses: Floats
    sigma: float

    @classmethod
    def of(cls, query: Company, total: NoisySum) -> "Excess":
        cells = total.values.reshape(query.shape)
        return cls(query, cells[..., 1:], cells[..., :1] / query.OWN_WEIGHT, total.sigma)

    @property
    def emoji(self) -> list[str]:
        return [EMOJI[at] for at in self.query.emoji]

    @property
    def companions(self) -> list[str]:
        return [*(EMOJI[at] for at in self.query.companions), *(word_list().words[at] for at in self.query.words)]

    @cached_property
    def counted(self) -> Mask:
        """Where the emoji, and the others together, were surely used."""
        least = np.maximum(CLEAR_COUNT * self.sigma / self.query.OWN_WEIGHT * np.sqrt([1, self.uses.shape[1]]), 1e-3)
        return np.asarray((self.uses > least[0]) & (_of_others(self.uses) > least[1]))

    @cached_property
    def _sides(self) -> list[tuple[Floats, Floats, Floats]]:
        """For the emoji and for the others: the share, its variance from noise, and the uses."""
        sides = []
        for together, uses, rows in (
            (self.together, self.uses, 1),
            (_of_others(self.together), _of_others(self.uses), self.uses.shape[1] - 1),
        ):
            uses = np.where(self.counted, uses, np.inf)
            share = together / uses
            sides.append((share, rows * self.sigma**2 * (1 + (share / self.query.OWN_WEIGHT) ** 2) / uses**2, uses))
        return sides

    @property
    def value(self) -> Floats:
        return self._sides[0][0] - self._sides[1][0]

    @property
    def noise(self) -> Floats:
        return self._sides[0][1] + self._sides[1][1]

    def sampling(self, own: Floats | None = None) -> Floats:
        """With the emoji's share taken as `own`, if that is given."""
        (share, _, uses), (others, _, others_uses) = self._sides
        squares = np.repeat([_SQUARES, _WORDS_SQUARES], [len(self.query.companions), len(self.query.words)])
        return squares * ((share if own is None else own).clip(0) / uses + others.clip(0) / others_uses)

    def figures(self) -> Figures:
        return Figures.normal(self.value, self.noise, self.sampling()).where(self.counted)

    def nearest(self, usual: Floats) -> tuple[Figures, Floats]:
        """In the only period: known where the companion is found to stand more with the emoji. And each one's q.

        `usual` says how common each companion is, by another release.
        """
        halfway = (self._sides[0][0] + self._sides[1][0]) / 2
        # The claim is about these people, so sampling counts only where it alone keeps out one person's habit.
        beyond = np.maximum(self.sampling(halfway) - self.noise, 0)
        return self._found(self.figures()[0], self.noise[0], beyond[0], usual, sides=1)

    def changes(self, usual: Floats) -> tuple[Figures, Floats]:
        """From the first period to the second, likewise."""
        change, noise = self.value[1] - self.value[0], self.noise.sum(axis=0)
        # With no change, both periods have one share, which the two together show best.
        pooled = self.together.sum(axis=0) / np.maximum(self.uses.sum(axis=0), 1e-3)
        sampling = np.maximum(self.sampling().sum(axis=0), self.sampling(pooled).sum(axis=0))
        figures = Figures.normal(change, noise, sampling).where(self.counted.all(axis=0))
        return self._found(figures, noise, sampling, usual, sides=2)

    def _found(
        self, figures: Figures, noise: Floats, sampling: Floats, usual: Floats, sides: int
    ) -> tuple[Figures, Floats]:
        itself = np.equal.outer(self.query.emoji, [*self.query.companions, *[-1] * len(self.query.words)])
        tested = figures.known & ~itself
        sigmas = in_sigmas(np.abs(figures.value) if sides == 2 else figures.value, noise + sampling + 1e-12)
        weights = tested * np.outer(self.uses.min(axis=0).clip(0), usual) ** _WEIGHT_POWER + 1e-12
        listed = discover(np.where(tested, sides * ndtr(-sigmas), 1).ravel(), weights.ravel())
        gap = (sigmas - listed.sigmas(sides).reshape(sigmas.shape)) * np.sqrt(1 + sampling / np.maximum(noise, 1e-24))
        found = figures.where(listed.found.reshape(sigmas.shape))
        return found.selected(gap, sigmas.size, figures.value > 0), listed.q.reshape(sigmas.shape)


def _of_others(values: Floats) -> Floats:
    return np.asarray(values.sum(axis=1, keepdims=True) - values)
