"""Recognises each file by its content, and reads it."""

import codecs
import re
from pathlib import Path

from client.readers.archives import Place, walk
from client.readers.exports import discord, meta, sms, telegram, whatsapp, x
from client.readers.file import File
from client.readers.log import Kind, Log
from client.readers.names import listed
from client.readers.options import ReadOptions
from client.readers.tables.columns import MissingColumns, Wanted, empty
from client.readers.tables.shared import SharedColumns
from client.readers.tables.table import read_messages
from common.errors import UserError

_EXPORTS = (x, sms, discord, telegram, meta, whatsapp)
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".jsonl", ".ndjson", ".parquet")
_KNOWN = (
    "give a table (CSV, TSV, xlsx, JSON Lines, Parquet) or an export of WhatsApp, Telegram, Messenger, "
    "Instagram, X, Discord or SMS Backup & Restore"
)
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?(\s*:)?')
_HTML = "an export in HTML cannot be read; export again, and choose JSON as the format"


def read_logs(
    path: Path, options: ReadOptions, shared: SharedColumns, users: Path | None
) -> tuple[list[Log], list[str]]:
    """A log for each file with messages, and notes on the files that were left out."""
    logs: list[Log] = []
    attachments: set[Place] = set()
    left_out: list[Place] = []
    refusal: UserError | None = None

    def is_attachment(place: Place) -> bool:
        return any(place[:end] in attachments for end in range(1, len(place) + 1))

    for file in walk(path, is_attachment):
        exports = () if _is_json_lines(file, options) else _EXPORTS
        export = next((export for export in exports if export.recognises(file)), None)
        if export:
            log = export.read(file, options)
        elif not file.place:
            _refuse_other_formats(file)
            log = read_messages(file, options, shared)
        elif exports and not _may_be_table(file, options):
            left_out.append(file.place)
            if file.name.endswith(".html"):
                refusal = refusal or UserError(f"{path}: {_HTML}")
            continue
        else:
            try:
                log = read_messages(file, options, shared)
            except MissingColumns as error:
                refusal = error
                if users and Path(file.name).resolve() == users.resolve():
                    continue
                # With two of the three columns, these are messages, and leaving them out would be wrong.
                if len(error.present) > 1:
                    raise
                left_out.append(file.place)
                continue
        if log.kind is Kind.TABLE and not len(log) and not file.place:
            raise empty(file)
        log.settle()
        attachments |= log.attachments
        logs.append(log)

    if not any(len(log) or log.skipped for log in logs):
        raise refusal or UserError(f"{path}: no messages were found; {_KNOWN}")
    # An app's download is full of other files, which are no news.
    if any(log.root != log.place for log in logs):
        left_out = [place for place in left_out if len(place) == 1 and place[0].endswith((".txt", *_TABLE_SUFFIXES))]
    names = listed(map("/".join, left_out))
    return logs, [f"Not read, as they hold no messages in a known format: {names}."] if left_out else []


def _is_json_lines(file: File, options: ReadOptions) -> bool:
    """A table may have more columns, with the very names that an app's export is known by."""
    if not file.opening.startswith(("{", "[")):
        return False
    keys_only = _STRING.sub(lambda string: string[0] if string[1] else "", file.opening)
    first = re.match(r"\[?\s*\{[^{\[]*", keys_only)
    return first is not None and _names_columns(re.findall(r'"([^"]{1,100})"\s*:', first[0]), options)


def _names_columns(cells: list[str], options: ReadOptions) -> bool:
    return Wanted(dict.fromkeys(options.message_columns, "")).is_header(cells)


def _may_be_table(file: File, options: ReadOptions) -> bool:
    if not file.opening:
        return False
    if file.name.endswith(".txt") and file.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise file.not_utf8()
    if file.name.lower().endswith(_TABLE_SUFFIXES) or file.head.startswith(b"PAR1"):
        return True
    cells = re.split(r'[",;\t|]', file.opening[:2000].partition("\n")[0])
    return _names_columns(cells, options) and not file.name.lower().endswith((".js", ".html"))


def _refuse_other_formats(file: File) -> None:
    start = file.opening[:200].lower()
    if start.startswith(("<!doctype html", "<html")):
        raise file.error(_HTML)
    if start.startswith(("<?xml", "window.")) or re.match(r"\{\s*\n", start):
        raise file.error(f"no messages in a known format; {_KNOWN}")
