"""A task that the package knows nothing of."""

from dataclasses import dataclass

import pandas
import pytest

import fedmoji as fm
from fedmoji import extend
from fedmoji.server.task import KINDS


def long_or_short(history):
    long = history.lengths.max() > 1
    return [long, not long]


class Runs(extend.Findings):
    shares: dict[str, extend.Figure]

    def figures(self):
        return self.shares

    def sections(self):
        return [
            extend.Section(
                "runs", "Emoji <b>in a row</b>", "By class.", [extend.figure("Runs", extend.bars(self.shares))]
            )
        ]


@dataclass(frozen=True)
class InARow(extend.Task[Runs]):
    kind, findings = "in-a-row", Runs
    by: fm.Label
    function: object = long_or_short

    def run(self, study, rho):
        by = extend.Breakdown(label=self.by.name, classes=study.classes(self.by))
        total = study.sums.ask("rows", extend.Vector(function=study.name_of(self.function), size=2, by=[by]), rho)
        rows = zip(by.classes, total.values.reshape(-1, 2), strict=True)
        found = Runs(shares={name: extend.fraction(row, [True, False], total.sigma) for name, row in rows})
        return found.with_files({"rows.txt": b"own file"})


TASK = InARow(fm.Label("pet", ["cat", "dog"]))


@pytest.fixture(scope="module")
def result():
    users = pandas.DataFrame({"user": range(600), "pet": ["cat", "dog"] * 300})
    messages = users[["user"]].assign(time="2024-05-01T10:00", text=["🐱🐱", "🐶", "🐱", "🐶"] * 150)
    return fm.simulate(fm.Phones.from_frames(messages, users=users), TASK, exact=True, progress=False)


def test_it_runs_privately_and_exactly(result):
    assert {name: each.value for name, each in result.exact[TASK].shares.items()} == {"cat": 0.5, "dog": 0}
    assert 0 < abs(result[TASK].shares["cat"].value - 0.5) < 0.03
    assert "rows" in [release.name for release in result.privacy.releases]
    assert list(result[TASK].to_frame()["figure"]) == ["cat", "dog"]


def test_it_is_forecast(result):
    planned, cat = fm.forecast(TASK, phones=600), result[TASK].shares["cat"]
    assert [release.name for release in planned.releases if release.task == "in-a-row"] == ["rows"]
    assert planned.statistics[0].error["all"] == pytest.approx((cat.high - cat.low) / 2, rel=0.9)


def test_it_is_saved_reported_and_opened_even_where_it_is_not_installed(result, tmp_path, monkeypatch):
    result.save(tmp_path / "run")
    assert "Emoji &lt;b&gt;in a row" in (tmp_path / "run" / "report.html").read_text()
    loaded = fm.load(tmp_path / "run")
    assert (loaded[TASK].shares, dict(loaded[TASK].files)) == (result[TASK].shares, {"rows.txt": b"own file"})
    monkeypatch.delitem(KINDS, "in-a-row")
    assert fm.load(tmp_path / "run").to_json() == result.to_json()


def test_it_cannot_spend_more_than_the_plan():
    @dataclass(frozen=True)
    class Greedy(InARow):
        def run(self, study, rho):
            return super().run(study, 1.001 * rho)

    with pytest.raises(fm.UserError, match="must stay within"):
        fm.simulate(fm.Phones.synthetic(200), Greedy(fm.Label("gender")), progress=False)
