"""Every byte that the server received, as MessagePack: a header, then `[node, body]` for each reply."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from types import SimpleNamespace
from typing import BinaryIO

import msgpack

from fedmoji.common.errors import UserError

_TITLE, FORMAT = "fedmoji transcript", 1
_LONGEST = 2**28  # bytes of a reply, in any release


def begin(record: BinaryIO) -> None:
    record.write(msgpack.packb({_TITLE: FORMAT}))


def is_transcript(head: bytes) -> bool:
    return head.startswith(msgpack.packb({_TITLE: FORMAT})[:-1])


def append(record: BinaryIO, node: int, body: bytes) -> None:
    record.write(msgpack.packb((node, body)))


def read(path: str | PathLike[str]) -> Iterator[tuple[int, SimpleNamespace]]:
    """Of any release. A reply has its `kind`, such as "Report", and its fields. A garbled one has its `body`."""
    with Path(path).open("rb") as record:
        entries = msgpack.Unpacker(record, max_buffer_size=_LONGEST)
        try:
            if next(entries, None) != {_TITLE: FORMAT}:
                raise ValueError("another header")
            for node, body in entries:
                yield node, _reply(body)
            if entries.tell() != Path(path).stat().st_size:
                raise ValueError("cut short")
        except (ValueError, TypeError, msgpack.UnpackException):
            raise UserError(f"{path}: this is not a whole fedmoji transcript") from None


def _reply(body: bytes) -> SimpleNamespace:
    try:
        _, kind, fields = msgpack.unpackb(body)
        return SimpleNamespace(
            kind=kind, **vars(msgpack.unpackb(fields, object_hook=lambda each: SimpleNamespace(**each)))
        )
    except (ValueError, TypeError):
        return SimpleNamespace(kind="garbled", body=body)
