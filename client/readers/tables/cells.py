"""A cell of any type as the text that a CSV would hold, so that all tables are read by one set of rules."""

import re
import unicodedata
from datetime import timedelta
from uuid import UUID

import numpy as np

NO_TEXT = "\uffff"  # stands for a list, an object, or bytes that are not UTF-8
_ROUNDED = re.compile(r"\d([.,]\d+)?[eE]\+(1[1-9]|[2-9]\d)|\d[.,]\d{6,}[eE]\+\d\d")


def cell_text(cell: object) -> str:
    """Some formats store 7 as 7.0, and an empty cell as NaN."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, list | dict | tuple | set | np.ndarray):
        return NO_TEXT
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, float | np.floating) and cell.is_integer():
        kind = np.finfo(type(cell))
        # Past this, a float cannot hold every whole number, and is written as a spreadsheet writes a rounded one.
        return str(int(cell)) if abs(cell) < 2 ** (kind.nmant + 1) else f"{cell:.{max(kind.precision, 6)}E}"
    if isinstance(cell, bytes | bytearray):
        try:
            return cell.decode()
        except UnicodeDecodeError:
            return NO_TEXT
    return timedelta.__str__(cell) if isinstance(cell, timedelta) else str(cell)


def id_text(cell: object) -> str:
    """Bytes are text, or else a UUID or a digest."""
    text = cell_text(cell)
    if isinstance(cell, bytes | bytearray) and not (text.isprintable() and text == text.strip()):
        return str(UUID(bytes=bytes(cell))) if len(cell) == 16 else cell.hex()
    return text


def user_id(text: str) -> str | None:
    """As typed, but for what nobody can see: it would split one person over two phones.

    None for an id that several people may share.
    """
    text = text.strip().strip("\0\ufeff\u200b\u200e\u200f ")
    if text == NO_TEXT or _ROUNDED.fullmatch(text.removeprefix("-")):
        return None
    return text if text.isascii() else unicodedata.normalize("NFC", text)
