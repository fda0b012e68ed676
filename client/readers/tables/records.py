"""JSON Lines, and a JSON array of the same records."""

import json
from collections.abc import Iterator
from typing import Any

from client.readers.file import File
from client.readers.json_stream import is_too_deep, json_stream
from client.readers.tables.columns import Rows, Wanted, column_name

_LAYOUTS = 1024


def rows(file: File, wanted: Wanted) -> Rows:
    layouts: dict[tuple[str, ...], list[str | None]] = {}
    for line, record in _array(file) if file.opening.startswith("[") else _lines(file):
        if not record:
            continue
        keys = tuple(record)
        if keys not in layouts:
            # Writers may leave out an empty value, but the first record has to show that this is the table.
            known = [name for name in wanted.found if name not in map(column_name, keys)]
            if len(layouts) == _LAYOUTS:
                layouts.clear()
            header = [*keys, *known]
            layouts[keys] = [None if at is None else header[at] for at in wanted.positions(file, header)]
        yield line, [None if key is None else record.get(key) for key in layouts[keys]]


def _array(file: File) -> Iterator[tuple[int, dict[str, Any]]]:
    with json_stream(file) as stream:
        yield from stream.records()


def _lines(file: File) -> Iterator[tuple[int, dict[str, Any]]]:
    for line, source in enumerate(file.lines(), 1):
        if source.isspace():
            continue
        try:
            record = json.loads(source)
        except RecursionError:
            raise file.too_deep(line) from None
        except ValueError:
            record = None
        if is_too_deep(record, source):
            raise file.too_deep(line)
        if not isinstance(record, dict):
            raise file.error("not a whole JSON object; JSON Lines has one object on each line", line)
        yield line, record
