"""Text in any of 50 languages as unit vectors, by a frozen public encoder that runs on this machine."""

import json
import os
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from fedmoji.client.words.published import Published, mapped
from fedmoji.common.arrays import Floats
from fedmoji.common.errors import UserError

if TYPE_CHECKING:
    from onnx import ModelProto

# The shipped vectors lie in the space of exactly these weights.
MODEL = Published(
    "Sentence Transformers",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    megabytes=480,
)
DIMENSIONS = 384
LAYERS = 12
MAX_TOKENS = 128  # what the model was made for
_BATCH_TOKENS = 512  # enough to keep the multiplications busy, and few enough to stay in the processor's cache
_EXTRA = ("huggingface_hub", "onnxruntime", "tokenizers")


def encode(texts: Sequence[str], layers: int = LAYERS) -> Floats:
    """One row for each text, which no other text affects. Of a long text the end counts: it was typed last.

    Fewer `layers` are quicker in proportion, and give vectors of another space.
    """
    return loaded().encode(texts, layers)


def installed() -> bool:
    """Whether the extra `words` is. The model may still have to be fetched."""
    return all(map(find_spec, _EXTRA))


@cache
def loaded() -> "Encoder":
    if missing := [package for package in _EXTRA if not find_spec(package)]:
        raise UserError(
            f"the text encoder needs the extra fedmoji[words], and {missing[0]} is not installed; "
            'run `pip install ".[words]"` in the checkout'
        )
    return Encoder(MODEL)


class Encoder:
    """Tokens, their embeddings, and the graph that takes those to a vector."""

    def __init__(self, model: Published) -> None:
        from tokenizers import Tokenizer, Truncation

        from fedmoji.client.words.bert import Bert

        config, tokens, weights = model.files("config.json", "tokenizer.json", "model.safetensors")
        try:
            settings = json.loads(config.read_bytes())
            self.bert = Bert(mapped(weights), settings["num_attention_heads"], settings["layer_norm_eps"])
            tokenizer = Tokenizer.from_file(str(tokens))
        except Exception as error:  # `tokenizers` raises nothing narrower
            raise UserError(
                f"{weights.parents[2]}: the model here is damaged ({error}); delete this folder to fetch it again"
            ) from None
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=MAX_TOKENS, direction="left")
        self._tokenizer = tokenizer.compile()
        self.embeddings = self.bert.weights["embeddings.word_embeddings.weight"]  # a row for each token id
        self._sessions: dict[int, Any] = {}

    def token_ids(self, text: str) -> list[int]:
        # Half a surrogate pair, as a file or a terminal may give, is no UTF-8.
        return list(self._tokenizer.encode(text.encode(errors="ignore").decode(), encode_special_tokens=True).ids)

    def graph(self, layers: int) -> "ModelProto":
        from fedmoji.client.words.bert import graph

        return graph(self.bert, layers)

    def encode(self, texts: Sequence[str], layers: int) -> Floats:
        from fedmoji.client.words.bert import INPUT

        places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        ids = [self.token_ids(text) for text in places]
        of_length = defaultdict(list)
        for place, tokens in enumerate(ids):
            of_length[len(tokens)].append(place)
        rows = np.empty((len(ids), self.embeddings.shape[1]))
        for length, alike in of_length.items():
            step = _BATCH_TOKENS // length
            for start in range(0, len(alike), step):
                batch = alike[start : start + step]
                embedded = self.embeddings[np.array([ids[place] for place in batch])]
                rows[batch] = self._session(layers).run(None, {INPUT: embedded})[0]
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        return rows[[places[text] for text in texts]]

    def _session(self, layers: int) -> Any:
        if layers not in self._sessions:
            os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import
            import onnxruntime

            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1  # a message is too short to share out
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # it is fused already
            content = self.graph(layers).SerializeToString()
            self._sessions[layers] = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
        return self._sessions[layers]
