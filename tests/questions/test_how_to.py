"""The page of questions, as a reader would follow it."""

import re
import shlex
from pathlib import Path

import pytest

import fedmoji as fm

PAGE = (Path(__file__).parents[2] / "docs" / "questions.md").read_text()


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_the_four_questions_find_what_was_planted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks("python")), names := {})
    first, second, new = names["first"], names["second"], names["new"]
    assert first[new].compare().value[:2].mean() > 0
    assert second[new].to_frame().equals(first[new].to_frame())
    assert second[names["hearts"]].compare().value.iloc[-1] < 0.005  # men use more, as in the study
    (slope,) = second[names["rate"]].compare().itertuples()
    assert slope.value < 0
    assert slope.p_adjusted < 0.001
    assert second.privacy.epsilon == pytest.approx(5.2, abs=0.05)
    assert {"share.csv", "share-tests.csv", "share-2", "rate.csv"} < {path.name for path in Path("second").iterdir()}


def test_the_study_file_and_its_commands(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("study.toml").write_text(*blocks("toml"))
    outcomes = [cli(*shlex.split(line)[1:]) for line in blocks("sh")[0].splitlines()]
    assert [outcome.status for outcome in outcomes] == [0, 0, 0], outcomes
    assert "hearts: difference by gender, adjusted" in outcomes[0].out
    third, fourth = fm.load("third"), fm.load("fourth")
    assert (third.study.title, third.study.changed, fourth.study.changed) == (
        "Hearts and new emoji in 2025",
        [],
        ["epsilon"],
    )
    assert fourth.after == third.run
