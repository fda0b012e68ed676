"""For tests with and without the extra `words`."""

import sys

import pytest

from fedmoji.client.words import encoder
from fedmoji.common.errors import UserError


def require_encoder():
    try:
        encoder.encode(["hello"])
    except UserError as error:
        pytest.skip(f"the text encoder cannot be had: {error}")


def remove_extra(monkeypatch):
    monkeypatch.setattr(encoder, "_model", encoder._model.__wrapped__)
    for package in ("onnxruntime", "tokenizers", "huggingface_hub"):
        monkeypatch.setitem(sys.modules, package, None)
