"""What counts as another function."""

from functools import partial

import numpy as np
import pytest

from fedmoji.simulations.code_digest import code_digest


def scaled(history, by):
    return by * len(history)


def closing_over(value):
    return lambda history: [value for _ in history]


@pytest.mark.parametrize(
    "made",
    [
        lambda n: partial(scaled, by=n),
        lambda n: closing_over(np.full(9, n, np.float32)),
        lambda n: closing_over({"hours": range(n), "emoji": {"a", str(n)}}),
        lambda n: eval(f"lambda history: [hour < {n} for hour in history]"),
    ],
    ids=["partial", "array", "plain values", "no source"],
)
def test_it_changes_with_a_value_and_only_then(made):
    assert code_digest(made(1)) == code_digest(made(1)) != code_digest(made(2))


def test_a_value_that_holds_itself_does_no_harm():
    (loop := []).append(loop)
    assert code_digest(closing_over(loop)) == code_digest(closing_over(loop))
