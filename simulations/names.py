"""Finding the classes or groups that a simulation was not told, without naming anyone's rare one.

No sum can return a name that the server does not know, so the simulation does this on the table that it holds
anyway. It is a thresholded histogram, δ-approximately ρ-zCDP (Bun and Steinke 2016): a name that only one
phone has passes with probability at most δ, and all other counts have the usual Gaussian guarantee.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import ndtri

from fedmoji.client.phones import NOT_GIVEN, Hosted
from fedmoji.common.labels import MAX_GROUPS
from fedmoji.common.names import fold
from fedmoji.common.privacy import accounting, grid
from fedmoji.common.privacy.noise import discrete_gaussian
from fedmoji.common.privacy.stream import Stream
from fedmoji.common.wire import MAX_NAME


def find_names(
    phones: Callable[[], Sequence[Hosted]],
    seed: bytes | None,
    column: str,
    rho: float,
    delta: float,
) -> tuple[str, ...]:
    """The most frequent first. An infinite ρ adds no noise."""
    spellings: Counter[str] = Counter()
    for part in phones():
        if attribute := part.shared.get(fold(column)):
            counts = np.bincount(attribute.codes[attribute.codes != NOT_GIVEN], minlength=len(attribute.values))
            spellings.update(dict(zip(attribute.values, counts.tolist(), strict=True)))
    names: Counter[str] = Counter()
    for spelling, count in spellings.items():
        names[fold(spelling)] += count

    # One phone could tip which spelling is the commonest, so the spelling is paid for too.
    stream = Stream.fresh(seed, f"names {column}".encode())
    found, spelled = (_frequent(counts, stream, rho / 2, delta / 2) for counts in (names, spellings))
    commonest = {fold(spelling): spelling for spelling in reversed(spelled)}
    return tuple(commonest.get(name, name) for name in found[: MAX_GROUPS + 1])


def _frequent(counts: Counter[str], stream: Stream, rho: float, delta: float) -> list[str]:
    """Most frequent first."""
    names = sorted(name for name, count in counts.items() if count and len(name) <= MAX_NAME)
    noisy, threshold = np.array([counts[name] for name in names], float), 0.0
    if names and math.isfinite(rho):
        sigma = accounting.noise_multiplier(rho)
        noisy = grid.from_grid(grid.to_grid(noisy, 1) + discrete_gaussian(stream, sigma * grid.STEPS, len(names)), 1)
        threshold = 1 - sigma * ndtri(delta) + 2 / grid.STEPS  # the tail on the grid is within a step of the normal
    return [names[index] for index in np.argsort(-noisy, kind="stable") if noisy[index] > threshold]
