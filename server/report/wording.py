"""Figures and names as a sentence gives them."""

import math
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise

from fedmoji.server.estimates import Estimate

Form = Callable[[float], str]

UNKNOWN = "unknown"
TOO_SMALL = "The cohort is too small at this ε for:"
_POINTS = " points"


class Written(str):
    """Figures in words that keep their numbers, for a table to sort by and to save."""

    numbers: tuple[float, ...] = ()


def written(text: str, *numbers: float) -> Written:
    cell = Written(text)
    cell.numbers = numbers
    return cell


def percent(value: float) -> str:
    """A small share keeps two significant digits, so that it does not read as zero."""
    size = abs(float(f"{100 * value:.2g}"))
    decimals = min(4, 1 - math.floor(math.log10(size))) if 0 < size < 1 else 1
    return _signed(f"{100 * value:,.{decimals}f}%")


def points(value: float) -> str:
    """A difference between two shares, in percentage points."""
    text = percent(value).removesuffix("%")
    return "+" * (value > 0 and bool(text.strip("0."))) + text + _POINTS


def whole(value: float) -> str:
    return _signed(f"{value:,.0f}")


def hundredths(value: float) -> str:
    return _signed(f"{value:,.2f}")


def decimal(value: float) -> str:
    return _signed(f"{value:,.3f}")


def significant(value: float) -> str:
    return whole(value) if abs(value) >= 999.5 else _signed(f"{value:.3g}")


def p_value(p: float | None) -> Written:
    return written(UNKNOWN) if p is None else written("< 0.001" if p < 0.001 else f"{p:.3f}", p)


def rounded_up(bound: float) -> str:
    """To three digits. A bound that was rounded down would promise too much."""
    unit = 10.0 ** min(0, math.floor(math.log10(bound)) - 2) if bound else 1
    return significant(math.ceil(bound / unit) * unit)


def at_most(share: float) -> str:
    """A bound on a share, rounded up as `percent` writes it."""
    unit = 10.0 ** max(min(math.floor(math.log10(share)) - 1, -3), -6) if share > 0 else 1
    return percent(math.ceil(share / unit - 1e-9) * unit)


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
    if low.endswith(_POINTS):
        return f"{low} to {high}".replace(_POINTS, "")
    return f"{low} to {high}" if estimate.low < 0 else f"{low.removesuffix('%')}–{high}"


def shown(estimate: Estimate | None, form: Form = percent) -> Written:
    if estimate is None:
        return written(UNKNOWN)
    interval = span(estimate, form)
    text = form(estimate.value) + (f" ({interval})" if interval else "")
    return written(text, estimate.value, estimate.low, estimate.high)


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


def on_the_order(*rankings: Iterable[Estimate | None]) -> str:
    """A warning to follow a caption, if the noise could have changed the order of these lists."""
    pairs = [pair for ranking in rankings for pair in pairwise(filter(None, ranking))]
    close = sum(one.low < other.high and other.low < one.high for one, other in pairs)
    if not close:
        return ""
    return (
        f" The order is uncertain: the intervals overlap in {close:,} of {counted(len(pairs), 'pair')} of neighbours."
    )


def on_the_lists(lists: Mapping[str, Mapping[str, Estimate | None]], most: int) -> str:
    """The same warning, for the largest so many of each."""
    return on_the_order(*(list(ranked(each).values())[:most] for each in lists.values()))


def ordinal(number: int) -> str:
    return f"{number:,}{'th' if 10 < number % 100 < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def quoted(name: str) -> str:
    """A user's name within a sentence. A mark after right-to-left script keeps the next figure in its place."""
    leftward = any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in name)
    return (name if name == "“all”" else f"“{name}”") + "\u200e" * leftward


def by_label(label: str) -> str:
    """The heading under which a report gives the sizes of a label's classes."""
    return f"By {quoted(label)}"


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
