"""Says what a cohort is too small for, and what would do."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import starmap

from fedmoji.server import popularity
from fedmoji.server.atlas import usage
from fedmoji.server.atlas.budget import Allotment, Scale, allot, kinds, wanted
from fedmoji.server.atlas.releases import Release
from fedmoji.server.atlas.statistics import Analyses, Gap, in_a_sentence
from fedmoji.server.atlas.survey import Survey
from fedmoji.server.enough import epsilon_for, phones_for
from fedmoji.server.report.wording import TOO_SMALL, at_most, listed, quoted
from fedmoji.server.study import Study

_IN_USE = 4  # σ
_COUNTED = 8  # σ of its count, from which a class has a rate


def too_small(scale: Scale, allotments: Sequence[Allotment]) -> dict[Release, Gap]:
    """Each thing that a larger cohort would get."""
    blocks, missing = {each.release: each.query.blocks for each in allotments}, {}
    for release in wanted(scale):
        analysis = next((name for name in release.analyses if name in scale.analyses), release.analyses[0])
        unsplit = [kind for kind in kinds(release, scale) if kind not in ("all", *blocks.get(release, ()))]
        if release not in blocks and release.by != ("class", "group"):
            missing[release] = Gap(analysis=analysis, what=release.name)
        elif unsplit:
            missing[release] = Gap(analysis=analysis, what=f"{release.name} by {' or '.join(unsplit)}")
    return missing


def gaps(study: Study, survey: Survey) -> list[Gap]:
    """With what would do for each."""
    scale = survey.scale

    @cache
    def missing(more: float, noise: float) -> dict[Release, Gap]:
        other = replace(scale, phones=scale.phones * more, sigma=scale.sigma * noise)
        return too_small(other, allot(other))

    def completed(release: Release, gap: Gap) -> Gap:
        def enough(more: float, noise: float) -> bool:
            left = missing(more, noise).get(release)
            return left is None or gap.what == release.name != left.what

        epsilon = epsilon_for(study, partial(enough, 1))
        return Gap(analysis=gap.analysis, what=gap.what, phones=phones_for(study, enough), epsilon=epsilon)

    return list(starmap(completed, too_small(scale, survey.allotments).items()))


def notes(study: Study, survey: Survey, found: Analyses, picked: bool) -> tuple[str, ...]:
    said, scale = [], survey.scale
    if scale.label and len(scale.classes) < 2:
        said.append(
            f"Too few phones share a value of “{scale.label}” for two classes to be found privately, so there is no "
            "comparison. Name the classes with `classes=`, or bring more phones."
        )
    if scale.group and not scale.groups:
        said.append(f"Too few phones share a value of “{scale.group}” to find a group; name them with `groups=`.")
    if found.too_small:
        said.append(
            f"{TOO_SMALL} {in_a_sentence(found.too_small)} The budget went to the other "
            "statistics. Picking fewer analyses gives each more of it."
        )
    said += _unknown_rates(survey)
    if scale.one_visit and not study.settings.expected_phones:
        said.append(
            f"One visit cannot count the phones first, so the statistics were planned for {scale.phones:,.0f}. Give "
            "`expected_phones=` to plan for another number."
        )
    if scale.one_visit and "time" in scale.analyses and not scale.months:
        said.append("One visit cannot look for the months first, so time lines need `period=`.")
    asked = (each.release for each in survey.allotments if each.release not in survey.needless)
    if lost := [popularity.NAME] * (not survey.popularity) + [each.name for each in asked if not survey.tallies(each)]:
        said.append(f"Unknown, because a release was lost: {'; '.join(lost)}.")
    if survey.popularity and not found.popular:
        users = _IN_USE * survey.popularity.noise * survey.popularity.breadth
        said.append(f"No emoji is shown to be in use. At this ε that takes about {users:,.0f} people who type it.")
    if not any(found.emoji_share.values()):
        bound = found.unlisted_share_at_most.get("all")
        below = f" None is above {at_most(bound)}." if bound else ""
        said.append(f"No emoji's share clears the noise, so none is listed.{below}")
    if found.differences and not any(row.significant for row in found.differences.rows):
        what = " in how much they use emoji" * bool(found.telling)
        said.append(
            f"No difference between classes{what} clears noise and sampling error. That does not show there is none."
        )
    if picked and "differences" in scale.analyses and not scale.label:
        said.append("The analysis `differences` needs two classes: give it a label.")
    return tuple(said)


def _unknown_rates(survey: Survey) -> list[str]:
    said = []
    for rate in usage.rate(survey):
        for kind, words in (("all", "the cohort"), ("class", "a class"), ("group", "a group")):
            rows = [row for row, who in enumerate(rate.tallies.who) if who.kind == kind and not rate.figures.known[row]]
            if rows and (needed := _COUNTED * float(rate.ratios.count_noise[rows[0]]) ** 0.5) > 1:
                names = [quoted(rate.tallies.who[row].name) for row in rows[:4]] + ["others"] * (len(rows) > 4)
                whose = "" if kind == "all" else f" of {listed(names)}"
                said.append(f"The rate{whose} is unknown: at this ε, {words} needs about {needed:,.0f} people.")
    return said
