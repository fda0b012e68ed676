"""What the user chose for a whole run. All of it is public, and is written into the result."""

import calendar
import re
from dataclasses import dataclass, fields
from datetime import date
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from fedmoji.common.options import ANY_CASE, Checked, Option, within
from fedmoji.common.plan import MAX_DELTA, MAX_EPSILON, MIN_DELTA, MIN_EPSILON, Trust
from fedmoji.common.privacy.grid import MAX_PHONES

EPOCH = date(1970, 1, 1)
_LAST_DAY = date(2105, 12, 31)

Delta = Annotated[float, within(MIN_DELTA, MAX_DELTA), Option("D", "δ for a whole run.", "1e-6")]


def _days(period: Any) -> Any:
    """From FROM:TO, or from a pair, of days, months or years."""
    if period is None:
        return None
    try:
        first, last = period.split(":") if isinstance(period, str) else period
        return _span(first)[0], _span(last)[1]
    except (ValueError, TypeError):
        raise ValueError("give FROM:TO as days, months or years, such as 2024-01-15:2024-12") from None


def _span(given: object) -> tuple[date, date]:
    """The first and the last day of a year, a month or a day."""
    text = f"{given:%Y-%m-%d}" if isinstance(given, date) else str(given)
    if not (match := re.fullmatch(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?", text.strip())):
        raise ValueError(text)
    year, month, day = match.groups()
    last_month = int(month or 12)
    last_day = int(day or calendar.monthrange(int(year), last_month)[1])
    return date(int(year), int(month or 1), int(day or 1)), date(int(year), last_month, last_day)


def _in_order(period: tuple[date, date] | None) -> tuple[date, date] | None:
    if period and not EPOCH <= period[0] <= period[1] <= _LAST_DAY:
        raise ValueError("FROM must not be after TO, and both lie in 1970 to 2105")
    return period


def dates_of(period: str) -> tuple[date, date]:
    """The first and the last day of FROM:TO."""
    days = _days(period)
    return _in_order(days) or days


def _once(visits: int | None) -> int | None:
    if visits not in (None, 1):
        raise ValueError(f"give 1, or leave it out for as many as the tasks need, not {visits}")
    return visits


@dataclass(frozen=True, kw_only=True)
class Privacy(Checked):
    epsilon: Annotated[
        float, within(MIN_EPSILON, MAX_EPSILON), Option("E", "ε for the whole run, for each person.", "4")
    ] = 4.0
    delta: Delta = 1e-6
    trust: Annotated[
        Trust, ANY_CASE, Option("WHO", "Who adds the noise: distributed, local, central or none.", "distributed")
    ] = Trust.DISTRIBUTED
    seed: Annotated[
        int | None, within(0, 2**63 - 1), Option("S", "Repeat the same noise. The run is then NOT private.")
    ] = None

    @property
    def noise_seed(self) -> bytes | None:
        return None if self.seed is None else b"%d" % self.seed


@dataclass(frozen=True, kw_only=True)
class Scope(Checked):
    """None leaves it to the run, which pays to find out."""

    period: Annotated[
        tuple[date, date] | None,
        BeforeValidator(_days),
        AfterValidator(_in_order),
        Option("FROM:TO", "Use only these days, months or years: 2024-01:2024-06.", "all"),
    ] = None
    expected_phones: Annotated[
        int | None, within(1, MAX_PHONES), Option("N", "About how many phones, if that is public.", "found privately")
    ] = None
    holdout: Annotated[float, within(0, 0.95), Option("FRACTION", "The phones that only evaluate.", "0.2")] = 0.2
    visits: Annotated[
        int | None, AfterValidator(_once), Option("1", "Each phone sends one message in all.", "as many as are needed")
    ] = None

    insist: Annotated[bool, Option("", "Go on even where the first count shows that nothing can be learned.")] = False

    @property
    def days(self) -> tuple[int, int] | None:
        return self.period and ((self.period[0] - EPOCH).days, (self.period[1] - EPOCH).days)


@dataclass(frozen=True, kw_only=True)
class Settings(Scope, Privacy):
    @property
    def settings(self) -> "Settings":
        """Without whatever a subclass adds."""
        return Settings(**{each.name: getattr(self, each.name) for each in fields(Settings)})
