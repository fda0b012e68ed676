"""A server and its clients as real processes. One story is played, and each test reads a part of it."""

import json
import re
import signal
from types import SimpleNamespace

import psutil
import pytest

from fedmoji.client.ledger import read_statement
from fedmoji.simulations.flwr_run import free_port
from tests.processes import MARKER, PATIENCE, commands, wait_for, write_messages

pytestmark = pytest.mark.slow

HELPERS, NODES, USERS = 2, 4, 400
SIZE = ("--max-phones", USERS, "--max-emoji", 10)
PLAN = ("--label", "pet", "--classes", "cat,dog", "--tasks", "trait", "--patience", PATIENCE, "--wait", PATIENCE)


class Federation:
    def __init__(self, cli, folder, start):
        self.cli, self.folder, self.start, self.port = cli, folder, start, free_port()
        self.home, self.operator = folder / "home", folder / "operator"
        self.home.mkdir()
        self.server_folder = self.operator / "server"
        cli("init", self.operator, "--port", self.port)
        self.nodes = [self.join(f"node-{number}") for number in range(NODES)]
        cards = [node / "card.json" for node in self.nodes]
        self.enrolled = cli("enrol", self.server_folder, *cards[:HELPERS]).out
        self.fingerprint = re.search(r"(?:[0-9a-f]{8}-){7}[0-9a-f]{8}", cli("roster", *cards[:HELPERS]).out)[0]
        cli("admit", self.server_folder, *cards[HELPERS:-1])

    def join(self, name):
        self.cli("join", self.server_folder / "invitation.json", "--out", self.folder / name)
        write_messages(self.folder / f"{name}.csv", USERS)
        return self.folder / name

    def server(self, name):
        return self.start(f"operator/{name}", "server", self.server_folder, env={"HOME": str(self.home)})

    def client(self, node, name=None):
        """Under another `name` it is a restart, with the fingerprint that the node remembers."""
        arguments = ("client", node, "--data", node.with_suffix(".csv"), "--share-column", "pet", *SIZE)
        arguments += () if name else ("--roster", self.fingerprint)
        return self.start(name or node.name, *arguments, env={"HOME": str(self.home)})

    def run(self, name, *options):
        return self.start(f"operator/{name}", "run", self.server_folder, *options, env={"HOME": str(self.home)})

    def balances(self):
        return [read_statement(node / "ledger.sqlite") for node in self.nodes]

    def answered(self, run):
        """How many releases of its `run`th run the first node has answered."""
        runs = read_statement(self.nodes[0] / "ledger.sqlite").runs
        return runs[run].releases if len(runs) > run else 0

    def until_answered(self, process, run, releases):
        wait_for(lambda: process.poll() is not None or self.answered(run) >= releases, "the releases")
        assert process.poll() is None, process.output

    def result(self, process, out):
        assert process.status() == 0, process.output
        return json.loads((self.operator / out / "result.json").read_text())


def come_and_go(federation, story):
    """While a run is under way, a new node is admitted, and a data node and a helper are killed and come back."""
    run = federation.run("first", *PLAN, "--rounds", 9, "--out", "first", "--transcript", "first.transcript")
    federation.until_answered(run, 0, 3)
    for killed in (HELPERS - 1, HELPERS):
        story.clients[killed].kill()
        story.clients[killed].wait()
        (federation.nodes[killed] / "running").unlink()  # or it would wait before it connects
        if killed == HELPERS:
            federation.until_answered(run, 0, federation.answered(0) + 2)
            run.send_signal(signal.SIGSTOP)  # or the run would be over before the clients have started
        story.clients[killed] = federation.client(federation.nodes[killed], f"restarted-{killed}").until("Ready")
    federation.cli("admit", federation.server_folder, federation.nodes[-1] / "card.json")
    story.clients.append(federation.client(federation.nodes[-1]).until("Ready"))
    run.send_signal(signal.SIGCONT)
    story.first, story.after_first = federation.result(run, "first"), federation.balances()
    story.first_output = run.output


def kill_the_run_and_the_server(federation, story):
    plan = (*PLAN, "--rounds", 3, "--out", federation.operator / "second", "--epsilon", 3)
    run = federation.run("second", *plan)
    federation.until_answered(run, 1, 3)
    for process in (run, story.server):
        process.kill()
        process.wait()
    story.half_written = (federation.operator / "second").exists()
    story.checkpoint = (federation.operator / "second.checkpoint").read_bytes()
    story.begun_again = federation.cli("run", federation.server_folder, *plan)
    story.resumed_otherwise = federation.cli("run", federation.server_folder, *plan[:-2], "--resume", "--epsilon", 1)
    story.server = federation.server("server-again")
    story.second = federation.result(federation.run("resumed", *plan, "--resume"), "second")
    story.after_second = federation.balances()


