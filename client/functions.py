"""Runs a function that the node's owner allowed, on one history at a time."""

import logging
import warnings
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from fedmoji.client.history import Histories
from fedmoji.common.arrays import Floats, Mask
from fedmoji.common.code import Code, name_of
from fedmoji.common.history import History
from fedmoji.common.wire import WIDEST

_log = logging.getLogger(__name__)
Function = Callable[[History], Any]
Inputs = tuple[sparse.csr_array, Mask]
_KEPT: WeakKeyDictionary[Histories, tuple[Code, str, int, Inputs]] = WeakKeyDictionary()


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


def inputs_of(function: Function, histories: Histories, size: int) -> Inputs:
    """A module's inputs, rounded as it takes them, and the phones that have sound ones. The others' are zeros."""
    values = values_of(function, histories, size)
    sound = np.asarray((np.abs(values) <= WIDEST).all(axis=1))
    values[~sound] = 0
    return sparse.csr_array(values.astype(np.float32), dtype=float), sound


def kept_inputs_of(code: Code, name: str, histories: Histories, size: int) -> Inputs:
    """Computed once in a run, since every round of a training asks again."""
    kept = _KEPT.get(histories)
    if kept is None or kept[0] is not code or kept[1:3] != (name, size):
        kept = _KEPT[histories] = code, name, size, inputs_of(code[name], histories, size)
    return kept[3]
