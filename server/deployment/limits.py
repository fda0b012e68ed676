"""How often anyone may call the server, and how much they may send."""

import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import Request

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


def require(allowed: bool) -> None:
    if not allowed:
        raise HTTPException(HTTPStatus.TOO_MANY_REQUESTS, headers={"Retry-After": "1", "Connection": "close"})


async def body_of(request: Request, limit: int) -> bytes:
    # The HTTP parser holds a body to its declared length; a chunked one declares none.
    if "transfer-encoding" in request.headers:
        raise HTTPException(HTTPStatus.LENGTH_REQUIRED)
    if int(request.headers.get("content-length", 0)) > limit:
        raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
    return await request.body()
