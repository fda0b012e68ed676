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

# A cell's variance between samples is the sum of its phones' squares, and no phone writes more than this into one.
_SQUARES = (1 + Company.OWN_WEIGHT**2) ** -0.5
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
class _Shares:
    """By period, emoji and companion: the part of some uses that have the companion."""

    value: Floats
    noise: Floats  # its variance
    uses: Floats  # infinite where they are too few

    def sampling(self, value: Floats) -> Floats:
        return _SQUARES * value.clip(0) / self.uses

    def change(self) -> tuple[Floats, Floats, Floats]:
        """With its variances from noise and from sampling. With no change, both periods have one share."""
        uses = np.where(np.isfinite(self.uses), self.uses, 1)
        pooled = np.average(self.value, axis=0, weights=uses)
        sampling = np.maximum(self.sampling(self.value).sum(axis=0), self.sampling(pooled).sum(axis=0))
        return self.value[1] - self.value[0], self.noise.sum(axis=0), sampling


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
    def _apart(self) -> Mask:
        """By emoji and companion. An emoji is no companion of itself, and so no measure for those of the others."""
        return np.not_equal.outer(self.query.emoji, [*self.query.companions, *[-1] * len(self.query.words)])

    @cached_property
    def counted(self) -> Mask:
        """Where the emoji, and the others together, were surely used."""
        least = np.maximum(CLEAR_COUNT * self.sigma / self.query.OWN_WEIGHT * np.sqrt([1, self.uses.shape[1]]), 1e-3)
        return np.asarray(self._apart & (self.uses > least[0]) & (self._of_others(self.uses) > least[1]))

    @cached_property
    def _own(self) -> _Shares:
        return self._shares(self.together, self.uses, 1)

    @cached_property
    def _others(self) -> _Shares:
        return self._shares(self._of_others(self.together), self._of_others(self.uses), self.uses.shape[1] - 1)

    def figures(self) -> Figures:
        own, others = self._own, self._others
        sampling = own.sampling(own.value) + others.sampling(others.value)
        return Figures.normal(own.value - others.value, own.noise + others.noise, sampling).where(self.counted)

    def nearest(self, usual: Floats) -> tuple[Figures, Floats]:
        """In the only period: known where the companion is found to stand more with the emoji. And each one's q.

        `usual` says how common each companion is, by another release.
        """
        own, others, figures = self._own, self._others, self.figures()[0]
        noise = (own.noise + others.noise)[0]
        # The claim is about these people, so sampling counts only where it alone keeps out one person's habit.
        error = np.maximum(noise, (own.sampling((own.value + others.value) / 2) + others.sampling(others.value))[0])
        return self._found(figures, in_sigmas(figures.value, error + 1e-12), noise / (error + 1e-12), usual, sides=1)

    def changes(self, usual: Floats) -> tuple[Figures, Floats]:
        """From the first period to the second, likewise.

        The emoji's own share has to move too, and the same way: the others' also moves where only their mix does.
        """
        (own, noise, sampling), (others, more_noise, more_sampling) = self._own.change(), self._others.change()
        figures = Figures.normal(own - others, noise + more_noise, sampling + more_sampling)
        error = noise + more_noise + sampling + more_sampling + 1e-12
        sigmas = np.minimum(
            in_sigmas(np.abs(figures.value), error), in_sigmas(own * np.sign(figures.value), noise + sampling + 1e-12)
        )
        return self._found(
            figures.where(self.counted.all(axis=0)), sigmas, (noise + more_noise) / error, usual, sides=2
        )

    def _found(
        self, figures: Figures, sigmas: Floats, noisy: Floats, usual: Floats, sides: int
    ) -> tuple[Figures, Floats]:
        """`noisy` is the noise's part of the variance that `sigmas` are by."""
        weights = figures.known * np.outer(self.uses.min(axis=0).clip(0), usual) ** _WEIGHT_POWER + 1e-12
        chances = np.where(figures.known, np.minimum(sides * ndtr(-sigmas), 1), 1)
        listed = discover(chances.ravel(), weights.ravel())
        gap = in_sigmas(sigmas - listed.sigmas(sides).reshape(sigmas.shape), noisy)
        found = figures.where(listed.found.reshape(sigmas.shape))
        return found.selected(gap, sigmas.size, figures.value > 0), listed.q.reshape(sigmas.shape)

    def _of_others(self, values: Floats) -> Floats:
        return np.asarray((values * self._apart).sum(axis=1, keepdims=True) - values * self._apart)

    def _shares(self, together: Floats, uses: Floats, rows: int) -> _Shares:
        uses = np.where(self.counted, uses, np.inf)
        value = together / uses
        return _Shares(value, rows * self.sigma**2 * (1 + (value / self.query.OWN_WEIGHT) ** 2) / uses**2, uses)
