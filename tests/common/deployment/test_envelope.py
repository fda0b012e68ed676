import contextlib

import pytest
from flwr.app import ConfigRecord, Message, Metadata, MetricRecord, RecordDict
from flwr.common.serde import message_to_proto
from flwr.proto.fleet_pb2 import PullMessagesResponse, PushMessagesRequest
from hypothesis import given, settings
from hypothesis import strategies as st

from fedmoji.client.app import client_app
from fedmoji.client.deployment.supernode import answer
from fedmoji.common.deployment.envelope import opened
from fedmoji.common.deployment.transport import MAX_ENVELOPE

KINDS = pytest.mark.parametrize("kind", [PullMessagesResponse, PushMessagesRequest])


def sealed(kind, **records):
    message = Message(metadata=Metadata(5, "question", 1, 9, "", "", 2e9, 4e9, "query"), content=RecordDict(records))
    return kind(messages_list=[message_to_proto(message)]).SerializeToString()


SOUND = sealed(PullMessagesResponse, fedmoji=ConfigRecord({"body": b"hello"}))


@KINDS
@pytest.mark.parametrize("size", [0, MAX_ENVELOPE, 20 * MAX_ENVELOPE])
def test_the_apps_message_is_taken(kind, size):
    (message,) = opened(kind, sealed(kind, fedmoji=ConfigRecord({"body": b"\xff" * size})))
    assert message.content["fedmoji"]["body"] == b"\xff" * size


@KINDS
def test_a_flood_of_small_records_is_refused_before_it_is_parsed(kind):
    flood = kind(messages_list=[{}]).SerializeToString() * MAX_ENVELOPE
    large = sealed(kind, fedmoji=ConfigRecord({"body": bytes(20 * MAX_ENVELOPE)}))
    numbers = sealed(kind, fedmoji=ConfigRecord({"body": [1] * MAX_ENVELOPE}))
    for content in (flood, flood + large, large + flood, numbers):
        with pytest.raises(ValueError, match="envelope is too large"):
            opened(kind, content)


@pytest.mark.parametrize(
    "records",
    [
        {"a": ConfigRecord({"body": b""}), "b": ConfigRecord({"body": b""})},
        {"fedmoji": ConfigRecord({"body": b"", "more": b""})},
        {"fedmoji": ConfigRecord({"body": [1, 2]})},
        {"fedmoji": MetricRecord({"num-examples": 3})},
    ],
)
def test_any_other_content_is_refused(records):
    with pytest.raises(ValueError, match="not a message of this app"):
        opened(PushMessagesRequest, sealed(PushMessagesRequest, **records))


@settings(max_examples=500)
@given(st.dictionaries(st.integers(0, len(SOUND) - 1), st.integers(0, 255), min_size=1, max_size=3))
def test_a_garbled_message_is_refused_or_can_be_passed_on_and_answered(changes):
    try:
        messages = opened(PullMessagesResponse, bytes(changes.get(at, byte) for at, byte in enumerate(SOUND)))
    except ValueError:
        return
    for message in messages:
        assert message_to_proto(message).metadata.run_id == message.metadata.run_id
        with contextlib.suppress(ValueError):  # for which a node connects afresh
            reply = answer(client_app(lambda body, context: body), 9, message)
            assert message_to_proto(reply).metadata.reply_to_message_id == message.metadata.message_id
