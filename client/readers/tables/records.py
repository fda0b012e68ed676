"""JSON Lines, and a JSON array of the same records."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

from fedmoji.client.readers.file import File
from fedmoji.client.readers.json_stream import is_too_deep, json_stream
from fedmoji.client.readers.tables.columns import BATCH, Batch, Wanted, column_name, twice

_TOKEN = re.compile(r'"((?:[^"\\]++|\\.)*+)"?(\s*:)?|[\[\]{}]')


def batches(file: File, wanted: Wanted) -> Iterator[Batch]:
    _require_columns(file, wanted)
    records = _records(file, wanted)
    while chunk := list(islice(records, BATCH)):
        lines, objects = zip(*chunk, strict=True)
        spellings: dict[str, list[str]] = {}
        for key in dict.fromkeys(chain.from_iterable(objects)):
            spellings.setdefault(column_name(key), []).append(key)
        yield Batch(lines, {name: partial(_cells, name, keys, objects) for name, keys in spellings.items()})


def _cells(name: str, keys: list[str], objects: Sequence[dict[str, Any]]) -> list[object]:
    if len(keys) == 1:
        return [record.get(keys[0], "") for record in objects]
    given = [[record[key] for key in keys if key in record] or [""] for record in objects]
    return [cells[0] if len(cells) == 1 else twice(name) for cells in given]


def are_records(file: File) -> bool:
    """As opposed to some other JSON, such as one object over many lines."""
    return bool(re.match(r'\{[ \t]*["}]|\[\s*\{', file.opening))


def opening_keys(file: File) -> set[str]:
    """The keys of the first records, without those of the objects inside them."""
    keys, depth = set(), -int(file.opening.startswith("["))
    for token in _TOKEN.finditer(file.opening):
        depth += (token[0] in "{[") - (token[0] in "}]")
        if token[2] and depth == 1:
            keys.add(token[1])
    return keys


def _require_columns(file: File, wanted: Wanted) -> None:
    """Writers may leave out an empty value, so no one record says which columns the table has."""
    names: dict[str, None] = {}
    for _, record in _records(file, replace(wanted, skipped=[])):
        names |= dict.fromkeys(name for name in map(column_name, record) if name in wanted.required or len(names) < 99)
        if wanted.required.keys() <= names.keys():
            return
    if names:
        raise wanted.missing(list(names))


def _records(file: File, wanted: Wanted) -> Iterator[tuple[int, dict[str, Any]]]:
    return _array(file) if file.opening.startswith("[") else _lines(file, wanted)


def _array(file: File) -> Iterator[tuple[int, dict[str, Any]]]:
    with json_stream(file) as stream:
        yield from stream.records()


def _lines(file: File, wanted: Wanted) -> Iterator[tuple[int, dict[str, Any]]]:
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
        if isinstance(record, dict):
            yield line, record
        else:
            wanted.reject(line, "not a whole JSON object; JSON Lines has one object on each line")
