"""JSON Lines, and a JSON array of the same records."""

import json
import re
from collections.abc import Iterator
from typing import Any

from fedmoji.client.readers.file import File
from fedmoji.client.readers.json_stream import is_too_deep, json_stream
from fedmoji.client.readers.tables.columns import Rows, Wanted, column_name

_LAYOUTS = 1024
_TOKEN = re.compile(r'"((?:[^"\\]++|\\.)*+)"?(\s*:)?|[\[\]{}]')


def rows(file: File, wanted: Wanted) -> Rows:
    _require_columns(file, wanted)
    layouts: dict[tuple[str, ...], list[str | None]] = {}
    for line, record in _records(file):
        keys = tuple(record)
        if keys not in layouts:
            if len(layouts) == _LAYOUTS:
                layouts.clear()
            header = [*keys, *(name for name in wanted.required if name not in map(column_name, keys))]
            layouts[keys] = [None if at is None else header[at] for at in wanted.positions(file, header)]
        yield line, [None if key is None else record.get(key) for key in layouts[keys]]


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
    for _, record in _records(file):
        names |= dict.fromkeys(
            name for name in map(column_name, record) if name in wanted.required or len(names) < _LAYOUTS
        )
        if wanted.required.keys() <= names.keys():
            return
    if names:
        raise wanted.missing(file, list(names))


def _records(file: File) -> Iterator[tuple[int, dict[str, Any]]]:
    return _array(file) if file.opening.startswith("[") else _lines(file)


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
