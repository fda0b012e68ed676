"""Runs a function that the node's owner allowed, on one history at a time."""

import logging
import warnings
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from fedmoji.client.history import Histories
from fedmoji.common.arrays import Floats
from fedmoji.common.code import Code, name_of
from fedmoji.common.history import History

_log = logging.getLogger(__name__)
Function = Callable[[History], Any]
_KEPT: WeakKeyDictionary[Histories, tuple[Code, str, int, Floats]] = WeakKeyDictionary()


def values_of(function: Function, histories: Histories, size: int) -> Floats:
    """A row for each phone: NaN without an emoji message, or where the function fails or gives no `size` numbers."""
    values, failures = np.full((len(histories), size), np.nan), []
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # such as for the mean of nothing
        for phone in np.flatnonzero(histories.emoji_messages).tolist():
            try:
                if (value := function(histories[phone])) is not None:
                    values[phone] = np.asarray(value, float).reshape(size)
            except (Exception, SystemExit) as error:
                failures.append(error)
    if failures:
        _log.warning("%s failed on %d phones, which are left out: %r", name_of(function), len(failures), failures[0])
    return values


def kept_values_of(code: Code, name: str, histories: Histories, size: int) -> Floats:
    """Computed once in a run, since every round of a training asks again."""
    kept = _KEPT.get(histories)
    if kept is None or kept[0] is not code or kept[1:3] != (name, size):
        kept = _KEPT[histories] = code, name, size, values_of(code[name], histories, size)
    return kept[3]
