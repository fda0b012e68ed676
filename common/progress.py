"""Progress, for whoever wants to show it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console

Progress = Callable[[str, float, float], None]  # the stage, how much of it is done, and of how much


def silent(stage: str, done: float, total: float) -> None:
    """Shows nothing."""


@contextmanager
def bars() -> Iterator[Progress]:
    """A bar for each stage on standard error, or a line for each where that is no terminal."""
    console = Console(stderr=True, highlight=False)
    display = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=console,
        redirect_stdout=False,
    )
    tasks: dict[str, progress.TaskID] = {}

    def show(stage: str, done: float, total: float) -> None:
        if stage not in tasks:
            tasks[stage] = display.add_task(stage)
            if console.is_terminal:
                display.start()
            else:
                console.print(f"{stage} ...", markup=False)
        display.update(tasks[stage], completed=done, total=total)

    try:
        yield show
    finally:
        if console.is_terminal:
            display.stop()
