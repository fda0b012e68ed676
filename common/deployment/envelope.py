"""Opens Flower's envelope around a message from someone who is not trusted."""

from typing import Any

from flwr.app import Message
from flwr.common.serde import message_from_proto
from flwr.proto.fleet_pb2 import PullMessagesResponse, PushMessagesRequest
from flwr.proto.message_pb2 import Message as ProtoMessage
from google.protobuf import descriptor_pb2, message_factory
from google.protobuf.message import DecodeError

from fedmoji.common.deployment.transport import MAX_ENVELOPE

Envelope = type[PullMessagesResponse | PushMessagesRequest]

_WAY_TO_THE_BODY = ("messages_list", "content", "items", "config_record", "items", "value", "bytes")


def _one_level() -> Any:
    """A protobuf type that reads any message's fields as bytes, and so does not look inside them."""
    file = descriptor_pb2.FileDescriptorProto(name="one_level.proto")
    fields = file.message_type.add(name="OneLevel").field
    for number in range(1, 16):
        fields.add(name=f"field_{number}", number=number, type="TYPE_BYTES", label="LABEL_OPTIONAL")
    return message_factory.GetMessages([file])["OneLevel"]


_OneLevel = _one_level()


def opened(kind: Envelope, content: bytes) -> list[Message]:
    """Raises ValueError for anything but the app's messages, which hold one field of bytes at most.

    Many small records take thirty times their size to parse and minutes to build, so this comes first.
    """
    try:
        if len(content) > MAX_ENVELOPE and len(content) - len(_body(kind, content)) > MAX_ENVELOPE:
            raise ValueError("the envelope is too large")
        return [_message(message) for message in kind.FromString(content).messages_list]
    except (DecodeError, TypeError) as error:
        raise ValueError("not a Flower message") from error


def _body(kind: Envelope, content: bytes) -> bytes:
    level = kind.DESCRIPTOR
    for name in _WAY_TO_THE_BODY:
        field = level.fields_by_name[name]
        content, level = getattr(_OneLevel.FromString(content), f"field_{field.number}"), field.message_type
    return content


def _message(message: ProtoMessage) -> Message:
    records = message.content.items
    fields = records[0].config_record.items if len(records) == 1 else []
    if records and not (len(fields) == 1 and fields[0].value.HasField("bytes")):
        raise ValueError("not a message of this app")
    return message_from_proto(message)
