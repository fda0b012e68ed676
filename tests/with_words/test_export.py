"""The exported keyboard reads a message as `suggest` does."""

import json
import re
from dataclasses import replace
from datetime import UTC
from functools import partial

import numpy as np
import onnx
import pandas
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from fedmoji.client.keyboard.keyboard import Keyboard
from fedmoji.client.keyboard.owners import Owners, no_messages
from fedmoji.client.readers.scanner import find, scan
from fedmoji.client.words import encoder
from fedmoji.client.words.row import Reweighing
from fedmoji.client.words.spots import counts_before, spots_in, words_before
from fedmoji.client.words.tokenizer import Tokenizer
from fedmoji.common import suggest_onnx
from fedmoji.common.encoders.bert import VERSIONS
from fedmoji.common.encoders.models import opened
from fedmoji.common.onnx_graph import BOOLEAN, FLOAT, INTEGER, Graph
from fedmoji.common.suggest_onnx import text as in_graph
from fedmoji.common.suggest_onnx.tokens import tokens_of
from fedmoji.common.wire import pack
from fedmoji.common.word_list import word_list
from fedmoji.common.words_model import CENTRED, FILE_NAME, Inputs, WordsModel
from fedmoji.server.words.result import WordsResult
from tests.exported import EMPTY, Exported, session_of
from tests.manual import blocks
from tests.people import JANUARY_2025
from tests.queries.suggest import random_model
from tests.words import remove_extra, require_encoder

WORDS = ("happy", "not", "don't", "!", "müde", "спасибо", "爱", "birthday", "the", "withdrawn-from-the-list")
PARTS = [
    *(f" {word} " for word in (*WORDS, "pizza", "never", "Don’t", "बहुत अच्छा", "شكرا", "안녕", "ΟΔΟΣ İyi")),
    *("#HappyBirthday", "MÜDE", "e\u0301", "ラーメンです", "不", "l'", "'", "…", "ﷺ", "𓀀", "ｶ½", "o" * 7, "x" * 99),
    *(
        "😂",
        "❤️",
        "👍🏽",
        "🇧🇷",
        "🇧",
        "👩‍🚀",
        "1️⃣",
        "#️⃣",
        "7",
        "©",
        "©️",
        "☺\ufe0e",
        "\ufe0f",
        "\u200d",
        "\u00ad",
        "\n",
        " ",
    ),
    "what a long day it has been, and it is far from over. " * 3,
]
texts = st.lists(st.sampled_from(PARTS) | st.text(max_size=3), max_size=10).map("".join)
HISTORY = [
    "#HappyBirthday Zoë!! 🎂🎉 don’t cry 😭",
    "😂 not happy about the pizza🍕 👍🏽 спасибо ❤️",
    "Ich bin so MÜDE… 😴 我爱你❤️ 1️⃣ more 🦔",
    "so much to say, and " * 20 + "pizza pizza 🎉",
]


def points(text):
    return np.array(list(map(ord, text)), np.int64)


@pytest.fixture(scope="module")
def model():
    random, keyboard = np.random.default_rng(0), random_model(emoji=("😂", "❤️", "\U0001fbf0", "👍", "🎉", "🎄"))
    inputs = Inputs(encoder="english", words=WORDS, centre=pack(random.normal(0, 0.03, CENTRED)))
    return WordsModel(keyboard=keyboard, inputs=inputs, common=4, weights=pack(random.normal(size=inputs.width * 6)))


@pytest.fixture(scope="module")
def words(model):
    return Reweighing(model)


@pytest.fixture
def folder(model, tmp_path):
    (tmp_path / FILE_NAME).write_bytes(model.encode_file())
    return tmp_path


@pytest.fixture(scope="module")
def file(model, tmp_path_factory):
    require_encoder("english")
    path = tmp_path_factory.mktemp("export") / "keyboard.onnx"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(WordsResult, "stored", model)
        WordsResult.model_construct().to_onnx(path)
    return path


@pytest.fixture(scope="module")
def app(file):
    return Exported(file)


def test_the_file_gives_the_rows_of_a_replay(app, folder, cli):
    times, memory, rows = [JANUARY_2025 + 200_000 * at for at in range(len(HISTORY))], EMPTY, []
    for time, text in zip(times, HISTORY, strict=True):
        typed = []
        for start, _, emoji in find(text):
            rows.append([app.emoji[at] for at in app.ask(memory, typed, time, text=points(text[:start]))[1]])
            typed.append(emoji)
        memory = app.ask(memory, [*typed, -1], time, text=[])[0]
    pandas.DataFrame({"user": "a", "time": times, "text": HISTORY}).to_csv(folder / "typed.csv", index=False)
    worded, wordless = (
        [json.loads(line)["suggested"] for line in outcome.out.splitlines()]
        for more in ([], ["--no-words"])
        for outcome in [cli("suggest", folder, "--replay", folder / "typed.csv", "--json", *more)]
    )
    assert rows == worded != wordless


