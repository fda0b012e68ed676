"""From a sweep to its folder."""

import json
from collections.abc import Callable
from pathlib import Path

from fedmoji.common import protocol
from fedmoji.common.files import atomic_folder, check_folder
from fedmoji.common.progress import Progress
from fedmoji.simulations.tradeoff import checkpoint
from fedmoji.simulations.tradeoff.people import gather
from fedmoji.simulations.tradeoff.report import render
from fedmoji.simulations.tradeoff.results import Results
from fedmoji.simulations.tradeoff.sweep import Measured, Sweep, Trial
from fedmoji.simulations.tradeoff.trials import Cohort, trials

TABLE, REPORT = "tradeoff.csv", "tradeoff.html"


def run(sweep: Sweep, out: Path, overwrite: bool, progress: Progress, tell: Callable[[str], None]) -> Results:
    """`tell` gets notes for the person running it."""
    check_folder(out, overwrite, TABLE)
    people = gather(sweep, progress, tell)
    fingerprint = [protocol.VERSION, people.digest(), people.settings.model_dump_json(), people.sizes, sweep.split_seed]
    with checkpoint.opened(checkpoint.path_beside(out), json.dumps(fingerprint)) as saved:
        secret = saved.secret if sweep.split_seed is None else b"%d" % sweep.split_seed
        planned = {size: trials(sweep, people, size) for size in people.sizes}
        measured: dict[Trial, Measured] = {
            trial: found for each in planned.values() for trial in each if (found := saved.get(trial)) is not None
        }
        if measured:
            tell(f"Resuming: {len(measured):,} of {sum(map(len, planned.values())):,} trials were done before.")
        for size, of_size in planned.items():
            cohort = Cohort(sweep, people, size, secret)
            for repeat in range(sweep.repeats):
                stage = f"{size:,} phones, repeat {repeat + 1} of {sweep.repeats}"
                of_repeat = [trial for trial in of_size if trial.repeat == repeat]
                for done, trial in enumerate(of_repeat):
                    progress(stage, done, len(of_repeat))
                    if trial not in measured:
                        measured[trial] = cohort.measure(trial)
                        saved.put(trial, measured[trial])
                progress(stage, 1, 1)

        results = Results.of(sweep, people.settings, people.sizes, measured)
        with atomic_folder(out) as partial:
            (partial / TABLE).write_text(results.as_csv(), encoding="utf-8")
            (partial / REPORT).write_text(render(results), encoding="utf-8")
    return results
