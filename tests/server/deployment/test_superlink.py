"""A real server process, with nodes and runs played by the test."""

import base64
import contextlib
import http.client
import signal
import ssl
import stat
from dataclasses import dataclass
from datetime import UTC, datetime

import httpx
import psutil
import pytest
from flwr.app import ConfigRecord, Message, RecordDict
from flwr.common.serde import message_to_proto
from flwr.proto.fleet_pb2 import PushMessagesRequest
from flwr.proto.message_pb2 import Message as ProtoMessage
from flwr.serverapp import ServerApp
from flwr.supercore import constant
from flwr.supercore.primitives.asymmetric import sign_message
from flwr.supercore.protobuf.translation import PROTOBUF_REQUEST_TYPES

from fedmoji.client.app import client_app
from fedmoji.client.deployment.connection import Connection
from fedmoji.client.deployment.folder import NodeFolder
from fedmoji.client.deployment.supernode import answer, attend
from fedmoji.common.deployment.transport import MAX_ENVELOPE
from fedmoji.common.errors import UserError
from fedmoji.server.deployment.folder import ServerFolder
from fedmoji.server.deployment.grid import run_on
from fedmoji.simulations.flwr_run import free_port
from tests.processes import PATIENCE, Command, commands, wait_for

ECHO = client_app(lambda body, context: body)
SERVED = {f"/v1/fleet/{call}" for call in ("activate-node", "send-node-heartbeat", "pull-messages", "push-messages")}


@dataclass
class Running:
    folder: ServerFolder
    process: Command
    nodes: list[NodeFolder]

    def status_of(self, path, headers, body=b""):
        """Sends the path as it is written, which a browser-like client would tidy first."""
        tls = ssl.create_default_context(cadata=self.folder.invitation.certificate)
        line = http.client.HTTPSConnection("127.0.0.1", self.folder.invitation.port, context=tls, timeout=PATIENCE)
        try:
            line.request("POST", path, body, {"content-type": "application/protobuf", **headers})
            return line.getresponse().status
        finally:
            line.close()

    def run(self, main):
        """As soon as the server has noticed that the run before is over."""
        said = lambda words: self.process.output.count(words)  # noqa: E731
        wait_for(lambda: said("run started") == said("run ended"), "the last run to end")
        app = ServerApp()
        app.main()(lambda grid, context: main(grid))
        run_on(self.folder.control, app)


class Played:
    """A node that takes each step when the test says so."""

    def __init__(self, folder):
        self.connection = Connection(folder.invitation, folder.link_key)
        self.node = self.connection.activate()
        self.id = self.node.node_id

    def take(self):
        (message,) = self.connection.pull(self.node)
        return message_to_proto(answer(ECHO, self.id, message))

    def give(self, reply):
        self.connection.PushMessages(PushMessagesRequest(messages_list=[reply]))


def question(node, body):
    return Message(RecordDict({"fedmoji": ConfigRecord({"body": body})}), node.id, "query", group_id=str(len(body)))


def signed(node, by=None, time=None):
    time = (time or datetime.now(UTC)).isoformat()
    return {
        constant.FLEET_HTTP_PUBLIC_KEY_HEADER: base64.b64encode(node.card.link_key),
        constant.FLEET_HTTP_SIGNATURE_HEADER: base64.b64encode(sign_message((by or node).link_key, time.encode())),
        "flwr-timestamp": time,
    }


@pytest.fixture(scope="module")
def server(cli, tmp_path_factory):
    # Longer than a Unix socket's path may be.
    folder = tmp_path_factory.mktemp("federation") / ("deep" * 30)
    cli("init", folder, "--clients", 2, "--port", free_port())
    with commands(folder) as start:
        process = start("server", "server", folder / "server").until("Ready")
        nodes = [NodeFolder.open(folder / f"client-{number}") for number in (1, 2)]
        yield Running(ServerFolder.open(folder / "server"), process, nodes)


def test_it_opens_one_port_on_loopback_and_a_socket_for_its_owner(server):
    process = psutil.Process(server.process.pid)
    listening = [tuple(each.laddr) for each in process.net_connections() if each.status == "LISTEN"]
    assert listening == [("127.0.0.1", server.folder.invitation.port)]
    assert process.children() == []
    assert stat.S_IMODE(server.folder.control.stat().st_mode) == 0o600


def test_even_an_enrolled_node_reaches_no_other_call_of_flowers(server):
    others = {path for _, path in PROTOBUF_REQUEST_TYPES} - SERVED
    assert {"/v1/control/start-run", "/v1/fleet/get-fab", "/v1/fleet/register-node"} <= others
    tricks = [
        f"{prefix}control/start-run"
        for prefix in (
            "/v1/fleet/../",
            "/v1/fleet/%2e%2e/",
            "/v1/fleet/..%2f",
            "/v1/fleet/pull-messages/../../",
            "/v1/fleet/pull-messages;/../../",
            "//v1/",
            "https://127.0.0.1/v1/",
        )
    ]
    headers = signed(server.nodes[0])
    assert server.status_of("/v1/fedmoji/roster", headers) == 200
    for path in [*others, *tricks, "/docs", "/openapi.json", "/health"]:
        assert server.status_of(path, headers) == 404, path


def test_every_call_needs_a_fresh_signature_by_an_enrolled_key(server):
    first, second = server.nodes
    for path in [*SERVED, "/v1/fedmoji/roster"]:
        assert server.status_of(path, {}) == 403
        assert server.status_of(path, {constant.FLEET_HTTP_PUBLIC_KEY_HEADER: "é="}) == 403
        assert server.status_of(path, signed(first, by=second)) == 401
        assert server.status_of(path, signed(first, time=datetime(2020, 1, 1, tzinfo=UTC))) == 401


