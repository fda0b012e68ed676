"""A run on a real federation. What can be refused is refused before any node is charged."""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import cast

from pydantic import SkipValidation

from fedmoji.common.code import require_installable
from fedmoji.common.errors import UserError
from fedmoji.common.files import claimed
from fedmoji.common.options import as_function
from fedmoji.common.progress import Display, display
from fedmoji.common.threads import single_threaded
from fedmoji.server import run_folder
from fedmoji.server.agenda import Agenda, Tasks
from fedmoji.server.deployment.desk import FILE_NAME, Desk
from fedmoji.server.deployment.folder import ServerFolder
from fedmoji.server.deployment.gathering import Gathering, TooFewCame
from fedmoji.server.deployment.publishing import published
from fedmoji.server.deployment.terms import Terms
from fedmoji.server.job import Job, Limits, Outcome
from fedmoji.server.journal import Begun, Journal, checkpoint_of
from fedmoji.server.order import new_folder
from fedmoji.server.result import Result
from fedmoji.server.settings import Settings
from fedmoji.server.study_file import taking_a_study
from fedmoji.server.troubles import NoReport, TooFewNodes

# For a server that was started a moment ago, as by the line above in a script.
_SERVER_START = 15.0
_OPENING = 120  # seconds that volunteers wait for a study which is being opened


@dataclass(frozen=True)
class Launch(Terms):
    """Runs the tasks once on the connected nodes, and saves the result in `out`, or else in the server's folder."""

    tasks: SkipValidation[Tasks]


class Federation:
    """A running server and its nodes, as `connect` gives them."""

    def __init__(self, server: ServerFolder) -> None:
        self.server = server
        self.run = taking_a_study(as_function("run", Launch, self.launch))

    def __repr__(self) -> str:
        return f"Federation({str(self.server.path)!r}, {self.server.invitation.address})"

    @single_threaded()
    def launch(self, launch: Launch, checked: Callable[[Job], None] = lambda job: None) -> Result:
        """`checked` is called once nothing is left to refuse, and before any node is asked."""
        server, agenda = self.server, Agenda.of(launch.tasks)
        require_installable(agenda.code)
        roster, out = server.enrolment().roster, launch.out or new_folder(server.path)
        checkpoint, outcomes = checkpoint_of(out), list[Outcome]()
        with claimed(out), display(launch.progress) as shown, ExitStack() as stack:
            gathering = None
            if launch.volunteers or launch.until or (launch.resume and (server.path / FILE_NAME).exists()):
                gathering = _gathering(launch, stack.enter_context(closing(Desk(server.path))), checkpoint, server)
            job = Job(
                _settings(launch, out, gathering),
                agenda,
                roster,
                "trial" if server.invitation.trial else "deployment",
                outcomes.append,
                checkpoint,
                None,
                Limits(launch.wait, launch.patience, launch.max_phones, bool(launch.visits) and not launch.forgo),
                len(roster) + len(server.admitted()),
                shown.progress,
                after=launch.after,
                about=launch.about,
                volunteers=gathering,
            )
            _check_checkpoint(out, launch, job)
            if not launch.resume:  # what is paid for is written whatever has come into its folder since
                run_folder.check(out, launch.overwrite)
            launch.check_transcript(out)
            job = replace(job, transcript=stack.enter_context(launch.recording(shown)))
            if not job.plan().protects_from_server:
                raise UserError(
                    "nodes refuse a run with `seed=`, `trust=central` or `trust=none`, since it is not private from "
                    "the server; leave that out, or simulate"
                )
            if gathering and not launch.resume:
                gathering.desk.announce(_OPENING)
            checked(job)
            try:
                _conduct(server, job, shown)
                if gathering:
                    gathering.publish(outcomes[0].plan, published(outcomes[0], agenda))
                result = outcomes[0].result.written(out, launch.overwrite, shown)
            except NoReport:
                checkpoint.unlink()
                raise
            except (UserError, KeyboardInterrupt) as stop:
                if not checkpoint.exists() or (isinstance(stop, TooFewCame) and launch.out):
                    raise
                again = "`resume=True`" if launch.out else f"`out={out}` and `resume=True`"
                raise UserError(
                    f"{str(stop) or 'interrupted'}\nWhat is finished is kept: repeat it with {again}, at no new charge"
                ) from None
            checkpoint.unlink()
        return result


