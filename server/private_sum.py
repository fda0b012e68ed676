"""The one door: the server asks a query, pays for it, and gets a noisy sum."""

import hashlib
import math
from collections import Counter
from collections.abc import Callable
from functools import partial

from fedmoji.common.arrays import Floats
from fedmoji.common.errors import UserError
from fedmoji.common.plan import Request
from fedmoji.common.privacy import accounting, grid
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.protocol import Ask
from fedmoji.common.queries.base import Query
from fedmoji.server.aggregation import aggregate
from fedmoji.server.inbox import Inbox
from fedmoji.server.journal import Entry, Journal
from fedmoji.server.link import Link
from fedmoji.server.sums import Account, NoisySum, Spent
from fedmoji.server.troubles import Lost

_DISTORTED = "distorted"
_same = partial(math.isclose, rel_tol=accounting.ROUNDING)


class PrivateSum(Account):
    most_lost: float = 2  # releases in a row, at which the run stops

    def __init__(self, link: Link, journal: Journal | None = None, seed: bytes | None = None) -> None:
        super().__init__(link.plan, len(link.roster), len(link.guests))
        self.link, self.journal, self.seed = link, journal, seed
        self.inbox = journal.inbox if journal else Inbox()
        self.gather: Callable[[Ask, Audience], None] | None = None  # waits for reports that come to the inbox unasked
        self.losses, self.rejected = Counter[str](), Counter[int]()  # by cause; by node
        self.distorted: list[str] = []  # releases, by name
        self._lost_in_a_row = 0
        if journal:  # a resumed run plans as it did before, whoever is online now
            self.nodes = journal.nodes

    def ask(self, name: str, query: Query, rho: float) -> NoisySum | None:
        self.require_budget(Spent(name, query.audience, rho))
        index = len(self.spent)
        entry = self._kept(name, index, query, rho) or self._released(name, index, query, rho)
        values = 0 if entry.total is None else len(entry.total)
        self.spent.append(Spent(name, query.audience, rho, values, entry.nodes))
        if entry.total is None:
            self.losses[entry.cause] += 1
            return None
        self.distorted += [name] * (entry.cause == _DISTORTED)
        return NoisySum(entry.total, entry.sigma)

    def require_budget(self, release: Spent) -> None:
        """The nodes would refuse it too."""
        costs = accounting.exposure((each.audience, each.rho) for each in (*self.spent, release))
        if not release.rho > 0 or max(costs.values()) > self.plan.rho * (1 + accounting.ROUNDING):
            raise UserError(
                f"“{release.name}” asks for a ρ of {release.rho:g}; a task must stay within the ρ that it is given"
            )

    def _kept(self, name: str, index: int, query: Query, rho: float) -> Entry | None:
        """The finished release of a resumed run. It, or the one under way, must be the one that is asked for now."""
        if not self.journal:
            return None
        if entry := self.journal.entry(index):
            fits = entry.asked == self._described(name, query) and _same(entry.rho, rho)
        elif ask := self.inbox.asked(index):
            begun = ask.request
            fits = (begun.kind, begun.dimension) == (type(query).__name__, query.dimension)
            fits &= _same(begun.noise_multiplier, self.plan.noise_multiplier(rho))
            # The norm only scales the noisy sum, and one from float32 gradients differs between processors.
            fits = fits and math.isclose(type(query).decode(ask.query).clip_norm, query.clip_norm, rel_tol=1e-4)
        else:
            return None
        if not fits:
            raise self.journal.misfit(name)
        return entry

    def _described(self, name: str, query: Query) -> str:
        """A deployment may resume on another processor, where a model's last bits differ. A simulation does not."""
        is_exact = self.journal and self.journal.begun.rehearsed
        digest = hashlib.sha256(query.encode()).hexdigest() if is_exact else ""
        return f"{type(query).__name__} {query.audience} {query.dimension} {digest} {name}"

    def _released(self, name: str, index: int, query: Query, rho: float) -> Entry:
        asked = self._described(name, query)
        try:
            ask = self.inbox.asked(index) or self._opened(index, query, rho)
            entry = Entry(asked, rho, *self._summed(ask, query))
        except Lost as lost:
            entry = Entry(asked, rho, None, 0, 0, str(lost))
        if self.journal:
            self.journal.finish(index, entry)
        self.inbox.erase()
        self._lost_in_a_row = self._lost_in_a_row + 1 if entry.total is None else 0
        if self._lost_in_a_row == self.most_lost:
            raise UserError(
                "\n  ".join(
                    [
                        f"{self.most_lost} releases in a row were lost, so the run stops: {entry.cause}",
                        *self.link.refusals(),
                    ]
                )
            )
        return entry

    def _opened(self, index: int, query: Query, rho: float) -> Ask:
        encoded = query.encode()
        request = Request(
            plan=self.plan,
            index=index,
            kind=type(query).__name__,
            query=hashlib.sha256(encoded).digest(),
            dimension=query.dimension,
            noise_multiplier=self.plan.noise_multiplier(rho),
            keys=self.link.keys(index),
            copies=self.copies,
        )
        self.inbox.begin(ask := Ask(request=request, query=encoded))
        return ask

    def _summed(self, ask: Ask, query: Query) -> tuple[Floats, float, int, str]:
        request, inbox = ask.request, self.inbox
        if not inbox.closed:
            for node, phones, report in self.link.reports(ask, query, {node for node, *_ in inbox.senders()}):
                inbox.add(node, phones, report)
            if self.gather:
                self.gather(ask, query.audience)
                for node, _, seeds in (each for each in inbox.senders() if each[0] not in self.link.guests):
                    self.link.post.note(node, 8 * request.dimension + len(seeds), partial(inbox.report, node))
            inbox.close()
        summed = aggregate(self.link, request, inbox, self.seed)
        self.rejected.update(summed.rejected)
        total, sigma = grid.from_grid(summed.total, query.clip_norm), summed.sigma * query.clip_norm / grid.STEPS
        return total, sigma, summed.nodes, _DISTORTED * summed.distorted
