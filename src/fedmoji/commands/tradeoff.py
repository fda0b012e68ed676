"""`fedmoji tradeoff`."""

from pathlib import Path
from typing import Annotated

import typer

from fedmoji import choices
from fedmoji.options import Options, declared_by, reading_options, taking
from fedmoji.server.settings import Scope
from fedmoji.simulations.tradeoff.grid import Grid
from fedmoji.terminal import tell

app = typer.Typer(add_completion=False)

_SYNTHETIC_SIZES = (1000, 5000)


@app.command()
@taking(
    declared_by("Data", choices.Data),
    declared_by("Tasks", choices.Choice, *choices.TASK_OPTIONS.values()),
    declared_by("Cohort", Scope, without=["insist"]),
    declared_by("Sweep", Grid, without=["insist"]),
    reading_options,
)
def tradeoff(
    options: Options,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for tradeoff.html and tradeoff.csv.")],
    target: Annotated[
        float | None, typer.Option(metavar="X", help="Also print the ε that each cohort needs for this, such as 0.7.")
    ] = None,
) -> None:
    """Show what privacy costs, over ε, trust and the number of phones. If interrupted, the same command goes on.

    A sweep over real data is itself not private.

    Example: fedmoji tradeoff --epsilons 1,4 --phones 2000 --repeats 2 --out costs
    """
    from fedmoji import recipe
    from fedmoji.simulations.tradeoff import result
    from fedmoji.simulations.tradeoff.checkpoint import path_beside
    from fedmoji.simulations.tradeoff.needs import check_target, measured
    from fedmoji.simulations.tradeoff.run import run
    from fedmoji.simulations.tradeoff.sweep import Sweep

    if target is not None:
        check_target(target)
    grid, tasks = Grid.of(options), recipe.tasks_of(recipe.with_synthetic_labels(options))
    result.check(out, grid.overwrite)
    phones = recipe.phones_of(options, tasks, (grid.sizes or _SYNTHETIC_SIZES)[-1])

    try:
        found = run(Sweep.of(options, phones=phones, tasks=tasks, out=out), may_fork=True)
    except KeyboardInterrupt:
        if (kept := path_beside(out)).exists():
            tell(f"Interrupted. The same command goes on from {kept}, which holds exact scores and is not private.")
        raise
    out = found.folder or out
    print(found)
    if target is not None and (metrics := measured(found)):
        print(f"\n{metrics[0].title} of {target:g}, with {grid.trusts[0]} trust:", *found.needs(target), sep="\n  ")
    elif target is not None:
        tell("This sweep has no metric that takes a target.")
    print(f"\nReport  {out / result.REPORT}\nTable   {out / result.TABLE}")
