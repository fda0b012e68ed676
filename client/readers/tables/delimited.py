"""CSV and TSV. The separator is the one that makes a header."""

import csv
from itertools import islice
from operator import itemgetter

from client.readers import limits
from client.readers.file import File
from client.readers.tables.columns import Rows, Wanted

_SEPARATORS = ",;\t|"


def rows(file: File, wanted: Wanted) -> Rows:
    csv.field_size_limit(limits.LINE)
    first_lines = list(islice(file.lines(), limits.TITLE_ROWS))
    candidates = [
        (above, separator, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
        for above, line in enumerate(first_lines, 1)
        for separator in _SEPARATORS
    ]
    above, separator, header = candidates[wanted.header_among(file, [row for _, _, row in candidates])]
    width = len(header)
    # Each row gets one more cell, an empty one, which stands for the columns that the table lacks.
    pick = itemgetter(*(width if at is None else at for at in wanted.positions(file, header)), width)

    quotes_are_text = separator == "\t" and not _is_quoted(file, above, width)
    reader = csv.reader(
        islice(file.lines(), above, None),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if quotes_are_text else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    line = above + 1
    try:
        for row in reader:
            if len(row) != width:
                if "".join(row[width:]).strip():
                    raise file.error(
                        f"{len(row)} cells, where the header has {width}; "
                        f"put a text that holds {separator!r} in double quotes",
                        line,
                    )
                row = row[:width] + [""] * (width - len(row))
            if row != header:
                row.append("")
                cells = pick(row)
                if quotes_are_text and cells[0].startswith('"'):
                    raise file.error(
                        "this cell is quoted, but other quotes do not pair up; save the table as CSV", line
                    )
                yield line, cells
            line = above + reader.line_num + 1
    except csv.Error as error:
        if "limit" in str(error):
            raise file.too_long(line, "cell") from None
        raise file.error(
            'a double quote is not closed, or text follows it; write a quote inside a quoted cell as ""', line
        ) from None


def _is_quoted(file: File, above: int, width: int) -> bool:
    """Spreadsheets quote the cells of a TSV as in CSV. Databases do not, and a quote is then text."""
    reader = csv.reader(islice(file.lines(), above, None), delimiter="\t", strict=True)
    start, doubtful = 1, 0
    try:
        for row in reader:
            breaks = reader.line_num - start
            # Two typed quotes can pair up by chance, and would swallow the rows between them.
            if breaks and not doubtful and "".join(row).count("\t") >= breaks * (width - 1):
                doubtful = above + start
            start = reader.line_num + 1
    except csv.Error:
        return False
    if doubtful:
        raise file.error("a quoted cell seems to hold whole rows; save the table as CSV", doubtful)
    return True
