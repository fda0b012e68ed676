"""Says what a cohort is too small for."""

from collections.abc import Sequence

from fedmoji.server.atlas.budget import Allotment, Scale, kinds, wanted
from fedmoji.server.atlas.statistics import Analyses
from fedmoji.server.atlas.survey import Survey


def too_small(scale: Scale, allotments: Sequence[Allotment]) -> list[tuple[str, str]]:
    """Each thing that a larger cohort would get, after its analysis."""
    blocks = {each.release.name: each.query.blocks for each in allotments}
    missing = []
    for release in wanted(scale):
        analysis = next((name for name in release.analyses if name in scale.analyses), release.analyses[0])
        unsplit = [kind for kind in kinds(release, scale) if kind not in ("all", *blocks.get(release.name, ()))]
        if release.name not in blocks and release.by != ("class", "group"):
            missing.append((analysis, release.name))
        elif unsplit:
            missing.append((analysis, f"{release.name} by {' or '.join(unsplit)}"))
    return missing


def notes(survey: Survey, found: Analyses, picked: bool) -> tuple[str, ...]:
    said, scale = [], survey.scale
    if scale.label and len(scale.classes) < 2:
        said.append(
            f"Too few phones share a value of “{scale.label}” for two classes to be found privately, so there is no "
            "comparison. Name the classes with `classes=`, or bring more phones."
        )
    if scale.group and not scale.groups:
        said.append(f"Too few phones share a value of “{scale.group}” to find a group; name them with `groups=`.")
    if missing := [each.what for each in found.too_small]:
        said.append(
            f"The cohort is too small at this ε for: {'; '.join(missing)}. The budget went to the other statistics. "
            "Picking fewer analyses gives each more of it."
        )
    if lost := [each.release.name for each in survey.allotments if not survey.tallies(each.release)]:
        said.append(f"Unknown, because a release was lost or no emoji was found to ask about: {'; '.join(lost)}.")
    if not any(found.emoji_share.values()):
        said.append("No emoji's share clears the noise, so none is shown or ranked.")
    if found.differences and not any(row.significant for row in found.differences.rows):
        said.append("No difference between classes clears noise and sampling error. That does not show there is none.")
    if picked and "differences" in scale.analyses and not scale.label:
        said.append("The analysis `differences` needs two classes: give it a label.")
    return tuple(said)
