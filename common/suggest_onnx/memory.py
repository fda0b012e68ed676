"""The phone's memory as one float32 table, and how it learns.

Row 0 is a `Head`, after a 0. Each other row is an entry, the latest last: a context, an emoji typed in it, how many
emoji the context had then seen, the day and second, and the three counts that it left. An entry fades when it is
read, so rounding errors do not pile up in it. All but the counts are whole numbers that float32 holds exactly.
"""

import math
from typing import NamedTuple

import numpy as np

from fedmoji.common.onnx_graph import BOOLEAN, FLOAT, INTEGER, Graph, Value
from fedmoji.common.suggest_model import DAY, HALF_LIVES

WIDTH, MAX_ROWS = 8, 2**15
SENT = -1  # among the emoji typed: the message ends here

_CONTEXT, _EMOJI, _TURN, _DAY, _SECOND, *_COUNTS = range(WIDTH)


class Head(NamedTuple):
    """An emoji stands as its number plus 1, and 0 is none."""

    depth: Value  # how many emoji the message has so far
    last: Value
    opener: Value
    before_last: Value  # in the last one's message
    day: Value  # of the last one
    second: Value
    number: Value  # how many emoji were ever typed


class Memory:
    def __init__(self, rows: Value, emoji: int) -> None:
        """`emoji` is how many there are."""
        self._rows, self._emoji, self._graph = rows, emoji, rows.graph
        self._context, first = rows.column(_CONTEXT), rows[0]
        self.head = head = Head(*(first[at] for at in range(1, WIDTH)))
        self.begun = head.depth > 0.0
        self._previous, self.earlier = head.last.where(self.begun, 0.0), head.before_last.where(self.begun, head.opener)
        # Anything, the emoji before, and the two before.
        after_one = self._previous + 2.0
        self._contexts = [self._graph.constant(1.0), after_one, (self.earlier + 1.0) * (emoji + 3.0) + after_one]
        self._within = [self._context.equals(context) for context in self._contexts]

    def kinds(self) -> Value:
        return self._within[0].to(FLOAT).sum()

    def counts(self) -> list[Value]:
        """For each context, by half-life and emoji. They stand as the last emoji left them."""
        recalled = (self._recall(within, self.head.day, self.head.second) for within in self._within)
        return [self._graph("Transpose", counts) for counts, _ in recalled]

    def after(self, typed: Value, day: Value, second: Value) -> Value:
        """The table after one emoji, or SENT. Any other number changes nothing."""
        graph, head = self._graph, self.head
        is_emoji, at = (typed > -1) & (typed < self._emoji), typed.clip(0, self._emoji - 1)
        emoji, entries = at.to(FLOAT), []
        for context, within in zip(self._contexts, self._within, strict=True):
            counts, turn = self._recall(within, day, second)
            entries.append(graph("Concat", graph.stack([context, emoji, turn, day, second]), counts[at] + 1.0, axis=0))

        opener = head.opener.where(self.begun, emoji + 1.0)
        moved = Head(head.depth + 1.0, emoji + 1.0, opener, self._previous, day, second, head.number + 1.0)
        stayed = head._replace(depth=head.depth.where(~typed.equals(SENT), 0.0))
        first = graph.stack([0.0, *moved]).where(is_emoji, graph.stack([0.0, *stayed]))

        current = graph("Or", graph("Or", *self._within[:2]), self._within[2])
        replaced = current & self._rows.column(_EMOJI).equals(emoji) & is_emoji
        kept = graph("Compress", self._rows, ~replaced & (self._context > 0.0), axis=0)
        added = graph("Compress", graph.stack(entries), graph.stack([is_emoji] * len(entries)), axis=0)
        return graph("Concat", first.reshape(1, WIDTH), graph("Concat", kept, added, axis=0)[1 - MAX_ROWS :], axis=0)

    def _recall(self, within: Value, day: Value, second: Value) -> tuple[Value, Value]:
        """A context's counts by emoji and half-life, and the turn of its next emoji."""
        graph = self._graph
        entries = graph("Compress", self._rows, within, axis=0)
        turn = graph("ReduceMax", graph("Concat", entries.column(_TURN), [0.0], axis=0), keepdims=0) + 1.0
        seconds = (day - entries.column([_DAY])) * float(DAY) + (second - entries.column([_SECOND]))
        seconds = graph("Max", seconds, -float(DAY))  # a clock that was set far back must not blow the counts up
        per_use, per_day = -math.log(2) / HALF_LIVES.T
        left = graph("Exp", (turn - entries.column([_TURN])) * per_use + seconds * (per_day / DAY))
        nothing = graph("Expand", 0.0, np.array([self._emoji, len(HALF_LIVES)]))
        return graph("ScatterND", nothing, entries.column([_EMOJI]).to(INTEGER), entries.column(_COUNTS) * left), turn


def learned(rows: Value, typed: Value, day: Value, second: Value, emoji: int) -> Value:
    """The table after each of `typed` in turn."""
    body = Graph("learning")
    step, going = body.input("step", INTEGER, []), body.input("going", BOOLEAN, [])
    memory = Memory(body.input("before", FLOAT, ["rows_before", WIDTH]), emoji)
    after = memory.after(body.outer(typed)[step], body.outer(day), body.outer(second))
    body.output("still_going", going, BOOLEAN, [])
    body.output("after", after, FLOAT, ["rows_after", WIDTH])
    return rows.graph("Loop", rows.graph("Size", typed), True, rows, body=body.finished())
