"""Synthetic phones as the tables that a user would bring, with placeholder words for text."""

from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from fedmoji.client.history import DAY, Histories
from fedmoji.client.messages import Pattern
from fedmoji.client.phones import NOT_GIVEN
from fedmoji.client.readers.tables.columns import SYNTHETIC
from fedmoji.common.arrays import Integers, owners
from fedmoji.common.vocabulary import EMOJI
from fedmoji.simulations.synthetic.chance import branch, uniform
from fedmoji.simulations.synthetic.people import GROUP, LABEL, NUMBER
from fedmoji.simulations.synthetic.population import generate, user_id
from fedmoji.simulations.synthetic.year import MESSAGES_BY_HOUR

MESSAGES_HEADER = f"user,time,text,{SYNTHETIC}\n".encode()
USERS_HEADER = f"user,{LABEL},{GROUP},{NUMBER},{SYNTHETIC}\n".encode()
BYTES_A_PHONE = 150_000  # on average

_WORDS = "lorem ipsum"
_EMOJI = pa.array(EMOJI)
_ROWS_ONLY = csv.WriteOptions(include_header=False, quoting_style="none")


def write_rows(indices: Integers, messages: BinaryIO, users: BinaryIO) -> int:
    """Appends these phones to both tables, and returns how many messages they have."""
    phones = generate(indices)
    histories = phones.histories
    names = pa.array(map(user_id, indices.tolist()), pa.string())
    shared = {
        column: pa.array(attribute.values, pa.string()).take(
            pa.array(attribute.codes, mask=attribute.codes == NOT_GIVEN)
        )
        for column, attribute in phones.shared.items()
    }
    csv.write_csv(pa.table({"user": names, **shared, SYNTHETIC: pa.nulls(len(names))}), users, _ROWS_ONLY)

    plain_phone = np.repeat(owners(histories.plain_start), histories.plain_count)
    plain_day = np.repeat(histories.plain_day.astype(np.int64), histories.plain_count)
    # A history keeps only the day of a plain message, so its hour is made up here.
    number = np.arange(len(plain_phone)) - np.searchsorted(plain_phone, plain_phone)
    before_hour = np.concatenate(([0], np.cumsum(MESSAGES_BY_HOUR))) / MESSAGES_BY_HOUR.sum()
    second = np.interp(uniform(branch(phones.ids[plain_phone], number)), before_hour, np.linspace(0, DAY, 25))

    phone = np.concatenate((histories.phone_of_message(), plain_phone))
    time = np.concatenate((histories.time, plain_day * DAY + second.astype(np.int64)))
    text = pa.concat_arrays([_texts(histories), pa.repeat(_WORDS, len(plain_phone))])
    table = pa.table({"user": names.take(phone), "time": time.astype("datetime64[s]"), "text": text})
    table = table.append_column(SYNTHETIC, pa.nulls(len(table)))
    csv.write_csv(table.take(np.lexsort((time, phone))), messages, _ROWS_ONLY)
    return len(table)


def _texts(histories: Histories) -> pa.Array:
    """A text for each emoji message that has its pattern. The spaces keep two emoji from fusing into one."""
    message = owners(histories.emoji_start)
    position = np.arange(len(message)) - histories.emoji_start[message]
    pattern = histories.pattern[message]
    only, apart, in_a_row = (pattern & flag > 0 for flag in (Pattern.ONLY, Pattern.APART, Pattern.IN_A_ROW))
    after_words = np.where(position == 0, ~only, apart & ((position == 1) | ~in_a_row))
    pieces = pc.binary_join_element_wise(pc.if_else(after_words, f"{_WORDS} ", ""), _EMOJI.take(histories.emoji), "")
    return pc.binary_join(pa.ListArray.from_arrays(histories.emoji_start, pieces), " ")