def end(federation, story):
    """Some clients are stopped. The other two meet an impostor, and a changed roster."""
    *stopped, fooled, surprised = story.clients
    for process in (*stopped, story.server):
        process.terminate()
    story.stopped = [(process.status(), process.output) for process in (*stopped, story.server)]

    surprised.send_signal(signal.SIGSTOP)
    federation.cli("init", federation.folder / "impostor", "--port", federation.port, "--clients", 1)
    impostor = federation.start("impostor", "server", federation.folder / "impostor" / "server")
    story.fooled = fooled.status(), fooled.output, impostor.output
    impostor.terminate()
    impostor.status()

    federation.cli("enrol", federation.server_folder, federation.folder / "stranger" / "card.json")
    federation.server("server-padded")
    surprised.send_signal(signal.SIGCONT)
    story.surprised = surprised.status(), surprised.output


@pytest.fixture(scope="module")
def story(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("federation")
    with commands(folder) as start:
        federation = Federation(cli, folder, start)
        story = SimpleNamespace(federation=federation, server=federation.server("server"))
        story.clients = [federation.client(node) for node in federation.nodes[:-1]]
        stranger = federation.client(federation.join("stranger"))
        story.greetings = [client.until("Ready").output for client in story.clients]
        story.stranger = stranger.status(), stranger.output
        family = [psutil.Process(client.pid) for client in story.clients]
        story.workers = [child for process in family for child in process.children()]
        story.listening = [
            each for process in family + story.workers for each in process.net_connections() if each.status == "LISTEN"
        ]
        story.twice = cli("client", federation.nodes[0], "--no-data")

        come_and_go(federation, story)
        kill_the_run_and_the_server(federation, story)
        greedy = federation.run("greedy", *PLAN, "--epsilon", 7, "--out", "greedy")
        story.greedy, story.after_greedy = (greedy.status(), greedy.output), federation.balances()
        typo = federation.run("typo", *PLAN[2:], "--label", "pett", "--epsilon", 2, "--out", "typo")
        story.typo, story.after_typo = (typo.status(), typo.output), federation.balances()
        story.told = story.clients[0].until("'pett', which").output
        end(federation, story)
        wait_for(lambda: not any(each.is_running() and each.status() != "zombie" for each in story.workers), "workers")
    return story


def test_the_clients_train_a_model_that_tells_the_classes_apart(story):
    assert (story.first["source"], story.first["nodes"]) == ("deployment", NODES)
    assert story.first["phones"]["value"] == pytest.approx((NODES - 1) * USERS, rel=0.1)
    assert story.first["trait"]["auc"]["value"] > 0.8


def test_each_client_shows_the_helpers_fingerprint_and_its_budget(story):
    roster = next(line for line in story.federation.enrolled.splitlines() if line.startswith("Roster"))
    assert all(roster in greeting and "never renews" in greeting for greeting in story.greetings)


def test_a_client_opens_no_port_and_works_on_its_data_in_another_process(story):
    assert story.listening == []
    assert len(story.workers) >= NODES - 1


def test_the_run_outlives_killed_clients_and_takes_in_a_latecomer(story):
    steady, _, killed, late = (balance.runs[0].releases for balance in story.after_first)
    assert (story.first["server_saw"]["lost"], story.first["server_saw"]["sums"]) == (0, steady)
    assert steady / 2 < killed < steady
    assert 0 < late < steady
    assert "missed releases" in story.first_output


def test_a_ledger_is_charged_for_what_its_node_answered(story):
    steady, _, killed, late = (balance.runs[0] for balance in story.after_first)
    assert (steady.run, steady.rho) == (story.first["run"], pytest.approx(story.first["privacy"]["rho"]))
    assert max(killed.rho, late.rho) < steady.rho
    assert [len(each.helped) for each in story.after_first] == [1] * HELPERS + [0] * (NODES - HELPERS)


def test_a_killed_run_resumes_on_a_restarted_server_and_loses_nothing(story):
    saw = story.second["server_saw"]
    assert not story.half_written
    assert (story.second["privacy"]["epsilon"], saw["lost"]) == (3, 0)
    for balance in story.after_second:
        assert (balance.runs[1].releases, balance.runs[1].rho) == (
            saw["sums"],
            pytest.approx(story.second["privacy"]["rho"]),
        )
    assert not (story.federation.operator / "second.checkpoint").exists()


def test_a_typo_fails_the_run_at_its_first_count_and_the_owner_is_told(story):
    status, output = story.typo
    assert (status, "Next to nobody has the label “pett”" in output) == (1, True)
    assert all(balance.runs[2].releases <= 2 for balance in story.after_typo)
    assert "does not share (it shares: pet)" in story.told


def test_an_unfinished_run_is_neither_paid_for_again_nor_changed(story):
    assert "go on with --resume" in story.begun_again.err
    assert "begun with another --epsilon" in story.resumed_otherwise.err


def test_run_says_why_nodes_refused_and_they_pay_nothing(story):
    status, output = story.greedy
    assert status == 1
    assert f"{NODES} of {NODES} nodes stayed out" in output
    assert "privacy budget" in output
    assert story.after_greedy == story.after_second


def test_an_unknown_key_is_turned_away(story):
    status, output = story.stranger
    assert (status, "does not know this node's key" in output, "Ready" in output) == (1, True, False)


def test_a_server_with_the_wrong_certificate_is_turned_away(story):
    status, output, impostor = story.fooled
    assert (status, "not the one in the invitation" in output, "connected" in impostor) == (1, True, False)


def test_a_changed_roster_stops_a_client(story):
    status, output = story.surprised
    assert (status, "helpers are not those of --roster" in output) == (1, True)


def test_a_node_runs_once_at_a_time(story):
    assert "another process is running this node" in story.twice.err


def test_sigterm_is_a_clean_stop(story):
    for status, output in story.stopped:
        assert (status, "Stopped." in output, "Traceback" in output) == (0, True, False)


def test_no_word_or_user_id_is_in_anything_the_operator_has(story):
    files = [path for path in story.federation.operator.rglob("*") if path.is_file()]
    assert {"server.log", "first.log", "first.transcript", "result.json"} <= {path.name for path in files}
    for content in (story.checkpoint, *(path.read_bytes() for path in files)):
        assert MARKER.encode() not in content


def test_nothing_is_written_in_the_home_folder(story):
    assert list(story.federation.home.iterdir()) == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--seed", 1], "not private from the server"),
        (["--trust", "central"], "not private from the server"),
        (["--trust", "none"], "not private from the server"),
        (["--label", "pet"], "--classes"),
        (["--resume"], "no unfinished run"),
        (["--wait", 0], "not running"),
    ],
)
def test_run_refuses_at_once_what_cannot_work(cli, tmp_path, options, cause):
    cli("init", tmp_path, "--clients", 1)
    assert cause in cli("run", tmp_path / "server", "--out", tmp_path / "out", *options).err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["client-1", "server"]


