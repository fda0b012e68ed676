"""The experts and the network of `fedmoji.common.suggest_model` for one moment, over all emoji."""

import math

import numpy as np

from fedmoji.common import suggest_model as shared
from fedmoji.common.arrays import Floats, Integers
from fedmoji.common.onnx_graph import FLOAT, INTEGER, Value
from fedmoji.common.suggest_model import DATE_ROWS, DAY, SuggestModel, Tables
from fedmoji.common.suggest_onnx.memory import Memory

LAST_SECOND = 2**32 - 1
_LONG = len(shared.HALF_LIVES) - 1


def probabilities(
    model: SuggestModel, columns: Integers, memory: Memory, time: Value, label: Value, group: Value
) -> Value:
    """Of each emoji. `columns` has each one's column in the tables, which is the last for a rare one."""
    graph, head, counts = time.graph, memory.head, memory.counts()
    codes = graph("Range", 1.0, len(columns) + 1.0, 1.0)
    pointed = graph.stack([head.last, head.opener]).reshape(2, 1).equals(codes).to(FLOAT)
    # How often each of the two emoji pointed at has come next in this context, starting from even odds.
    again = ((pointed * counts[1][_LONG]).sum() + 0.5) / (counts[1][_LONG].sum() + 1.0)

    dates = _date_rows(time)
    products, tables = _from_tables(model.tables, columns, memory, counts[0][_LONG], dates, label, group)
    offers = graph("Concat", *counts, products, pointed * again.reshape(2, 1), tables, axis=0)
    evidence = offers.sum()
    speaks = evidence > shared.LEAST_EVIDENCE
    evidence = evidence.where(speaks, 1.0)
    log_evidence = graph("Log", evidence)

    opening, later, power = np.array(list(shared.EXPERTS.values())).T
    log_trust = graph.constant(np.log(later)).where(memory.begun, np.log(opening)) + log_evidence * power
    log_trust += _adjustments(model.layers, _inputs(memory, time, dates["weekday"], again[0]), log_evidence)
    return (graph("Softmax", log_trust.where(speaks, -1e30)) / evidence) @ offers


def _date_rows(time: Value) -> dict[str, Value]:
    day = time / DAY
    first_days = np.arange("1970-02", "2107-01", dtype="datetime64[M]").astype("datetime64[D]").astype(float)
    months = (~(day.to(FLOAT) < first_days)).to(FLOAT).sum().to(INTEGER)
    return {"month": months % 12, "weekday": (day + shared.THURSDAY) % 7, "hour": time % DAY * DATE_ROWS["hour"] / DAY}


def _from_tables(
    tables: Tables, columns: Integers, memory: Memory, own: Value, dates: dict[str, Value], label: Value, group: Value
) -> tuple[Value, Value]:
    """By expert and emoji: the three products of the `own` counts, and the six offers of the tables alone."""
    graph, frequent, (shares, padded) = own.graph, len(tables.layout.emoji), tables.with_rare()
    lifts, column = {name: graph.constant(table) for name, table in padded.items()}, graph.constant(columns)
    share = graph.constant(shares[columns])
    listed = share * (columns < frequent).astype(float)

    def lift(name: str, row: Value) -> Value:
        return lifts[name][row.where((row > -1) & (row < len(padded[name])), -1)][column]

    def excess(of: Value) -> Value:
        return listed * graph("Relu", of - 1.0)

    of_code = graph("Concat", [frequent], column, axis=0)
    last, opener = (of_code[code.to(INTEGER)] for code in (memory.head.last, memory.head.opener))
    month, weekday, hour = (lift(name, dates[name]) for name in DATE_ROWS)
    with_opener, timely = lift("after", opener), own * month * weekday * hour
    in_season = (lifts["month"][dates["month"]][opener] > float(shared.IN_SEASON)).to(FLOAT)
    popular = listed * lift("class", label) * lift("group", group)
    popular /= popular.sum()
    sharper = popular * popular
    offers = [popular, sharper / sharper.sum(), excess(lift("after", last)), excess(with_opener)]
    offers += [excess(month) + excess(weekday) + excess(hour), excess(month) * in_season]
    return graph.stack([graph("Sqrt", timely * share), own * with_opener, timely]), graph.stack(offers)


def _inputs(memory: Memory, time: Value, weekday: Value, repeats: Value) -> Value:
    graph, head = time.graph, memory.head
    pause = (
        (time - head.day.to(INTEGER) * DAY - head.second.to(INTEGER)).to(FLOAT).clip(0.0, shared.LONGEST_PAUSE * 1.0)
    )
    season, hour = ((time % period).to(FLOAT) * (2 * math.pi / period) for period in (shared.YEAR, DAY))
    return graph.stack(
        [
            1.0,
            (~memory.begun).to(FLOAT) * 2.0 - 1.0,
            (head.depth > 1.0).to(FLOAT),
            graph("Log", head.number.clip(0.0, float(shared.LONGEST_HISTORY)) + 1.0) / 2.0 - 1.5,
            (graph("Log", pause / 60.0 + 1.0) / 3.0 - 2.0).where(~memory.begun & (head.number > 0.0), 0.0),
            ((head.depth > 1.0) & memory.earlier.equals(head.last)).to(FLOAT),
            3.0 * repeats - 0.5,
            3.0 * (memory.kinds() + 1.0) / (head.number + 2.0) - 1.5,
            *(graph(wave, angle) / 2.0 for angle in (season, hour) for wave in ("Sin", "Cos")),
            (~(weekday < shared.SATURDAY)).to(FLOAT) - 2 / 7,
        ]
    )


def _adjustments(layers: list[Floats], inputs: Value, log_evidence: Value) -> Value:
    to_hidden, direct, from_hidden, of_evidence = layers
    hidden = inputs[: len(to_hidden)] @ to_hidden
    hidden /= inputs.graph("Abs", hidden) + 1.0
    by_evidence = log_evidence * (shared.EVIDENCE_SCALE * of_evidence[0])
    return inputs[: len(direct)] @ direct + hidden @ from_hidden + by_evidence
