"""Our bytes in Flower's records: one record with one field."""

from flwr.app import ConfigRecord, RecordDict

from fedmoji.common.protocol import FIELD, RECORD


def holding(body: bytes) -> RecordDict:
    return RecordDict({RECORD: ConfigRecord({FIELD: body})})


def held_in(content: RecordDict) -> bytes | None:
    """Empty if there is none, and None if it is not bytes.

    Flower's `config_records` would make a cycle, and so keep every body in memory until the garbage is collected.
    """
    record = content.get(RECORD)
    body = record.get(FIELD, b"") if isinstance(record, ConfigRecord) else b""
    return body if isinstance(body, bytes) else None
