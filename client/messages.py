"""What a reader returns: who wrote when, and which emoji. No field can hold a message's text."""

import enum
from dataclasses import dataclass

from fedmoji.common.arrays import Integers


class Pattern(enum.IntFlag):
    """How a message uses its emoji (Chen et al. 2018). Several can hold; white space is not text."""

    ONLY = 1  # emoji and no text
    SINGLE = 2  # exactly one emoji, with text
    APART = 4  # text between two emoji
    IN_A_ROW = 8  # two emoji with no text between
    REPEATED = 16  # the same emoji twice in a row


@dataclass(frozen=True, eq=False)
class Messages:
    """Messages in time order, ties in the order of the file."""

    users: tuple[str, ...]  # ids as typed; a user may have no message
    user: Integers  # per message: its index in `users`
    time: Integers  # per message: Unix seconds, from 0 to 2**32 - 1
    pattern: Integers  # per message: `Pattern` flags, 0 without emoji
    emoji_start: Integers  # offsets into `emoji`, one more than there are messages
    emoji: Integers  # indices into the vocabulary, as typed

    def __len__(self) -> int:
        return len(self.time)
