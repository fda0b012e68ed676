import csv
import json
import math
import random
from itertools import chain

import dp_accounting
import pytest

from fedmoji.common import protocol
from fedmoji.common.protocol import Ask
from fedmoji.server import private_sum, transcript
from fedmoji.simulations import simulation
from fedmoji.simulations.nodes import Cast

LIKES = {"cats": "🐱🐟🧶", "dogs": "🐶🦴🎾", "birds": "🐦🌿🪶"}
MARKERS = ["zqxmarker", "uidmarker", "onlylabel", "onlygroup", "1987-06"]


def write_tables(folder, people=600, outsider=True):
    draw, messages, users = random.Random(0), [], []
    for person in range(people):
        pet = list(LIKES)[person % 3]
        users.append((f"uidmarker{person}", pet, "north" if person % 2 else "south"))
        for day in range(1, 9):
            emoji = draw.choice(LIKES[pet] + "😂") if day % 2 else ""
            messages.append((f"uidmarker{person}", f"2024-{day:02}-15T12:00:00", f"zqxmarker {emoji}"))
    if outsider:
        users.insert(5, ("uidmarker-outsider", "onlylabel", "onlygroup"))
        messages.insert(0, ("uidmarker-outsider", "1987-06-05T04:03:02", "zqxmarker 🦄"))
    folder.mkdir(exist_ok=True)
    for name, header, rows in (("messages", "user time text", messages), ("users", "user pet region", users)):
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header.split(), *rows])
    return ["--data", folder / "messages.csv", "--users", folder / "users.csv", "--label", "pet"]


def result_of(folder):
    return json.loads((folder / "result.json").read_text())


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return write_tables(tmp_path_factory.mktemp("table"))


