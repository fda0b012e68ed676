"""Flower's Fleet client, for a server that is not trusted."""

import ssl

import httpx
from cryptography.hazmat.primitives.asymmetric import ec
from flwr.proto.heartbeat_pb2 import SendNodeHeartbeatRequest, SendNodeHeartbeatResponse
from flwr.proto.node_pb2 import Node
from flwr.supercore.protobuf.client import ProtobufRequestContext
from flwr.supernode.fleet_http_client import FleetHttpClient
from flwr.supernode.node_auth_http_interceptor import NodeAuthHttpInterceptor

from common.deployment.invitation import Invitation
from common.deployment.transport import HEARTBEAT_INTERVAL, HOLD_PULL, MAX_BYTES, ROSTER_PATH

_TIMEOUT = httpx.Timeout(2 * HOLD_PULL, connect=10)


class Connection(FleetHttpClient):
    """Talks to the invitation's address alone, and trusts the invitation's certificate alone."""

    def __init__(self, invitation: Invitation, key: ec.EllipticCurvePrivateKey) -> None:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        tls.minimum_version = ssl.TLSVersion.TLSv1_3
        tls.load_verify_locations(cadata=invitation.certificate)
        # Not Flower's constructor: its HTTP client follows redirects, and reads an answer of any size.
        self._client = httpx.Client(transport=_Bounded(verify=tls), timeout=_TIMEOUT, trust_env=False)
        self._base_url = f"https://{invitation.address}"
        self._interceptors = (NodeAuthHttpInterceptor(key, key.public_key()),)
        self._retry_invoker = None

    def roster(self) -> bytes:
        request = self._client.build_request("POST", self._base_url + ROSTER_PATH)
        return self._send(ProtobufRequestContext(ROSTER_PATH, Node(), request)).raise_for_status().content

    def heartbeat(self, node: Node) -> None:
        """Flower's own call gives up sooner than the server answers this one."""
        self._unary_unary(
            path="/v1/fleet/send-node-heartbeat",
            rpc_method="/flwr.proto.Fleet/SendNodeHeartbeat",
            request=SendNodeHeartbeatRequest(node=node, heartbeat_interval=HEARTBEAT_INTERVAL),
            response_type=SendNodeHeartbeatResponse,
        )


class _Bounded(httpx.HTTPTransport):
    def handle_request(self, request: httpx.Request) -> httpx.Response:
        response, content = super().handle_request(request), bytearray()
        try:
            for chunk in response.iter_raw():
                content += chunk
                if len(content) > MAX_BYTES:
                    raise ValueError("the answer is too large")
        finally:
            response.close()
        # Without the server's headers, nothing is decompressed and no redirect or cookie is taken.
        return httpx.Response(response.status_code, content=bytes(content))
