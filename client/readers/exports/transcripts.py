"""Chats that are written as text, where a message runs on until a line starts the next."""

import io
import re
from collections.abc import Iterator, Sequence
from itertools import compress, repeat

import numpy as np

from fedmoji.client.readers import limits
from fedmoji.client.readers.file import File
from fedmoji.common.arrays import Integers, offsets

_BLOCK = 1 << 16  # characters


class Block:
    """Some lines, and the heads among them: those that look like the start of a message."""

    def __init__(self, file: File, first: int, lines: list[str], head: re.Pattern[str], is_last: bool) -> None:
        self._file, self.first, self.lines, self.taken = file, first, lines, 0
        matches = list(map(head.match, lines))
        self.rows = np.array([*compress(range(len(lines)), matches), len(lines)])  # of the heads, and then the end
        columns = list(zip(*map(re.Match.groups, filter(None, matches), repeat("")), strict=True))
        self.cells = {name: columns[group - 1] if columns else () for name, group in head.groupindex.items()}
        self.end = [len(self)] if is_last else []  # as one more head, since only the next one ends a message
        self._before = offsets(np.fromiter(map(len, lines), np.int64, len(lines)))

    def __len__(self) -> int:
        return len(self.rows) - 1

    def take(self, heads: Sequence[int]) -> tuple[Integers, list[str]]:
        """The line numbers and texts of the messages that these heads start. The last only ends the one before."""
        rows = self.rows[np.array(heads, np.intp)]
        self.check([self.taken, *rows.tolist()])
        self.taken = int(rows.max(initial=self.taken))
        texts = list(map(str.rstrip, map(self.cells["text"].__getitem__, heads[:-1]), repeat("\r\n")))
        for at in np.flatnonzero(np.diff(rows) > 1).tolist():
            more = self.lines[rows[at] + 1 : rows[at + 1]]
            texts[at] = "\n".join([texts[at], *map(str.rstrip, more, repeat("\r\n"))])
        return self.first + rows[:-1], texts

    def check(self, rows: Sequence[int]) -> None:
        """The length of what stands between these."""
        for at in np.flatnonzero(np.diff(self._before[rows]) > limits.LINE).tolist():
            raise self._file.too_long(self.first + rows[at], "message")


def blocks(file: File, head: str) -> Iterator[Block]:
    """What is not taken of one comes again in the next. The rest of a line after `head` is the cell "text"."""
    heads, first, lines = re.compile(f"{head}(?P<text>(?s:.*))"), 1, list[str]()
    with file.text() as text:
        while True:
            read = text.read(max(_BLOCK, sum(map(len, lines)))) + text.readline(limits.LINE + 1)
            lines += io.StringIO(read, newline="").readlines()
            if max(map(len, lines), default=0) > limits.LINE:
                raise file.too_long(first + next(at for at, line in enumerate(lines) if len(line) > limits.LINE))
            yield (block := Block(file, first, lines, heads, is_last=not read))
            block.check([block.taken, len(lines)])
            if not read:
                return
            first, lines = first + block.taken, lines[block.taken :]
