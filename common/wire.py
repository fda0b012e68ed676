"""Plain, validated data, and its bytes. Nothing that crosses the network is anything else."""

import hashlib
import operator
from collections.abc import Sized
from typing import Annotated, Self, TypeVar

import msgpack
import numpy as np
from numpy.typing import ArrayLike
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from fedmoji.common.arrays import Floats
from fedmoji.common.names import MAX_NAME

# A bound on every number that a server sends, so that no product of them can overflow.
LARGEST = 1e6
WIDEST = 1e30  # for a user's module, whose inputs have any unit, and whose overflow gives only that phone zeros
MAX_FIELDS = 32
MAX_ITEMS = 2**17

Digest = Annotated[bytes, Field(min_length=32, max_length=32)]
Signature = Annotated[bytes, Field(min_length=64, max_length=64)]
T = TypeVar("T")
Many = Annotated[tuple[T, ...], Field(fail_fast=True)]  # or refusing a list would cost far more than sending it
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME)]


class Wire(BaseModel):
    """No field of one can change: each is a number, text, bytes, a tuple or another of these."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
    __slots__ = ("_encoded",)  # not in `__dict__`, from where a copy with other values would take it along

    def encode(self) -> bytes:
        if (encoded := getattr(self, "_encoded", None)) is None:
            object.__setattr__(self, "_encoded", encoded := bytes(msgpack.packb(self.model_dump())))
        return encoded

    @classmethod
    def decode(cls, body: bytes) -> Self:
        """Raises ValueError for anything but a valid encoding."""
        items = 0

        def counted(container: Sized) -> Sized:
            """One byte can stand for an object of a hundred, so the size of the body is no bound."""
            nonlocal items
            items += 1 + len(container)
            if items > MAX_ITEMS:
                raise ValueError("too many items")
            return container

        limits = {"max_array_len": MAX_ITEMS, "max_map_len": MAX_FIELDS}
        return cls.model_validate(
            msgpack.unpackb(body, use_list=False, list_hook=counted, object_hook=counted, **limits)
        )

    def digest(self) -> bytes:
        return hashlib.sha256(self.encode()).digest()


def ascending(values: tuple[int, ...]) -> tuple[int, ...]:
    """Validates a field that stands for a set, which then has one spelling."""
    if any(map(operator.ge, values, values[1:])):
        raise ValueError("the values must ascend")
    return values


def pack(values: ArrayLike) -> bytes:
    """Numbers as a `Packed` field."""
    return np.asarray(values, "<f4").tobytes()


def unpack(packed: bytes) -> Floats:
    return np.frombuffer(packed, "<f4").astype(np.float64)


def _bounded(packed: bytes, largest: float = LARGEST) -> bytes:
    if not (np.abs(np.frombuffer(packed, "<f4")) <= largest).all():
        raise ValueError("a number is not finite, or too large")
    return packed


Packed = Annotated[bytes, AfterValidator(_bounded)]
Wide = Annotated[bytes, AfterValidator(lambda packed: _bounded(packed, WIDEST))]
