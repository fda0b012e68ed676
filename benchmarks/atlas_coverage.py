"""How often the atlas's 95% intervals hold, and how often it finds a difference between classes that is not there.

python -m benchmarks.atlas_coverage --phones 20000 --runs 30
python -m benchmarks.atlas_coverage --data messages.parquet --users users.csv --label party --classes D,R
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import fedmoji as fm
from benchmarks.atlas_trials import TrialSums, batches_of, coverage, default_rho, runs_with_a_difference, study_of
from fedmoji.server.study import Study
from fedmoji.simulations import synthetic


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--phones", type=int, help="so many of --data; without it, synthetic ones")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--users", type=Path)
    parser.add_argument("--label")
    parser.add_argument("--classes")
    parser.add_argument("--epsilon", type=float, default=4)
    parser.add_argument("--alone", action="store_true", help="with all of ε, and not half as beside the trait model")
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--shuffles", type=int, default=200)
    options = parser.parse_args()

    (atlas, study), rho = _study(options), default_rho(options.epsilon) * (2 if options.alone else 1)
    counts = coverage(atlas, study, rho, options.runs)
    print(f"{'':<20} {'figures':>12} {'hold':>7} {'shown':>9} {'hold':>7}")
    for statistic, (figures, hold, shown, shown_hold) in (counts | {"together": sum(counts.values())}).items():
        of_shown = f"{shown_hold / shown:.1%}" if shown else ""
        print(f"{statistic:<20} {figures:12,.0f} {hold / max(figures, 1):7.1%} {shown:9,.0f} {of_shown:>7}")
    if options.shuffles and atlas.by:
        for analyses in (None, "preference,differences"):
            found = runs_with_a_difference(replace(atlas, analyses=analyses), study, rho, options.shuffles)
            print(
                f"Shuffled labels, {analyses or 'all analyses'}: {found} of {options.shuffles} runs show a difference."
            )


def _study(options: argparse.Namespace) -> tuple[fm.Atlas, Study]:
    if options.data is None:
        print(f"{options.phones or 5000:,} synthetic phones")
        atlas = fm.Atlas(
            fm.Label(synthetic.LABEL, synthetic.CLASSES), group=fm.Label(synthetic.GROUP, synthetic.GROUPS)
        )
        return atlas, study_of(TrialSums(batches_of(synthetic.batches(options.phones or 5000))))
    (phones,) = fm.Phones.read(options.data, options.users).parts()
    some = phones.take(np.random.default_rng(0).permutation(len(phones))[: options.phones])
    return fm.Atlas(options.label and fm.Label(options.label, options.classes)), study_of(TrialSums(batches_of([some])))


if __name__ == "__main__":
    main()
