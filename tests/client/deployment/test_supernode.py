"""A node's loop against a stand-in server that misbehaves."""

import gzip
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from flwr.app import ConfigRecord, Message, Metadata, RecordDict
from flwr.common.serde import message_to_proto
from flwr.proto.fleet_pb2 import ActivateNodeResponse, PullMessagesResponse, PushMessagesRequest

from fedmoji.client.app import client_app
from fedmoji.client.deployment.folder import NodeFolder
from fedmoji.client.deployment.supernode import attend
from fedmoji.common.deployment.transport import MAX_DOCUMENT
from fedmoji.common.errors import UserError
from fedmoji.server.deployment.folder import ServerFolder

ROSTER, ACTIVATE = "/v1/fedmoji/roster", "/v1/fleet/activate-node"
BEAT, PULL, PUSH = "/v1/fleet/send-node-heartbeat", "/v1/fleet/pull-messages", "/v1/fleet/push-messages"


class StandIn(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.times.append(self.headers["flwr-timestamp"])
        self.server.requests.append((self.path, self.rfile.read(int(self.headers["content-length"]))))
        if self.path == BEAT:
            self.server.over.wait()
            return
        status, headers, body = self.server.answers.pop(0) if self.server.answers else (403, {}, b"")
        self.send_response(status)
        for name, value in {**headers, "content-length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def meet(tmp_path):
    """Runs a node until the stand-in has given all its `answers`, and turns the node away."""
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as stand_in:
        stand_in.requests, stand_in.over, stand_in.said, stand_in.rosters = [], threading.Event(), [], []
        stand_in.times = []

        def meet(answers, handle=lambda body, context: body, impostor=False, end="does not know this node"):
            def app_for(roster):
                stand_in.rosters.append(roster)
                return client_app(handle)

            with (
                ServerFolder.create(tmp_path / "real", "127.0.0.1", stand_in.server_port, False) as real,
                ServerFolder.create(tmp_path / "fake", "127.0.0.1", stand_in.server_port, False) as fake,
                NodeFolder.create(tmp_path / "node", real.invitation) as node,
            ):
                tls = (fake if impostor else real).tls()
            stand_in.answers, stand_in.socket = answers, tls.wrap_socket(stand_in.socket, server_side=True)
            threading.Thread(target=stand_in.serve_forever, args=(0.02,), daemon=True).start()
            try:
                with pytest.raises(UserError, match=end):
                    attend(node.invitation, node.link_key, app_for, stand_in.said.append)
            finally:
                stand_in.over.set()
                stand_in.shutdown()
            return stand_in

        yield meet


def delivering(kind="query"):
    metadata = Metadata(5, "question", 1, 9, "", "", 1.75e9, 60.0, kind)
    message = Message(metadata=metadata, content=RecordDict({"fedmoji": ConfigRecord({"body": b"hello"})}))
    pulled = PullMessagesResponse(messages_list=[message_to_proto(message)])
    bodies = [b"", ActivateNodeResponse(node_id=9).SerializeToString(), pulled.SerializeToString(), b""]
    return [(200, {}, body) for body in bodies]


def reply_to(stand_in):
    (body,) = (body for path, body in stand_in.requests if path == PUSH)
    (reply,) = PushMessagesRequest.FromString(body).messages_list
    return reply


def test_the_installed_app_answers_and_no_bundle_is_asked_for(meet):
    stand_in = meet(delivering(), lambda body, context: body.upper())
    assert b"HELLO" in reply_to(stand_in).content.SerializeToString()
    assert {path for path, _ in stand_in.requests} <= {ROSTER, ACTIVATE, BEAT, PULL, PUSH}


def test_nothing_that_a_node_sends_times_its_work(meet):
    stand_in = meet(delivering())
    assert (reply_to(stand_in).metadata.created_at, reply_to(stand_in).metadata.ttl) == (1.75e9, 60)
    assert {time.partition("T")[2][5:] for time in stand_in.times} == {":00+00:00"}


@pytest.mark.parametrize("kind", ["query", "train"])
def test_the_text_of_an_exception_stays_on_the_node(meet, kind):
    def fail(body, context):
        raise RuntimeError("zebrafish")

    stand_in = meet(delivering(kind), fail)
    assert reply_to(stand_in).HasField("error")
    assert reply_to(stand_in).error.reason == ""
    assert not any(b"zebrafish" in body for _, body in stand_in.requests)


def test_a_server_with_another_certificate_is_sent_nothing(meet):
    assert meet(delivering(), impostor=True, end="not the one in the invitation").requests == []


def test_a_redirect_is_not_followed(meet):
    stand_in = meet([(307, {"location": "/elsewhere"}, b"")])
    assert [path for path, _ in stand_in.requests] == [ROSTER, ROSTER]


def test_an_oversized_answer_is_dropped_and_none_is_decompressed(meet):
    packed = gzip.compress(bytes(2 * MAX_DOCUMENT))
    stand_in = meet([(200, {}, bytes(MAX_DOCUMENT + 1)), (200, {"content-encoding": "gzip"}, packed)])
    assert stand_in.rosters == [packed]
    assert "too large" in stand_in.said[0]


def test_garbage_does_not_end_the_node_or_reach_its_terminal(meet):
    stand_in = meet([*delivering()[:2], (200, {}, b"\xff\x1b[2Jzebrafish"), *delivering()])
    assert b"hello" in reply_to(stand_in).content.SerializeToString()
    assert "zebrafish" not in "".join(stand_in.said)


def test_a_refused_signature_points_at_the_clock(meet):
    assert len(meet([(401, {}, b"")], end="set the clocks").requests) == 1
