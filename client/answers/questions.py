"""The answers to questions."""

import math

import numpy as np

from fedmoji.client.answers.measures import measured, span_of_day
from fedmoji.client.answers.own import cells_of, in_cells
from fedmoji.client.answers.registry import answers
from fedmoji.client.batch import Batch
from fedmoji.client.phones import NOT_GIVEN
from fedmoji.client.vectors import Rows
from fedmoji.common import ranks
from fedmoji.common.arrays import Floats, Integers
from fedmoji.common.labels import Bins
from fedmoji.common.names import fold
from fedmoji.common.queries.own import Breakdown
from fedmoji.common.queries.questions import Question, QuestionBins, QuestionMoments, QuestionRanks, Selection


@answers(QuestionMoments)
def moments(query: QuestionMoments, batch: Batch) -> Rows:
    values, low, high = measured(query.measure, query.selection, batch), query.measure.low, query.measure.high
    places = np.reshape([_place(query.selection.by[at], batch) for at in query.numbers], (-1, len(batch))).T
    rows = query.layout.written(~np.isnan(values), 2 * ((values - low) / (high - low)) - 1, places)
    return in_cells(_cells(query.selection, batch), np.arange(query.width), rows, query.width, query.dimension)


@answers(QuestionBins)
def bins(query: QuestionBins, batch: Batch) -> Rows:
    values = measured(query.measure, query.selection, batch)
    return _by_period(query, batch, values, np.searchsorted(query.cuts, values, "right")[..., None], np.ones(1))


@answers(QuestionRanks)
def steps(query: QuestionRanks, batch: Batch) -> Rows:
    values, low = measured(query.measure, query.selection, batch), query.measure.low
    step = np.searchsorted(ranks.tops(low, query.measure.high), np.nan_to_num(values, nan=low))
    return _by_period(query, batch, values, *ranks.written(step))


def _by_period(query: Question, batch: Batch, values: Floats, places: Integers, amounts: Floats) -> Rows:
    """`places` and `amounts` give a vector of norm 1 for each phone and period. The periods share the phone's norm."""
    periods = query.selection.period_count
    places = places + np.arange(periods)[:, None] * (query.width // periods)
    amounts = np.where(np.isnan(values)[..., None], 0, amounts / math.sqrt(periods))
    cells = _cells(query.selection, batch)
    return in_cells(
        cells, places.reshape(len(batch), -1), amounts.reshape(len(batch), -1), query.width, query.dimension
    )


def _cells(selection: Selection, batch: Batch) -> Integers:
    cells = cells_of(selection.by, batch)
    if selection.joined:
        cohort = span_of_day(selection.joined)[batch.histories.first_days()]
        cells = np.where((cells == NOT_GIVEN) | (cohort < 0), NOT_GIVEN, cells * len(selection.joined) + cohort)
    for each in selection.where:
        cells[batch.among(each.label, each.classes) == NOT_GIVEN] = NOT_GIVEN
    return cells


def _place(label: Breakdown, batch: Batch) -> Floats:
    """From -1 at the lower edge of a phone's bin to 1 at the upper. One that gave the bin's name is in its middle."""
    if fold(label.label) not in batch.labels:
        return np.zeros(len(batch))
    bins, own = Bins.among(label.classes), batch.among(label.label, label.classes)
    along = (batch.labels[fold(label.label)].numbers - bins.low[own]) / (bins.high[own] - bins.low[own])
    return np.clip(np.nan_to_num(2 * along - 1), -1, 1)