@pytest.fixture(scope="module")
def run(cli, table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("main")
    extras = ["--group", "region", "--exact", "--transcript", folder / "transcript", "--rounds", 8]
    outcome = cli("simulate", *table, *extras, "--out", folder / "run")
    assert outcome.status == 0, outcome.err
    return folder


def test_a_run_finds_the_classes_and_learns_them(run):
    result, exact = result_of(run / "run"), result_of(run / "run-exact")
    assert (result["trait"]["classes"], result["groups"]) == (["birds", "cats", "dogs"], ["north", "south"])
    assert exact["trait"]["accuracy"]["value"] > 0.9
    assert result["trait"]["accuracy"]["value"] > 0.65
    assert exact["phones"]["value"] == 601 != result["phones"]["value"]
    assert result["stats"]["emoji_message_rate"]["all"]["value"] == pytest.approx(0.5, abs=0.15)
    assert "Not for publication" in exact["remark"]


def test_the_listed_releases_add_up_to_the_epsilon_claimed(run):
    privacy = result_of(run / "run")["privacy"]
    accountant = dp_accounting.pld.PLDAccountant(value_discretization_interval=1e-3)
    for release in privacy["releases"]:
        accountant.compose(dp_accounting.GaussianDpEvent(release["noise_multiplier"]), release["count"])
    assert sum(release["rho"] for release in privacy["releases"]) == pytest.approx(privacy["rho"])
    assert accountant.get_epsilon(privacy["delta"] - privacy["delta_names"]) == pytest.approx(4, abs=0.005)
    assert (privacy["epsilon"], privacy["delta"], privacy["seeded"]) == (4, 1e-6, False)
    assert privacy["epsilon_replace"] == pytest.approx(8.9, abs=0.05)


def test_every_sum_in_the_transcript_is_paid_for(run):
    privacy = result_of(run / "run")["privacy"]
    paid = [
        each
        for each in privacy["releases"] + privacy["releases_of_other_role"]
        if not each["name"].startswith(("finding", "testing"))
    ]
    vectors = [reply for _, reply in transcript.read(run / "transcript") if reply.kind == "Report"]
    assert len(vectors) == 5 * sum(each["count"] for each in paid if each["name"] != "unspent")


def test_no_word_id_or_unique_value_reaches_the_server(run):
    files = [run / "transcript", *(path for path in (run / "run").rglob("*") if path.is_file())]
    assert {"result.json", "report.html", "trait.safetensors"} <= {path.name for path in files}
    for path in files:
        for marker in MARKERS:
            assert marker.encode() not in path.read_bytes(), (path.name, marker)


def test_deleting_a_user_changes_what_is_asked_only_through_paid_releases(cli, tmp_path, monkeypatch):
    """The second run is given the first one's paid answers. All else that it does must then be the same."""
    aggregate, find_names, handle = private_sum.aggregate, simulation.find_names, Cast.handle
    paid, asked = {}, []

    def listen(cast, partition, node, body):
        if partition == 0 and isinstance(message := protocol.decode(body), Ask):
            request = message.request
            asked[-1].append((request.model_dump(exclude={"plan"}), request.plan.model_dump(exclude={"run", "roster"})))
        return handle(cast, partition, node, body)

    def total(link, request, *rest):
        return paid.setdefault(request.index, aggregate(link, request, *rest))

    monkeypatch.setattr(Cast, "handle", listen)
    monkeypatch.setattr(private_sum, "aggregate", total)
    monkeypatch.setattr(simulation, "find_names", lambda *given: paid.setdefault(given[2], find_names(*given)))
    results = []
    for outsider in (True, False):
        asked.append([])
        options = write_tables(tmp_path / str(outsider), 300, outsider)
        options += ["--group", "region", "--trust", "local", "--epsilon", 30, "--rounds", 2, "--seed", 1]
        assert cli("simulate", *options, "--out", tmp_path / f"run-{outsider}").status == 0
        results.append(result_of(tmp_path / f"run-{outsider}") | {"run": None})
    assert len(asked[0]) > 5
    assert asked[0] == asked[1]
    assert results[0] == results[1]


def test_predict_applies_the_model_on_the_phone(cli, run, tmp_path):
    (tmp_path / "mine.csv").write_text(
        "user,time,text\n007,2024-01-01,🐶 🦴\nNA,2024-01-01,🧶🐱\nquiet,2024-01-01,hi\n"
    )
    outcome = cli("predict", run / "run", tmp_path / "mine.csv", "--json")
    lines = {line["user"]: line for line in map(json.loads, outcome.out.splitlines())}
    assert (lines["007"]["label"], lines["NA"]["label"]) == ("dogs", "cats")
    assert sum(lines["quiet"]["probabilities"].values()) == pytest.approx(1)
    assert "quiet: no emoji to go on" in cli("predict", run / "run", tmp_path / "mine.csv").out
    assert "no trait model here" in cli("predict", tmp_path, tmp_path / "mine.csv").err


QUICK = ["--tasks", "trait", "--classes", "cats,dogs", "--rounds", 2]


def test_runs_add_up(cli, run, table, tmp_path):
    cli("simulate", *table, *QUICK, "--out", tmp_path / "second")
    total = json.loads(cli("budget", run / "run", tmp_path / "second", run / "run" / ".." / "run", "--json").out)
    assert (total["spent"], len(total["runs"])) == (pytest.approx(5.95, abs=0.05), 2)
    assert "not private" in cli("budget", run / "run", run / "run-exact").err


def test_a_seed_repeats_a_run_and_marks_it_and_a_split_seed_does_neither(cli, table, tmp_path):
    def twice(*options):
        for name in "ab":
            outcome = cli("simulate", *table, *QUICK, *options, "--exact", "--out", tmp_path / name, "--overwrite")
        return outcome.out, *(result_of(tmp_path / name) for name in ("a", "b", "a-exact", "b-exact"))

    shown, first, second, _, _ = twice("--seed", 3)
    assert first["trait"] == second["trait"]
    assert first["privacy"]["seeded"]
    assert "Not private" in first["remark"]
    assert first["remark"] in shown
    assert b"Not private" in (tmp_path / "a" / "trait.safetensors").read_bytes()

    _, first, second, first_exact, second_exact = twice("--split-seed", 3)
    assert first["phones"] != second["phones"]
    assert first["privacy"]["publishable"]
    assert first_exact["trait"]["evaluators"] == second_exact["trait"]["evaluators"]


def test_without_noise_the_figures_are_exact_and_claim_no_epsilon(cli, table, tmp_path):
    cli("simulate", *table, *QUICK, "--group", "region", "--trust", "none", "--exact", "--out", tmp_path / "run")
    result, exact = result_of(tmp_path / "run"), result_of(tmp_path / "run-exact")
    assert result["privacy"]["epsilon"] is None
    assert "Not private" in result["remark"]
    for figure in ("accuracy", "precision", "by_activity", "by_group"):
        assert result["trait"][figure] == exact["trait"][figure]
    assert result["trait"]["auc"]["low"] <= exact["trait"]["auc"]["value"] <= result["trait"]["auc"]["high"]


def test_most_nodes_may_drop_out_and_the_terminal_says_so(cli, table, tmp_path):
    outcome = cli("simulate", *table, *QUICK, "--nodes", 10, "--dropout", 0.7, "--out", tmp_path / "a")
    saw = result_of(tmp_path / "a")["server_saw"]
    assert (saw["fewest_nodes"], saw["missed"], saw["lost"]) == (3, 7 * saw["sums"], 0)
    assert f"missed releases, {saw['missed']} reports in all" in outcome.out


def test_the_terminal_says_when_epsilon_protects_next_to_nothing(cli, table, tmp_path):
    assert "next to nothing" in cli("simulate", *table, *QUICK, "--epsilon", 50, "--out", tmp_path / "a").out


def test_a_colluding_helper_weakens_epsilon_by_its_share_of_the_noise(run):
    privacy = result_of(run / "run")["privacy"]
    expected = dp_accounting.get_epsilon_gaussian(math.sqrt(3 / 4 / (2 * privacy["rho"])), 9e-7)
    assert privacy["epsilon_colluding"] == pytest.approx(expected, abs=0.005)


def test_a_run_too_small_to_learn_anything_says_so(cli, tmp_path):
    options = write_tables(tmp_path, people=6)
    outcome = cli(
        "simulate",
        *options,
        "--classes",
        "cats,dogs",
        "--epsilon",
        0.5,
        "--seed",
        2,
        "--insist",
        "--out",
        tmp_path / "a",
    )
    result = result_of(tmp_path / "a")
    assert "too small" in outcome.out
    assert (result["phones"], result["trait"]["accuracy"], result["trait"]["auc"]) == (None, None, None)
    assert not any(result["stats"]["emoji_share"]["all"].values())

    outcome = cli("simulate", *options, "--tasks", "trait", "--insist", "--out", tmp_path / "b")
    privacy = result_of(tmp_path / "b")["privacy"]
    assert "Name the classes with --classes" in outcome.out
    assert sum(release["rho"] for release in privacy["releases"]) == pytest.approx(privacy["rho"])


def test_the_synthetic_population_is_called_synthetic(cli, tmp_path):
    outcome = cli(
        "simulate", "--phones", 200, "--tasks", "trait", "--rounds", 1, "--holdout", 0, "--out", tmp_path / "a"
    )
    assert outcome.out.startswith("Synthetic data")
    assert "No phones were held out" in outcome.out
    for name in ("a", "a-exact"):
        assert "Synthetic data" in (tmp_path / name / "report.html").read_text()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--epsilon", 0], "--epsilon"),
        (["--epsilon", "nan"], "--epsilon"),
        (["--delta", 0.5], "--delta"),
        (["--classes", "cats"], "--classes"),
        (["--classes", "cats, Cats"], "twice"),
        (["--groups", "a,b"], "--group"),
        (["--label", "colour"], "colour"),
        (["--label", "text"], "text"),
        (["--tasks", "guess"], "choose from"),
        (["--trust", "me"], "distributed"),
        (["--period", "2024-13:2025"], "FROM:TO"),
        (["--period", "2025:2024"], "after"),
        (["--holdout", 1], "--holdout"),
        (["--nodes", 0], "--nodes"),
        (["--phones", 10], "--phones"),
        (["--out", "{}/messages.csv/run"], "cannot write"),
        (["--out", "{}"], "other files"),
        (["--data", "{}/absent.csv"], "absent.csv"),
        (["--data", "{}/empty.csv"], "empty.csv"),
        (["--data", "{}/no-time.csv"], "time"),
        (["--data", "{}/bad-time.csv"], "line 2"),
        (["--users", "{}/twice.csv"], "twice.csv"),
    ],
    ids=str,
)
def test_bad_input_gets_one_message_before_any_work(cli, tmp_path, options, cause):
    table = write_tables(tmp_path, people=3)
    (tmp_path / "empty.csv").touch()
    (tmp_path / "no-time.csv").write_text("user,text\na,hi\n")
    (tmp_path / "bad-time.csv").write_text("user,time,text\na,at teatime,hi\n")
    (tmp_path / "twice.csv").write_text("user,pet\nuidmarker0,cats\nuidmarker0,dogs\n")
    given = [*table, "--out", tmp_path / "run", *(str(each).format(tmp_path) for each in options)]
    outcome = cli("simulate", *chain(*dict(zip(given[::2], given[1::2], strict=True)).items()))
    assert outcome.status
    assert outcome.err.startswith("fedmoji: ")
    assert cause in outcome.err
    assert (outcome.out, outcome.err.count("\n"), (tmp_path / "run").exists()) == ("", 0, False)


def test_a_run_folder_is_not_overwritten_unasked(cli, run, table):
    before = (run / "run" / "result.json").read_bytes()
    assert "--overwrite" in cli("simulate", *table, "--out", run / "run").err
    assert (run / "run" / "result.json").read_bytes() == before


def test_an_option_that_no_task_takes_is_named(cli):
    outcome = cli("plan", "--phones", 500, "--tasks", "stats", "--hidden", 8, "--stats", "sentiment")
    assert (outcome.status, outcome.err) == (0, "--hidden has no effect, since no task in --tasks takes it.\n")
