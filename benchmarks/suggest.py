"""What each part of the keyboard adds, on people who were held out of training.

Example: python -m benchmarks.suggest --data messages.parquet --folds 5
Example: python -m benchmarks.suggest --phones 20000
"""

import argparse
import os
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import fedmoji as fm
from fedmoji.client.history import Histories
from fedmoji.client.keyboard.keyboard import Keyboard
from fedmoji.client.keyboard.typed import Typed
from fedmoji.client.phones import NOT_GIVEN, Hosted
from fedmoji.common.arrays import Integers, owners
from fedmoji.common.queries.suggest import FIRST
from fedmoji.common.suggest_model import SHOWN, Layout, SuggestModel, Tables, weight_count
from fedmoji.common.vocabulary import INDEX
from fedmoji.common.wire import pack
from fedmoji.server.agenda import Agenda
from fedmoji.server.job import Job
from fedmoji.server.settings import Settings
from fedmoji.server.suggest.tables import FALLBACK
from fedmoji.simulations import synthetic
from fedmoji.simulations.engine import serve
from fedmoji.simulations.nodes import Cast
from fedmoji.simulations.populations import spread

FOLDS = 5
NODES = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, help="a table of messages; without it, the synthetic population")
    parser.add_argument("--phones", type=int, default=20_000, help="the size of the synthetic population")
    parser.add_argument("--epsilon", type=float, default=4)
    parser.add_argument("--folds", type=int, default=1, choices=range(1, FOLDS + 1), help="fifths held out in turn")
    parser.add_argument("--replayed", type=int, help="replay only so many people of each fifth")
    given = parser.parse_args()

    if given.data:
        (everyone,), labels = fm.Phones.read(given.data).parts(), {}
    else:
        everyone = synthetic.generate(np.arange(given.phones))
        labels = {
            "by": fm.Label(synthetic.LABEL, synthetic.CLASSES),
            "group": fm.Label(synthetic.GROUP, synthetic.GROUPS),
        }
    settings = Settings(epsilon=given.epsilon, holdout=0)
    print(f"{len(everyone):,} {'users' if given.data else 'synthetic phones'}, ε = {given.epsilon:g}\n")

    places: dict[str, list[Integers]] = defaultdict(list)
    held_out: list[Typed] = []
    for fold in range(given.folds):
        tested = everyone.ids % FOLDS == fold
        trainers, people = (
            everyone.take(np.flatnonzero(~tested)),
            everyone.take(np.flatnonzero(tested)[: given.replayed]),
        )
        held_out.append(Typed.of(people.histories))
        for row, found in rows(fm.Keyboard(**labels), settings, trainers, people):
            places[row].append(found)
        ours, theirs = places["Both, date early"][-1], places["Recently used"][-1]
        print(f"Fifth {fold + 1}: {rates(ours)} pooled, where the recently-used row has {rates(theirs)}", flush=True)
    tables({row: np.concatenate(found) for row, found in places.items()}, held_out, seasonal=not given.data)


def rows(task: fm.Keyboard, settings: Settings, trainers: Hosted, people: Hosted) -> Iterator[tuple[str, Integers]]:
    """For each row of the table, where it had each emoji that the people typed."""
    cast = Cast(NODES, os.urandom(32), os.urandom(32))
    hosted, models = spread([trainers], NODES), {}
    for date in ("none", "late", "early"):
        started = time.process_time()
        job = Job(settings, Agenda.of(replace(task, date=date)), cast.roster, "table")
        models[date] = serve(job, cast, hosted).result["suggest"].stored
        print(f"  trained with date {date} in {time.process_time() - started:.1f} CPU seconds", flush=True)

    yield "Recently used", recently_used(Typed.of(people.histories))
    yield "The phone alone", replayed(unlearned(), people)
    yield "Federated alone, no date", replayed(models["none"], forgetful(people))
    yield "Federated alone, date early", replayed(models["early"], forgetful(people))
    untrained = SuggestModel(tables=models["early"].tables, weights=pack(np.zeros(weight_count("early"))))
    yield "Both, network untrained", replayed(untrained, people)
    yield "Both, no date", replayed(models["none"], people)
    yield "Both, date late", replayed(models["late"], people)
    yield "Both, date early", replayed(models["early"], people)


def replayed(model: SuggestModel, people: Hosted) -> Integers:
    keyboard, layout = Keyboard(model), model.tables.layout
    label, group = (
        people.shared[column].among(names) if column else np.full(len(people), NOT_GIVEN)
        for column, names in ((layout.label, layout.classes), (layout.group, layout.groups))
    )
    shown = np.array([INDEX[emoji] for emoji in keyboard.emoji])[keyboard.replay(people.histories, label, group)]
    hit = shown == people.histories.emoji[:, None]
    return np.where(hit.any(axis=1), hit.argmax(axis=1), SHOWN)


def recently_used(typed: Typed) -> Integers:
    places = []
    for history in np.split(typed.emoji, typed.start[1:-1]):
        row: list[int] = []
        for emoji in history.tolist():
            places.append(row.index(emoji) if emoji in row else SHOWN)
            row = [emoji, *(other for other in row if other != emoji)][:SHOWN]
    return np.array(places)


def unlearned() -> SuggestModel:
    """What a phone has with no federation: the experts' first trust, and the public list of common emoji."""
    layout, shares = Layout(emoji=FALLBACK, date="none"), 1 / np.arange(2, len(FALLBACK) + 2)
    tables = Tables(layout=layout, shares=pack(shares / shares.sum()), lifts=pack(np.ones(layout.cells)))
    return SuggestModel(tables=tables, weights=pack(np.zeros(weight_count("none"))))


def forgetful(people: Hosted) -> Hosted:
    """Each message as a phone of its own, which knows its owner's class and group, and no earlier message."""
    histories = people.histories
    each, none = np.arange(len(histories.time) + 1), np.zeros(0, int)
    apart: Histories = replace(histories, message_start=each, plain_start=0 * each, plain_day=none, plain_count=none)
    phone = histories.phone_of_message()
    return Hosted(people.ids[phone], apart, {name: column.take(phone) for name, column in people.shared.items()})


def tables(places: dict[str, Integers], held_out: list[Typed], seasonal: bool) -> None:
    lengths = np.concatenate([typed.lengths for typed in held_out])
    person = np.repeat(np.arange(len(lengths)), lengths)
    number = np.concatenate([np.arange(len(typed.emoji)) - typed.start[owners(typed.start)] for typed in held_out])
    opens = np.concatenate([typed.depth == 0 for typed in held_out])
    parts = {"All emoji": number >= 0, "First of a message": opens, f"A user's first {FIRST}": number < FIRST}
    if seasonal:
        emoji = np.concatenate([typed.emoji for typed in held_out])
        parts["Seasonal emoji"] = np.isin(emoji, [INDEX[each] for each in synthetic.SEASONAL])

    print(f"\n{np.count_nonzero(lengths):,} people typed {len(person):,} emoji.")
    for title, per_person in (("Pooled over emoji", False), ("Means over people", True)):
        print(f"\n| {title}: top 1 / top 5 | {' | '.join(parts)} |\n{'| --- ' * (len(parts) + 1)}|")
        for row, found in places.items():
            cells = (rates(found[part], person[part] if per_person else None) for part in parts.values())
            print(f"| {row} | {' | '.join(cells)} |")


def rates(places: Integers, person: Integers | None = None) -> str:
    weights = None if person is None else 1 / np.bincount(person)[person]
    return " / ".join(f"{np.average(places < top, weights=weights):.3f}" for top in (1, SHOWN))


if __name__ == "__main__":
    main()
