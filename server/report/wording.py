"""Figures and names as a sentence gives them."""

import math
import unicodedata
from collections.abc import Callable, Iterable, Mapping

from fedmoji.server.estimates import Estimate

Form = Callable[[float], str]

UNKNOWN = "unknown"


def percent(value: float) -> str:
    """A small share keeps two significant digits, so that it does not read as zero."""
    size = abs(float(f"{100 * value:.2g}"))
    decimals = min(4, 1 - math.floor(math.log10(size))) if 0 < size < 1 else 1
    return _signed(f"{100 * value:,.{decimals}f}%")


def whole(value: float) -> str:
    return _signed(f"{value:,.0f}")


def hundredths(value: float) -> str:
    return _signed(f"{value:,.2f}")


def decimal(value: float) -> str:
    return _signed(f"{value:,.3f}")


def significant(value: float) -> str:
    return whole(value) if abs(value) >= 999.5 else _signed(f"{value:.3g}")


def power(value: float) -> str:
    """Such as 10⁻⁶, for a δ."""
    digits, exponent = f"{value:.12e}".split("e")
    factor = "" if float(digits) == 1 else f"{float(digits):g}×"
    return f"{factor}10{str(int(exponent)).translate(str.maketrans('-0123456789', '⁻⁰¹²³⁴⁵⁶⁷⁸⁹'))}"


def span(estimate: Estimate, form: Form = percent) -> str:
    """The interval, or "" where it is too narrow to show."""
    low, high = form(estimate.low), form(estimate.high)
    if low == high:
        return ""
    return f"{low} to {high}" if estimate.low < 0 else f"{low.removesuffix('%')}–{high}"


def shown(estimate: Estimate | None, form: Form = percent) -> str:
    if estimate is None:
        return UNKNOWN
    interval = span(estimate, form)
    return form(estimate.value) + (f" ({interval})" if interval else "")


def ranked(estimates: Mapping[str, Estimate | None]) -> dict[str, Estimate]:
    """Largest first, without the unknown ones."""
    known = {name: estimate for name, estimate in estimates.items() if estimate}
    return dict(sorted(known.items(), key=lambda item: -item[1].value))


def foremost(estimates: Mapping[str, Estimate | None]) -> str | None:
    """The largest, if its interval lies above all the others'."""
    known = list(ranked(estimates).items())
    if len(known) < 2:
        return None
    (name, first), *others = known
    return name if all(first.low > other.high for _, other in others) else None


def quoted(name: str) -> str:
    """A user's name within a sentence. A mark after right-to-left script keeps the next figure in its place."""
    leftward = any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in name)
    return (name if name == "“all”" else f"“{name}”") + "\u200e" * leftward


def listed(items: Iterable[str], joiner: str = "and") -> str:
    *others, last = items
    return f"{', '.join(others)} {joiner} {last}" if others else last


def together(emoji: Iterable[str]) -> str:
    """A few emoji that a line break does not part."""
    return "\u00a0".join(emoji)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _signed(text: str) -> str:
    if not text.startswith("-"):
        return text
    return ("−" if text.strip("-0.%") else "") + text[1:]
