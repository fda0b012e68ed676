"""The chance that a planned test finds the difference that matters, and the phones that it takes."""

from bisect import bisect_left
from collections.abc import Sequence

from scipy.special import ndtr, ndtri

from fedmoji.server.estimates import Z
from fedmoji.server.findings import Record
from fedmoji.server.questions.report import SIGNIFICANT
from fedmoji.server.task import Prospect
from fedmoji.simulations.planner.needs import SIZES

ENOUGH = 0.8
HEAD = ["Tests, with sampling error", "count", "to find", "interval", "power", f"phones for {ENOUGH:.0%}"]
ASSUMPTIONS = (
    f"Power is the chance that a test finds a difference of this size, at {SIGNIFICANT:.0%} after correction for all "
    "of these. It takes cells of one size, people who write in every period, and each question's spread between "
    "people: unless you give one, a quarter of the range, or half for who used an emoji."
)


class Power(Record):
    """Of `count` tests that are alike. `noise` and `error` are half an interval, without sampling and with it."""

    task: str
    name: str
    count: int
    unit: str
    effect: float
    noise: float | None
    error: float | None
    power: float
    phones_needed: int | None

    @property
    def row(self) -> list[str]:
        error = "too few" if self.error is None else f"±{in_unit(self.error, self.unit)}"
        needed = "too many" if self.phones_needed is None else f"{self.phones_needed:,}"
        effect, power = in_unit(self.effect, self.unit), f"{min(self.power, 0.99):.0%}"
        return [f"{self.task}: {self.name}", f"{self.count:,}", effect, error, power, needed]


def in_unit(value: float, unit: str) -> str:
    """A share is in points."""
    rounded = float(format(value * (100 if unit == "share" else 1), ".2g"))
    return f"{rounded:g}"


def powers(prospects: Sequence[tuple[str, Prospect]], phones: int) -> list[Power]:
    """Each with its task's key. Holm's correction is never stricter than the Bonferroni hurdle that is used here."""
    hurdle = -ndtri(SIGNIFICANT / 2 / max(sum(each.count for _, each in prospects), 1))
    return [_power(task, each, phones, hurdle) for task, each in prospects]


def _power(task: str, prospect: Prospect, phones: int, hurdle: float) -> Power:
    def power(size: int) -> float:
        errors = prospect.errors(size)
        return float(ndtr(prospect.effect / errors[1] - hurdle)) if errors else 0

    errors, place = prospect.errors(phones), bisect_left(SIZES, True, key=lambda size: power(size) >= ENOUGH)
    return Power(
        task=task,
        name=prospect.name,
        count=prospect.count,
        unit=prospect.unit,
        effect=prospect.effect,
        noise=Z * errors[0] if errors else None,
        error=Z * errors[1] if errors else None,
        power=power(phones),
        phones_needed=SIZES[place] if place < len(SIZES) else None,
    )