def test_a_client_with_bad_data_stops_before_it_connects(cli, tmp_path):
    cli("init", tmp_path, "--clients", 1, "--port", free_port())
    outcome = cli("client", tmp_path / "client-1", "--data", tmp_path / "absent.csv")
    assert (outcome.status, "absent.csv" in outcome.err, "server" in outcome.err) == (1, True, False)
    assert "--no-data" in cli("client", tmp_path / "client-1").err


def test_a_trial_on_a_node_that_has_no_data_and_insists_on_local_trust(cli, tmp_path):
    cli("init", tmp_path, "--clients", 1, "--port", free_port())
    with commands(tmp_path) as start:
        start("server", "server", "server").until("Ready")
        client = start("client", "client", "client-1", "--no-data", "--budget", 2, "--trust", "local")
        run = ("run", tmp_path / "server", *PLAN, "--rounds", 1, "--insist", "--epsilon", 1, "--out", tmp_path / "out")
        run += ("--delta", 1e-4)
        refused, outcome = cli(*run), cli(*run, "--trust", "local")
    assert "1 of 1 nodes stayed out" in refused.err
    assert outcome.status == 0, outcome.err
    result = json.loads((tmp_path / "out" / "result.json").read_text())
    assert (result["source"], "A trial" in outcome.out) == ("trial", True)
    # At the node's own δ, which is smaller, the same noise is a larger ε.
    cost = float(re.search(r"up to ε = (\S+), trust local, label 'pet'", client.output)[1])
    assert 1.2 < cost - 0.01 < read_statement(tmp_path / "client-1" / "ledger.sqlite").spent <= cost < 2
