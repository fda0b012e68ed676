"""The answers to the queries for words, and the share of a phone's messages that have slang."""

import numpy as np
from scipy import sparse

from fedmoji.client import packages
from fedmoji.client.answers.registry import InParts, answers
from fedmoji.client.batch import Batch
from fedmoji.client.keyboard.ranking import places
from fedmoji.client.phrases.examples import examples_of
from fedmoji.client.phrases.layer import Layer, date_inputs
from fedmoji.client.phrases.reduced import NONE
from fedmoji.client.vectors import Rows, one_hot, unit_rows
from fedmoji.common.arrays import Integers, Mask
from fedmoji.common.queries.suggest import OUTCOMES
from fedmoji.common.queries.words import PARTS, ROWS, InputMeans, WordScores, WordsHits, WordsUpdate
from fedmoji.common.suggest_model import SHOWN
from fedmoji.common.word_list import word_list
from fedmoji.common.words_model import ENCODED

_KINDS_A_SPOT = 3  # which bounds a phone's work


@answers(WordScores)
def word_scores(query: WordScores, batch: Batch) -> Rows:
    emoji, words = words_near(batch)
    first = np.flatnonzero(batch.phrases.opens[emoji]) if batch.phrases else emoji
    counts = one_hot(_phones_of(batch, emoji[first]), len(batch)).T @ words[first]
    scores = unit_rows(sparse.csr_array(counts.sqrt() * word_list().weights))
    counted = query.COUNT_WEIGHT * (np.diff(scores.indptr) > 0)[:, None]
    return Rows(sparse.hstack([sparse.csr_array(counted), scores * np.sqrt(1 - query.COUNT_WEIGHT**2)]))


@answers(InputMeans)
def input_means(query: InputMeans, batch: Batch) -> Rows:
    if batch.phrases is None:
        return Rows(sparse.csr_array((len(batch), query.dimension)))
    histories, spots, emoji = batch.histories, batch.phrases.spots, np.flatnonzero(batch.phrases.encoded(query.encoder))
    time = histories.time[np.searchsorted(histories.emoji_start, emoji, "right") - 1]
    inputs = np.column_stack(
        [np.ones(len(emoji)), spots.vectors[spots.row[batch.phrases.spot[emoji]]], date_inputs(time)]
    )
    sums = one_hot(_phones_of(batch, emoji), len(batch)).T @ inputs
    return Rows(np.insert(sums / np.maximum(sums[:, :1], 1), 1, np.sqrt(sums[:, 0] / ENCODED), axis=1))


@answers(WordsUpdate, lambda query, code: packages.load(["torch"]))
def words_update(query: WordsUpdate, batch: Batch) -> InParts:
    from fedmoji.client.phrases.training import changes  # torch takes seconds to load

    return changes(query, batch)


@answers(WordsHits)
def words_hits(query: WordsHits, batch: Batch) -> Rows:
    layer, common = Layer(query.model), query.scored
    outcomes = np.zeros((len(batch), len(PARTS), len(ROWS), len(OUTCOMES)))
    by_emoji = np.zeros((len(batch), common + 1, 3))  # the last is for all the other emoji
    for each in examples_of(layer, batch):
        rows = layer.rows(each.read, each.chances), each.chances.rows()
        for row, shown in enumerate(rows):
            outcome = np.digitize(places(shown, each.typed), [1, SHOWN])
            np.add.at(outcomes[:, 0, row], (each.phone, outcome), 1)
            np.add.at(outcomes[:, 1, row], (each.phone, outcome), each.opens)
        wrong = rows[0][:, 0] != each.typed
        np.add.at(by_emoji, (each.phone, np.minimum(rows[0][:, 0], common), wrong.astype(int)), 1)
        np.add.at(by_emoji[..., 2], (each.phone, np.minimum(each.typed, common)), wrong)
    counts = np.maximum(outcomes.sum(axis=3, keepdims=True), 1)
    shares = outcomes / counts, by_emoji[:, :common] / counts[:, 0, :1]
    return Rows(np.hstack([each.reshape(len(batch), -1) for each in shares]))


def words_near(batch: Batch) -> tuple[Integers, sparse.csr_array]:
    """The places of the emoji that have their words counted, and how near each word is to each, from 0 to 1.

    Of one spot's emoji, a repeat is left out.
    """
    if batch.phrases is None:
        return np.zeros(0, np.int64), sparse.csr_array((0, len(word_list())))
    spot, spots = batch.phrases.spot.astype(np.int64), batch.phrases.spots
    counted = np.flatnonzero(spot != NONE)
    emoji = np.sort(counted[np.unique(spot[counted] << 16 | batch.histories.emoji[counted], return_index=True)[1]])
    emoji = emoji[np.arange(len(emoji)) - np.searchsorted(spot[emoji], spot[emoji]) < _KINDS_A_SPOT]
    return emoji, (spots.before + spots.after).minimum(1).astype(float)[spot[emoji]]


def slang(batch: Batch) -> tuple[Mask, Integers] | None:
    """Of each emoji message, and of each day's other messages. None where the phones share no words."""
    return (batch.phrases.slang, batch.phrases.plain_slang) if batch.phrases else None


def _phones_of(batch: Batch, emoji: Integers) -> Integers:
    histories = batch.histories
    return np.searchsorted(histories.emoji_start[histories.message_start], emoji, "right") - 1
