"""The exported model, used as an app would use it: with docs/onnx.md and the file's metadata alone."""

import json
import math
import os
import statistics
from collections import Counter
from itertools import pairwise

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedmoji.client.features import inputs
from fedmoji.client.history import histories_of
from fedmoji.client.messages import Messages
from fedmoji.client.readers.scanner import scan
from fedmoji.common import features
from fedmoji.common.arrays import offsets
from fedmoji.common.trait_model import FILE_NAME
from tests.plain_network import stored_model

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
onnxruntime = pytest.importorskip("onnxruntime")

TEXT = None
CLASSES = ("Frau", "Mann", "无")
PIECES = [
    "😂",
    "😂",
    "😭",
    "👍🏽",
    "❤",
    "❤️",
    "🇫🇷",
    "👩🏿‍💻",
    "👨‍👩‍👧",
    "1️⃣",
    "🍕",
    " ",
    "\n",
    "\u200b",
    "hi",
    "!",
    "©",
    "7 ",
]
histories = st.lists(st.lists(st.sampled_from(PIECES), min_size=1, max_size=7).map("".join), max_size=8)


def tokens(text, vocabulary):
    """The page's section "Emoji in a message"."""

    def bare(sequence):
        return "".join(c for c in sequence if c != "\ufe0f" and not "\U0001f3fb" <= c <= "\U0001f3ff")

    canonical = {bare(sequence): sequence for sequence in vocabulary if sequence not in ("©️", "®️", "™️")}
    rest, found = bare(text), []
    while rest:
        size = next((size for size in range(min(len(rest), 12), 0, -1) if rest[:size] in canonical), 0)
        if size:
            found.append(canonical[rest[:size]])
        elif not rest[0].isspace() and not "\u200b" <= rest[0] <= "\u200f":
            found.append(TEXT)
        rest = rest[size or 1 :]
    return found


def by_the_page(texts, about):
    names, positive, negative = (json.loads(about[key]) for key in ("features", "positive", "negative"))
    vocabulary = names[9:-12]
    messages = [found for text in texts if any(found := tokens(text, vocabulary))]
    if not messages:
        return [0.0] * len(names)
    typed = [[token for token in message if token] for message in messages]
    lengths, counts = list(map(len, typed)), Counter(sequence for some in typed for sequence in some)

    def share(holds):
        return sum(map(bool, map(holds, messages))) / len(messages)

    def apart(message):
        places = [place for place, token in enumerate(message) if token]
        return TEXT in message[places[0] : places[-1]]

    frequency = [
        len(messages) / len(texts),
        *(1 - n**-0.5 for n in (statistics.mean(lengths), max(lengths), statistics.median(lengths))),
        share(lambda message: TEXT not in message),
        share(lambda message: TEXT in message and len(message) - message.count(TEXT) == 1),
        share(apart),
        share(lambda message: any(a and b for a, b in pairwise(message))),
        share(lambda message: any(a and a == b for a, b in pairwise(message))),
    ]
    sentiment = [
        sum(counts[sequence] for sequence in positive) / counts.total(),
        sum(counts[sequence] for sequence in negative) / counts.total(),
        share(set(positive).intersection),
        share(set(negative).intersection),
        share(lambda message: set(positive) & set(message) and set(negative) & set(message)),
    ]
    length = math.sqrt(sum(math.sqrt(count) for count in counts.values()))
    return [
        *(0.2 * math.sqrt(value) for value in frequency),
        *(counts[sequence] ** 0.25 / length for sequence in vocabulary),
        *(0.2 * math.sqrt(value) for value in sentiment),
        *(0.3 * max(0, 1 - abs(max(math.log2(frequency[0]), -9) - (1.5 * k - 9)) / 1.5) for k in range(7)),
    ]


def by_the_product(texts):
    scanned = [scan(text) for text in texts]
    zeros = np.zeros(len(texts), int)
    messages = Messages(
        ("me",),
        zeros,
        zeros,
        np.array([pattern for _, pattern in scanned], int),
        offsets(np.array([len(emoji) for emoji, _ in scanned], int)),
        np.array([index for emoji, _ in scanned for index in emoji], int),
    )
    return inputs(histories_of(messages))


@pytest.fixture(scope="module", params=[0, 8], ids=["linear", "hidden layer"])
def exported(request, cli, tmp_path_factory):
    run, model = tmp_path_factory.mktemp("run"), stored_model(CLASSES, request.param, "Not private.")
    (run / FILE_NAME).write_bytes(model.encode())
    assert "Not private." in cli("export", "onnx", "--run", run, "--out", run / "trait.onnx").err
    onnx.checker.check_model(run / "trait.onnx", full_check=True)
    return model, onnxruntime.InferenceSession(run / "trait.onnx")


@given(st.lists(histories, min_size=1, max_size=3))
def test_an_app_that_follows_the_page_gets_the_products_probabilities(exported, phones):
    model, session = exported
    rows = np.array([by_the_page(texts, session.get_modelmeta().custom_metadata_map) for texts in phones])
    (probabilities,) = session.run(["probabilities"], {"features": rows.astype(np.float32)})
    for texts, row, predicted in zip(phones, rows, probabilities, strict=True):
        np.testing.assert_allclose(row, by_the_product(texts).toarray()[0], atol=1e-7)
        np.testing.assert_allclose(predicted, model.probabilities(by_the_product(texts))[0], atol=1e-5)


def test_a_known_row():
    row = by_the_product(["see you", "ha 😂😂", "😭", "ok 👍🏽 but 😭"]).toarray()[0]
    assert row[:9] == pytest.approx([0.1732, 0.0950, 0.1082, 0.1082, 0.1155, 0, 0.1155, 0.1155, 0.1155], abs=5e-5)
    shares = {sequence: row[features.NAMES.index(sequence)] for sequence in "😂😭👍"}
    assert shares == pytest.approx({"😂": 0.6078, "😭": 0.6078, "👍": 0.5111}, abs=5e-5)
    assert row[-7:] == pytest.approx([0, 0, 0, 0, 0, 0.0830, 0.2170], abs=5e-5)
    assert row[-12:-7] == pytest.approx([0.1549, 0.1265, 0.1633, 0.1633, 0.1155], abs=5e-5)


def test_the_file_names_its_classes_and_carries_the_runs_remark(exported):
    about = exported[1].get_modelmeta().custom_metadata_map
    assert (about["format"], tuple(json.loads(about["classes"])), about["remark"]) == ("1", CLASSES, "Not private.")
