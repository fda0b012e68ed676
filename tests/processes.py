"""Real `fedmoji` processes on loopback, for the tests of Flower's engines."""

import contextlib
import os
import random
import subprocess
import sys
import time

from fedmoji.common import offline

# Only ever reached by a test that is failing, however loaded the machine.
PATIENCE = 600
MARKER = "zebrafish"
FEDMOJI = (sys.executable, "-P", "-m", "fedmoji")


def write_messages(path, users):
    """Cat people and dog people, whom emoji tell apart. Every word, user id and unshared value holds `MARKER`."""
    draw, rows = random.Random(path.name), ["user,time,text,pet,faith"]
    for user in range(users):
        pet, own = (("cat", "🐱🐟🧶"), ("dog", "🐶🦴🎾"))[user % 2]
        for day, emoji in enumerate(draw.choices(own * 2 + "😂👍", k=8), start=1):
            rows.append(f"{MARKER}-{path.stem}-{user},2024-03-{day:02}T12:00,{MARKER} {emoji},{pet},{MARKER}")
    path.write_text("\n".join(rows), encoding="utf-8")
    return path


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return found


class Command(subprocess.Popen):
    """`fedmoji ARGUMENTS...`, with all its output in the file `log`."""

    def __init__(self, log, *arguments, env=(), program=FEDMOJI):
        self.log = log
        with log.open("wb") as file:
            super().__init__(
                [*program, *map(str, arguments)],
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                cwd=log.parent,
                env={**os.environ, **offline.SWITCHES, **dict(env)},
            )

    @property
    def output(self):
        return self.log.read_text(errors="replace")

    def until(self, words, times=1):
        wait_for(lambda: self.poll() is not None or self.output.count(words) >= times, repr(words))
        assert self.output.count(words) >= times, self.output
        return self

    def status(self):
        return self.wait(PATIENCE)


@contextlib.contextmanager
def commands(folder):
    """Yields `start(name, *arguments)`. Whatever still runs at the end is killed."""
    started = []

    def start(name, *arguments, **options):
        started.append(Command(folder / f"{name}.log", *arguments, **options))
        return started[-1]

    try:
        yield start
    finally:
        for command in started:
            command.kill()
            command.wait()
