"""Text as unit vectors, by all-MiniLM-L6-v2 on this machine. The model is fetched once; no text is sent."""

import os
import sys
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from fedmoji.common.arrays import Floats
from fedmoji.common.errors import UserError

MODEL = "Xenova/all-MiniLM-L6-v2"  # the ONNX build of sentence-transformers/all-MiniLM-L6-v2
# The shipped vectors lie in the space of exactly these weights.
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
DIMENSIONS = 384
_MAX_TOKENS = 256  # what the model was made for


def encode(texts: Sequence[str]) -> Floats:
    """One row for each text. Of a text longer than the model reads, the end counts: it was typed last."""
    tokenizer, session = _model()
    rows = np.empty((len(texts), DIMENSIONS))
    for row, text in zip(rows, texts, strict=True):
        ids = np.array([tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        row[:] = session.run(None, inputs)[0][0].mean(axis=0)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@cache
def _model() -> tuple[Any, Any]:
    # Both libraries report on their use by default, and read these switches when they are imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    try:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        tokenizer, weights = Tokenizer.from_file(_fetch("tokenizer.json")), _fetch("onnx/model.onnx")
    except ImportError as error:
        raise UserError(
            f"words need the extra fedmoji[words], and {error.name} is not installed; "
            'run `pip install ".[words]"` in the checkout'
        ) from None
    tokenizer.padding = None
    tokenizer.truncation = Truncation(max_length=_MAX_TOKENS, direction="left")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a message is too short to share out
    session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
    return tokenizer.compile(), session


def _fetch(file: str) -> str:
    import huggingface_hub

    # Asking the hub again would tell it each time that someone is typing.
    cached = huggingface_hub.try_to_load_from_cache(MODEL, file, revision=REVISION)
    if isinstance(cached, str):
        return cached
    print(f"Fetching {file} of {MODEL} from Hugging Face (90 MB in all, once)", file=sys.stderr)
    try:
        return huggingface_hub.hf_hub_download(MODEL, file, revision=REVISION, token=False)
    except (OSError, huggingface_hub.errors.HfHubHTTPError) as error:
        raise UserError(
            f"{MODEL}: cannot fetch {file} from Hugging Face ({type(error).__name__}); go online once, "
            "or set HF_HOME to a copy of the cache of a machine that has the model"
        ) from None
