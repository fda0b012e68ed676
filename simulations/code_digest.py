"""Tells whether a user's function is still the one that a stopped simulation was begun with."""

import hashlib
import inspect
import json
from collections.abc import Callable
from contextlib import suppress
from types import CodeType
from typing import Any

import numpy as np


def code_digest(code: Callable[..., Any]) -> str:
    """Of its source, where that can be had, and of the plain values and neighbouring functions that it names."""
    seen = set[int]()

    def described(value: object) -> object:
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        if isinstance(value, set | frozenset):
            return sorted(map(repr, value))
        if not (inspect.isfunction(value) and value.__module__ == code.__module__) or id(value) in seen:
            return type(value).__name__
        seen.add(id(value))
        named = [value.__globals__[name] for name in sorted(_names(value.__code__) & value.__globals__.keys())]
        named += [*inspect.getclosurevars(value).nonlocals.values(), value.__defaults__, value.__kwdefaults__]
        return [_source(value), *(each for each in named if id(each) not in seen)]

    text = _source(code if inspect.isroutine(code) else type(code))
    with suppress(ValueError):  # a value that holds itself
        text += json.dumps(code, default=described, skipkeys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def _names(code: CodeType) -> set[str]:
    """With those of the comprehensions and functions inside it."""
    return set(code.co_names).union(*(_names(each) for each in code.co_consts if isinstance(each, CodeType)))


def _source(code: Callable[..., Any]) -> str:
    try:
        return inspect.getsource(code)
    except (OSError, TypeError):
        return ""
