"""CPU seconds, clock seconds and peak memory of every command and every public Python call.

Each runs in a new process, so start-up is included, with Python's bytecode compiled as after an installation, and with
no variable that limits threads. Most run on a usual input and on one ten times as large. CPU time includes a command's
own processes, and memory is that of the largest of them. A cell is blank where the other checkout lacks the work.

DATA is a folder with congress/messages.parquet, users.csv and full_text_2020.parquet, whose texts fill the large
tables. Without it, the rows that need it are left out.

Example: python -m benchmarks.commands ../before --data DATA --only 'budget|plan' --sizes usual
"""

import argparse
import compileall
import os
import re
import shlex
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import count, cycle, islice
from multiprocessing import get_context
from pathlib import Path
from string import Formatter

ROOT = Path(__file__).resolve().parents[1]
UNSET = re.compile(r".*_NUM_THREADS|PYTHONDONTWRITEBYTECODE|PYTHONPYCACHEPREFIX")
LACKING = re.compile(r"No such (command|option)|module 'fedmoji' has no attribute|No module named 'fedmoji\.")
SAID = ("see you at eight", "haha 😂😂", "ok 👍", "on my way", "miss you ❤️", "did you eat?", "🎉", "so tired 😴 today")


@dataclass(frozen=True)
class Cost:
    cpu: float
    clock: float
    megabytes: float


class Failed(Exception):
    """With all that the process said."""


