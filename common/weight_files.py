"""What the stored models and vectors share, as safetensors files."""

import json

import numpy as np
from safetensors.numpy import load

from fedmoji.common.errors import UserError

LARGEST = 1e12


def opened_model(content: bytes, source: object, newest: int) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """Its arrays and its metadata, if its format is at most `newest`."""
    arrays, about = load(content), metadata(content)
    if int(about["format"]) > newest:
        raise UserError(f"{source}: this model is from a newer fedmoji; upgrade to open it")
    return arrays, about


def are_weights(values: np.ndarray, largest: float = LARGEST) -> bool:
    """As fedmoji stores them. Larger ones come from no training, and could overflow."""
    return values.dtype == np.float32 and bool((np.abs(values) <= largest).all())


def metadata(content: bytes) -> dict[str, str]:
    """Of a safetensors file, which the library reads only from a path."""
    return dict(json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])["__metadata__"])
