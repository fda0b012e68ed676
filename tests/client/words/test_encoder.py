import socket

import numpy as np
import pytest
from safetensors import safe_open
from scipy.special import erf, softmax

from fedmoji.client.words import encoder, session
from fedmoji.common.encoders.models import MODELS, opened
from fedmoji.common.encoders.pieces import MAX_TOKENS
from fedmoji.common.errors import UserError
from fedmoji.common.word_list import word_list
from tests.words import forget_encoder, require_encoder

TEXTS = ["te quiero mucho", "I love you so", "今日はとても疲れた", "", "pizza", "te quiero mucho", "the train is late"]


def plain_forward_pass(ids, name, layers):
    """BERT as its paper gives it, in double precision, from the file as its own library reads it.

    The product rounds the weights to half precision, which is all that separates the two.
    """
    with safe_open(MODELS[name].files("model.safetensors")[0], "numpy") as file:
        weight, table = file.get_tensor, file.get_slice("embeddings.word_embeddings.weight")

        def dense(x, name):
            return x @ weight(f"{name}.weight").T + weight(f"{name}.bias")

        def normed(x, name):
            x = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
            return x * weight(f"{name}.LayerNorm.weight") + weight(f"{name}.LayerNorm.bias")

        x = np.concatenate([table[token : token + 1] for token in ids], dtype=np.float64)
        x += weight("embeddings.position_embeddings.weight")[: len(ids)]
        x = normed(x + weight("embeddings.token_type_embeddings.weight")[0], "embeddings")
        for layer in (f"encoder.layer.{number}" for number in range(layers)):
            parts = (np.hsplit(dense(x, f"{layer}.attention.self.{part}"), 12) for part in ("query", "key", "value"))
            heads = np.hstack([softmax(q @ k.T / np.sqrt(32), axis=1) @ v for q, k, v in zip(*parts, strict=True)])
            x = normed(x + dense(heads, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
            inner = dense(x, f"{layer}.intermediate.dense")
            x = normed(x + dense(inner * (1 + erf(inner / np.sqrt(2))) / 2, f"{layer}.output.dense"), f"{layer}.output")
    return x.mean(axis=0) / np.linalg.norm(x.mean(axis=0))


@pytest.mark.parametrize(("name", "layers"), [("english", 6), ("multilingual", 12)])
def test_the_graph_agrees_with_a_plain_forward_pass(name, layers):
    model, text = require_encoder(name), "Ich bin so müde, спасибо"
    expected = plain_forward_pass(model.token_ids(text), name, layers)
    assert model.encode([text])[0] == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize("name", MODELS)
def test_a_texts_vector_does_not_depend_on_its_batch_to_the_last_bit(name):
    model = require_encoder(name)
    texts = [*TEXTS, *(f"{count} of {word}" for count in range(7) for word in ("us", "them", "it"))]
    np.testing.assert_array_equal(model.encode(texts), np.concatenate([model.encode([text]) for text in texts]))
    assert model.encode([]).shape == (0, 384)


@pytest.mark.parametrize("name", MODELS)
def test_the_tokens_are_those_of_the_publishers_tokenizer(name):
    ours, library = require_encoder(name).token_ids, pytest.importorskip("tokenizers")
    theirs = library.Tokenizer.from_file(str(MODELS[name].files("tokenizer.json")[0]))
    theirs.padding = None
    odd = ["Ça VA?!", "noooooo!!!!!!!!", "ｶﾀｶﾅ ½ ﬁn…", "a▁b\u00adc\u200bd", "𓀀𓀁 x𓀀y", "a" * 101, "한국어 ไทย"]
    texts = [*TEXTS, *odd, *word_list().words[::7]]
    assert [list(each.ids) for each in map(theirs.compile().encode, texts)] == list(map(ours, texts))


def test_a_translation_is_nearer_than_another_sentence():
    require_encoder()
    spanish, english, *_, other = encoder.encode(TEXTS)
    assert spanish @ english > 0.8 > 0.3 > spanish @ other


def test_of_a_long_text_the_end_counts_and_broken_characters_do_not():
    ids = require_encoder().token_ids
    assert ids("rain " * 500 + "pizza \udcff" * 200) == ids("pizza " * (MAX_TOKENS - 2))


def test_the_graph_is_kept_and_a_damaged_or_unwritable_copy_does_no_harm(monkeypatch, tmp_path):
    expected, bert = require_encoder("english").encode(["pizza"]), opened("english")
    (tmp_path / "assets").touch()  # where the folder should be
    monkeypatch.setattr("huggingface_hub.cached_assets_path", lambda _: tmp_path / "assets")
    np.testing.assert_array_equal(encoder.Encoder(bert).encode(["pizza"]), expected)
    (tmp_path / "assets").unlink()
    (tmp_path / "assets").mkdir()
    session._kept(bert).write_bytes(b"cut")
    np.testing.assert_array_equal(encoder.Encoder(bert).encode(["pizza"]), expected)
    monkeypatch.delattr(session, "_built")
    np.testing.assert_array_equal(encoder.Encoder(bert).encode(["pizza"]), expected)


def test_once_the_model_is_here_the_hub_is_not_asked(monkeypatch, capsys):
    require_encoder()
    attempts = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: attempts.append(address) or [])
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *file, **_: attempts.append(file))
    capsys.readouterr()
    assert MODELS["multilingual"].files("config.json")[0].is_file()
    assert (attempts, capsys.readouterr().err) == ([], "")


def test_a_fetch_names_the_publisher_and_a_failure_the_way_out(monkeypatch, capsys):
    hub, asked = pytest.importorskip("huggingface_hub"), []

    def offline(name, _, revision, token):
        asked.append((name.partition("/")[0], len(revision), token))
        raise hub.errors.LocalEntryNotFoundError("offline")

    forget_encoder(monkeypatch)
    monkeypatch.setattr(hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(hub, "hf_hub_download", offline)
    with pytest.raises(UserError, match=r"MiniLM-L12-v2: cannot fetch .* go online once"):
        encoder.encode(["pizza"])
    assert asked == [("sentence-transformers", 40, False)]
    assert "from its publisher, Sentence Transformers" in capsys.readouterr().err


def test_a_damaged_model_is_refused_with_the_way_out(monkeypatch, tmp_path):
    hub = pytest.importorskip("huggingface_hub")
    (tmp_path / "cut").write_text("{")
    forget_encoder(monkeypatch)
    monkeypatch.setattr(hub, "try_to_load_from_cache", lambda *_, **__: str(tmp_path / "cut"))
    with pytest.raises(UserError, match=r"damaged .* delete"):
        encoder.encode(["pizza"])