def test_an_unknown_key_is_turned_away(server, tmp_path):
    with NodeFolder.create(tmp_path / "stranger", server.folder.invitation) as stranger:
        pass
    with pytest.raises(UserError, match="does not know this node's key"):
        attend(stranger.invitation, stranger.link_key, pytest.fail, pytest.fail)


def test_there_is_no_way_in_without_tls(server):
    with pytest.raises(httpx.TransportError):
        httpx.post(f"http://{server.folder.invitation.address}/v1/fedmoji/roster", trust_env=False)


def test_oversized_and_malformed_replies_are_refused(server):
    node, push = Played(server.nodes[0]), "/v1/fleet/push-messages"
    headers = signed(server.nodes[0])
    assert server.status_of(push, headers | {"content-length": MAX_ENVELOPE + 1}) == 413, "it was asked nothing"
    assert server.status_of(push, headers, iter([b"of no stated length"])) == 411
    for body in (b"", b"\xff\xff", PushMessagesRequest(messages_list=[ProtoMessage()]).SerializeToString()):
        assert server.status_of(push, headers, body) == 400
    assert node.connection.roster() == (server.folder.path / "roster.json").read_bytes()


@pytest.mark.parametrize(
    "request_",
    [b"POST / HTTP/1.1\r\nx: " + b"y" * 2**15, b"POST / HTTP/1.1\r\n\r\n" * 500],
    ids=["headers", "pipeline"],
)
def test_endless_headers_and_piled_up_requests_end_the_connection(server, request_):
    tls, answered = ssl.create_default_context(cadata=server.folder.invitation.certificate), b""
    line = http.client.HTTPSConnection("127.0.0.1", server.folder.invitation.port, context=tls, timeout=15)
    with contextlib.closing(line), contextlib.suppress(ConnectionError, ssl.SSLEOFError):
        line.send(request_)
        while more := line.sock.recv(2**16):
            answered += more
    assert answered.count(b"HTTP/1.1") < 5
    assert server.status_of("/v1/fedmoji/roster", signed(server.nodes[0])) == 200


def test_a_node_can_neither_answer_for_another_nor_block_it(server):
    honest, forger = map(Played, server.nodes)

    def main(grid):
        assert set(grid.get_node_ids()) == {honest.id, forger.id}
        ids = grid.push_messages([question(honest, b"true"), question(forger, b"false")])
        true, false = honest.take(), forger.take()
        true.metadata.message_id = false.metadata.message_id = "the same"
        forger.give(ProtoMessage(metadata=true.metadata, content=false.content))
        assert not list(grid.pull_messages(ids))
        forger.give(false)
        honest.give(true)
        replies = {reply.metadata.src_node_id: reply.content["fedmoji"]["body"] for reply in grid.pull_messages(ids)}
        assert replies == {honest.id: b"true", forger.id: b"false"}

    server.run(main)


def test_a_restarted_node_is_let_in_and_what_it_had_taken_fails_at_once(server):
    node = Played(server.nodes[0])

    def main(grid):
        ids = grid.push_messages([question(node, b"lost")])
        node.take()
        restarted = Played(server.nodes[0])
        assert [reply.has_error() for reply in grid.pull_messages(ids)] == [True]
        ids = grid.push_messages([question(node, b"found")])
        restarted.give(restarted.take())
        assert [reply.content["fedmoji"]["body"] for reply in grid.pull_messages(ids)] == [b"found"]

    server.run(main)


def test_one_run_at_a_time_and_its_messages_end_with_it(server):
    node = Played(server.nodes[0])

    def abandoned(grid):
        grid.push_messages([question(node, b"stale")])
        with pytest.raises(UserError, match="another run is going on"):
            run_on(server.folder.control, ServerApp())

    def following(grid):
        ids = grid.push_messages([question(node, b"fresh" * 100_000)])
        node.give(node.take())
        assert [reply.content["fedmoji"]["body"] for reply in grid.pull_messages(ids)] == [b"fresh" * 100_000]

    server.run(abandoned)
    server.run(following)


def test_a_node_may_send_as_much_as_it_was_asked_for_and_no_more(server):
    node = Played(server.nodes[0])

    def main(grid):
        grid.push_messages([question(node, bytes(50_000))])
        node.take()
        too_long = signed(server.nodes[0]) | {"content-length": MAX_ENVELOPE + 50_001}
        assert server.status_of("/v1/fleet/push-messages", too_long) == 413

    server.run(main)


def test_a_folder_has_one_server_and_a_port_has_one_owner(cli, server, tmp_path):
    assert "its server is running" in cli("server", server.folder.path).err
    cli("init", tmp_path, "--clients", 1, "--port", server.folder.invitation.port)
    assert "cannot listen" in cli("server", tmp_path / "server").err


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 0), (signal.SIGKILL, -9)])
def test_a_run_is_told_when_the_server_stops(cli, tmp_path, number, status):
    cli("init", tmp_path, "--clients", 1, "--port", free_port())
    with commands(tmp_path) as start:
        process = start("server", "server", tmp_path / "server").until("Ready")
        running = Running(ServerFolder.open(tmp_path / "server"), process, [])

        def main(grid):
            process.send_signal(number)
            assert process.status() == status
            grid.get_node_ids()

        with pytest.raises(UserError, match="server stopped"):
            running.run(main)
        assert "Traceback" not in process.output
        with pytest.raises(UserError, match="not running"):
            run_on(running.folder.control, ServerApp())
