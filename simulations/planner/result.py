"""A forecast, as data, as a table and in words."""

import textwrap
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from pydantic import PrivateAttr

from fedmoji.common.errors import UserError
from fedmoji.common.plan import Trust
from fedmoji.common.privacy.accounting import Audience, left_as_text, spent_as_text
from fedmoji.server import record
from fedmoji.server.findings import Record
from fedmoji.server.report.blocks import Block, folded, table
from fedmoji.server.report.page import Section, fragment
from fedmoji.server.task import Task
from fedmoji.simulations.planner.power import ASSUMPTIONS, HEAD, Power, in_unit

if TYPE_CHECKING:
    import pandas

_WHOM = {"all": "everyone", "class": "a class", "group": "a group"}


class Release(record.Release):
    task: str
    share: float  # of the run's ρ


class Statistic(Record):
    """By "all", a "class" and a "group": half the width of a 95% interval, and the phones for the wanted one."""

    task: str
    name: str
    unit: str
    error: dict[str, float]
    phones_needed: dict[str, int | None]
    wanted_error: float | None = None  # where its task asks for an error of its own

    @property
    def heading(self) -> str:
        return self.name + (f" (phones for ±{in_unit(self.wanted_error, self.unit)})" if self.wanted_error else "")

    def error_for(self, whom: str) -> str:
        if whom not in self.error:
            return "too few" if whom in (self.phones_needed or (() if self.error else ("all",))) else ""
        error = self.error[whom]
        if self.unit != "share":
            return f"±{error:.2f} PMI" if self.unit == "PMI" else f"±{error:.2g} *"
        return "too few" if error >= 0.25 else f"±{100 * error:.{1 if error >= 0.01 else 2 if error >= 1e-4 else 4}f}"

    def phones_for(self, whom: str) -> str:
        if whom not in self.phones_needed:
            return ""
        return "too many" if (needed := self.phones_needed[whom]) is None else f"{needed:,}"


class Runs(Record):
    count: int
    epsilon: float
    epsilon_each_to_stay_within: float
    node_budget: float
    within_node_budget: int


