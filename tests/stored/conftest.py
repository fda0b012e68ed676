import shutil

import pytest

import fedmoji as fm


@pytest.fixture(scope="session")
def runs(released, tmp_path_factory):
    """By format, a run with every built-in task."""
    present = tmp_path_factory.mktemp("present") / "run"
    fm.load(released / "run").save(present)
    return {1: released / "run", 2: present}


@pytest.fixture(params=[1, 2], ids=["format 1", "format 2"])
def run(request, runs, tmp_path):
    """A copy to change."""
    return shutil.copytree(runs[request.param], tmp_path / "run")
