"""A SuperNode's loop, around the `ClientApp` that is installed here.

Flower's own SuperNode downloads the server's app bundle, runs it in a new process for each message, and
sends the text of its exceptions back. This one has no code to ask for a bundle, and opens no port.
"""

import contextlib
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from http import HTTPStatus

import httpx
from cryptography.hazmat.primitives.asymmetric import ec
from flwr.app import Context, Error, Message, RecordDict
from flwr.clientapp import ClientApp
from flwr.common.constant import ErrorCode
from flwr.proto.node_pb2 import Node

from fedmoji.client.deployment.connection import Connection
from fedmoji.common.deployment.invitation import Invitation
from fedmoji.common.deployment.transport import HOLD_HEARTBEAT
from fedmoji.common.errors import UserError

_RETRY = 1.0
_LEAST_TURN = 0.02  # seconds, which bounds how fast a server can make a node work


def attend(
    invitation: Invitation,
    key: ec.EllipticCurvePrivateKey,
    app_for: Callable[[bytes], ClientApp],
    say: Callable[[str], None],
) -> None:
    """Answers the server until interrupted. `app_for` gets the server's roster at each connection."""
    trouble = None
    while True:
        try:
            with Connection(invitation, key) as connection:
                app = app_for(connection.roster())
                node = connection.activate()
                trouble = None
                with _heartbeats(connection, node) as beating:
                    say(f"Ready: connected to {invitation.address}, and waiting for a run.")
                    while beating():
                        due = time.monotonic() + _LEAST_TURN
                        for message in connection.pull(node)[:1]:
                            connection.push(node, answer(app, node.node_id, message))
                        time.sleep(max(due - time.monotonic(), 0))
        except (httpx.HTTPError, ValueError) as error:
            _stop_if_lasting(error, invitation)
            if trouble != (trouble := _describe(error)):
                say(f"The server at {invitation.address} {trouble}; trying again until it is back.")
        time.sleep(_RETRY)


def answer(app: ClientApp, node: int, message: Message) -> Message:
    try:
        reply = app(message, Context(message.metadata.run_id, node, {}, RecordDict(), {}))
    except Exception:  # its text could quote the node's data
        reply = Message(Error(ErrorCode.CLIENT_APP_RAISED_EXCEPTION), reply_to=message)
    # Flower stamps a reply with the node's clock, which would time the work to the microsecond.
    reply.metadata.created_at, reply.metadata.ttl = message.metadata.created_at, message.metadata.ttl
    return reply


@contextlib.contextmanager
def _heartbeats(connection: Connection, node: Node) -> Iterator[Callable[[], bool]]:
    over = threading.Event()

    def beat() -> None:
        # A RuntimeError says that the connection was closed under it.
        with contextlib.suppress(httpx.HTTPError, ValueError, RuntimeError):
            while not over.is_set():
                # By its own clock, so that the server cannot use heartbeats to probe how busy the machine is.
                due = time.monotonic() + HOLD_HEARTBEAT
                connection.heartbeat(node)
                over.wait(due - time.monotonic())

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield thread.is_alive
    finally:
        over.set()


def _describe(error: Exception) -> str:
    """In our own words: the error's text can quote the server, and goes to a terminal."""
    if isinstance(error, httpx.HTTPStatusError) and not error.response.is_server_error:
        return f"answered with HTTP status {error.response.status_code}"
    if isinstance(error, ValueError):
        return "sent something unreadable or too large"
    return "cannot be reached"


def _stop_if_lasting(error: BaseException, invitation: Invitation) -> None:
    """Trying again mends a lost connection, but none of these."""
    status = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else None
    if status == HTTPStatus.FORBIDDEN:
        raise UserError(
            f"{invitation.address}: the server does not know this node's key; send the card.json in the "
            "node's folder to the operator, who adds it with `fedmoji admit`, or as a helper with `fedmoji enrol`"
        )
    if status == HTTPStatus.UNAUTHORIZED:
        raise UserError(
            f"{invitation.address}: the server refused this node's signed time; set the clocks of both "
            "machines right, to within 2 minutes"
        )
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, ssl.SSLCertVerificationError):
            raise UserError(
                f"{invitation.address}: the server's certificate is not the one in the invitation "
                f"({cause.verify_message}), so this node stops; ask the operator whether this is their server"
            )
        cause = cause.__cause__ or cause.__context__
