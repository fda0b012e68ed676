"""The ServerApp and the ClientApp on Flower's own simulation."""

import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, BinaryIO

from flwr.app import Context, Message, RecordDict
from flwr.clientapp import ClientApp
from flwr.serverapp import Grid, ServerApp

from fedmoji.client.app import client_app
from fedmoji.client.ledger import Ledger
from fedmoji.client.node import Node
from fedmoji.client.store import Store
from fedmoji.client.work import Direct
from fedmoji.common.errors import UserError
from fedmoji.common.flower_records import held_in, holding
from fedmoji.common.privacy.stream import derive
from fedmoji.common.progress import Display, Progress
from fedmoji.common.protocol import MESSAGE_TYPE
from fedmoji.server.app import server_app
from fedmoji.server.job import Outcome
from fedmoji.server.result import Result
from fedmoji.simulations.simulation import Simulation
from fedmoji.simulations.staging import STARTING


@dataclass
class _Stage:
    """What one worker holds of a run. Under `flwr run`, a node's messages go to any worker."""

    simulation: Simulation
    _phones: dict[int, Direct | None] = field(default_factory=dict)

    def node(self, partition: int, ledger: Ledger) -> Node:
        simulation = self.simulation
        if partition not in self._phones:
            own = simulation.phones.on_node(partition, simulation.nodes) if partition < simulation.nodes else []
            self._phones[partition] = simulation.cast.hosting(partition, own)
        return simulation.cast.node(partition, self._phones[partition], ledger)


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

    return server, client_app(partial(_handle, shared))


def serve(
    simulation: Simulation, grid: Grid, context: Context, progress: Progress, transcript: BinaryIO | None
) -> Outcome:
    progress(STARTING, 0, 1)
    job, outcomes = _on(simulation, _roll_call(grid)).job(progress, transcript), list[Outcome]()
    progress(STARTING, 1, 1)
    server_app(lambda *_: replace(job, finished=outcomes.append))(grid, context)
    return outcomes[0]


def _roll_call(grid: Grid) -> int:
    """How many nodes there are, once each has loaded its phones.

    Flower starts the ServerApp while it is still adding nodes, but none answers before it has added them all.
    """
    answered: set[int] = set()
    while (nodes := set(grid.get_node_ids())) != answered or not nodes:
        for reply in grid.send_and_receive([Message(RecordDict(), node, MESSAGE_TYPE) for node in nodes - answered]):
            if reply.has_error():
                raise not_started(str(reply.error.reason).removesuffix("'>"))
        answered = nodes
        time.sleep(0.05)
    return len(answered)


def not_started(traceback: str) -> UserError:
    last_line = traceback.strip().rpartition("\n")[2]
    return UserError(f"a node could not start on its Ray worker: {last_line}")


def _handle(simulation_for: Callable[[Context], Simulation], body: bytes, context: Context) -> bytes | None:
    """Only the context follows a node from worker to worker, so its ledger travels in it."""
    if context.run_id not in _stages:
        _stages[context.run_id] = _Stage(_on(simulation_for(context), int(context.node_config["num-partitions"])))
    stage, partition = _stages[context.run_id], int(context.node_config["partition-id"])
    saved = held_in(context.state)
    ledger = Ledger(Store.restored(saved)) if saved else Ledger.in_memory()
    node = stage.node(partition, ledger)
    reply = stage.simulation.cast.handle(partition, node, body) if body else b""  # the roll call has no body
    context.state.update(holding(ledger.store.saved()))
    return reply


def _on(simulation: Simulation, supernodes: int) -> Simulation:
    """With as many nodes as Flower has, if `flwr run` has chosen another number."""
    if supernodes == len(simulation.cast):
        return simulation
    return replace(simulation, nodes=supernodes, helpers=min(simulation.helpers, supernodes))