def _conduct(server: ServerFolder, job: Job, shown: Display) -> None:
    """A study of volunteers may last for days, so it goes on by itself once its server or its helpers are back."""
    from fedmoji.server.app import server_app  # Flower takes a second to load
    from fedmoji.server.deployment.grid import ServerAway, run_on

    wait, last = min(job.limits.wait, _SERVER_START), None
    while True:
        start = time.monotonic()
        try:
            return run_on(server.control, server_app(lambda grid, context: job), wait)
        except (ServerAway, TooFewNodes) as trouble:
            again = str(trouble) == last and time.monotonic() - start >= job.limits.wait
            if again or not (job.volunteers and job.checkpoint and job.checkpoint.exists()):
                raise
            if str(trouble) != last:
                shown.tell(f"Waiting, with nothing lost: {trouble}")
            wait, last = job.limits.wait, str(trouble)
            time.sleep(1)


def _gathering(launch: Launch, desk: Desk, checkpoint: Path, server: ServerFolder) -> Gathering | None:
    """A resumed study keeps its number and its time, unless it is given others."""
    study = desk.study()
    own = study if launch.resume and study and study.checkpoint == os.fsencode(checkpoint) and not study.ended else None
    wanted, until = launch.volunteers or (own and own.wanted), launch.until and launch.until.timestamp()
    if not wanted:
        if until:
            raise UserError("`until=` goes with `volunteers=`, the number of people to wait for")
        return None
    if not launch.resume and until and until < time.time():
        raise UserError(f"`until={launch.until:%Y-%m-%dT%H:%M:%S}`: that is past; give a later time")
    if not desk.counts()[0]:
        raise UserError(f"{server.path}: it has given out no ticket; make them with `fedmoji invite {server.path}`")
    gathering = Gathering(desk, checkpoint, server.enrolment(), wanted, until or (own.until if own else None))
    gathering.require_free()
    return gathering


def _settings(launch: Launch, out: Path, gathering: Gathering | None) -> Settings:
    """One visit cannot count its phones first, so it plans for the volunteers that were wanted at the start."""
    if not (gathering and launch.visits) or launch.expected_phones:
        return launch.settings
    begun = unfinished(out).settings["expected_phones"] if launch.resume else gathering.wanted
    return replace(launch.settings, expected_phones=cast(int, begun))


def connect(folder: str | PathLike[str]) -> Federation:
    """The federation of a server that is running on this machine, by the DIR/server that `fedmoji init` made."""
    return Federation(ServerFolder.open(Path(folder)))


def unfinished(out: Path) -> Begun:
    """What the interrupted run to this folder was asked."""
    if not checkpoint_of(out).exists():
        raise UserError(f"{out}: there is no unfinished run to resume; check `out=`, or leave out `resume=True`")
    with closing(Journal(checkpoint_of(out))) as journal:
        if journal.begun.rehearsed:
            raise UserError(f"{out}: a simulation to this folder is unfinished; choose another `out=`")
        return journal.begun


def _check_checkpoint(out: Path, launch: Launch, job: Job) -> None:
    if launch.resume:
        begun, asked = unfinished(out), job.begun()
        if other := asked.difference(begun):
            raise UserError(f"{out}: the run was begun with {other}, and keeps its plan; give the same")
    elif checkpoint_of(out).exists():
        unfinished(out)  # refuses first if it is in use, or is someone's own file
        raise UserError(
            f"{out}: a run to this folder is unfinished, and the nodes have paid for it; go on with `resume=True`, "
            f"or give it up by deleting {checkpoint_of(out)}"
        )
