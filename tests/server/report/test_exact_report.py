import json
import re

import pytest

import fedmoji as fm
from fedmoji.server.report import exact_page
from tests.server.report.reading import Reading, about


@pytest.fixture(scope="module")
def page(whole_run):
    run = fm.load(whole_run).model_copy(update={"phones": None, "notes": []})
    about = {"label": None, "group": None, "classes": [], "analyses": [], "too_small": [], "by_group": {}}

    def render(*sides):
        private, exact = ({"stats": fm.AtlasResult(**about, **each["stats"])} for each in sides)
        return Reading(exact_page.render(run, private, None, exact, "Not for publication."))

    return render


def test_the_intervals_that_hold_are_counted(page):
    private = {"all": {"😂": about(0.2), "🎉": about(0.1), "🐶": None, "⚽": about(0.05)}, "value": {"😂": about(0.3)}}
    exact = {
        "all": {"😂": about(0.205, 0), "🎉": about(0.15, 0), "🐶": about(0.01, 0), "⚽": about(0.06, 0)},
        "value": {"😂": about(0.3, 0)},
    }
    report = page({"stats": {"emoji_share": private}}, {"stats": {"emoji_share": exact}})
    assert "Intervals that hold 3 of 4 75.0%" in report.text("top")
    assert "🎉 10.0% (9.0–11.0%) 15.0%" in report.text("stats")
    assert report.text("stats").count("✗ misses") == 1


def test_an_emoji_that_nobody_typed_is_a_miss(page):
    report = page({"stats": {"emoji_share": {"all": {"🦕": about(0.1)}}}}, {"stats": {"emoji_share": {"all": {}}}})
    assert "Intervals that hold 0 of 1" in report.text("top")


def test_ranked_lists_are_compared_by_emoji_and_not_by_place(page):
    def telling(*rows):
        rest = {"leans": "a", "class_given_use": {}}
        return {"stats": {"telling": [{"emoji": emoji, "information": about(nats), **rest} for emoji, nats in rows]}}

    report = page(telling(("😂", 0.2), ("🎉", 0.1), ("🐶", 0.05)), telling(("👭", 0.3), ("😂", 0.2), ("🎉", 0.1)))
    assert "Intervals that hold 2 of 2 100.0% Not compared 1" in report.text("top")


def test_a_week_is_whole_and_no_key_of_the_file_shows(whole_run):
    report = Reading((whole_run.with_name("run-exact") / "report.html").read_text("utf-8"))
    chart = report.text("stats").split("By weekday")[1].split("intervals hold")[0]
    assert all(f"everyone · {day}day" in chart for day in ("Mon", "Fri", "Satur", "Sun"))
    assert re.findall(r"\w+_\w+", report.text()) == []


def test_a_run_writes_it_beside_its_own_and_forbids_publishing(whole_run):
    folder = whole_run.with_name("run-exact")
    report = Reading((folder / "report.html").read_text("utf-8"))
    accuracy = json.loads((folder / "result.json").read_text("utf-8"))["trait"]["accuracy"]["value"]
    assert "Not for publication" in report.text("top")[:120]
    assert report.all("p", class_="remark forbidden")
    assert f"exact {accuracy:.1%}" in report.text("trait")
