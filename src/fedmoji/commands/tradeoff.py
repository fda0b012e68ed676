"""`fedmoji tradeoff`."""

import sys
import textwrap
from pathlib import Path
from typing import Annotated

import typer

from fedmoji.options import DATA, Options, Overwrite, cohort_options, option, taking, task_options
from fedmoji.terminal import tell

app = typer.Typer(add_completion=False)


def sweep_options(
    epsilons: Annotated[str | None, option("Sweep", "A,B", "Each is the ε of a whole run.", "0.5,1,2,4,8")] = None,
    trust: Annotated[
        str | None,
        option("Sweep", "A,B", "A run without privacy is always made too.", "distributed,central,local"),
    ] = None,
    phones: Annotated[
        str | None, option("Sweep", "N,M", "The cohorts' sizes.", "1000,5000; with --data, a fifth and all")
    ] = None,
    repeats: Annotated[int | None, option("Sweep", "N", "Runs of each, with a new split and new noise.", "3")] = None,
    delta: Annotated[float | None, option("Sweep", "D", "δ for each run.", "1e-6")] = None,
    split_seed: Annotated[int | None, option("Sweep", "S", "Fix who is held out. Never the noise.")] = None,
) -> None:
    """What is varied."""


@app.command()
@taking(sweep_options, *DATA, cohort_options, task_options)
def tradeoff(
    options: Options,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for tradeoff.html and tradeoff.csv.")],
    overwrite: Overwrite = False,
) -> None:
    """Show what privacy costs, over ε, trust and the number of phones. If interrupted, the same command goes on.

    A sweep over real data is itself not private.

    Example: fedmoji tradeoff --epsilons 1,4 --phones 2000 --repeats 2 --out costs
    """
    from fedmoji.common.progress import bars
    from fedmoji.simulations.tradeoff.advice import advice
    from fedmoji.simulations.tradeoff.checkpoint import path_beside
    from fedmoji.simulations.tradeoff.run import REPORT, TABLE, run
    from fedmoji.simulations.tradeoff.sweep import Sweep

    sweep = Sweep.of(**options)
    try:
        with bars() as progress:
            results = run(sweep, out, overwrite, progress, tell)
    except KeyboardInterrupt:
        if (kept := path_beside(out)).exists():
            print(
                f"Interrupted. The same command goes on from {kept}, which holds exact scores and is not private.",
                file=sys.stderr,
            )
        raise
    for paragraph in (results.remark, *advice(results)):
        print(textwrap.fill(paragraph, 100), end="\n\n")
    print(f"Report  {out / REPORT}\nTable   {out / TABLE}")
