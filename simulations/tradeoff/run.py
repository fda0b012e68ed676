"""From a sweep to its result."""

import contextlib
import json
import os
from collections.abc import Iterator
from dataclasses import replace

from fedmoji.common import protocol
from fedmoji.common.files import claimed
from fedmoji.common.progress import Display, display
from fedmoji.common.threads import single_threaded
from fedmoji.server.journal import Begun
from fedmoji.simulations.code_digest import code_digest
from fedmoji.simulations.forks import in_forks
from fedmoji.simulations.tradeoff import checkpoint, result
from fedmoji.simulations.tradeoff.checkpoint import Checkpoint
from fedmoji.simulations.tradeoff.people import People, gather
from fedmoji.simulations.tradeoff.result import Tradeoff
from fedmoji.simulations.tradeoff.sweep import Measured, Sweep, Trial
from fedmoji.simulations.tradeoff.trials import Cohort, trials


@single_threaded()
def run(sweep: Sweep, may_fork: bool = False) -> Tradeoff:
    with claimed(sweep.out) if sweep.out else contextlib.nullcontext(), display(sweep.progress) as shown:
        if sweep.out:
            result.check(sweep.out, sweep.overwrite)
        people = gather(sweep, shown)
        with _kept(sweep, people) as saved:
            found = Tradeoff.of(sweep, people, _measured(sweep, people, saved, shown, may_fork))
            if sweep.out:
                found = replace(found, folder=found.write(sweep.out, sweep.overwrite, shown))
    return found


@contextlib.contextmanager
def _kept(sweep: Sweep, people: People) -> Iterator[Checkpoint | None]:
    if sweep.out is None:
        yield None
        return
    asked = Begun.of(people.agenda, people.settings).model_dump_json()
    fingerprint = [protocol.VERSION, people.digest(), asked, people.sizes, sweep.split_seed]
    fingerprint += map(code_digest, people.agenda.code.values())
    with checkpoint.opened(checkpoint.path_beside(sweep.out), json.dumps(fingerprint)) as saved:
        yield saved


def _measured(
    sweep: Sweep, people: People, saved: Checkpoint | None, shown: Display, may_fork: bool
) -> dict[Trial, Measured]:
    secret = b"%d" % sweep.split_seed if sweep.split_seed is not None else saved.secret if saved else os.urandom(32)
    planned = {size: trials(sweep, people, size) for size in people.sizes}
    every = [trial for each in planned.values() for trial in each]
    measured = {trial: found for trial in every if saved and (found := saved.get(trial)) is not None}
    if measured:
        shown.tell(f"Resuming: {len(measured):,} of {len(every):,} trials were done before.")
    for size, of_size in planned.items():
        measure, left = Cohort(sweep, people, size, secret).measure, [each for each in of_size if each not in measured]
        forks = may_fork and not people.agenda.words  # the encoder's threads would not survive it
        with contextlib.closing(in_forks(measure, left, forks)) as outcomes:
            for repeat in range(sweep.repeats):
                stage = f"{size:,} phones, repeat {repeat + 1} of {sweep.repeats}"
                of_repeat = [trial for trial in of_size if trial.repeat == repeat]
                for done, trial in enumerate(of_repeat):
                    shown.progress(stage, done, len(of_repeat))
                    if trial not in measured:
                        measured[trial] = next(outcomes)
                        if saved:
                            saved.put(trial, measured[trial])
                shown.progress(stage, 1, 1)
    return measured
