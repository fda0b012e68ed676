"""All that the nodes' port serves: four calls of Flower's Fleet API, and the roster.

Flower's own server puts its Control API, which starts runs and asks for no credentials, on the same port.
Here it is not filtered out but absent, as is the call that hands out an app bundle.
"""

import asyncio
import base64
from collections.abc import Awaitable, Callable
from http import HTTPStatus

from flwr.common.serde import message_to_proto
from flwr.proto.fleet_pb2 import (
    ActivateNodeRequest,
    ActivateNodeResponse,
    PullMessagesResponse,
    PushMessagesRequest,
    PushMessagesResponse,
)
from flwr.proto.heartbeat_pb2 import SendNodeHeartbeatResponse
from flwr.supercore.constant import FLEET_HTTP_PUBLIC_KEY_HEADER
from flwr.supercore.protobuf.constants import PROTOBUF_MEDIA_TYPE
from flwr.superlink.routers.fleet.node_auth import authenticate_node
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
    MAX_MESSAGE,
    PULL_PATH,
    PUSH_PATH,
    ROSTER_PATH,
)
from fedmoji.server.deployment.relay import Relay, Visit

Call = Callable[[Request, int, bytes], Awaitable[bytes]]


def fleet_app(relay: Relay, roster: bytes) -> Starlette:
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
        relay.stay(visit)
        await hold(request, visit, asyncio.Event(), HOLD_HEARTBEAT)
        return SendNodeHeartbeatResponse(success=True).SerializeToString()

    async def pull(request: Request, node: int, body: bytes) -> bytes:
        visit = visit_of(node)
        if not (messages := relay.deliver(visit)):
            await hold(request, visit, visit.mail, HOLD_PULL)
            messages = relay.deliver(visit)
        return PullMessagesResponse(messages_list=map(message_to_proto, messages)).SerializeToString()

    async def push(request: Request, node: int, body: bytes) -> bytes:
        visit = visit_of(node)
        try:
            (reply,) = opened(PushMessagesRequest, body)
        except ValueError as error:
            raise HTTPException(HTTPStatus.BAD_REQUEST) from error
        relay.accept(visit, reply)
        return PushMessagesResponse().SerializeToString()

    def route(path: str, call: Call, limit: int = MAX_ENVELOPE) -> Route:
        async def endpoint(request: Request) -> Response:
            node = _authenticate(request, relay)
            try:
                content = await call(request, node, await _body(request, limit))
            except ClientDisconnect:
                return Response(status_code=HTTPStatus.REQUEST_TIMEOUT)
            return Response(content, media_type=PROTOBUF_MEDIA_TYPE)

        return Route(path, endpoint, methods=["POST"])

    app = Starlette(
        routes=[
            route(ROSTER_PATH, show_roster),
            route("/v1/fleet/activate-node", activate),
            route(HEARTBEAT_PATH, heartbeat),
            route(PULL_PATH, pull),
            route(PUSH_PATH, push, MAX_MESSAGE),
        ]
    )
    app.router.redirect_slashes = False
    return app


def _authenticate(request: Request, relay: Relay) -> int:
    """The node that signed the request, before any of its body is read. The id in the body is never used."""
    try:
        key = base64.b64decode(request.headers.get(FLEET_HTTP_PUBLIC_KEY_HEADER, ""))
    except ValueError:
        key = b""
    if (node := relay.node_of(key)) is None:
        raise HTTPException(HTTPStatus.FORBIDDEN)
    # Shown this kind of request, Flower checks the signature and its time, and nothing else.
    request.state.protobuf_request = ActivateNodeRequest(public_key=key)
    authenticate_node(request)
    return node


async def _body(request: Request, limit: int) -> bytes:
    # The HTTP parser holds a body to its declared length; a chunked one declares none.
    if "transfer-encoding" in request.headers:
        raise HTTPException(HTTPStatus.LENGTH_REQUIRED)
    if int(request.headers.get("content-length", 0)) > limit:
        raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
    return await request.body()
