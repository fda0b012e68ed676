"""The answers to the trait model's queries."""

import numpy as np
from scipy import sparse
from scipy.special import expit

from fedmoji.client.answers.registry import InParts, answers
from fedmoji.client.batch import Batch
from fedmoji.client.features import inputs
from fedmoji.client.functions import kept_inputs_of
from fedmoji.client.memo import Latest
from fedmoji.client.phones import NOT_GIVEN
from fedmoji.client.training import linear
from fedmoji.client.training.first_layer import Scaled
from fedmoji.client.vectors import Joined, Rows, Vectors, in_rows, one_hot
from fedmoji.common.arrays import Floats, Integers
from fedmoji.common.code import Code
from fedmoji.common.features import ACTIVITY_BANDS, HABITS, SUMMARIES
from fedmoji.common.queries.trait import (
    NORM_BINS,
    Brier,
    Confusion,
    InputMean,
    Linear,
    LinearUpdate,
    ModelQuery,
    NeuralUpdate,
    OwnInputs,
    ScoreHistogram,
    Scores,
    TraitQuery,
)
from fedmoji.common.trait_model import log_odds
from fedmoji.common.wire import LARGEST, unpack

# A module's code is imported where it is used: torch takes seconds to load, and the built-in model does without.

_LAYERS = Latest[list[Scaled]]()  # the same in every round


def labels(query: TraitQuery, batch: Batch) -> Integers:
    """Each phone's class, or NOT_GIVEN for a phone that the model does not read."""
    enough = batch.histories.emoji_messages >= query.min_emoji_messages
    return np.where(enough & batch.active, batch.among(query.label, query.classes), NOT_GIVEN)


@answers(InputMean)
def input_mean(query: InputMean, batch: Batch) -> Vectors:
    label, rows = labels(query, batch), inputs(batch.histories)
    values = np.column_stack([rows[:, HABITS].toarray(), rows @ SUMMARIES[:, -1], np.ones(len(batch))])
    values *= np.outer(label != NOT_GIVEN, query.WEIGHTS)
    return in_rows(sparse.csr_array(values), label.clip(0), len(query.classes))


@answers(OwnInputs)
def own_inputs(query: OwnInputs, batch: Batch) -> InParts:
    rows, label = _examples(query, batch, query.features, query.scaling.inputs)
    read, step = np.flatnonzero(label != NOT_GIVEN), 2**20 // query.scaling.inputs + 1
    for first in range(0, len(read), step):
        phones = read[first : first + step]
        counts = Rows(0.5 * one_hot(label[phones], len(query.classes)))
        yield phones, Joined([Rows(_summary(query, rows[phones].toarray())), counts])


def _summary(query: OwnInputs, given: Floats) -> Floats | sparse.csr_array:
    values = (given - unpack(query.scaling.centre)) * unpack(query.scaling.scale)
    if query.what == "norm":
        cell = np.log2(np.linalg.norm(values, axis=1) + 1e-300) / query.unit + NORM_BINS // 2
        return one_hot(cell.clip(0, NORM_BINS - 1).astype(int), NORM_BINS)
    if query.what == "sizes":
        logs = np.log(np.abs(values), where=values != 0, out=np.zeros_like(values))
        values = np.hstack([logs, query.unit * (values != 0)])
    else:
        values = np.hstack([values.clip(0), (-values).clip(0), np.full((len(values), 1), query.unit)])
    return np.asarray(values / np.linalg.norm(values, axis=1, keepdims=True).clip(1 / LARGEST))


@answers(LinearUpdate)
def linear_update(query: LinearUpdate, batch: Batch) -> Vectors:
    model, histories = query.model, batch.histories
    layers = _LAYERS.of(histories, (model.scaling, model.summaries), lambda: linear.layers_of(model, inputs(histories)))
    return linear.changes(query, layers, labels(query, batch))


def _training(query: NeuralUpdate, code: Code) -> object:
    from fedmoji.client.training.neural import training

    return training(query, code)


@answers(NeuralUpdate, _training)
def neural_update(query: NeuralUpdate, batch: Batch) -> InParts:
    from fedmoji.client.training.neural import training

    examples = _examples(query, batch, query.model.features, query.model.inputs)
    return training(query, batch.code).changes(batch.ids, *examples)


def _scoring(query: ModelQuery, code: Code) -> None:
    if not isinstance(query.model, Linear):
        from fedmoji.client.training.scoring import scoring

        scoring(query.model, code)


@answers(Brier, _scoring)
def brier(query: Brier, batch: Batch) -> Vectors:
    label, odds = _scored(query, batch)
    errors = expit(odds) - one_hot(label, odds.shape[1]).toarray()
    return Rows(np.where(label != NOT_GIVEN, np.sum(errors**2, axis=1) - 1, 0)[:, None])


@answers(Scores, _scoring)
def scores(query: Scores, batch: Batch) -> Vectors:
    label, odds = _scored(query, batch)
    read = (label != NOT_GIVEN)[:, None]
    return Rows(np.hstack([read & batch.evaluates[:, None], one_hot(label, odds.shape[1]).toarray(), read * odds]))


@answers(Confusion, _scoring)
def confusion(query: Confusion, batch: Batch) -> Vectors:
    (label, odds), classes = _scored(query, batch), len(query.classes)
    part: Integers = np.zeros(len(batch), int)
    if query.by_activity:
        part = np.searchsorted(list(ACTIVITY_BANDS.values()), batch.histories.emoji_messages, "right") - 1
    elif query.groups:
        part = batch.among(query.group, query.groups)
    cell = (part * classes + label) * classes + odds.argmax(axis=1)
    return Rows(one_hot(np.where((label != NOT_GIVEN) & (part != NOT_GIVEN), cell, NOT_GIVEN), query.dimension))


@answers(ScoreHistogram, _scoring)
def score_histogram(query: ScoreHistogram, batch: Batch) -> Vectors:
    label, odds = _scored(query, batch)
    edges = np.sort(unpack(query.edges).reshape(len(query.curves), query.bins - 1))
    cells = [
        (label == own) * query.bins + np.searchsorted(own_edges, odds[:, own])
        for own, own_edges in zip(query.curves, edges, strict=True)
    ]
    return Joined([Rows(one_hot(np.where(label != NOT_GIVEN, cell, NOT_GIVEN), 2 * query.bins)) for cell in cells])


def _examples(query: TraitQuery, batch: Batch, features: str | None, width: int) -> tuple[sparse.csr_array, Integers]:
    """The inputs and the classes. A phone for which the user's function gives no finite inputs is not read."""
    if features is None:
        return inputs(batch.histories), labels(query, batch)
    rows, sound = kept_inputs_of(batch.code, features, batch.histories, width)
    return rows, np.where(sound, labels(query, batch), NOT_GIVEN)


def _scored(query: ModelQuery, batch: Batch) -> tuple[Integers, Floats]:
    """Each phone's class, and its log-odds of each. One for which the model gives no number is not read."""
    if isinstance(query.model, Linear):
        return labels(query, batch), log_odds(linear.logits(query.model, inputs(batch.histories)))
    from fedmoji.client.training.scoring import scoring

    rows, label = _examples(query, batch, query.model.features, query.model.inputs)
    read, logits = np.flatnonzero(label != NOT_GIVEN), np.zeros((len(batch), len(query.classes)))
    logits[read] = scoring(query.model, batch.code).logits(batch.ids[read], rows[read])
    sound = np.asarray(np.isfinite(logits).all(axis=1))
    return np.where(sound, label, NOT_GIVEN), log_odds(np.where(sound[:, None], logits, 0))
