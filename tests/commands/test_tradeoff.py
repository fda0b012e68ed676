import csv
import re
import sqlite3
from contextlib import closing

import pytest

import fedmoji as fm
from fedmoji.client import features
from fedmoji.simulations.tradeoff import trials
from tests.browser import BROWSERS

BRIEF = ("--rounds", 3, "--stats", "model")
TINY = ("--phones", 60, "--tasks", "stats", "--stats", "model", "--epsilons", "1,2", "--trust", "central")
HOSTILE = "=1+1<script>alert(1)</script>"


def rows_of(folder):
    with (folder / "tradeoff.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def repeats_of(rows):
    """By whether a row is of what the protocol costs, which only the first repeat measures."""
    return {(row["task"] == "cost", row["repeats"]) for row in rows if not row["metric"].endswith("rate_error")}


def mean_of(rows, **wanted):
    (row,) = (row for row in rows if all(row[name] == str(value) for name, value in wanted.items()))
    return float(row["mean"])


@pytest.fixture(scope="module")
def swept(cli, tmp_path_factory):
    out = tmp_path_factory.mktemp("sweep") / "out"
    options = ("--phones", "1500,200", "--epsilons", "1000, 0.05", "--trust", "Local,distributed", "--repeats", 2)
    outcome = cli("tradeoff", *options, *BRIEF, "--split-seed", 1, "--target", 0.6, "--out", out)
    assert outcome.status == 0, outcome.err
    return outcome, out


def test_the_table_has_every_point_once(swept):
    outcome, out = swept
    rows = rows_of(out)
    points = [(trust, epsilon) for trust in ("distributed", "local") for epsilon in ("0.05", "1000")] + [
        ("none", "inf")
    ]
    for metric in ("accuracy", "auc", "membership_auc"):
        found = [
            (row["trust"], row["epsilon"], row["phones"])
            for row in rows
            if (row["task"], row["metric"]) == ("trait", metric)
        ]
        assert sorted(found) == sorted((*point, phones) for point in points for phones in ("200", "1500"))
    assert all(float(row["low"]) <= float(row["mean"]) <= float(row["high"]) for row in rows)
    assert {row["data"] for row in rows} == {"synthetic"}
    assert repeats_of(rows) == {(True, "1"), (False, "2")}
    assert {row["model"] for row in rows if row["task"] == "baseline"} == {
        "majority guess",
        "ridge",
        "linear SVM",
        "random forest",
        "gradient boosting",
        "central DP-SGD",
    }
    assert sorted(path.name for path in out.parent.rglob("*")) == ["out", "tradeoff.csv", "tradeoff.html"]
    assert outcome.out.startswith("Synthetic data")


def test_privacy_costs_and_phones_pay(swept):
    rows = rows_of(swept[1])

    def auc(trust, epsilon, phones=1500):
        return mean_of(rows, task="trait", metric="auc", trust=trust, epsilon=epsilon, phones=phones)

    def error(trust, epsilon):
        return mean_of(rows, metric="emoji_share_error", trust=trust, epsilon=epsilon, phones=1500)

    assert auc("distributed", 1000) == pytest.approx(auc("none", "inf"), abs=0.02)
    assert auc("none", "inf") > max(auc("local", 0.05), auc("none", "inf", 200), 0.6)
    assert error("none", "inf") < 1e-3
    assert error("distributed", 1000) < error("local", 1000) < error("local", 0.05)
    assert mean_of(rows, metric="bytes_up", trust="local", epsilon=1000, phones=1500) > 8 * 1900


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request):
    with request.param() as opened:
        yield opened


def test_the_report_stands_alone_at_any_width(swept, browser):
    browser.open(swept[1] / "tradeoff.html", width=360)
    assert (browser.errors(), browser.requests(), browser.overflow()) == ([], [], 0)
    text = browser.text()
    assert "itself not private" in text[:200]
    assert "Each ε was shared by 2 tasks, with the weights “stats” 50% and “trait” 50%." in text
    for heading in ("Recommendation", "Baselines", "statistics against ε", "number of phones", "Membership", "Bytes"):
        assert heading in text


