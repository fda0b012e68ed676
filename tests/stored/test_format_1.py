"""All that the first release stored opens whole."""

import csv
import json
import re
import shutil
from contextlib import closing

import msgpack
import numpy as np
import onnx
import pytest
import torch
from onnx.reference import ReferenceEvaluator
from safetensors.numpy import load_file

import fedmoji as fm
from fedmoji.client.deployment.folder import NodeFolder
from fedmoji.client.ledger import Ledger, read_statement
from fedmoji.common.deployment.enrolment import NodeCard
from fedmoji.common.deployment.invitation import Invitation
from fedmoji.server import transcript
from fedmoji.server.deployment.folder import ServerFolder
from tests.outputs.folders import contents
from tests.server.report.reading import Reading

RUNS = {"run": "predict.jsonl", "linear-run": "predict-linear.jsonl"}
FIGURE = re.compile(r"\d+\.\d+")
each_run = pytest.mark.parametrize("name", RUNS)


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def said(released, name):
    return lines((released / "said" / name).read_text("utf-8"))


def chances(predictions):
    return np.array([list(each["probabilities"].values()) for each in predictions])


def assert_holds(new, old, path=()):
    if isinstance(old, dict):
        assert old.keys() <= new.keys(), path
        for key in old:
            assert_holds(new[key], old[key], (*path, key))
    elif isinstance(old, list):
        for at, pair in enumerate(zip(new, old, strict=True)):
            assert_holds(*pair, (*path, at))
    else:
        assert new == (pytest.approx(old, rel=1e-13, abs=0) if isinstance(old, float) else old), path


def loaded_whole(run):
    result = fm.load(run)
    assert_holds(json.loads(result.to_json()), json.loads((run / "result.json").read_bytes()))
    return result


@each_run
def test_every_figure_is_as_it_was_stored(released, name):
    stored = json.loads((released / name / "result.json").read_bytes())
    result = fm.load(released / name)
    assert_holds(json.loads(result.to_json()), stored | {"format": result.format})
    assert result[fm.Trait("gender")].classes == stored["classes"]
    assert set(result.to_frame()["task"]) == set(stored["settings"]["tasks"])


@pytest.mark.parametrize(
    ("settings", "without", "found"),
    [({}, ["suggest"], ["stats", "trait"]), ({"label": None, "classes": None}, ["trait", "suggest"], ["stats"])],
)
def test_a_run_of_the_default_tasks_did_not_name_them(released, tmp_path, settings, without, found):
    path = shutil.copytree(released / "run", tmp_path / "run") / "result.json"
    stored = {key: value for key, value in json.loads(path.read_bytes()).items() if key not in without}
    path.write_text(json.dumps(stored | {"settings": stored["settings"] | settings | {"tasks": None}}))
    assert list(fm.load(path.parent).findings) == found


def test_a_run_that_found_no_classes_opens_with_no_model(released, tmp_path):
    stored = json.loads((released / "linear-run" / "result.json").read_bytes())
    (tmp_path / "result.json").write_text(json.dumps(stored | {"trait": None, "classes": []}))
    result = fm.load(tmp_path)
    assert ("trait" in result, len(result.to_frame())) == (False, 0)
    assert "Two classes were not found" in result.to_html()


def test_every_table_opens_cell_for_cell(released):
    atlas, paths = fm.load(released / "run")["stats"], sorted((released / "run" / "stats").iterdir())
    assert sorted(atlas.tables) == [path.stem for path in paths]
    count = 0
    for path in paths:
        header, *rows = csv.reader(path.read_text("utf-8-sig").splitlines())
        frame, count = atlas.to_frame(path.stem), count + len(rows)
        assert list(frame.columns) == header
        for row, found in zip(rows, frame.itertuples(index=False), strict=True):
            cells = [each if isinstance(each, str) else "" if np.isnan(each) else f"{each:.10g}" for each in found]
            assert cells == row
    assert len(atlas.to_frame()) == count > 1000


@pytest.mark.parametrize("season", [None, "winter", "spring", "summer", "autumn"])
def test_the_vectors_open_and_are_exported(cli, released, tmp_path, season):
    stored = load_file(released / "run" / f"vectors{f'-{season}' * bool(season)}.safetensors")["vectors"]
    vectors = fm.load(released / "run")["stats"].embedding(season)
    np.testing.assert_array_equal(vectors.matrix, stored)
    cli("export", "vectors", "--run", released / "run", *["--season", season] * bool(season), "--out", tmp_path / "v")
    _, *rows = (line.split() for line in (tmp_path / "v").read_text("utf-8").splitlines())
    assert tuple(row[0] for row in rows) == vectors.emoji
    np.testing.assert_allclose(np.array([row[1:] for row in rows], float), stored, atol=1e-5)


@each_run
def test_the_trait_model_predicts_what_it_did_in_every_form(cli, released, tmp_path, name):
    before, phones = said(released, RUNS[name]), fm.Phones.read(released / "messages.csv")
    printed = lines(cli("predict", released / name, released / "messages.csv", "--json").out)
    assert printed == [each | {"probabilities": pytest.approx(each["probabilities"], abs=1e-6)} for each in before]

    trait, inputs = fm.load(released / name)["trait"], phones.inputs().to_numpy()
    assert cli("export", "onnx", "--run", released / name, "--out", tmp_path / "trait.onnx").status == 0
    for found in (
        trait.predict(phones),
        trait.module(torch.tensor(inputs)).softmax(1).detach(),
        ReferenceEvaluator(onnx.load(tmp_path / "trait.onnx")).run(None, {"features": inputs})[0],
    ):
        np.testing.assert_allclose(found, chances(before), atol=1e-6)


