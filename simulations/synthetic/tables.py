"""Synthetic phones as the tables that a user would bring, with placeholder words for text."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from fedmoji.client.counting import parted
from fedmoji.client.history import DAY, Histories
from fedmoji.client.messages import Pattern
from fedmoji.client.phones import NOT_GIVEN, Hosted
from fedmoji.client.readers.tables.columns import SYNTHETIC
from fedmoji.common.arrays import Integers, offsets, owners
from fedmoji.common.vocabulary import EMOJI
from fedmoji.simulations.synthetic.chance import branch, uniform
from fedmoji.simulations.synthetic.people import GROUP, LABEL, NUMBER
from fedmoji.simulations.synthetic.population import generate, user_id
from fedmoji.simulations.synthetic.year import DAYS, FIRST_DAY, MESSAGES_BY_HOUR

MESSAGES_HEADER = f"user,time,text,{SYNTHETIC}\n".encode()
USERS_HEADER = f"user,{LABEL},{GROUP},{NUMBER},{SYNTHETIC}\n".encode()
BYTES_A_PHONE = 150_000  # on average

_WORDS = "lorem ipsum"
_EMOJI = pa.array([*EMOJI, *(f"{_WORDS} {emoji}" for emoji in EMOJI)])  # alone, and after words
_ROWS_ONLY = csv.WriteOptions(include_header=False, quoting_style="none")
# The day, in stretches that are all as likely to hold a message.
_SECONDS_EACH = (3600 / MESSAGES_BY_HOUR).repeat(MESSAGES_BY_HOUR)
_SECONDS_BEFORE = np.concatenate([3600 * (hour + np.arange(each) / each) for hour, each in enumerate(MESSAGES_BY_HOUR)])


class Rows(NamedTuple):
    """Of both tables, as they are written."""

    users: pa.Buffer
    messages: pa.Buffer
    message_count: int


def rows_of(indices: Integers) -> Rows:
    """For a few hundred phones at a time."""
    phones = generate(indices)
    names = pa.array(map(user_id, indices.tolist()), pa.string())
    shared = {
        column: pa.array(attribute.values, pa.string()).take(
            pa.array(attribute.codes, mask=attribute.codes == NOT_GIVEN)
        )
        for column, attribute in phones.shared.items()
    }
    users = pa.BufferOutputStream()
    csv.write_csv(pa.table({"user": names, **shared, SYNTHETIC: pa.nulls(len(names))}), users, _ROWS_ONLY)
    return Rows(users.getvalue(), _messages(names, phones), int(phones.histories.messages.sum()))


def _messages(names: pa.Array, phones: Hosted) -> pa.Buffer:
    """In order of phone and time. A row is two halves that most rows share: user and date, and clock and text."""
    histories, (dates, clocks, plain_ends) = phones.histories, _spelled()
    day, second = parted(histories.time.astype(np.int64), DAY)
    phone, date = parted(np.arange(len(names) * DAYS), DAYS)
    starts = pc.binary_join_element_wise(names.take(phone), dates.take(date), ",")
    ends = pc.binary_join_element_wise(clocks.take(second), _texts(histories), "\n", ",")
    halves = pa.concat_arrays([ends, plain_ends, starts])

    # Each row as one number, with its first half, its time of day and its second half in the bits from high to low.
    bits, first_start = len(halves).bit_length(), len(ends) + len(plain_ends)
    start = first_start + histories.phone_of_message() * DAYS + day - FIRST_DAY
    plain_start = first_start + owners(histories.plain_start) * DAYS + histories.plain_day - FIRST_DAY
    plain_second = _plain_seconds(phones)
    plain = (plain_start << 2 * bits).repeat(histories.plain_count) | plain_second << bits | plain_second + len(ends)
    rows = np.concatenate((start << 2 * bits | second << bits | np.arange(len(ends)), plain))
    rows.sort()
    written = halves.take(np.column_stack((rows >> 2 * bits, rows & (1 << bits) - 1)).ravel())
    _, bounds, text = written.buffers()
    return text[: np.frombuffer(bounds, np.int32)[len(written)]]


def _plain_seconds(phones: Hosted) -> Integers:
    """A history keeps only the day of a plain message, so its time of day is made up here."""
    counts = phones.histories.messages - phones.histories.emoji_messages
    number = np.arange(counts.sum()) - offsets(counts)[:-1].repeat(counts)
    place = uniform(branch(phones.ids.repeat(counts), number)) * len(_SECONDS_EACH)
    stretch = place.astype(np.int64)
    return (_SECONDS_BEFORE.take(stretch) + (place - stretch) * _SECONDS_EACH.take(stretch)).astype(np.int64)


@cache
def _spelled() -> tuple[pa.Array, pa.Array, pa.Array]:
    """Each date of the year, each time of day, and for each of those the end of a plain message's row."""
    dates = pa.array((FIRST_DAY + np.arange(DAYS)).astype("datetime64[D]")).cast(pa.string())
    times = pa.array(np.arange(DAY, dtype=np.int32), pa.time32("s")).cast(pa.string())
    clocks = pc.binary_join_element_wise("", times, " ")
    return dates, clocks, pc.binary_join_element_wise(clocks, _WORDS, "\n", ",")


def _texts(histories: Histories) -> pa.Array:
    """A text for each emoji message that has its pattern. The spaces keep two emoji from fusing into one."""
    message = owners(histories.emoji_start)
    position = np.arange(len(message)) - histories.emoji_start[message]
    pattern = histories.pattern[message]
    only, apart, in_a_row = (pattern & int(flag) > 0 for flag in (Pattern.ONLY, Pattern.APART, Pattern.IN_A_ROW))
    after_words = np.where(position == 0, ~only, apart & ((position == 1) | ~in_a_row))
    pieces = _EMOJI.take(histories.emoji + len(EMOJI) * after_words)
    return pc.binary_join(pa.ListArray.from_arrays(histories.emoji_start, pieces), " ")
