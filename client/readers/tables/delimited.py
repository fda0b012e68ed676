"""CSV and TSV. The separator is the one that makes a header."""

import csv
import re
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import islice

from fedmoji.client.readers import limits
from fedmoji.client.readers.file import File
from fedmoji.client.readers.tables.columns import Rows, Wanted, by_column
from fedmoji.common.errors import UserError

_LARGE = 4_000_000  # bytes, from which it pays to load Arrow
_SEPARATORS = ",;\t|"
_OPENS = re.compile(r'"((?:[^"]++|"")*+)("?)')
_CLOSES = re.compile(r'(?:[^"]++|"")*+"')

_BAD_QUOTE = 'a double quote is not closed, or text follows it; write a quote inside a quoted cell as ""'
_AMBIGUOUS = "a quoted cell starts here, or else two typed quotes pair up; save the table as CSV"

_Split = Iterator[tuple[int, list[str]]]


def batches(file: File, wanted: Wanted) -> Iterator[Rows]:
    csv.field_size_limit(limits.LINE)
    candidates = [
        (above, separator, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
        for above, line in enumerate(islice(file.lines(), limits.TITLE_ROWS), 1)
        for separator in _SEPARATORS
    ]
    above, separator, header = candidates[wanted.header_among([row for _, _, row in candidates])]
    is_bare = separator == "\t" and not _is_quoted(file, above)
    if not is_bare and file.size > _LARGE and find_spec("pyarrow"):  # which a volunteer's wheel lacks
        from fedmoji.client.readers.tables import blocks

        if (reached := (yield from blocks.batches(file, above, separator, header))) is None:
            return
        above = reached
    rows = _bare(file, above) if is_bare else _quoted(file, above, separator, wanted)
    width = len(header)
    yield from by_column(header, (row for row in rows if len(row[1]) <= width or _fits(*row, width, wanted)))


def _fits(line: int, row: list[str], width: int, wanted: Wanted) -> bool:
    """Empty cells past the end do no harm."""
    if past := "".join(row[width:]).strip():
        problem = f"{len(row)} cells, where the header has {width}; put texts in double quotes, and write no row names"
        _reject(wanted, line, problem, spans_lines=any("\n" in cell for cell in row))
    return not past


def _reject(wanted: Wanted, line: int, problem: str, spans_lines: bool) -> None:
    if spans_lines:  # the row may have swallowed those of other people
        raise wanted.source.error(problem, line) from None
    wanted.reject(line, problem)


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
            _reject(wanted, line, _BAD_QUOTE, spans_lines=above + reader.line_num > line)
            line += 1


def _is_quoted(file: File, above: int) -> bool:
    """Spreadsheets quote the cells of a TSV as in CSV. Databases do not, and a quote is then text.

    One user's quote can decide this, so every row that both ways accept must come out the same in both.
    """
    # Two typed quotes can pair up by chance. Any row that they swallow leaves a line break and a tab in the cell.
    rows = _quoted(file, above, "\t", Wanted(file, {}))
    try:
        doubtful = next((line for line, row in rows for cell in row if "\t" in cell and {*"\r\n"} & {*cell}), None)
    except UserError:
        return False
    if doubtful:
        raise file.error(_AMBIGUOUS, doubtful)
    return True


def _bare(file: File, above: int) -> _Split:
    """A row a line. Quotes around a whole cell are dropped, and others are text."""
    opened = 0
    for line, source in enumerate(islice(file.lines(), above, None), above + 1):
        row = [cell.lstrip(" ") for cell in source.rstrip("\r\n").split("\t")]
        for at, cell in enumerate(row if '"' in source else ()):
            if opened and _CLOSES.fullmatch(cell):
                raise file.error(_AMBIGUOUS, opened)
            if '"' in cell.replace('""', ""):
                opened = 0
            if quoted := _OPENS.fullmatch(cell):
                if quoted[2]:
                    row[at] = quoted[1].replace('""', '"')
                else:
                    opened = line
        yield line, row
