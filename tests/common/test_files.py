import os

import pytest

from fedmoji.common.errors import UserError
from fedmoji.common.files import atomic_file, write_folder
from fedmoji.server import run_folder


def test_a_failed_write_leaves_the_old_output_and_nothing_else(tmp_path, monkeypatch):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "kept").write_text("old")

    def interrupt(descriptor):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_folder(tmp_path / "run", {"kept": b"new"}, lambda folder: ["kept"])
    with pytest.raises(KeyboardInterrupt), atomic_file(tmp_path / "run" / "kept") as draft:
        draft.write_text("new")
    assert [path.name for path in tmp_path.rglob("*")] == ["run", "kept"]
    assert (tmp_path / "run" / "kept").read_text() == "old"


def test_overwrite_never_replaces_a_folder_of_other_things(tmp_path):
    (tmp_path / "result.json").write_text('{"name": "a Telegram chat"}')
    with pytest.raises(UserError, match="other files"):
        run_folder.check(tmp_path, overwrite=True)
