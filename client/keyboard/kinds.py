"""The different emoji that each phone has typed. Its counts are kept by kind, and most phones have few."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fedmoji.client.keyboard.memory import changes, in_order
from fedmoji.client.keyboard.population import RARE, Population
from fedmoji.client.keyboard.typed import Typed
from fedmoji.common.arrays import Integers, offsets, owners
from fedmoji.common.suggest_model import SHOWN
from fedmoji.common.vocabulary import EMOJI


class Kinds:
    """A phone's kinds are numbered from 0. Its columns are the frequent emoji, and then its own others."""

    def __init__(self, population: Population, typed: Typed) -> None:
        phone, self._frequent = owners(typed.start), len(population.layout.emoji)
        keys, self._order = in_order(phone * len(EMOJI) + typed.emoji)
        self._starts = changes(keys)
        owner, emoji = np.divmod(keys[self._starts], len(EMOJI))
        self.count = np.bincount(owner, minlength=len(typed.lengths))  # per phone
        self._first = offsets(self.count)

        columns = population.columns[emoji]
        rare = columns == RARE
        self._rare_start = offsets(rare)[self._first]
        columns[rare] = self._frequent + np.arange(np.count_nonzero(rare)) - self._rare_start[owner[rare]]
        self._columns = np.concatenate([columns, np.zeros(self.count.max(), columns.dtype)])
        self._emoji = np.concatenate([np.arange(self._frequent), self._frequent + emoji[rare]])

        entry, new = np.empty_like(phone), np.zeros(len(phone), bool)
        entry[self._order], new[self._order[self._starts]] = np.cumsum(self._starts) - 1, True
        # Per position: its emoji's kind and column, and how many kinds the phone had typed before.
        self.kind, self.column = entry - self._first[phone], columns[entry]
        self.known = offsets(new)[:-1] - self._first[phone]

    def columns(self, phones: Integers) -> Integers:
        """By phone and kind. A phone with fewer kinds than the others is filled up with columns of no meaning."""
        if len(phones) == 1:
            return self._columns[None, self._first[phones[0]] : self._first[phones[0] + 1]]
        return np.asarray(sliding_window_view(self._columns, self.count[phones].max())[self._first[phones]])

    def emoji_in(self, phones: Integers, columns: Integers) -> Integers:
        """The emoji in each phone's columns, as indices into `Population.emoji`."""
        return self._emoji[np.where(columns < self._frequent, columns, self._rare_start[phones, None] + columns)]

    def recent_places(self) -> Integers:
        """Where each emoji stood in the recently-used row that keyboards have today, or SHOWN if it was not there."""
        last_typed = np.empty_like(self._order)
        last_typed[self._order] = np.where(self._starts, -1, np.roll(self._order, 1))
        # Place by place: when its holder was last typed. An emoji from further back moves that one a place down.
        places, holder = np.zeros_like(last_typed), np.arange(len(last_typed)) - 1
        for _ in range(SHOWN):
            behind = last_typed < holder
            places += behind
            holder = np.maximum.accumulate(np.append(-1, np.where(behind, holder, -1)[:-1]))
        return np.where(last_typed < 0, SHOWN, places)