class Forecast(Record):
    """`forecast[task]` has that task's statistics. docs/epsilon.md explains the main fields."""

    phones: int
    epsilon: float
    epsilon_replace: float | None
    delta: float
    rho: float
    trust: Trust
    tasks: list[str]
    classes: int
    groups: int
    noise_multiplier: float
    sigma: float
    releases: list[Release]
    phones_error: float | None
    wanted_error: float
    statistics: list[Statistic]
    tests: list[Power]
    epsilon_needed: float | None  # where the tasks would leave part of the budget unspent
    too_small: list[str]
    runs: Runs

    _keys: Mapping[Task[Any], str] = PrivateAttr(default_factory=dict)

    def of_tasks(self, tasks: Mapping[str, Task[Any]]) -> Self:
        copy = self.model_copy()
        copy._keys = {task: key for key, task in tasks.items()}
        return copy

    def __getitem__(self, task: Task[Any] | str) -> list[Statistic]:
        key = task if isinstance(task, str) else self._keys.get(task)
        if key not in self.tasks:
            raise UserError(f"this forecast has no such task; take one by its key: {', '.join(map(repr, self.tasks))}")
        return [each for each in self.statistics if each.task == key]

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each statistic and for whom it is. An error is NaN where the cohort is too small."""
        import pandas

        rows = [
            (each.task, each.name, whom, each.unit, each.error.get(whom), each.phones_needed.get(whom))
            for each in self.statistics
            for whom in (each.phones_needed | each.error) or ["all"]
        ]
        frame = pandas.DataFrame(rows, columns=["task", "statistic", "for", "unit", "error", "phones_needed"])
        return frame.astype({"error": float, "phones_needed": "Int64"})

    def power(self) -> "pandas.DataFrame":
        """A row for each comparison that the questions plan."""
        import pandas

        frame = pandas.DataFrame([dict(each) for each in self.tests], columns=list(Power.model_fields))
        return frame.astype({"noise": float, "error": float, "phones_needed": "Int64"})

    def __repr__(self) -> str:
        budget = [f"{'Budget':<54}{'of ρ':>7}{'multiplier':>12}  paid by"]
        budget += ["  {:<8.20} {:<43.43}{:>7}{:>12}  {}".format(*row) for row in self._budget()]
        if any(release.audience == "evaluators" for release in self.releases):
            budget.append("  A phone is a trainer or an evaluator, so those two costs do not add.")
        count, wanted = len(self._whom()), f"phones for ±{100 * self.wanted_error:g}"
        errors = [f"{'Errors: 95% intervals, in points':<44}{'to expect':>{10 * count}}{wanted:>{max(12 * count, 18)}}"]
        for name, *cells in [["", *[_WHOM[whom] for whom in self._whom()] * 2], *self._errors()]:
            widths = [10] * count + [12] * count
            errors += _row(name, cells, widths)
        errors += [textwrap.fill(note, 100, initial_indent="  ", subsequent_indent="  ") for note in self._notes()]
        noise, runs = (textwrap.fill(text, 100) for text in (self._noise(), self._runs()))
        tests = [line for name, *cells in [HEAD, *self._tests()] for line in _row(name, cells, [7, 9, 10, 7, 20])]
        tests = [f"{HEAD[0]:<44}{tests[0][44:]}", *tests[1:], textwrap.indent(textwrap.fill(ASSUMPTIONS, 98), "  ")]
        return "\n\n".join([noise, *map("\n".join, [budget, errors, *[tests] * bool(self.tests)]), runs])

    __str__ = __repr__

    def _repr_html_(self) -> str:
        whom = [_WHOM[each] for each in self._whom()]
        needs = (f"Phones for ±{100 * self.wanted_error:g}, {each}" for each in whom)
        blocks: list[Block] = [
            table(["95% intervals, in points", *(f"For {each}" for each in whom), *needs], self._errors()),
            *self._notes(),
            *((table(HEAD, self._tests()), ASSUMPTIONS) if self.tests else ()),
            folded("The budget", table(["Task", "Release", "Of ρ", "Multiplier", "Paid by"], self._budget())),
            self._runs(),
        ]
        return fragment([Section("forecast", "What to expect", self._noise(), blocks)])

    def _whom(self) -> list[str]:
        return [whom for whom in _WHOM if any(whom in (*each.error, *each.phones_needed) for each in self.statistics)]

    def _noise(self) -> str:
        return (
            f"{self.phones:,} phones at ε = {self.epsilon:g}, δ = {self.delta:g} (ρ = {self.rho:.3g}), trust "
            f"{self.trust}. Spent on a single sum, that is a noise multiplier of {self.noise_multiplier:.3g}, and "
            f"noise of σ = {self.sigma:,.1f} phones in each value."
        )

    def _budget(self) -> list[list[str]]:
        return [
            [
                each.task,
                each.name + (f" × {each.count}" if each.count > 1 else ""),
                f"{each.share:.1%}" if each.share >= 0.001 else "<0.1%",
                f"{each.noise_multiplier:,.1f}",
                each.audience,
            ]
            for each in self.releases
        ]

    def _errors(self) -> list[list[str]]:
        whom = self._whom()
        return [[each.heading, *map(each.error_for, whom), *map(each.phones_for, whom)] for each in self.statistics]

    def _tests(self) -> list[list[str]]:
        return [each.row for each in self.tests]

    def _notes(self) -> list[str]:
        notes = [
            "These are for classes of one size, groups of one size, and people who use emoji as the study's did."
            + " For a model they say how well its score is measured; the trade-off sweep shows how good it is."
            * any(each.audience is Audience.EVALUATORS for each in self.releases)
        ]
        if any(each.unit == "value" and each.error for each in self.statistics):
            notes.append(f"* In the figure's own unit, in which the phones are for ±{self.wanted_error:g}.")
        if self.epsilon_needed:
            notes.append(
                f"These errors take ε = {spent_as_text(self.epsilon_needed)}, or more where cells differ in size. "
                "A run "
                "claims the ε that it is given, spent or not."
            )
        if self.phones_error is None:
            notes.append("The cohort is so small that even the number of phones is lost in the noise.")
        return notes + [f"Too few phones for: {'; '.join(self.too_small)}."] * bool(self.too_small)

    def _runs(self) -> str:
        runs = self.runs
        each = left_as_text(runs.epsilon_each_to_stay_within)
        together = (
            f"{runs.count:,} runs on the same people cost ε = {spent_as_text(runs.epsilon)} together. "
            f"To stay within ε = {self.epsilon:g}, give each ε = {each}. "
        )
        allowed = (
            f"A node's default budget of ε = {runs.node_budget:g} allows {runs.within_node_budget:,} of these runs."
        )
        return together * (runs.count > 1) + allowed


def _row(name: str, cells: list[str], widths: list[int]) -> list[str]:
    *above, last = textwrap.wrap(name, 42, subsequent_indent="  ") or [""]
    return [*(f"  {line}" for line in above), f"  {last:<42}{''.join(map(str.rjust, cells, widths))}".rstrip()]
