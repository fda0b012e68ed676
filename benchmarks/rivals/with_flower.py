"""Flower's FedAvg in its DP wrapper, on Ray, a node a phone.

    python -m benchmarks.rivals.with_flower WORKLOAD RESULT STEPS...

It needs the environment of `fedmoji.common.processes.kept`, which keeps Flower and Ray offline. Each worker builds
the network once, nothing evaluates, and the log of each clipped update is off.
"""

import contextlib
import json
import logging
import sys
from functools import cache
from pathlib import Path

import psutil
import torch
from flwr.app import ArrayRecord, ConfigRecord, Context, Message, MetricRecord, RecordDict
from flwr.clientapp import ClientApp
from flwr.serverapp import Grid, ServerApp
from flwr.serverapp.strategy import DifferentialPrivacyServerSideFixedClipping, FedAvg
from flwr.simulation import run_simulation

from benchmarks.rivals.network import Network
from benchmarks.rivals.workload import CHECKED, ROUNDS, Workload

NODES = CHECKED  # few, since Flower takes longer over each phone the more nodes it has
WORKERS = 2


@cache
def loaded(source: str) -> tuple[Workload, Network]:
    workload = Workload.load(Path(source))
    return workload, Network(workload)


def train_phone(message: Message, context: Context) -> Message:
    config = message.content["config"]
    workload, network = loaded(config["source"])
    phone = int(context.node_config["partition-id"])
    inputs, labels = (torch.from_numpy(part[phone : phone + 1]) for part in (workload.inputs, workload.labels))
    network.load_state_dict(message.content["arrays"].to_torch_state_dict())
    optimizer = torch.optim.SGD(network.parameters(), lr=1 / config["steps"])
    for _ in range(config["steps"]):
        optimizer.zero_grad()
        network.loss(inputs, labels).backward()
        optimizer.step()
    reply = {"arrays": ArrayRecord(network.state_dict()), "metrics": MetricRecord({"num-examples": 1})}
    return Message(RecordDict(reply), reply_to=message)


def cpu_seconds() -> float:
    """Of this process and of all that it has started: Ray's workers, scheduler and store."""
    total = 0.0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def train(grid: Grid, config: ConfigRecord, rounds: int, noise: float) -> tuple[ArrayRecord, list[float]]:
    """The trained weights, and the CPU time at the start and at the end of each round."""
    workload = loaded(config["source"])[0]
    averaging = FedAvg(fraction_evaluate=0, min_train_nodes=NODES, min_available_nodes=NODES)
    strategy = DifferentialPrivacyServerSideFixedClipping(averaging, noise, workload.clip_norm, NODES)
    clock: list[float] = []
    result = strategy.start(
        grid,
        ArrayRecord(Network(workload).state_dict()),
        rounds,
        train_config=config,
        evaluate_fn=lambda *_: clock.append(cpu_seconds()),
    )
    if len(result.train_metrics_clientapp) < rounds:
        raise RuntimeError("a round of Flower's ended without an update")
    return result.arrays, clock


def measure(grid: Grid, source: str, steps: int) -> dict[str, object]:
    workload = loaded(source)[0]
    config = ConfigRecord({"source": source, "steps": steps})
    checked, _ = train(grid, config, 1, noise=0)
    _, clock = train(grid, config, ROUNDS, workload.noise_multiplier)
    return {"phones": NODES, "clock": clock, "change": workload.change_to(checked.to_numpy_ndarrays())}


def main() -> None:
    source, result, *local_steps = sys.argv[1:]
    client, server = ClientApp(), ServerApp()
    client.train()(train_phone)

    @server.main()
    def serve(grid: Grid, context: Context) -> None:
        logging.getLogger("flwr").setLevel(logging.WARNING)
        Path(result).write_text(json.dumps([measure(grid, source, int(steps)) for steps in local_steps]))

    backend = {"client_resources": {"num_cpus": 1, "num_gpus": 0}, "init_args": {"num_cpus": WORKERS}}
    run_simulation(server, client, NODES, backend_config=backend)


if __name__ == "__main__":
    # Under its own name, so that Ray's workers import this module and keep its cache between messages.
    from benchmarks.rivals import with_flower

    with_flower.main()
