"""What holds for the options of every command."""

import re
from pathlib import Path

import click
import pandas
import pytest
import typer

import fedmoji as fm
from fedmoji.main import app

ROOT = Path(__file__).parents[2]


def options_of(command, path=()):
    """Each with the words that name its command."""
    yield from ((path, each) for each in command.params if isinstance(each, click.Option))
    if isinstance(command, click.Group):
        for name in command.list_commands(None):
            yield from options_of(command.get_command(None, name), (*path, name))


@pytest.fixture(scope="module")
def options():
    return list(options_of(typer.main.get_command(app)))


def test_an_option_given_twice_is_refused_unless_both_count(cli, options):
    single = [(path, option.opts[0]) for path, option in options if not (option.multiple or option.is_flag)]
    assert {(name,) for name in ("simulate", "run", "tradeoff")} <= {path for path, flag in single if flag == "--group"}
    tried = dict(single) | {path: flag for path, flag in single if flag in ("--group", "--groups")}
    for path, flag in (*tried.items(), (("simulate",), "--group")):
        outcome = cli(*path, flag, "a", f"{flag}=b")
        assert outcome.err.startswith(f"fedmoji: {flag} is given 2 times"), path


def test_one_name_cannot_be_shared_with_two_values(cli, released):
    assert "shared twice" in cli("suggest", released / "run", "--share", "language=es", "--share", "Language=en").err


def test_no_library_code_spells_a_flag(options):
    flags, spelled = {flag for _, option in options for flag in option.opts}, []
    sources = [path for folder in ("client", "common", "server", "simulations") for path in (ROOT / folder).rglob("*")]
    for path in (path for path in sources if path.suffix in (".py", ".html", ".toml")):
        text = path.read_text("utf-8")
        found = set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", re.sub(r"var\(--[\w-]+", "", text))) & flags
        spelled += [(path.relative_to(ROOT).as_posix(), flag) for flag in sorted(found)]
    assert "--overwrite" in flags
    assert len(sources) > 100
    # These are the flags of Flower's own program.
    assert spelled == [("simulations/flwr_run.py", flag) for flag in ("--format", "--host", "--port")]


@pytest.fixture(scope="module")
def many():
    """Thirty-three classes, of which the first is the rarest."""
    rows = [(f"{town}-{at}", "2024-01-01", "😂", f"t{town:02}") for town in range(33) for at in range(5 + bool(town))]
    return fm.Phones.from_frames(pandas.DataFrame(rows, columns=["user", "time", "text", "town"]))


@pytest.mark.parametrize(
    "task",
    [fm.Trait("town", rounds=1), fm.Atlas("town", analyses="model"), fm.Keyboard("town", rounds=1)],
    ids=lambda task: task.kind,
)
def test_a_run_says_that_it_drops_a_33rd_class(many, task):
    result = fm.simulate(many, task, trust="none", progress=False)
    assert result.classes == [f"t{town:02}" for town in range(1, 33)]
    for said in (str(result), result.to_html()):
        assert "“town” has more than 32 values, so only the 32 commonest" in said


def test_a_sweep_says_so_too_and_33_declared_classes_are_refused(many, capsys):
    atlas = fm.Atlas("town", analyses="model")
    fm.tradeoff(many, atlas, epsilons=1, trusts="central", sizes=20, repeats=1, progress=False)
    assert "“town” has 33 common values" in capsys.readouterr().err
    with pytest.raises(fm.UserError, match="give 2 to 32"):
        fm.Trait(fm.Label("town", range(33)))
