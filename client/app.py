"""The Flower ClientApp, the same on every engine: one kind of message, with one field of bytes."""

from collections.abc import Callable

from flwr.app import Context, Error, Message
from flwr.clientapp import ClientApp
from flwr.common.constant import ErrorCode

from fedmoji.common.flower_records import held_in, holding


def client_app(handle: Callable[[bytes, Context], bytes | None]) -> ClientApp:
    """`handle` passes the bytes to the engine's `Node`. It gives None where a simulated node is away."""
    app = ClientApp()

    @app.query()
    def query(message: Message, context: Context) -> Message:
        reply = handle(held_in(message.content) or b"", context)
        if reply is None:
            return Message(Error(ErrorCode.NODE_UNAVAILABLE), reply_to=message)
        return Message(holding(reply), reply_to=message)

    return app
