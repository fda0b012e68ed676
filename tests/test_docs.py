import json
import re
import runpy
import shlex
import shutil
import socket
import zipfile
from pathlib import Path

import click
import pytest
import typer

import fedmoji as fm
from fedmoji.client.ledger import Ledger
from fedmoji.client.readers import ReadOptions, read
from fedmoji.client.reporter import Reporter
from fedmoji.client.volunteer.punctual import Punctual
from fedmoji.common import protocol, vocabulary
from fedmoji.common.capacity import Capacity
from fedmoji.common.roster import Card, Roster
from fedmoji.main import app
from tests.manual import ROOT, blocks, commands_in
from tests.people import stand_in_encoder
from tests.processes import commands
from tests.with_words.conftest import forum
from tests.words import remove_extra

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CHAT = "".join(f"{day}/03/2024, 12:00 - Ana: cake 🎂🎉\n{day}/03/2024, 12:01 - Bo: 🦓\n" for day in range(13, 23))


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
    """Runs a page's commands, or those that hold the word `only`, in an empty folder. Gives what each printed."""
    monkeypatch.chdir(tmp_path)

    def run(page, only=None, adding=""):
        chosen = [words for words in commands_in(page) if only is None or only in words]
        outcomes = [cli(*expanded(words), *adding.split()) for words in chosen]
        assert outcomes
        assert [outcome.err for outcome in outcomes if outcome.status] == []
        return [outcome.out for outcome in outcomes]

    return run


def expanded(words):
    return [each for word in words for each in (Path().glob(word) if "*" in word else [word])]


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
    assert "female, male" in follow("docs/onnx.md", "first")[0]


def test_inspecting_a_chat(follow):
    with zipfile.ZipFile("chat.zip", "w") as archive:
        archive.writestr("chat.txt", CHAT)
    assert "🎂 10" in follow("docs/data.md")[0]


def test_the_plans_have_the_keys_and_the_costs_that_the_page_gives(follow):
    planned = json.loads(follow("docs/epsilon.md", "plan")[1])
    assert {"rho", "noise_multiplier", "sigma", "releases", "statistics", "tests", "too_small", "runs"} <= set(planned)
    two, three = (fm.forecast(fm.Rate(), phones=1000, runs=runs).runs.epsilon for runs in (2, 3))
    assert f"are ε = {two:.1f}, and three {three:.1f}." in (ROOT / "docs" / "epsilon.md").read_text()


@pytest.mark.slow
def test_the_sweep_made_small(follow):
    (printed,) = follow("docs/epsilon.md", "tradeoff", "--phones 200 --epsilons 4 --trust distributed --repeats 1")
    assert "Accuracy of 0.7" in printed


def test_the_keyboards_commands_print_what_their_comments_say(follow, monkeypatch):
    remove_extra(monkeypatch)
    Path("chat.txt").write_text(CHAT)
    printed = follow("docs/keyboard.md")
    for line, out in zip("".join(blocks("docs/keyboard.md", "sh")).splitlines(), printed, strict=True):
        assert set(line.partition("# ")[2].partition("…")[0].split()) <= set(out.split())
    assert "Of 20 emoji typed" in printed[2]
    assert "keyboard.onnx" in follow("docs/onnx.md", "keys")[0]


@pytest.mark.slow
def test_the_commands_for_words(follow, monkeypatch):
    remove_extra(monkeypatch)
    messages = forum(1500)
    messages.assign(text=messages.text.str.replace("👍", "❤️")).to_parquet("messages.parquet")
    with stand_in_encoder():
        assert "moon" in follow("docs/words.md")[2]


def test_a_study_is_set_up_as_far_as_that_needs_no_server(follow):
    follow("docs/study.md", "--host")
    shutil.copy("study/server/invitation.json", ".")
    follow("docs/study.md", "join")
    Path("cards").mkdir()
    shutil.copy("helper/card.json", "cards")
    *_, status = (follow("docs/study.md", name)[0] for name in ("enrol", "invite", "status"))
    assert "0 of 1 online" in status
    assert "0 of 700 used" in status


@pytest.mark.slow
def test_the_trial_on_one_machine(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    script = blocks("docs/study.md", "sh")[0].replace(" init ", f" init --port {port} ")
    *lines, _ = script.replace(" run ", " run --tasks trait --rounds 1 ").splitlines()  # each release has a fixed time
    with commands(tmp_path) as start:
        for number, line in enumerate(lines):
            command = start(str(number), *shlex.split(line.removesuffix("&"))[1:])
            assert line.endswith("&") or command.status() == 0, command.output
    result = fm.load(tmp_path / "runs" / "trial")
    assert (result.source, result.classes) == ("trial", ["female", "male"])


def test_hosting_the_python(monkeypatch):
    given = json.loads((ROOT / "docs" / "message-vectors.json").read_text())
    monkeypatch.setattr(vocabulary, "DIGEST", bytes(32))
    cards = [Card(**{key: bytes.fromhex(each[key]) for key in ("signing", "sealing")}) for each in given["helpers"]]
    names = {each.__name__: each for each in (read, ReadOptions, Reporter, Punctual)} | {
        "export": given["export"].encode(),
        "ask": protocol.Ask.decode(bytes.fromhex(given["ask"])),
        "roster": Roster(cards),
        "ledger": Ledger.in_memory(limit=8),
        "capacity": Capacity(phones=1, emoji=1000),
    }
    exec(*blocks("docs/message.md", "python"), names)
    assert isinstance(protocol.decode(names["message"]), protocol.Report)
    assert names["ledger"].store.saved()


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
