"""A server and five clients as real processes. One story is played, and each test reads a part of it."""

import json
import re
import signal
from types import SimpleNamespace

import psutil
import pytest

from fedmoji.client.ledger import read_balance
from fedmoji.simulations.flwr_run import free_port
from tests.processes import MARKER, PATIENCE, commands, wait_for, write_messages

NODES, USERS = 5, 300
PLAN = ("--label", "pet", "--classes", "cat,dog", "--tasks", "trait", "--patience", PATIENCE, "--wait", PATIENCE)


class Federation:
    def __init__(self, cli, folder, start):
        self.cli, self.folder, self.start, self.port = cli, folder, start, free_port()
        self.home, self.operator = folder / "home", folder / "operator"
        self.home.mkdir()
        self.server_folder = self.operator / "server"
        cli("init", self.operator, "--port", self.port)
        self.nodes = [self.join(f"node-{number}") for number in range(NODES)]
        self.fingerprint = cli("enrol", self.server_folder, *(node / "card.json" for node in self.nodes)).out

    def join(self, name):
        self.cli("join", self.server_folder / "invitation.json", "--out", self.folder / name)
        write_messages(self.folder / f"{name}.csv", USERS)
        return self.folder / name

    def server(self, name):
        return self.start(f"operator/{name}", "server", self.server_folder, env={"HOME": str(self.home)})

    def client(self, node, name=None):
        arguments = ("client", node, "--data", node.with_suffix(".csv"), "--share-column", "pet")
        return self.start(name or node.name, *arguments, env={"HOME": str(self.home)})

    def run(self, name, *options):
        return self.start(f"operator/{name}", "run", self.server_folder, *options, env={"HOME": str(self.home)})

    def balances(self):
        return [read_balance(node / "ledger.sqlite") for node in self.nodes]

    def answered(self, run):
        """How many releases of its `run`th run the first node has opened."""
        runs = read_balance(self.nodes[0] / "ledger.sqlite").runs
        return runs[run].releases if len(runs) > run else 0

    def until_answered(self, process, run, releases):
        wait_for(lambda: process.poll() is not None or self.answered(run) >= releases, "the releases")
        assert process.poll() is None, process.output

    def result(self, process, out):
        assert process.status() == 0, process.output
        return json.loads((self.operator / out / "result.json").read_text())


def kill_a_client(federation, story):
    run = federation.run("first", *PLAN, "--rounds", 40, "--out", "first", "--transcript", "first.transcript")
    federation.until_answered(run, 0, 4)
    story.clients[-1].kill()
    story.clients[-1].wait()
    federation.until_answered(run, 0, federation.answered(0) + 3)
    # Held, or the run would be over before the client has started again.
    run.send_signal(signal.SIGSTOP)
    story.clients[-1] = federation.client(federation.nodes[-1], "restarted").until("Ready")
    run.send_signal(signal.SIGCONT)
    story.first, story.after_first = federation.result(run, "first"), federation.balances()


def kill_the_run_and_the_server(federation, story):
    plan = (*PLAN, "--rounds", 20, "--out", federation.operator / "second", "--epsilon", 3)
    run = federation.run("second", *plan)
    federation.until_answered(run, 1, 5)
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
    """Three clients are stopped. The other two meet an impostor, and a changed roster."""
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
        story.clients = [federation.client(node) for node in federation.nodes]
        stranger = federation.client(federation.join("stranger"))
        story.greetings = [client.until("Ready").output for client in story.clients]
        story.stranger = stranger.status(), stranger.output
        story.reach = [
            (process.children(), [each for each in process.net_connections() if each.status == "LISTEN"])
            for process in (psutil.Process(client.pid) for client in story.clients)
        ]
        story.twice = cli("client", federation.nodes[0], "--no-data")

        kill_a_client(federation, story)
        kill_the_run_and_the_server(federation, story)
        greedy = federation.run("greedy", *PLAN, "--epsilon", 7, "--out", "greedy")
        story.greedy, story.after_greedy = (greedy.status(), greedy.output), federation.balances()
        end(federation, story)
    return story


def test_five_clients_train_a_model_that_tells_the_classes_apart(story):
    assert (story.first["source"], story.first["nodes"]) == ("deployment", NODES)
    assert story.first["phones"]["value"] == pytest.approx(NODES * USERS, rel=0.1)
    assert story.first["trait"]["auc"]["value"] > 0.8


def test_each_client_shows_the_operators_fingerprint_and_its_budget(story):
    roster = next(line for line in story.federation.fingerprint.splitlines() if line.startswith("Roster"))
    assert all(roster in greeting and "never renews" in greeting for greeting in story.greetings)


def test_a_client_is_one_process_with_no_port(story):
    assert story.reach == [([], [])] * NODES


def test_the_run_outlives_a_killed_client_which_then_rejoins(story):
    *steady, killed = (balance.runs[0].releases for balance in story.after_first)
    assert story.first["server_saw"]["fewest_nodes"] == NODES - 1
    assert story.first["server_saw"]["lost"] == 0
    assert set(steady) == {story.first["server_saw"]["sums"]}
    assert steady[0] / 2 < killed < steady[0]


def test_the_ledgers_agree_with_the_results(story):
    results = [(result["run"], result["privacy"]["rho"]) for result in (story.first, story.second)]
    for balance in story.after_second:
        assert [(run.run.hex()[:16], run.rho) for run in balance.runs] == results


def test_a_killed_run_resumes_on_a_restarted_server_and_asks_nothing_twice(story):
    saw = story.second["server_saw"]
    assert not story.half_written
    assert story.second["privacy"]["epsilon"] == 3
    assert saw["lost"] <= 1
    assert all(saw["sums"] <= each.runs[1].releases <= saw["sums"] + saw["lost"] for each in story.after_second)
    assert not (story.federation.operator / "second.checkpoint").exists()


def test_an_unfinished_run_is_neither_paid_for_again_nor_changed(story):
    assert "go on with --resume" in story.begun_again.err
    assert "begun with another --epsilon" in story.resumed_otherwise.err


def test_run_says_why_nodes_refused_and_they_pay_nothing(story):
    status, output = story.greedy
    assert status == 1
    assert "5 of 5 nodes refused" in output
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
    assert (status, "roster has changed" in output) == (1, True)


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
        run = ("run", tmp_path / "server", *PLAN, "--rounds", 1, "--epsilon", 1, "--out", tmp_path / "out")
        run += ("--delta", 1e-4)
        refused, outcome = cli(*run), cli(*run, "--trust", "local")
    assert "1 of 1 nodes refused" in refused.err
    assert outcome.status == 0, outcome.err
    result = json.loads((tmp_path / "out" / "result.json").read_text())
    assert (result["source"], "A trial" in outcome.out) == ("trial", True)
    # At the node's own δ, which is smaller, the same noise is a larger ε.
    cost, spent = re.search(r"ε = (\S+), trust local, label 'pet'. Budget now: ε = (\S+) spent", client.output).groups()
    assert 1.2 < float(cost) == float(spent) < 2
