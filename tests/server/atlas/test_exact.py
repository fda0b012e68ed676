"""Without noise, every statistic equals a slow and obvious computation from the raw table."""

import csv
import io
import math
import random
from collections import Counter
from datetime import UTC, datetime
from itertools import combinations, pairwise
from statistics import mean, stdev

import numpy as np
import pandas
import pytest
from scipy.stats import ttest_ind
from sklearn.metrics import mutual_info_score

import fedmoji as fm
from benchmarks.atlas_trials import run_alone, study_of
from fedmoji.common import lexicon
from fedmoji.common.vocabulary import INDEX
from fedmoji.simulations.exact import ExactSums
from tests.people import Person, batch_of, phones_of

CLASSES, GROUPS = ("female", "male"), ("en", "es")
ATLAS = fm.Atlas(fm.Label("gender", CLASSES), group=fm.Label("language", GROUPS))
COMMON = ["😂", "❤️", "😭", "🔥", "🙏", "😡", "🇧🇷", "🎂", "🎉", "⚽"]


def _person(number, chance):
    gender = chance.choice([*CLASSES, *CLASSES, "other", None])
    likes = [*chance.sample(COMMON, 7), *["👭"] * 3 * (gender == "female" and chance.random() < 0.8)]
    rate, typed = chance.choice([0, 0.05, 0.3, 0.6, 0.9]), []
    for _ in range(chance.choice([0, 1, 20, 40, 60])):
        when = datetime(2025, chance.randint(1, 12), chance.randint(1, 28), chance.randrange(24), 59, tzinfo=UTC)
        urn = likes + ["🎄"] * 9 * (when.month == 12) + ["🥹"] * (when.month // 2) + ["w"] * 3
        words = chance.choices(urn, k=chance.randint(1, 5)) if chance.random() < rate else ["w"]
        typed.append((int(when.timestamp()), " ".join(words * (30 if number == 7 else 1))))
    return Person(f"p{number}", tuple(typed), gender, chance.choice([*GROUPS, None]))


_chance = random.Random(1)
PEOPLE = [_person(number, _chance) for number in range(400)]


@pytest.fixture(scope="module")
def findings():
    batches = [batch_of(phones_of(part)) for part in (PEOPLE[:150], PEOPLE[150:])]
    return run_alone(ATLAS, study_of(ExactSums(batches)), 1.0)


@pytest.fixture(params=["all", *CLASSES, *GROUPS])
def who(request, findings):
    """The people, and a function from a statistic to their figures."""
    name = request.param
    stats = findings.by_group if name in GROUPS else findings
    people = [person for person in PEOPLE if name in ("all", person.gender, person.language)]
    return people, lambda statistic: values(getattr(stats, statistic)[name])


def values(nested):
    if isinstance(nested, fm.Estimate):
        assert nested.low == pytest.approx(nested.high, abs=1e-12)
        return nested.value
    return {key: values(inner) for key, inner in nested.items()}


def messages(person, when=lambda time: True):
    return [text.split() for time, text in person.typed if when(datetime.fromtimestamp(time, UTC))]


def emoji_of(words):
    return [word for word in words if word != "w"]


def rates(people, when=lambda time: True):
    return [mean(bool(emoji_of(words)) for words in own) for person in people if (own := messages(person, when))]


def typed_by(people, when=lambda time: True):
    typed = ([emoji for words in messages(person, when) for emoji in emoji_of(words)] for person in people)
    return [own for own in typed if own]


def shares(people, when=lambda time: True):
    typed = typed_by(people, when)
    return {emoji: mean(own.count(emoji) / len(own) for own in typed) for emoji in set().union(*typed)}


def per_emoji_message(people, measure):
    written = ([words for words in messages(person) if emoji_of(words)] for person in people)
    return [mean(map(measure, own)) for own in written if own]


def test_the_rate_and_its_distribution(who):
    people, found = who
    own = rates(people)
    assert found("emoji_message_rate") == pytest.approx(mean(own))
    assert found("emoji_users") == pytest.approx(mean(rate > 0 for rate in own))
    assert found("frequent_users") == pytest.approx(mean(rate > 0.05 for rate in own))
    assert len(found("rate_cdf")) == 9
    assert found("rate_cdf") == pytest.approx({x: mean(rate <= float(x) for rate in own) for x in found("rate_cdf")})


def test_length_and_patterns(who):
    people, found = who
    lengths = per_emoji_message(people, lambda words: len(emoji_of(words)))
    assert found("emoji_per_message") == pytest.approx(mean(min(length, 10) for length in lengths))
    patterns = {
        "only": lambda words: "w" not in words,
        "single": lambda words: "w" in words and len(emoji_of(words)) == 1,
        "apart": lambda words: "w" in "".join(words).strip("w"),
        "in_a_row": lambda words: any("w" not in pair for pair in pairwise(words)),
        "repeated": lambda words: any(first == second != "w" for first, second in pairwise(words)),
    }
    expected = {name: mean(per_emoji_message(people, holds)) for name, holds in patterns.items()}
    assert found("patterns") == pytest.approx(expected)


def test_shares_and_sentiment(who):
    people, found = who
    expected = shares(people)
    assert found("emoji_share") == pytest.approx(expected)
    assert list(found("emoji_share")) == sorted(expected, key=expected.get, reverse=True)
    kinds = {"positive": lexicon.POSITIVE, "negative": lexicon.NEGATIVE, "faces": lexicon.FACE, "hearts": lexicon.HEART}
    assert found("sentiment") == pytest.approx(
        {name: sum(share for emoji, share in expected.items() if mask[INDEX[emoji]]) for name, mask in kinds.items()}
    )


def test_time_lines(who):
    people, found = who
    assert list(found("rate_over_time")) == [f"2025-{month:02d}" for month in range(1, 13)]
    for month in (1, 6, 12):
        period, within = f"2025-{month:02d}", lambda time, month=month: time.month == month
        assert found("rate_over_time")[period] == pytest.approx(mean(rates(people, within)))
        expected, listed = shares(people, within), found("share_over_time")[period]
        assert listed == pytest.approx({emoji: expected[emoji] for emoji in listed})
        assert list(listed.values())[:10] == pytest.approx(sorted(expected.values(), reverse=True)[:10])


@pytest.mark.parametrize(
    ("statistic", "label"),
    [("weekday", lambda time: f"{time:%A}"), ("hour", lambda time: f"{time.hour:02d}-{time.hour + 1:02d}")],
)
def test_rhythms(who, statistic, label):
    people, found = who
    times = [[time for time, text in person.typed if emoji_of(text.split())] for person in people]
    labels = [[label(datetime.fromtimestamp(time, UTC)) for time in own] for own in times if own]
    expected = {name: mean(own.count(name) / len(own) for own in labels) for name in set().union(*labels)}
    assert found(statistic) == pytest.approx(expected)


def test_trends(findings):
    monthly = [shares(PEOPLE, lambda time, month=month: time.month == month) for month in range(1, 13)]
    trends = findings.trends
    assert [each.emoji for each in trends.rising] == ["🥹"]
    slope = np.polyfit(range(12), [month.get("🥹", 0) for month in monthly], 1)[0]
    assert values(trends.rising[0].change) == pytest.approx(11 * slope)
    assert [(each.emoji, each.months) for each in trends.seasonal] == [("🎄", [12])]
    assert values(trends.seasonal[0].excess) == pytest.approx(monthly[11]["🎄"])


def test_telling_emoji(findings):
    people = [person for person in PEOPLE if person.gender in CLASSES and person.typed]
    gender = [person.gender for person in people]
    used = [any("👭" in text for _, text in person.typed) for person in people]
    (telling,) = findings.telling
    assert (telling.emoji, telling.leans) == ("👭", "female")
    assert values(telling.information) == pytest.approx(mutual_info_score(gender, used))
    assert values(telling.class_given_use) == pytest.approx({"female": 1, "male": 0})
    assert values(findings.class_share)["male"] == pytest.approx(gender.count("male") / len(gender))


def test_differences_agree_with_a_t_test(findings):
    tested = findings.differences
    (row,) = (row for row in tested.rows if row.item == "👭")
    samples = [
        [own.count("👭") / len(own) for own in typed_by(person for person in PEOPLE if person.gender == name)]
        for name in CLASSES
    ]
    assert values(row.difference) == pytest.approx(mean(samples[0]) - mean(samples[1]))
    assert row.significant
    assert ttest_ind(*samples, equal_var=False).pvalue * tested.tests < row.p < tested.alpha


def test_the_second_interval_is_the_usual_one_for_a_mean(findings):
    def reach(statistic, **labels):
        rows = csv.DictReader(io.StringIO(findings.files[f"stats/{statistic}.csv"].decode("utf-8-sig")))
        row = next(row for row in rows if labels.items() <= row.items())
        return (float(row["population_high"]) - float(row["population_low"])) / 2

    laughing = [own.count("😂") / len(own) for own in typed_by(PEOPLE)]
    for found, sample in (
        (reach("emoji_message_rate", name="all"), rates(PEOPLE)),
        (reach("emoji_share", name="all", emoji="😂"), laughing),
    ):
        # It allows for one more person at an extreme.
        assert found == pytest.approx(1.96 * math.hypot(stdev(sample) / len(sample) ** 0.5, 1 / len(sample)), rel=0.01)


def pair_weights(people, season=lambda time: 0):
    total = Counter()
    for person in people:
        own = Counter(
            (season(datetime.fromtimestamp(time, UTC)), *pair)
            for time, text in person.typed
            for pair in combinations(sorted(set(emoji_of(text.split()))), 2)
        )
        sums = Counter()
        for (when, first, second), count in own.items():
            sums.update({(when, first): count, (when, second): count, (when,): count})
        weight = {3: 1, 2: 0.35, 1: 0.05}
        norm = math.hypot(*(weight[len(key)] * count for key, count in (own + sums).items()))
        total.update({key: count / norm for key, count in (own + sums).items()})
    return total


@pytest.mark.parametrize("name", ["all", *CLASSES])
def test_the_network(findings, name):
    weights = pair_weights([person for person in PEOPLE if name in ("all", person.gender)])
    pmi = {
        frozenset(key[1:]): math.log(2 * count * weights[(0,)] / (weights[0, key[1]] * weights[0, key[2]]))
        for key, count in weights.items()
        if len(key) == 3
    }
    expected = {
        pair: pmi[pair]
        for emoji in set().union(*pmi)
        for pair in sorted((pair for pair in pmi if emoji in pair and pmi[pair] > 0), key=pmi.get)[-5:]
    }
    network = findings.co_use[name]
    found = {frozenset((link.a, link.b)): values(link.pmi) for link in network.links}
    assert found == pytest.approx(expected)
    assert sorted(emoji for members in network.communities for emoji in members) == sorted(set().union(*expected))


def test_drift():
    def typed(month, text):
        return int(datetime(2025, month, 1, tzinfo=UTC).timestamp()), text

    people = [
        Person(f"p{number}", (typed(4, "🌲 🌳"), typed(4, "😂 😭"), typed(12, "😂 😭"), *[typed(12, winter)] * 2))
        for number, winter in enumerate(["🌲 🎄", "🌲 🎄 🌳"] * 300)
    ]
    drift = run_alone(fm.Atlas(analyses="co-use"), study_of(ExactSums([batch_of(phones_of(people))])), 1.0).drift
    (tree,) = (each for each in drift if each.emoji == "🌲")
    weights = pair_weights(people, lambda time: time.month)
    assert {"😂", "😭"}.isdisjoint(each.emoji for each in drift)
    assert (tree.seasons, tree.companion) == (("winter", "the rest of the year"), "🎄")
    assert values(tree.change) == pytest.approx(weights[12, "🌲", "🎄"] / weights[12, "🌲"])


def test_a_run_without_privacy_gives_the_same_figures(findings):
    def assert_close(found, expected):
        if isinstance(expected, dict):
            assert found.keys() == expected.keys()
            for key in expected:
                assert_close(found[key], expected[key])
        else:
            assert found == pytest.approx(expected, abs=1e-6)

    rows = [(person.name, time, text) for person in PEOPLE for time, text in person.typed]
    users = [(person.name, person.gender, person.language) for person in PEOPLE]
    phones = fm.Phones.from_frames(
        pandas.DataFrame(rows, columns=["user", "time", "text"]),
        pandas.DataFrame(users, columns=["user", "gender", "language"]),
    )
    stats = fm.simulate(phones, ATLAS, trust="none", nodes=2, progress=False)[ATLAS]
    for statistic in ("emoji_message_rate", "emoji_share", "patterns", "sentiment", "rate_over_time", "hour"):
        assert_close(stats.model_dump()[statistic], findings.model_dump()[statistic])
    assert len(stats.co_use["all"].links) == len(findings.co_use["all"].links)
