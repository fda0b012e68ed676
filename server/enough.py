"""What it would take to learn something that a run could not: more phones, or a larger ε."""

import math
from bisect import bisect_left
from collections.abc import Callable

from fedmoji.common.plan import Trust
from fedmoji.common.privacy.accounting import HOLLOW_EPSILON, epsilon_of, rho_of
from fedmoji.server.study import Study

_FACTORS = [1.25**step for step in range(1, 64)]


def phones_for(study: Study, enough: Callable[[float, float], bool]) -> int | None:
    """`enough` is told how many times the phones there are, and how many times the noise."""
    power = 0.5 if study.settings.trust is Trust.LOCAL else 0
    factor = _least(lambda more: enough(more, more**power))
    return None if factor is None else int(_rounded_up(study.phones * factor))


def epsilon_for(study: Study, enough: Callable[[float], bool]) -> float | None:
    """`enough` is told how many times the noise there is."""
    factor, settings = _least(lambda less: enough(1 / less)), study.settings
    return factor and _rounded_up(epsilon_of(rho_of(settings.epsilon, settings.delta) * factor**2, settings.delta))


def in_words(phones: int | None, epsilon: float | None) -> str:
    """Empty if neither is known."""
    ways = [f"{phones:,} phones"] if phones else []
    ways += [f"ε = {epsilon:g}"] if epsilon and epsilon <= HOLLOW_EPSILON else []
    return " or ".join(ways)


def to_shrink(study: Study, noise: float) -> str:
    """In words, what would make a figure's noise, over its people, so many times as large."""
    phones = phones_for(study, lambda more, noisier: noisier / more <= noise)
    return in_words(phones, epsilon_for(study, lambda noisier: noisier <= noise))


def _least(enough: Callable[[float], bool]) -> float | None:
    place = bisect_left(_FACTORS, True, key=enough)
    return _FACTORS[place] if place < len(_FACTORS) else None


def _rounded_up(value: float) -> float:
    """To two digits."""
    unit = 10 ** (math.floor(math.log10(value)) - 1)
    return float(f"{math.ceil(value / unit) * unit:.2g}")
