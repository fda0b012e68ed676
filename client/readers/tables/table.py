"""The two tables, messages and users, whichever way they are stored."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers import limits
from fedmoji.client.readers.archives import READING, ZIP, walk
from fedmoji.client.readers.escapes import repaired
from fedmoji.client.readers.file import NOT_UTF8, File
from fedmoji.client.readers.log import Kind, Log, Skip
from fedmoji.client.readers.patterns import pattern
from fedmoji.client.readers.tables import delimited, frames, records, workbook
from fedmoji.client.readers.tables.cells import NO_TEXT, id_text, user_id
from fedmoji.client.readers.tables.clocks import is_clock, time_cells, whole_times
from fedmoji.client.readers.tables.columns import SYNTHETIC, Batch, Coded, NoRows, Rows, Wanted, column_name, empty
from fedmoji.client.readers.tables.frames import Frame
from fedmoji.client.readers.tables.labels import Labels
from fedmoji.client.readers.tables.part import PartOptions, PartTimes
from fedmoji.client.readers.times import Times
from fedmoji.common.errors import UserError
from fedmoji.common.progress import Progress, silent

_OPTIONS = ("`user_column=`", "`time_column=`", "`text_column=`")
_PARTITION = re.compile(r"([^/\\=]+)=([^/\\]*)[/\\]")
_UNREAD = {
    "feather": "this is a Feather file; save it as Parquet",
    "old_excel": "this is an old or password-protected Excel file; save it as xlsx or CSV UTF-8",
    "other_archive": "this is a 7z, RAR or tar archive; unpack it, and give the folder",
    "other_compression": "this is compressed with bzip2, xz or Zstandard; unpack it, or use gzip",
    "code_fence": "this is wrapped in a Markdown code fence; remove the lines that start with three backticks",
    "comment": "a comment stands above the JSON; remove that line",
    "zero_bytes": NOT_UTF8,
}
_NO_TEXT = 'the user or the text is a list, an object or bytes; make it a string (in pandas: orient="records")'
_NO_USER = "the user is missing; fill it in, or remove the row"
_NO_DATE = "the time has no date; name the column of dates with `date_column=NAME`"
_ROUNDED_USER = "the user id is a long number that has lost digits; write the table again, with the ids as text"


class Tables:
    """Reads the tables of one reading, and gathers what they say besides their messages."""

    def __init__(self, options: ReadOptions, columns: Sequence[str] | None = (), progress: Progress = silent) -> None:
        self._options, self._user_id, self.progress = options, cache(user_id), progress
        self.labels = Labels(columns, options.message_columns)
        self.synthetic = False
        self.skipped = 0
        self.first_skipped: UserError | None = None

    def messages(self, source: File | Frame) -> Log:
        name, counted, _ = _storage(source)
        log = Log(counted, self._options, name, Kind.TABLE)
        if isinstance(self._options, PartOptions):
            log.times = PartTimes(counted, self._options, self._options.epoch)
        text = self._options.message_columns[2]
        for batch, users in self._messages(source, log.times):
            if isinstance(source, Frame) and len(batch.lines):
                self.progress(READING, batch.lines[-1], len(source.lines))
            batch, users = self._own(batch, users, log)
            rows, texts = (np.arange(len(batch.lines)), batch.column(text)) if log.words else batch.notable(text)
            log.extend(users.values, users.codes, rows, repaired(texts))
            if source.place:
                log.key.extend(map(hash, batch.column(text)))
        if not (len(log) or log.skipped or source.place):
            raise self.first_skipped or empty(source)
        return log

    def texts(self, source: File | Frame, times: Times) -> Iterator[tuple[list[str], list[str]]]:
        """The users and the texts of each batch of rows. Their times are added to `times`."""
        text = self._options.message_columns[2]
        return ((users.of(), repaired(batch.column(text))) for batch, users in self._messages(source, times))

    def _messages(self, source: File | Frame, times: Times) -> Iterator[tuple[Batch, Coded[str]]]:
        """The rows that have no fault, and their users. Their times and labels are taken."""
        for number, (batch, users) in enumerate(self._batches(source, self._options.message_columns)):
            count, (rows, texts) = len(batch.lines), batch.faulty(self._options.message_columns[2])
            if len(longest := max(texts, key=len, default="")) > limits.LINE:
                raise batch.wanted.source.too_long(batch.lines[rows[texts.index(longest)]], "cell")
            if NO_TEXT in texts:
                batch.drop({at: _NO_TEXT for at, text in zip(rows.tolist(), texts, strict=True) if text == NO_TEXT})
            self._add_times(batch, times, is_first=not number)
            if len(batch.lines) < count:
                users = self._users(batch)
            self.labels.add(batch, users)
            yield batch, users

    def _own(self, batch: Batch, users: Coded[str], log: Log) -> tuple[Batch, Coded[str]]:
        """The rows of the part that is read, whose times alone stay in the log."""
        if not (isinstance(self._options, PartOptions) and isinstance(log.times, PartTimes)):
            return batch, users
        log.times.keep_of_last(own := self._options.owns(users.values)[users.codes])
        if others := len(own) - int(np.count_nonzero(own)):
            log.skipped[None, Skip.OTHERS] += others
        return batch.only(np.flatnonzero(own)), Coded(users.values, users.codes[own])

    def _add_times(self, batch: Batch, times: Times, is_first: bool) -> None:
        if alike := whole_times(batch, self._options, is_first):
            times.add_alike(alike)
            return
        cells = time_cells(batch, self._options, is_first)
        if problems := times.extend(cells, batch.lines):
            batch.drop({at: _NO_DATE if is_clock(cells[at]) else problems[at] for at in problems})

    def users(self, origin: Path | Frame) -> set[str]:
        found: set[str] = set()
        for source in walk(origin) if isinstance(origin, Path) else [origin]:
            with suppress(NoRows):
                for batch, users in self._batches(source, self._options.message_columns[:1]):
                    self.labels.add(batch, users)
                    found.update(users.values)
        if not found:
            raise self.first_skipped or UserError(*empty(origin).args)  # callers take `NoRows` to be about messages
        return found

    def _batches(self, source: File | Frame, required: Sequence[str]) -> Iterator[tuple[Batch, Coded[str]]]:
        """The rows that have a user, and their ids."""
        _, source, rows_of = _storage(source)
        # A partitioned table keeps a column in the names of its folders, as in user=ana/part-0.parquet.
        partition = {
            column_name(unquote(name)): unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "")
            for name, value in _PARTITION.findall(source.name)
        }
        options = dict(zip(required, _OPTIONS, strict=False))
        wanted = Wanted(source, options, tuple(self.labels.values), self._options.skip_bad_rows, partition)
        for rows in rows_of(source, wanted):
            batch = Batch(wanted, rows)
            # JSON has no header, and the keys of a record are one person's data.
            self.synthetic |= SYNTHETIC in batch.names and rows_of is not records.batches
            if not all((users := self._users(batch)).values):
                unknown = np.flatnonzero(np.array([not user for user in users.values])[users.codes])
                part = batch.only(unknown)
                others = map(part.column, required[1:] or filter(self.labels.takes, batch.names))
                found = zip(unknown.tolist(), part.column(required[0], id_text), *others, strict=True)
                batch.drop({at: _without_user(cell, rest) for at, cell, *rest in found})
                users = self._users(batch)
            yield batch, users
        self.skipped += len(wanted.skipped)
        if wanted.skipped and not self.first_skipped:
            line, cause = min(wanted.skipped)
            self.first_skipped = source.error(cause, line)

    def _users(self, batch: Batch) -> Coded[Any]:
        cells = batch.coded(self._options.message_columns[0], id_text)
        return Coded(list(map(self._user_id, cells.values)), cells.codes)


def _without_user(cell: str, others: list[str]) -> str:
    """A row that is also empty in the other columns is no fault."""
    if user_id(cell) is None:
        return _NO_TEXT if cell == NO_TEXT else _ROUNDED_USER
    return _NO_USER if "".join(others).strip() else ""


def _storage(source: Any) -> tuple[str, Any, Callable[[Any, Wanted], Iterator[Rows]]]:
    """The format's name, the source with the unit that its errors count in, and the function that gives its rows."""
    if isinstance(source, Frame):
        return "Data frame", source, frames.batches
    if source.head.startswith(b"PAR1"):
        from fedmoji.client.readers.tables import parquet  # a phone that reads only chats has no Arrow

        return "Parquet table", replace(source, unit="row"), parquet.batches
    if source.head.startswith(ZIP):
        return "Excel table", replace(source, unit="row"), workbook.batches
    for name, problem in _UNREAD.items():
        if pattern(name).match(source.head.decode("latin-1")):
            raise source.error(problem)
    if source.opening.startswith("{") or pattern("json_records").match(source.opening):
        return "JSON table", source, records.batches
    return "CSV or TSV table", source, delimited.batches
