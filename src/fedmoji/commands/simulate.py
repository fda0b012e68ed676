"""`fedmoji simulate`."""

import enum
from pathlib import Path
from typing import Annotated

import typer

from fedmoji.options import DATA, PLAN, Options, Overwrite, option, taking
from fedmoji.summary import summary
from fedmoji.terminal import tell

app = typer.Typer(add_completion=False)


class Engine(enum.StrEnum):
    EMBEDDED = "embedded"
    FLOWER = "flower"


@app.command()
@taking(*DATA, *PLAN)
def simulate(
    options: Options,
    phones: Annotated[int | None, option("Data", "N", "The size of the synthetic population.", "20,000")] = None,
    nodes: Annotated[int | None, option("Simulation", "N", "Nodes to spread the phones over.", "5")] = None,
    engine: Annotated[
        Engine,
        typer.Option(case_sensitive=False, help="In this process, or Flower's on Ray.", rich_help_panel="Simulation"),
    ] = Engine.EMBEDDED,
    dropout: Annotated[
        float | None,
        option("Simulation", "FRACTION", "Nodes that vanish part-way through each release.", "0"),
    ] = None,
    split_seed: Annotated[int | None, option("Simulation", "S", "Fix who is held out. Never the noise.")] = None,
    exact: Annotated[
        bool, typer.Option("--exact", help="Also write the figures without privacy, in DIR-exact.")
    ] = False,
    transcript: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write every byte that the server received.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run folder.", show_default="runs/DATE-TIME")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Run a whole federation on this machine: train, count, and report what it cost.

    Example: fedmoji simulate --data messages.csv --users users.csv --label gender --epsilon 2 --out first
    """
    from fedmoji.common.progress import bars
    from fedmoji.server.run_folder import read_result
    from fedmoji.simulations.simulation import Simulation

    simulation = Simulation.of(
        **options,
        phones=phones,
        nodes=nodes,
        dropout=dropout,
        split_seed=split_seed,
        exact=exact,
        transcript=transcript,
        out=out,
        overwrite=overwrite,
    )
    simulation.check_outputs()
    if engine is Engine.FLOWER:
        from fedmoji.simulations import ray_engine

        ray_engine.run(simulation)
    else:
        from fedmoji.simulations.engine import run

        with bars() as progress:
            run(simulation, progress, tell)
    print(summary(read_result(simulation.out), simulation.out))
    if simulation.exact_out:
        print(f"{'Not private':<12} {simulation.out.with_name(simulation.exact_out.name) / 'report.html'}")
