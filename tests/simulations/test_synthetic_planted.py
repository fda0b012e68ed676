"""What is said to be planted in the population can be found in it, by exact counting."""

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from fedmoji.client.history import DAY
from fedmoji.client.messages import Pattern
from fedmoji.client.phones import NOT_GIVEN
from fedmoji.common.arrays import owners
from fedmoji.common.vocabulary import EMOJI, INDEX
from fedmoji.simulations import synthetic
from fedmoji.simulations.synthetic.people import LANGUAGES


@pytest.fixture(scope="module")
def phones():
    return synthetic.generate(np.arange(8000))


@pytest.fixture(scope="module")
def holds(phones):
    """Messages by emoji: 1 where the message holds it."""
    histories = phones.histories
    where = (owners(histories.emoji_start), histories.emoji)
    return sparse.csc_array((np.ones(len(histories.emoji)), where), (len(histories.time), len(EMOJI))).sign()


def having(holds, emoji):
    return holds[:, [INDEX[emoji]]].toarray().ravel() > 0


def months(days):
    return days.astype("datetime64[D]").astype("datetime64[M]").astype(int) % 12 + 1


@pytest.fixture(scope="module")
def month(phones):
    return months(phones.histories.time // DAY)


def test_some_phones_give_no_label_or_group_or_have_no_emoji(phones):
    for name, values in ((synthetic.LABEL, synthetic.CLASSES), (synthetic.GROUP, synthetic.GROUPS)):
        codes = phones.shared[name].among(values)
        assert set(codes) == {NOT_GIVEN, *range(len(values))}
        assert 0.02 < np.mean(codes == NOT_GIVEN) < 0.1
    assert 0.1 < np.mean(phones.histories.emoji_messages == 0) < 0.2


def test_all_five_patterns_are_common(phones):
    for flag in Pattern:
        assert np.mean(phones.histories.pattern & flag > 0) > 0.05


def test_the_co_use_network_has_the_communities(holds):
    emoji = sorted(set().union(*synthetic.COMMUNITIES.values()))
    columns = holds[:, [INDEX[each] for each in emoji]]
    together = (columns.T @ columns).toarray()
    lift = together * holds.shape[0] / np.outer(together.diagonal(), together.diagonal())
    np.fill_diagonal(lift, 0)
    network = nx.Graph(
        (emoji[row], emoji[column])
        for row in range(len(emoji))
        for column in np.argsort(-lift[row])[:5]
        if lift[row, column] > 1
    )
    found = nx.community.louvain_communities(network, seed=0)
    for name, planted in synthetic.COMMUNITIES.items():
        assert max(len(planted & each) / len(planted | each) for each in found) >= 0.7, name


def test_seasonal_emoji_peak_in_their_months(holds, month):
    for emoji, season in synthetic.SEASONAL.items():
        typed, in_season = having(holds, emoji), np.isin(month, season)
        assert typed[in_season].mean() > 1.5 * typed[~in_season].mean(), emoji


def test_drifting_emoji_change_company_with_the_season(holds, month):
    for emoji in synthetic.DRIFTING:
        season = synthetic.SEASONAL[emoji]
        guests = [INDEX[e] for e, own in synthetic.SEASONAL.items() if own == season and e != emoji]
        typed, in_season = having(holds, emoji), np.isin(month, season)
        with_guest = holds[:, guests].sum(axis=1) > 0
        assert with_guest[typed & in_season].mean() > 2 * with_guest[typed & ~in_season].mean(), emoji


def test_emoji_rise_and_fall(holds, month):
    for trend, sign in ((synthetic.RISING, 1), (synthetic.FALLING, -1)):
        for emoji in trend:
            typed = having(holds, emoji)
            quarters = [typed[(month - 1) // 3 == quarter].mean() for quarter in range(4)][::sign]
            assert quarters == sorted(quarters)
            assert quarters[-1] > 2 * quarters[0]


def test_the_day_the_week_and_the_year_have_rhythms(phones, holds, month):
    histories = phones.histories
    hour, weekday = histories.time // 3600 % 24, (histories.time // DAY + 3) % 7
    assert np.sum(hour == 20) > 10 * np.sum(hour == 4)
    assert np.sum(weekday == 5) > 1.15 * np.sum(weekday == 0)
    assert having(holds, "☕")[hour == 7].mean() > 5 * having(holds, "☕")[hour == 20].mean()
    evening = having(holds, "🍻")[hour == 20]
    assert evening[weekday[hour == 20] == 4].mean() > 3 * evening[weekday[hour == 20] == 0].mean()
    to_plain = np.bincount(month)[1:] / np.bincount(months(histories.plain_day), histories.plain_count)[1:]
    assert to_plain[11] > 1.1 * to_plain[0]


def test_languages_have_their_own_rates_and_tastes(phones):
    histories, language = phones.histories, phones.shared[synthetic.GROUP].among(synthetic.GROUPS)
    rate = histories.emoji_messages / histories.messages
    by_name = {name: language == code for code, name in enumerate(synthetic.GROUPS)}
    assert rate[by_name["fr"]].mean() > rate[by_name["en"]].mean() > rate[by_name["tr"]].mean()
    for name, spoken in LANGUAGES.items():
        liked = histories.emoji_counts[:, [INDEX[emoji] for emoji in spoken.likes.split()]].sum(axis=1)
        share = liked / np.maximum(histories.emoji_counts.sum(axis=1), 1)
        assert share[by_name[name]].mean() > 1.3 * share[~by_name[name]].mean(), name


def test_people_have_favourites_and_keep_to_a_subject(phones):
    histories = phones.histories
    opening, phone = histories.emoji[histories.emoji_start[:-1]], histories.phone_of_message()

    def same(lag):
        return np.mean((opening[lag:] == opening[:-lag])[phone[lag:] == phone[:-lag]])

    strangers = np.sum((np.bincount(opening) / len(opening)) ** 2)
    assert same(1) > same(20) + 0.1
    assert same(20) > 1.5 * strangers
