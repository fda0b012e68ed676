"""The keyboard as one ONNX graph, with the phone's memory as an input and an output. docs/onnx.md defines it."""

import numpy as np
from onnx import helper

from fedmoji.common import word_list
from fedmoji.common.choices import EncoderName
from fedmoji.common.encoders import bert
from fedmoji.common.encoders.models import MODELS, opened
from fedmoji.common.onnx_graph import FLOAT, INTEGER, VERSIONS, Graph, encoded
from fedmoji.common.suggest_model import DAY, SHOWN, SuggestModel
from fedmoji.common.suggest_onnx.experts import LAST_SECOND, probabilities
from fedmoji.common.suggest_onnx.memory import WIDTH, Memory, learned
from fedmoji.common.suggest_onnx.words import reweighed
from fedmoji.common.vocabulary import EMOJI
from fedmoji.common.words_model import WordsModel

FORMAT = 1


def encode(stored: SuggestModel | WordsModel) -> bytes:
    """A model of words brings its encoder into the file, and one more input: the message so far."""
    model, words = (stored.keyboard, stored) if isinstance(stored, WordsModel) else (stored, None)
    layout, graph = model.tables.layout, Graph("keyboard")
    # The numbers are the vocabulary's, so that a phone's memory outlives a model.
    emoji = tuple(dict.fromkeys(EMOJI + layout.emoji))
    frequent = {each: column for column, each in enumerate(layout.emoji)}
    columns = np.array([frequent.get(each, len(frequent)) for each in emoji])

    rows, typed = graph.input("memory", FLOAT, ["rows", WIDTH]), graph.input("typed", INTEGER, ["count"])
    time, label, group = (graph.input(name, INTEGER, [1])[0] for name in ("time", "class", "group"))
    time = time.clip(0, LAST_SECOND)
    rows = learned(rows, typed, (time / DAY).to(FLOAT), (time % DAY).to(FLOAT), len(emoji))
    chances = probabilities(model, columns, Memory(rows, len(emoji)), time, label, group)
    if words:
        text = graph.input("text", INTEGER, ["characters"])
        chances = reweighed(words, opened(words.inputs.encoder), columns, chances, text, time)

    order = graph.constant(np.argsort(columns, kind="stable"))  # a tie goes to the more frequent emoji
    top, places = graph.several(2, "TopK", chances[order], [SHOWN])
    graph.output("new_memory", rows, FLOAT, ["new_rows", WIDTH])
    graph.output("suggested", order[places], INTEGER, [SHOWN])
    graph.output("probabilities", top, FLOAT, [SHOWN])
    graph.output("all_probabilities", chances, FLOAT, [len(emoji)])
    lists = {"emoji": emoji, "classes": layout.classes, "groups": layout.groups}
    if words:
        lists["credits"] = _credits(words.inputs.encoder)
    versions = bert.VERSIONS if words else VERSIONS
    return encoded(helper.make_model(graph.finished(), **versions), FORMAT, model.remark, lists)


def _credits(name: EncoderName) -> tuple[str, ...]:
    encoder = MODELS[name]
    return (
        f"The encoder is {encoder.name} (revision {encoder.revision}) by {encoder.publisher}, under "
        f"{encoder.licence}. Its weights are rounded to half precision, and its unused tokens are left out.",
        word_list.CREDIT,
    )
