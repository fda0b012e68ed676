"""The ServerApp and the ClientApp on Flower's own simulation."""

import logging
import pickle
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, BinaryIO

from flwr.app import ConfigRecord, Context, Message, RecordDict
from flwr.clientapp import ClientApp
from flwr.serverapp import Grid, ServerApp

from fedmoji.client.app import client_app
from fedmoji.client.ledger import Ledger
from fedmoji.client.node import Node
from fedmoji.common.errors import UserError
from fedmoji.common.privacy.stream import derive
from fedmoji.common.progress import Display, Progress
from fedmoji.common.protocol import MESSAGE_TYPE
from fedmoji.server.app import server_app
from fedmoji.server.job import Outcome
from fedmoji.server.result import Result
from fedmoji.simulations.simulation import Simulation

_STATE = "node"
_STARTING = "Starting the nodes on Ray"


@dataclass
class _Stage:
    """What one worker holds of a run. Ray gives a node's messages to any of its workers."""

    simulation: Simulation
    _nodes: dict[int, Node] = field(default_factory=dict)

    def node(self, partition: int) -> Node:
        if partition not in self._nodes:
            phones = self.simulation.phones.on_node(partition, self.simulation.nodes)
            self._nodes[partition] = self.simulation.cast.node(partition, phones)
        return self._nodes[partition]


_stages: dict[int, _Stage] = {}  # by run


def components(
    simulation_for: Callable[[Mapping[str, Any]], Simulation], finished: Callable[[Result], None]
) -> tuple[ServerApp, ClientApp]:
    def shared(context: Context) -> Simulation:
        # The workers have no other way to agree on the nodes' keys.
        return replace(simulation_for(context.run_config), secret=derive(b"%d" % context.run_id, b"simulation"))

    server = ServerApp()

    @server.main()
    def main(grid: Grid, context: Context) -> None:
        # Importing Opacus gives the root logger a handler, which would repeat Flower's lines and add its debugging.
        logging.getLogger("flwr").propagate = False
        simulation = shared(context)
        if simulation.transcript:
            raise UserError("the nodes' keys follow from the run's id here, so a transcript needs `engine=flower`")

        def engine(own: Simulation, display: Display, transcript: BinaryIO | None) -> Outcome:
            return serve(own, grid, context, display.progress, transcript)

        finished(simulation.on(engine))

    return server, client_for(shared)


def serve(
    simulation: Simulation, grid: Grid, context: Context, progress: Progress, transcript: BinaryIO | None
) -> Outcome:
    progress(_STARTING, 0, 1)
    job, outcomes = replace(simulation, nodes=_roll_call(grid)).job(progress, transcript), list[Outcome]()
    progress(_STARTING, 1, 1)
    server_app(lambda *_: replace(job, finished=outcomes.append))(grid, context)
    return outcomes[0]


def client_for(simulation_for: Callable[[Context], Simulation]) -> ClientApp:
    return client_app(partial(_handle, simulation_for))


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


def _handle(simulation_for: Callable[[Context], Simulation], body: bytes, context: Context) -> bytes | None:
    """Only the context follows a node from worker to worker, so its ledger and open release travel in it."""
    if context.run_id not in _stages:
        nodes = int(context.node_config["num-partitions"])
        _stages[context.run_id] = _Stage(replace(simulation_for(context), nodes=nodes))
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
