"""The trait model's accuracy for each ε, through `fedmoji.simulate`, scored exactly on phones it never saw.

A table is cut into five fixed folds by user, and each is scored after several runs on the other four:

    python -m benchmarks.accuracy --data messages.parquet --users users.csv --label party --classes D,R

Without a table, a fifth of the synthetic population is scored:

    python -m benchmarks.accuracy --phones 134419 --min-emoji-messages 100 --epsilons 1 --draws 3 --boosting

`--models` sets the modules of own_models.py beside the built-in model. After a slash comes a feature function:

    python -m benchmarks.accuracy --epsilons 4 --draws 3 --models built-in,tanh,tanh/counts
"""

import argparse
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier

import fedmoji as fm
from benchmarks.own_models import FEATURES, MODULES
from fedmoji.client.features import inputs
from fedmoji.client.phones import NOT_GIVEN, Hosted
from fedmoji.client.prediction import probabilities
from fedmoji.client.roles import lots
from fedmoji.common.trait_model import log_odds
from fedmoji.server.trait.metrics import auc

FOLDS = 5


class Some(fm.Phones):
    def __init__(self, whole: fm.Phones, parts: Sequence[Hosted]) -> None:
        super().__init__()
        self._parts, self.labels, self.source = parts, whole.labels, whole.source
        self.users = [str(each) for part in parts for each in part.ids]


def splits(phones: fm.Phones, count: int) -> Iterator[tuple[fm.Phones, list[Hosted]]]:
    parts = [(part, (lots(part.ids, b"benchmark", b"fold") * FOLDS).astype(int)) for part in phones.parts()]
    for held in range(count):
        training = [part.take(np.flatnonzero(folds != held)) for part, folds in parts]
        yield Some(phones, training), [part.take(np.flatnonzero(folds == held)) for part, folds in parts]


def labelled(trait: fm.Trait, phones: Sequence[Hosted]) -> tuple[np.ndarray, np.ndarray]:
    """The phones that the model reads, and their classes."""
    labels = np.concatenate([part.among(trait.label.name, trait.label.classes or ()) for part in phones])
    active = np.concatenate([part.histories.emoji_messages for part in phones]) >= trait.min_emoji_messages
    read = np.flatnonzero(active & (labels != NOT_GIVEN))
    return read, labels[read]


def scores(truth: np.ndarray, odds: np.ndarray) -> list[float]:
    area = auc(truth, log_odds(np.log(odds + 1e-300)))
    return [area or np.nan, np.mean(odds.argmax(axis=1) == truth), np.bincount(truth).max() / len(truth)]


def federated(trait: fm.Trait, training: fm.Phones, scored: list[Hosted], **settings: object) -> list[float]:
    start = time.process_time()
    found = fm.simulate(training, [trait], progress=False, **settings)[trait]
    seconds, (read, truth) = time.process_time() - start, labelled(trait, scored)
    return [*scores(truth, np.concatenate([probabilities(found.stored, part) for part in scored])[read]), seconds]


def boosted(trait: fm.Trait, training: fm.Phones, scored: list[Hosted]) -> list[float]:
    """Gradient boosting with no privacy, on the 500 commonest inputs."""

    def examples(phones: Sequence[Hosted]) -> tuple[sparse.csr_array, np.ndarray]:
        read, labels = labelled(trait, phones)
        return sparse.vstack([inputs(part.histories) for part in phones], format="csr")[read], labels

    (rows, labels), (held, truth), start = examples(training.parts()), examples(scored), time.process_time()
    common = np.argsort(-(rows > 0).sum(axis=0))[:500]
    model = HistGradientBoostingClassifier(max_iter=500, random_state=0).fit(rows[:, common].toarray(), labels)
    return [*scores(truth, model.predict_proba(held[:, common].toarray())), time.process_time() - start]


def trait_of(model: str, label: fm.Label, options: argparse.Namespace) -> fm.Trait:
    """With new starting weights each time."""
    module, _, function = model.partition("/")
    given = {"features": FEATURES.get(function), "min_emoji_messages": options.min_emoji_messages}
    made = MODULES[module](fm.Trait(label, **given).inputs, len(label.classes or ()))
    return fm.Trait(label, model=made, hidden=None if made else options.hidden, **given)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, kind in {"data": Path, "users": Path, "classes": str, "hidden": int}.items():
        parser.add_argument(f"--{name}", type=kind)
    parser.add_argument("--label", default="gender")
    parser.add_argument("--phones", type=int, default=20_000)
    parser.add_argument("--min-emoji-messages", type=int, default=1)
    parser.add_argument("--holdout", type=float, default=0.0, help="held out again within the training folds")
    parser.add_argument("--epsilons", default="1,2,4,8,none", help="`none` is a run with no noise")
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument(
        "--models", default="built-in", help=f"of {', '.join(MODULES)}; /{', /'.join(FEATURES)}; or all"
    )
    parser.add_argument("--boosting", action="store_true", help="also gradient boosting, with no privacy")
    options = parser.parse_args()
    every = [*MODULES, *(f"tanh/{name}" for name in FEATURES)]
    options.models = every if options.models == "all" else options.models.split(",")
    for module, _, function in (model.partition("/") for model in options.models):
        if module not in MODULES or function not in ("", *FEATURES):
            parser.error("--models: see --help for the names")
    if options.data and not options.classes:
        parser.error("--data needs --classes")
    return options


def main() -> None:
    options = parse()
    torch.manual_seed(0)
    phones = fm.Phones.read(options.data, options.users) if options.data else fm.Phones.synthetic(options.phones)
    label = fm.Label(options.label, options.classes.split(",") if options.classes else phones.known.get(options.label))
    folds = list(splits(phones, FOLDS if options.data else 1))
    print(f"{phones.source:<28} {'AUC':>6} {'accuracy':>9} {'majority':>9} {'CPU s':>6} {'± AUC':>6} {'runs':>5}")

    def show(name: str, runs: list[list[float]]) -> None:
        """The error is that of the mean over these folds, from the runs' scatter within each."""
        (area, accuracy, majority, seconds), areas = (
            np.mean(runs, axis=0),
            np.reshape(runs, (len(folds), -1, 4))[..., 0],
        )
        error = f"{np.sqrt(areas.var(axis=1, ddof=1).mean() / areas.size):.3f}" if areas.shape[1] > 1 else ""
        print(
            f"{name:<28} {area:6.3f} {accuracy:9.3f} {majority:9.3f} {seconds:6.1f} {error:>6} {len(runs):5}",
            flush=True,
        )

    for model in options.models:
        for epsilon in options.epsilons.split(","):
            privacy, draws = ({"trust": "none"}, 1) if epsilon == "none" else ({"epsilon": epsilon}, options.draws)
            runs = [
                federated(trait_of(model, label, options), *fold, holdout=options.holdout, **privacy)
                for fold in folds
                for _ in range(draws)
            ]
            show(f"{model}, {'no noise' if epsilon == 'none' else f'ε = {epsilon}'}", runs)
    if options.boosting:
        show("gradient boosting", [boosted(trait_of("built-in", label, options), *fold) for fold in folds])


if __name__ == "__main__":
    try:
        main()
    except fm.UserError as error:
        sys.exit(str(error))
