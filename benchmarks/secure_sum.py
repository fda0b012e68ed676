"""The cost of a whole default run among nodes of one synthetic phone each.

python -m benchmarks.secure_sum --nodes 500,1000,2000
"""

import argparse
import time

import numpy as np

import fedmoji as fm
from fedmoji import recipe
from fedmoji.common.progress import silent
from fedmoji.simulations.engine import serve


def measure(count: int) -> str:
    simulation = recipe.simulation_of({"phones": count, "nodes": count})
    hosted = [[part.take(np.array([phone]))] for part in simulation.phones.parts() for phone in range(len(part))]
    start = time.process_time()
    result: fm.Result = serve(simulation.job(silent, None), simulation.cast, hosted).result
    seconds, saw = time.process_time() - start, result.server_saw
    cells = f"{count:,}", saw.sums, f"{seconds:.0f}", f"{1000 * seconds / count / saw.sums:.2f}"
    return "| {} | {} | {} | {} | {:.0f} | {:.0f} |".format(*cells, saw.received / count / 1e3, saw.sent / count / 1e3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", default="500,1000,2000")
    counts = parser.parse_args().nodes.split(",")
    print("| Nodes | Releases | CPU s | CPU ms a report | kB up, a node | kB down, a node |")
    print("| --- " * 6 + "|")
    for count in counts:
        print(measure(int(count)), flush=True)


if __name__ == "__main__":
    main()