def test_the_page_says_what_is_needed_as_the_command_does(swept, browser):
    outcome, out = swept
    browser.open(out / "tradeoff.html")
    browser.paste(".goal input", "60")
    answers = browser.run("return $$('.goal li').map((each) => each.innerText)")
    assert answers == [line.strip() for line in outcome.out.splitlines() if " phones: " in line]
    assert answers[1].startswith("1,500 phones: ε = 1000 is the smallest tried")
    browser.paste(".goal input", "99")
    assert browser.text(".goal ul").count("no ε that was tried is enough") == 2

    name, content = browser.download("#needs figure button[data-suffix=csv]")
    grid = {row["Privacy"]: row for row in csv.DictReader(content.decode("utf-8-sig").splitlines())}
    wanted = mean_of(rows_of(out), task="trait", metric="accuracy", trust="distributed", epsilon=1000, phones=200)
    assert float(grid["ε = 1000"]["200 phones"]) == pytest.approx(wanted)
    assert (name[:14], grid["no privacy"]["remark"][:14]) == ("needs-accuracy", "Synthetic data")


def test_a_tooltip_gives_each_series_its_own_figure(swept, browser):
    browser.open(swept[1] / "tradeoff.html")
    browser.hover("#trait .plot [aria-label=distributed] use:last-child")
    browser.until("$('#trait .readout').innerText")
    told, point = browser.text("#trait .readout"), {"metric": "accuracy", "epsilon": 1000, "phones": 1500}
    assert told.startswith("ε for the whole run = 1,000")
    for series, key in (("distributed", "trust"), ("local", "trust"), ("central DP-SGD", "model")):
        figure = re.search(rf"{series}: ([\d.]+)%", told)[1]
        assert float(figure) == pytest.approx(100 * mean_of(rows_of(swept[1]), **point, **{key: series}), abs=0.051)
    assert browser.errors() == []


def test_a_table_is_marked_not_private_and_its_names_stay_text(cli, tmp_path, monkeypatch):
    with (data := tmp_path / "messages.csv").open("w", newline="", encoding="utf-8") as file:
        sides = [(HOSTILE, "😂"), ("b", "⚽")] * 100 + [("only mine", "🔥")]
        rows = [(f"user{at}", "2024-01-01", emoji, side) for at, (side, emoji) in enumerate(sides)]
        csv.writer(file).writerows([("user", "time", "text", "side"), *rows])
    computed, compute = [], features.features
    monkeypatch.setattr(features, "features", lambda histories: computed.append(len(histories)) or compute(histories))

    options = ("--label", "side", "--epsilons", "1,100", "--trust", "central", "--repeats", 1, "--split-seed", 1)
    outcome = cli("tradeoff", "--data", data, *options, "--tasks", "trait", "--rounds", 3, "--out", tmp_path / "out")
    rows, page = rows_of(tmp_path / "out"), (tmp_path / "out" / "tradeoff.html").read_text("utf-8")
    assert outcome.out.startswith("Not private")
    assert "Not private, do not publish" in page
    assert "&lt;script&gt;" in page
    assert not any(text in page for text in ("<script>alert", "only mine", "user1"))
    assert not any(cell.startswith(("=", "+", "-", "@")) for row in rows for cell in row.values())
    assert {row["phones"] for row in rows} == {"40", "201"}
    assert mean_of(rows, task="trait", metric="auc", epsilon=100, phones=201) == 1
    assert sum(computed) <= 201 + 40 + 201  # for the baselines, and for each cohort; never for each run


def test_suggestions_are_swept_when_asked_for(cli, tmp_path):
    options = ("--phones", 100, "--epsilons", 8, "--trust", "central", "--repeats", 1, "--rounds", 1)
    assert cli("tradeoff", *options, "--tasks", "suggest", "--split-seed", 1, "--out", tmp_path / "out").status == 0
    rows = rows_of(tmp_path / "out")
    assert 0 < mean_of(rows, metric="top_1", epsilon=8) < mean_of(rows, metric="top_5", epsilon=8) < 1
    assert mean_of(rows, metric="recent_top_5", epsilon=8) == mean_of(rows, metric="recent_top_5", epsilon="inf")