@settings(max_examples=30)
@given(texts, st.integers(0, 2**32 - 1))
def test_any_message_gets_the_probabilities_of_suggest(app, model, words, text, time):
    owner, begun = Owners.of(no_messages(""), UTC, {}, model.keyboard.tables.layout), scan(text)[0]
    row = owner.row(Keyboard(model.keyboard), time, begun, partial(words.after, text))
    _, _, top, every = app.ask(EMPTY, begun, time, text=points(text))
    expected = [chance for _, chance in row]
    np.testing.assert_allclose([top, [every[app.emoji.index(emoji)] for emoji, _ in row]], [expected] * 2, rtol=2e-3)


@given(texts)
def test_a_replay_reads_what_stood_before_the_cursor(text):
    read = [before for spot in spots_in(text) for before in [spot.before, *[""] * (spot.emoji - 1)]]
    assert read == [words_before(text[:start]) for start, _, _ in find(text)]


@pytest.fixture(scope="module", params=["english", "multilingual"])
def reader(request):
    """The graph up to the encoder, with the commonest pieces, and what cuts the same pieces in Python."""
    require_encoder(request.param)
    pieces, graph = opened(request.param).pieces, Graph("reader")
    pieces = replace(pieces, tokens={piece: token for piece, token in pieces.tokens.items() if token < 40_000})
    has_words, plain = in_graph.words_before(graph.input("text", INTEGER, ["characters"]))
    tokens, (word, count) = tokens_of(plain, pieces, 64), in_graph.nearest_words(plain, word_list().words)
    graph.output("has_words", has_words, BOOLEAN, [])
    for name, value in {"tokens": graph.constant(tokens.kept)[tokens.of_text], "word": word}.items():
        graph.output(name, value, INTEGER, [name])
    graph.output("count", count, FLOAT, ["word"])
    return session_of(onnx.helper.make_model(graph.finished(), **VERSIONS).SerializeToString()), Tokenizer(pieces)


@settings(max_examples=100)
@given(texts)
@example("ﷺ" * 200)
@example("not a " + "happy " * 24)
@example("x" * 100 + " " + "x" * 50)
@example("\u00ad")
def test_the_graph_finds_the_same_words_and_tokens(reader, text):
    (session, tokenizer), before = reader, words_before(text)
    has_words, tokens, words, counts = session.run(None, {"text": points(text)})
    assert has_words == bool(before)
    if before:
        assert tokens.tolist() == tokenizer(before, 64)
        assert {word: counts[words == word].sum() for word in words[counts > 0]} == pytest.approx(counts_before(before))


def test_without_words_before_the_cursor_the_row_is_the_keyboards_own(app, model):
    own = Exported(suggest_onnx.encode(model.keyboard)).ask(EMPTY, [5])[3]
    for text in [], points("pizza 😂 "), [-1, 0xD800, 2**40]:
        np.testing.assert_array_equal(app.ask(EMPTY, [5], text=text)[3], own)


def test_the_encoder_stands_in_a_branch_and_is_credited(file, app):
    graph = onnx.load(file).graph
    assert {"If", "Attention"} & {node.op_type for node in graph.node} == {"If"}
    encoder, words = json.loads(app.about["credits"])
    assert re.search("all-MiniLM-L6-v2 .* Apache-2.0", encoder)
    assert re.search("wordfreq .* CC BY-SA 4.0", words)


def test_suggest_loads_no_second_encoder(cli, folder, monkeypatch):
    english = {"english": require_encoder("english")}
    monkeypatch.setattr(encoder, "loaded", english.__getitem__)
    assert "🎂" in json.loads(cli("suggest", folder, "--text", "happy birthday to you", "--json").out)["for_words"]


def test_only_the_words_need_the_extra(cli, folder, model, monkeypatch):
    remove_extra(monkeypatch)
    export = partial(cli, "export", "onnx", "--run", folder, "--out", folder / "keyboard.onnx")
    assert "fedmoji[words]" in export("--model", "suggest").err
    assert "add --model suggest" in export("--no-words").err
    assert [path.name for path in folder.iterdir()] == [FILE_NAME]
    assert export("--model", "suggest", "--no-words").status == 0
    assert (folder / "keyboard.onnx").read_bytes() == suggest_onnx.encode(model.keyboard)


def test_the_example_of_the_docs_runs(file, monkeypatch, capsys):
    (code,) = blocks("docs/onnx.md", "python")
    monkeypatch.chdir(file.parent)
    exec(code, {})
    assert {"🦔", "🍕"} <= set(capsys.readouterr().out.split())
