"""A period of whole days, as a user writes it."""

import calendar
import re
from datetime import date
from typing import Any

EPOCH = date(1970, 1, 1)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_LAST_DAY = date(2105, 12, 31)


def days_in(period: Any) -> Any:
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


def in_order(period: tuple[date, date] | None) -> tuple[date, date] | None:
    if period and not EPOCH <= period[0] <= period[1] <= _LAST_DAY:
        raise ValueError("FROM must not be after TO, and both lie in 1970 to 2105")
    return period


def dates_of(period: str) -> tuple[date, date]:
    """The first and the last day of FROM:TO, or of one day, month or year."""
    days = days_in(period if ":" in period else f"{period}:{period}")
    return in_order(days) or days
