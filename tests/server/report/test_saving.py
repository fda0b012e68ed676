"""Charts and tables that have left the page."""

import csv
import io
import re
import shutil
import struct
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fedmoji as fm
from fedmoji.server.report.blocks import figure, table
from fedmoji.server.report.charts import bars, lines, paired_bars
from fedmoji.server.report.charts.canvas import width_of, wrapped
from fedmoji.server.report.elements import Stamp
from fedmoji.server.report.section import Section, shelf
from fedmoji.server.report.wording import shown
from tests.server.report.conftest import HOSTILE
from tests.server.report.reading import about

SVG = "{http://www.w3.org/2000/svg}"
RATE = "popularity-messages-with-an-emoji"
NAMES = st.text(max_size=30) | st.sampled_from([*HOSTILE, "=1+1", "@x", "\x0b\0", "🇺🇸 and 🏳️‍🌈"])


@pytest.fixture(scope="module")
def charts(whole_run):
    return fm.load(whole_run).charts()


def saved(block, title="Title", remark=""):
    (only,) = shelf([Section("part", "Part", "", [figure(title, block)])], Stamp(remark)).values()
    return only.files()


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def rows(text):
    return list(csv.reader(io.StringIO(text.removeprefix("\ufeff"), newline="")))


def test_every_chart_stands_alone_says_what_it_is_and_stays_on_its_paper(charts):
    assert len(charts) > 25
    for chart in charts.values():
        root, words = ElementTree.fromstring(chart.to_svg()), " ".join(texts(chart.to_svg()))
        assert words.startswith(f"{chart.title} Synthetic data: it describes no real people. Not private")
        assert "ε = 2000" not in words
        assert not re.search(r"href|url\(|<style|<script|class=", chart.to_svg())
        for text in root.iter(f"{SVG}text"):
            assert 0 < float(text.get("x")) < int(root.get("width"))
            assert 0 < float(text.get("y")) < int(root.get("height"))


def test_a_chart_has_its_legend_its_labels_and_the_runs_figures(whole_run, charts):
    stats = fm.load(whole_run)["stats"]
    assert {"female", "male", "Mon", "Sun", "Share of a person's emoji messages"} <= set(
        texts(charts["time-by-weekday"].to_svg())
    )
    assert {shown(rate) for rate in stats.emoji_message_rate.values()} <= set(texts(charts[RATE].to_svg()))
    frame = charts[RATE].to_frame().set_index("label")
    assert frame.loc["male", "high"] == stats.emoji_message_rate["male"].high


def test_a_saved_bar_is_as_long_as_its_value():
    root = ElementTree.fromstring(saved(bars({"a": about(0.2, 0.1), "b": None, "c": about(0.8, 0)}, most=1))["svg"])
    (_, short, long), whisker = root.iter(f"{SVG}rect"), root.find(f"{SVG}line")
    assert float(long.get("width")) == pytest.approx(4 * float(short.get("width")), abs=0.1)
    assert float(whisker.get("x2")) - float(whisker.get("x1")) == pytest.approx(float(short.get("width")), abs=0.1)


def test_a_table_is_saved_as_numbers_and_whole():
    body = [["a", shown(about(0.5, 0.25)), "x"], ["b", shown(None), "y"]] * 300
    head, first, second, *rest = rows(saved(table(["Who", "Share", "Note"], body), remark="Synthetic.")["csv"])
    assert head == ["statistic", "Who", "Share", "Share, low", "Share, high", "Note", "remark"]
    assert first == ["Title", "a", "0.5", "0.25", "0.75", "x", "Synthetic."]
    assert (second[2:5], len(rest)) == (["", "", ""], 598)


@given(NAMES)
def test_any_name_stays_text_in_what_is_saved(name):
    blocks = (
        paired_bars({name: {name: about(0.5)}}),
        lines({name: {1: about(0.5)}}, x_label=name),
        table([name], [[name]]),
    )
    for files in (saved(block, name, name) for block in blocks):
        assert not [cell for row in rows(files["csv"]) for cell in row if cell.startswith(tuple("=+-@\t\r"))]
        if "svg" in files:
            tags = {each.tag.removeprefix(SVG) for each in ElementTree.fromstring(files["svg"]).iter()}
            assert tags <= {"svg", "metadata", "title", "g", "rect", "line", "path", "text"}


@given(st.lists(NAMES, max_size=5).map(" ".join), st.integers(30, 300))
def test_wrapping_loses_nothing_and_fits(text, room):
    found = wrapped(text, room, 12)
    assert "".join("".join(found).split()) == "".join(text.split())
    assert all(width_of(line, 12) <= room + 1e-6 for line in found)


def test_names_are_safe_and_differ():
    blocks = [figure(title, bars({})) for title in ("../a", "A?", "😂", "Share: 12%")]
    assert list(shelf([Section("x", "X", "", blocks)], Stamp())) == ["x-a", "x-a-2", "x", "x-share"]


def test_pdf_and_png_are_of_the_same_size_as_the_svg(charts, tmp_path):
    chart = charts["preference-the-most-used-emoji"]
    height = int(ElementTree.fromstring(chart.to_svg()).get("height"))
    assert struct.unpack(">II", chart.to_png(dpi=192)[16:24]) == (1440, 2 * height)
    box = re.search(rb"/MediaBox ?\[0 0 ([\d.]+) ([\d.]+)\]", chart.to_pdf())
    assert (float(box[1]), float(box[2])) == (540, 0.75 * height)
    for suffix in ("svg", "pdf", "png", "csv"):
        path = chart.save(tmp_path / f"top.{suffix}")
        with pytest.raises(fm.UserError, match="overwrite=True"):
            chart.save(path)
        assert chart.save(path, overwrite=True) == path


def test_a_file_of_the_users_is_never_replaced_and_then_none_is_written(charts, tmp_path):
    (own := tmp_path / f"{list(charts)[-1]}.svg").write_text("<svg/>")
    with pytest.raises(fm.UserError, match="no earlier output"):
        charts.save(tmp_path, overwrite=True)
    assert (list(tmp_path.iterdir()), own.read_text()) == ([own], "<svg/>")


def test_a_wrong_name_or_format_says_what_there_is(charts, tmp_path):
    assert "rate" not in charts
    with pytest.raises(fm.UserError, match=RATE):
        charts["rate"]
    with pytest.raises(fm.UserError, match=r"\.svg, \.pdf"):
        charts[RATE].save(tmp_path / "rate.jpg")


def test_a_task_has_its_own_charts(whole_run):
    assert {name.split("-")[0] for name in fm.load(whole_run).charts("trait")} == {"model"}


def test_the_command_titles_the_page_and_saves_its_charts(cli, small_run, tmp_path):
    run = shutil.copytree(small_run, tmp_path / "run")
    outcome = cli("report", run, "--title", "Ours", "--purpose", "To see.", "--charts", tmp_path / "charts")
    assert outcome.status == 0, outcome.err
    assert re.search(r"<h1>Ours</h1>.{0,80}To see\.", (run / "report.html").read_text("utf-8"), re.DOTALL)
    assert "Ours. The emoji of about" in (tmp_path / "charts" / f"{RATE}.svg").read_text("utf-8")
    assert (run / "result.json").read_bytes() == (small_run / "result.json").read_bytes()
    for wrong in (["--format", "pdf"], ["--charts", tmp_path / "more", "--format", "gif"]):
        assert cli("report", run, *wrong).err.startswith("fedmoji: --format")
