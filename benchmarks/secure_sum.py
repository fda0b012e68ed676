"""Time and bytes of one private sum among one-phone nodes, a tenth of which drop out part-way.

python benchmarks/secure_sum.py --nodes 10,100,1000
"""

import argparse
import os
import time

import numpy as np
from flwr.app import Context

from fedmoji.client.app import client_app
from fedmoji.common.privacy.graph import degree
from fedmoji.common.queries.trait import InputMean
from fedmoji.server.job import Job
from fedmoji.server.link import Link
from fedmoji.server.private_sum import PrivateSum
from fedmoji.server.run import plan_for
from fedmoji.simulations import synthetic
from fedmoji.simulations.embedded import EmbeddedGrid
from fedmoji.simulations.nodes import Cast
from fedmoji.simulations.populations import Synthetic


def measure(count: int) -> str:
    cast = Cast(count, os.urandom(32), os.urandom(32), dropout=0.1)
    phones = synthetic.generate(np.arange(count))
    nodes = [cast.node(partition, [phones.take(np.array([partition]))]) for partition in range(count)]
    on_nodes = [0.0]

    def handle(body: bytes, context: Context) -> bytes | None:
        partition, start = int(context.node_config["partition-id"]), time.process_time()
        reply = cast.handle(partition, nodes[partition], body)
        on_nodes[0] += time.process_time() - start
        return reply

    plan = plan_for(Job(Synthetic(count).declared(), cast.roster, "synthetic"))
    link = Link(EmbeddedGrid(client_app(handle), count), cast.roster, plan, patience=60)
    link.connect(0, lambda connected: None)
    sums, query = PrivateSum(link), InputMean(classes=synthetic.CLASSES, min_emoji_messages=1)

    on_nodes[0], start = 0.0, time.process_time()
    assert sums.ask("input mean", query, plan.rho)
    server = time.process_time() - start - on_nodes[0]
    up, down = (total / count / 1000 for total in (link.traffic.received, link.traffic.sent))
    return (
        f"{count:6,} {degree(count):10} {sums.spent[0].nodes:7,} {1000 * on_nodes[0] / count:11.1f} "
        f"{up:8.1f} {down:8.1f} {server:9.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", default="10,100,1000")
    print(" nodes neighbours  summed CPU ms/node    kB up  kB down  server s")
    for count in parser.parse_args().nodes.split(","):
        print(measure(int(count)), flush=True)
    print(f"A million nodes have {degree(10**6)} neighbours each.")


if __name__ == "__main__":
    main()
