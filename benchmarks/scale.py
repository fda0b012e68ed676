"""Time and memory of `fedmoji simulate`, from start to report, for several numbers of synthetic phones.

Options after `--` go to `fedmoji simulate`. Memory is that of the largest single process, which on the default
engine is the whole run.

Example: python -m benchmarks.scale 13442 134419 1000000 -- --tasks trait
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cost:
    phones: int
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: int


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("phones", type=int, nargs="+", help="the sizes of the runs")
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each run instead of a table")
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    options, passed = parser.parse_args(sys.argv[1:split]), sys.argv[split + 1 :]

    if not options.json:
        print("| Synthetic phones | CPU s | Wall s | Peak MB | CPU µs a further phone | kB a further phone |")
        print("| --- " * 6 + "|", flush=True)
    before = None
    for phones in sorted(set(options.phones)):
        cost = measure(phones, passed)
        print(json.dumps(asdict(cost)) if options.json else row(cost, before), flush=True)
        before = cost


def measure(phones: int, passed: list[str]) -> Cost:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+", errors="replace") as log:
        command = [sys.executable, "-P", "-m", "fedmoji", "simulate", "--phones", str(phones)]
        started = time.monotonic()
        with subprocess.Popen([*command, "--out", Path(folder, "run"), *passed], stdout=log, stderr=log) as child:
            _, status, usage = os.wait4(child.pid, 0)
        seconds = time.monotonic() - started
        if status:
            log.seek(0)
            sys.exit(f"{log.read()}\nthe run of {phones:,} phones ended with {os.waitstatus_to_exitcode(status)}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(phones, round(usage.ru_utime + usage.ru_stime, 1), round(seconds, 1), round(peak / 1e6))


def row(cost: Cost, before: Cost | None) -> str:
    """The last two cells leave the fixed costs out: they stay level as long as the growth is linear."""
    cells = [f"{value:,}" for value in asdict(cost).values()] + ["", ""]
    if before:
        more = cost.phones - before.phones
        cells[-2] = f"{(cost.cpu_seconds - before.cpu_seconds) * 1e6 / more:,.0f}"
        cells[-1] = f"{(cost.peak_megabytes - before.peak_megabytes) * 1e3 / more:,.1f}"
    return "| " + " | ".join(cells) + " |"


if __name__ == "__main__":
    main()
