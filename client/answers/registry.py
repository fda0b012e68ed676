"""The queries that this installation can answer. A server can name one of these, and nothing else."""

from collections.abc import Callable
from typing import Any, TypeVar

from fedmoji.client.batch import Batch
from fedmoji.client.vectors import Vectors
from fedmoji.common.queries.base import Query

Q = TypeVar("Q", bound=Query)

KINDS: dict[str, type[Query]] = {}
_ANSWERS: dict[type[Query], Callable[[Any, Batch], Vectors]] = {}


def answers(kind: type[Q]) -> Callable[[Callable[[Q, Batch], Vectors]], Callable[[Q, Batch], Vectors]]:
    def register(function: Callable[[Q, Batch], Vectors]) -> Callable[[Q, Batch], Vectors]:
        if KINDS.setdefault(kind.__name__, kind) is not kind:
            raise ValueError(f"two queries are named {kind.__name__}")
        _ANSWERS[kind] = function
        return function

    return register


def answer(query: Query, batch: Batch) -> Vectors:
    return _ANSWERS[type(query)](query, batch)
