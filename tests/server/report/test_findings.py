"""The sentences follow the figures, and noise is never told as a finding."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fedmoji as fm
from fedmoji.server.report.page import fragment
from tests.server.report.conftest import changed
from tests.server.report.reading import Reading, about

ANALYSES = ["popularity", "preference", "sentiment", "differences", "co-use", "time"]


@pytest.fixture(scope="module")
def result(whole_run):
    return fm.load(whole_run)


def words(result, part, **changes):
    """Of one part of the page, with some figures replaced."""
    other = changed(result, **changes)
    if part == "top":
        return Reading(other._repr_html_()).text()
    sections = (section for each in other.findings.values() for section in each.sections())
    return Reading(fragment([next(each for each in sections if each.anchor == part)])).text(part)


def test_the_page_follows_from_the_run_folder_alone(whole_run, result):
    html = (whole_run / "report.html").read_text("utf-8")
    assert result.to_html() == html
    assert len(html.encode()) < 3_000_000  # this run finds more than a default one
    page, closing = Reading(html), ["missing", "cost", "server", "methods", "map", "footer"]
    assert page.parts == ["top", *ANALYSES, "model", "suggestions", *closing]
    assert {link["href"] for link in page.all("a")} == {f"#{part}" for part in page.parts[:-1]}


def test_the_top_has_the_remark_the_notes_and_the_headline_figures(result):
    top = words(result, "top", notes=["Two nodes refused."])
    assert top.index(result.remark) < top.index("Two nodes refused.")
    for figure in (
        result["stats"].emoji_message_rate["all"],
        result["trait"].accuracy,
        result["suggest"].top_5,
    ):
        assert f"{figure.value:.1%}" in top


def test_a_tiny_run_says_so_and_shows_no_finding(simulate):
    folder = simulate("--phones", 3, "--tasks", "trait,stats,suggest", "--epsilon", 0.5, "--seed", 2, "--insist")
    page = Reading((folder / "report.html").read_text("utf-8"))
    assert "Too few phones to learn from" in page.text("top")
    for part in [*ANALYSES, "model", "suggestions"]:
        assert not re.search(r"\d%|[\U0001f300-\U0001faff]", page.text(part)), part
    assert "too small for" in page.text("co-use")


def test_only_the_chosen_analyses_get_a_section(simulate):
    folder = simulate("--phones", 300, "--tasks", "stats", "--stats", "sentiment", "--seed", 1)
    page = Reading((folder / "report.html").read_text("utf-8"))
    parts = page.parts
    assert "The analysis “time” It was not asked for. Picking it" in page.text("missing")
    assert "sentiment" in parts
    assert not {"differences", "co-use", "time", "model", "suggestions"} & set(parts)


def test_an_emoji_is_called_the_most_used_only_if_it_is_clear(result):
    def lead(first):
        shares = {"all": {"🦕": None, "🎉": about(0.1), "🐙": about(first)}}
        return words(result, "preference", stats={"emoji_share": shares})

    assert "🐙 is the most used, at 20.0% (19.0–21.0%)" in lead(0.2)
    assert "Among the most used are 🐙 🎉; the noise leaves their order open" in lead(0.11)
    assert "🦕" not in lead(0.2)


def test_a_difference_is_told_in_its_direction_and_only_if_it_passes(result):
    row = {
        "statistic": "emoji_share",
        "item": "⚽",
        "label": "share of ⚽",
        "classes": ["female", "male"],
        "values": [None, about(0.3)],
        "difference": about(-0.25),
        "p": 0.002,
        "significant": True,
    }

    def told(row):
        return words(result, "differences", stats={"differences": {"tests": 9, "alpha": 0.05, "rows": [row]}})

    assert "share of ⚽, higher for “male” (30.0%) than for “female”." in told(row)
    failed = told(row | {"significant": False, "difference": None})
    assert "None of 9 tests" in failed
    assert "higher for" not in failed
    assert "only the shares of the most used were tested, at least 1 of them: ⚽." in failed
    assert "−25.0 points (−26.0 to −24.0)" in told(row)


def test_a_model_that_is_not_shown_to_beat_guessing_is_not_praised(result):
    assert "From emoji alone" in words(result, "top", trait={"beats_majority": True})
    doubtful = words(result, "top", trait={"beats_majority": False})
    assert "cannot show" in doubtful
    assert "From emoji alone" not in doubtful


def test_suggestions_are_not_called_better_within_the_noise(result):
    def lead(recent):
        return words(result, "top", suggest={"top_5": about(0.6), "recent": {"top_1": None, "top_5": about(recent)}})

    assert "leaves open which is better" in lead(0.59)
    assert "against 40.0% for the recently used row." in lead(0.4)


def test_seasons_and_drift_are_shown_where_the_run_has_them(result):
    drift = {
        "emoji": "🌲",
        "seasons": ["winter", "summer"],
        "companion": "🎁",
        "change": about(0.2),
        "neighbours": {"winter": ["🎁", "🎅"], "summer": []},
        "overlap": None,
    }
    told = "🌲 evergreen tree In winter: 🎁 🎅. In summer: unknown. In winter, the share of 🎁 is +20.0 points"
    assert told in words(result, "co-use", stats={"drift": [drift]})
    trends = {"rising": [], "falling": [], "seasonal": [{"emoji": "🎃", "months": [10], "excess": about(0.02)}]}
    told = words(result, "time", stats={"trends": trends})
    assert "Sep Oct 🎃 Nov" in told
    assert "🎃 is seasonal. No emoji is seen to rise or fall by more than the noise." in told


def telling(*rows):
    return [{"emoji": emoji, "leans": leans, "information": None, "class_given_use": {}} for emoji, leans in rows]


def test_only_the_head_of_the_whole_list_is_called_the_most_telling(result):
    rows = telling(*((emoji, "female") for emoji in "👭🎂💄🎈🎉👠🥂"), ("⚽", "male"))
    lead = words(result, "preference", stats={"telling": rows}).split(" The most used emoji")[0]
    assert "Of 8 emoji listed as telling, the most telling by the estimates are 👭 🎂 💄 🎈 🎉 👠 for “female”." in lead
    assert "⚽" not in lead


def test_the_two_tests_of_an_emoji_are_set_side_by_side(result):
    shared = {"statistic": "emoji_share", "classes": ["female", "male"], "values": [None, None], "p": 0.01}
    rows = [
        shared | {"item": emoji, "label": f"share of {emoji}", "difference": about(0.1), "significant": passes}
        for emoji, passes in (("😂", True), ("🔥", True), ("🎂", False))
    ]
    stats = {
        "differences": {"tests": 3, "alpha": 0.02, "rows": rows},
        "telling": telling(("😂", "male"), ("🎂", "male")),
    }
    told = words(result, "differences", stats=stats)
    assert "both tests pass for 😂; only the share differs for 🔥; only who types it differs for 🎂." in told
    assert "every difference" not in told.lower()


def test_a_ranking_carries_a_warning_just_where_its_intervals_overlap(result):
    def caption(second):
        shares = {"all": {"😂": about(0.3), "🎉": about(second), "🐙": about(0.1)}}
        return words(result, "preference", stats={"emoji_share": shares, "popular": [], "telling": []}).split("Favour")[
            0
        ]

    assert "The order is uncertain: the intervals overlap in 1 of 2 pairs" in caption(0.29)
    assert "uncertain" not in caption(0.2)


def test_each_missing_analysis_says_what_would_bring_it(small_run):
    gaps = fm.load(small_run)["stats"].too_small
    told = Reading((small_run / "report.html").read_text("utf-8")).text("missing").lower()
    assert len(gaps) > 3
    for gap in gaps:
        assert f"{gap.what.lower()} too few phones at this ε. about {gap.phones:,} phones" in told


def forget(node, chance, random):
    """Makes figures unknown. Those that a list is ranked by are always known."""
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(child, dict) and "low" in child:
            if (
                key not in ("difference", "pmi", "information", "change", "excess", "score")
                and random.random() < chance
            ):
                node[key] = None
        elif isinstance(child, dict | list):
            forget(child, chance, random)


@settings(max_examples=5)
@given(chance=st.sampled_from([0.3, 0.7, 0.95, 1]), random=st.randoms(use_true_random=True))
def test_any_figure_may_be_unknown_and_any_statistic_absent(result, chance, random):
    sparse = json.loads(result.to_json())
    forget(sparse, chance, random)
    always = {name for name, field in fm.AtlasResult.model_fields.items() if field.is_required()}
    always |= {"emoji_message_rate", "emoji_share", "periods"}
    sparse["stats"] = {key: each for key, each in sparse["stats"].items() if key in always or random.random() < 0.7}
    found = {key: each.model_validate(sparse[key]) for key, each in result.findings.items()}
    page = Reading(fm.Result.model_validate(sparse).holding(found, {}).to_html())
    assert set(ANALYSES) <= set(page.parts)
    assert not re.search(r"\bNone\b(?! of)|\bnan\b", page.text())
