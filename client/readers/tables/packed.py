"""Arrow's columns. Making an object of every cell would take most of the time, so Arrow sifts them first.

Arrays cross from NumPy by their buffers, since Arrow's own ways load pandas.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fedmoji.client.readers import escapes, limits, scanner
from fedmoji.client.readers.moments import Alike, parse_lines, since_1970
from fedmoji.client.readers.tables.cells import NO_TEXT
from fedmoji.client.readers.tables.columns import Packed
from fedmoji.common.arrays import Integers

_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def packed(column: pa.Array | pa.ChunkedArray) -> Sequence[object] | Packed:
    """Packed if it holds sound text, whole numbers or timestamps, and else its cells."""
    try:
        array = column
        if isinstance(column, pa.ChunkedArray):
            array = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
        if pa.types.is_integer(array.type) or pa.types.is_string_view(array.type):
            array = array.cast(pa.large_string())
        values = array.dictionary if pa.types.is_dictionary(array.type) else array
        if len(array) and (_is_text(values) or pa.types.is_timestamp(array.type)):
            array.validate(full=True)
            return _Column(array)
    except pa.ArrowException:
        pass
    return arrow_cells(column)


@dataclass(frozen=True)
class _Column:
    array: pa.Array

    def cells(self) -> Sequence[object]:
        return arrow_cells(self.array)

    def take(self, rows: Integers) -> "_Column":
        places = pa.py_buffer(np.ascontiguousarray(rows, np.int64))
        return _Column(self.array.take(pa.Array.from_buffers(pa.int64(), len(rows), [None, places])))

    def distinct(self) -> tuple[Sequence[object], Integers]:
        values, codes = _distinct(self.array)
        return arrow_cells(values), codes

    def notable(self) -> Integers:
        return self._where(lambda texts: _marked(pc.match_substring_regex(texts, _notable())))

    def faulty(self) -> Integers:
        def found(texts: pa.Array) -> Integers:
            long = np.flatnonzero(np.diff(_offsets(texts)) > limits.LINE)
            return np.union1d(long, _marked(pc.starts_with(texts, NO_TEXT)))

        if pa.types.is_dictionary(self.array.type) and not len(_Column(self.array.dictionary).faulty()):
            return np.zeros(0, np.int64)
        return self._where(found)

    def _where(self, found: Callable[[pa.Array], Integers]) -> Integers:
        """The rows that are found among texts. Of anything else, all."""
        if pa.types.is_dictionary(self.array.type):
            values, codes = _distinct(self.array)
            return np.flatnonzero(np.isin(codes, _Column(values)._where(found), kind="table"))
        return found(self.array) if _is_text(self.array) and len(self.array) else np.arange(len(self.array))

    def times(self, epoch: str | None) -> Alike | None:
        array, kind = self.array, self.array.type
        if array.null_count or not len(array):
            return None
        if pa.types.is_timestamp(kind):
            ticks, per_second = _numbers(array, np.int64), _PER_SECOND[kind.unit]
            whole, rest = np.divmod(ticks, per_second)
            return since_1970(whole.clip(-1, 2**40) * 1000 + rest * 1000 // per_second, bool(kind.tz))
        if pa.types.is_dictionary(kind):
            values, codes = _distinct(array)
            alike = _Column(values).times(epoch)
            return alike and (alike[0], alike[1][codes])
        starts = _offsets(array)
        if not (width := starts[1] - starts[0]) or (np.diff(starts) != width).any():
            return None
        lines = np.full((len(array), width + 1), ord("\n"), np.uint8)
        lines[:, :-1] = np.frombuffer(array.buffers()[2], np.uint8)[starts[0] : starts[-1]].reshape(-1, width)
        return parse_lines(lines.tobytes(), len(array), epoch)


def arrow_cells(column: pa.Array | pa.ChunkedArray) -> list[object]:
    if isinstance(column, pa.ChunkedArray):
        return [cell for chunk in column.chunks for cell in arrow_cells(chunk)]
    kind = column.type
    try:
        if pa.types.is_dictionary(kind):
            values, codes = _distinct(column)
            return list(map(arrow_cells(values).__getitem__, codes.tolist()))
        if pa.types.is_timestamp(kind):
            # Making ISO text here and parsing it later is several times faster than Arrow's own datetimes.
            times = column.cast(pa.timestamp(kind.unit)).cast(pa.string()).to_pylist()
            return [time and f"{time}Z" for time in times] if kind.tz else list(times)
        if kind in (pa.float16(), pa.float32()):
            return list(np.array(column.to_pylist(), f"f{kind.byte_width}"))
        return list((column.cast(pa.string()) if pa.types.is_integer(kind) else column).to_pylist())
    except (pa.ArrowException, ValueError, OverflowError):
        # By halves, so that one person's odd value does not take the rows around it.
        half = len(column) // 2
        return arrow_cells(column[:half]) + arrow_cells(column[half:]) if half else [NO_TEXT] * len(column)


def _distinct(array: pa.Array) -> tuple[pa.Array, Integers]:
    is_coded = pa.types.is_dictionary(array.type)
    used = (array.indices if is_coded else array).dictionary_encode(null_encoding="encode")
    return array.dictionary.take(used.dictionary) if is_coded else used.dictionary, _numbers(used.indices, np.int32)


@cache
def _notable() -> str:
    return "|".join([scanner.START, *escapes.suspects()])


def _marked(marks: pa.Array) -> Integers:
    return _numbers(pc.indices_nonzero(marks), np.int64)


def _is_text(array: pa.Array) -> bool:
    return bool(pa.types.is_string(array.type) or pa.types.is_large_string(array.type))


def _offsets(texts: pa.Array) -> Integers:
    return _numbers(texts, np.int32 if pa.types.is_string(texts.type) else np.int64, len(texts) + 1)


def _numbers(array: pa.Array, kind: type[np.integer], count: int | None = None) -> Integers:
    count = len(array) if count is None else count
    return np.frombuffer(array.buffers()[1] or b"", kind, count, array.offset * np.dtype(kind).itemsize)
