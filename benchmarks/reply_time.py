"""Whether a node's reply time tells anything, and how much of its allowance the worst phones use.

    python -m benchmarks.reply_time days
    python -m benchmarks.reply_time worst
    python -m benchmarks.reply_time networks

`days` is a server that asks a node of one invented person about each of 60 days in turn, at ε = 0.01, and guesses from
the time of the replies on which days they typed an emoji. `worst` times every query of real runs on invented phones
that fill the declared size in the costliest ways that we know, as a run's first release and as a later one. `networks`
times random stacks of layers, such as a server could send to make a node overrun.
"""

import argparse
import contextlib
import math
import os
import time
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import groupby
from typing import get_args
from unittest.mock import patch

import numpy as np
import pandas
from scipy import stats
from torch import Tensor, nn

import fedmoji as fm
from fedmoji.client.app import client_app
from fedmoji.client.contribution import rounded_sum
from fedmoji.client.deployment.size import NodeSize
from fedmoji.client.deployment.worker import Worker
from fedmoji.client.features import inputs
from fedmoji.client.history import DAY, Histories
from fedmoji.client.keys import NodeKeys
from fedmoji.client.ledger import Ledger, Standing
from fedmoji.client.node import Node
from fedmoji.client.phones import Attribute, Hosted, phone_ids
from fedmoji.client.work import Direct, Hosting, Work
from fedmoji.common.capacity import Capacity
from fedmoji.common.networks.layers import Kind, Layer, shapes
from fedmoji.common.progress import silent
from fedmoji.common.queries.atlas import Pairs
from fedmoji.common.queries.base import Query
from fedmoji.common.queries.trait import Brier, Neural, NeuralUpdate
from fedmoji.common.roster import Roster
from fedmoji.common.timing import Schedule
from fedmoji.common.vocabulary import EMOJI
from fedmoji.common.wire import pack
from fedmoji.server.agenda import Agenda
from fedmoji.server.job import Job
from fedmoji.server.link import Link
from fedmoji.server.post import Post
from fedmoji.server.private_sum import PrivateSum
from fedmoji.server.settings import Settings
from fedmoji.simulations import synthetic
from fedmoji.simulations.embedded import EmbeddedGrid

DAYS, FIRST = 60, date(2024, 1, 1)


def days() -> None:
    typed = np.random.default_rng().permutation(DAYS) < DAYS // 2
    rows = [
        ("a", f"{FIRST + timedelta(day)}T12:00", "".join(EMOJI[:20]) if typed[day] else "hi") for day in range(DAYS)
    ]
    phones = fm.Phones.from_frames(pandas.DataFrame(rows * 400, columns=["user", "time", "text"])).parts()
    with contextlib.closing(Worker(phones, [], NodeSize().capacity(is_table=False), int)) as worker:
        for name, hosting in (("replies when it is done", Direct(phones, {})), ("a real node", worker)):
            seconds = np.array(list(reply_times(hosting)))
            right = np.sum((seconds > np.median(seconds)) == typed)
            p = stats.mannwhitneyu(seconds[typed], seconds[~typed]).pvalue
            medians = " against ".join(f"{1000 * np.median(seconds[each]):.1f} ms" for each in (typed, ~typed))
            print(f"{name}: right on {right} of {DAYS} days; {medians}; p = {p:.2g}", flush=True)


def reply_times(hosting: Hosting) -> Iterator[float]:
    keys = NodeKeys.generate()
    roster, query = Roster([keys.card]), Pairs(emoji=tuple(range(100)))
    node = Node(keys, roster, Ledger.in_memory(), hosting)
    for day in (FIRST + timedelta(each) for each in range(DAYS)):
        plan = Job(Settings(epsilon=0.01, period=(day, day)), Agenda([]), roster, "deployment").plan()
        link = Link(Post(EmbeddedGrid(client_app(lambda body, context: node.handle(body)), 1)), roster, plan)
        link.connect(1, lambda nodes: None)
        start = time.perf_counter()
        PrivateSum(link).ask("pairs", query, plan.rho)
        yield time.perf_counter() - start


def at_night(history: fm.History) -> float:
    return sum(map(len, history.emoji)) and (history.hours < 6).mean()


