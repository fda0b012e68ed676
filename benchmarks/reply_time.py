"""Whether a node's reply time tells anything, and how much of its allowance the worst phones use.

    python benchmarks/reply_time.py days
    python benchmarks/reply_time.py worst

`days` is a server that asks a node of one invented person about each of 60 days in turn, at ε = 0.01, and guesses from
the time of the replies on which days they typed an emoji. `worst` times every query of real runs on invented phones
that fill the declared size in the costliest ways that we know, as a run's first release and as a later one.
"""

import argparse
import contextlib
import os
import time
from collections.abc import Iterator
from datetime import date, timedelta
from unittest.mock import patch

import numpy as np
import pandas
from scipy import stats
from torch import Tensor, nn

import fedmoji as fm
from fedmoji.client import packages
from fedmoji.client.app import client_app
from fedmoji.client.contribution import rounded_sum
from fedmoji.client.deployment.size import NodeSize
from fedmoji.client.deployment.worker import Worker
from fedmoji.client.features import inputs
from fedmoji.client.history import DAY, Histories
from fedmoji.client.keys import NodeKeys
from fedmoji.client.ledger import Ledger
from fedmoji.client.node import Node
from fedmoji.client.phones import Attribute, Hosted
from fedmoji.client.work import Direct, Hosting, Work
from fedmoji.common.queries.atlas import Pairs
from fedmoji.common.queries.base import Query
from fedmoji.common.queries.trait import Neural
from fedmoji.common.roster import Roster
from fedmoji.common.timing import Capacity, Schedule
from fedmoji.common.vocabulary import EMOJI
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
    gender, largest, begin = fm.Label("gender"), dict[str, tuple[Work, Direct]](), Direct.begin
    network = nn.Sequential(nn.Linear(fm.FEATURES, 32), nn.Tanh(), nn.Linear(32, 2))
    tasks = [fm.Atlas(gender, group="language"), fm.Keyboard(), fm.Mean(at_night, (0, 1), by=gender)]
    tasks += [
        fm.Trait(gender, rounds=2, local_steps=steps, model=model)
        for steps, model in ((20, None), (3, network), (3, Own(network)))
    ]

    def recording(hosting: Direct) -> object:
        def summed(work: Work) -> object:
            key = kind(work.query)
            if key not in largest or work.query.dimension >= largest[key][0].query.dimension:
                largest[key] = work, hosting
            return begin(hosting)(work)

        return summed

    with patch.object(Direct, "begin", recording):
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
    return Hosted(np.arange(phones, dtype=np.uint64), histories, labels)


def used(work: Work, hosting: Direct, phones: Hosted, capacity: Capacity) -> Iterator[float]:
    """As a run's first release, and as a later one: the CPU time, over the time allowed for it."""
    holdout = 0.999 if work.query.audience == "evaluators" else 0
    own = Direct(list(phones.take(np.arange(len(phones))).batches()), hosting.code)
    work = Work(work.plan.model_copy(update={"holdout": holdout}), work.query, work.standing, True)
    for first in (True, False):
        start = time.process_time()
        for batch in own.batches(work) * first:
            inputs(batch.histories)
        rounded_sum(work.query, own.batches(work))
        yield (time.process_time() - start) / Schedule.of(work.query, capacity, first).steady


def worst() -> None:
    packages.load(["torch", "opacus"])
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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["days", "worst"])
    {"days": days, "worst": worst}[parser.parse_args().what]()
    print(f"Load average {os.getloadavg()[0]:.1f}")
