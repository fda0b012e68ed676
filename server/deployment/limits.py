"""How often anyone may call the server."""

import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

_REMEMBERED = 2**16  # callers; the one that has been silent longest is forgotten


@dataclass
class Allowance:
    """A token bucket for each caller."""

    rate: float  # calls a second
    burst: float
    clock: Callable[[], float] = time.monotonic
    _buckets: OrderedDict[Hashable, tuple[float, float]] = field(default_factory=OrderedDict)  # tokens, and when

    def take(self, caller: Hashable) -> bool:
        now = self.clock()
        tokens, then = self._buckets.pop(caller, (self.burst, now))
        tokens = min(tokens + (now - then) * self.rate, self.burst)
        self._buckets[caller] = tokens - (tokens >= 1), now
        if len(self._buckets) > _REMEMBERED:
            self._buckets.popitem(last=False)
        return tokens >= 1