class Own(nn.Module):
    """A `forward` of its own is given one phone at a time."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, inputs: Tensor) -> Tensor:
        return 2 * self.network(inputs)


def kind(query: Query) -> str:
    model = getattr(query, "model", None)
    return type(query).__name__ + (
        ", own module" if getattr(model, "code", None) else ", layers" * isinstance(model, Neural)
    )


def asked() -> list[tuple[Work, Direct]]:
    """The largest query of each kind, in a run with so little noise that it asks for everything."""
    gender, largest, batches = fm.Label("gender"), dict[str, tuple[Work, Direct]](), Direct.batches
    network = nn.Sequential(nn.Linear(fm.FEATURES, 32), nn.Tanh(), nn.Linear(32, 2))
    tasks = [fm.Atlas(gender, group="language"), fm.Keyboard(), fm.Mean(at_night, (0, 1), by=gender)]
    tasks += [
        fm.Trait(gender, rounds=2, local_steps=steps, model=model)
        for steps, model in ((20, None), (3, network), (3, Own(network)))
    ]

    def recording(hosting: Direct, work: Work) -> object:
        key = kind(work.query)
        if key not in largest or work.query.dimension >= largest[key][0].query.dimension:
            largest[key] = work, hosting
        return batches(hosting, work)

    with patch.object(Direct, "batches", recording):
        fm.simulate(fm.Phones.synthetic(2000), tasks, epsilon=1000, nodes=1, progress=False)
    return list(largest.values())


def crowded(capacity: Capacity, length: int, kinds: np.ndarray) -> Hosted:
    """Every phone has all the emoji that it may, in messages of this length, and a plain message on every day."""
    random, phones, messages = np.random.default_rng(0), capacity.phones, capacity.emoji // length
    start, end = ((day - date(1970, 1, 1)).days for day in synthetic.PERIOD)
    histories = Histories(
        np.arange(phones + 1) * messages,
        np.tile(np.linspace(start * DAY, end * DAY, messages).astype(int), phones),
        np.zeros(phones * messages, int),
        np.arange(phones * messages + 1) * length,
        random.choice(kinds, phones * messages * length),
        np.arange(phones + 1) * (end - start),
        np.tile(np.arange(start, end), phones),
        np.ones(phones * (end - start), int),
    )
    shared = {"gender": synthetic.CLASSES, "language": synthetic.GROUPS}
    labels = {name: Attribute(values, np.arange(phones) % 2) for name, values in shared.items()}
    return Hosted(phone_ids(map(str, range(phones))), histories, labels)


def used(work: Work, hosting: Direct, phones: Hosted, capacity: Capacity) -> Iterator[float]:
    """As a run's first release, and as a later one: the CPU time, over the time allowed for it."""
    holdout = 0.999 if work.query.audience == "evaluators" else 0
    work = Work(work.plan.model_copy(update={"holdout": holdout}), work.query, work.standing)
    for first in (True, False):
        own = Direct(list(phones.take(np.arange(len(phones))).batches()), hosting.code)  # with no answer kept
        own.prepare(work.plan, work.query)
        start = time.process_time()
        for batch in own.batches(work):
            inputs(batch.histories)
        start = start if first else time.process_time()
        rounded_sum(work.query, own.batches(work))
        yield (time.process_time() - start) / Schedule.of(work.query, capacity, work.plan if first else None).steady


def worst() -> None:
    works = asked()
    common = np.unique(np.concatenate([work.query.emoji for work, _ in works if isinstance(work.query, Pairs)]))
    sizes = [NodeSize(max_phones=1), NodeSize(max_phones=100), NodeSize(max_phones=1000, max_emoji=100)]
    print("| Query | " + " | ".join("{0.phones:,} × {0.emoji:,}".format(size.capacity(False)) for size in sizes) + " |")
    for work, hosting in works:
        cells = []
        for capacity in (size.capacity(False) for size in sizes):
            shapes = [(1, np.arange(len(EMOJI))), (1, common), (20, common), (capacity.emoji, common)]
            shares = [share for shape in shapes for share in used(work, hosting, crowded(capacity, *shape), capacity)]
            cells.append(f"{max(shares[::2]):.0%}, {max(shares[1::2]):.0%}")
        print(f"| {kind(work.query)} | {' | '.join(cells)} |", flush=True)


def hostile(random: np.random.Generator) -> Query:
    """Weights of 1e-20 give products too small for a float32's normal range, which processors are slow at."""
    widths = random.choice([1, 4, 64, 1024, 8192], random.integers(1, 4))
    others = [Layer(kind=kind, number=0.5 if kind == "Dropout" else None) for kind in get_args(Kind)[1:]]
    layers = []
    for width in widths:
        layers += [
            Layer(kind="Linear", width=int(width)),
            *[others[random.integers(len(others))]] * random.choice([1, 20]),
        ]
    parts = shapes(layers := [*layers, Layer(kind="Linear", width=2)], fm.FEATURES)
    size = sum(map(math.prod, parts))
    weights = pack(random.normal(size=size) * random.choice([1e-20, 1e-2, 3]))
    model = Neural(
        inputs=fm.FEATURES,
        outputs=2,
        layers=layers,
        code=None,
        features=None,
        trained=[True] * len(parts),
        weights=weights,
        fixed=b"",
    )
    reads = {"label": "gender", "classes": synthetic.CLASSES, "min_emoji_messages": 1, "model": model}
    if steps := int(random.choice([0, 1, 3])):
        return NeuralUpdate(
            **reads, local_steps=steps, learning_rate=0.1, entries=(), gains=[1] * len(parts), seed=0, size=size
        )
    return Brier(**reads)


def networks() -> None:
    random, capacity, found = np.random.default_rng(0), Capacity(phones=100, emoji=2000), []
    simulation = fm.Simulation(fm.Phones.synthetic(1), fm.Trait("gender", hidden=1))
    plan, phones = simulation.job(silent, None).plan(), crowded(capacity, 1, np.arange(len(EMOJI)))
    while len(found) < 100:
        with contextlib.suppress(ValueError):  # too large for a query
            query = hostile(random)
            _, share = used(Work(plan, query, Standing(bytes(32), None)), Direct([], {}), phones, capacity)
            kinds = [f"{layer.kind} {layer.width or ''}".strip() for layer, _ in groupby(query.model.layers)]
            found.append((share, kind(query), getattr(query, "local_steps", 0), len(query.model.layers), *kinds))
    for share, *about in sorted(found, reverse=True)[:8]:
        print(f"{share:.0%}", *about, sep="; ")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["days", "worst", "networks"])
    {"days": days, "worst": worst, "networks": networks}[parser.parse_args().what]()
    print(f"Load average {os.getloadavg()[0]:.1f}")
