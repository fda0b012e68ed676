"""The queries that this installation can answer. A server can name one of these, and nothing else."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from fedmoji.client.batch import Batch
from fedmoji.client.vectors import Vectors
from fedmoji.common.arrays import Integers
from fedmoji.common.code import Code
from fedmoji.common.queries.base import Query

# Where the vectors of a whole batch would not fit the memory: some phones at a time, none of them twice.
InParts = Iterator[tuple[Integers, Vectors]]
A = TypeVar("A", bound=Callable[[Any, Batch], Vectors | InParts])

KINDS: dict[str, type[Query]] = {}
_ANSWERS: dict[type[Query], Callable[[Any, Batch], Vectors | InParts]] = {}
_PREPARATIONS: dict[type[Query], Callable[[Any, Code], object]] = {}


def answers(kind: type[Query], preparation: Callable[[Any, Code], object] | None = None) -> Callable[[A], A]:
    """`preparation` raises if the query cannot be run here. It sees no data, and comes before any charge."""

    def register(function: A) -> A:
        if KINDS.setdefault(kind.__name__, kind) is not kind:
            raise ValueError(f"two queries are named {kind.__name__}")
        _ANSWERS[kind] = function
        if preparation:
            _PREPARATIONS[kind] = preparation
        return function

    return register


def prepare(query: Query, code: Code) -> None:
    if preparation := _PREPARATIONS.get(type(query)):
        preparation(query, code)


def answer(query: Query, batch: Batch) -> InParts:
    vectors = _ANSWERS[type(query)](query, batch if query.reads_words else replace(batch, phrases=None))
    return vectors if isinstance(vectors, Iterator) else iter([(np.arange(len(batch)), vectors)])
