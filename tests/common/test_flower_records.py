import gc
import weakref

import pytest
from flwr.app import ConfigRecord, MetricRecord, RecordDict

from fedmoji.common.flower_records import held_in, holding


@pytest.mark.parametrize(
    ("content", "body"),
    [
        (holding(b"hello"), b"hello"),
        (RecordDict(), b""),
        (RecordDict({"fedmoji": MetricRecord({"body": 1})}), b""),
        (RecordDict({"fedmoji": ConfigRecord()}), b""),
        (RecordDict({"fedmoji": ConfigRecord({"body": "text"})}), None),
    ],
)
def test_only_bytes_are_a_body(content, body):
    assert held_in(content) == body


def test_a_message_that_was_read_is_freed_without_a_collection():
    gc.disable()
    try:
        held_in(content := holding(b"hello"))
        alive = weakref.ref(content)
        del content
        assert alive() is None
    finally:
        gc.enable()
