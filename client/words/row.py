"""The keyboard's row where words come before the emoji. Nothing that is computed here leaves the phone."""

from functools import cached_property

import numpy as np

from fedmoji.client.keyboard.keyboard import Chances
from fedmoji.client.phrases.layer import Layer, own_emoji
from fedmoji.client.words.reduction import Reduction
from fedmoji.client.words.spots import words_before
from fedmoji.common.arrays import Integers
from fedmoji.common.words_model import WordsModel


class Reweighing:
    """A replay reads its messages with `reduction` as their listener. It then encodes their text as it goes."""

    def __init__(self, model: WordsModel) -> None:
        self._layer, self.encoder = Layer(model), model.inputs.encoder

    @cached_property
    def reduction(self) -> Reduction:
        return Reduction(self.encoder)

    def after(self, text: str, chances: Chances, time: int) -> Chances:
        """In a message that is `text` so far, at a time on the owner's clock."""
        if not (before := words_before(text)):
            return chances
        read = self._layer.read(self.reduction.spots_after([before]), np.array([time]))
        return Chances(chances.place, self._layer.probabilities(read, chances), lambda columns: columns)

    def rows(self, chances: Chances, emoji: Integers, time: Integers) -> Integers:
        """Before these places of `Messages.emoji`."""
        rows, (found, spots) = chances.rows(), self.reduction.after_words(emoji)
        if len(found):
            own = own_emoji(chances)[found]
            some = Chances(found, chances.values[found], lambda columns: np.take_along_axis(own, columns, 1))
            rows[found] = self._layer.rows(self._layer.read(spots, time[found]), some)
        return rows