class Process:
    def __init__(self, checkout: "Checkout", arguments: list[str]) -> None:
        self._log, self._start = tempfile.TemporaryFile("w+", errors="replace"), time.monotonic()  # noqa: SIM115
        self.child = subprocess.Popen(
            [sys.executable, "-P", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
            cwd=checkout.folder,
            env=checkout.environment,
        )
        self._limit = threading.Timer(checkout.timeout, self.child.terminate)
        self._limit.start()

    def cost(self, refuses: bool = False, stop: bool = False) -> Cost:
        """Waits for its end."""
        if stop:
            self.child.terminate()
        _, status, usage = os.wait4(self.child.pid, 0)
        clock, self.child.returncode = time.monotonic() - self._start, os.waitstatus_to_exitcode(status)
        self._limit.cancel()
        self._log.seek(0)
        said = self._log.read()
        if LACKING.search(said) or (bool(status) != refuses and not stop):
            raise Failed(said)
        return Cost(
            usage.ru_utime + usage.ru_stime, clock, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        )

    def close(self) -> None:
        self._limit.cancel()
        self.child.terminate()
        self.child.wait()
        self._log.close()


@dataclass
class Checkout:
    """Runs work with one checkout's code. A name in braces stands for an input, which is made when first needed."""

    root: Path
    folder: Path
    inputs: Path  # shared by the checkouts
    data: Path | None
    timeout: float
    _made: dict[tuple[str, int], object] = field(default_factory=dict)
    _names: Iterator[int] = field(default_factory=count)

    @property
    def environment(self) -> dict[str, str]:
        source = self.root / "src" if (self.root / "src").is_dir() else self.root
        return {name: value for name, value in os.environ.items() if not UNSET.fullmatch(name)} | {
            "PYTHONPATH": str(source)
        }

    @contextmanager
    def started(self, work: str, size: int = 0) -> Iterator[Process]:
        """`work` is a command line, or Python after ">>> "."""
        names = {name for _, name, _, _ in Formatter().parse(work) if name}
        values = {name: self.input(name, size) for name in names}
        if work.startswith(">>> "):
            quoted = {name: value if isinstance(value, int) else repr(str(value)) for name, value in values.items()}
            arguments = ["-c", f"import fedmoji as fm\n{work[4:].format(**quoted)}"]
        else:
            arguments = ["-m", "fedmoji", *(word.format(**values) for word in shlex.split(work))]
        process = Process(self, arguments)
        try:
            yield process
        finally:
            process.close()

    def cost(self, work: str, size: int = 0, refuses: bool = False) -> Cost:
        with self.started(work, size) as process:
            return process.cost(refuses)

    def new(self) -> Path:
        return self.folder / f"out-{next(self._names)}"

    def input(self, name: str, size: int) -> object:
        plain = {"size": size, "fifth": size // 5, "congress": self.data and self.data / "congress"}
        if name in plain:
            return plain[name]
        if name == "out":
            return self.new()
        if name in WRITTEN:
            if not (path := self.inputs / f"{size}.{name}").exists():
                # In a process of its own, since Linux hands the peak memory of this one on to each child.
                with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                    pool.submit(WRITTEN[name], path, size, self.data).result()
            return path
        work = MADE[name]
        return self.once(name, size * ("{size}" in work), lambda: self._output_of(work, size))

    def once(self, name: str, size: int, make: Callable[[], object]) -> object:
        if (name, size) not in self._made:
            self._made[name, size] = make()
        return self._made[name, size]

    def _output_of(self, work: str, size: int) -> Path:
        self.cost(work.replace("{out}", shlex.quote(str(out := self.new()))), size)
        return out


def write_chat(path: Path, messages: int, data: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for number, text in enumerate(islice(cycle(SAID), messages)):
            at = datetime(2020, 1, 13) + timedelta(minutes=17 * number)
            file.write(f"{at:%d/%m/%Y, %H:%M} - {'Bo' if number % 3 else 'Ana'}: {text}\n")


def write_table(path: Path, rows: int, data: Path) -> None:
    """The texts are numbered, since a reader gains from texts that repeat, and real ones seldom do."""
    import pyarrow.parquet as pq

    from benchmarks import reading

    texts = pq.read_table(data / "congress" / "full_text_2020.parquet")["text"].drop_null().to_pylist()
    numbered = [f"{text[-reading.CHARACTERS :]} {at}" for at, text in enumerate(islice(cycle(texts), 10**6))]
    (reading.write_csv if path.suffix == ".csv" else reading.write_parquet)(path, numbered, rows)


WRITTEN = {"chat": write_chat, "csv": write_table, "parquet": write_table}
MADE = {
    "run": "simulate --phones 2000 --tasks stats,trait,suggest --out {out}",
    "people": "population --phones {size} --out {out}",
    "trial": "init {out} --clients 3",
    "study": "init {out}",
    "node": "join {study}/server/invitation.json --out {out}",
}


@contextmanager
def federation(checkout: Checkout, *hosts: str, size: int = 0) -> Iterator[tuple[str, list[Process]]]:
    """A trial on loopback, with a node for each of `hosts`: the server's folder, and the processes, its own first."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port, trial = free.getsockname()[1], shlex.quote(str(checkout.new()))
    checkout.cost(f"init {trial} --clients {len(hosts)} --port {port}")
    works = [f"server {trial}/server", *(f"client {trial}/client-{at} {each}" for at, each in enumerate(hosts, 1))]
    with ExitStack() as stack:
        yield f"{trial}/server", [stack.enter_context(checkout.started(work, size)) for work in works]


def on_nodes(checkout: Checkout, phones: int, in_python: bool = False) -> dict[str, Cost]:
    """The server and the node are measured from their start until the run has ended."""
    checkout.input("people", phones)
    with federation(checkout, "--data {people}/messages.csv", "--no-data", size=phones) as (folder, processes):
        call = f">>> fm.connect({shlex.split(folder)[0]!r}).run(fm.Atlas())"
        run = checkout.cost(call if in_python else f"run {folder} --out {{out}}")
        return {"run": run, "client": processes[1].cost(stop=True), "server": processes[0].cost(stop=True)}


def with_a_volunteer(checkout: Checkout, messages: int) -> dict[str, Cost]:
    tickets, home = checkout.new(), shlex.quote(str(checkout.new()))
    checkout.cost("invite --help")
    with federation(checkout, "--no-data") as (folder, _):
        checkout.cost(f"invite {folder} --count 1 --out {shlex.quote(str(tickets))}")
        own = f"{shlex.quote(str(next(tickets.glob('*.json'))))} --data {{chat}} --me Ana --home {home}"
        with checkout.started(f"run {folder} --visits 1 --volunteers 1 --insist --out {{out}}") as run:
            time.sleep(10)  # for the study to open, which is not the volunteer's time
            costs = {"contribute": checkout.cost(f"contribute {own} --yes", messages)}
            run.cost()
        return costs | {"results": checkout.cost(f"results {own} --out {{out}}.html", messages)}


@dataclass(frozen=True)
class Row:
    name: str
    work: str | Callable[[Checkout, int], dict[str, Cost]]  # a function gives the costs of several rows, by name
    usual: int = 0  # 0 where there is no input to make larger
    unit: str = ""
    refuses: bool = False
    formerly: str = ""  # the same work, for a checkout without this

    @property
    def needs_data(self) -> bool:
        return bool(re.search(r"\{(congress|csv|parquet)\}", str(self.work)))

    def cost(self, checkout: Checkout, size: int) -> Cost:
        if not isinstance(work := self.work, str):
            return checkout.once(repr(work), size, lambda: work(checkout, size))[self.name]  # type: ignore[index]
        try:
            return checkout.cost(work, size, self.refuses)
        except Failed as failure:
            if not (self.formerly and LACKING.search(str(failure))):
                raise
        return checkout.cost(self.formerly, size)


def connected(checkout: Checkout, phones: int) -> dict[str, Cost]:
    checkout.cost(">>> fm.connect")
    return {"fm.connect().run": on_nodes(checkout, phones, in_python=True)["run"]}


PHONES, CHAT = (20_000, "phones"), (10_000, "messages")
TASKS = "[fm.Atlas('gender', group='language'), fm.Trait('gender', group='language')]"
READ = ">>> from pathlib import Path; from client.readers import *; read(Path({%s}), ReadOptions()).phones()"
CONGRESS = "--data {congress}/messages.parquet --users {congress}/users.csv --label party"
ROWS = [
    Row("--help", "--help"),
    Row("refusing a bad option", "simulate --epsilon -1", refuses=True),
    Row("budget", "budget {trial}/client-1"),
    Row("plan", "plan --phones {size}", *PHONES),
    Row("predict", "predict {run} {chat} --me Ana", *CHAT),
    Row("simulate", "simulate --phones {size}", *PHONES),
    Row("simulate: Congress, three tasks", f"simulate {CONGRESS} --tasks stats,trait,suggest"),
    Row("simulate --tasks suggest", "simulate --phones {size} --tasks suggest", *PHONES),
    Row("simulate --tasks trait", "simulate --phones {size} --tasks trait", 100_000, "phones"),
    Row("tradeoff", "tradeoff --phones {fifth},{size} --out {out}", 5000, "phones"),
    Row("fm.Phones.read: CSV", ">>> fm.Phones.read({csv})", 10**6, "rows", formerly=READ % "csv"),
    Row("fm.Phones.read: Parquet", ">>> fm.Phones.read({parquet})", 10**6, "rows", formerly=READ % "parquet"),
    Row("audit", "audit --trials {size}", 10_000, "trials"),
    Row("population", "population --phones {size} --out {out}", 1000, "phones"),
    Row("report", "report {run}"),
    Row("inspect", "inspect {chat} --me Ana", *CHAT),
    Row("suggest", "suggest {run} --data {chat} --me Ana", *CHAT),
    Row("suggest --replay", "suggest {run} --replay {chat} --me Ana", *CHAT),
    Row("similar", "similar 😂"),
    Row("sense", "sense 'could you feed the cat 🙏'"),
    Row("export vectors", "export vectors --out {out}.txt"),
    Row("export onnx", "export onnx --run {run} --out {out}.onnx"),
    Row("init", "init {out}"),
    Row("join", "join {study}/server/invitation.json --out {out}"),
    Row("enrol", "enrol {study}/server {node}/card.json"),
    Row("admit", "admit {trial}/server"),
    Row("roster", "roster {node}/card.json"),
    Row("invite", "invite {trial}/server --count {size} --out {out}", 500, "tickets"),
    Row("status", "status {trial}/server"),
    *(Row(name, on_nodes, 100, "phones") for name in ("run", "server", "client")),
    *(Row(name, with_a_volunteer, *CHAT) for name in ("contribute", "results")),
    Row("fm.Phones.synthetic", ">>> fm.Phones.synthetic({size})", *PHONES),
    Row(
        "fm.Phones.from_frames",
        ">>> import pandas; fm.Phones.from_frames(pandas.read_parquet({parquet}))",
        10**6,
        "rows",
    ),
    Row("fm.Phones.inputs", ">>> fm.Phones.synthetic({size}).inputs()", 2000, "phones"),
    Row("fm.simulate", f">>> fm.simulate(fm.Phones.synthetic({{size}}), {TASKS})", *PHONES),
    Row("fm.forecast", f">>> fm.forecast({TASKS}, {{size}})", *PHONES),
    Row("fm.tradeoff", f">>> fm.tradeoff(fm.Phones.synthetic({{size}}), {TASKS})", 5000, "phones"),
    Row("fm.audit", ">>> fm.audit(trials={size})", 10_000, "trials"),
    Row("fm.connect().run", connected, 100, "phones"),
    Row("fm.flower_apps", ">>> fm.flower_apps(print)"),
    Row("fm.load", ">>> fm.load({run})"),
    Row("Result.save", ">>> fm.load({run}).save({out})"),
    Row("Result.to_frame", ">>> fm.load({run}).to_frame()"),
    Row("Result.charts", ">>> fm.load({run}).charts().save({out})"),
    Row("TraitResult.predict", ">>> fm.load({run})['trait'].predict(fm.Phones.synthetic({size}))", *PHONES),
    Row("TraitResult.to_onnx", ">>> fm.load({run})['trait'].to_onnx({out})"),
    Row("KeyboardResult.suggest", ">>> fm.load({run})['suggest'].suggest(fm.Phones.synthetic({size}))", 200, "phones"),
    Row("KeyboardResult.to_onnx", ">>> fm.load({run})['suggest'].to_onnx({out})"),
]


def cells(row: Row, checkout: Checkout, size: int) -> list[str]:
    try:
        cost = row.cost(checkout, size)
    except Failed as failure:
        if checkout.root != ROOT and LACKING.search(str(failure)):
            return ["", "", ""]
        print(f"{row.name} failed in {checkout.root}:\n{str(failure)[-2000:]}", file=sys.stderr)
        return ["failed", "", ""]
    return [f"{seconds:,.{2 if seconds < 10 else 1}f}" for seconds in (cost.cpu, cost.clock)] + [
        f"{cost.megabytes:,.0f}"
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("before", type=Path, nargs="?", help="another checkout, which runs in this same environment")
    parser.add_argument("--data", type=lambda given: Path(given).resolve(), help="the folder with the Congress data")
    parser.add_argument("--only", default=".*", metavar="REGEX", help="the rows whose whole name matches")
    parser.add_argument("--sizes", choices=("usual", "large", "both"), default="both")
    parser.add_argument("--timeout", type=float, default=3600, metavar="SECONDS", help="for one process")
    parser.add_argument("--list", action="store_true", help="name the rows, and run nothing")
    options = parser.parse_args()
    rows = [row for row in ROWS if re.fullmatch(options.only, row.name)]
    if options.list:
        print(*(row.name for row in rows), sep="\n")
        return
    if options.before and not (options.before / "pyproject.toml").exists():
        parser.error(f"{options.before} is no checkout")
    factors = {"usual": (1,), "large": (10,), "both": (1, 10)}[options.sizes]

    with tempfile.TemporaryDirectory() as scratch:
        checkouts, header = [], ["Work", "Input"]
        for root in filter(None, (ROOT, options.before and options.before.resolve())):
            for package in ("client", "common", "server", "simulations", "fedmoji", "src"):
                compileall.compile_dir(root / package, quiet=2)
            folder = Path(tempfile.mkdtemp(dir=scratch))
            header += [f"{'Before: ' * bool(checkouts)}{each}" for each in ("CPU s", "Clock s", "Peak MB")]
            checkouts.append(Checkout(root, folder, Path(scratch), options.data, options.timeout))
        print("| " + " | ".join(header) + " |\n" + "| --- " * len(header) + "|", flush=True)
        for row in (row for row in rows if options.data or not row.needs_data):
            for size in (row.usual * factor for factor in factors if row.usual or factor == 1):
                line = [row.name, f"{size:,} {row.unit}" * bool(size)]
                line += (cell for checkout in checkouts for cell in cells(row, checkout, size))
                print("| " + " | ".join(line) + " |", flush=True)


if __name__ == "__main__":
    main()
