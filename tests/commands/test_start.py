"""What a command loads before it answers."""

import json
import subprocess
import sys

import pytest
import typer

import fedmoji as fm
from fedmoji import choices, recipe
from fedmoji.client.ledger import FILE_NAME, Ledger
from fedmoji.common import trait_model
from fedmoji.common.options import declared
from fedmoji.main import app
from tests.plain_network import stored_model

FRAMEWORKS = {
    "flwr",
    "networkx",
    "onnx",
    "pandas",
    "pyarrow",
    "ray",
    "scipy.optimize",
    "scipy.stats",
    "sklearn",
    "torch",
}
SCRIPT = """
import contextlib, io, json, sys
from fedmoji.main import main

endings = []
for sys.argv[1:] in json.loads(sys.argv[1]):
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            main()
    except SystemExit as stop:
        endings.append(stop.code)
print(json.dumps([endings, list(sys.modules)]))
"""


def run(*lines):
    """How each command line ended, and what one process loaded for all of them."""
    command = [sys.executable, "-c", SCRIPT, json.dumps(lines, default=str)]
    endings, loaded = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return endings, set(loaded)


@pytest.fixture(scope="module")
def commands():
    group = typer.main.get_command(app)
    return {name: group.get_command(None, name) for name in group.list_commands(None)}


def test_refusing_an_option_loads_no_large_package(commands):
    values = [
        ["simulate", "--epsilon", "-1"],
        ["simulate", "--tasks", "nothing"],
        ["plan", "--phones", "9", "--hidden", "-1"],
        ["run", "server", "--out", "run", "--wait", "-1"],
        ["tradeoff", "--out", "sweep", "--epsilons", "x"],
        ["audit", "--trials", "0"],
        ["contribute", "ticket", "--data", "chat", "--pace", "0"],
    ]
    endings, loaded = run(*values, *([name, "--no-such-option"] for name in commands))
    for line, ending in zip(values, endings, strict=False):
        assert ending.startswith(f"fedmoji: {line[-2]}: ")
    assert endings[len(values) :] == [2] * len(commands)
    assert not loaded & {*FRAMEWORKS, "emoji", "jinja2", "scipy"}


def test_the_list_of_commands_has_their_help_and_loads_no_arrays(commands, cli):
    endings, loaded = run(["--help"])
    assert endings == [0]
    assert "numpy" not in loaded
    listed = "".join(cli("--help").out.replace("│", "").split())
    for name, command in commands.items():
        assert name + "".join(command.help.partition("\n\n")[0].split()) in listed


def test_a_budget_is_read_without_scipy(tmp_path):
    Ledger.create(tmp_path / FILE_NAME)
    endings, loaded = run(["budget", tmp_path])
    assert endings == [0]
    assert not loaded & {*FRAMEWORKS, "emoji", "jinja2", "rich", "scipy"}


def test_predicting_and_planning_load_no_framework(tmp_path):
    fm.simulate(fm.Phones.synthetic(200), fm.Trait("gender", rounds=1), trust="none", out=tmp_path / "run")
    (tmp_path / "hidden").mkdir()
    (tmp_path / "hidden" / trait_model.FILE_NAME).write_bytes(stored_model(("a", "b"), 5).encode())
    chat = tmp_path / "chat.txt"
    chat.write_text("24/03/2024, 10:00 - Ana: hello 😂\n", "utf-8")
    endings, loaded = run(*(["predict", tmp_path / name, chat, "--me", "Ana"] for name in ("run", "hidden")))
    assert endings == [0, 0]
    assert not loaded & {*FRAMEWORKS, "cryptography", "jinja2", "rich", "scipy.special"}
    endings, loaded = run(["plan", "--phones", "500", "--tasks", "trait"])
    assert endings == [0]
    assert not loaded & {*FRAMEWORKS, "numpy.f2py.f2py2e", "unittest"}


def test_the_commands_offer_each_task_its_own_options():
    for task in recipe.TASKS:
        assert {each.name for each in declared(task)} == {
            each.name for each in declared(choices.TASK_OPTIONS[task.kind])
        }
