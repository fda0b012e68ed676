"""Phone updates per CPU second on synthetic phones: fedmoji beside jax-privacy, pfl and stock Flower.

All train two models of two classes on the same phones, with clipping and noise; fedmoji also masks. One is the built-in
linear model. The other is a user's network of 1,400 inputs and 32 tanh units, which fedmoji gets twice: as standard
layers, and as a module of raw parameters that Opacus does not cover.
Each rival shows that, without noise, it computes fedmoji's update. Start-up is not timed, and the fastest lap counts.

The first run installs pfl and jax-privacy, whose pins conflict with ours, each in an environment of its own.

Example: python -m benchmarks.speed --json
"""

# ruff: noqa: E402

import os

# Threads that wait for work spin, which would count as CPU time. The libraries read this when they are imported.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fedmoji.common import offline

offline.switch_off()

import numpy as np

from benchmarks.speed_product import KINDS, Product
from fedmoji.common.arrays import Floats
from fedmoji.common.choices import MAX_LOCAL_STEPS
from fedmoji.common.processes import kept
from fedmoji.simulations.staging import MAX_SYNTHETIC_PHONES
from fedmoji.simulations.synthetic.study import USERS

RELEASES = {"jax-privacy": "2.0.0", "pfl": "0.6.0"}
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "fedmoji")
RIVALS_PHONES = 4000
FEWEST_PHONES = 1000
AGREEMENT = 1e-3  # of the update's norm: all compute in float32


@dataclass(frozen=True)
class Run:
    rate: float
    setting: dict[str, Any] | None = None


def main() -> None:
    options = parse()
    pythons = {
        "jax_privacy": environment("jax-privacy", options.jax_privacy_env),
        "pfl": environment("pfl", options.pfl_env),
        "flower": Path(sys.executable),
    }
    tell(f"Generating {options.phones:,} synthetic phones")
    product, rows = Product(options.phones), []
    for model in options.models:
        runs = {}
        for kind in KINDS[model]:
            tell(f"Timing fedmoji: {model}, {kind}")
            runs[kind] = [Run(rate(*product.timed(kind, steps))) for steps in options.local_steps]
        for name, python in pythons.items():
            tell(f"Timing {name}: {model}")
            runs[name] = rival(python, name, product, model, options.local_steps)
        for at, steps in enumerate(options.local_steps):
            rates = {name: round(each[at].rate, 1) for name, each in runs.items()}
            row = {"model": model, "local_steps": steps, "updates_per_cpu_second": rates}
            row |= {f"ratio_to_{name}": round(rates[KINDS[model][0]] / rates[name], 1) for name in pythons}
            rows.append(row | {"jax_privacy_setting": runs["jax_privacy"][at].setting})
    if not options.json:
        show(rows, product.trainers)
        return
    about = {"data": "synthetic", "phones": options.phones, "training_phones": product.trainers}
    print(json.dumps(rows[0] | about | RELEASES | {"flower": version("flwr"), "all": rows}))


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--json", action="store_true", help="print one line of JSON instead of tables")
    parser.add_argument(
        "--phones", type=int, default=USERS, help="fedmoji's cohort (default: %(default)s, the study's)"
    )
    parser.add_argument(
        "--local-steps", type=int, nargs="+", default=[1, 5], metavar="N", help="the first is the headline"
    )
    parser.add_argument("--models", nargs="+", choices=list(KINDS), default=list(KINDS), help="likewise")
    for package, release in RELEASES.items():
        parser.add_argument(
            f"--{package}-env",
            type=Path,
            default=CACHE / f"{package}-{release}",
            metavar="DIR",
            help=f"a virtual environment with {package}, or a new folder for one (default: %(default)s)",
        )
    options = parser.parse_args()
    if not FEWEST_PHONES <= options.phones <= MAX_SYNTHETIC_PHONES:
        parser.error(f"--phones: must be from {FEWEST_PHONES:,} to {MAX_SYNTHETIC_PHONES:,}")
    if not all(1 <= steps <= MAX_LOCAL_STEPS for steps in options.local_steps):
        parser.error(f"--local-steps: each must be from 1 to {MAX_LOCAL_STEPS}")
    return options


