"""The Flower ClientApp, the same on every engine: one kind of message, with one field of bytes."""

from collections.abc import Callable

from flwr.app import ConfigRecord, Context, Error, Message, RecordDict
from flwr.clientapp import ClientApp
from flwr.common.constant import ErrorCode

from fedmoji.common.protocol import FIELD, RECORD


def client_app(handle: Callable[[bytes, Context], bytes | None]) -> ClientApp:
    """`handle` passes the bytes to the engine's `Node`. It gives None where a simulated node is away."""
    app = ClientApp()

    @app.query()
    def query(message: Message, context: Context) -> Message:
        body = message.content.config_records.get(RECORD, ConfigRecord()).get(FIELD)
        reply = handle(body if isinstance(body, bytes) else b"", context)
        if reply is None:
            return Message(Error(ErrorCode.NODE_UNAVAILABLE), reply_to=message)
        return Message(RecordDict({RECORD: ConfigRecord({FIELD: reply})}), reply_to=message)

    return app
