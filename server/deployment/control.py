"""The server's end of the socket that `fedmoji run` drives it by.

It is a Unix socket in the server's folder, so only the folder's owner can start a run. A run lasts as long
as its connection, so a killed `fedmoji run` leaves nothing to clear away. Calls and answers are MessagePack.
"""

import asyncio
import contextlib
from typing import Any

import msgpack
from flwr.common.serde import message_from_proto, message_to_proto
from flwr.proto.message_pb2 import Message as ProtoMessage
from flwr.serverapp import Grid

from fedmoji.server.deployment.relay import Relay

_CHUNK = 1 << 20


async def serve_run(relay: Relay, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    # A server that is stopping cancels this, and asyncio would print that as a failure.
    with contextlib.closing(writer), contextlib.suppress(ConnectionError, asyncio.CancelledError):
        if relay.running:
            writer.write(msgpack.packb(None))
            return
        with relay.run() as grid:
            writer.write(msgpack.packb(grid.run.run_id))
            calls = msgpack.Unpacker(max_buffer_size=0)
            while chunk := await reader.read(_CHUNK):
                calls.feed(chunk)
                for verb, items in calls:
                    writer.write(msgpack.packb(_answer(relay, grid, verb, items)))
                    await writer.drain()


def _answer(relay: Relay, grid: Grid, verb: str, items: list[Any]) -> list[Any]:
    if verb == "nodes":
        return list(grid.get_node_ids())
    if verb == "pull":
        return [message_to_proto(reply).SerializeToString() for reply in grid.pull_messages(items)]
    messages = [message_from_proto(ProtoMessage.FromString(item)) for item in items]
    ids = list(grid.push_messages(messages))
    relay.wake(message.metadata.dst_node_id for message in messages)
    return ids
