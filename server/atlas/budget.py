"""Splits the budget, and scales each query to the cohort. It reads no data, so a run's split can be foretold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from fedmoji.common.queries.atlas import CappedRate, Levels, Mean, Pairs, Tally
from fedmoji.common.vocabulary import EMOJI
from fedmoji.server.atlas import capped
from fedmoji.server.atlas.periods import calendars
from fedmoji.server.atlas.releases import (
    PAIRS,
    RATE,
    RELEASES,
    SEASON_PAIRS,
    SHARES,
    SHARES_OVER_TIME,
    TELLING,
    USERS,
    USUAL_RATE,
    Release,
)
from fedmoji.server.estimates import Z

# The parts of a release's budget for the classes and the groups; everyone's own row has the rest. Where there are
# both, the cohort is large, and their rows add up to everyone well enough.
_SPLITS = ((0.6, 0.4), (0.75, 0), (0, 0.75), (0, 0))
_PARTS_OF_USE = 10  # classes and groups differ in size, so a split pays if a tenth of the cohort can be measured
_BASIC_LENIENCE = 1.5  # the two basic statistics are given by class even where that is rough

# In a small cohort, some releases first take what brings their error this low, up to this part of what is left.
_OVERALL = {RATE: (0.004, 0.25), SHARES: (0.004, 0.45), PAIRS: (0.3, 0.6), SHARES_OVER_TIME: (0.008, 0.55)}
_CLASS_RATE_ERROR = 0.0083
_CLASS_RATE_PART = ((1.3, 2.2), (0.92, 0.55))  # by the part that it would need: less where that is out of reach

_SEARCH_NOISE = 4.3  # of the search for telling emoji, in people for each σ
_SEARCH_PART = (0.45, 0.65)  # at most: beside other analyses, and alone
_USE_SPREAD = 0.2  # the variance between people in whether they have typed an emoji
_EXACT_USE = 2.5  # the search is left out where the exact release's noise is under so many sampling errors

_CAP_PAYS = 0.004  # from this error in the plain rate on
_HIGHEST_CENTRE = 0.2  # above this rate, a cap leaves too much out
_USUAL_EXCESS = 0.006  # of the mean rate over the capped one
_FEW_KINDS = 2.5  # a breadth below which too few phones have pairs in each season

_VISIT_VALUES, _VISIT_RELEASE = 75_000, 16_000  # in the one message of a phone, and in one query of it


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
    users: float = USERS  # the share of the phones that have an emoji
    breadth: float = 4  # see `Popularity`
    rate: float = USUAL_RATE  # a first guess
    one_visit: bool = False

    def after(self, part: float) -> "Scale":
        """With this part of the budget gone."""
        return replace(self, sigma=self.sigma / math.sqrt(1 - part))

    @property
    def compares(self) -> bool:
        return len(self.classes) > 1

    @property
    def class_size(self) -> float:
        return self.phones / max(len(self.classes), 1)

    @property
    def searches(self) -> bool:
        """Whether the telling emoji are found by a query of their own, which rides on the rate's."""
        if self.one_visit or not self.compares or "preference" not in self.analyses:
            return False
        part = TELLING.weight / sum(release.weight for release in _needed(self))
        error = _errors(TELLING, _split(TELLING.forms(())[0], (1, 0), self), part, self)["class"]
        return error > _EXACT_USE * Z * math.sqrt(_USE_SPREAD / self.class_size)


@dataclass(frozen=True)
class Allotment:
    release: Release
    part: float  # of the budget
    query: Tally
    errors: dict[str, float]  # half the width of a typical interval, for "all", a "class" and a "group"


def wanted(scale: Scale) -> list[Release]:
    """What a large enough cohort would get."""
    return [
        release
        for release in _needed(scale)
        if not (release.time_line and (len(scale.months) == 1 or (scale.one_visit and not scale.months)))
        if not (release is TELLING and scale.one_visit)
    ]


