"""Excel workbooks: every visible sheet that has the columns."""

import re
import warnings
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import chain, islice
from typing import Any

from fedmoji.client.readers import limits
from fedmoji.client.readers.archives import check_members, opened_zip
from fedmoji.client.readers.file import File
from fedmoji.client.readers.tables.columns import Rows, Wanted
from fedmoji.common.errors import UserError

_ESCAPED = re.compile(r"(?:_x[0-9A-Fa-f]{4}_)+")
_LAST_ROW = 1 << 20


def rows(file: File, wanted: Wanted) -> Rows:
    with opened_zip(file) as archive:
        check_members(file, archive.infolist())
    try:
        with file.seekable() as stream, warnings.catch_warnings(action="ignore"):
            yield from _sheets(file, wanted, stream)
    except UserError:
        raise
    except Exception:  # openpyxl has no error of its own for a damaged file, and raises a dozen kinds
        raise file.error("the workbook is damaged, or declares XML entities; save it again, or as CSV") from None


def _sheets(file: File, wanted: Wanted, stream: Any) -> Rows:
    from openpyxl import load_workbook  # slow to import, and rarely needed

    book = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    sheets = [_values(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"]
    tops = [list(islice(sheet, limits.TITLE_ROWS)) for sheet in sheets]
    wanted.header_among(file, list(chain.from_iterable(tops)))  # refuses a workbook without the columns
    headers = {at: wanted.header_among(file, top) for at, top in enumerate(tops) if any(map(wanted.is_header, top))}
    best = max(wanted.matches(tops[at][above]) for at, above in headers.items())
    for at, above in headers.items():
        top, rest = tops[at], sheets[at]
        # Any sheet may have a column of users, but one with all three columns holds messages.
        if len(wanted.required) == 1 and wanted.matches(top[above]) < best:
            continue
        positions = wanted.positions(file, top[above])
        for number, row in enumerate(chain(top[above + 1 :], rest), above + 2):
            if row != top[above]:
                yield number, [row[at] if at is not None and at < len(row) else None for at in positions]


def _values(sheet: Any) -> Iterator[list[object]]:
    sheet.reset_dimensions()  # some programs state a wrong size, which would cut the table short
    for number, row in enumerate(sheet.iter_rows(), 1):
        if number > _LAST_ROW:
            raise ValueError("more rows than a sheet can have")
        yield [_as_shown(cell) for cell in row]


def _as_shown(cell: Any) -> object:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED.sub(_unescaped, value)
    if isinstance(value, int) and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime):
        return value + timedelta(milliseconds=5)  # as a fraction of a day, 21:05:00 can fall just short
    return value


def _unescaped(run: re.Match[str]) -> str:
    """Excel writes some characters, emoji among them, as their UTF-16 units."""
    return bytes.fromhex(run[0].replace("_x", "").replace("_", "")).decode("utf-16-be", "replace")