def environment(package: str, folder: Path) -> Path:
    """Its Python. pfl gets our release of PyTorch, so that the rivals share one."""
    python, release, flag = folder.absolute() / "bin" / "python", RELEASES[package], f"--{package}-env"
    script = f"from importlib.metadata import version as v; print(v({package!r}))" + "; v('torch')" * (package == "pfl")
    if (
        python.exists()
        and not (found := subprocess.run([python, "-c", script], capture_output=True, text=True)).returncode
    ):
        if found.stdout.strip() != release:
            sys.exit(f"{folder}: this has {package} {found.stdout.strip()}, not {release}; give {flag} a new folder")
        return python
    if folder.parent != CACHE and folder.exists():
        sys.exit(f"{folder}: no whole {package} here; give {flag} an environment with it, or a new folder")

    tell(f"Installing {package} {release} in {folder}")
    install, torch = [str(python), "-m", "pip", "install", "--quiet"], f"torch=={version('torch')}"
    try:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        # PyPI has no CPU build of PyTorch for Linux, and its default one brings gigabytes of CUDA.
        if package == "pfl" and subprocess.run([*install, torch], capture_output=True).returncode:
            from_pytorch = [*install, "--index-url", "https://download.pytorch.org/whl/cpu", torch]
            subprocess.run(from_pytorch, stdout=sys.stderr, check=True)
        subprocess.run([*install, f"{package}=={release}"], stdout=sys.stderr, check=True)
    except subprocess.CalledProcessError:
        sys.exit(f"{folder}: could not install {package} (the rivals need Python 3.11 or 3.12); see {flag}")
    return python


def rival(python: Path, name: str, product: Product, model: str, local_steps: Sequence[int]) -> list[Run]:
    """For each number of local steps."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+", errors="replace") as log:
        source, result = Path(folder, "workload.npz"), Path(folder, "result.json")
        product.workload(model, RIVALS_PHONES).save(source)
        command = [python, "-P", "-m", f"benchmarks.rivals.with_{name}", source, result, *map(str, local_steps)]
        # Naming the device spares pfl a search for one at every step, and JAX its search for a cloud's accelerators.
        variables = {
            "PYTHONPATH": str(Path(__file__).resolve().parents[1]),
            "PFL_PYTORCH_DEVICE": "cpu",
            "JAX_PLATFORMS": "cpu",
        }
        with kept(command, env=os.environ | variables | {"RAY_ADDRESS": "local"}, stdout=log, stderr=log) as process:
            process.wait()
        if not result.exists():
            log.seek(0)
            sys.exit(f"{log.read()}\n{name} gave no result; its log is above")
        runs = json.loads(result.read_text())
    for steps, run in zip(local_steps, runs, strict=True):
        for kind in KINDS[model]:
            require_same(name, np.array(run["change"]), product.change(kind, steps))
    return [Run(rate(run["phones"], run["clock"]), run.get("setting")) for run in runs]


def require_same(name: str, theirs: Floats, ours: Floats) -> None:
    gap = np.linalg.norm(theirs - ours) / np.linalg.norm(ours)
    if not gap < AGREEMENT:
        sys.exit(f"the update of {name} is {gap:.2%} off fedmoji's, so their speeds cannot be compared")


def rate(phones: int, clock: Sequence[float]) -> float:
    """Other work on the machine only ever slows a round down, even in CPU time, so the fastest one counts."""
    return phones / float(np.diff(clock).min())


def show(rows: list[dict[str, Any]], phones: int) -> None:
    print(f"Phone updates per CPU second; {phones:,} synthetic phones train in each of fedmoji's rounds.")
    for row in rows:
        print(f"\n{row['model']}, {row['local_steps']} local steps")
        for name, each in row["updates_per_cpu_second"].items():
            ratio = row.get(f"ratio_to_{name}")
            print(f"  {name:<16} {each:>10,.0f}" + (f"  fedmoji is {ratio:,} times as fast" if ratio else ""))
        print(f"  jax-privacy's best setting: {row['jax_privacy_setting']}")


def tell(stage: str) -> None:
    print(f"{stage}…", file=sys.stderr)


if __name__ == "__main__":
    main()
