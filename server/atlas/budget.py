"""Splits the budget, and scales each query to the cohort. It reads no data, so a run's split can be foretold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from fedmoji.common.queries.atlas import Levels, Mean, Pairs, Tally
from fedmoji.server.atlas.periods import calendars
from fedmoji.server.atlas.releases import RELEASES, SHARES_OVER_TIME, Release
from fedmoji.server.estimates import Z

# The parts of a release's budget for the classes and the groups; everyone's own row has the rest. Where there are
# both, the cohort is large, and their rows add up to everyone well enough.
_SPLITS = ((0.6, 0.4), (0.75, 0), (0, 0.75), (0, 0))
_PARTS_OF_USE = 10  # classes and groups differ in size, so a split pays if a tenth of the cohort can be measured
_BASIC_LENIENCE = 3  # the two basic statistics are given by class even where that is rough
_BASIC_ERROR = 0.004  # up to their `most_part`, the two basic statistics take what brings them this close


@dataclass(frozen=True)
class Scale:
    """All that the split depends on."""

    phones: float
    classes: tuple[str, ...]
    groups: tuple[str, ...]
    analyses: tuple[str, ...]
    sigma: float  # the noise that the whole budget would give, for a clip norm of 1
    months: range  # since 1970; empty if they could not be found
    label: str | None = None  # the columns that the classes and the groups are values of
    group: str | None = None

    def after(self, part: float) -> "Scale":
        """With this part of the budget gone."""
        return replace(self, sigma=self.sigma / math.sqrt(1 - part))


@dataclass(frozen=True)
class Allotment:
    release: Release
    part: float  # of the budget
    query: Tally
    errors: dict[str, float]  # half the width of a typical interval, for "all", a "class" and a "group"


def wanted(scale: Scale) -> list[Release]:
    """What a large enough cohort would get."""
    analyses = set(scale.analyses) - (set() if len(scale.classes) > 1 else {"differences"})
    return [
        release if analyses & set(release.analyses) else replace(release, weight=release.least_weight, most_part=0)
        for release in RELEASES
        if release.always or (analyses & set(release.analyses) and kinds(release, scale))
        if not (release.time_line and len(scale.months) == 1)
    ]


def kinds(release: Release, scale: Scale) -> list[str]:
    """Whom the release would give figures for in a large enough cohort."""
    present = {"all": True, "class": len(scale.classes) > 1, "group": bool(scale.groups)}
    return [kind for kind in release.by if present[kind]]


def allot(scale: Scale) -> list[Allotment]:
    """The least useful release gives its part up to the others, until all that are left are of use."""
    releases = wanted(scale)
    edges = _edges(scale, releases)
    forms = {release.name: release.forms(edges) for release in releases}
    releases = [release for release in releases if forms[release.name]]
    while True:
        allotments = [
            _shaped(release, part, forms[release.name], scale)
            for release, part in zip(releases, _parts(releases, scale), strict=True)
        ]
        strains = {
            each.release: _strain(each.release, each.query, each.part, scale)
            for each in allotments
            if not each.release.always
        }
        if max(strains.values(), default=0) <= 1:
            return allotments
        releases.remove(max(strains, key=strains.__getitem__))


def _edges(scale: Scale, releases: Sequence[Release]) -> tuple[int, ...]:
    """The shortest periods that the cohort can support. All time lines share them."""
    if SHARES_OVER_TIME not in releases or not (choices := calendars(scale.months)):
        return ()
    part = SHARES_OVER_TIME.weight / sum(release.weight for release in releases)
    fitting = (
        edges for edges in choices if _strain(SHARES_OVER_TIME, SHARES_OVER_TIME.forms(edges)[0], part, scale) <= 1
    )
    return next(fitting, choices[-1])


def _parts(releases: Sequence[Release], scale: Scale) -> list[float]:
    total = sum(release.weight for release in releases)
    first = {}
    for release in releases:
        if release.most_part:
            needed = (_errors(release, release.forms(())[0], 1, scale)["all"] / _BASIC_ERROR) ** 2
            if (part := min(needed, release.most_part)) > release.weight / total:
                first[release] = part
    rest = sum(release.weight for release in releases if release not in first)
    return [first.get(release) or (1 - sum(first.values())) * release.weight / rest for release in releases]


def _shaped(release: Release, part: float, forms: Sequence[Tally], scale: Scale) -> Allotment:
    """Classes and groups come before detail, and detail is added only where it leaves the error well in bounds."""
    splits = _splits(release, scale)
    fitting = (split for split in splits if _strain(release, _split(forms[-1], split, scale), part, scale) <= 1)
    split = next(fitting, splits[-1])
    queries = [_split(form, split, scale) for form in forms]
    query = next((query for query in queries if _strain(release, query, part, scale) <= 0.5), queries[-1])
    return Allotment(release, part, query, _errors(release, query, part, scale))


def _splits(release: Release, scale: Scale) -> list[tuple[float, float]]:
    allowed = kinds(release, scale)
    splits = [
        (classes, groups)
        for classes, groups in _SPLITS
        if (not classes or "class" in allowed) and (not groups or "group" in allowed)
    ]
    if "all" in allowed:
        return splits
    return [(classes / (classes + groups), groups / (classes + groups)) for classes, groups in splits[:-1]]


def _split(form: Tally, split: tuple[float, float], scale: Scale) -> Tally:
    classes, groups = split
    return form.model_copy(
        update={
            "label": scale.label,
            "group": scale.group,
            "classes": scale.classes if classes else (),
            "groups": scale.groups if groups else (),
            "class_part": classes,
            "group_part": groups,
        }
    )


def _strain(release: Release, query: Tally, part: float, scale: Scale) -> float:
    """The largest error of the query over what is still of use."""
    errors = _errors(release, query, part, scale)
    for kind, names in (("class", scale.classes), ("group", scale.groups)):
        if kind in errors:
            errors[kind] *= min(_PARTS_OF_USE / len(names), 1)
    if release.always and "class" in errors:
        errors["class"] /= _BASIC_LENIENCE
        del errors["all"]
    return max(errors.values()) / release.tolerance


def _errors(release: Release, query: Tally, part: float, scale: Scale) -> dict[str, float]:
    """For classes of one size, and groups of one size."""
    error = Z * scale.sigma / math.sqrt(part) * _gain(query, release.typical) / (release.takes_part * scale.phones)
    blocks = query.blocks
    everyone = error / math.sqrt(sum(weight**2 / rows for rows, weight in blocks.values()))
    return {"all": everyone} | {
        kind: error * (rows - 1) / weight for kind, (rows, weight) in blocks.items() if kind != "all"
    }


def _gain(query: Tally, typical: float) -> float:
    """The noise in a figure's total, for a noise multiplier of 1."""
    if isinstance(query, Pairs):
        # A PMI errs by the relative error of its pair's count, and a phone adds about 1/K to a link among K emoji.
        return len(query.emoji)
    assert isinstance(query, Mean)
    if isinstance(query, Levels):
        return query.bound / 2 * math.hypot(1, (2 * typical - 1) / query.count_weight)
    return query.bound * math.hypot(1, typical / query.count_weight)
