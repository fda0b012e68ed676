"""The model of words at work: its inputs, and how its outputs reweigh the keyboard's offers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fedmoji.client.keyboard.keyboard import Chances
from fedmoji.client.keyboard.population import RARE, columns_of
from fedmoji.client.keyboard.ranking import best
from fedmoji.client.phrases.reduced import Spots
from fedmoji.common.arrays import Floats, Integers, owners
from fedmoji.common.suggest_model import DAY, SATURDAY, THURSDAY, YEAR
from fedmoji.common.vectors import unit
from fedmoji.common.vocabulary import EMOJI
from fedmoji.common.word_list import word_list
from fedmoji.common.words_model import (
    CONSTANT,
    DATE_SCALES,
    DATE_WEIGHT,
    INPUT_STEP,
    LEAST_LOGIT,
    NAMED,
    NAMED_WEIGHT,
    OTHER,
    VECTOR,
    WEIGHT_STEP,
    WORDS_WEIGHT,
    WordsModel,
    rounded,
)


@dataclass(frozen=True, eq=False)
class Read:
    """What the layer reads at some spots, a row each."""

    dense: NDArray[np.float32]
    words: sparse.csr_array
    named: sparse.csr_array  # by emoji, as `Keyboard.emoji` has them: what the words add to the keyboard's offer


class Layer:
    def __init__(self, model: WordsModel) -> None:
        self.model, layout = model, model.keyboard.tables.layout
        self._frequent, self._dated = len(layout.emoji), layout.date != "none"
        columns = columns_of(layout)
        # For each emoji of the vocabulary, its place in `Keyboard.emoji`.
        self.place: Integers = np.where(columns == RARE, self._frequent + np.arange(len(EMOJI)), columns)

    @cached_property
    def _weights(self) -> Floats:
        return rounded(self.model.layer, WEIGHT_STEP)

    @cached_property
    def _chosen(self) -> sparse.csr_array:
        """From the list's words to the model's, each with its weight."""
        listed = word_list()
        column = listed.columns_of(self.model.inputs.words)
        known = np.flatnonzero(column >= 0)
        shape = len(listed), len(self.model.inputs.words)
        return sparse.csr_array((listed.weights[known], (known, column[known])), shape)

    def read(self, spots: Spots, time: Integers) -> Read:
        """Each of these spots has a vector."""
        centre = np.frombuffer(self.model.inputs.centre, "<f4")
        dense = [
            unit(spots.vectors[spots.row].astype(float) - centre[:VECTOR]),
            DATE_WEIGHT * self._dated * (date_inputs(time) - centre[VECTOR:]),
            np.full((len(time), 1), CONSTANT),
        ]
        words = spots.before.sqrt() @ self._chosen
        spot = owners(words.indptr)
        words.data *= WORDS_WEIGHT / np.sqrt(np.maximum(np.bincount(spot, words.data**2), 1))[spot]
        named = spots.before @ word_list().named
        shape = len(time), self._frequent + len(EMOJI)
        return Read(
            rounded(np.hstack(dense), INPUT_STEP).astype(np.float32),
            words,
            sparse.csr_array(
                (NAMED_WEIGHT * np.minimum(named.data, 1), self.place[named.indices], named.indptr), shape
            ),
        )

    def logits(self, dense: NDArray[np.float32], words: sparse.csr_array) -> Floats:
        return np.asarray(dense @ self._weights[: dense.shape[1]] + words @ self._weights[dense.shape[1] :])

    def probabilities(self, read: Read, chances: Chances) -> Floats:
        """By spot and emoji of `Keyboard.emoji`."""
        logits, common = self.logits(read.dense, read.words), self.model.common
        factors = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), LEAST_LOGIT))
        scores = np.zeros(read.named.shape)
        spot, (rare_spot, rare) = owners(read.named.indptr), np.nonzero(chances.values[:, self._frequent :])
        scores[:, :common] = chances.values[:, :common] * factors[:, :common]
        scores[:, common : self._frequent] = chances.values[:, common : self._frequent] * factors[:, OTHER, None]
        scores[rare_spot, own_emoji(chances)[rare_spot, rare + self._frequent]] = (
            chances.values[rare_spot, rare + self._frequent] * factors[rare_spot, OTHER]
        )
        scores[spot, read.named.indices] += read.named.data * factors[spot, NAMED]
        return np.asarray(scores / scores.sum(axis=1, keepdims=True))

    def rows(self, read: Read, chances: Chances) -> Integers:
        return best(self.probabilities(read, chances))


def own_emoji(chances: Chances) -> Integers:
    """By position and column, the emoji that it stands for. That of a column with no chance means nothing."""
    return chances.emoji_in(np.where(chances.values > 0, np.arange(chances.values.shape[1]), 0))


def date_inputs(time: Integers) -> Floats:
    """With a norm of 1 at most."""
    time = time.astype(np.int64)
    season, hour = 2 * np.pi * time / YEAR, 2 * np.pi * (time % DAY) / DAY
    weekend = (time // DAY + THURSDAY) % 7 >= SATURDAY
    return np.column_stack([np.sin(season), np.cos(season), np.sin(hour), np.cos(hour), weekend]) * DATE_SCALES
