"""Discord's data package: a messages.json, or in older packages a messages.csv, for each channel."""

import re
from dataclasses import replace

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers.file import File
from fedmoji.client.readers.json_stream import values
from fedmoji.client.readers.log import OWNER, Account, Kind, Log
from fedmoji.client.readers.patterns import pattern
from fedmoji.client.readers.tables import delimited, records
from fedmoji.client.readers.tables.columns import Batch, Wanted


def recognises(file: File) -> bool:
    is_account = file.place[-1:] == ("user.json",) and file.has_keys("{", "id username")
    return is_account or bool(pattern("discord_header").match(file.opening)) or file.has_keys("[", "Timestamp Contents")


def read(file: File, options: ReadOptions) -> Log:
    # Discord's times are UTC, though they do not say so.
    log = Log(file, replace(options, timezone="UTC"), "Discord package", Kind.ARCHIVE)
    if file.opening.startswith("{"):
        found = {path: str(value) for path, _, value in values(file, ".id", ".username")}
        log.root, log.account = file.place[:-2], Account(found[".id"], found[".username"]) if len(found) == 2 else None
        return log
    if len(file.place) > 1 and re.fullmatch(r"c\d+|\d{15,}", file.place[-2]):
        log.root = file.place[: -3 if pattern("discord_folder").fullmatch("".join(file.place[-3:-2])) else -2]

    wanted = Wanted(file, {"timestamp": "", "contents": ""})
    for rows in (records if file.opening.startswith("[") else delimited).batches(file, wanted):
        columns = map(Batch(wanted, rows).column, ("timestamp", "contents", "id"))
        for line, time, text, number in zip(rows[1], *columns, strict=True):
            if time or text.strip():
                log.add(line, OWNER, time, text, (number or text, time[:19]))
    return log
