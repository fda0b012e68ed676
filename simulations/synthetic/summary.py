"""Histories that give up their messages, four fifths of their size, until something reads them."""

from collections.abc import Callable
from dataclasses import fields

from fedmoji.client.features import inputs
from fedmoji.client.history import Histories
from fedmoji.common.arrays import Integers
from fedmoji.simulations.synthetic.year import DAYS, FIRST_DAY

_GIVEN_UP = {field.name for field in fields(Histories)} - {"message_start"}


class Summarised(Histories):
    """What is computed once from histories stays with them, and is all that the built-in trait model reads."""

    _again: Callable[[], Histories]

    def __init__(self, whole: Histories, again: Callable[[], Histories]) -> None:
        vars(self).update(vars(whole), _again=again)
        _ = self.messages, self.emoji_counts, inputs(self)
        for name in _GIVEN_UP:
            del vars(self)[name]

    @property
    def days(self) -> tuple[int, int]:
        return FIRST_DAY, FIRST_DAY + DAYS - 1

    def __getattr__(self, name: str) -> Integers:
        if name not in _GIVEN_UP:
            raise AttributeError(name)
        vars(self).update(vars(self._again()))
        values: Integers = vars(self)[name]
        return values