def kinds(release: Release, scale: Scale) -> list[str]:
    """Whom the release would give figures for in a large enough cohort."""
    present = {"all": True, "class": scale.compares, "group": bool(scale.groups)}
    return [kind for kind in release.by if present[kind]]


@lru_cache(maxsize=1)  # it is asked whether there are time lines, and then what there is
def allot(scale: Scale) -> list[Allotment]:
    """The least useful release gives its part up to the others, until all that are left are of use."""
    releases = wanted(scale)
    edges = _edges(scale, releases)
    forms = {release: release.forms(edges) for release in releases}
    if SHARES_OVER_TIME in forms and not scale.one_visit:
        forms[SHARES_OVER_TIME] = forms[SHARES_OVER_TIME][:1]
    releases = [release for release in releases if forms[release]]
    while True:
        allotments = [
            _shaped(release, part, forms[release], scale) for release, part in _parts(releases, edges, scale).items()
        ]
        optional = [each for each in allotments if not each.release.always]
        strains = {each.release: _strain(each.release, each.query, each.part, scale) for each in optional}
        if max(strains.values(), default=0) > 1:
            releases.remove(max(strains, key=strains.__getitem__))
        elif optional and scale.one_visit and sum(each.query.dimension for each in allotments) > _room(scale):
            releases.remove(max(optional, key=lambda each: each.query.dimension).release)
        else:
            return allotments


def caps_rate(scale: Scale) -> bool:
    """Whether the rate's noise is large beside what a cap leaves out, or the search needs the room."""
    plain = _split(RATE.forms(())[0], (0.75 * scale.compares, 0), scale)
    noisy = max(_errors(RATE, plain, _OVERALL[RATE][1], scale).values()) > _CAP_PAYS
    return scale.rate <= _HIGHEST_CENTRE and (noisy or scale.searches)


def _picked(release: Release, scale: Scale) -> bool:
    return bool((set(scale.analyses) - (set() if scale.compares else {"differences"})) & set(release.analyses))


def _needed(scale: Scale) -> list[Release]:
    return [each for each in RELEASES if each.always or (_picked(each, scale) and kinds(each, scale))]


def _room(scale: Scale) -> int:
    """What the emoji's scores leave of the one message."""
    return _VISIT_VALUES - (len(scale.classes) + 2) * len(EMOJI)


def _edges(scale: Scale, releases: Sequence[Release]) -> tuple[int, ...]:
    """The shortest periods that the cohort can support. All time lines share them."""
    if SHARES_OVER_TIME not in releases or not (choices := calendars(scale.months)):
        return ()
    part = SHARES_OVER_TIME.weight / sum(release.weight for release in releases)
    fitting = (
        edges for edges in choices if _strain(SHARES_OVER_TIME, SHARES_OVER_TIME.forms(edges)[-1], part, scale) <= 1
    )
    return next(fitting, choices[-1])


def _parts(releases: Sequence[Release], edges: tuple[int, ...], scale: Scale) -> dict[Release, float]:
    """By weight, but no less than a release takes first."""
    weights = {each: each.weight if _picked(each, scale) else each.least_weight for each in releases}
    firsts: dict[Release, float] = {}
    for release in (each for each in _OVERALL if each in weights):
        firsts[release] = _first(release, 1 - sum(firsts.values()), edges, scale)
    fixed: dict[Release, float] = {}
    while True:
        unit = (1 - sum(fixed.values())) / sum(weight for each, weight in weights.items() if each not in fixed)
        more = {each: part for each, part in firsts.items() if each not in fixed and part > unit * weights[each]}
        if not more:
            return {each: fixed.get(each, unit * weight) for each, weight in weights.items()}
        fixed |= more


