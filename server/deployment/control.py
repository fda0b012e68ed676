"""The server's end of the socket that a run drives it by.

It is a Unix socket in the server's folder, so only the folder's owner can start a run. A run lasts as long
as its connection, so one that was killed leaves nothing to clear away. Calls and answers are MessagePack.
"""

import asyncio
import contextlib
import secrets
from typing import Any

import msgpack
from flwr.proto.message_pb2 import Message as ProtoMessage

from fedmoji.server.deployment.relay import Relay

_CHUNK = 1 << 20


async def serve_run(relay: Relay, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    # A server that is stopping cancels this, and asyncio would print that as a failure.
    with contextlib.closing(writer), contextlib.suppress(ConnectionError, asyncio.CancelledError):
        if relay.running:
            writer.write(msgpack.packb(None))
            return
        with relay.run():
            writer.write(msgpack.packb(1 + secrets.randbits(62)))
            calls = msgpack.Unpacker(max_buffer_size=0)
            while chunk := await reader.read(_CHUNK):
                calls.feed(chunk)
                for verb, items in calls:
                    writer.write(msgpack.packb(_answer(relay, verb, items)))
                    await writer.drain()


async def serve_status(relay: Relay, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """On a socket of its own, which answers while a run holds the other."""
    with contextlib.closing(writer):
        writer.write(msgpack.packb([relay.running, relay.nodes()]))


def _answer(relay: Relay, verb: str, items: list[bytes]) -> list[Any]:
    if verb == "push":
        return [relay.push(ProtoMessage.FromString(item)) for item in items]
    return relay.nodes() if verb == "nodes" else relay.pull()
