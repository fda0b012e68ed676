"""Runs the ServerApp and the ClientApp on the embedded grid."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

from fedmoji.client.app import client_app
from fedmoji.client.phones import Phones
from fedmoji.common.progress import Progress, silent
from fedmoji.server.app import server_app
from fedmoji.server.job import Job, Outcome
from fedmoji.server.settings import Settings
from fedmoji.simulations.embedded import EmbeddedGrid
from fedmoji.simulations.names import find_names
from fedmoji.simulations.nodes import Cast
from fedmoji.simulations.populations import Table, spread
from fedmoji.simulations.simulation import Simulation

Hosted = Sequence[Sequence[Phones]]  # for each node, its phones


def run(simulation: Simulation, progress: Progress, tell: Callable[[str], None]) -> Outcome:
    """`tell` gets the readers' notes, which are for the person running it alone."""
    population, cast = simulation.population, simulation.cast
    if isinstance(population, Table):
        phones, notes = population.read(simulation.settings)
        for note in notes:
            tell(note)
        hosted = spread([phones], cast)
        del phones
    else:
        hosted = population.hosted(cast, range(cast.nodes), progress)
    return serve(simulation.job(partial(everyone, hosted), progress), cast, hosted)


def run_in_memory(
    settings: Settings,
    cast: Cast,
    hosted: Hosted,
    source: Literal["synthetic", "table"],
    progress: Progress = silent,
) -> Outcome:
    """Writes nothing. What is computed from a history stays with it, for the next run on the same `hosted`."""
    finder = partial(find_names, partial(everyone, hosted), cast.seed)
    return serve(Job(settings, cast.roster, source, progress=progress, find_names=finder), cast, hosted)


def serve(job: Job, cast: Cast, hosted: Hosted) -> Outcome:
    nodes = [cast.node(partition, phones) for partition, phones in enumerate(hosted)]
    client = client_app(
        lambda body, context: cast.handle(at := int(context.node_config["partition-id"]), nodes[at], body)
    )
    outcomes: list[Outcome] = []
    EmbeddedGrid(client, cast.nodes).serve(server_app(lambda grid, context: replace(job, finished=outcomes.append)))
    job.finished(outcomes[0])
    return outcomes[0]


def everyone(hosted: Hosted) -> list[Phones]:
    return [part for phones in hosted for part in phones]
