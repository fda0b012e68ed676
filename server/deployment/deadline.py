"""When a study closes, as an organiser writes it."""

import re
from datetime import date, datetime, time, timedelta
from typing import Any

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def moment_of(given: Any) -> datetime | None:
    """A time without a zone is on this machine's clock, and a day means its end."""
    if given is None:
        return None
    text = str(given).strip()
    try:
        if isinstance(given, timedelta):
            return datetime.now().astimezone() + given
        if span := re.fullmatch(r"\+?(\d+(?:\.\d+)?) ?([smhdw])", text.lower()):
            return datetime.now().astimezone() + timedelta(**{_UNITS[span[2]]: float(span[1])})
        whole_day = len(text) <= len("2030-01-31")
        return (
            datetime.combine(date.fromisoformat(text), time.max) if whole_day else datetime.fromisoformat(text)
        ).astimezone()
    except (ValueError, OverflowError):
        raise ValueError(
            "give a time such as 2030-01-31T18:00, a day such as 2030-01-31, or a span such as 7d"
        ) from None
