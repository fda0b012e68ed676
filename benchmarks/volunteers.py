"""A study of one visit through the real server, its helpers and `fedmoji run`, all as processes on loopback.

    python -m benchmarks.volunteers [--volunteers 10000] [--helpers 3]

Each volunteer makes a TLS connection and the three calls of `fedmoji contribute`, with masks and seals of their own. To
save time they do not wait for their reply time, and share the histories of 200 synthetic phones. Last comes the command
itself, on a synthetic chat of 100,000 own messages.
"""

import argparse
import json
import random
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import psutil

from fedmoji.client.ledger import Ledger
from fedmoji.client.reporter import Reporter
from fedmoji.client.volunteer.line import Line
from fedmoji.client.volunteer.visit import look, take_part
from fedmoji.client.work import Direct, Work
from fedmoji.common.arrays import Words
from fedmoji.common.capacity import Capacity
from fedmoji.common.deployment.visiting import Ticket
from fedmoji.simulations import synthetic
from fedmoji.simulations.flwr_run import free_port
from tests.processes import FEDMOJI, commands, wait_for

HISTORIES, MESSAGES, AT_ONCE = 200, 100_000, 2
PLAN = ("--label", synthetic.LABEL, "--classes", ",".join(synthetic.CLASSES), "--visits", 1)


class Remembering(Direct):
    """Works out its answer to a release once."""

    answered: tuple[object, Words] | None = None

    def begin(self) -> Callable[[Work], Words]:
        def summed(work: Work) -> Words:
            if not self.answered or self.answered[0] != work.role:
                self.answered = work.role, Direct.begin(self)(work)
            return self.answered[1]

        return summed


def volunteer(ticket: Path, phone: Direct) -> None:
    with Line(Ticket.read(ticket)) as line, closing(Ledger.in_memory()) as ledger:
        study = look(line, ledger)
        take_part(line, Reporter(study.helpers.roster, ledger, phone), study.notice.plan, lambda note: None)


def write_chat(path: Path) -> Path:
    chance, start = random.Random(0), datetime(2020, 1, 13)
    with path.open("w", encoding="utf-8") as file:
        for at in range(2 * MESSAGES):
            emoji = "".join(chance.choices("😂🎉😭🔥🙏👍🥰😅", k=chance.choice([0, 0, 0, 1, 3])))
            when, who = start + timedelta(minutes=10 * at), "AB"[at % 2]
            file.write(f"{when:%d/%m/%Y, %H:%M} - {who}: a synthetic message of some words {emoji}\n")
    return path


def cpu(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


def peak(process: psutil.Process) -> float:
    """In MB, on Linux."""
    return int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--volunteers", type=int, default=10_000)
    parser.add_argument("--helpers", type=int, default=3)
    options = parser.parse_args()
    (people,), count = synthetic.batches(HISTORIES), options.volunteers
    phones = [Remembering([people.take(np.array([at]))], {}, Capacity(phones=1, emoji=1)) for at in range(HISTORIES)]

    with tempfile.TemporaryDirectory() as name, commands(folder := Path(name)) as start:
        start("init", "init", "study", "--clients", options.helpers, "--port", free_port()).wait()
        start("invite", "invite", "study/server", "--count", count, "--out", "tickets").wait()
        server = psutil.Process(start("server", "server", "study/server").until("Ready").pid)
        helpers = [start(f"h{at}", "client", f"study/client-{at + 1}", "--no-data") for at in range(options.helpers)]
        run = start("run", "run", "study/server", *PLAN, "--volunteers", count, "--out", "out")
        run.until("Waiting for volunteers")
        parties = {"server": server, "run": psutil.Process(run.pid), "a helper": psutil.Process(helpers[0].pid)}
        *tickets, last = sorted((folder / "tickets").iterdir())
        trainers, busy = round(0.8 * count), 0.0

        def send(first: int, end: int) -> None:
            nonlocal busy
            before = cpu(server)
            with ThreadPoolExecutor(AT_ONCE) as pool:
                list(pool.map(lambda at: volunteer(tickets[at], phones[at % HISTORIES]), range(first, end)))
            busy += cpu(server) - before
            print(f"After {end:,} volunteers, peak MB: " + ", ".join(f"{k} {peak(v):.0f}" for k, v in parties.items()))

        send(0, count // 10)
        send(count // 10, trainers)
        inbox, closed = (folder / "study/server/volunteers.sqlite").stat().st_size, time.monotonic()
        spent = {name: cpu(each) for name, each in parties.items()}
        volunteer(tickets[trainers], phones[0])
        print(f"The first sum, of {trainers:,} reports in {inbox / 1e6:,.0f} MB: {time.monotonic() - closed:.1f} s")
        print("  CPU s: " + ", ".join(f"{name} {cpu(each) - spent[name]:.1f}" for name, each in parties.items()))
        send(trainers + 1, count - 1)

        chat, before = write_chat(folder / "chat.txt"), resource.getrusage(resource.RUSAGE_CHILDREN)
        started, arguments = time.monotonic(), ["contribute", last, "--data", chat, "--me", "A", "--yes", "--home"]
        with subprocess.Popen([*FEDMOJI, *arguments, folder / "home"], stdout=subprocess.DEVNULL) as command:
            memory = 0.0
            while command.poll() is None:
                try:
                    memory = peak(psutil.Process(command.pid))
                except (IndexError, psutil.Error):
                    break
                time.sleep(0.02)
        used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])
        print(f"`contribute`: {(closed := time.monotonic()) - started:.1f} s, {used:.1f} CPU s, {memory:.0f} MB")
        wait_for(lambda: run.poll() is not None, "the run")
        print(f"The second sum and the report: {time.monotonic() - closed:.1f} s")
        result = json.loads((folder / "out/result.json").read_text())

    saw = result["server_saw"]
    print(f"Accepted a CPU second of the server: {(count - 2) / busy:.0f}")
    print(f"Nodes in the result, with the helpers: {result['nodes']:,}. Rejected {saw['rejected']}, lost {saw['lost']}")
    print(f"Values in the two sums: {saw['values']:,}. Phones, with noise: {result['phones']['value']:,.0f}")


if __name__ == "__main__":
    main()
