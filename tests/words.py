"""For tests with and without the extra `words`."""

import sys
from functools import cache

import pytest

from fedmoji.client.words import encoder, search
from fedmoji.common.errors import UserError


def require_encoder(name="multilingual"):
    try:
        return encoder.loaded(name)
    except UserError as error:
        pytest.skip(f"the text encoder cannot be had: {error}")


def forget_encoder(monkeypatch):
    monkeypatch.setattr(encoder, "loaded", getattr(encoder.loaded, "__wrapped__", encoder.loaded))
    monkeypatch.setattr(search, "_can_load", cache(search._can_load.__wrapped__))


def remove_extra(monkeypatch):
    forget_encoder(monkeypatch)
    for package in ("onnxruntime", "huggingface_hub"):
        monkeypatch.setitem(sys.modules, package, None)
