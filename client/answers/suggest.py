"""The answers to the suggestion model's queries."""

import numpy as np
from scipy import sparse

from fedmoji.client import packages
from fedmoji.client.answers.registry import answers
from fedmoji.client.batch import Batch
from fedmoji.client.keyboard.experts import Experts
from fedmoji.client.keyboard.population import RARE, Population, columns_of, date_rows
from fedmoji.client.keyboard.ranking import best, places, probabilities
from fedmoji.client.keyboard.typed import in_groups
from fedmoji.client.phones import NOT_GIVEN
from fedmoji.client.vectors import Joined, Rows, Vectors
from fedmoji.common.arrays import Floats, Integers, owners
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
from fedmoji.common.suggest_model import SHOWN


@answers(TableCounts)
def table_counts(query: TableCounts, batch: Batch) -> Vectors:
    layout, columns = query.layout, columns_of(query.layout)
    # A phone with no class is counted too, and dropped at the end: less work would show in the time of its reply.
    given = {"class": batch.among(layout.label, layout.classes), "group": batch.among(layout.group, layout.groups)}
    widths = {name: rows * len(layout.emoji) for name, rows in layout.rows.items() if rows}
    found = {name: [np.zeros((2, 0), np.int64)] for name in widths}
    for phones, typed in in_groups(batch.histories, np.flatnonzero(batch.active)):
        phone, column = phones[owners(typed.start)], columns[typed.emoji]
        previous = np.where(typed.depth > 0, np.roll(column, 1), RARE)
        rows = {"after": previous, **date_rows(typed.time)}
        rows |= {name: np.maximum(values[phone], 0) for name, values in given.items()}
        # Typing the same emoji again says nothing new of the row, and has an expert of its own.
        counted = (column != RARE) & (column != previous)
        for name, width in widths.items():
            cells = phone * width + rows[name] * len(layout.emoji) + column
            kept = counted & (previous != RARE) if name == "after" else counted
            found[name].append(np.array(np.unique(cells[kept], return_counts=True)))

    tables, whole = [], sum(TABLE_WEIGHTS[name] for name in widths)
    for name, width in widths.items():
        cells, counts = np.hstack(found[name])
        table = sparse.csr_array((counts, np.divmod(cells, width)), (len(batch), width))
        table = _root_shares(table) * np.sqrt(TABLE_WEIGHTS[name] / whole)
        if name in given:
            table.data *= given[name][owners(table.indptr)] != NOT_GIVEN
        tables.append(Rows(table))
    return Joined(tables)


@answers(SuggestUpdate, lambda query, code: packages.load(["torch"]))
def suggest_update(query: SuggestUpdate, batch: Batch) -> Vectors:
    from fedmoji.client.keyboard.training import changes  # torch takes seconds to load

    return Rows(changes(query, batch))


@answers(SuggestHits)
def suggest_hits(query: SuggestHits, batch: Batch) -> Vectors:
    population, layers = Population.of(query.model.tables), query.model.layers
    layout = population.layout
    label, group = batch.among(layout.label, layout.classes), batch.among(layout.group, layout.groups)
    most = np.minimum(SCORED, SCORED_OFFERS // np.maximum(np.diff(batch.histories.emoji_counts.indptr), 1))
    shares = np.zeros((len(batch), len(PARTS), len(ROWS), len(OUTCOMES)))
    for phones, typed in in_groups(batch.histories, np.flatnonzero(batch.active)):
        shares[phones] = _outcomes(Experts(population, typed, label[phones], group[phones]), layers, most[phones])
    return Rows(shares[:, : len(query.parts)].reshape(len(batch), -1))


def _outcomes(experts: Experts, layers: list[Floats], most: Integers) -> Floats:
    """By phone, part, row and outcome, on at `most` so many of each phone's emoji."""
    typed, early = experts.typed, experts.number < FIRST
    sampled = np.zeros_like(early)
    sampled[typed.spread(np.minimum(typed.lengths, most))] = True

    place = np.array([np.zeros(len(sampled), np.int64), experts.kinds.recent_places()])
    for at, offers in experts.in_turn(np.flatnonzero(sampled | early)):
        place[0, at] = places(best(probabilities(layers, offers)), experts.column[at])
    outcome: Integers = np.digitize(place, [1, SHOWN])

    counts = np.zeros((len(typed.lengths), len(PARTS), len(ROWS), len(OUTCOMES)))
    for part, counted in enumerate((sampled, sampled & (typed.depth == 0), early)):
        for row in range(len(ROWS)):
            np.add.at(counts[:, part, row], (experts.phone[counted], outcome[row, counted]), 1)
    return np.asarray(counts / np.maximum(counts.sum(axis=3, keepdims=True), 1))


def _root_shares(counts: sparse.csr_array) -> sparse.csr_array:
    """Each row then has a norm of 1, or is empty."""
    totals = counts.sum(axis=1)[owners(counts.indptr)]
    return sparse.csr_array((np.sqrt(counts.data / totals), counts.indices, counts.indptr), counts.shape)
