"""Keeps what was computed from some phones for as long as they live, since a run asks for it again and again.

Unlike `functools.cached_property` in Python 3.11, nothing here holds a lock that the threads of a simulation would
queue for. A batch is with one thread at a time.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, Generic, TypeVar
from weakref import WeakKeyDictionary

S = TypeVar("S")
T = TypeVar("T")


class Latest(Generic[T]):
    """For each source, one value: that of the last key. Whoever gets it must not change it."""

    def __init__(self) -> None:
        self._kept: WeakKeyDictionary[Any, tuple[object, T]] = WeakKeyDictionary()

    def of(self, source: object, key: object, compute: Callable[[], T]) -> T:
        """`key` holds all else that the value depends on."""
        kept = self._kept.get(source)
        if kept is None or kept[0] != key:
            kept = self._kept[source] = key, compute()
        return kept[1]


def once(compute: Callable[[S], T]) -> Callable[[S], T]:
    """For a function, or a property, of the source alone."""
    latest = Latest[T]()

    @wraps(compute)
    def kept(source: S) -> T:
        return latest.of(source, None, lambda: compute(source))

    return kept
