import errno
import re
import shlex
from itertools import count
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from fedmoji.client.readers import ReadOptions, read
from fedmoji.common import progress
from fedmoji.simulations import synthetic
from fedmoji.simulations.synthetic import tables


def test_read_back_it_gives_the_same_phones(cli, tmp_path):
    out = tmp_path / "new" / "my folder"
    outcome = cli("population", "--phones", 130, "--out", out)
    assert outcome.status == 0
    assert sorted(path.name for path in out.iterdir()) == ["messages.csv", "users.csv"]

    columns = {synthetic.LABEL: synthetic.CLASSES, synthetic.GROUP: synthetic.GROUPS}
    found = read(out / "messages.csv", ReadOptions(), users=out / "users.csv", columns=list(columns)).phones()
    expected = synthetic.generate(np.arange(130))
    assert found.ids.tolist() == expected.ids.tolist()
    assert found.histories == expected.histories
    for name, values in columns.items():
        assert found.shared[name].among(values).tolist() == expected.shared[name].among(values).tolist()

    assert "synthetic" in outcome.out
    assert f"{expected.histories.messages.sum():,}" in outcome.out
    assert str(out / "messages.csv") in shlex.split(outcome.out.splitlines()[-1])


def test_a_long_wait_has_an_estimate_off_a_terminal_too(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=count(0, 2).__next__))
    monkeypatch.setattr(tables, "rows_of", lambda indices: tables.Rows(b"", b"", 0))
    assert re.search(r"Writing synthetic phones: \d+%, about \d+ s left", cli("population", "--out", tmp_path).err)


def test_one_phone_is_enough(cli, tmp_path):
    assert cli("population", "--phones", 1, "--out", tmp_path).status == 0
    assert (
        tmp_path / "users.csv"
    ).read_text() == "user,gender,language,age,fedmoji_synthetic\nsynthetic-000000,,pt,63,\n"


def test_the_tables_stay_marked_as_synthetic(cli, tmp_path):
    cli("population", "--phones", 2, "--out", tmp_path)
    messages, users = (pd.read_csv(tmp_path / name) for name in ("messages.csv", "users.csv"))
    messages.to_parquet(tmp_path / "messages.parquet")
    for source in (tmp_path / "messages.csv", messages, tmp_path / "messages.parquet"):
        assert read(source, ReadOptions()).synthetic

    bare = messages[["user", "time", "text"]]
    reading = read(bare, ReadOptions(), users=users, columns=None)
    assert reading.synthetic
    assert list(reading.shared) == ["gender", "language", "age"]
    # The ids still say "synthetic", but they are rows. So are the keys of a JSON record.
    messages.head(3).to_json(tmp_path / "messages.jsonl", orient="records", lines=True)
    for source in (bare.assign(synthetic=True), tmp_path / "messages.jsonl"):
        assert not read(source, ReadOptions()).synthetic


@pytest.mark.parametrize("name", ["messages.csv", "users.csv"])
def test_a_file_of_ones_own_is_never_replaced(cli, tmp_path, name):
    (tmp_path / name).write_text("user,time,text\nana,2024-03-14,mine\n")
    refused = cli("population", "--phones", 2, "--out", tmp_path, "--overwrite")
    assert refused.status == 1
    assert name in refused.err
    assert [path.read_text()[-5:] for path in tmp_path.iterdir()] == ["mine\n"]


def test_earlier_tables_are_replaced_only_when_asked(cli, tmp_path):
    cli("population", "--phones", 1, "--out", tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    assert "--overwrite" in cli("population", "--phones", 2, "--out", tmp_path).err
    assert len(pd.read_csv(tmp_path / "users.csv")) == 1

    assert cli("population", "--phones", 2, "--out", tmp_path, "--overwrite").status == 0
    assert len(pd.read_csv(tmp_path / "users.csv")) == 2
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(("phones", "cause"), [(0, "at least one"), (-5, "at least one"), (10**15, "room")])
def test_an_impossible_number_is_refused(cli, tmp_path, phones, cause):
    outcome = cli("population", "--phones", phones, "--out", tmp_path / "out")
    assert outcome.status == 1
    assert cause in outcome.err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("out", "cause"), [("file", "Not a directory"), ("file/in", "Not a directory"), (".", "is a folder")]
)
def test_something_in_the_way_is_named(cli, tmp_path, out, cause):
    (tmp_path / "file").touch()
    (tmp_path / "users.csv").mkdir()
    outcome = cli("population", "--phones", 1, "--out", tmp_path / out, "--overwrite")
    assert outcome.status == 1
    assert cause in outcome.err


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failure_midway_leaves_things_as_they_were(cli, tmp_path, monkeypatch, failure):
    def fail(indices):
        if indices[0]:
            raise failure
        return tables.Rows(b"", b"half a row", 1)

    monkeypatch.setattr(tables, "rows_of", fail)
    (tmp_path / "users.csv").write_text(earlier := "user,gender\nsynthetic-000000,\n")
    outcome = cli("population", "--out", tmp_path, "--overwrite")
    assert outcome.status != 0
    assert ("No space left" in outcome.err) == isinstance(failure, OSError)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"users.csv": earlier}
