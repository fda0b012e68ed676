"""Discord's data package: a messages.json, or in older packages a messages.csv, for each channel."""

import re
from dataclasses import replace

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers.file import File
from fedmoji.client.readers.json_stream import has_keys, json_stream
from fedmoji.client.readers.log import OWNER, Account, Kind, Log, Skip
from fedmoji.client.readers.tables import delimited, records
from fedmoji.client.readers.tables.columns import Wanted

_CHANNEL = re.compile(r"c\d+|\d{15,}")
# The package names its folders in the account's language.
_MESSAGES = ("messages", "nachrichten", "mensajes", "mensagens", "messaggi", "berichten", "wiadomości", "сообщения")
_APP = "Discord package"


def recognises(file: File) -> bool:
    is_csv = file.opening.startswith("ID,Timestamp,Contents")
    return is_csv or has_keys(file, "[", "Timestamp Contents") or _is_account(file)


def read(file: File, options: ReadOptions) -> Log:
    # Discord's times are UTC, though they do not say so.
    log = Log(file, replace(options, timezone="UTC"), _APP, Kind.ARCHIVE)
    if _is_account(file):
        log.root, log.account = file.place[:-2], _account(file)
        return log
    if len(file.place) > 1 and _CHANNEL.fullmatch(file.place[-2]):
        log.root = file.place[:-2]
        if log.root and log.root[-1].lower() in _MESSAGES:
            log.root = log.root[:-1]

    batches = records.batches if file.opening.startswith("[") else delimited.batches
    for batch in batches(file, Wanted(file, {"timestamp": "", "contents": ""})):
        for line, time, text, number in zip(
            batch.lines, *map(batch.column, ("timestamp", "contents", "id")), strict=True
        ):
            if text.strip():
                log.add(line, OWNER, time, text, (number or text, time[:19]))
            elif time:
                log.skip(Skip.MEDIA, OWNER)
    return log


def _is_account(file: File) -> bool:
    return file.place[-1:] == ("user.json",) and has_keys(file, "{", "id username")


def _account(file: File) -> Account | None:
    with json_stream(file) as stream:
        found = {key: str(stream.value()) for key in stream.fields("id", "username")}
    return Account(found["id"], found["username"]) if len(found) == 2 else None
