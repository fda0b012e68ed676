"""Several queries in one release, and the noisy sum of each from the whole."""

import math
from collections.abc import Mapping

import numpy as np

from fedmoji.common.queries.base import Query
from fedmoji.common.queries.bundle import Bundle, Part
from fedmoji.server.sums import NoisySum, Sums


def ask_together(
    sums: Sums,
    name: str,
    claims: Mapping[Query, float],
    rho: float,
    kind: type[Bundle] = Bundle,
    filler: Query | None = None,
) -> dict[Query, NoisySum]:
    """Each query gets the noise that it would get alone for the ρ that it claims; `rho` covers them all.

    The filler gets that of `rho`, but a phone with little room for it counts for less. Empty if the release was lost.
    """
    parts = [Part.of(query, math.sqrt(min(claim / rho, 1))) for query, claim in claims.items()]
    bundle = kind(parts=tuple(parts), filler=Part.of(filler, 1) if filler else None)
    if (total := sums.ask(name, bundle, rho)) is None:
        return {}
    pieces = np.split(total.values, np.cumsum([part.query.dimension for part in bundle.members])[:-1])
    return {
        query: NoisySum(values * query.clip_norm / part.weight, total.sigma * query.clip_norm / part.weight)
        for query, part, values in zip([*claims, *filter(None, [filler])], bundle.members, pieces, strict=True)
    }
