"""The CPU time and the memory of the whole atlas beside those of training, through the real private sum.

python -m benchmarks.atlas_cost [--phones 134419] [--epsilon 1]
"""

import argparse
import resource
import time

import fedmoji as fm
from fedmoji.simulations import synthetic
from fedmoji.simulations.staging import DEFAULT_NODES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--phones", type=int, default=134_419)
    parser.add_argument("--epsilon", type=float, default=1)
    options = parser.parse_args()
    gender, language = fm.Label(synthetic.LABEL), fm.Label(synthetic.GROUP)

    print(f"{options.phones:,} synthetic phones")
    for task in (fm.Atlas(gender, group=language), fm.Trait(gender, group=language)):
        phones = fm.Phones.synthetic(options.phones)  # afresh, so that neither uses what the other computed
        phones.hosted(DEFAULT_NODES)
        start = time.process_time()
        fm.simulate(phones, task, epsilon=options.epsilon, progress=False)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(
            f"{task.kind}: {time.process_time() - start:.1f} CPU s; the process's peak so far {peak:.2f} GB", flush=True
        )
        del phones


if __name__ == "__main__":
    main()
