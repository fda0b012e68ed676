"""The phones that each statistic needs for a wanted error."""

from bisect import bisect_left
from collections import defaultdict
from functools import cache
from itertools import takewhile

from fedmoji.server.settings import Settings
from fedmoji.simulations.planner.outlook import MODEL_METRICS, foresee

# The sizes that are tried, in steps of about a quarter, from 100 to a thousand million.
SIZES = (
    *(step * 10**power for power in range(7) for step in (100, 125, 160, 200, 250, 320, 400, 500, 630, 800)),
    10**9,
)

Needs = dict[str, dict[str, int | None]]  # by statistic and whom it is for; None where no size is enough


def phones_needed(settings: Settings, error: float) -> Needs:
    needs = _of_statistics(settings, error) if "stats" in settings.chosen_tasks else {}
    for task in settings.chosen_tasks:
        if task in MODEL_METRICS and settings.holdout:
            needs |= _of_model(settings, task, error)
    return needs


def _of_statistics(settings: Settings, error: float) -> Needs:
    """A larger cohort is asked more, which can widen an interval again. So every larger size must be enough too."""
    errors = {size: foresee(settings, size, until="stats").errors for size in reversed(SIZES)}
    needs: Needs = defaultdict(dict)
    asked = [(name, whom) for each in errors.values() for name, kinds in each.items() for whom in kinds]
    for name, whom in dict.fromkeys(asked):
        enough = {size: each.get(name, {}).get(whom, 2 * error) <= error for size, each in errors.items()}
        needs[name][whom] = min(takewhile(enough.__getitem__, enough), default=None)
    return dict(needs)


def _of_model(settings: Settings, task: str, error: float) -> Needs:
    brief = settings.changed(rounds=1)  # how well a score is measured does not depend on the training

    @cache
    def errors(size: int) -> dict[str, dict[str, float]]:
        return foresee(brief, size, until=task).errors

    def first_enough(name: str) -> int | None:
        place = bisect_left(SIZES, True, key=lambda size: errors(size)[name].get("all", 2 * error) <= error)
        return SIZES[place] if place < len(SIZES) else None

    return {name: {"all": first_enough(name)} for name in MODEL_METRICS[task].values()}