def test_suggest_and_similar_print_what_they_did(cli, released):
    replayed = cli("suggest", released / "run", "--replay", released / "messages.csv", "--json")
    assert lines(replayed.out) == said(released, "suggest.jsonl")
    assert lines(cli("similar", "😂", "--run", released / "run", "--json").out) == said(released, "similar.json")
    rows = fm.load(released / "run")["suggest"].suggest(fm.Phones.read(released / "messages.csv"))
    assert (list(rows.index), list(rows.nunique(axis=1))) == (["ana", "bo"], [5, 5])


@each_run
def test_the_report_is_drawn_again_with_the_same_findings(cli, released, tmp_path, name):
    folder = shutil.copytree(released / name, tmp_path / "run")
    before = Reading((folder / "report.html").read_text("utf-8"))
    (folder / "report.html").unlink()
    assert cli("report", folder).status == 0
    after = Reading((folder / "report.html").read_text("utf-8"))
    assert set(before.parts) <= set(after.parts)
    for part in set(before.parts) - {"top", "cost", "server", "map", "footer"}:
        assert set(FIGURE.findall(before.text(part))) <= set(FIGURE.findall(after.text(part))), part
    assert fm.load(folder).remark in after.text("top")


@each_run
def test_it_is_saved_again_and_nothing_changes(released, tmp_path, name):
    result = fm.load(released / name)
    result.save(tmp_path / "again")
    again = fm.load(tmp_path / "again")
    assert (again.to_json(), again.to_html()) == (result.to_json(), result.to_html())
    before, after = contents(released / name), contents(tmp_path / "again")
    assert before.keys() == after.keys()
    assert {path for path in before if before[path] != after[path]} <= {"result.json", "report.html"}


def test_the_ledger_holds_the_same_costs_at_a_smaller_epsilon(cli, released):
    (before,) = said(released, "budget.json")
    (now,) = lines(cli("budget", released / "trial" / "client-1", "--json").out)
    assert 0.9 * before["spent"] < now["spent"] < before.pop("spent")
    assert now["left"] > before.pop("left")
    for run, earlier in zip(now["runs"], before["runs"], strict=True):
        assert 0.9 * earlier["epsilon"] < run["epsilon"] < earlier.pop("epsilon")
    assert_holds(now, before)

    (runs,) = lines(cli("budget", released / "linear-run", "--json").out)
    assert (runs["runs"][0]["run"], runs["rho"]) == (now["runs"][0]["run"], now["runs"][0]["rho"])


@pytest.mark.parametrize(
    ("node", "limit", "trust", "runs"),
    [("trial/client-1", 8, "distributed", 2), ("trial/client-2", 12, "distributed", 2), ("study/node", 8, "local", 0)],
)
def test_a_node_keeps_its_keys_its_roster_and_its_owners_limits(released, tmp_path, node, limit, trust, runs):
    path = shutil.copytree(released / node, tmp_path / "node")
    folder, server = NodeFolder.open(path), ServerFolder.open((released / node).with_name("server"))
    assert folder.card == NodeCard.read(path / "card.json")
    assert folder.card in server.enrolment().cards
    assert folder.invitation == server.invitation == Invitation.read(server.path / "invitation.json")
    assert folder.vouched() == (server.enrolment() if "trial" in node else None), "the other took the server's word"
    before = read_statement(folder.ledger_file)
    with closing(Ledger.open(folder.ledger_file)) as ledger:
        now = ledger.statement()
    assert (now.limit, now.trust, len(now.runs)) == (limit, trust, runs)
    assert now == before == read_statement(folder.ledger_file)


def test_a_server_keeps_its_key_and_its_fingerprint_and_takes_a_new_node(cli, released, tmp_path):
    server = shutil.copytree(released / "study" / "server", tmp_path / "server")
    assert ServerFolder.open(server).tls().minimum_version.name == "TLSv1_3"
    node, roster, _ = (released / "said" / "enrol.txt").read_text().splitlines()
    listed = cli("enrol", server).out
    assert node.split()[-1] in listed
    assert roster.split()[-1] in listed
    assert cli("join", server / "invitation.json", "--out", tmp_path / "new").status == 0
    assert cli("enrol", server, tmp_path / "new" / "card.json").status == 0
    assert len(ServerFolder.open(server).enrolment().cards) == 2


def test_every_reply_of_the_transcript_opens(released):
    with (released / "transcript.msgpack").open("rb") as file:
        _, *bodies = msgpack.Unpacker(file)
    entries = [(node, *msgpack.unpackb(body)[1:]) for node, body in bodies]
    replies = list(transcript.read(released / "transcript.msgpack"))
    assert [(node, reply.kind) for node, reply in replies] == [(node, kind) for node, kind, _ in entries]
    vectors = [msgpack.unpackb(fields)["vector"] for _, kind, fields in entries if kind == "Masked"]
    assert [reply.vector for _, reply in replies if reply.kind == "Masked"] == vectors != []
