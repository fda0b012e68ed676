"""Studies of volunteers over TLS, with the server, the helpers and `run` as processes. Each test reads a part."""

import json
import re
import subprocess
import threading
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pandas
import pytest

import fedmoji as fm
from fedmoji.client.ledger import Ledger, read_statement
from fedmoji.client.readers import ReadOptions, read
from fedmoji.client.reporter import Reporter
from fedmoji.client.volunteer.line import Line
from fedmoji.client.volunteer.visit import look, take_part
from fedmoji.common.deployment.visiting import Ticket
from fedmoji.server import transcript
from fedmoji.simulations.flwr_run import free_port
from tests.federation import hosting
from tests.processes import MARKER, PATIENCE, commands, wait_for
from tests.server.report.reading import Reading
from tests.volunteers.conftest import write_chat

pytestmark = pytest.mark.slow

PEOPLE, EPSILON = 10, 1e6
PHONE = Path(__file__).parents[2] / ".venv" / "phone" / "bin"  # `make phone` installs the phone's wheel there
QUICK = ("--me", "Me", "--yes", "--budget", EPSILON, "--max-emoji", 50, "--pace", 0.3)
STUDY = f"""
title = "Pets <b>and</b> emoji"
purpose = "To see whether cat people type cats."
contact = "The study team, study@example.org"
epsilon = {EPSILON}
[labels]
pet = ["cat", "dog"]
[tasks.stats]
label = "pet"
stats = "popularity,preference"
[tasks.trait]
label = "pet"
[questions.cats]
share = "🐱"
by = "pet"
"""


class Organiser:
    def __init__(self, cli, folder, start):
        self.cli, self.folder, self.start, self.server_folder = cli, folder, start, folder / "study" / "server"
        cli("init", folder / "study", "--port", free_port())
        (folder / "cards").mkdir()
        for name in "ab":
            cli("join", self.server_folder / "invitation.json", "--out", folder / name, "--who", f"Lab {name}")
            (folder / "cards" / f"{name}.json").write_bytes((folder / name / "card.json").read_bytes())
        cli("enrol", self.server_folder, *(folder / "cards").iterdir())
        cli("invite", self.server_folder, "--count", PEOPLE + 3, "--out", folder / "tickets")
        self.tickets = sorted((folder / "tickets").iterdir())
        self.pets = [write_chat(folder / f"chat-{at}.txt", at) for at in range(len(self.tickets))]
        (folder / "study.toml").write_text(STUDY, encoding="utf-8")

    def helper(self, name, log):
        return self.start(log, "client", name, "--no-data", "--cards", "cards")

    def run(self, log, *options):
        return self.start(log, "run", self.server_folder, *options)

    def arguments(self, at, ticket=None, home=None):
        own = "--data", self.folder / f"chat-{at}.txt", "--share", f"pet={self.pets[at]}"
        return "contribute", ticket or self.tickets[at], *own, "--home", self.folder / f"home-{home or at}", *QUICK

    def contribute(self, at, **others):
        return self.cli(*self.arguments(at, **others))

    def status(self):
        return json.loads(self.cli("status", self.server_folder, "--json").out)


def on_the_phone(*arguments):
    return subprocess.run(
        [PHONE / "fedmoji", *map(str, arguments)], capture_output=True, text=True, env={}, check=False
    )


