"""What a run would ask and how large its errors would be, from no data."""

from dataclasses import dataclass

from fedmoji.server.atlas import periods
from fedmoji.server.atlas.budget import Scale, allot
from fedmoji.server.atlas.notes import too_small
from fedmoji.server.atlas.survey import A_YEAR, has_time_lines
from fedmoji.server.settings import ANALYSES


@dataclass(frozen=True)
class Expected:
    name: str  # of the release, as result.json lists it
    rho: float
    errors: dict[str, float]  # half the width of a typical 95% interval, for "all", a "class" and a "group"
    emoji: int | None = None  # how many of the most used it covers, if not all


@dataclass(frozen=True)
class Forecast:
    releases: list[Expected]
    too_small: list[str]  # what the cohort would not get


def forecast(
    phones: float,
    classes: int,
    groups: int,
    rho: float,
    sigma: float,
    analyses: tuple[str, ...] | None = None,
    months: range | None = None,
) -> Forecast:
    """`sigma` is the noise that all of `rho` would give. Without `months`, the run pays to find them, and finds 12."""
    names = [tuple(map(str, range(count))) for count in (classes, groups)]
    scale = Scale(phones, names[0], names[1], analyses or ANALYSES, sigma, months or A_YEAR)
    releases = []
    if not months and has_time_lines(scale):
        part = periods.part_to_find(phones, sigma)
        releases += [Expected(name, rho * part / 2, {}) for name in periods.RELEASE_NAMES]
        scale, rho = scale.after(part), rho * (1 - part)
    allotments = allot(scale)
    for each in allotments:
        chosen = getattr(each.query, "emoji", None)
        errors = {kind: error for kind, error in each.errors.items() if kind in each.release.by}
        releases.append(Expected(each.release.name, rho * each.part, errors, chosen and len(chosen)))
    return Forecast(releases, [what for _, what in too_small(scale, allotments)])
