"""The model of words in a graph: it reweighs the keyboard's offers, as `fedmoji.client.phrases.layer` does."""

import math

import numpy as np

from fedmoji.common import words_model as shared
from fedmoji.common.arrays import Integers, owners
from fedmoji.common.encoders.bert import mean_of
from fedmoji.common.encoders.models import Bert
from fedmoji.common.onnx_graph import DOUBLE, FLOAT, HALF, Graph, Value
from fedmoji.common.suggest_model import DAY, SATURDAY, THURSDAY, YEAR
from fedmoji.common.suggest_onnx.text import nearest_words, words_before
from fedmoji.common.suggest_onnx.tokens import tokens_of
from fedmoji.common.wire import unpack
from fedmoji.common.word_list import word_list
from fedmoji.common.words_model import DENSE, NAMED, OTHER, VECTOR, WordsModel, rounded


def reweighed(model: WordsModel, bert: Bert, columns: Integers, chances: Value, typed: Value, time: Value) -> Value:
    """The encoder runs only for a message that ends in words. Any other leaves the `chances` as they are."""
    has_words, plain = words_before(typed)
    worded, wordless = Graph("words"), Graph("no_words")
    with_words = _probabilities(model, bert, columns, *map(worded.outer, (chances, plain, time)))
    worded.output("with_words", with_words, FLOAT, [len(columns)])
    wordless.output("without_words", wordless.outer(chances), FLOAT, [len(columns)])
    return chances.graph("If", has_words, then_branch=worded.finished(), else_branch=wordless.finished())


def _probabilities(
    model: WordsModel, bert: Bert, columns: Integers, chances: Value, plain: Value, time: Value
) -> Value:
    graph, weights = plain.graph, rounded(model.layer, shared.WEIGHT_STEP)
    words, named = _counted(model, plain, len(columns))
    logits = (graph.joined(_dense(model, bert, plain, time), words) @ weights).to(DOUBLE)
    least = graph.stored(np.array(shared.LEAST_LOGIT, float))
    factors = graph("Exp", graph("Max", logits - graph("ReduceMax", logits), least))
    scores = chances.to(DOUBLE) * factors[np.where(columns < model.common, columns, OTHER)]
    scores += named.to(DOUBLE) * factors[NAMED]
    return (scores / scores.sum()).to(FLOAT)


def _dense(model: WordsModel, bert: Bert, plain: Value, time: Value) -> Value:
    graph, centre = plain.graph, unpack(model.inputs.centre)
    tokens = tokens_of(plain, bert.pieces, shared.TOKENS[model.inputs.encoder])
    embeddings = graph.stored(bert.embeddings(tokens.kept))[tokens.of_text].to(FLOAT).reshape(1, -1, VECTOR)
    vector = _unit(mean_of(bert, embeddings)[0]).to(HALF).to(FLOAT)  # as a phone keeps it

    season, hour = ((time % period).to(FLOAT) * (2 * math.pi / period) for period in (YEAR, DAY))
    weekend = ~((time / DAY + THURSDAY) % 7 < SATURDAY)
    waves = [graph(wave, angle) for angle in (season, hour) for wave in ("Sin", "Cos")]
    date = graph.stack([*waves, weekend.to(FLOAT)]) * shared.DATE_SCALES - centre[VECTOR:]
    dated = model.keyboard.tables.layout.date != "none"
    dense = graph.joined(_unit(vector - centre[:VECTOR]), date * (shared.DATE_WEIGHT * dated), [shared.CONSTANT])
    return (graph("Round", dense / shared.INPUT_STEP) * shared.INPUT_STEP).reshape(DENSE)


def _counted(model: WordsModel, plain: Value, emoji: int) -> tuple[Value, Value]:
    """The inputs of the model's words, and for each emoji what the words that name it add to its offer."""
    graph, listed, inputs = plain.graph, word_list(), len(model.inputs.words)
    column = listed.columns_of(model.inputs.words)
    known = np.flatnonzero((column >= 0) | (np.diff(listed.named.indptr) > 0))
    word, counts = nearest_words(plain, [listed.words[at] for at in known])

    # The words that only name an emoji go to a last column, which is dropped.
    weights, chosen = np.zeros(inputs + 1), column[known]
    weights[chosen] = listed.weights[known]
    words = graph("Sqrt", _sums(inputs + 1, graph.constant(chosen)[word], counts)) * weights
    words = graph("Slice", words, [0], [inputs])
    words *= graph("Div", shared.WORDS_WEIGHT, graph("Sqrt", graph("Max", (words * words).sum(), 1.0)))

    named = listed.named[known]
    row = owners(named.indptr)
    cells, shape = (row, np.arange(len(row)) - named.indptr[row]), (len(known), np.diff(named.indptr).max())
    which, surely = np.zeros(shape, np.int32), np.zeros(shape)
    which[cells], surely[cells] = named.indices, named.data
    offered = _sums(emoji, graph.stored(which)[word], graph.constant(surely)[word] * counts.reshape(-1, 1))
    return words, graph("Min", offered, 1.0) * shared.NAMED_WEIGHT


def _sums(count: int, places: Value, values: Value) -> Value:
    graph = places.graph
    return graph("ScatterElements", np.zeros(count), places.reshape(-1), values.reshape(-1), reduction="add")


def _unit(vector: Value) -> Value:
    return vector / vector.graph("Max", vector.graph("Sqrt", (vector * vector).sum()), 1e-30)
