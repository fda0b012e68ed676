from types import SimpleNamespace

import numpy as np
import pytest

import fedmoji as fm
from fedmoji.server import run
from fedmoji.server.deployment import grid, launch
from fedmoji.simulations import synthetic
from tests.federation import Federation


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    """The working folder, alone in its parent."""
    (folder := tmp_path / "here").mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def meanwhile(monkeypatch):
    """Has something happen once, in the middle of the next run."""
    survey, waiting = run.survey, []

    def interrupted(*arguments):
        while waiting:
            waiting.pop()()
        return survey(*arguments)

    monkeypatch.setattr(run, "survey", interrupted)
    return waiting.append


@pytest.fixture
def server(monkeypatch, tmp_path_factory):
    """Any name then stands for a running server, whose nodes are in this process."""
    federation = Federation.of(2, hosted=[synthetic.generate(np.arange(at, 20, 2)) for at in range(2)])
    folder = SimpleNamespace(
        enrolment=lambda: federation,
        admitted=list,
        invitation=SimpleNamespace(trial=False),
        control=None,
        path=tmp_path_factory.mktemp("server"),
    )
    monkeypatch.setattr(launch.ServerFolder, "open", lambda path: folder)
    monkeypatch.setattr(grid, "run_on", lambda control, app, wait: federation.grid().serve(app))
    return "server"


@pytest.fixture(params=["simulate", "run"])
def command(request, cli, server):
    """A short run of the trait model, with further options."""
    start = ("simulate", "--phones", 20) if request.param == "simulate" else ("run", server)
    task = ("--tasks", "trait", "--label", "gender", "--classes", "female,male", "--rounds", 1, "--insist")
    return lambda *options: cli(*start, *task, *options)


@pytest.fixture(scope="session")
def result(released):
    return fm.load(released / "run")
