"""Tables of figures as CSV files that a spreadsheet opens as text."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from fedmoji.common.errors import UserError
from fedmoji.server.figures import NUMBERS

if TYPE_CHECKING:
    import pandas

NUMERIC = (*NUMBERS, "p", "q", "significant")
_FORMULA_STARTS = tuple("=+-@\t\r＝＋－＠")


def as_csv(statistic: str, columns: Sequence[str], rows: Iterable[Sequence[str | float]], remark: str) -> bytes:
    text, said = io.StringIO(), [_cell(remark)] if remark else []
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["statistic", *map(_cell, columns), *["remark"] * len(said)])
    writer.writerows([_cell(statistic), *map(_cell, row), *said] for row in rows)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles every emoji


def is_table(head: bytes) -> bool:
    return head.startswith("statistic,".encode("utf-8-sig"))


def check_table(content: bytes, source: object) -> None:
    """Of what is cut short, only a table that ends with a whole row can pass."""
    try:
        header, *rows = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))
        whole = header[:1] == ["statistic"] and content.endswith(b"\n") and all(len(row) == len(header) for row in rows)
    except (ValueError, csv.Error):
        whole = False
    if not whole:
        raise UserError(f"{source}: this is not the table that the run wrote; restore it from a copy")


def tables_in(files: Mapping[str, bytes]) -> list[str]:
    return [Path(name).stem for name in files if name.endswith(".csv")]


def frame_of(files: Mapping[str, bytes], statistic: str, folder: Path) -> "pandas.DataFrame":
    """One table of a task's `files`, which were read from `folder`."""
    import pandas

    if (name := f"stats/{statistic}.csv") not in files:
        raise UserError(
            f"`statistic={statistic}`: this run has no such table; choose from {', '.join(tables_in(files))}"
        )
    try:
        frame = pandas.read_csv(io.BytesIO(files[name]), encoding="utf-8-sig", dtype=str, na_filter=False)
        typed = {
            column: pandas.to_numeric(cells).astype(float) if column in NUMERIC else cells.map(as_typed)
            for column, cells in frame.items()
        }
        return pandas.DataFrame({"statistic": typed.pop("statistic"), **typed})
    except (ValueError, KeyError):
        raise UserError(f"{folder / name}: this is not the table that the run wrote; restore it") from None


def as_typed(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and cell[1:].startswith(_FORMULA_STARTS) else cell


def _cell(value: str | float) -> str:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(_FORMULA_STARTS) else value  # or a spreadsheet would run it
    return "" if math.isnan(value) else f"{value:.10g}"
