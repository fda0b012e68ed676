"""Text as unit vectors, by a frozen public encoder that runs on this machine."""

import json
import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from fedmoji.client.words.published import Published, mapped
from fedmoji.common.arrays import Floats
from fedmoji.common.errors import UserError
from fedmoji.common.progress import Progress, silent
from fedmoji.common.vectors import unit

if TYPE_CHECKING:
    from onnx import ModelProto

    from fedmoji.common.choices import EncoderName

# The shipped vectors, and every stored model of words, lie in the space of exactly these weights.
MODELS: dict["EncoderName", Published] = {
    "english": Published(
        "Sentence Transformers",
        "sentence-transformers/all-MiniLM-L6-v2",
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        megabytes=90,
    ),
    "multilingual": Published(
        "Sentence Transformers",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        megabytes=480,
    ),
}
MAX_TOKENS = 128  # what the model was made for
_BATCH_TOKENS = 512  # enough to keep the multiplications busy, and few enough to stay in the processor's cache
_EXTRA = ("huggingface_hub", "onnxruntime", "tokenizers")


def encode(texts: Sequence[str]) -> Floats:
    """In any of 50 languages."""
    return loaded("multilingual").encode(texts)


def installed() -> bool:
    """Whether the extra `words` is. The model may still have to be fetched."""
    return all(map(find_spec, _EXTRA))


@cache
def loaded(name: "EncoderName") -> "Encoder":
    if missing := [package for package in _EXTRA if not find_spec(package)]:
        raise UserError(
            f"the text encoder needs the extra fedmoji[words], and {missing[0]} is not installed; "
            'run `pip install ".[words]"` in the checkout'
        )
    return Encoder(MODELS[name])


class Encoder:
    """Tokens, their embeddings, and the graph that takes those to a vector."""

    def __init__(self, model: Published) -> None:
        from tokenizers import Tokenizer, Truncation

        from fedmoji.client.words.bert import Bert

        config, tokens, weights = model.files("config.json", "tokenizer.json", "model.safetensors")
        try:
            settings = json.loads(config.read_bytes())
            self.bert = Bert(
                mapped(weights),
                *(settings[key] for key in ("num_hidden_layers", "num_attention_heads", "layer_norm_eps")),
            )
            tokenizer = Tokenizer.from_file(str(tokens))
        except Exception as error:  # `tokenizers` raises nothing narrower
            raise UserError(
                f"{weights.parents[2]}: the model here is damaged ({error}); delete this folder to fetch it again"
            ) from None
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=MAX_TOKENS, direction="left")
        self._tokenizer = tokenizer.compile()
        self.embeddings = self.bert.weights["embeddings.word_embeddings.weight"]  # a row for each token id

    def token_ids(self, text: str) -> list[int]:
        # Half a surrogate pair, as a file or a terminal may give, is no UTF-8.
        return list(self._tokenizer.encode(text.encode(errors="ignore").decode(), encode_special_tokens=True).ids)

    def graph(self) -> "ModelProto":
        from fedmoji.client.words.bert import graph

        return graph(self.bert)

    def encode(self, texts: Sequence[str], progress: Progress = silent) -> Floats:
        """One row for each text. Of a long text the end counts: it was typed last.

        No other text affects a row, to the last bit: a batch has no padding, and no operator works across its texts.
        """
        from fedmoji.client.words.bert import INPUT

        places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        ids, of_length = [np.array(self.token_ids(text), np.int32) for text in places], defaultdict(list)
        for place, tokens in enumerate(ids):
            of_length[len(tokens)].append(place)
        batches = [
            alike[start : start + _BATCH_TOKENS // length]
            for length, alike in of_length.items()
            for start in range(0, len(alike), _BATCH_TOKENS // length)
        ]
        rows, session = np.empty((len(ids), self.embeddings.shape[1]), np.float32), self._session

        def work(batch: list[int]) -> None:
            rows[batch] = session.run(None, {INPUT: self.embeddings[np.array([ids[place] for place in batch])]})[0]

        pool = ThreadPoolExecutor(os.cpu_count())
        try:
            for done, _ in enumerate((pool.map if len(batches) > 1 else map)(work, batches), 1):
                progress("Encoding the words", done, len(batches))
        finally:
            pool.shutdown(cancel_futures=True)
        return unit(rows.astype(float))[[places[text] for text in texts]]

    @cached_property
    def _session(self) -> Any:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a message is too short to share out
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # it is fused already
        return onnxruntime.InferenceSession(
            self.graph().SerializeToString(), options, providers=["CPUExecutionProvider"]
        )
