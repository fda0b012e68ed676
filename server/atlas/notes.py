"""Says what a cohort is too small for."""

from collections.abc import Sequence

from server.atlas.budget import Allotment, Scale, kinds, wanted


def too_small(scale: Scale, allotments: Sequence[Allotment]) -> list[tuple[str, str]]:
    """Each thing that a larger cohort would get, after its analysis."""
    blocks = {each.release.name: each.query.blocks for each in allotments}
    missing = []
    for release in wanted(scale):
        analysis = next((name for name in release.analyses if name in scale.analyses), release.analyses[0])
        if release.name not in blocks:
            missing.append((analysis, release.name))
        elif unsplit := [kind for kind in kinds(release, scale) if kind not in ("all", *blocks[release.name])]:
            missing.append((analysis, f"{release.name} by {' or '.join(unsplit)}"))
    return missing


def notes(missing: Sequence[str], lost: Sequence[str], any_emoji: bool) -> tuple[str, ...]:
    said = []
    if missing:
        said.append(
            f"The cohort is too small at this ε for: {'; '.join(missing)}. Their budget went to the other statistics. "
            "To get one of them, pick its analysis with --stats, or bring more phones."
        )
    if lost:
        said.append(f"Unknown, because a release was lost or no emoji was found to ask about: {'; '.join(lost)}.")
    if not any_emoji:
        said.append("No emoji's share clears the noise, so none is shown or ranked.")
    return tuple(said)
