"""Tables of figures as CSV files that a spreadsheet opens as text."""

import csv
import io
import math
from collections.abc import Iterable, Sequence

_FORMULA_STARTS = tuple("=+-@\t\r＝＋－＠")


def as_csv(statistic: str, columns: Sequence[str], rows: Iterable[Sequence[str | float]], remark: str) -> bytes:
    text, said = io.StringIO(), [remark] if remark else []
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["statistic", *map(_cell, columns), *["remark"] * len(said)])
    writer.writerows([_cell(statistic), *map(_cell, row), *said] for row in rows)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles every emoji


def as_typed(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and cell[1:].startswith(_FORMULA_STARTS) else cell


def _cell(value: str | float) -> str:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(_FORMULA_STARTS) else value  # or a spreadsheet would run it
    return "" if math.isnan(value) else f"{value:.10g}"
