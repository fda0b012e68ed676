"""A simulation that is stopped goes on, and draws nothing twice."""

import json
import stat
from contextlib import closing
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pytest

import fedmoji as fm
from fedmoji.server.journal import Journal, checkpoint_of
from fedmoji.server.private_sum import PrivateSum
from fedmoji.simulations import simulation
from tests.killing import die, killed

TRAIT = fm.Trait("pet", rounds=2)


def people(count=120):
    pets = ["cat", "dog"] * (count // 2)
    texts = ["🐈", "🐕"] * (count // 2)
    return fm.Phones.from_frames(
        pa.table({"user": range(count), "time": ["2024-01-01"] * count, "text": texts, "pet": pets})
    )


def simulate(out, phones=None, task=TRAIT, **options):
    usual = {"epsilon": 200, "nodes": 2, "helpers": 2, "insist": True, "progress": False}
    return fm.simulate(phones or people(), task, out=out, **usual | options)


def interrupt():
    raise KeyboardInterrupt


def stopping(at, stop=interrupt, asked=None):
    """Stops once this release has been summed, and before it is kept."""
    summed = PrivateSum._summed

    def watched(self, ask, query):
        total = summed(self, ask, query)
        if asked is not None:
            asked.append(ask.request)
        return stop() if ask.request.index == at else total

    return patch.object(PrivateSum, "_summed", watched)


def stopped(out, **options):
    with stopping(2), pytest.raises(KeyboardInterrupt):
        simulate(out, **options)
    return checkpoint_of(out)


def test_after_a_kill_it_has_the_same_plan_roles_names_and_sums(tmp_path):
    def until_killed():
        with stopping(3, die):
            simulate(out)

    out, asked = tmp_path / "run", []
    killed(until_killed)
    assert stat.S_IMODE(checkpoint_of(out).stat().st_mode) == 0o600
    with closing(Journal(checkpoint_of(out))) as journal:
        plan, secret = journal.plan, journal.begun.rehearsed.secret
        kept = [journal.entry(index) for index in range(4)]
    assert [each is not None for each in kept] == [True, False, True, False]  # the second is the finding of the names

    answers, ask = [], PrivateSum.ask
    with (
        stopping(None, asked=asked),
        patch.object(PrivateSum, "ask", lambda *given: answers.append(ask(*given)) or answers[-1]),
        patch.object(simulation, "find_names", side_effect=AssertionError),
        patch.object(simulation, "Cast", wraps=simulation.Cast) as casts,
    ):
        result = simulate(out, exact=True)
    assert (asked[0].index, {each.plan for each in asked}) == (3, {plan})
    assert casts.call_args.args[1].hex() == secret
    assert all(np.array_equal(new.values, old.total) for new, old in zip(answers, kept[::2], strict=False))
    assert (result.run, sorted(result.classes)) == (plan.run.hex()[:16], ["cat", "dog"])
    assert sorted(each.name for each in tmp_path.iterdir()) == ["run", "run-exact"]
    written = b"".join(each.read_bytes() for each in tmp_path.rglob("*") if each.is_file())
    assert secret.encode() not in written
    assert bytes.fromhex(secret) not in written


def test_a_seeded_run_ends_as_if_it_had_never_stopped(tmp_path):
    phones = people()
    stopped(tmp_path / "run", phones=phones, seed=1)
    resumed, whole = (json.loads(simulate(out, phones, seed=1).to_json()) for out in (tmp_path / "run", None))
    assert (resumed["trait"], resumed["privacy"]) == (whole["trait"], whole["privacy"])


def test_other_options_are_refused_by_name_unless_it_is_to_start_anew(tmp_path):
    checkpoint = stopped(out := tmp_path / "run")
    for options, cause in (
        ({"epsilon": 100}, "another `epsilon=`"),
        ({"helpers": 3}, "another `helpers=`"),
        ({"split_seed": 1}, "another `split_seed=`"),
        ({"task": fm.Trait("pet", rounds=3)}, "another `rounds=`"),
        ({"phones": people(122)}, "other phones or other data"),
        ({"transcript": tmp_path / "transcript"}, "no `transcript=`"),
    ):
        with pytest.raises(fm.UserError, match=f"unfinished, and was begun with {cause}; give the same"):
            simulate(out, **options)
        assert checkpoint.exists()
    assert simulate(out, epsilon=100, overwrite=True).privacy.epsilon == 100
    assert not checkpoint.exists()


@pytest.mark.parametrize(("cheaper", "update"), [(2, {}), (1, {"clip_norm": 7.0})], ids=["cost", "query"])
def test_a_kept_sum_is_not_taken_for_one_that_edited_code_asks_for(tmp_path, cheaper, update):
    def edited(self, name, query, rho, ask=PrivateSum.ask):
        return ask(self, name, query.model_copy(update=update) if "clip_norm" in dict(query) else query, rho / cheaper)

    with stopping(4), pytest.raises(KeyboardInterrupt):
        simulate(tmp_path / "run", task=fm.Trait("pet", rounds=4))
    for overwrite, said in ((False, "resume it with the code that began it"), (True, "is now deleted")):
        with patch.object(PrivateSum, "ask", edited), pytest.raises(fm.UserError, match=said):
            simulate(tmp_path / "run", task=fm.Trait("pet", rounds=4), overwrite=overwrite)
        assert checkpoint_of(tmp_path / "run").exists() != overwrite


LATE = {"hours": {22, 23}}


def late(hours):
    return [hour in LATE["hours"] for hour in hours]


def at_night(history):
    return np.mean(late(history.hours))


def test_another_value_that_a_function_reads_is_other_code(tmp_path):
    task = fm.Mean(at_night, bounds=(0, 1))
    with stopping(1), pytest.raises(KeyboardInterrupt):
        simulate(tmp_path / "run", task=task)
    with patch.dict(LATE, hours={0}), pytest.raises(fm.UserError, match="begun with other code"):
        simulate(tmp_path / "run", task=task)
    assert task in simulate(tmp_path / "run", task=task)


def test_other_words_are_other_data():
    def digest(text):
        table = pa.table({"user": [1], "time": ["2024-01-01"], "text": [text]})
        return fm.Phones.from_frames(table, words="counts").digest

    assert digest("my diagnosis 🐈") == digest("my diagnosis 🐈") != digest("hot pizza 🐈")


def test_a_fault_leaves_no_checkpoint_and_a_file_of_that_name_is_left_alone(tmp_path):
    with stopping(0, lambda: 1 / 0), pytest.raises(ZeroDivisionError):
        simulate(tmp_path / "run")
    assert list(tmp_path.iterdir()) == []
    (mine := tmp_path / "run.checkpoint").write_text("mine")
    with pytest.raises(fm.UserError, match="cannot resume"):
        simulate(tmp_path / "run", overwrite=True)
    assert mine.read_text() == "mine"


def test_the_same_command_finds_its_folder_though_it_names_none(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text("user,time,text\nana,2024-01-01,😂\n", "utf-8")
    command = "simulate", "--data", "t.csv", "--stats", "popularity", "--insist"
    with stopping(1):
        assert "Repeat the same to go on" in cli(*command).err
    (checkpoint,) = (tmp_path / "runs").iterdir()
    assert "Resuming" in cli(*command).err
    assert list((tmp_path / "runs").iterdir()) == [checkpoint.with_suffix("")]
