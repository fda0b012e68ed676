"""The CPU time and the memory of the whole atlas beside those of training, through the real private sum.

python -m benchmarks.atlas_cost [--phones 134419] [--epsilon 1]
"""

import argparse
import resource
import time

from fedmoji.common.privacy import accounting
from fedmoji.simulations.engine import run_in_memory
from fedmoji.simulations.nodes import Cast
from fedmoji.simulations.populations import Synthetic


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--phones", type=int, default=134_419)
    parser.add_argument("--epsilon", type=float, default=1)
    options = parser.parse_args()
    population, cast = Synthetic(options.phones), Cast(5, bytes(32), bytes(32))
    accounting.rho_of(options.epsilon, 1e-6)  # loads Opacus, which neither task should be timed with

    print(f"{options.phones:,} synthetic phones")
    for task in ("stats", "trait"):
        hosted = population.hosted(cast, range(cast.nodes))  # afresh, so that neither uses what the other computed
        start = time.process_time()
        run_in_memory(population.declared(tasks=task, epsilon=options.epsilon), cast, hosted, "synthetic")
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(f"{task}: {time.process_time() - start:.1f} CPU s; the process's peak so far {peak:.2f} GB", flush=True)
        del hosted


if __name__ == "__main__":
    main()
