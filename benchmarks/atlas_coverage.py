"""How often the atlas's 95% intervals hold, and how often it finds a difference between classes that is not there.

python -m benchmarks.atlas_coverage --phones 20000 --runs 30
python -m benchmarks.atlas_coverage --data messages.parquet --users users.csv --label party --classes D,R
"""

import argparse
from dataclasses import replace
from pathlib import Path

from benchmarks.atlas_trials import TrialSums, batches_of, coverage, default_rho, runs_with_a_difference, study_of
from fedmoji.client.readers import ReadOptions, read
from fedmoji.server.study import Study
from fedmoji.simulations import synthetic


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--phones", type=int, default=5000, help="synthetic ones, if there is no --data")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--users", type=Path)
    parser.add_argument("--label")
    parser.add_argument("--classes", default="")
    parser.add_argument("--epsilon", type=float, default=4)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--shuffles", type=int, default=200)
    options = parser.parse_args()

    study, rho = _study(options), default_rho(options.epsilon)
    counts = coverage(study, rho, options.runs)
    print(f"{'':<20} {'figures':>12} {'hold':>7} {'shown':>9} {'hold':>7}")
    for statistic, (figures, hold, shown, shown_hold) in (counts | {"together": sum(counts.values())}).items():
        of_shown = f"{shown_hold / shown:.1%}" if shown else ""
        print(f"{statistic:<20} {figures:12,.0f} {hold / max(figures, 1):7.1%} {shown:9,.0f} {of_shown:>7}")
    if options.shuffles and study.classes:
        comparing = replace(study, settings=study.settings.changed(stats="preference,differences"))
        found = runs_with_a_difference(comparing, rho, options.shuffles)
        print(f"With shuffled labels, {found} of {options.shuffles} runs show a difference or a telling emoji.")


def _study(options: argparse.Namespace) -> Study:
    if options.data is None:
        print(f"{options.phones:,} synthetic phones")
        batches = batches_of(synthetic.batches(options.phones), synthetic.LABEL, synthetic.GROUP)
        return study_of(TrialSums(batches), synthetic.CLASSES, synthetic.GROUPS)
    reading = read(options.data, ReadOptions(), users=options.users, columns=[options.label] if options.label else [])
    batches = batches_of(reading.phones().batches(), options.label)
    return study_of(TrialSums(batches), options.classes.split(",") if options.classes else ())


if __name__ == "__main__":
    main()
