"""`fedmoji simulate`."""

from dataclasses import replace

import typer

from fedmoji import choices
from fedmoji.options import Options, declared_by, reading_options, taking
from fedmoji.server.settings import Privacy, Scope
from fedmoji.simulations.staging import Staging
from fedmoji.terminal import show_result

app = typer.Typer(add_completion=False)


@app.command()
@taking(
    declared_by("Data", choices.Data, choices.Size),
    declared_by("Privacy", Privacy),
    declared_by("Tasks", choices.Written, choices.Choice, *choices.TASK_OPTIONS.values()),
    declared_by("Cohort", Scope),
    declared_by("Simulation and output", Staging),
    reading_options,
)
def simulate(options: Options) -> None:
    """Run a whole federation on this machine: train, count, and report what it cost.

    If it is stopped, the same command goes on.

    Example: fedmoji simulate --data messages.csv --users users.csv --label gender --epsilon 2 --out first
    """
    from fedmoji import recipe
    from fedmoji.simulations import engine

    simulation = recipe.simulation_of(options)
    show_result(result := engine.run(simulation, any_folder=not options["out"]))
    if exact_out := replace(simulation, out=result.folder).exact_out:
        print(f"{'Not private':<12} {exact_out / 'report.html'}")
