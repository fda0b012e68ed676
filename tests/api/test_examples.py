"""The examples and the manual's code, as a user would run them."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
from hatchling.builders.wheel import WheelBuilder
from nbclient import NotebookClient

from tests.manual import blocks
from tests.processes import PATIENCE, commands

ROOT = Path(__file__).parents[2]


def test_the_tutorial_runs_from_a_wheel_beside_a_users_own_client_and_server(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site := tmp_path / "site")
    assert {path.name.partition("-")[0] for path in site.iterdir()} == {"fedmoji"}
    assert (site / "fedmoji" / "py.typed").exists()

    (work := tmp_path / "work" / "common").mkdir(parents=True)
    for name in ("client.py", "server.py", "common/__init__.py", "simulations.py"):
        (work.parent / name).write_text("raise SystemExit('a file of the user was imported')")
    (work.parent / "study.py").write_text("\n".join([*blocks("docs/tutorial.md", "python"), "print(fm.__file__)"]))

    def output(*arguments):
        environment = os.environ | {"PYTHONPATH": str(site)}
        done = subprocess.run(
            [sys.executable, *arguments], cwd=work.parent, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    shown = output("study.py")
    assert str(site) in shown
    assert "ε = 4" in output("-m", "fedmoji", "budget", "second")


def test_the_notebook_runs_and_shows_charts_tables_and_no_stale_progress(tmp_path):
    notebook = nbformat.read(ROOT / "examples" / "first-study.ipynb", 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    client = NotebookClient(notebook, timeout=PATIENCE, resources={"metadata": {"path": str(tmp_path)}})
    client.execute(env=os.environ | {"IPYTHONDIR": str(tmp_path / "ipython")})
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    html = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    assert all(part in html for part in ("<table", "<figure", "Synthetic data"))
    assert "<progress" not in html
    assert [output for output in outputs if output.output_type == "stream"] == []
    assert (tmp_path / "first-study" / "report.html").exists()


@pytest.mark.slow
def test_the_flower_app_trains_its_own_network_and_prints_its_metrics(tmp_path):
    folder = shutil.copytree(ROOT / "examples" / "flower-app", tmp_path / "app")
    options = ("--run-config", "phones=1500 epsilon=100.0 rounds=2 hidden=4")
    options += ("--federation-config", "num-supernodes=2 client-resources-num-cpus=1 init-args-num-cpus=1")
    with commands(folder) as start:
        run = start("run", *options, program=(sys.executable, "-m", "fedmoji.simulations.flwr_run"))
        assert run.status() == 0, run.output
    assert "Synthetic data" in run.output
    assert float(re.search(r"trait +auc +([\d.]+)", run.output)[1]) > 0.6
