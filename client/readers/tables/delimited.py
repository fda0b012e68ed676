"""CSV and TSV. The separator is the one that makes a header."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

from fedmoji.client.readers import limits
from fedmoji.client.readers.file import File
from fedmoji.client.readers.tables.columns import BATCH, Batch, Wanted
from fedmoji.common.errors import UserError

_SEPARATORS = ",;\t|"
_OPENS = re.compile(r'"((?:[^"]++|"")*+)("?)')
_CLOSES = re.compile(r'(?:[^"]++|"")*+"')

_BAD_QUOTE = 'a double quote is not closed, or text follows it; write a quote inside a quoted cell as ""'

_Split = Iterator[tuple[int, list[str]]]


def batches(file: File, wanted: Wanted) -> Iterator[Batch]:
    csv.field_size_limit(limits.LINE)
    first_lines = list(islice(file.lines(), limits.TITLE_ROWS))
    candidates = [
        (above, separator, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
        for above, line in enumerate(first_lines, 1)
        for separator in _SEPARATORS
    ]
    above, separator, header = candidates[wanted.header_among([row for _, _, row in candidates])]
    is_bare = separator == "\t" and not _is_quoted(file, above)
    rows = _bare(file, above) if is_bare else _quoted(file, above, separator, wanted)
    width = len(header)
    while chunk := list(islice(rows, BATCH)):
        yield Batch.of_rows(header, [row for row in chunk if len(row[1]) <= width or _fits(file, *row, width, wanted)])


def _fits(file: File, line: int, row: list[str], width: int, wanted: Wanted) -> bool:
    """Empty cells past the end do no harm."""
    if not "".join(row[width:]).strip():
        return True
    problem = f"{len(row)} cells, where the header has {width}; put each text in double quotes, and write no row names"
    if any("\n" in cell for cell in row):
        raise file.error(problem, line)
    wanted.reject(line, problem)
    return False


def _quoted(file: File, above: int, separator: str, wanted: Wanted) -> _Split:
    reader = csv.reader(islice(file.lines(), above, None), delimiter=separator, skipinitialspace=True, strict=True)
    line = above + 1
    while True:
        try:
            for row in reader:
                yield line, row
                line = above + reader.line_num + 1
            return
        except csv.Error as error:
            if "limit" in str(error):
                raise file.too_long(line, "cell") from None
            # Over several lines, the row may have swallowed those of other people.
            if above + reader.line_num > line:
                raise file.error(_BAD_QUOTE, line) from None
            wanted.reject(line, _BAD_QUOTE)
            line += 1


def _is_quoted(file: File, above: int) -> bool:
    """Spreadsheets quote the cells of a TSV as in CSV. Databases do not, and a quote is then text.

    One user's quote can decide this, so every row that both ways accept must come out the same in both.
    """
    # Two typed quotes can pair up by chance. Any row that they swallow leaves a line break and a tab in the cell.
    try:
        doubtful = next(
            (
                line
                for line, row in _quoted(file, above, "\t", Wanted(file, {}))
                if any("\t" in cell and ("\n" in cell or "\r" in cell) for cell in row)
            ),
            None,
        )
    except UserError:
        return False
    if doubtful:
        raise _ambiguous(file, doubtful)
    return True


def _bare(file: File, above: int) -> _Split:
    """A row a line. Quotes around a whole cell are dropped, and others are text."""
    opened = 0
    for line, source in enumerate(islice(file.lines(), above, None), above + 1):
        row = [cell.lstrip(" ") for cell in source.rstrip("\r\n").split("\t")]
        for at, cell in enumerate(row if '"' in source else ()):
            if opened and _CLOSES.fullmatch(cell):
                raise _ambiguous(file, opened)
            if '"' in cell.replace('""', ""):
                opened = 0
            if quoted := _OPENS.fullmatch(cell):
                if quoted[2]:
                    row[at] = quoted[1].replace('""', '"')
                else:
                    opened = line
        yield line, row


def _ambiguous(file: File, line: int) -> UserError:
    return file.error("a quoted cell starts here, or else two typed quotes pair up; save the table as CSV", line)
