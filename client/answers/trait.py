"""The answers to the trait model's queries."""

import numpy as np
from scipy import sparse

from fedmoji.client.answers.registry import answers
from fedmoji.client.batch import Batch
from fedmoji.client.features import inputs
from fedmoji.client.local_training import updates
from fedmoji.client.phones import NOT_GIVEN
from fedmoji.client.vectors import Joined, Rows, Vectors, one_hot
from fedmoji.common.arrays import Integers
from fedmoji.common.features import ACTIVITY_BANDS
from fedmoji.common.queries.trait import Confusion, InputMean, ScoreHistogram, TraitQuery, TraitUpdate
from fedmoji.common.trait_model import TraitModel
from fedmoji.common.wire import unpack


def labels(query: TraitQuery, batch: Batch) -> Integers:
    """Each phone's class, or NOT_GIVEN for a phone that the model does not read."""
    enough = batch.histories.emoji_messages >= query.min_emoji_messages
    return np.where(enough, batch.label.among(query.classes), NOT_GIVEN)


def activity_band(batch: Batch) -> Integers:
    return np.searchsorted(list(ACTIVITY_BANDS.values()), batch.histories.emoji_messages, "right") - 1


@answers(InputMean)
def input_mean(query: InputMean, batch: Batch) -> Vectors:
    label = labels(query, batch)
    read = sparse.diags_array((label != NOT_GIVEN).astype(float))
    return Joined([Rows(read @ inputs(batch.histories)), Rows(query.count_weight * one_hot(label, len(query.classes)))])


@answers(TraitUpdate)
def trait_update(query: TraitUpdate, batch: Batch) -> Vectors:
    label = labels(query, batch)
    return updates(query, inputs(batch.histories), label, batch.active)


@answers(Confusion)
def confusion(query: Confusion, batch: Batch) -> Vectors:
    label, classes = labels(query, batch), len(query.classes)
    predicted = TraitModel.of(query.classes, query.network).logits(inputs(batch.histories)).argmax(axis=1)
    part: Integers = np.zeros(len(batch), int)
    if query.by_activity:
        part = activity_band(batch)
    elif query.groups:
        part = batch.group.among(query.groups)
    cell = (part * classes + label) * classes + predicted
    return Rows(one_hot(np.where((label != NOT_GIVEN) & (part != NOT_GIVEN), cell, NOT_GIVEN), query.dimension))


@answers(ScoreHistogram)
def score_histogram(query: ScoreHistogram, batch: Batch) -> Vectors:
    label = labels(query, batch)
    log_odds = TraitModel.of(query.classes, query.network).log_odds(inputs(batch.histories))
    edges = np.sort(unpack(query.edges).reshape(len(query.curves), query.bins - 1))
    cells = [
        (label == own) * query.bins + np.searchsorted(own_edges, log_odds[:, own])
        for own, own_edges in zip(query.curves, edges, strict=True)
    ]
    return Joined([Rows(one_hot(np.where(label != NOT_GIVEN, cell, NOT_GIVEN), 2 * query.bins)) for cell in cells])
