"""All that the nodes' port serves: four calls of Flower's Fleet API, the roster, and the volunteers' calls.

Flower's own server puts its Control API, which starts runs and asks for no credentials, on the same port.
Here it is not filtered out but absent, as is the call that hands out an app bundle.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from http import HTTPStatus

from flwr.proto.fleet_pb2 import (
    ActivateNodeResponse,
    PullMessagesResponse,
    PushMessagesRequest,
    PushMessagesResponse,
)
from flwr.proto.heartbeat_pb2 import SendNodeHeartbeatResponse
from flwr.supercore.protobuf.constants import PROTOBUF_MEDIA_TYPE
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from fedmoji.common.deployment.envelope import opened
from fedmoji.common.deployment.transport import (
    HEARTBEAT_PATH,
    HOLD_HEARTBEAT,
    HOLD_PULL,
    MAX_ENVELOPE,
    PULL_PATH,
    PUSH_PATH,
    ROSTER_PATH,
)
from fedmoji.common.flower_records import held_in
from fedmoji.server.deployment.door import Door
from fedmoji.server.deployment.limits import body_of
from fedmoji.server.deployment.relay import Relay, Visit

Call = Callable[[Request, int, bytes], Awaitable[bytes]]


def fleet_app(relay: Relay, door: Door, roster: bytes, more: Sequence[Route] = ()) -> Starlette:
    def visit_of(node: int) -> Visit:
        if (visit := relay.visit_of(node)) is None:
            raise HTTPException(HTTPStatus.CONFLICT)
        return visit

    async def hold(request: Request, visit: Visit, until: asyncio.Event, seconds: float) -> None:
        # The body has been read, so all that can still arrive is the end of the connection.
        closed, woken = asyncio.ensure_future(request.receive()), asyncio.ensure_future(until.wait())
        try:
            await asyncio.wait([closed, woken], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            if closed.done():
                relay.leave(visit)
                raise ClientDisconnect
        finally:
            closed.cancel()
            woken.cancel()

    async def show_roster(request: Request, node: int, body: bytes) -> bytes:
        return roster

    async def activate(request: Request, node: int, body: bytes) -> bytes:
        relay.arrive(node)
        return ActivateNodeResponse(node_id=node).SerializeToString()

    async def heartbeat(request: Request, node: int, body: bytes) -> bytes:
        visit = visit_of(node)
        visit.seen = time.monotonic()
        await hold(request, visit, asyncio.Event(), HOLD_HEARTBEAT)
        return SendNodeHeartbeatResponse(success=True).SerializeToString()

    async def pull(request: Request, node: int, body: bytes) -> bytes:
        visit = visit_of(node)
        if not (messages := relay.deliver(visit)):
            await hold(request, visit, visit.mail, HOLD_PULL)
            messages = relay.deliver(visit)
        return PullMessagesResponse(messages_list=messages).SerializeToString()

    async def push(request: Request, node: int, body: bytes) -> bytes:
        visit = visit_of(node)
        try:
            (reply,) = opened(PushMessagesRequest, body)
        except ValueError as error:
            raise HTTPException(HTTPStatus.BAD_REQUEST) from error
        relay.accept(visit, reply.metadata.reply_to_message_id, None if reply.has_error() else held_in(reply.content))
        return PushMessagesResponse().SerializeToString()

    def asked_for(node: int) -> int:
        """A node may send as much as its reply needs, and nothing where it was asked nothing."""
        return max(visit_of(node).taken.values(), default=0)

    def route(path: str, call: Call, more: Callable[[int], int] = lambda node: 0) -> Route:
        async def endpoint(request: Request) -> Response:
            node = door.caller(request)
            try:
                content = await call(request, node, await body_of(request, MAX_ENVELOPE + more(node)))
            except ClientDisconnect:
                return Response(status_code=HTTPStatus.REQUEST_TIMEOUT)
            return Response(content, media_type=PROTOBUF_MEDIA_TYPE)

        return Route(path, endpoint, methods=["POST"])

    app = Starlette(
        routes=[
            *more,
            route(ROSTER_PATH, show_roster),
            route("/v1/fleet/activate-node", activate),
            route(HEARTBEAT_PATH, heartbeat),
            route(PULL_PATH, pull),
            route(PUSH_PATH, push, asked_for),
        ]
    )
    app.router.redirect_slashes = False
    return app
