"""The ServerApp and the ClientApp on Flower's own simulation, which a run config describes."""

import logging
import pickle
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from flwr.app import ConfigRecord, Context, Message, RecordDict
from flwr.clientapp import ClientApp
from flwr.serverapp import Grid, ServerApp

from fedmoji.client.app import client_app
from fedmoji.client.ledger import Ledger
from fedmoji.client.node import Node
from fedmoji.client.phones import Phones
from fedmoji.common.errors import UserError
from fedmoji.common.progress import Progress, bars
from fedmoji.common.protocol import MESSAGE_TYPE
from fedmoji.server.app import server_app
from fedmoji.simulations import engine
from fedmoji.simulations.populations import Table, spread
from fedmoji.simulations.simulation import RunConfig, Simulation

_STATE = "node"
_STARTING = "Starting the nodes on Ray"

# `Settings` checks the other keys. In quotes, "false" would count as true.
_TYPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("phones", "split-seed"), (int,)),
    **dict.fromkeys(("exact", "overwrite"), (bool,)),
    **dict.fromkeys(("data", "users", "out", "me", "date-order", "timezone"), (str,)),
    **dict.fromkeys(("user-column", "time-column", "text-column"), (str,)),
    "dropout": (float, int),
}


@dataclass
class _Stage:
    """What one worker holds of a run. Ray gives a node's messages to any of its workers."""

    simulation: Simulation
    _nodes: dict[int, Node] = field(default_factory=dict)

    def node(self, partition: int) -> Node:
        if partition not in self._nodes:
            population, cast = self.simulation.population, self.simulation.cast
            own = self._table[partition] if isinstance(population, Table) else population.hosted(cast, [partition])[0]
            self._nodes[partition] = cast.node(partition, own)
        return self._nodes[partition]

    @cached_property
    def _table(self) -> list[list[Phones]]:
        assert isinstance(self.simulation.population, Table)
        return spread([self.simulation.population.read(self.simulation.settings)[0]], self.simulation.cast)


_stages: dict[int, _Stage] = {}  # by run


def serve(
    config: RunConfig, grid: Grid, context: Context, progress: Progress, tell: Callable[[str], None]
) -> Simulation:
    """Runs the ServerApp. `config` overrides the run's own, and `tell` gets notes for the person running it."""
    # Bad input gets its message here, before the wait for Ray, and whatever the number of nodes.
    draft, table = _simulation(config, context, 1), []
    draft.check_outputs()
    if isinstance(draft.population, Table):
        phones, notes = draft.population.read(draft.settings)
        table.append(phones)
        for note in notes:
            tell(note)
    progress(_STARTING, 0, 1)
    simulation = replace(draft, nodes=_roll_call(grid))
    progress(_STARTING, 1, 1)

    def everyone() -> list[Phones]:
        population, cast = simulation.population, simulation.cast
        hosted = spread(table, cast) if isinstance(population, Table) else population.hosted(cast, range(cast.nodes))
        return engine.everyone(hosted)

    server_app(lambda *_: simulation.job(everyone, progress))(grid, context)
    return simulation


def client_for(config: RunConfig) -> ClientApp:
    return client_app(partial(_handle, config))


def _simulation(config: RunConfig, context: Context, nodes: int) -> Simulation:
    config = {**context.run_config, **config, "nodes": nodes}
    for key, types in _TYPES.items():
        if (value := config.get(key, "")) != "" and type(value) not in types:
            raise UserError(f"run config: {key} takes a TOML {types[0].__name__}, not {value!r}; only text is quoted")
    return Simulation.from_run_config(config, context.run_id)


def _roll_call(grid: Grid) -> int:
    """How many nodes there are, once each has loaded its phones.

    Flower starts the ServerApp while it is still adding nodes, but none answers before it has added them all.
    """
    answered: set[int] = set()
    while (nodes := set(grid.get_node_ids())) != answered or not nodes:
        for reply in grid.send_and_receive([Message(RecordDict(), node, MESSAGE_TYPE) for node in nodes - answered]):
            if reply.has_error():
                end_of_traceback = str(reply.error.reason).removesuffix("'>").strip().rpartition("\n")[2]
                raise UserError(f"a node could not start on its Ray worker: {end_of_traceback}")
        answered = nodes
        time.sleep(0.05)
    return len(answered)


def _handle(config: RunConfig, body: bytes, context: Context) -> bytes | None:
    """Only the context follows a node from worker to worker, so its ledger and open release travel in it."""
    if context.run_id not in _stages:
        _stages[context.run_id] = _Stage(_simulation(config, context, int(context.node_config["num-partitions"])))
    stage, partition = _stages[context.run_id], int(context.node_config["partition-id"])
    node = stage.node(partition)
    if not body:  # the roll call
        return b""
    state = context.state.config_records.get(_STATE, ConfigRecord()).get(_STATE)
    ledger, node.release = pickle.loads(state) if isinstance(state, bytes) else (None, None)
    node.ledger = Ledger.in_memory(ledger)
    reply = stage.simulation.cast.handle(partition, node, body)
    context.state[_STATE] = ConfigRecord({_STATE: pickle.dumps((node.ledger.saved(), node.release))})
    return reply


# The two components that `flwr run` loads.
client = client_for({})
server = ServerApp()


@server.main()
def _main(grid: Grid, context: Context) -> None:
    # Importing Opacus gives the root logger a handler, which would repeat Flower's lines and add its debugging.
    logging.getLogger("flwr").propagate = False
    with bars() as progress:
        simulation = serve({}, grid, context, progress, partial(print, file=sys.stderr))
    print(f"The run is in {simulation.out.resolve()}")
