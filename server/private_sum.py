"""The one door: the server asks a query, pays for it, and gets a noisy sum."""

import math

import numpy as np

from fedmoji.common.arrays import Floats
from fedmoji.common.errors import UserError
from fedmoji.common.plan import Request, Trust
from fedmoji.common.privacy import accounting, grid
from fedmoji.common.privacy.noise import discrete_gaussian
from fedmoji.common.privacy.stream import Stream
from fedmoji.common.queries.base import Query
from fedmoji.server.aggregation import Lost, aggregate
from fedmoji.server.journal import Journal
from fedmoji.server.link import Link
from fedmoji.server.sums import Account, NoisySum, Spent

_LOST_IN_A_ROW = 3


class PrivateSum(Account):
    def __init__(self, link: Link, journal: Journal | None = None, seed: bytes | None = None) -> None:
        super().__init__(link.plan, len(link.roster))
        self.link, self.journal, self.seed = link, journal, seed
        self.lost = self._lost_in_a_row = 0

    def ask(self, name: str, query: Query, rho: float) -> NoisySum | None:
        request = Request(
            plan=self.link.plan,
            index=len(self.spent),
            kind=type(query).__name__,
            query=query.encode(),
            noise_multiplier=accounting.noise_multiplier(rho),
            copies=self.copies,
        )
        total, nodes = self._replayed(name, request, query) or self._released(name, request, query)
        self.spent.append(Spent(name, query.audience, request.rho, 0 if total is None else len(total), nodes))
        if total is None:
            self.lost += 1
            return None
        return NoisySum(total, self._sigma_of(request, query, nodes))

    def _replayed(self, name: str, request: Request, query: Query) -> tuple[Floats | None, int] | None:
        if self.journal is None or (entry := self.journal.entry(request.index)) is None:
            return None
        if entry.name != name or (entry.total is not None and len(entry.total) != query.dimension):
            raise UserError(f"{self.journal.path}: the checkpoint does not fit this installation; start a new run")
        return entry.total, entry.nodes

    def _released(self, name: str, request: Request, query: Query) -> tuple[Floats | None, int]:
        if self.journal:
            self.journal.begin(request.index, name)
        try:
            total, nodes = self._total(request, query)
        except Lost as lost:
            if lost.member is not None:
                self.link.leave_out(lost.member)
            self._lost_in_a_row += 1
            if self._lost_in_a_row == _LOST_IN_A_ROW:
                raise UserError(
                    f"{_LOST_IN_A_ROW} releases in a row could not be unmasked: a node sends wrong sums or shares"
                ) from None
            return None, 0
        self._lost_in_a_row = 0
        if self.journal:
            self.journal.finish(request.index, nodes, total)
        return total, nodes

    def _total(self, request: Request, query: Query) -> tuple[Floats, int]:
        words, nodes = aggregate(self.link, request, query.dimension)
        if request.plan.trust is Trust.CENTRAL:
            noise = Stream.fresh(self.seed, b"central noise %d" % request.index)
            words += discrete_gaussian(noise, request.whole_sigma(query.dimension), query.dimension)
        total = grid.from_grid(words, query.clip_norm)
        # A wrong mask leaves values spread over the whole grid, far past what phones and noise can add up to.
        if np.abs(total).max() > grid.MAX_PHONES * query.clip_norm + 10 * self._sigma_of(request, query, nodes):
            raise Lost
        return total, nodes

    def _sigma_of(self, request: Request, query: Query, nodes: int) -> float:
        steps = request.whole_sigma(query.dimension) * math.sqrt(self.variance(nodes))
        return steps * query.clip_norm / grid.STEPS
