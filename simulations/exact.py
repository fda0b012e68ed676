"""Figures computed straight from the data, to set beside a run's private ones. They are not private."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.stats import rankdata

from fedmoji.client.answers.registry import answer
from fedmoji.client.answers.trait import activity_band, labels
from fedmoji.client.batch import Batch, batches_for
from fedmoji.client.features import inputs
from fedmoji.client.phones import NOT_GIVEN, Phones
from fedmoji.common import suggest_model, trait_model
from fedmoji.common.arrays import Floats, Integers
from fedmoji.common.features import ACTIVITY_BANDS
from fedmoji.common.files import atomic_folder
from fedmoji.common.progress import silent
from fedmoji.common.queries.base import Query
from fedmoji.common.queries.cohort import Size
from fedmoji.common.queries.trait import InputMean, curves_of
from fedmoji.common.suggest_model import SuggestModel
from fedmoji.common.trait_model import TraitModel
from fedmoji.server import estimates, run_folder
from fedmoji.server.job import Outcome
from fedmoji.server.private_sum import NoisySum
from fedmoji.server.study import Json, key_of
from fedmoji.server.suggest.evaluation import evaluate as evaluate_suggestions
from fedmoji.server.tasks import TASKS
from fedmoji.server.trait.evaluation import scores
from fedmoji.simulations import exact_report

REMARK = "Not for publication: these figures are computed straight from the data, with no privacy."


@dataclass(frozen=True)
class ExactSums:
    """Stands in for the private sum, with no clipping and no noise."""

    batches: Sequence[Batch]

    def ask(self, name: str, query: Query, rho: float) -> NoisySum:
        total = np.zeros(query.dimension)
        for batch in self.batches:
            asked = batch.asked_of(query.audience)
            total += answer(query, asked).weighted_sum(asked.active.astype(float))
        return NoisySum(total, 0.0)

    def sigma(self, rho: float) -> float:
        return 0.0


def figures(outcome: Outcome, phones: Sequence[Phones], role_secret: bytes) -> Json:
    """With the keys of result.json: the same statistics, and the run's model scored on the same evaluators."""
    batches = batches_for(outcome.plan, phones, role_secret)
    sums = ExactSums(batches)
    exact: Json = {"phones": estimates.count(sums.ask("size", Size(), 1).values[0], 0)}
    study = replace(outcome.study, sums=sums, progress=silent)
    if "stats" in outcome.findings:
        exact["stats"] = TASKS["stats"](study, outcome.plan.rho).result
    if "trait" in outcome.findings:
        model = TraitModel.decode(outcome.findings["trait"].files[trait_model.FILE_NAME])
        exact["trait"] = model_scores(model, batches, study.settings.min_emoji_messages, study.groups)
    if "suggest" in outcome.findings:
        suggester = SuggestModel.decode_file(outcome.findings["suggest"].files[suggest_model.FILE_NAME])
        exact["suggest"] = evaluate_suggestions(study, suggester, outcome.plan.rho)
    return exact


def model_scores(
    model: TraitModel, batches: Sequence[Batch], min_emoji_messages: int, groups: Sequence[str] = ()
) -> Json:
    """The model's exact figures on the batches' evaluators."""
    query, classes = InputMean(classes=model.classes, min_emoji_messages=min_emoji_messages), len(model.classes)
    facts, log_odds = [np.zeros((0, 3), int)], [np.zeros((0, classes))]
    for batch in batches:
        label = labels(query, batch)
        scored = batch.evaluates & (label != NOT_GIVEN)
        facts.append(np.column_stack([label, activity_band(batch), batch.group.among(groups)])[scored])
        log_odds.append(model.log_odds(inputs(batch.histories))[scored])
    (true, band, group), odds = np.concatenate(facts).T, np.concatenate(log_odds)
    cell, area = true * classes + odds.argmax(axis=1), auc(true, odds)

    def scores_of(cells: Integers) -> Json:
        return scores(np.bincount(cells, minlength=classes**2).reshape(classes, -1).astype(float), 0, model.classes)

    return scores_of(cell) | {
        "classes": list(model.classes),
        "auc": None if area is None else estimates.estimate(area, area, area),
        "by_activity": {name: scores_of(cell[band == index]) for index, name in enumerate(ACTIVITY_BANDS)},
        "by_group": {key_of(name): scores_of(cell[group == index]) for index, name in enumerate(groups)},
    }


def auc(truth: Integers, log_odds: Floats) -> float | None:
    """Each class against the rest, averaged; None unless every class occurs."""
    classes = log_odds.shape[1]
    if len(np.unique(truth)) < classes:
        return None
    areas = []
    for own in curves_of(classes):
        ranks = rankdata(log_odds[:, own])[truth == own]
        areas.append((ranks.mean() - (len(ranks) + 1) / 2) / (len(truth) - len(ranks)))
    return float(np.mean(areas))


def write(folder: Path, outcome: Outcome, phones: Sequence[Phones], role_secret: bytes) -> None:
    about = {"format": run_folder.FORMAT, "exact": True, "source": outcome.result["source"]}
    remark = f"{REMARK} {outcome.result['remark']}".strip()
    exact = about | {"remark": remark} | figures(outcome, phones, role_secret)
    with atomic_folder(folder) as partial:
        (partial / run_folder.RESULT).write_text(run_folder.as_json(exact), encoding="utf-8")
        (partial / run_folder.REPORT).write_text(exact_report.render(outcome.result, exact), encoding="utf-8")
