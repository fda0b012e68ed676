"""From values to places on a chart, with round ticks."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from fedmoji.server.report.wording import Form


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: Mapping[float, str]
    log: bool = False

    def place(self, value: float) -> float:
        """In percent of the axis, and never off it."""
        scale = math.log if self.log else float
        low, high, inside = map(scale, (self.low, self.high, min(max(value, self.low), self.high)))
        return round(100 * (inside - low) / (high - low), 1) if high > low else 50.0


def linear(values: Iterable[float], form: Form, steps: int = 4) -> Axis:
    """The narrowest axis with round ends that holds the values in about so many steps."""
    listed = list(values)
    least, most = min(listed, default=0), max(listed, default=1)
    if most - least < 1e-9:
        most = least + (abs(least) or 1)
    rough = (most - least) / steps
    unit = 10 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 2.5, 5, 10) if unit * factor >= rough * (1 - 1e-9))
    first, last = math.floor(least / step + 1e-9), math.ceil(most / step - 1e-9)
    return Axis(first * step, last * step, labelled((index * step for index in range(first, last + 1)), form))


def logarithmic(values: Iterable[float], form: Form) -> Axis:
    """Whole powers of ten. A value that is not positive is drawn at the lower end."""
    powers = [math.log10(value) for value in values if value > 0] or [0]
    first = math.floor(min(powers))
    last = max(math.ceil(max(powers)), first + 1)
    ticks = (10.0**power for power in range(first, last + 1, math.ceil((last - first) / 6)))
    return Axis(10.0**first, 10.0**last, labelled(ticks, form), log=True)


def labelled(ticks: Iterable[float], form: Form) -> dict[float, str]:
    return {tick: re.sub(r"(?:\.0+|(\.\d*[1-9])0+)(?=\D*$)", r"\1", form(tick)) for tick in ticks}
