"""Phone updates per CPU second on synthetic phones: fedmoji beside pfl and beside stock Flower.

All three train the same network (1,400 inputs, 32 hidden units) on the same phones, with clipping and noise; fedmoji
also masks. Each rival first shows that, without noise, it computes fedmoji's update. Start-up is not timed, and a
figure is that of the fastest of ten rounds. The rivals go one phone at a time, so they are timed on fewer phones.

The first run installs pfl, whose pins conflict with ours, in an environment of its own.

Example: python benchmarks/speed.py --json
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
import time
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fedmoji.common import offline

offline.switch_off()

import numpy as np
from rivals import batched
from rivals.workload import CHECKED, ROUNDS, Workload
from speed_product import HIDDEN, INPUTS, Product

from fedmoji.common.arrays import Floats
from fedmoji.common.processes import kept
from fedmoji.common.queries.trait import MAX_LOCAL_STEPS
from fedmoji.simulations.populations import MAX_SYNTHETIC_PHONES
from fedmoji.simulations.synthetic.study import USERS

PFL = "0.6.0"
PFL_HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "fedmoji", f"pfl-{PFL}")
RIVALS_PHONES = 4000
FEWEST_PHONES = 1000
AGREEMENT = 1e-3  # of the update's norm: the rivals compute in float32


def main() -> None:
    options = parse()
    pfl_python = pfl_environment(options.pfl_env)
    tell(f"Generating {options.phones:,} synthetic phones")
    product = Product.of(options.phones)
    workload = product.workload(RIVALS_PHONES)

    tell("Timing pfl")
    pfl = rival(pfl_python, "pfl", product, workload, options.local_steps)
    tell("Timing fedmoji")
    fedmoji = [rate(product.phones, product.clock(steps)) for steps in options.local_steps]
    kernels = kernel_rates(product, workload)
    tell("Timing Flower")
    flower = rival(Path(sys.executable), "flower", product, workload, options.local_steps)

    rows = [
        {
            "local_steps": steps,
            "updates_per_cpu_second": {"fedmoji": round(ours), "pfl": round(by_pfl), "flower": round(by_flower, 1)},
            "ratio_to_pfl": round(ours / by_pfl, 1),
            "ratio_to_flower": round(ours / by_flower, 1),
        }
        for steps, ours, by_pfl, by_flower in zip(options.local_steps, fedmoji, pfl, flower, strict=True)
    ]
    if not options.json:
        show(rows, kernels, product.phones)
        return
    about = {"data": "synthetic", "phones": options.phones, "training_phones": product.phones}
    about |= {"inputs": INPUTS, "hidden": HIDDEN, "pfl": PFL, "flower": version("flwr")}
    print(json.dumps(rows[0] | about | {"by_local_steps": rows, "kernels_at_one_step": kernels}))


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--json", action="store_true", help="print one line of JSON instead of tables")
    parser.add_argument(
        "--phones", type=int, default=USERS, help="fedmoji's cohort (default: %(default)s, the study's)"
    )
    parser.add_argument(
        "--local-steps", type=int, nargs="+", default=[1, 5, 20], metavar="N", help="the first is the headline"
    )
    parser.add_argument(
        "--pfl-env",
        type=Path,
        default=PFL_HOME,
        metavar="DIR",
        help="a virtual environment with pfl, or a new folder for one (default: %(default)s)",
    )
    options = parser.parse_args()
    if not FEWEST_PHONES <= options.phones <= MAX_SYNTHETIC_PHONES:
        parser.error(f"--phones: must be from {FEWEST_PHONES:,} to {MAX_SYNTHETIC_PHONES:,}")
    if not all(1 <= steps <= MAX_LOCAL_STEPS for steps in options.local_steps):
        parser.error(f"--local-steps: each must be from 1 to {MAX_LOCAL_STEPS}")
    return options


def pfl_environment(folder: Path) -> Path:
    """Its Python. It gets our release of PyTorch, so that the two rivals share one."""
    python = folder.absolute() / "bin" / "python"
    ask = [str(python), "-c", "import importlib.metadata as m; print(m.version('pfl')); m.version('torch')"]
    if python.exists() and not (found := subprocess.run(ask, capture_output=True, text=True)).returncode:
        if found.stdout.strip() != PFL:
            sys.exit(f"{folder}: this has pfl {found.stdout.strip()}, not {PFL}; give --pfl-env a new folder")
        return python
    if folder != PFL_HOME and folder.exists():
        sys.exit(f"{folder}: no pfl and PyTorch here; give --pfl-env an environment with both, or a new folder")

    tell(f"Installing pfl {PFL} in {folder}")
    install, torch = [str(python), "-m", "pip", "install", "--quiet"], f"torch=={version('torch')}"
    try:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        # PyPI has no CPU build of PyTorch for Linux, and its default one brings gigabytes of CUDA.
        if subprocess.run([*install, torch], capture_output=True).returncode:
            from_pytorch = [*install, "--index-url", "https://download.pytorch.org/whl/cpu", torch]
            subprocess.run(from_pytorch, stdout=sys.stderr, check=True)
        subprocess.run([*install, f"pfl=={PFL}"], stdout=sys.stderr, check=True)
    except subprocess.CalledProcessError:
        sys.exit(f"{folder}: could not install {torch} and pfl (it needs Python 3.10 to 3.12); see --pfl-env")
    return python


def rival(python: Path, name: str, product: Product, workload: Workload, local_steps: Sequence[int]) -> list[float]:
    """Its rate for each number of local steps."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+", errors="replace") as log:
        source, result = Path(folder, "workload.npz"), Path(folder, "result.json")
        workload.save(source)
        command = [python, "-P", "-m", f"rivals.with_{name}", source, result, *map(str, local_steps)]
        # Naming the device spares pfl a search for one at every step.
        variables = {"PYTHONPATH": str(Path(__file__).resolve().parent), "PFL_PYTORCH_DEVICE": "cpu"}
        with kept(command, env=os.environ | variables | {"RAY_ADDRESS": "local"}, stdout=log, stderr=log) as process:
            process.wait()
        if not result.exists():
            log.seek(0)
            sys.exit(f"{log.read()}\n{name} gave no result; its log is above")
        runs = json.loads(result.read_text())
    for steps, run in zip(local_steps, runs, strict=True):
        require_same(name, np.array(run["change"]), product.change(steps))
    return [rate(run["phones"], run["clock"]) for run in runs]


