import pickle

import msgpack
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from fedmoji.common import protocol
from fedmoji.common.plan import Plan
from fedmoji.common.protocol import Hello, Probe, Reason, Refused
from fedmoji.common.wire import Wire
from tests.federation import Federation
from tests.queries.core import EXAMPLES


@pytest.fixture(scope="module")
def federation():
    return Federation.of(3)


def test_another_version_is_told_apart_from_garbage(federation):
    hello = Hello(plan=federation.plan(), challenge=bytes(32))
    reply = federation.nodes[0].handle(msgpack.packb(("0.0.1", "Hello", hello.encode())))
    assert protocol.decode(reply) == Refused(reason=Reason.VERSION)
    other_emoji = Hello(plan=federation.plan(vocabulary=bytes(32)), challenge=bytes(32))
    assert federation.say(0, other_emoji).phones is Reason.VOCABULARY


@pytest.mark.parametrize(
    "body",
    [b"", b"\x91" * 100_000, b"\xdd\xff\xff\xff\xff", msgpack.packb((protocol.VERSION, "Open", b"\x91" * 100_000))],
    ids=["empty", "nested", "endless", "nested inside"],
)
def test_garbage_is_refused(federation, body):
    assert protocol.decode(federation.nodes[0].handle(body)) == Refused(reason=Reason.MALFORMED)


def test_refusing_a_long_list_stops_at_its_first_fault_or_at_the_limit():
    with pytest.raises(ValidationError) as refusal:
        Probe.decode(msgpack.packb({"coins": [0] * 1000}))
    assert refusal.value.error_count() == 3  # one for each field
    with pytest.raises(ValueError, match="too many items"):
        Probe.decode(msgpack.packb({"coins": [[{}] * 1000] * 3000}))


@pytest.mark.parametrize("deep", [False, True])
def test_a_changed_copy_has_its_own_bytes(federation, deep):
    plan = federation.plan()
    before, changed = plan.encode(), plan.model_copy(update={"epsilon": plan.epsilon + 1}, deep=deep)
    assert Plan.decode(changed.encode()) == changed != plan
    assert Plan.decode(before) == plan == pickle.loads(pickle.dumps(plan))


def test_nothing_in_a_message_can_change_once_it_is_encoded():
    def kinds(schema):
        children = schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ()
        own = [schema["type"]] if isinstance(schema, dict) and isinstance(schema.get("type"), str) else []
        return {*own, *(kind for child in children for kind in kinds(child))}

    def descendants(kind):
        return [each for child in kind.__subclasses__() for each in (child, *descendants(child))]

    for kind in descendants(Wire):
        assert not kinds(TypeAdapter(tuple[kind]).core_schema) & {"list", "dict", "set", "any"}, kind


def test_an_oversized_message_is_refused(federation, monkeypatch):
    body = protocol.encode(federation.opened(federation.plan()))
    monkeypatch.setattr(protocol, "MAX_BYTES", len(body) - 1)
    assert protocol.decode(federation.nodes[0].handle(body)) == Refused(reason=Reason.MALFORMED)


@settings(max_examples=200)
@given(data=st.data())
def test_a_mutated_request_is_answered_or_refused_and_never_a_fault(federation, data):
    body = bytearray(protocol.encode(federation.opened(federation.plan(), EXAMPLES[0])))
    body[data.draw(st.integers(0, len(body) - 1))] = data.draw(st.integers(0, 255))
    assert protocol.decode(federation.nodes[0].handle(bytes(body))) != Refused(reason=Reason.INTERNAL)
