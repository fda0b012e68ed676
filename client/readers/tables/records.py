"""JSON Lines, and a JSON array of the same records."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

from fedmoji.client.readers.file import File
from fedmoji.client.readers.json_stream import Found, is_too_deep, values
from fedmoji.client.readers.tables.cells import NO_TEXT
from fedmoji.client.readers.tables.columns import BATCH, Rows, Wanted, column_name

_NAMED = 99  # keys that are remembered for an error message


def batches(file: File, wanted: Wanted) -> Iterator[Rows]:
    # Writers may leave out an empty value, so no one record says which columns the table has.
    names: dict[str, None] = {}
    for _, _, record in _records(file, replace(wanted, skipped=[])):
        names |= {name: None for name in map(column_name, record) if name in wanted.required or len(names) < _NAMED}
        if not wanted.absent(names):
            break
    if names:
        wanted.require(names)

    records = _records(file, wanted)
    while chunk := list(islice(records, BATCH)):
        _, lines, objects = zip(*chunk, strict=True)
        spellings: dict[str, list[str]] = {}
        for key in dict.fromkeys(chain.from_iterable(objects)):
            spellings.setdefault(column_name(key), []).append(key)
        yield list(spellings), lines, partial(_cells, objects, list(spellings.values()))


def _cells(objects: Sequence[dict[str, Any]], spellings: list[list[str]], at: int) -> list[object]:
    """Two values under one name are as good as a list."""
    if len(keys := spellings[at]) == 1:
        return [record.get(keys[0], "") for record in objects]
    given = ([record[key] for key in keys if key in record] or [""] for record in objects)
    return [cells[0] if len(cells) == 1 else NO_TEXT for cells in given]


def _records(file: File, wanted: Wanted) -> Found:
    if file.opening.startswith("["):
        yield from values(file, ".*")
        return
    for line, source in enumerate(file.lines(), 1):
        try:
            record = json.loads(source)
        except RecursionError:
            raise file.too_deep(line) from None
        except ValueError:
            record = None
        if is_too_deep(record, source):
            raise file.too_deep(line)
        if isinstance(record, dict):
            yield "", line, record
        elif not source.isspace():
            wanted.reject(line, "not a whole JSON object; JSON Lines has one object on each line")
