"""The atlas's figures, as result.json holds them. docs/results.md defines each."""

from collections.abc import Sequence

from pydantic import NonNegativeInt

from fedmoji.server.enough import in_words
from fedmoji.server.estimates import Estimate
from fedmoji.server.findings import Figure, Record
from fedmoji.server.report.omissions import MORE

Parts = dict[str, Figure]


class Statistics(Record):
    """Each by "all" and the classes, or by group. One that the run did not ask is empty."""

    emoji_message_rate: Parts = {}
    emoji_share: dict[str, Parts] = {}
    unlisted_share_at_most: dict[str, float] = {}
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
    phones: int | None = None  # that would do at this ε
    epsilon: float | None = None  # that would do with these phones

    @property
    def remedy(self) -> str:
        enough = in_words(self.phones, self.epsilon)
        return f"About {enough} would do." if enough else MORE


def in_a_sentence(gaps: Sequence[Gap]) -> str:
    """To follow a colon, with what would do for each."""
    enough = [in_words(gap.phones, gap.epsilon) for gap in gaps]
    each = (f"{gap.what} ({own})" if own else gap.what for gap, own in zip(gaps, enough, strict=True))
    return f"{'; '.join(each)}." + " In brackets is about what would do." * any(enough)


class Popular(Record):
    emoji: str
    score: Estimate
    share: Figure = None


class Telling(Record):
    emoji: str
    information: Figure
    leans: str
    class_given_use: Parts
    q: float | None = None
    used: Parts = {}  # these three are by class
    weighted_use: Parts = {}
    score: Parts = {}


class Difference(Record):
    statistic: str
    item: str
    label: str
    classes: tuple[str, str]
    values: tuple[Figure, Figure]
    difference: Figure
    p: float
    significant: bool
    q: float | None = None
    population: Figure = None
    cap: float | None = None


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
    step: Figure = None  # where one fits better than the line
    since: str | None = None  # the first period after it

    @property
    def move(self) -> Estimate:
        return self.step or self.change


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
    false_discovery_rate: float | None = None  # of each list of findings; None where the tests were family-wise
    popular: list[Popular] = []
    telling: list[Telling] | None = None
    class_share: Parts = {}
    differences: Differences | None = None
    co_use: dict[str, Network] | None = None
    vectors: dict[str, NonNegativeInt] = {}
    drift: list[Drift] | None = None
    periods: list[str] = []
    trends: Trends | None = None

    @property
    def leanings(self) -> dict[str, list[str]]:
        """The telling emoji, by the class that they lean to."""
        leanings: dict[str, list[str]] = {}
        for each in self.telling or []:
            leanings.setdefault(each.leans, []).append(each.emoji)
        return leanings
