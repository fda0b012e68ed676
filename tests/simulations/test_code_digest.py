"""What counts as another function."""

import re
from datetime import date
from enum import Enum
from functools import cache, partial, reduce, update_wrapper

import numpy as np
import pytest

from fedmoji.simulations.code_digest import code_digest


def scaled(history, by):
    return by * len(history)


class Scaled:
    def __init__(self, by):
        self.by = by

    def __call__(self, history):
        return scaled(history, self.by)


def closing_over(value):
    return lambda history: [value for _ in history]


@pytest.mark.parametrize(
    "made",
    [
        lambda n: partial(scaled, by=n),
        lambda n: closing_over(np.full(9, n, np.float32)),
        lambda n: closing_over({"hours": range(n), "emoji": {"a", str(n)}}),
        lambda n: eval(f"lambda history: [hour < {n} for hour in history]"),
        lambda n: closing_over({("😂", "😭"): n}),
        lambda n: closing_over(date(2024, 1, n)),
        lambda n: closing_over(bytes(n)),
        lambda n: closing_over(re.compile("a" * 300 + str(n))),
        Scaled,
        lambda n: Scaled(n).__call__,
        lambda n: partial(Scaled(n)),
        lambda n: closing_over(cache(closing_over(n))),
        lambda n: closing_over(Enum("Hour", "EARLY LATE")(n)),
        lambda n: closing_over([scaled, closing_over, (scaled, closing_over)[n - 1]]),
        lambda n: closing_over([[scaled], closing_over, (scaled, closing_over)[n - 1]]),
        lambda n: type("Reading", (), {"__call__": closing_over(n)})(),
        lambda n: closing_over(Scaled(n)),
        lambda n: update_wrapper(Scaled(n), scaled),
    ],
    ids=[
        *("partial", "array", "plain values", "no source", "pairs as keys", "date", "bytes", "pattern", "object"),
        *("method", "partial of an object", "cached helper", "enum", "a function again"),
        *("again from another depth", "what a method names", "neighbouring object", "wrapper"),
    ],
)
def test_it_changes_with_a_value_and_only_then(made):
    assert code_digest(made(1)) == code_digest(made(1)) != code_digest(made(2))


def test_a_deeply_nested_value_does_no_harm():
    deep = reduce(lambda inner, _: [inner], range(2000), [])
    assert code_digest(closing_over([1, deep])) != code_digest(closing_over([2, deep]))


def test_a_value_that_holds_itself_does_no_harm():
    def digest(beside):
        (loop := [beside]).append(loop)
        return code_digest(closing_over(loop))

    assert digest(1) == digest(1) != digest(2)
