"""`fedmoji simulate`."""

import typer

from fedmoji import recipe
from fedmoji.options import Options, declared_by, reading_options, taking
from fedmoji.server.settings import Privacy, Scope
from fedmoji.simulations import engine
from fedmoji.simulations.simulation import Staging
from fedmoji.terminal import show_result

app = typer.Typer(add_completion=False)


@app.command()
@taking(
    declared_by("Data", recipe.Data, recipe.Size),
    declared_by("Privacy", Privacy),
    declared_by("Tasks", recipe.Written, recipe.Choice, *recipe.TASKS),
    declared_by("Cohort", Scope),
    declared_by("Simulation and output", Staging),
    reading_options,
)
def simulate(options: Options) -> None:
    """Run a whole federation on this machine: train, count, and report what it cost.

    Example: fedmoji simulate --data messages.csv --users users.csv --label gender --epsilon 2 --out first
    """
    simulation = recipe.simulation_of(options)
    show_result(engine.run(simulation))
    if simulation.exact_out:
        print(f"{'Not private':<12} {simulation.exact_out / 'report.html'}")
