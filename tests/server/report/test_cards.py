"""An emoji's card, against the run's CSV files."""

import json
import re

import pytest

import fedmoji as fm
from fedmoji import extend
from fedmoji.server.atlas.report import whole
from fedmoji.server.report import document
from fedmoji.server.report.wording import at_most, ordinal
from tests.server.report.conftest import changed
from tests.server.report.reading import about


@pytest.fixture(scope="module")
def stats(whole_run):
    return fm.load(whole_run)["stats"]


@pytest.fixture(scope="module")
def cards(stats):
    return {emoji: {row.heading: row for row in rows} for emoji, rows in stats.emoji_cards().items()}


def test_a_card_has_every_share_of_the_files_and_not_only_those_of_result_json(stats, cards):
    shares = stats.to_frame("emoji_share").query("by == 'group'")
    assert len(shares) > sum(map(len, stats.by_group.emoji_share.values()))
    for row in shares.itertuples():
        assert cards[row.emoji]["Share by “language”"].figures[row.name].value == pytest.approx(row.value)
    for row in stats.to_frame("share_over_time").query("by == 'all'").itertuples():
        assert cards[row.emoji]["Over time"].figures[row.period].high == pytest.approx(row.high)


def test_a_card_says_telling_and_trending_of_just_those_that_are(stats, cards):
    def saying(heading, *starts):
        return {emoji for emoji, card in cards.items() if any(each in card[heading].text for each in starts)}

    assert saying("Does it tell the classes apart?", "Yes") == {each.emoji for each in stats.telling}
    assert saying("Over time", "Seasonal") == set(stats.to_frame("seasonal").emoji)
    assert saying("Over time", "Rising", "Falling") == set(stats.to_frame("trend").emoji)
    last, count = stats.telling[-1], len(stats.telling)
    assert (
        f"“{last.leans}”, and is {ordinal(count)} of {count}"
        in cards[last.emoji]["Does it tell the classes apart?"].text
    )


def test_a_place_is_given_with_the_range_that_the_intervals_allow(whole_run):
    shares = {"all": {"😂": about(0.5), "🎉": about(0.2), "🐙": about(0.19), "🦕": about(0.1)}}
    cards = changed(fm.load(whole_run), stats={"emoji_share": shares})["stats"].emoji_cards()
    assert cards["😂"][0].text == "1st of the 4 that clear the noise."
    assert cards["🐙"][0].text == "3rd of the 4 that clear the noise; the intervals allow 2nd to 3rd."


def test_a_groups_bound_is_given_only_where_its_whole_list_is_at_hand(stats, cards):
    bound = at_most(max(stats.by_group.unlisted_share_at_most.values()))
    assert f"at most {bound}" in cards["🧮"]["Share by “language”"].text
    assert "at most" not in stats.with_files({}).emoji_cards()["🧮"][2].text


def test_without_the_tables_a_card_does_not_take_what_is_unlisted_for_absent(stats, cards, monkeypatch):
    monkeypatch.setattr(whole, "LISTED", max(map(len, stats.trends.emoji.values())))
    bare = {emoji: rows[-2] for emoji, rows in stats.with_files({}).emoji_cards().items()}
    cut = [row for emoji, row in bare.items() if any(row.figures.values()) and row != cards[emoji]["Over time"]]
    assert any("or outside that period's top emoji" in row.text for row in cut)
    assert not any("below the noise." in row.text or "was found" in row.text for row in bare.values())
    assert stats.emoji_cards()["🧮"][-2].text == "No rise, fall or season was found for it."


def test_what_was_not_measured_is_not_said_to_be_below_the_noise(small_run):
    stats = fm.load(small_run)["stats"]
    (gap,) = (each for each in stats.too_small if each.what.startswith("emoji shares by class"))
    assert stats.emoji_cards()["😂"][1].text.startswith(f"Not measured in this run. About {gap.phones:,} phones")


def test_a_task_of_ones_own_adds_to_the_cards_and_the_methods(small_run):
    class Own(extend.Findings):
        def emoji_cards(self):
            return {"🥑": [extend.CardRow("Ripe </script>", "Yes\u202e", {"now": about(0.5), "then": None})]}

        def methods_text(self):
            return "We pressed them (Holm 1979)."

    html = document.render(fm.load(small_run), {"stats": Own().within("stats", "")})
    lookup = json.loads(re.search(r'class="data">(.*?)</script>', html)[1])["lookup"]
    (row,) = (lookup["rows"][at] for entry in lookup["emoji"] for at in entry[-1])
    figures = [["now", "50.0% (49.0–51.0%)", 0.5, 0.49, 0.51], ["then", "unknown"]]
    assert row == ["Ripe </script>", "Yes\ufffd", figures, False]
    assert "Holm, S. (1979)" in html
