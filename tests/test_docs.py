import re
import runpy
from pathlib import Path

import click
import pytest
import typer

import fedmoji as fm
from fedmoji.main import app
from tests.manual import ROOT, blocks, commands_in

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_files_that_a_page_cites_exist(page):
    cited = re.findall(r"`((?:tests|client|server|common|simulations|benchmarks)/[\w/.]+)`", page.read_text())
    assert [path for path in cited if not (ROOT / path).exists()] == []


def test_the_reference_is_that_of_the_code():
    script = runpy.run_path(str(ROOT / "scripts" / "build_reference.py"))
    assert script["PAGE"].read_text() == script["page"](), "run scripts/build_reference.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_that_a_page_shows_has_those_options(page):
    root = typer.main.get_command(app)
    for words in commands_in(page):
        command = root.get_command(click.Context(root), words[0])
        command = getattr(command, "commands", {}).get(words[1] if words[1:] else "", command)
        assert {word for word in words if word.startswith("--")} <= {
            name for each in command.params for name in each.opts
        }


@pytest.fixture
def follow(cli, tmp_path, monkeypatch):
    """Runs the commands of a page in an empty folder, and gives what each printed."""
    monkeypatch.chdir(tmp_path)

    def run(page):
        outcomes = [cli(*words) for words in commands_in(page)]
        assert [outcome.err for outcome in outcomes if outcome.status] == []
        return [outcome.out for outcome in outcomes]

    return run


def test_the_readmes_python_and_the_charts_of_its_run(follow):
    (example,) = blocks("README.md", "python")
    assert len(example.splitlines()) <= 10
    exec("\n".join([example, *blocks("docs/results.md", "python")]).replace('"png")', '"svg")'), names := {})
    assert names["result"][names["trait"]].auc.value > 0.55
    assert Path("top.pdf").read_bytes().startswith(b"%PDF")


def test_the_tutorials_commands(follow):
    *_, predicted, _, spent = follow("docs/tutorial.md")
    assert "male" in predicted
    assert "ε = 4" in spent
    assert list(Path("figures").glob("*.svg"))


def test_the_questions_find_what_was_planted(follow, capsys):
    exec(
        "\n".join(block for block in blocks("docs/questions.md", "python") if "torch" not in block),
        names := {"__name__": __name__},
    )
    first, second, new = names["first"], names["second"], names["new"]
    assert first[new].compare().value[:2].mean() > 0
    assert second[new].to_frame().equals(first[new].to_frame())
    (slope,) = second[names["rate"]].compare().itertuples()
    assert slope.value < 0
    assert slope.p_adjusted < 0.001
    assert second.privacy.epsilon == pytest.approx(5.2, abs=0.05)
    assert re.search(r"weekend +share: 0\.[23]", capsys.readouterr().out)


def test_the_study_file_and_its_commands(follow):
    Path("study.toml").write_text(*blocks("docs/questions.md", "toml"))
    assert "hearts: difference by gender, adjusted" in follow("docs/questions.md")[0]
    third, fourth = fm.load("third"), fm.load("fourth")
    assert (third.study.changed, fourth.study.changed, fourth.after) == ([], ["epsilon"], third.run)
