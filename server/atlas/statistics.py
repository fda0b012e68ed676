"""The atlas's figures, as result.json holds them. docs/atlas.md defines each."""

from pydantic import NonNegativeInt

from fedmoji.server.estimates import Estimate
from fedmoji.server.findings import Figure, Record

Parts = dict[str, Figure]


class Statistics(Record):
    """Each by "all" and the classes, or by group. One that the run did not ask is empty."""

    emoji_message_rate: Parts = {}
    emoji_share: dict[str, Parts] = {}
    emoji_users: Parts = {}
    frequent_users: Parts = {}
    emoji_per_message: Parts = {}
    patterns: dict[str, Parts] = {}
    rate_cdf: dict[str, Parts] = {}
    sentiment: dict[str, Parts] = {}
    rate_over_time: dict[str, Parts] = {}
    share_over_time: dict[str, dict[str, Parts]] = {}
    weekday: dict[str, Parts] = {}
    hour: dict[str, Parts] = {}


class Gap(Record):
    analysis: str
    what: str


class Telling(Record):
    emoji: str
    information: Estimate
    leans: str
    class_given_use: Parts


class Difference(Record):
    statistic: str
    item: str
    label: str
    classes: tuple[str, str]
    values: tuple[Figure, Figure]
    difference: Figure
    p: float
    significant: bool


class Differences(Record):
    tests: NonNegativeInt
    alpha: float
    rows: list[Difference]


class Link(Record):
    a: str
    b: str
    pmi: Estimate


class Network(Record):
    links: list[Link]
    communities: list[list[str]]


class Drift(Record):
    emoji: str
    seasons: tuple[str, str]
    companion: str
    change: Estimate
    neighbours: dict[str, list[str]]
    overlap: float | None


class Moving(Record):
    emoji: str
    change: Estimate


class Seasonal(Record):
    emoji: str
    months: list[int]
    excess: Estimate


class Trends(Record):
    rising: list[Moving]
    falling: list[Moving]
    seasonal: list[Seasonal]

    @property
    def emoji(self) -> dict[str, list[str]]:
        kinds = {"rising": self.rising, "falling": self.falling, "seasonal": self.seasonal}
        return {kind: [each.emoji for each in listed] for kind, listed in kinds.items()}  # type: ignore[attr-defined]


class Analyses(Statistics):
    """None stands for an analysis that the run did not make."""

    label: str | None
    group: str | None
    classes: list[str]
    analyses: list[str]
    too_small: list[Gap]
    by_group: Statistics
    telling: list[Telling] | None = None
    class_share: Parts = {}
    differences: Differences | None = None
    co_use: dict[str, Network] | None = None
    vectors: dict[str, NonNegativeInt] = {}
    drift: list[Drift] | None = None
    periods: list[str] = []
    trends: Trends | None = None
