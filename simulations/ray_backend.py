"""A backend for Flower's simulation in which each node stays with one Ray worker, which holds its phones and no others.

Flower's own gives a node's messages to any free worker, so that each comes to hold all the phones.
"""

import os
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
from fedmoji.common.errors import UserError
from fedmoji.simulations.apps import not_started
from fedmoji.simulations.nodes import Cast
from fedmoji.simulations.parts import Elsewhere, Facts, Unread
from fedmoji.simulations.populations import Synthetic
from fedmoji.simulations.simulation import Simulation

Source = Callable[[], list[Hosted]]


class _Host:
    def __init__(self, partitions: Sequence[int], nodes: int) -> None:
        self._partitions, self._nodes = partitions, nodes
        self._phones: dict[int, list[Hosted]] = {}

    def sees(self, table: Unread, environment: Mapping[str, str]) -> bool:
        os.environ.update(environment)
        return table.is_here()

    def read(self, table: Unread) -> Facts | str:
        """Or why the table is refused."""
        try:
            self._phones, facts = table.part([at for at in self._partitions if at < self._nodes], self._nodes)
        except UserError as error:
            return str(error)
        return facts

    def start(self, cast: Cast, sources: Mapping[int, Source]) -> None:
        self._phones |= {partition: source() for partition, source in sources.items()}
        nodes = {at: cast.node(at, cast.hosting(at, self._phones.get(at, []))) for at in self._partitions}

        def handle(body: bytes, context: Context) -> bytes | None:
            partition = _partition(context)
            return cast.handle(partition, nodes[partition], body) if body else b""  # the roll call has no body

        self._app = client_app(handle)

    def run(self, message: Message, context: Context) -> Message:
        return self._app(message, context)

    def census(self) -> tuple[str, int]:
        phones = sum(len(part) for own in self._phones.values() for part in own)
        return ray.get_runtime_context().get_node_id(), phones


class Pinned(Backend):
    """It starts a worker on each CPU that Ray has, up to one for each node with phones."""

    def __init__(self, nodes: int, helpers: int) -> None:
        count = min(int(ray.cluster_resources().get("CPU", 1)), nodes)
        host: Any = ray.remote(num_cpus=1, scheduling_strategy="SPREAD")(_Host)
        self._hosts = [host.remote(range(first, max(nodes, helpers), count), nodes) for first in range(count)]

    def read(self, table: Unread, environment: Mapping[str, str]) -> list[Facts] | None:
        """Has each worker read its own part. None if one of them cannot."""
        if not all(ray.get([host.sees.remote(table, environment) for host in self._hosts])):
            return None
        parts = ray.get([host.read.remote(table) for host in self._hosts])
        for refusal in (part for part in parts if isinstance(part, str)):
            raise UserError(refusal)
        return parts

    def start(self, simulation: Simulation) -> None:
        started = [
            host.start.remote(simulation.cast, _sources(simulation, range(first, simulation.nodes, len(self._hosts))))
            for first, host in enumerate(self._hosts)
        ]
        try:
            ray.get(started)
        except ray.exceptions.RayError as error:
            raise not_started(str(error)) from None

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


def _sources(simulation: Simulation, partitions: Sequence[int]) -> dict[int, Source]:
    """Synthetic phones are generated where they are needed, and those that the head has read are sent."""
    phones, nodes = simulation.phones, simulation.nodes
    if isinstance(phones, Synthetic):
        return {at: partial(phones.on_node, at, nodes) for at in partitions}
    if isinstance(phones, Elsewhere):
        return {}
    return {at: partial(list, phones.on_node(at, nodes)) for at in partitions}


def _partition(context: Context) -> int:
    return int(context.node_config["partition-id"])
