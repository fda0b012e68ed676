"""The ServerApp and the ClientApp for Flower's own simulation, described by its run config."""

import pickle
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property

from flwr.app import ConfigRecord, Context
from flwr.serverapp import Grid

from client.app import client_app
from client.ledger import Ledger
from client.node import Node
from client.phones import Phones
from common.progress import bars
from server.app import server_app
from server.job import Job
from simulations.populations import Table, spread
from simulations.simulation import Simulation

_STATE = "node"


@dataclass
class _Stage:
    """What one process holds of a run. Ray gives a node's messages to any of its workers."""

    simulation: Simulation
    _nodes: dict[int, Node] = field(default_factory=dict)

    def node(self, partition: int) -> Node:
        if partition not in self._nodes:
            self._nodes[partition] = self.simulation.cast.node(partition, self._phones([partition]))
        return self._nodes[partition]

    def everyone(self) -> list[Phones]:
        return self._phones(range(self.simulation.nodes))

    def _phones(self, partitions: Sequence[int]) -> list[Phones]:
        population = self.simulation.population
        if isinstance(population, Table):
            return [part for partition in partitions for part in self._table[partition]]
        return [part for phones in population.hosted(self.simulation.cast, partitions) for part in phones]

    @cached_property
    def _table(self) -> list[list[Phones]]:
        assert isinstance(self.simulation.population, Table)
        return spread([self.simulation.population.read(self.simulation.settings)[0]], self.simulation.cast)


_stages: dict[int, _Stage] = {}


def _stage(context: Context, nodes: int) -> _Stage:
    if context.run_id not in _stages:
        _stages.clear()
        _stages[context.run_id] = _Stage(
            Simulation.from_run_config({**context.run_config, "nodes": nodes}, context.run_id)
        )
    return _stages[context.run_id]


def _handle(body: bytes, context: Context) -> bytes | None:
    """Only the context follows a node from worker to worker, so its ledger and open release travel in it."""
    partition = int(context.node_config["partition-id"])
    stage = _stage(context, int(context.node_config["num-partitions"]))
    node = stage.node(partition)
    state = context.state.config_records.get(_STATE, ConfigRecord()).get(_STATE)
    ledger, node.release = pickle.loads(state) if isinstance(state, bytes) else (None, None)
    node.ledger = Ledger.in_memory(ledger)
    reply = stage.simulation.cast.handle(partition, node, body)
    context.state[_STATE] = ConfigRecord({_STATE: pickle.dumps((node.ledger.saved(), node.release))})
    return reply


_display = ExitStack()


def _job(grid: Grid, context: Context) -> Job:
    stage = _stage(context, len(list(grid.get_node_ids())))
    stage.simulation.check_outputs()
    return stage.simulation.job(stage.everyone, _display.enter_context(bars()))


server = server_app(_job)
client = client_app(_handle)