def _first(release: Release, left: float, edges: tuple[int, ...], scale: Scale) -> float:
    error, most = _OVERALL[release]
    needs = [0.0]
    if _picked(release, scale):
        needs.append(min((_errors(release, release.forms(edges)[0], 1, scale)["all"] / error) ** 2, most * left))
    if release is RATE and scale.compares and _picked(RATE, scale):
        needed = (Z * scale.sigma * _floor_gain(_capped(scale, 1)) / scale.class_size / _CLASS_RATE_ERROR) ** 2
        needs.append(min(needed, float(np.interp(needed, *_CLASS_RATE_PART))))
    if release is RATE and scale.searches:
        needed = (_SEARCH_NOISE * scale.sigma) ** 2 / (_USE_SPREAD * scale.class_size)
        needs.append(min(needed, _SEARCH_PART[set(scale.analyses) <= {"preference", "model"}]))
    return max(needs)


def _capped(scale: Scale, part: float) -> CappedRate:
    """The count takes as little of the norm as still shows a class of half the usual size."""
    weight = 12 * scale.sigma / math.sqrt(part) / scale.class_size
    return CappedRate(centre=min(scale.rate, _HIGHEST_CENTRE), count_weight=min(max(weight, 0.2), 0.7))


def _shaped(release: Release, part: float, forms: Sequence[Tally], scale: Scale) -> Allotment:
    """Classes and groups come before detail, and detail is added only where it leaves the error well in bounds."""
    splits = _splits(release, scale)
    if release is RATE and caps_rate(scale):
        forms, splits = [_capped(scale, part)], [(1, 0) if split == (0.75, 0) else split for split in splits]

    def fits(query: Tally, strain: float) -> bool:
        short = not scale.one_visit or query.dimension <= _VISIT_RELEASE
        return short and _strain(release, query, part, scale) <= strain

    split = next((split for split in splits[:-1] if fits(_split(forms[-1], split, scale), 1)), splits[-1])
    detailed = (query for form in forms[:-1] if fits(query := _split(form, split, scale), 0.5))
    query = next(detailed, None) or _split(forms[-1], split, scale)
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
        errors["class"] /= _BASIC_LENIENCE * (2 if release is RATE else 1)
        del errors["all"]
    return max(errors.values()) / release.tolerance


def _errors(release: Release, query: Tally, part: float, scale: Scale) -> dict[str, float]:
    """For classes of one size, and groups of one size."""
    people = release.takes_part * scale.phones * (scale.users / USERS if release.of_users else 1)
    if release is SEASON_PAIRS:
        people *= min(scale.breadth / _FEW_KINDS, 1) ** 4
    unit, blocks = Z * scale.sigma / math.sqrt(part) / people, query.blocks
    precision = sum(weight**2 / rows for rows, weight in blocks.values())
    units = {"all": unit / math.sqrt(precision)} | {
        kind: unit * (rows - 1) / weight * math.sqrt(1 - (1 - weight**2 / rows / precision) / rows)
        for kind, (rows, weight) in blocks.items()
        if kind != "all"
    }
    if isinstance(query, CappedRate):
        whole = (capped.UP + capped.DOWN) / 2 / Z * (1 - query.centre) / query.radius
        return {kind: min(each * whole, each * _floor_gain(query) + _USUAL_EXCESS / 2) for kind, each in units.items()}
    return {kind: each * _gain(query, release.typical) for kind, each in units.items()}


def _floor_gain(query: CappedRate) -> float:
    """As `_gain`, where no phone is past the cap."""
    return (capped.UP * (1 - query.centre) + capped.FLOOR * query.reach) / 2 / Z / query.radius


def _gain(query: Tally, typical: float) -> float:
    """The noise in a figure's total, for a noise multiplier of 1."""
    if isinstance(query, Pairs):
        # A PMI errs by the relative error of its pair's count, and a phone adds about 1/K to a link among K emoji.
        return len(query.emoji)
    assert isinstance(query, Mean)
    if isinstance(query, Levels):
        return query.bound / 2 * math.hypot(1, (2 * typical - 1) / query.count_weight)
    return query.bound * math.hypot(1, typical / query.count_weight)