@pytest.fixture(scope="module")
def story(cli, tmp_path_factory):
    folder, seen = tmp_path_factory.mktemp("volunteers"), SimpleNamespace()
    with commands(folder) as start:
        seen.organiser = us = Organiser(cli, folder, start)
        server, helpers = start("server", "server", us.server_folder), [us.helper(name, name) for name in "ab"]
        study = "--study", "study.toml", "--visits", 1, "--out", "first"
        seen.first_run = us.run("run", *study, "--volunteers", PEOPLE, "--until", "1h").until("Waiting for volunteers")
        seen.fingerprint = re.search(r"fingerprint ([0-9a-f-]+)", helpers[0].output)[1]
        seen.sent = [us.contribute(at) for at in range(3)]
        seen.again, seen.other_ticket = us.contribute(0), us.contribute(0, ticket=us.tickets[-1])
        seen.used = us.contribute(1, home="thief")
        forged = json.loads(us.tickets[0].read_text()) | {"secret": "00" * 32}
        (folder / "forged.json").write_text(json.dumps(forged))
        seen.forged = us.contribute(PEOPLE, ticket=folder / "forged.json")
        seen.withdrawn = us.contribute(PEOPLE)
        cli("invite", us.server_folder, "--revoke", us.tickets[PEOPLE])
        seen.revoked, seen.halfway = us.contribute(PEOPLE), us.status()
        seen.early = cli("results", us.tickets[0], "--out", folder / "early.html")

        seen.first_run.kill()  # volunteers can send without it
        seen.sent += [us.contribute(at) for at in range(3, 5)]
        run = us.run("resumed", *study, "--resume", "--transcript", "received").until("Waiting for volunteers")
        for process in (server, helpers[0]):
            process.kill()
            process.wait()
        (folder / "a" / "running").unlink()  # which spares the wait that hides its reading time
        seen.down = us.status()
        start("server-again", "server", us.server_folder)
        us.helper("a", "a-again")
        seen.sent += [us.contribute(at) for at in range(5, PEOPLE - 1)]
        seen.phone = on_the_phone(*us.arguments(PEOPLE - 1)) if PHONE.exists() else us.contribute(PEOPLE - 1)
        assert us.status()["study"]["volunteers"] == PEOPLE, seen.phone  # or the run would wait for an hour
        assert run.status() == 0, run.output
        seen.late, seen.end = us.contribute(PEOPLE + 1), us.status()

        own = "results", us.tickets[0], "--home", folder / "home-0", "--data", folder / "chat-0.txt", "--me", "Me"
        seen.results = cli(*own, "--out", folder / "own.html")
        cli(*own, "--guess", "--out", folder / "guess.html")
        seen.phone_results = PHONE.exists() and on_the_phone(*own, "--guess", "--out", folder / "phone.html")
        seen.rounds = in_rounds(us)
        yield seen


def in_rounds(us):
    """Three volunteers stay for a study of several rounds, but one of them only for the first."""
    rounds = "--label", "pet", "--classes", "cat,dog", "--tasks", "trait", "--rounds", 2, "--holdout", 0, "--insist"
    run = us.run("rounds", *rounds, "--epsilon", EPSILON, "--volunteers", 3, "--patience", 5, "--out", "second")
    run.until("Waiting for volunteers")
    sent = {}

    def stay(at):
        def said(note):
            if at == 2 and note.startswith("Sent"):
                raise InterruptedError

        phone = read(us.folder / f"chat-{at}.txt", ReadOptions(me="Me")).phones()
        with (
            Line(Ticket.read(us.tickets[at])) as line,
            closing(Ledger.open(us.folder / f"home-{at}/ledger.sqlite")) as ledger,
        ):
            ledger.store.rows("DELETE FROM budget")
            ledger.store.put("budget", 3 * EPSILON, 1e-6, "distributed")
            study = look(line, ledger)
            try:
                sent[at] = take_part(
                    line, Reporter(study.helpers.roster, ledger, hosting(phone)), study.notice.plan, said
                )
            except InterruptedError:
                sent[at] = 1

    threads = [threading.Thread(target=stay, args=[at], daemon=True) for at in range(3)]
    for thread in threads:
        thread.start()
    assert run.status() == 0, run.output
    wait_for(lambda: not any(thread.is_alive() for thread in threads), "the volunteers to be let go")
    return sent


def test_the_result_is_the_simulations_though_everything_was_killed(story):
    us = story.organiser
    assert [each.status for each in story.sent] == [0] * (PEOPLE - 1)
    frames = []
    for at in range(PEOPLE):
        lines = (us.folder / f"chat-{at}.txt").read_text("utf-8").splitlines()[::2]
        frames += [(at, f"2024-03-{line[:2]}", line.partition("Me: ")[2], us.pets[at]) for line in lines]
    phones = fm.Phones.from_frames(pandas.DataFrame(frames, columns=["user", "time", "text", "pet"]))
    real = fm.load(us.folder / "first")
    simulated = fm.simulate(phones, study=us.folder / "study.toml", visits=1, expected_phones=PEOPLE, progress=False)
    assert real.phones.value == pytest.approx(PEOPLE, abs=0.2)
    for key in ("stats", "cats"):
        ours, theirs = (
            {name: figure.value for name, figure in each[key].figures().items()} for each in (real, simulated)
        )
        assert ours == pytest.approx(theirs, abs=0.02)
    assert real["trait"].evaluators.value == pytest.approx(2, abs=0.1)
    assert (real["trait"].predict(phones).idxmax(axis=1) == us.pets[:PEOPLE]).all()
    assert (real.server_saw.lost, real.server_saw.rejected, real.nodes) == (0, 0, PEOPLE)


