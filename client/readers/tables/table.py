"""The two tables, messages and users, whichever way they are stored."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from operator import mul
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers import limits
from fedmoji.client.readers.archives import is_zip, walk
from fedmoji.client.readers.escapes import repaired
from fedmoji.client.readers.file import File
from fedmoji.client.readers.log import Kind, Log
from fedmoji.client.readers.moments import CLOCK, dated
from fedmoji.client.readers.tables import delimited, frames, parquet, records, workbook
from fedmoji.client.readers.tables.cells import NO_TEXT, id_text, user_id
from fedmoji.client.readers.tables.columns import SYNTHETIC, BadColumn, Batch, NoRows, Wanted, column_name, empty
from fedmoji.client.readers.tables.frames import Frame
from fedmoji.client.readers.tables.labels import Labels
from fedmoji.client.readers.times import Times
from fedmoji.common.errors import UserError

_OPTIONS = ("`user_column=`", "`time_column=`", "`text_column=`")
_PARTITION = re.compile(r"([^/\\=]+)=([^/\\]*)[/\\]")
_UNREAD = {
    rb"ARROW1": "a Feather file; save it as Parquet",
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel file; save it as xlsx or CSV UTF-8",
    rb"7z\xbc\xaf|Rar!|(?s:.{257})ustar(\x0000|  \0)": "a 7z, RAR or tar archive; unpack it, and give the folder",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "compressed with bzip2, xz or Zstandard; unpack it, or use gzip",
}
_NO_TEXT = 'the user or the text is a list, an object or bytes; make it a string (in pandas: orient="records")'
_NO_USER = "the user is missing; fill it in, or remove the row"
_ROUNDED_USER = "the user id is a long number that has lost digits; write the table again, with the ids as text"


class Tables:
    """Reads the tables of one reading, and gathers what they say besides their messages."""

    def __init__(self, options: ReadOptions, columns: Sequence[str] | None = ()) -> None:
        self._options, self._user_id = options, cache(user_id)
        self.labels = Labels(columns, options.message_columns)
        self.synthetic = False
        self.skipped = 0
        self.first_skipped: UserError | None = None

    def messages(self, source: File | Frame) -> Log:
        name, unit, _ = _storage(source)
        log = Log(source, self._options, name, Kind.TABLE)
        log.times = Times(source, self._options, unit, self._options.epoch)
        for users, texts in self.texts(source, log.times):
            log.extend(users, texts)
            if source.place:
                log.key.extend(map(hash, texts))
        if not len(log) and not source.place:
            raise self.first_skipped or empty(source)
        return log

    def texts(self, source: File | Frame, times: Times) -> Iterator[tuple[list[str], list[str]]]:
        """The users and the texts of each batch of rows. Their times are added to `times`."""
        _, time_column, text_column = self._options.message_columns
        date_column = column_name(self._options.date_column)
        with self._opened(source, self._options.message_columns, date_column) as (wanted, batches):
            for batch in batches:
                batch, users = self._with_users(batch, wanted, (time_column, text_column))
                texts = batch.column(text_column)
                if max(map(len, texts), default=0) > limits.LINE:
                    raise source.too_long(batch.lines[texts.index(max(texts, key=len))], "cell")
                if NO_TEXT in texts:
                    problems = {at: _NO_TEXT for at, text in enumerate(texts) if text == NO_TEXT}
                    batch, users, texts = _without(problems, wanted, batch, users, texts)
                cells = batch.column(time_column)
                if date_column in batch.columns and any(map(CLOCK.fullmatch, cells)):
                    cells = list(map(dated, batch.column(date_column), cells))
                batch, users, texts = _without(times.extend(cells, batch.lines), wanted, batch, users, texts)
                self.labels.add(batch, users, wanted)
                yield users, repaired(texts)

    def users(self, origin: Path | Frame) -> set[str]:
        found: set[str] = set()
        for source in walk(origin) if isinstance(origin, Path) else [origin]:
            with suppress(NoRows), self._opened(source, self._options.message_columns[:1]) as (wanted, batches):
                for batch in batches:
                    batch, users = self._with_users(batch, wanted, list(filter(self.labels.takes, batch.columns)))
                    self.labels.add(batch, users, wanted)
                    found.update(users)
        if not found:
            raise self.first_skipped or UserError(*empty(origin).args)  # callers take `NoRows` to be about messages
        return found

    @contextmanager
    def _opened(
        self, source: File | Frame, required: Sequence[str], also: str = ""
    ) -> Iterator[tuple[Wanted, Iterator[Batch]]]:
        _, unit, batches = _storage(source)
        # A partitioned table keeps a column in the names of its folders, as in user=ana/part-0.parquet.
        partition = {
            column_name(unquote(name)): unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "")
            for name, value in _PARTITION.findall(source.name)
        }
        wanted = Wanted(
            source,
            {name: option for name, option in zip(required, _OPTIONS, strict=False) if name not in partition},
            tuple(self.labels.values),
            lambda name: name in (*required, also) or self.labels.takes(name),
            self._options.skip_bad_rows,
            unit,
        )

        def completed(batch: Batch) -> Batch:
            for name, value in partition.items():
                batch.columns.setdefault(name, partial(mul, [value], len(batch.lines)))
            # JSON has no header, and the keys of a record are one person's data.
            self.synthetic |= SYNTHETIC in batch.columns and batches is not records.batches
            return batch

        try:
            yield wanted, map(completed, batches(source, wanted))
        except BadColumn as problem:
            raise source.error(str(problem)) from None
        self.skipped += len(wanted.skipped)
        if wanted.skipped and not self.first_skipped:
            line, cause = min(wanted.skipped)
            self.first_skipped = source.error(cause, line, unit)

    def _with_users(self, batch: Batch, wanted: Wanted, others: Sequence[str]) -> tuple[Batch, list[str]]:
        """The rows that have a user, and their ids. A row that is also empty in the `others` columns is no fault."""
        cells = batch.column(self._options.message_columns[0], id_text)
        users = list(map(self._user_id, cells))
        problems: dict[int, str] = {}
        if not all(users):
            rest = [batch.column(name) for name in others]
            for at in (at for at, user in enumerate(users) if not user):
                if users[at] is None:
                    problems[at] = _NO_TEXT if cells[at] == NO_TEXT else _ROUNDED_USER
                else:
                    problems[at] = _NO_USER if any(column[at].strip() for column in rest) else ""
        return _without(problems, wanted, batch, users)


def _without(problems: dict[int, str], wanted: Wanted, batch: Batch, *columns: list[Any]) -> tuple[Any, ...]:
    """The batch and its columns, less the rows with a problem. An empty problem is a row to pass over."""
    if not problems:
        return batch, *columns
    for at in filter(problems.get, problems):
        wanted.reject(batch.lines[at], problems[at])
    return batch.without(problems), *([c for at, c in enumerate(cells) if at not in problems] for cells in columns)


def _storage(source: File | Frame) -> tuple[str, str, Callable[[Any, Wanted], Iterator[Batch]]]:
    """The format's name, what its messages count in, and the function that gives its rows."""
    if isinstance(source, Frame):
        return "Data frame", "row", frames.batches
    if source.head.startswith(b"PAR1"):
        return "Parquet table", "row", parquet.batches
    if is_zip(source):
        return "Excel table", "row", workbook.batches
    for magic, problem in _UNREAD.items():
        if re.match(magic, source.head):
            raise source.error(f"this is {problem}")
    if b"\0" in source.head[:16]:
        raise source.not_utf8()
    if source.opening.startswith("{") or "".join(source.opening[:200].split()).startswith(("[{", "[]")):
        return "JSON table", "line", records.batches
    return "CSV or TSV table", "line", delimited.batches
