import itertools
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedmoji.common.vocabulary import EMOJI
from fedmoji.server.report import wording
from fedmoji.server.report.charts import bars, lines, network, paired_bars, timeline
from fedmoji.server.report.charts.axis import linear, logarithmic
from tests.server.report.reading import Reading, about


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.6234, "62.3%"), (0.009999, "1.0%"), (0.00042, "0.042%"), (0, "0.0%"), (-0.031, "−3.1%"), (-1e-12, "0.0000%")],
)
def test_percent(value, text):
    assert wording.percent(value) == text


def test_an_estimate_in_words():
    assert wording.shown(about(0.5)) == "50.0% (49.0–51.0%)"
    assert wording.shown(about(-0.05)) == "−5.0% (−6.0% to −4.0%)"
    assert wording.shown(about(0.5, 0)) == "50.0%"
    assert wording.shown(None) == "unknown"
    assert [wording.power(delta) for delta in (1e-6, 2.5e-12)] == ["10⁻⁶", "2.5×10⁻¹²"]


def test_a_difference_of_shares_is_in_points():
    assert wording.shown(about(0.032), wording.points) == "+3.2 points (+2.2 to +4.2)"
    assert wording.shown(about(0), wording.points) == "0.0 points (−1.0 to +1.0)"


@given(st.floats(1e-9, 1))
def test_a_bound_is_never_rounded_down(share):
    assert share - 1e-12 <= float(wording.at_most(share).removesuffix("%")) / 100 <= 1.11 * share + 1e-6


def test_unknowns_are_not_ranked_and_a_close_race_has_no_winner():
    assert list(wording.ranked({"a": about(0.1), "b": None, "c": about(0.3)})) == ["c", "a"]
    assert wording.foremost({"a": about(0.1), "c": about(0.3)}) == "c"
    assert wording.foremost({"a": about(0.29), "c": about(0.3)}) is None


@given(st.lists(st.integers(-(10**6), 10**6).map(lambda n: n / 1000), min_size=1))
def test_an_axis_holds_its_values_and_its_ticks_say_where_they_are(values):
    axis = linear(values, "{:.6f}".format)
    assert axis.low - 1e-9 <= min(values) <= max(values) <= axis.high + 1e-9
    assert 2 <= len(axis.ticks) <= 7
    for text in axis.ticks.values():
        assert axis.place(float(text)) == pytest.approx(
            100 * (float(text) - axis.low) / (axis.high - axis.low), abs=0.2
        )


def test_a_logarithmic_axis():
    axis = logarithmic([0.002, 0, 0.5], wording.percent)
    assert list(axis.ticks.values()) == ["0.1%", "1%", "10%", "100%"]
    assert [axis.place(value) for value in (0, 0.01, 1)] == [0, 33.3, 100]


def test_bars_start_at_zero_and_an_unknown_has_none():
    chart = Reading(bars({"a": about(0.5, 0.1), "b": None, "c": about(0.25, 0)}, most=1))
    assert chart.all("rect") == [{"x": "0.0%", "width": "50.0%"}, {"x": "0.0%", "width": "25.0%"}]
    assert [(line["x1"], line["x2"]) for line in chart.all("line")] == [("40.0%", "60.0%")]
    assert "a 50.0% 40.0–60.0% b unknown c 25.0%" in chart.text()


def test_a_negative_bar_runs_left_from_zero():
    chart = Reading(bars({"down": about(-0.2, 0), "up": about(0.8, 0)}))
    assert chart.all("rect") == [{"x": "0.0%", "width": "20.0%"}, {"x": "20.0%", "width": "80.0%"}]


def test_a_series_is_named_at_its_bar_and_keeps_its_colour():
    chart = Reading(
        paired_bars({"row": {"second": about(0.5), "guess": about(0.4)}}, baseline="guess", order=["first"])
    )
    assert "second 50.0%" in chart.text()
    assert [svg["class"] for svg in chart.all("svg")] == ["c1", "grey", "ticks"]


def test_a_line_is_not_drawn_through_an_unknown():
    curve = {1: about(0, 0), 10: about(0.5, 0), 100: None, 1000: about(1, 0)}
    (line,) = Reading(lines({"a": curve}, log_x=True)).all("path", class_="line")
    assert line["d"] == "M0,100 33.3,50M100,0"


def test_charts_of_nothing_draw_nothing():
    for chart in (
        bars({}),
        lines({}),
        lines({"a": {1: None}}, log_y=True),
        timeline({}),
        timeline({"a": {"May": None}}),
    ):
        assert not Reading(chart).all("rect") + Reading(chart).all("use")


@given(st.lists(st.integers(1, 40), min_size=1, max_size=6))
def test_no_two_emoji_of_a_network_overlap_or_leave_the_picture(sizes):
    emoji = iter(EMOJI)
    communities = [list(itertools.islice(emoji, size)) for size in sizes]
    chart = Reading(network(list(itertools.pairwise(EMOJI[: sum(sizes)])), communities))
    places = [(int(text["x"]), int(text["y"])) for text in chart.all("text") if "class" not in text]
    left, top, width, height = map(int, chart.all("svg")[0]["viewbox"].split())
    assert len(places) == sum(sizes)
    assert all(left + 11 < x < left + width - 11 and top + 11 < y < top + height - 11 for x, y in places)
    assert all(math.dist(*pair) > 26 for pair in itertools.combinations(places, 2))
