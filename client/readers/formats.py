"""Recognises each file by its content, and reads it."""

import codecs
import re
from collections.abc import Iterable
from pathlib import Path

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers.archives import Place, walk
from fedmoji.client.readers.exports import discord, discord_chat, meta, signal, sms, telegram, whatsapp, x
from fedmoji.client.readers.file import File
from fedmoji.client.readers.log import Kind, Log
from fedmoji.client.readers.names import listed
from fedmoji.client.readers.tables import records
from fedmoji.client.readers.tables.columns import MissingColumns, column_name
from fedmoji.client.readers.tables.table import Tables
from fedmoji.common.errors import UserError

_EXPORTS = (x, sms, discord, discord_chat, telegram, meta, signal, whatsapp)
_TABLE_SUFFIXES = tuple(
    f".{kind}{packed}"
    for kind in ("csv", "tsv", "xlsx", "xls", "jsonl", "ndjson", "parquet", "feather")
    for packed in ("", ".gz", ".bz2", ".xz", ".zst")
)
_KNOWN = (
    "give a table (CSV, TSV, xlsx, JSON Lines, Parquet) or an export of WhatsApp, Telegram, Signal, Messenger, "
    "Instagram, X, Discord or SMS Backup & Restore"
)
_HTML = "an export in HTML cannot be read; export again, and choose JSON as the format"
_ODS = "an OpenDocument file cannot be read; save it as xlsx or CSV UTF-8"


def read_logs(path: Path, options: ReadOptions, tables: Tables, users: Path | None) -> tuple[list[Log], list[str]]:
    """A log for each file with messages, and notes on the files that were left out."""
    logs: list[Log] = []
    attachments: set[Place] = set()
    downloads: set[Place] = set()
    left_out: list[Place] = []
    refusal: UserError | None = None
    unreadable: UserError | None = None

    for file in walk(path, lambda place: _is_within(place, attachments)):
        is_named_a_table = file.name.lower().endswith(_TABLE_SUFFIXES)
        exports = () if _is_json_table(file, options) else _EXPORTS
        export = next((export for export in exports if export.recognises(file)), None)
        if not export and exports and not _may_be_table(file, options, _is_within(file.place, downloads)):
            if file.name.lower().endswith(".ods/content.xml"):
                raise UserError(f"{file.name.removesuffix('/content.xml')}: {_ODS}")
            if file.name.endswith(".html") or file.opening[:14].lower().startswith(("<!doctype html", "<html")):
                refusal = refusal or UserError(f"{path}: {_HTML}")
            left_out.append(file.place)
            continue
        try:
            log = export.read(file, options) if export else tables.messages(file)
        except MissingColumns as error:
            if users and file.place and Path(file.name).resolve().is_relative_to(users.resolve()):
                continue
            # With two of the three columns, these are messages, and leaving them out would be wrong.
            if len(error.present) > 1 and (is_named_a_table or options.message_columns[0] in error.present):
                raise
            if is_named_a_table or not file.place:
                refusal = error if is_named_a_table or error.present else UserError(f"{error}; or {_KNOWN}")
            left_out.append(file.place)
            continue
        except UserError as error:
            if export or not exports or is_named_a_table or not records.are_records(file):
                raise
            unreadable = unreadable or error
            continue
        log.settle()
        attachments.update(log.attachments)
        if log.root != log.place:
            downloads.add(log.root)
        logs.append(log)

    # JSON that cannot be read may be a table. Only in an app's download is it taken for one of the app's files.
    if unreadable and (not downloads or any(log.kind is Kind.TABLE for log in logs)):
        raise unreadable
    if not any(len(log) or log.skipped for log in logs):
        raise (
            refusal or tables.first_skipped or UserError(f"{path}: no messages in a known format were found; {_KNOWN}")
        )
    # An app's download is full of other files, which are no news.
    if downloads:
        left_out = [place for place in left_out if len(place) == 1 and place[0].endswith((".txt", *_TABLE_SUFFIXES))]
    names = listed(map("/".join, left_out))
    return logs, [f"Not read, as they hold no messages in a known format: {names}."] if left_out else []


def _is_within(place: Place, folders: set[Place]) -> bool:
    return any(place[:end] in folders for end in range(len(place) + 1))


def _is_json_table(file: File, options: ReadOptions) -> bool:
    """A table may have more columns, with the very names that an app's export is known by."""
    return records.are_records(file) and _names_columns(records.opening_keys(file), options)


def _names_columns(cells: Iterable[str], options: ReadOptions) -> bool:
    return set(options.message_columns) <= set(map(column_name, cells))


def _may_be_table(file: File, options: ReadOptions, in_download: bool) -> bool:
    if not file.place:
        return not re.match(r"(?i)<(!doctype html|html|\?xml)|window\.|\{\s*\n", file.opening)
    if not file.opening:
        return False
    if file.name.endswith(".txt") and file.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise file.not_utf8()
    if file.name.lower().endswith(_TABLE_SUFFIXES) or file.head.startswith(b"PAR1"):
        return True
    # Only all of its records can tell. An app's own JSON, which may be gigabytes, is spared that.
    if records.are_records(file):
        return not in_download
    cells = re.split(r'[",;\t|]', file.opening[:2000].partition("\n")[0])
    return _names_columns(cells, options) and not file.name.lower().endswith((".js", ".html"))