def test_a_sweep_of_questions_alone_gives_their_error_and_takes_a_target():
    grid = {"epsilons": [1000], "trusts": ["central"], "repeats": 1, "sizes": [200]}
    found = fm.tradeoff(fm.Phones.synthetic(200), [fm.Rate()], **grid)
    error = found.to_frame().query("metric == 'rate: error' and epsilon == 1000")["mean"].item()
    assert f"the figures of “rate” are off by {error:.3g} on average at ε = 1000." in found.advice[0]
    assert "Error of “rate” by ε and phones" in found.to_html()
    assert [found.needs(target)[0].epsilon for target in (0.5, error / 2)] == [1000, None]


@pytest.fixture
def interrupted(cli, tmp_path, monkeypatch):
    """A sweep of six trials, stopped in its fifth. Gives the trials begun, which goes on being added to."""
    begun, measure = [], trials.Cohort.measure

    def stopping(cohort, trial):
        begun.append((trial, cohort.secret))
        if len(begun) == 5:
            raise KeyboardInterrupt
        return measure(cohort, trial)

    monkeypatch.setattr(trials.Cohort, "measure", stopping)
    outcome = cli("tradeoff", *TINY, "--repeats", 2, "--out", tmp_path / "out")
    assert outcome.status != 0
    assert "out.unfinished, which holds exact scores and is not private" in outcome.err
    assert [path.name for path in tmp_path.iterdir()] == ["out.unfinished"]
    return begun


def test_the_same_command_resumes_on_the_same_splits(cli, tmp_path, interrupted):
    outcome = cli("tradeoff", *TINY, "--repeats", 2, "--out", tmp_path / "out")
    assert "4 of 6 trials" in outcome.err
    assert (len(interrupted), len(set(interrupted)), len({secret for _, secret in interrupted})) == (7, 6, 1)
    assert repeats_of(rows_of(tmp_path / "out")) == {(True, "1"), (False, "2")}
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert "--overwrite" in cli("tradeoff", *TINY, "--out", tmp_path / "out").err


def test_an_unfinished_sweep_is_never_mixed_with_another(cli, tmp_path, interrupted):
    arguments = ("tradeoff", *TINY, "--out", tmp_path / "out")
    assert "other data, options or code" in cli(*arguments, "--delta", 1e-5).err
    with closing(sqlite3.connect(tmp_path / "out.unfinished", isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert "another sweep" in cli(*arguments).err
    (tmp_path / "out.unfinished").write_text("something else")
    assert "move it away" in cli(*arguments).err
    assert len(interrupted) == 5


@pytest.mark.parametrize(
    "arguments",
    [
        ("--epsilons", "0,1"),
        ("--epsilons", "nan"),
        ("--epsilons", "1;2"),
        ("--epsilons", ","),
        ("--phones", "20,000"),
        ("--phones", "3"),
        ("--trust", "nobody"),
        ("--trust", "none"),
        ("--repeats", 0),
        ("--holdout", 0),
        ("--target", 70),
    ],
)
def test_bad_options_are_named_before_any_work(cli, tmp_path, arguments):
    outcome = cli("tradeoff", *arguments, "--out", tmp_path / "out")
    assert (outcome.status, outcome.out) == (1, "")
    assert outcome.err.startswith(f"fedmoji: {arguments[0]}")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("users", "arguments", "cause"),
    [
        (3, (), "10 users or more"),
        (20, ("--phones", 50), "it has 20 users"),
        (20, ("--label", "side"), "no two values"),
    ],
)
def test_a_table_that_cannot_be_swept_says_why(cli, tmp_path, users, arguments, cause):
    rows = "".join(f"user{at},2024-01-01,😂,a\n" for at in range(users))
    (data := tmp_path / "messages.csv").write_text("user,time,text,side\n" + rows, encoding="utf-8")
    outcome = cli("tradeoff", "--data", data, *arguments, "--out", tmp_path / "out")
    assert outcome.status == 1
    assert cause in outcome.err
    assert list(tmp_path.iterdir()) == [data]
