"""What a run would ask and how large its errors would be, from no data."""

from fedmoji.common.queries.atlas import Pairs
from fedmoji.server.atlas import periods
from fedmoji.server.atlas.budget import Scale, allot
from fedmoji.server.atlas.notes import too_small
from fedmoji.server.atlas.survey import has_time_lines
from fedmoji.server.sums import StandIn
from fedmoji.server.task import Expected, Outlook


def forecast(scale: Scale, sums: StandIn, rho: float, dated: bool) -> Outlook:
    """Unless the months are `dated`, the run pays to find them, and finds 12."""
    if not dated and has_time_lines(scale):
        part = periods.part_to_find(scale.phones, scale.sigma)
        for name in periods.RELEASE_NAMES:
            sums.foresee(name, rho * part / 2)
        scale, rho = scale.after(part), rho * (1 - part)
    allotments, statistics = allot(scale), []
    for each in allotments:
        sums.foresee(each.release.name, rho * each.part)
        errors = {kind: error for kind, error in each.errors.items() if kind in each.release.by}
        statistics.append(Expected(each.release.name, errors, "PMI" if isinstance(each.query, Pairs) else "share"))
    return Outlook(statistics, [what for _, what in too_small(scale, allotments)])
