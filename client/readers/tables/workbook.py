"""Excel workbooks: every visible sheet that has the columns."""

import re
import warnings
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import chain, islice
from typing import Any

from fedmoji.client.readers import limits
from fedmoji.client.readers.escapes import EXCEL, unescaped
from fedmoji.client.readers.file import File
from fedmoji.client.readers.tables.columns import Rows, Wanted, by_column, column_name
from fedmoji.common.errors import UserError

_LAST_ROW = 1 << 20


def batches(file: File, wanted: Wanted) -> Iterator[Rows]:
    from openpyxl import load_workbook  # slow to import, and rarely needed

    try:
        with file.seekable() as stream, warnings.catch_warnings(action="ignore"):
            book = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
            yield from _tables([_values(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"], wanted)
    except UserError:
        raise
    except Exception:  # openpyxl has no error of its own for a damaged file, and raises a dozen kinds
        raise file.error("the workbook is damaged, or declares XML entities; save it again, or as CSV") from None


def _tables(sheets: list[Iterator[list[object]]], wanted: Wanted) -> Iterator[Rows]:
    tops = [list(islice(sheet, limits.TITLE_ROWS)) for sheet in sheets]
    wanted.header_among(list(chain.from_iterable(tops)))  # refuses a workbook without the columns
    headers = {at: wanted.header_among(top) for at, top in enumerate(tops) if not all(map(wanted.absent, top))}
    labels = {at: len({*map(column_name, tops[at][above])} & {*wanted.optional}) for at, above in headers.items()}
    for at, above in headers.items():
        # Any sheet may have a column of users, but one with all three columns holds messages.
        if len(wanted.required) > 1 or labels[at] == max(labels.values()):
            yield from by_column(tops[at][above], enumerate(chain(tops[at][above + 1 :], sheets[at]), above + 2))


def _values(sheet: Any) -> Iterator[list[object]]:
    sheet.reset_dimensions()  # some programs state a wrong size, which would cut the table short
    for number, row in enumerate(sheet.iter_rows(), 1):
        if number > _LAST_ROW:
            raise ValueError("more rows than a sheet can have")
        yield [_as_shown(cell) for cell in row]


def _as_shown(cell: Any) -> object:
    value = cell.value
    if isinstance(value, str):
        return EXCEL.sub(unescaped, value)
    if isinstance(value, int) and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime):
        return value + timedelta(milliseconds=5)  # as a fraction of a day, 21:05:00 can fall just short
    return value
