"""Progress and notes, for the person running a command: on standard error, or in a notebook."""

import html
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

Progress = Callable[[str, float, float], None]  # the stage, how much of it is done, and of how much; 0 begins it anew

# How a note is worded for its reader. The command line names flags in it.
wording: ContextVar[Callable[[str], str]] = ContextVar("wording", default=str)
_REDRAW, _SLOW = 0.1, 2.0  # seconds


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
    """A bar for each stage, or lines where that is no terminal."""
    if wanted is not True:
        yield Display(wanted or silent)
        return
    if (sys.stderr.isatty() or "ipykernel" in sys.modules) and find_spec("rich"):  # a volunteer's wheel has no Rich
        from rich.console import Console

        console = Console(stderr=True, highlight=False)
        with _in_notebook() if console.is_jupyter else _in_terminal(console) as show:
            yield Display(show)
    else:
        yield Display(_Lines().show)


@contextmanager
def if_slow(wanted: bool | Progress = True) -> Iterator[Progress]:
    """For work that is most often over at once, and then shows nothing."""
    if wanted is not True:
        yield wanted or silent
        return
    start, shown = time.monotonic(), list[Display]()
    with ExitStack() as stack:

        def show(stage: str, done: float, total: float) -> None:
            if not shown and time.monotonic() > start + _SLOW / 2 and done < total:
                shown.append(stack.enter_context(display()))
            if shown:
                shown[0].progress(stage, done, total)

        yield show


@dataclass
class _Pace:
    """Of one stage, from its first report."""

    start: float
    first: float  # what was done by then

    def left(self, done: float, total: float) -> str | None:
        """None while there is nothing to go by, and at the end."""
        if not self.first < done < total:
            return None
        seconds = math.ceil((time.monotonic() - self.start) * (total - done) / (done - self.first))
        return f"about {seconds} s left" if seconds < 100 else f"about {round(seconds / 60):,} min left"


class _Lines:
    """Names each stage, and gives the time left of one that lasts: soon, and then ever more seldom."""

    def __init__(self) -> None:
        self._paces: dict[str, _Pace] = {}
        self._due: dict[str, float] = {}

    def show(self, stage: str, done: float, total: float) -> None:
        now = time.monotonic()
        if stage not in self._paces:
            print(f"{stage} ...", file=sys.stderr)
        if stage not in self._paces or not done:
            self._paces[stage], self._due[stage] = _Pace(now, done), now + (_SLOW / 2 if done else _SLOW)
        elif now > self._due[stage] and (left := self._paces[stage].left(done, total)):
            self._due[stage] = now + min(max(now - self._paces[stage].start, 5), 60)
            print(f"{stage}: {math.floor(100 * done / total)}%, {left}", file=sys.stderr)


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
            tasks[stage] = bars.add_task(stage, completed=int(done))
            bars.start()
        elif not done:
            bars.reset(tasks[stage])
        bars.update(tasks[stage], completed=done, total=total)

    try:
        yield show
    finally:
        bars.stop()


@contextmanager
def _in_notebook() -> Iterator[Progress]:
    """Plain HTML, which needs no widget extension. It is cleared at the end, so a saved notebook has only results."""
    from IPython.display import DisplayHandle

    handle, shown, drawn = DisplayHandle(), "", 0.0
    handle.display({"text/plain": ""}, raw=True)
    paces: dict[str, _Pace] = {}

    def show(stage: str, done: float, total: float) -> None:
        nonlocal shown, drawn
        if stage not in paces or not done:
            paces[stage] = _Pace(time.monotonic(), done)
        pace = paces[stage]
        if stage != shown or time.monotonic() > drawn + _REDRAW:
            shown, drawn = stage, time.monotonic()
            said = ", ".join(filter(None, [stage, pace.left(done, total) if drawn > pace.start + _SLOW / 2 else None]))
            bar = f'<progress value="{done:g}" max="{total:g}"></progress> {html.escape(said)}'
            handle.update({"text/html": bar, "text/plain": said}, raw=True)

    try:
        yield show
    finally:
        handle.update({"text/html": "", "text/plain": ""}, raw=True)
