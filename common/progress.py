"""Progress and notes, for the person running a command: on standard error, or in a notebook."""

import html
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

Progress = Callable[[str, float, float], None]  # the stage, how much of it is done, and of how much

# How a note is worded for its reader. The command line names flags in it.
wording: ContextVar[Callable[[str], str]] = ContextVar("wording", default=str)
_REDRAW = 0.1  # seconds


def silent(stage: str, done: float, total: float) -> None:
    """Shows nothing."""


def tell(note: str) -> None:
    print(wording.get()(note), file=sys.stderr)


@dataclass(frozen=True)
class Display:
    progress: Progress = silent
    tell: Callable[[str], None] = tell


@contextmanager
def display(wanted: bool | Progress = True) -> Iterator[Display]:
    """A bar for each stage, or a line for each where that is no terminal."""
    from rich.console import Console  # most commands only tell

    console = Console(stderr=True, highlight=False)
    if wanted is not True:
        yield Display(wanted or silent)
    elif console.is_jupyter:
        with _in_notebook() as show:
            yield Display(show)
    else:
        with _in_terminal(console) as show:
            yield Display(show)


@contextmanager
def _in_terminal(console: "Console") -> Iterator[Progress]:
    from rich import progress

    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=console,
        redirect_stdout=False,
    )
    tasks: dict[str, progress.TaskID] = {}

    def show(stage: str, done: float, total: float) -> None:
        if stage not in tasks:
            tasks[stage] = bars.add_task(stage)
            if console.is_terminal:
                bars.start()
            else:
                console.print(f"{stage} ...", markup=False)
        bars.update(tasks[stage], completed=done, total=total)

    try:
        yield show
    finally:
        if console.is_terminal:
            bars.stop()


@contextmanager
def _in_notebook() -> Iterator[Progress]:
    """Plain HTML, which needs no widget extension. It is cleared at the end, so a saved notebook has only results."""
    from IPython.display import DisplayHandle

    handle, shown, drawn = DisplayHandle(), "", 0.0
    handle.display({"text/plain": ""}, raw=True)

    def show(stage: str, done: float, total: float) -> None:
        nonlocal shown, drawn
        if stage != shown or time.monotonic() > drawn + _REDRAW:
            shown, drawn = stage, time.monotonic()
            bar = f'<progress value="{done:g}" max="{total:g}"></progress> {html.escape(stage)}'
            handle.update({"text/html": bar, "text/plain": stage}, raw=True)

    try:
        yield show
    finally:
        handle.update({"text/html": "", "text/plain": ""}, raw=True)
