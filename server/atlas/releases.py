"""Every release that the atlas can make, in the order that it makes them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from fedmoji.common.queries import atlas
from fedmoji.common.queries.atlas import Tally

FREQUENT_RATE = 0.05  # the study's mark of a frequent user
USUAL_RATE = 0.075  # the study's share of messages with an emoji
USERS = 0.85  # and of people who use any
_THRESHOLDS = (
    (0, 0.01, 0.02, 0.035, FREQUENT_RATE, 0.1, 0.2, 0.35, 0.5),
    (0, 0.02, FREQUENT_RATE, 0.2),
    (0, FREQUENT_RATE),
)
_SIZES = (atlas.MAX_CHOSEN, 224, 160, 112, 80, 56, 40)


@dataclass(frozen=True, eq=False)
class Release:
    name: str  # in plain words
    analyses: tuple[str, ...]  # that need it
    weight: float  # its claim on the budget
    # From the most detailed to the least, given the periods' edges. Chosen emoji are stand-ins for the most used.
    forms: Callable[[tuple[int, ...]], Sequence[Tally]]
    tolerance: float  # half the width of the widest interval that is still of use
    typical: float = 0.1  # about how large its figures are
    takes_part: float = USERS  # about what share of the phones count in one of them
    of_users: bool = True  # whether that falls with the share who use emoji
    by: tuple[str, ...] = ("all", "class", "group")  # whom it may give figures for
    least_weight: float = 0  # if above 0, it is made in every run, with this weight where no analysis needs it

    def __post_init__(self) -> None:
        object.__setattr__(self, "forms", lru_cache(8)(self.forms))  # a forecast asks for them at every size

    @property
    def always(self) -> bool:
        return self.least_weight > 0

    @cached_property
    def time_line(self) -> bool:
        return not self.forms(())


def _most_used(count: int) -> tuple[int, ...]:
    return tuple(range(count))


def _time_lines(edges: tuple[int, ...]) -> list[Tally]:
    """Fewer emoji have no less noise, but fit in one message."""
    chosen = (None, _most_used(atlas.MAX_CHOSEN), _most_used(40))
    return [atlas.SharesOverTime(edges=edges, emoji=emoji) for emoji in chosen] if edges else []


SHARES = Release(
    "emoji shares",
    ("preference", "differences"),
    weight=20,
    forms=lambda edges: [atlas.EmojiShares()],
    tolerance=0.025,
    typical=0.02,
    least_weight=1.5,
)
TELLING = Release(
    "the information in telling emoji",
    ("preference",),
    weight=11,
    forms=lambda edges: [atlas.EverUsed(emoji=_most_used(size)) for size in (*_SIZES, 28, 20, 14, 10)],
    tolerance=0.08,
    typical=0.3,
    takes_part=1,
    of_users=False,
    by=("class",),
)
PAIRS = Release(
    "co-use networks",
    ("co-use",),
    weight=18,
    forms=lambda edges: [atlas.Pairs(emoji=_most_used(size)) for size in _SIZES],
    tolerance=0.5,
    by=("all", "class"),
)
SEASON_PAIRS = Release(
    "co-use by season",
    ("co-use",),
    weight=8,
    forms=lambda edges: [atlas.Pairs(emoji=_most_used(size), by_season=True) for size in _SIZES[:-2]],
    tolerance=0.5,
    takes_part=0.35,
    by=("all",),
)
SHARES_OVER_TIME = Release(
    "emoji shares over time",
    ("time",),
    weight=12,
    forms=_time_lines,
    tolerance=0.02,
    typical=0.02,
    takes_part=0.6,
    by=("all",),
)
TOP_OVER_TIME = Release(
    "the top emoji over time",
    ("time",),
    weight=3,
    forms=lambda edges: [atlas.SharesOverTime(edges=edges, emoji=_most_used(20))] if edges else [],
    tolerance=0.025,
    takes_part=0.6,
    by=("class", "group"),
)
RATE_OVER_TIME = Release(
    "the emoji message rate over time",
    ("time",),
    weight=4,
    forms=lambda edges: [atlas.RateOverTime(edges=edges)] if edges else [],
    tolerance=0.025,
    takes_part=0.8,
    of_users=False,
)
WEEKDAYS = Release("weekdays", ("time",), weight=1.5, forms=lambda edges: [atlas.Weekdays()], tolerance=0.025)
HOURS = Release("hours of the day", ("time",), weight=2, forms=lambda edges: [atlas.Hours()], tolerance=0.02)
DISTRIBUTION = Release(
    "the distribution of the emoji message rate",
    ("popularity", "differences"),
    weight=4,
    forms=lambda edges: [atlas.RateAbove(thresholds=thresholds) for thresholds in _THRESHOLDS],
    tolerance=0.1,
    typical=0.3,
    takes_part=1,
    of_users=False,
)
HABITS = Release(
    "emoji per message and usage patterns",
    ("popularity", "differences"),
    weight=4,
    forms=lambda edges: [atlas.Habits()],
    tolerance=0.04,
    typical=0.2,
)
SENTIMENT = Release(
    "sentiment",
    ("sentiment", "differences"),
    weight=10,
    forms=lambda edges: [atlas.Sentiment()],
    tolerance=0.05,
    typical=0.3,
)
RATE = Release(
    "the emoji message rate",
    ("popularity", "differences"),
    weight=4,
    forms=lambda edges: [atlas.Rate()],
    tolerance=0.035,
    takes_part=1,
    of_users=False,
    least_weight=0.5,
)

# The search for telling emoji rides on the rate, and comes before the release that measures them. The shares come last,
# and take what any other had to leave.
RELEASES = (
    RATE,
    TELLING,
    PAIRS,
    SEASON_PAIRS,
    SHARES_OVER_TIME,
    TOP_OVER_TIME,
    RATE_OVER_TIME,
    WEEKDAYS,
    HOURS,
    DISTRIBUTION,
    HABITS,
    SENTIMENT,
    SHARES,
)
