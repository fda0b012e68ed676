"""Excel workbooks: every visible sheet that has the columns."""

import re
import warnings
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import chain, islice
from typing import Any

from fedmoji.client.readers import limits
from fedmoji.client.readers.archives import check_members, opened_zip
from fedmoji.client.readers.escapes import EXCEL, unescaped
from fedmoji.client.readers.file import File
from fedmoji.client.readers.tables.columns import BATCH, Batch, Wanted
from fedmoji.common.errors import UserError

_LAST_ROW = 1 << 20


def batches(file: File, wanted: Wanted) -> Iterator[Batch]:
    with opened_zip(file) as archive:
        check_members(file, archive.infolist())
    try:
        with file.seekable() as stream, warnings.catch_warnings(action="ignore"):
            yield from _sheets(wanted, stream)
    except UserError:
        raise
    except Exception:  # openpyxl has no error of its own for a damaged file, and raises a dozen kinds
        raise file.error("the workbook is damaged, or declares XML entities; save it again, or as CSV") from None


def _sheets(wanted: Wanted, stream: Any) -> Iterator[Batch]:
    from openpyxl import load_workbook  # slow to import, and rarely needed

    book = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    sheets = [_values(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"]
    tops = [list(islice(sheet, limits.TITLE_ROWS)) for sheet in sheets]
    wanted.header_among(list(chain.from_iterable(tops)))  # refuses a workbook without the columns
    headers = {at: wanted.header_among(top) for at, top in enumerate(tops) if any(map(wanted.is_header, top))}
    best = max(wanted.matches(tops[at][above]) for at, above in headers.items())
    for at, above in headers.items():
        top = tops[at]
        # Any sheet may have a column of users, but one with all three columns holds messages.
        if len(wanted.required) == 1 and wanted.matches(top[above]) < best:
            continue
        rows = enumerate(chain(top[above + 1 :], sheets[at]), above + 2)
        while chunk := list(islice(rows, BATCH)):
            yield Batch.of_rows(top[above], chunk)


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
