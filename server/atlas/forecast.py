"""What a run would ask and how large its errors would be, from no data."""

from fedmoji.common.queries.atlas import Pairs
from fedmoji.server.atlas import periods
from fedmoji.server.atlas.budget import Scale, allot
from fedmoji.server.atlas.notes import too_small
from fedmoji.server.atlas.survey import GUESS_NAME, GUESS_PART, guesses_rate, has_time_lines, name_of, scores_part
from fedmoji.server.sums import StandIn
from fedmoji.server.task import Expected, Outlook


def forecast(scale: Scale, sums: StandIn, rho: float, dated: bool) -> Outlook:
    """Unless the months are `dated`, the run pays to find them, and finds 12."""
    if scale.one_visit:
        scale = scale.after(scores_part(scale))
    if guesses_rate(scale):
        sums.foresee(GUESS_NAME, rho * GUESS_PART)
        scale, rho = scale.after(GUESS_PART), rho * (1 - GUESS_PART)
    if not dated and has_time_lines(scale):
        part = periods.part_to_find(scale.phones, scale.sigma)
        for name in periods.RELEASE_NAMES:
            sums.foresee(name, rho * part / 2)
        scale, rho = scale.after(part), rho * (1 - part)
    allotments, statistics = allot(scale), []
    for each in allotments:
        sums.foresee(name_of(each, scale), rho * each.part)
        errors = {kind: error for kind, error in each.errors.items() if kind in each.release.by}
        statistics.append(Expected(each.release.name, errors, "PMI" if isinstance(each.query, Pairs) else "share"))
    return Outlook(statistics, [each.what for each in too_small(scale, allotments).values()])
