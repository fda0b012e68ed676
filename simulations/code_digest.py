"""Tells whether a user's function is still the one that a stopped simulation was begun with."""

import hashlib
import inspect
import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType
from typing import Any

import numpy as np


def code_digest(code: Callable[..., Any]) -> str:
    """Of its instructions, and of the plain values and neighbouring functions that it names.

    Of a module it has the class's source. Other objects, files and libraries that it uses count by their type alone.
    """
    seen, home = set[int](), getattr(getattr(code, "func", code), "__module__", None)

    def described(value: object) -> object:
        match value:
            case np.ndarray() | np.generic() if value.dtype != object:
                return [str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
            case set() | frozenset() | range():
                return repr(value) if isinstance(value, range) else sorted(map(repr, value))
            case partial():
                return [value.func, value.args, value.keywords]
            case CodeType():
                return [value.co_code.hex(), value.co_names, value.co_consts]
            case FunctionType() if value.__module__ == home and id(value) not in seen:
                seen.add(id(value))
                return [value.__code__, *(each for each in _named(value) if id(each) not in seen)]
        return type(value).__name__

    text = ""
    with suppress(OSError, TypeError):  # there is no source
        text += "" if inspect.isfunction(code) else inspect.getsource(code if inspect.isroutine(code) else type(code))
    with suppress(ValueError, RecursionError):  # a value that holds itself
        text += json.dumps(code, default=described, skipkeys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def _named(function: FunctionType) -> list[object]:
    named = [function.__globals__[name] for name in sorted(_names(function.__code__) & function.__globals__.keys())]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # it has no value yet
            named.append(cell.cell_contents)
    return [*named, function.__defaults__, function.__kwdefaults__]


def _names(code: CodeType) -> set[str]:
    """With those of the comprehensions and functions inside it."""
    return set(code.co_names).union(*(_names(each) for each in code.co_consts if isinstance(each, CodeType)))
