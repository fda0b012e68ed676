"""Reading some people's part of a table.

Every part checks every row, and settles the order of day and month from all dates. So all refuse a table alike, and
know the same users and labels. But only its own people's texts are scanned, and only their messages are kept.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import SkipValidation

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers.times import Times
from fedmoji.common.arrays import Mask


@dataclass(frozen=True, kw_only=True)
class PartOptions(ReadOptions):
    """The other users are read as having no messages. Chat exports are read whole."""

    owns: SkipValidation[Callable[[Sequence[str]], Mask]]  # which of these user ids are in the part


class PartTimes(Times):
    def keep_of_last(self, own: Mask) -> None:
        """Drops the other times among the last so many. Their dates still count for the order."""
        for values in (self._day, self._milliseconds):
            last = values[len(values) - len(own) :]
            del values[len(values) - len(own) :]
            values.frombytes(np.asarray(last)[own].tobytes())