def test_the_organiser_sees_what_so_many_can_show_before_it_opens(story):
    shown = story.first_run.output
    assert (
        shown.index(f"{PEOPLE} phones at ε") < shown.index("the emoji message rate") < shown.index("Reaching the nodes")
    )


def test_a_volunteer_is_shown_the_study_and_not_the_servers_fingerprint(story):
    shown = story.sent[0].out
    for words in ("Pets <b>and</b> emoji", "cat people type cats", "study@example.org", "Lab a", "times in 100", "🐱"):
        assert words in shown
    assert "covers: pet = cat" in shown
    assert story.fingerprint[:8] not in shown


def test_running_it_twice_counts_once(story):
    assert [(each.status, "already" in each.out) for each in (story.again, story.other_ticket)] == [(0, True)] * 2
    assert read_statement(story.organiser.folder / "home-0" / "ledger.sqlite").runs[0].releases == 1


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ("used", "used on another phone"),
        ("forged", "no such ticket"),
        ("revoked", "revoked"),
        ("late", "is closed"),
        ("early", "no results yet"),
    ],
)
def test_a_ticket_is_refused_with_its_cause(story, case, cause):
    outcome = getattr(story, case)
    assert (outcome.status, cause in outcome.err) == (1, True)
    for home in ("thief", PEOPLE + 1):
        assert not read_statement(story.organiser.folder / f"home-{home}" / "ledger.sqlite").runs


def test_the_status(story):
    assert story.withdrawn.status == 0
    assert [
        (each["who"], each["online"]) for each in sorted(story.halfway["helpers"], key=lambda each: each["who"])
    ] == [
        ("Lab a", True),
        ("Lab b", True),
    ]
    assert (story.halfway["tickets_used"], story.halfway["tickets_revoked"]) == (4, 1)
    studies = [
        (each["server_running"], each["study"]["state"], each["study"]["volunteers"])
        for each in (story.halfway, story.down, story.end)
    ]
    assert studies == [(True, "open", 3), (False, "open", 5), (True, "finished", PEOPLE)]


def test_the_server_keeps_no_word_no_secret_and_no_report(story):
    us = story.organiser
    kept = b"".join(file.read_bytes() for file in us.server_folder.glob("volunteers.*"))
    received = [reply for _, reply in transcript.read(us.folder / "received") if reply.kind == "Report"]
    assert len(received) == PEOPLE
    secret = Ticket.read(us.tickets[0]).secret
    assert not any(part in kept for part in (MARKER.encode(), secret, secret.hex().encode(), received[0].vector[:32]))
    assert len(received[0].vector) < 700_000


def test_a_helper_sees_which_studies_it_served(cli, story):
    assert "helped with 2 releases: Pets <b>and</b> emoji" in cli("budget", story.organiser.folder / "a").out


def test_the_results_set_ones_own_figures_beside_the_groups_and_guess_only_if_asked(story):
    own, guess = (Reading((story.organiser.folder / name).read_text("utf-8")) for name in ("own.html", "guess.html"))
    assert "You took part" in story.results.err
    assert re.search(r"Messages with an emoji 50\.0% \d", own.text("you"))
    assert re.search(r"🐱 25\.0% \d", own.text("you"))
    assert "You 25.0%" in own.text("you")
    assert "Pets <b>and</b> emoji" in own.text()
    assert ["guesses about you" in each.text() for each in (own, guess)] == [False, True]


def test_a_round_takes_whoever_came(story):
    result = fm.load(story.organiser.folder / "second")
    assert story.rounds == {0: result.server_saw.sums, 1: result.server_saw.sums, 2: 1}
    assert (result.server_saw.lost, result.server_saw.fewest_nodes) == (0, 2)


@pytest.mark.skipif(not PHONE.exists(), reason="the phone's wheel is not installed; `make test` does that")
def test_the_phone_wheel_alone_contributes_and_draws_the_results(story):
    assert (story.phone.returncode, story.phone_results.returncode) == (0, 0), (
        story.phone.stderr + story.phone_results.stderr
    )
    folder = story.organiser.folder
    assert (folder / "phone.html").read_bytes() == (folder / "guess.html").read_bytes()
    assert "Spent ε" in on_the_phone("budget", "--home", folder / f"home-{PEOPLE - 1}").stdout
    assert "What is kept" in on_the_phone("inspect", folder / "chat-0.txt").stdout
    installed = subprocess.run(
        [PHONE / "pip", "freeze"], capture_output=True, text=True, env={}, timeout=PATIENCE, check=True
    )
    assert not re.search(r"(?i)torch|^ray|opacus|scikit|flwr|^fedmoji[ =]", installed.stdout, re.MULTILINE)
