"""The phones that each statistic needs for a wanted error."""

from bisect import bisect_left
from functools import cache
from itertools import takewhile

from fedmoji.server.agenda import Item
from fedmoji.server.task import Expected
from fedmoji.simulations.planner.outlook import Rehearsal

# The sizes that are tried, in steps of about a quarter, from 100 to a thousand million.
SIZES = (
    *(step * 10**power for power in range(7) for step in (100, 125, 160, 200, 250, 320, 400, 500, 630, 800)),
    10**9,
)
_LANDMARKS = SIZES[10::10]
# Above a size at which a statistic is this much better than wanted, and this precise, no cohort would fall short.
_WIDENING, _ALWAYS_ASKED = 10, 0.001
_OF_THEIR_OWN = ("PMI",)  # units in which an error cannot be compared with the wanted one

Needs = dict[str, int | None]  # by whom a statistic is for; None where no size is enough


def phones_needed(run: Rehearsal, item: Item, error: float) -> list[tuple[Expected, Needs]]:
    """For each statistic that a large enough cohort would get."""
    largest = run.resized(SIZES[-1])
    statistics = largest.alone(item).statistics

    @cache
    def errors(size: int) -> dict[str, dict[str, float]]:
        return {each.name: each.errors for each in run.resized(size).alone(item).statistics}

    def needed(name: str, whom: str, error: float) -> int | None:
        def enough(size: int, most: float = error) -> bool:
            return errors(size).get(name, {}).get(whom, 2 * error) <= most * (1 + 1e-9)

        if largest.sums.sampled:  # too slow to try at every size
            place = bisect_left(SIZES, True, key=enough)
            return SIZES[place] if place < len(SIZES) else None
        # A larger cohort may be asked more, which can widen an interval again. So every larger size must do too.
        safe = next((size for size in _LANDMARKS if enough(size, min(error / _WIDENING, _ALWAYS_ASKED))), SIZES[-1])
        return min(takewhile(enough, SIZES[SIZES.index(safe) :: -1]), default=None)

    return [
        (
            each,
            {}
            if each.unit in _OF_THEIR_OWN
            else {whom: needed(each.name, whom, each.wanted or error) for whom in each.errors},
        )
        for each in statistics
    ]
