"""The order of a run: first what its tasks share, then each task with its part of the budget."""

from collections.abc import Iterator
from dataclasses import replace

from fedmoji.server import popularity
from fedmoji.server.agenda import Agenda, Item
from fedmoji.server.estimates import Estimate
from fedmoji.server.released import Reusing
from fedmoji.server.study import Study
from fedmoji.server.sums import Account
from fedmoji.server.visit import Visit


class Schedule:
    """Making one buys what the tasks share. `study` then has it."""

    def __init__(self, account: Account, study: Study, agenda: Agenda) -> None:
        self._account = account
        self._visit = Visit(account, study, account.remaining) if study.settings.visits else None
        self.study = self._visit.study if self._visit else study
        self._items = agenda.in_turn(self.study)
        self._needs = {item.key: item.task.need(self.study) for item in self._items}
        self.budgets = self._shared_out(self._visit.for_tasks if self._visit else account.remaining)
        if self._visit:
            self._visit.tasks = [(item.task, self.budgets[item.key]) for item in self._items]
        else:
            self._buy_popularity()

    def turns(self) -> Iterator[tuple[Item, float]]:
        """The tasks that can run, each with its ρ. What one leaves unspent goes to those after it."""
        for at, item in enumerate(self._items):
            if self._visit:
                yield item, self.budgets[item.key]
                continue
            sized = self._needs[item.key] is not None  # it may find that it needs more than it expected
            claims = [later.weight if sized else self.budgets[later.key] for later in self._items[at:]]
            yield item, claims[0] and self._account.remaining * claims[0] / sum(claims)

    def for_task(self, rho: float) -> Study:
        """With sums that take what they can from earlier runs."""
        return self.study if self._visit else replace(self.study, sums=self._reusing(rho))

    def size(self, counted: Estimate | None) -> Estimate | None:
        """The number of phones: as it was `counted` at the start, or else within the one visit."""
        return self._visit.size() if self._visit else counted

    def _reusing(self, rho: float) -> Reusing:
        return Reusing(self._account, self.study.released, rho)

    def _shared_out(self, left: float) -> dict[str, float]:
        """What each task is expected to spend."""
        budgets = {}
        for at, item in enumerate(self._items):
            offered = item.weight and left * item.weight / sum(later.weight for later in self._items[at:])
            budgets[item.key] = min(offered, self._needs[item.key] or offered)
            left -= budgets[item.key]
        return budgets

    def _buy_popularity(self) -> None:
        """As well as the most demanding task wants it. Each pays in proportion to what it wants."""
        wanted = {item.key: item.task.for_popularity(self.study, self.budgets[item.key]) for item in self._items}
        if cost := max(wanted.values(), default=0):
            before = self._account.remaining
            found = popularity.ask(self._reusing(before), popularity.of_everyone(), cost)
            self.study, cost = replace(self.study, popularity=found), before - self._account.remaining
            self.budgets = {key: rho - cost * wanted[key] / sum(wanted.values()) for key, rho in self.budgets.items()}
