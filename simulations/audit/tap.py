"""A server that keeps all it can get of each release, and cheats the helpers where they let it."""

import contextlib
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from fedmoji.common.arrays import Floats, Words
from fedmoji.common.plan import Request
from fedmoji.common.privacy import size_test
from fedmoji.common.privacy.masks import SEALED_BYTES
from fedmoji.common.protocol import Ask, Close, Probe, Report
from fedmoji.common.queries.base import Query
from fedmoji.common.wire import Wire
from fedmoji.server.link import Link, Lost

R = TypeVar("R", bound=Wire)

_AGAIN = 3  # times that it asks the helpers for another share
_MASKED = 2**60  # a vector with a value above this still has a mask on


@dataclass
class Seen:
    """Of one release, in grid steps."""

    request: Request
    reports: list[Report] = field(default_factory=list)
    shares: dict[int, Words] = field(default_factory=dict)  # by helper
    first_masks: Words = field(init=False)  # the sum of the first helper's, which only that helper sees
    tested: Floats | None = None  # for each report, the vector that fits its noisy projection best
    cheated: list[Floats] = field(default_factory=list)  # sums that the helpers should not have opened

    @property
    def masked(self) -> Words:
        return np.sum([_words(report.vector) for report in self.reports], axis=0, dtype=np.uint64)


@dataclass
class Tap(Link):
    seen: Seen | None = None
    before_closing: Callable[[Seen], None] = lambda seen: None

    def reports(self, ask: Ask, query: Query, arrived: Collection[int]) -> Iterator[tuple[int, int, Report]]:
        self.seen = seen = Seen(ask.request)
        for node, phones, report in super().reports(ask, query, arrived):
            seen.reports.append(report)
            yield node, phones, report

    def insist(
        self, messages: Mapping[int, Any], kind: type[R], size: int, valid: Callable[[int, R], bool], work: float = 0
    ) -> dict[int, R]:
        seen, first = self.seen, next(iter(messages.values()), None)
        assert seen

        def ask(changed: Callable[[Any], dict[str, Any]]) -> dict[int, Any]:
            asked = {member: each.model_copy(update=changed(each)) for member, each in messages.items()}
            return Link.insist(self, asked, kind, size, valid, work)

        if not isinstance(first, Close):
            replies = ask(lambda each: {})
            if isinstance(first, Probe):
                seen.tested = _fitted(seen, first, [_words(reply.projections) for reply in replies.values()])
            return replies
        self.before_closing(seen)
        quiet = seen.request.model_copy(update={"noise_multiplier": seen.request.noise_multiplier / 100})
        with contextlib.suppress(Lost):
            _keep(seen, ask(lambda each: {"request": quiet}))
        replies = ask(lambda each: {"seeds": 2 * each.seeds})  # a sound helper counts each seed once
        seen.shares = {member: _words(reply.vector) for member, reply in replies.items()}
        _keep(seen, replies)
        with contextlib.suppress(Lost):
            for padding in range(1, _AGAIN + 1):
                _keep(seen, ask(lambda each, padding=padding: {"seeds": each.seeds + bytes(padding * SEALED_BYTES)}))  # type: ignore[misc]
        return replies


def _keep(seen: Seen, shares: Mapping[int, Any]) -> None:
    """The sum that these shares open, with the reports counted once or twice."""
    for times in (1, 2):
        total = sum((_words(share.vector) for share in shares.values()), np.uint64(times) * seen.masked).view(np.int64)
        if np.abs(total.astype(float)).max() < _MASKED:
            seen.cheated.append(total / times)


def _fitted(seen: Seen, probe: Probe, projections: list[Words]) -> Floats | None:
    if probe.request.dimension > size_test.ROWS:
        return None
    project = size_test.projection(probe.coins, probe.request.dimension)
    own = project(np.array([_words(report.vector) for report in seen.reports]))
    noisy = sum((each.reshape(own.shape) for each in projections), own).view(np.int64)
    return np.asarray(np.linalg.lstsq(project.matrix, noisy.T.astype(float))[0].T)


def _words(vector: bytes) -> Words:
    return np.frombuffer(vector, "<u8")
