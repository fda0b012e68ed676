"""The two tables, messages and users, whichever way they are stored."""

import re
from collections.abc import Callable, Sequence

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers import limits
from fedmoji.client.readers.archives import is_zip
from fedmoji.client.readers.file import File
from fedmoji.client.readers.log import Kind, Log
from fedmoji.client.readers.tables import delimited, parquet, records, workbook
from fedmoji.client.readers.tables.columns import Rows, Wanted, cell_text, empty, user_id
from fedmoji.client.readers.tables.shared import Conflict, SharedColumns

_OPTIONS = ("--user-column", "--time-column", "--text-column")
_NESTED = (list, dict)
_R_ESCAPES = re.compile(r"(?:<U\+(?:000[01])?[0-9A-F]{4}>)+")
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?[eE]\+(1[1-9]|[2-9]\d)")
_UNREAD = {
    b"ARROW1": "a Feather file; save it as Parquet",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file; save it as xlsx or CSV UTF-8",
    b"\x1f\x8b": "compressed with gzip; unpack it, or put it in a zip",
    b"7z\xbc\xaf": "a 7z archive; unpack it, and give the folder",
    b"Rar!": "a RAR archive; unpack it, and give the folder",
}


def read_messages(file: File, options: ReadOptions, shared: SharedColumns) -> Log:
    name, unit, rows = storage(file)
    wanted = Wanted(dict(zip(options.message_columns, _OPTIONS, strict=True)), tuple(shared.values))
    log = Log(file, options, name, Kind.TABLE)
    log.times.unit = unit
    for line, cells in rows(file, wanted):
        user, time, text = user_id(cells[0]), cells[1], cells[2]
        if not user:
            _require_blank(file, cells, line, unit)
            continue
        if isinstance(cells[0], _NESTED) or isinstance(text, _NESTED):
            raise file.error(
                'the user or the text is a list or an object; make it a string (in pandas: orient="records")',
                line,
                unit,
            )
        if user not in log.authors:
            _require_all_digits(file, cells[0], line, unit)
        if not isinstance(text, str):
            text = ""
        elif len(text) > limits.LINE:
            raise file.too_long(line, "cell")
        elif "<U+" in text:
            text = _R_ESCAPES.sub(_unescaped, text)
        log.times.add(time, line)
        log.add(user, text, text if file.place else None)
        if wanted.optional:
            _share(file, shared, user, cells[3:], line, unit)
    shared.found |= wanted.found
    shared.seen |= wanted.seen
    return log


def read_users(file: File, options: ReadOptions, shared: SharedColumns) -> set[str]:
    _, unit, rows = storage(file)
    wanted = Wanted({options.message_columns[0]: _OPTIONS[0]}, tuple(shared.values))
    users = set()
    for line, cells in rows(file, wanted):
        if user := user_id(cells[0]):
            _require_all_digits(file, cells[0], line, unit)
            users.add(user)
            _share(file, shared, user, cells[1:], line, unit)
        else:
            _require_blank(file, cells, line, unit)
    if not users:
        raise empty(file)
    shared.found |= wanted.found
    shared.seen |= wanted.seen
    return users


def storage(file: File) -> tuple[str, str, Callable[[File, Wanted], Rows]]:
    """The format's name, what its messages count in, and the function that gives its rows."""
    if file.head.startswith(b"PAR1"):
        return "Parquet table", "row", parquet.rows
    if is_zip(file):
        return "Excel table", "row", workbook.rows
    for magic, problem in _UNREAD.items():
        if file.head.startswith(magic):
            raise file.error(f"this is {problem}")
    if b"\0" in file.head[:16]:
        raise file.not_utf8()
    if file.opening.startswith("{") or "".join(file.opening[:200].split()).startswith(("[{", "[]")):
        return "JSON table", "line", records.rows
    return "CSV or TSV table", "line", delimited.rows


def _unescaped(run: re.Match[str]) -> str:
    """Where its locale is not UTF-8, R writes an emoji as <U+0001F602>, or as its two UTF-16 units."""
    units = "".join(chr(int(code, 16)) for code in run[0][3:-1].split("><U+"))
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _require_all_digits(file: File, user: object, line: int, unit: str) -> None:
    """Rounding gives several people one id, and so one phone."""
    if user >= 2**53 if isinstance(user, float) else _ROUNDED_ID.fullmatch(cell_text(user)):
        raise file.error(
            "the user id is a long number that has lost digits; write the table again, with the ids as text", line, unit
        )


def _require_blank(file: File, cells: Sequence[object], line: int, unit: str) -> None:
    if any(map(cell_text, cells)):
        raise file.error("the user is missing; fill it in, or remove the row", line, unit)


def _share(file: File, shared: SharedColumns, user: str, cells: Sequence[object], line: int, unit: str) -> None:
    try:
        shared.add(user, cells)
    except Conflict as conflict:
        raise file.error(str(conflict), line, unit) from None
