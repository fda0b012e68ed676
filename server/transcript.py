"""Every byte that the server received, as MessagePack: a header, then `[node, body]` for each reply."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import msgpack

from fedmoji.common import protocol
from fedmoji.common.wire import Wire

HEADER = {"fedmoji transcript": 1}


def begin(record: BinaryIO) -> None:
    record.write(msgpack.packb(HEADER))


def is_transcript(head: bytes) -> bool:
    return head.startswith(msgpack.packb(HEADER)[:-1])


def append(record: BinaryIO, node: int, body: bytes) -> None:
    record.write(msgpack.packb((node, body)))


def read(path: Path) -> Iterator[tuple[int, Wire]]:
    with path.open("rb") as record:
        entries = msgpack.Unpacker(record, max_buffer_size=2 * protocol.MAX_BYTES)
        if next(entries, None) != HEADER:
            raise ValueError(f"{path} is not a fedmoji transcript")
        for node, body in entries:
            yield node, protocol.decode(body)
