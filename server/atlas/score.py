"""How far a run's statistics are from the exact ones of the same phones."""

import numpy as np

from fedmoji.common.queries.atlas import EmojiShares, Mean, Rate, Tally
from fedmoji.common.queries.base import Query
from fedmoji.common.queries.bundle import Bundle
from fedmoji.common.vocabulary import EMOJI
from fedmoji.server.atlas.releases import RELEASES
from fedmoji.server.atlas.statistics import Analyses
from fedmoji.server.atlas.tallies import Means, Tallies
from fedmoji.server.report.wording import ranked
from fedmoji.server.sums import Exact

TOP = 10
_UNREAD = {release.name for release in RELEASES if not release.always}


def is_unread(name: str, query: Query) -> bool:
    """Whether it is a release of the atlas on which `errors` does not depend."""
    parts = [part.query for part in query.members] if isinstance(query, Bundle) else [query]
    return name in _UNREAD and all(isinstance(part, Tally) for part in parts)


def errors(found: Analyses, sums: Exact) -> dict[str, float]:
    """A rate that the run leaves unknown has no error. A top emoji that it leaves out costs its whole share."""
    shares = _means(EmojiShares(), sums).ratios[0, 0].value
    top = {EMOJI[emoji]: float(shares[emoji]) for emoji in np.argsort(-shares, kind="stable")[:TOP] if shares[emoji]}
    if not top:
        return {}
    means = _means(Rate(label=found.label, classes=tuple(found.classes), class_part=0.5), sums)
    ratios = means.ratios[:, 0, 0]
    true = {who.key: float(ratios.value[row]) for row, who in enumerate(means.who) if ratios.counted[row]}
    rates = {who: abs(rate.value - true[who]) for who, rate in found.emoji_message_rate.items() if rate and who in true}
    classes, shown = true.keys() - {"all"}, ranked(found.emoji_share.get("all", {}))
    measured = {
        "emoji_message_rate_error": [error for who, error in rates.items() if who == "all"],
        "class_rate_error": [rates[who] for who in sorted(classes)] if classes <= rates.keys() else [],
        "emoji_share_error": [abs((shown[each].value if each in shown else 0) - share) for each, share in top.items()],
    }
    return {name: float(np.mean(each)) for name, each in measured.items() if each} | {
        "emoji_message_rate_published": float("all" in rates),
        "top_emoji_found": len(top.keys() & list(shown)[:TOP]),
        "emoji_shown": len(shown),
    }


def _means(query: Mean, sums: Exact) -> Means:
    return Means.of(Tallies.of(query, sums.ask("exact", query, 1)))
