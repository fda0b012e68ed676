"""Recognises each file by its content, and reads it."""

import codecs
import re
from collections.abc import Iterable
from pathlib import Path

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers.archives import walk
from fedmoji.client.readers.exports import discord, discord_chat, meta, signal, sms, telegram, whatsapp, x
from fedmoji.client.readers.file import File, Place
from fedmoji.client.readers.log import Kind, Log
from fedmoji.client.readers.names import listed
from fedmoji.client.readers.patterns import pattern
from fedmoji.client.readers.tables.columns import MissingColumns, column_name
from fedmoji.client.readers.tables.table import Tables
from fedmoji.common.errors import UserError

_EXPORTS = (x, sms, discord, discord_chat, telegram, meta, signal, whatsapp)
_KNOWN = (
    "give a table (CSV, TSV, xlsx, JSON Lines, Parquet) or an export of WhatsApp, Telegram, Signal, Messenger, "
    "Instagram, X, Discord or SMS Backup & Restore"
)
_HTML = "an export in HTML cannot be read; export again, and choose JSON as the format"


def read_logs(
    path: Path | File, options: ReadOptions, tables: Tables, users: Path | None
) -> tuple[list[Log], list[str]]:
    """A log for each file with messages, and notes on the files that were left out."""
    logs: list[Log] = []
    attachments: set[Place] = set()
    downloads: set[Place] = set()
    left_out: list[Place] = []
    refusal = unreadable = None

    for file in walk(path, lambda place: _is_within(place, attachments), tables.progress):
        is_json, is_named = pattern("json_records").match(file.opening), pattern("table_name").search(file.name)
        # A table may have more columns, with the very names that an app's export is known by.
        is_table = is_json and _names_columns(file.keys, options)
        export = None if is_table else next((export for export in _EXPORTS if export.recognises(file)), None)
        if not (export or is_table or _may_be_table(file, options, _is_within(file.place, downloads))):
            if file.name.endswith(".html") or pattern("html").match(file.opening):
                refusal = refusal or UserError(f"{path}: {_HTML}")
            left_out.append(file.place)
            continue
        try:
            logs.append(log := export.read(file, options) if export else tables.messages(file))
        except MissingColumns as error:
            if users and file.place and Path(file.name).resolve().is_relative_to(users.resolve()):
                continue
            # With two of the three columns, these are messages, and leaving them out would be wrong.
            if len(error.present) > 1 and (is_named or options.message_columns[0] in error.present):
                raise
            if is_named or not file.place:
                refusal = error if is_named or error.present else UserError(f"{error}; or {_KNOWN}")
            left_out.append(file.place)
        except UserError as error:
            if export or is_table or is_named or not is_json:
                raise
            unreadable = unreadable or error
        else:
            log.settle()
            attachments.update(log.attachments)
            downloads |= {log.root} - {file.place}

    # JSON that cannot be read may be a table. Only in an app's download is it taken for one of the app's files.
    if unreadable and (not downloads or any(log.kind is Kind.TABLE for log in logs)):
        raise unreadable
    if not any(len(log) or log.skipped for log in logs):
        nothing = UserError(f"{path}: no messages in a known format were found; {_KNOWN}")
        raise refusal or tables.first_skipped or nothing
    names = ["/".join(place) for place in left_out]
    if downloads:  # an app's download is full of other files, which are no news
        names = [n for n in names if "/" not in n and (n.endswith(".txt") or pattern("table_name").search(n))]
    return logs, [f"Not read, as they hold no messages in a known format: {listed(names)}."] if names else []


def _is_within(place: Place, folders: set[Place]) -> bool:
    return any(place[:end] in folders for end in range(len(place) + 1))


def _names_columns(cells: Iterable[str], options: ReadOptions) -> bool:
    return set(options.message_columns) <= set(map(column_name, cells))


def _may_be_table(file: File, options: ReadOptions, in_download: bool) -> bool:
    """Or a file that the reader of tables refuses, and that must not be left out of a folder."""
    if file.name.lower().endswith(".ods/content.xml"):
        raise UserError(f"{file.name.rpartition('/')[0]}: an OpenDocument file cannot be read; save it as xlsx or CSV")
    if not file.place:
        return not pattern("no_table").match(file.opening)
    is_utf16 = file.name.endswith(".txt") and file.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    is_fenced = not file.name.endswith(".md") and pattern("code_fence").match(file.opening)
    if is_utf16 or is_fenced or pattern("table_name").search(file.name) or file.head.startswith(b"PAR1"):
        return bool(file.opening)
    # Only all of its records can tell. An app's own JSON, which may be gigabytes, is spared that.
    if pattern("json_records").match(file.opening):
        return not in_download
    cells = re.split(r'[",;\t|]', file.opening[:2000].partition("\n")[0])
    return _names_columns(cells, options) and not file.name.lower().endswith((".js", ".html"))
