import pytest

from fedmoji.common.errors import UserError
from fedmoji.common.files import atomic_file, atomic_folder
from fedmoji.server import run_folder


def test_a_failed_write_leaves_the_old_output_and_nothing_else(tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "kept").write_text("old")

    def fail(atomic, target, name):
        with atomic(target) as partial:
            (partial / name).write_text("new")
            raise KeyboardInterrupt

    for attempt in [(atomic_folder, tmp_path / "run", "kept"), (atomic_file, tmp_path / "run" / "kept", "")]:
        with pytest.raises(KeyboardInterrupt):
            fail(*attempt)
    assert [path.name for path in tmp_path.rglob("*")] == ["run", "kept"]
    assert (tmp_path / "run" / "kept").read_text() == "old"


def test_overwrite_never_replaces_a_folder_of_other_things(tmp_path):
    (tmp_path / "result.json").write_text('{"name": "a Telegram chat"}')
    with pytest.raises(UserError, match="other files"):
        run_folder.check(tmp_path, overwrite=True)
