"""Flower's Fleet client, for a server that is not trusted."""

import ssl
from base64 import b64encode
from datetime import UTC, datetime, timedelta
from functools import lru_cache

import httpx
from cryptography.hazmat.primitives.asymmetric import ec
from flwr.app import Message
from flwr.common.constant import TIMESTAMP_HEADER
from flwr.common.serde import message_to_proto
from flwr.proto.fleet_pb2 import ActivateNodeRequest, PullMessagesRequest, PullMessagesResponse, PushMessagesRequest
from flwr.proto.heartbeat_pb2 import SendNodeHeartbeatRequest
from flwr.proto.node_pb2 import Node
from flwr.supercore.constant import FLEET_HTTP_PUBLIC_KEY_HEADER, FLEET_HTTP_SIGNATURE_HEADER
from flwr.supercore.primitives.asymmetric import public_key_to_bytes, sign_message
from flwr.supercore.protobuf.client import ProtobufCall, ProtobufRequestContext
from flwr.supernode.fleet_http_client import FleetHttpClient
from google.protobuf.message import Message as ProtoMessage

from fedmoji.common.deployment.envelope import opened
from fedmoji.common.deployment.invitation import Invitation
from fedmoji.common.deployment.transport import (
    HEARTBEAT_INTERVAL,
    HEARTBEAT_PATH,
    HOLD_PULL,
    MAX_DOCUMENT,
    MAX_ENVELOPE,
    MAX_MESSAGE,
    PULL_PATH,
    ROSTER_PATH,
)

_TIMEOUT = httpx.Timeout(2 * HOLD_PULL, connect=10)
_LIMITS = {PULL_PATH: MAX_MESSAGE, ROSTER_PATH: MAX_DOCUMENT}


class Connection(FleetHttpClient):
    """Talks to the invitation's address alone, and trusts the invitation's certificate alone."""

    def __init__(self, invitation: Invitation, key: ec.EllipticCurvePrivateKey) -> None:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        tls.minimum_version = ssl.TLSVersion.TLSv1_3
        tls.load_verify_locations(cadata=invitation.certificate)
        # Not Flower's constructor: its HTTP client follows redirects, and reads an answer of any size.
        self._client = httpx.Client(transport=_Bounded(verify=tls), timeout=_TIMEOUT, trust_env=False)
        self._base_url = f"https://{invitation.address}"
        self._interceptors = (_Signer(key),)
        self._retry_invoker = None
        self._public_key = public_key_to_bytes(key.public_key())

    def roster(self) -> bytes:
        return self._post(ROSTER_PATH, Node())

    def activate(self) -> Node:
        request = ActivateNodeRequest(public_key=self._public_key, heartbeat_interval=HEARTBEAT_INTERVAL)
        return Node(node_id=self.ActivateNode(request).node_id)

    def heartbeat(self, node: Node) -> None:
        """Flower's own call gives up sooner than the server answers this one."""
        self._post(HEARTBEAT_PATH, SendNodeHeartbeatRequest(node=node, heartbeat_interval=HEARTBEAT_INTERVAL))

    def pull(self, node: Node) -> list[Message]:
        return opened(PullMessagesResponse, self._post(PULL_PATH, PullMessagesRequest(node=node)))

    def push(self, node: Node, reply: Message) -> None:
        self.PushMessages(PushMessagesRequest(node=node, messages_list=[message_to_proto(reply)]))

    def _post(self, path: str, call: ProtoMessage) -> bytes:
        """The answer, before any parsing."""
        request = self._client.build_request("POST", self._base_url + path, content=call.SerializeToString())
        return self._send(ProtobufRequestContext(path, call, request)).raise_for_status().content


class _Signer:
    """Flower's node authentication, with a coarser time: its own gives the node's clock to the microsecond."""

    def __init__(self, key: ec.EllipticCurvePrivateKey) -> None:
        self._public = b64encode(public_key_to_bytes(key.public_key())).decode()
        self._signed = lru_cache(maxsize=1)(lambda time: b64encode(sign_message(key, time.encode())).decode())

    def intercept(self, context: ProtobufRequestContext, call_next: ProtobufCall) -> httpx.Response:
        # Flower takes a time up to five minutes old, so the middle of that allows for a clock that is off either way.
        time = (datetime.now(UTC) - timedelta(minutes=2)).replace(second=0, microsecond=0).isoformat()
        headers = context.request.headers
        headers[TIMESTAMP_HEADER], headers[FLEET_HTTP_SIGNATURE_HEADER] = time, self._signed(time)
        headers[FLEET_HTTP_PUBLIC_KEY_HEADER] = self._public
        return call_next(context)


class _Bounded(httpx.HTTPTransport):
    def handle_request(self, request: httpx.Request) -> httpx.Response:
        response, content = super().handle_request(request), bytearray()
        try:
            for chunk in response.iter_raw():
                content += chunk
                if len(content) > _LIMITS.get(request.url.path, MAX_ENVELOPE):
                    raise ValueError("the answer is too large")
        finally:
            response.close()
        # Without the server's headers, nothing is decompressed and no redirect or cookie is taken.
        return httpx.Response(response.status_code, content=bytes(content))
