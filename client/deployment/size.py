"""What a node's owner declares of its size. The server sees it, and the node's reply times follow from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import numpy as np

from fedmoji.common.capacity import MAX_EMOJI, MAX_PACE, Capacity
from fedmoji.common.errors import UserError
from fedmoji.common.options import Checked, Option, within
from fedmoji.common.privacy.grid import MAX_NODE_PHONES

if TYPE_CHECKING:
    from fedmoji.client.phones import Hosted

_FOR_ONE, _FOR_A_TABLE = Capacity(phones=1, emoji=250_000), Capacity(phones=1000, emoji=20_000)


@dataclass(frozen=True, kw_only=True)
class NodeSize(Checked):
    max_phones: Annotated[
        int | None,
        within(1, MAX_NODE_PHONES),
        Option("N", "The most people that it hosts. Give a round number.", "1; 1,000 for a table"),
    ] = None
    max_emoji: Annotated[
        int | None,
        within(1, MAX_EMOJI),
        Option("N", "It reads the latest so many emoji of each person.", "250,000; 20,000 for a table"),
    ] = None
    pace: Annotated[
        float,
        within(0.1, MAX_PACE),
        Option("FACTOR", "On a slow or busy machine, take this much longer to reply.", "1"),
    ] = 1

    def capacity(self, is_table: bool) -> Capacity:
        usual = _FOR_A_TABLE if (is_table if self.max_phones is None else self.max_phones > 1) else _FOR_ONE
        return Capacity(phones=self.max_phones or usual.phones, emoji=self.max_emoji or usual.emoji, pace=self.pace)


def within_capacity(phones: "Hosted", capacity: Capacity, say: Callable[[str], None]) -> Sequence["Hosted"]:
    if len(phones) > capacity.phones:
        raise UserError(
            f"the data holds {len(phones):,} people, and this node declares at most {capacity.phones:,}; give a round "
            "number above that with `max_phones=N`. The server sees it"
        )
    histories = phones.histories
    if longer := np.count_nonzero(np.diff(histories.emoji_start[histories.message_start]) > capacity.emoji):
        say(
            f"{longer:,} here have over {capacity.emoji:,} emoji. Only their latest are read; `max_emoji=N` reads more."
        )
    return list(phones.keeping(histories.of_latest(capacity.emoji)).batches())
