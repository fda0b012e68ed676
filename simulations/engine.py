"""Runs a simulation on the engine that it names. The embedded one is here."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import BinaryIO

from fedmoji.client.phones import Hosted
from fedmoji.common.progress import Display
from fedmoji.server.job import Job, Outcome
from fedmoji.server.result import Result
from fedmoji.simulations import resuming
from fedmoji.simulations.nodes import Cast
from fedmoji.simulations.simulation import Simulation
from fedmoji.simulations.staging import Engine


def run(simulation: Simulation, any_folder: bool = False) -> Result:
    """With `any_folder`, it takes that of the same simulation, if one beside its own has stopped."""

    def on(engine: Callable[[Simulation, Display, BinaryIO | None], Outcome], simulation: Simulation) -> Result:
        return (resuming.like_unfinished(simulation) if any_folder else simulation).on(engine, resuming.kept)

    if simulation.engine is not Engine.FLOWER:
        return on(_embedded, simulation)
    from fedmoji.simulations.ray_engine import Driver  # which brings the readers

    with Driver() as driver:
        return on(driver.run, driver.with_data(simulation))


def _embedded(simulation: Simulation, display: Display, transcript: BinaryIO | None) -> Outcome:
    hosted = simulation.phones.hosted(simulation.nodes, display.progress)
    return serve(simulation.job(display.progress, transcript), simulation.cast, hosted)


def serve(job: Job, cast: Cast, hosted: Sequence[Sequence[Hosted] | None]) -> Outcome:
    """`hosted` has each node's phones, or None if it only helps. What is computed from a history stays with it."""
    from fedmoji.client.app import client_app  # Flower takes a second to load
    from fedmoji.server.app import server_app
    from fedmoji.simulations.crew import Crew
    from fedmoji.simulations.embedded import EmbeddedGrid

    crew = Crew(hosted, cast.code)
    nodes = [cast.node(at, crew.hosting(at)) for at in range(len(cast))]
    client = client_app(
        lambda body, context: cast.handle(at := int(context.node_config["partition-id"]), nodes[at], body)
    )
    outcomes: list[Outcome] = []
    EmbeddedGrid(client, len(cast)).serve(server_app(lambda grid, context: replace(job, finished=outcomes.append)))
    return outcomes[0]
