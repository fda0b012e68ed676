"""The trait model's accuracy for each ε, through the real private path, scored exactly on phones it never saw.

A table is cut into five fixed folds by user, and each is scored after several runs on the other four:

    python benchmarks/accuracy.py --data messages.parquet --users users.csv --label party --classes D,R

Without a table, a fifth of the synthetic population is scored:

    python benchmarks/accuracy.py --phones 134419 --min-emoji-messages 100 --epsilons 1 --draws 3 --boosting
"""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier

from fedmoji.client.batch import Batch
from fedmoji.client.features import inputs
from fedmoji.client.phones import NOT_GIVEN, Hosted
from fedmoji.client.roles import lots
from fedmoji.common import offline, trait_model
from fedmoji.common.names import fold
from fedmoji.common.trait_model import TraitModel
from fedmoji.server.settings import Settings
from fedmoji.simulations import exact, synthetic
from fedmoji.simulations.simulation import population_of

FOLDS = 5


def splits(phones: list[Hosted], count: int) -> Iterator[tuple[list[Hosted], list[Hosted]]]:
    folds = [(lots(part.ids, b"benchmark", b"fold") * FOLDS).astype(int) for part in phones]
    for held in range(count):
        yield (
            [part.take(np.flatnonzero(own != held)) for part, own in zip(phones, folds, strict=True)],
            [part.take(np.flatnonzero(own == held)) for part, own in zip(phones, folds, strict=True)],
        )


def federated(settings: Settings, training: list[Hosted], scored: list[Hosted], draws: int) -> list[list[float]]:
    from fedmoji.simulations.engine import run_in_memory
    from fedmoji.simulations.nodes import Cast
    from fedmoji.simulations.populations import spread

    cast = Cast(5, os.urandom(32), b"benchmark")
    hosted, scores = spread(training, cast), []
    shared = [part.shared[fold(str(settings.label))] for part in scored]
    batches = [Batch(p.histories, a, a, np.ones(len(p), bool)) for p, a in zip(scored, shared, strict=True)]
    for _ in range(draws):
        files = run_in_memory(settings, cast, hosted, "table").findings["trait"].files
        found = exact.model_scores(
            TraitModel.decode(files[trait_model.FILE_NAME]), batches, settings.min_emoji_messages
        )
        scores.append([found[metric]["value"] for metric in ("auc", "accuracy", "majority")])
    return scores


def boosted(settings: Settings, training: list[Hosted], scored: list[Hosted]) -> list[list[float]]:
    """Gradient boosting with no privacy, on the 500 commonest inputs."""

    def examples(phones: list[Hosted]) -> tuple[sparse.csr_array, np.ndarray]:
        labels = np.concatenate([part.shared[fold(str(settings.label))].among(settings.classes) for part in phones])
        active = np.concatenate([part.histories.emoji_messages for part in phones]) >= settings.min_emoji_messages
        kept = np.flatnonzero(active & (labels != NOT_GIVEN))
        return sparse.vstack([inputs(part.histories) for part in phones], format="csr")[kept], labels[kept]

    (rows, labels), (held, truth) = examples(training), examples(scored)
    common = np.argsort(-(rows > 0).sum(axis=0))[:500]
    model = HistGradientBoostingClassifier(max_iter=500, random_state=0).fit(rows[:, common].toarray(), labels)
    odds = model.predict_proba(held[:, common].toarray())
    return [[exact.auc(truth, odds), np.mean(odds.argmax(axis=1) == truth), np.bincount(truth).max() / len(truth)]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, kind in {"data": Path, "users": Path, "label": str, "classes": str, "phones": int, "hidden": int}.items():
        parser.add_argument(f"--{name}", type=kind)
    parser.add_argument("--min-emoji-messages", type=int)
    parser.add_argument("--holdout", type=float, default=0.0, help="held out again within the training folds")
    parser.add_argument("--epsilons", default="1,2,4,8")
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--boosting", action="store_true", help="also gradient boosting, with no privacy")
    arguments = parser.parse_args()
    offline.switch_off()

    given = {name: value for name, value in vars(arguments).items() if value is not None}
    population, settings = population_of(given | {"tasks": "trait"})
    phones = [population.read(settings)[0]] if arguments.data else list(synthetic.batches(population.phones))
    scores: dict[str, list[list[float]]] = {}
    for training, scored in splits(phones, FOLDS if arguments.data else 1):
        for epsilon in arguments.epsilons.split(","):
            private = federated(settings.changed(epsilon=epsilon), training, scored, arguments.draws)
            scores.setdefault(f"ε = {epsilon}", []).extend(private)
        scores.setdefault("no noise", []).extend(federated(settings.changed(trust="none"), training, scored, 1))
        if arguments.boosting:
            scores.setdefault("gradient boosting", []).extend(boosted(settings, training, scored))

    print(f"{'table' if arguments.data else 'synthetic':<18} {'AUC':>6} {'accuracy':>9} {'majority':>9} {'runs':>5}")
    for name, runs in scores.items():
        auc, accuracy, majority = np.mean(runs, axis=0)
        print(f"{name:<18} {auc:6.3f} {accuracy:9.3f} {majority:9.3f} {len(runs):5}")


if __name__ == "__main__":
    main()
