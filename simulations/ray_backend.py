"""A backend for Flower's simulation in which each node stays with one Ray worker, which holds its phones and no others.

Flower's own gives a node's messages to any free worker, so that each comes to hold all the phones.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import ray
from flwr.app import Context, Message
from flwr.clientapp import ClientApp
from flwr.server.superlink.fleet.vce.backend import Backend

from fedmoji.client.app import client_app
from fedmoji.client.phones import Hosted
from fedmoji.simulations.nodes import Cast
from fedmoji.simulations.populations import Synthetic
from fedmoji.simulations.simulation import Simulation

Source = Callable[[], Sequence[Hosted]]


class _Host:
    def __init__(self, cast: Cast, sources: Mapping[int, Source]) -> None:
        phones = {partition: source() for partition, source in sources.items()}
        nodes = {partition: cast.node(partition, cast.hosting(partition, own)) for partition, own in phones.items()}
        self._count = sum(len(part) for own in phones.values() for part in own)

        def handle(body: bytes, context: Context) -> bytes | None:
            partition = _partition(context)
            return cast.handle(partition, nodes[partition], body) if body else b""  # the roll call has no body

        self._app = client_app(handle)

    def run(self, message: Message, context: Context) -> Message:
        return self._app(message, context)

    def census(self) -> tuple[str, int]:
        return ray.get_runtime_context().get_node_id(), self._count


class Pinned(Backend):
    """It starts a worker on each CPU that Ray has, up to one for each node."""

    def __init__(self, simulation: Simulation) -> None:
        cast, count = simulation.cast, min(int(ray.cluster_resources().get("CPU", 1)), simulation.nodes)
        host: Any = ray.remote(num_cpus=1, scheduling_strategy="SPREAD")(_Host)
        self._hosts = [
            host.remote(cast, {at: _source(simulation, at) for at in range(first, len(cast), count)})
            for first in range(count)
        ]

    def census(self) -> list[int]:
        """How many phones each machine holds."""
        machines = Counter[str]()
        for machine, phones in ray.get([host.census.remote() for host in self._hosts]):
            machines[machine] += phones
        return list(machines.values())

    def build(self, app_fn: Callable[[], ClientApp]) -> None:
        """The workers have their apps already."""

    @property
    def num_workers(self) -> int:
        return 4 * len(self._hosts)  # Flower's threads, of which several may wait for one worker

    def is_worker_idle(self) -> bool:
        return True

    def process_message(self, message: Message, context: Context) -> tuple[Message, Context]:
        return ray.get(self._hosts[_partition(context) % len(self._hosts)].run.remote(message, context)), context

    def terminate(self) -> None:
        ray.shutdown()


def _source(simulation: Simulation, partition: int) -> Source:
    """Synthetic phones are generated where they are needed."""
    if partition >= simulation.nodes:
        return list
    if isinstance(simulation.phones, Synthetic):
        return partial(simulation.phones.on_node, partition, simulation.nodes)
    return partial(list, simulation.phones.on_node(partition, simulation.nodes))


def _partition(context: Context) -> int:
    return int(context.node_config["partition-id"])
