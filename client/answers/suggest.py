"""The answers to the suggestion model's queries."""

import math

import numpy as np
from scipy import sparse

from fedmoji.client.answers.registry import InParts, answers
from fedmoji.client.batch import Batch
from fedmoji.client.counting import counted_in, totals
from fedmoji.client.keyboard.experts import Experts
from fedmoji.client.keyboard.population import RARE, Population, columns_of, date_rows
from fedmoji.client.keyboard.ranking import best, places, probabilities
from fedmoji.client.keyboard.training import changes
from fedmoji.client.keyboard.typed import Typed, in_groups
from fedmoji.client.memo import Latest
from fedmoji.client.phones import NOT_GIVEN
from fedmoji.client.vectors import Dense, Joined, Rows, Vectors, placed
from fedmoji.common.arrays import Floats, Integers
from fedmoji.common.queries.suggest import (
    FIRST,
    OUTCOMES,
    PARTS,
    ROWS,
    SCORED,
    SCORED_OFFERS,
    TABLE_WEIGHTS,
    SuggestHits,
    SuggestUpdate,
    TableCounts,
)
from fedmoji.common.suggest_model import SHOWN, Layout, SuggestModel

_HITS = Latest[Floats]()  # a simulation's exact figures ask for them again


@answers(TableCounts)
def table_counts(query: TableCounts, batch: Batch) -> InParts:
    layout, columns = query.layout, columns_of(query.layout)
    # A phone with no class is counted too, and dropped at the end: less work would show in the time of its reply.
    given = {"class": batch.among(layout.label, layout.classes), "group": batch.among(layout.group, layout.groups)}
    asked = [name for name, rows in layout.rows.items() if rows]
    read, groups = [], []
    for phones, typed in in_groups(batch.histories, np.flatnonzero(batch.active)):
        read.append(phones)
        groups.append(_counts(layout, columns.take(typed.emoji), typed))
    if not read:
        return

    tables, whole, phones = [], sum(TABLE_WEIGHTS[name] for name in asked), np.concatenate(read)
    shares = {name: _root_shares(sparse.vstack([each[name] for each in groups], format="csr")) for name in groups[0]}
    for name in asked:
        table = shares.get(name, shares["all"]) * np.sqrt(TABLE_WEIGHTS[name] / whole)
        if name in given:
            own = given[name][phones]
            table.data *= (own != NOT_GIVEN).repeat(np.diff(table.indptr))
            table = placed(table, np.maximum(own, 0), layout.rows[name])
        tables.append(Rows(table))
    yield phones, Joined(tables)


def _counts(layout: Layout, column: Integers, typed: Typed) -> dict[str, sparse.csr_array]:
    """By phone and [row, column]: in the one row of "all", after each emoji, and by the date."""
    previous = (np.roll(column, 1) - RARE) * (typed.depth > 0) + RARE
    # Typing the same emoji again says nothing new of the row, and has an expert of its own.
    (counted,) = ((column != RARE) & (column != previous)).nonzero()
    starts, column, previous = np.searchsorted(counted, typed.start), column.take(counted), previous.take(counted)
    (later,), frequent = (previous != RARE).nonzero(), len(layout.emoji)
    after = (previous * frequent + column).take(later)
    dates = {} if layout.date == "none" else date_rows(typed.time.take(counted))
    return {
        "all": counted_in(starts, column, frequent),
        "after": counted_in(np.searchsorted(later, starts), after, frequent**2),
        **{
            name: counted_in(starts, row * frequent + column, layout.rows[name] * frequent)
            for name, row in dates.items()
        },
    }


@answers(SuggestUpdate)
def suggest_update(query: SuggestUpdate, batch: Batch) -> InParts:
    return ((phones, Dense(rows)) for phones, rows in changes(query, batch))


@answers(SuggestHits)
def suggest_hits(query: SuggestHits, batch: Batch) -> Vectors:
    key = query.model.tables, query.model.weights, batch.setting
    shares = _HITS.of(batch.histories, key, lambda: _hits(query.model, batch))
    return Rows(shares[:, : len(query.parts)].reshape(len(batch), -1))


def _hits(model: SuggestModel, batch: Batch) -> Floats:
    """By phone, part, row and outcome."""
    population, layers = Population.of(model.tables), model.layers
    layout = population.layout
    label, group = batch.among(layout.label, layout.classes), batch.among(layout.group, layout.groups)
    kinds, asked = np.diff(batch.histories.emoji_counts.indptr), np.flatnonzero(batch.active)
    most = np.minimum(SCORED, SCORED_OFFERS // np.maximum(kinds, 1))
    shares = np.zeros((len(batch), len(PARTS), len(ROWS), len(OUTCOMES)))
    for phones, typed in in_groups(batch.histories, asked[np.argsort(kinds[asked])]):
        shares[phones] = _outcomes(Experts(population, typed, label[phones], group[phones]), layers, most[phones])
    return shares


def _outcomes(experts: Experts, layers: list[Floats], most: Integers) -> Floats:
    """By phone, part, row and outcome, on at `most` so many of each phone's emoji."""
    typed, early = experts.typed, experts.number < FIRST
    sampled = np.zeros_like(early)
    sampled[typed.spread(np.minimum(typed.lengths, most))] = True

    place = np.array([np.zeros(len(sampled), np.int64), experts.kinds.recent_places()])
    for at, offers in experts.in_turn(np.flatnonzero(sampled | early)):
        place[0, at] = places(best(probabilities(layers, offers)), experts.column[at])
    shape = len(typed.lengths), len(ROWS), len(OUTCOMES)
    cells = (experts.phone * len(ROWS) + np.arange(len(ROWS))[:, None]) * len(OUTCOMES) + (place > 0) + (place >= SHOWN)
    parts = sampled, sampled & (typed.depth == 0), early
    counts = np.stack([np.bincount(cells[:, each].ravel(), None, math.prod(shape)).reshape(shape) for each in parts], 1)
    return np.asarray(counts / np.maximum(counts.sum(axis=3, keepdims=True), 1))


def _root_shares(counts: sparse.csr_array) -> sparse.csr_array:
    """Each row then has a norm of 1, or is empty."""
    whole = totals(counts.data, counts.indptr).repeat(np.diff(counts.indptr))
    return sparse.csr_array((np.sqrt(counts.data / whole), counts.indices, counts.indptr), counts.shape)
