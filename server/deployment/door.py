"""Who is calling the nodes' port. This is settled before any of a request's body is read."""

import base64
from collections.abc import Callable
from http import HTTPStatus

from flwr.common.constant import TIMESTAMP_HEADER
from flwr.proto.fleet_pb2 import ActivateNodeRequest
from flwr.supercore.constant import FLEET_HTTP_PUBLIC_KEY_HEADER, FLEET_HTTP_SIGNATURE_HEADER
from flwr.superlink.routers.fleet.node_auth import authenticate_node
from starlette.exceptions import HTTPException
from starlette.requests import Request

from fedmoji.server.deployment.limits import Allowance, require

_TRUSTED_FOR = 30  # seconds for which a signature that was checked is not checked again


class Door:
    def __init__(self, node_of: Callable[[bytes], int | None]) -> None:
        """`node_of` knows the nodes by their keys."""
        self._node_of = node_of
        # A node makes ten calls in a release. Strangers have allowances of their own, so that they cannot use up a
        # node's, even from its address.
        self._calls, self._strangers, self._signatures = Allowance(200, 1000), Allowance(5, 50), Allowance(2, 50)
        self._checked: dict[int, tuple[tuple[str | None, ...], float]] = {}

    def caller(self, request: Request) -> int:
        """The node that signed the request. The id in the body is never used."""
        address, headers = request.client and request.client.host, request.headers
        try:
            key = base64.b64decode(headers.get(FLEET_HTTP_PUBLIC_KEY_HEADER, ""))
        except ValueError:
            key = b""
        if (node := self._node_of(key)) is None:
            require(self._strangers.take(address))
            raise HTTPException(HTTPStatus.FORBIDDEN)
        signed, now = tuple(map(headers.get, (TIMESTAMP_HEADER, FLEET_HTTP_SIGNATURE_HEADER))), self._calls.clock()
        known, until = self._checked.get(node, ((), 0))
        if signed != known or now > until:
            require(self._signatures.take((address, node)))
            # Shown this kind of request, Flower checks the signature and its time, and nothing else.
            request.state.protobuf_request = ActivateNodeRequest(public_key=key)
            authenticate_node(request)
            self._checked[node] = signed, now + _TRUSTED_FOR
        require(self._calls.take(node))
        return node
