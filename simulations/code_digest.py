"""Tells whether a user's function is still the one that a stopped simulation was begun with."""

import hashlib
import inspect
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, time, timedelta
from enum import Enum
from functools import partial
from itertools import chain, count
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, NoneType
from typing import Any

import numpy as np

_PLAIN = NoneType, int, float, str, bytes, range, date, time, timedelta, PurePath, Enum
_DEEPEST = 100  # well within what Python can recurse


def code_digest(code: Callable[..., Any]) -> str:
    """Of its instructions, and of the plain values and neighbouring functions, classes and objects that it names.

    Of a module, another callable object or a method's object it has the class's source and the plain attributes. Other
    objects, files and libraries that it uses count by their type alone.
    """
    called = code.func if isinstance(code, partial) else code
    owner = called.__self__ if isinstance(called, MethodType) else called
    within, numbers, home = dict[int, int](), count(), getattr(called, "__module__", None)

    def described(value: object, depth: int = 0) -> object:
        match value:
            case np.ndarray() | np.generic() if value.dtype != object:
                return [str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
            case _ if isinstance(value, _PLAIN):
                return repr(value)
            case re.Pattern():
                return [repr(value.pattern), value.flags]
            case set() | frozenset():
                return sorted(map(repr, value))
            case _ if id(value) in within:
                return ["again", within[id(value)]]
        within[id(value)] = next(numbers)
        parts = [described(each, depth + 1) for each in parts_of(value)] if depth < _DEEPEST else []
        if not isinstance(value, FunctionType | type):  # each is described once, however many others use it
            del within[id(value)]
        return [type(value).__name__, parts]

    def parts_of(value: object) -> Iterable[object]:
        match value:
            case list() | tuple():
                return value
            case dict():
                return chain.from_iterable(value.items())
            case partial():
                return value.func, value.args, value.keywords
            case MethodType():
                return value.__func__, value.__self__
            case CodeType():
                return value.co_code, value.co_names, value.co_consts
            case FunctionType():
                return [value.__code__, *_named(value)] if value.__module__ == home else ()
            case type():
                return [dict(vars(value)), value.__bases__] if value.__module__ == home else ()
        if value is owner or type(value).__module__ == home:
            return [type(value), getattr(value, "__dict__", None)]
        return [inspect.getattr_static(value, "__wrapped__", None)]  # as under `functools.cache`

    text = ""
    with suppress(OSError, TypeError):  # there is no source
        text += "" if inspect.isroutine(owner) else inspect.getsource(owner if inspect.isclass(owner) else type(owner))
    return hashlib.sha256(f"{text}{described(code)}".encode()).hexdigest()


def _named(function: FunctionType) -> list[object]:
    named = [function.__globals__[name] for name in sorted(_names(function.__code__) & function.__globals__.keys())]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # it has no value yet
            named.append(cell.cell_contents)
    return [*named, function.__defaults__, function.__kwdefaults__]


def _names(code: CodeType) -> set[str]:
    """With those of the comprehensions and functions inside it."""
    return set(code.co_names).union(*(_names(each) for each in code.co_consts if isinstance(each, CodeType)))