def kernel_rates(product: Product, workload: Workload) -> dict[str, int]:
    """Training, clipping and summing alone, with one idea added at a time."""

    def timed(phones: int, work: Callable[[], object]) -> int:
        clock = []
        for _ in range(1 + ROUNDS):
            work()
            clock.append(time.process_time())
        return round(rate(phones, clock))

    for kernel in (batched.dense, batched.factored):
        require_same(f"the {kernel.__name__} kernel", kernel(workload, CHECKED).numpy(), product.change(1))
    phones = len(workload.labels)
    return {
        "batched": timed(phones, lambda: batched.dense(workload, phones)),
        "one_example": timed(phones, lambda: batched.factored(workload, phones)),
        "sparse": timed(len(product.trainers[0]), product.kernel()),
    }


def require_same(name: str, theirs: Floats, ours: Floats) -> None:
    gap = np.linalg.norm(theirs - ours) / np.linalg.norm(ours)
    if not gap < AGREEMENT:
        sys.exit(f"the update of {name} is {gap:.2%} off fedmoji's, so their speeds cannot be compared")


def rate(phones: int, clock: Sequence[float]) -> float:
    """Other work on the machine only ever slows a round down, even in CPU time, so the fastest one counts."""
    return phones / float(np.diff(clock).min())


def show(rows: list[dict[str, Any]], kernels: dict[str, int], phones: int) -> None:
    print(f"Phone updates per CPU second; {phones:,} synthetic phones train in each of fedmoji's rounds.\n")
    print("| Kernel alone, one local step | Updates |\n| --- | --- |")
    print(f"| Batched, each phone's gradient formed (float32) | {kernels['batched']:,} |")
    print(f"| One example a phone: no gradient formed (float32) | {kernels['one_example']:,} |")
    print(f"| Sparse inputs too: fedmoji's kernel (float64) | {kernels['sparse']:,} |\n")
    print("| Local steps | fedmoji | pfl | Flower | ratio_to_pfl | ratio_to_flower |\n" + "| --- " * 6 + "|")
    for row in rows:
        rates = row["updates_per_cpu_second"].values()
        cells = (row["local_steps"], *rates, row["ratio_to_pfl"], row["ratio_to_flower"])
        print("| " + " | ".join(f"{cell:,.0f}" for cell in cells) + " |")


def tell(stage: str) -> None:
    print(f"{stage}…", file=sys.stderr)


if __name__ == "__main__":
    main()
