"""How much a node hosts, and how fast it is."""

from typing import Annotated

from pydantic import Field

from fedmoji.common.privacy.grid import MAX_NODE_PHONES
from fedmoji.common.wire import Wire

# Phones are computed on this many at a time: it bounds memory, and the float error of a sum.
BATCH = 8192
MAX_EMOJI = 10_000_000  # of one phone
MAX_PACE = 100


class Capacity(Wire):
    """What a node's owner declares. It is public."""

    phones: Annotated[int, Field(ge=1, le=MAX_NODE_PHONES)]
    emoji: Annotated[int, Field(ge=1, le=MAX_EMOJI)]  # of a phone: it reads its latest so many
    pace: Annotated[float, Field(ge=0, le=MAX_PACE)] = 1  # multiplies all times; a simulated node has 0
