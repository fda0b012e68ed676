"""How much each emoji is in use. A run buys this once, and its tasks choose what to ask next by it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from fedmoji.common import lexicon
from fedmoji.common.arrays import Floats, Integers
from fedmoji.common.queries.scores import EmojiScores, TrainerScores
from fedmoji.common.vocabulary import EMOJI
from fedmoji.server.discoveries import FALSE_DISCOVERIES, Discoveries, discover
from fedmoji.server.figures import Ratios, in_sigmas
from fedmoji.server.shrinkage import denoised
from fedmoji.server.sums import NoisySum, Sums

NAME = "the emoji in use"

# How much likelier Unicode's ranking makes an emoji. It is mild, since every community has favourites of its own.
PUBLIC = np.where(lexicon.RANKED, 4 * (300 / (lexicon.RANK + 20)) ** 0.5, 1.0)
_PUBLIC_POWER = 0.3  # of that, for the size of a score
_UNSEEN = 0.1  # the part of a test's weight that all emoji share alike
_LEAST = 1e-3  # without noise, this tells an emoji that somebody typed from the rounding
_SQUARE_WEIGHT = 0.3
_SQUARES_ALLOWANCE = 1.1  # on the squares that an emoji is expected to have
_SQUARES_FLOOR = 0.45  # of those: a variance that noise has lowered would make false findings
_SQUARES_PAY = 150  # phones for each σ of the whole budget, from which their squares are worth their part of the norm


@dataclass(frozen=True, eq=False)
class Popularity:
    query: EmojiScores
    sums: Floats  # by class, then for the phones in none; and by emoji
    counts: Floats  # of the phones with an emoji, likewise
    squares: Floats | None
    sigma: float  # of each of `sums`

    @classmethod
    def of(cls, query: EmojiScores, total: NoisySum) -> "Popularity":
        rows, squares = np.split(total.values, [(len(query.classes) + 1) * (len(EMOJI) + 1)])
        rows = rows.reshape(-1, len(EMOJI) + 1)
        given = squares / query.square_weight if query.square_weight else None
        return cls(query, rows[:, :-1], rows[:, -1] / query.COUNT_WEIGHT, given, total.sigma)

    @cached_property
    def total(self) -> Floats:
        return np.asarray(self.sums.sum(axis=0))

    @property
    def noise(self) -> float:
        """The σ of `total`."""
        return self.sigma * len(self.sums) ** 0.5

    @property
    def people(self) -> float:
        """With an emoji, to plan with."""
        return max(float(self.counts.sum()), 2 * self.noise / self.query.COUNT_WEIGHT, 1)

    @cached_property
    def scores(self) -> Floats:
        """The best guess at each mean score. It is shrunk, and so no figure to publish."""
        scores = denoised(self.total, self.noise, PUBLIC**_PUBLIC_POWER) / self.people
        return scores / max(1, float(np.linalg.norm(scores)))

    @property
    def breadth(self) -> float:
        """The mean of a phone's scores added up, which is about the root of the kinds of emoji that it has."""
        return float(np.clip(self.total.sum() / self.people, max(1, self.scores.sum() / 2), 12))

    @property
    def weights(self) -> Floats:
        """For tests of each emoji in another release."""
        return self.scores / max(self.scores.sum(), 1e-12) + _UNSEEN / len(EMOJI)

    def most_used(self) -> Integers:
        order = np.argsort(-self.scores, kind="stable")
        return order if self.sigma else order[: np.count_nonzero(self.total > _LEAST)]

    def in_use(self, rate: float = FALSE_DISCOVERIES) -> Discoveries:
        return discover(np.where(self.total > _LEAST, ndtr(-in_sigmas(self.total, self.noise**2)), 1), PUBLIC, rate)

    def ratios(self, by_class: bool = False) -> Ratios:
        """The mean scores. The variance between people is that of everyone."""
        # A phone's squares add up to 1 and its scores to the breadth. No score is above 1.
        most = self.total.clip(0) + self.noise
        squares = most * np.minimum(_SQUARES_ALLOWANCE / self.breadth + self.scores, 1)
        if self.squares is not None:
            trust = squares**2 / np.maximum(squares**2 + (self.sigma / self.query.square_weight) ** 2, 1e-30)
            squares = np.clip(squares + trust * (self.squares - squares), _SQUARES_FLOOR * squares, most)
        spread = np.clip(squares / self.people - (self.total.clip(0) / self.people) ** 2, 0, 0.25)
        total, count = (self.sums[:-1], self.counts[:-1, None]) if by_class else (self.total, self.counts.sum())
        noise = (self.sigma if by_class else self.noise) ** 2
        return Ratios.of(
            total, count, noise, noise / self.query.COUNT_WEIGHT**2, 0.0, spread, span=min(2 / self.breadth, 1)
        )


def ask(sums: Sums, query: EmojiScores, rho: float) -> Popularity | None:
    total = sums.ask(NAME, query, rho)
    return Popularity.of(query, total) if total else None


def of_everyone() -> EmojiScores:
    """It reads no label, so a model may use it and still be scored on the phones that are held out."""
    return EmojiScores(clip_norm=EmojiScores().bound)


def of_trainers(
    label: str | None = None, classes: tuple[str, ...] = (), least: int = 1, phones_a_sigma: float = 0
) -> TrainerScores:
    """`least` is in emoji messages. The squares, which sharpen a test between classes, are for a large cohort."""
    weight = _SQUARE_WEIGHT if phones_a_sigma > _SQUARES_PAY else 0
    query = TrainerScores(label=label, classes=classes, min_emoji_messages=least, square_weight=weight)
    return query.model_copy(update={"clip_norm": query.bound})
