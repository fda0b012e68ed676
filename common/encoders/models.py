"""The two encoders, as their publisher's files define them."""

import json
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from fedmoji.common.encoders.pieces import Pieces, pieces_of
from fedmoji.common.encoders.published import Published, mapped
from fedmoji.common.errors import UserError

if TYPE_CHECKING:
    from fedmoji.common.choices import EncoderName

# The shipped vectors, and every stored model of words, lie in the space of these weights.
MODELS: dict["EncoderName", Published] = {
    "english": Published(
        "Sentence Transformers",
        "sentence-transformers/all-MiniLM-L6-v2",
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        "Apache-2.0",
        megabytes=90,
    ),
    "multilingual": Published(
        "Sentence Transformers",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        "Apache-2.0",
        megabytes=480,
    ),
}
EXTRA = ("huggingface_hub", "onnxruntime")


@dataclass(frozen=True, eq=False)
class Bert:
    """The weights, named as Hugging Face's BertModel names them, and the settings that their shapes do not tell."""

    published: Published
    pieces: Pieces
    weights: dict[str, np.ndarray]
    layers: int
    heads: int
    epsilon: float

    @property
    def width(self) -> int:
        return len(self.weights["embeddings.LayerNorm.bias"])

    def embeddings(self, tokens: np.ndarray) -> np.ndarray:
        """In half precision, as an exported keyboard stores them."""
        return np.asarray(self.weights["embeddings.word_embeddings.weight"][tokens], np.float16)


def opened(name: "EncoderName") -> Bert:
    """Fetches it, if it is not here yet."""
    if missing := [package for package in EXTRA if not find_spec(package)]:
        raise UserError(
            f"the text encoder needs the extra fedmoji[words], and {missing[0]} is not installed; "
            'run `pip install ".[words]"` in the checkout'
        )
    config, tokens, weights = MODELS[name].files("config.json", "tokenizer.json", "model.safetensors")
    try:
        settings = json.loads(config.read_bytes())
        return Bert(
            MODELS[name],
            pieces_of(json.loads(tokens.read_bytes())),
            mapped(weights),
            *(settings[key] for key in ("num_hidden_layers", "num_attention_heads", "layer_norm_eps")),
        )
    except (OSError, LookupError, TypeError, ValueError) as error:
        raise UserError(
            f"{weights.parents[2]}: the model here is damaged ({error}); delete this folder to fetch it again"
        ) from None
