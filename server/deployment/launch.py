"""A run on a real federation. What can be refused is refused before any node is charged."""

from contextlib import ExitStack, closing
from dataclasses import KW_ONLY, dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Annotated

from pydantic import SkipValidation

from fedmoji.common.code import require_installable
from fedmoji.common.errors import UserError
from fedmoji.common.files import claimed
from fedmoji.common.options import Option, as_function, within
from fedmoji.common.privacy.grid import MAX_NODE_PHONES
from fedmoji.common.progress import display
from fedmoji.server import run_folder
from fedmoji.server.agenda import Agenda, Tasks
from fedmoji.server.deployment.folder import ServerFolder
from fedmoji.server.job import Job, Limits, Outcome
from fedmoji.server.journal import Begun, Journal, checkpoint_of
from fedmoji.server.order import Order, new_folder
from fedmoji.server.result import Result
from fedmoji.server.run_folder import NoReport
from fedmoji.server.study_file import taking_a_study

# For a server that was started a moment ago, as by the line above in a script.
_SERVER_START = 15.0


@dataclass(frozen=True)
class Launch(Order):
    """Runs the tasks once on the connected nodes, and saves the result in `out`, or else in the server's folder."""

    tasks: SkipValidation[Tasks]
    _: KW_ONLY
    resume: Annotated[bool, Option("", "Go on with the interrupted run of this folder, at no new charge.")] = False
    wait: Annotated[
        float, within(0, 10**7), Option("SECONDS", "How long to wait for the nodes to start with.", "600")
    ] = 600
    patience: Annotated[
        float, within(1, 86_400), Option("SECONDS", "How long a node may be late, or a helper away.", "60")
    ] = 60
    max_phones: Annotated[
        int,
        within(1, MAX_NODE_PHONES),
        Option("N", "Leave out a node that declares more, and could lie by as much.", "20,000"),
    ] = 20_000


class Federation:
    """A running server and its nodes, as `connect` gives them."""

    def __init__(self, server: ServerFolder) -> None:
        self.server = server
        self.run = taking_a_study(as_function("run", Launch, self.launch))

    def __repr__(self) -> str:
        return f"Federation({str(self.server.path)!r}, {self.server.invitation.address})"

    def launch(self, launch: Launch) -> Result:
        from fedmoji.server.app import server_app  # Flower takes a second to load
        from fedmoji.server.deployment.grid import run_on

        server, agenda = self.server, Agenda.of(launch.tasks)
        require_installable(agenda.code)
        roster, out = server.enrolment().roster, launch.out or new_folder(server.path)
        checkpoint, outcomes = checkpoint_of(out), list[Outcome]()
        with claimed(out), display(launch.progress) as shown, ExitStack() as stack:
            job = Job(
                launch.settings,
                agenda,
                roster,
                "trial" if server.invitation.trial else "deployment",
                outcomes.append,
                checkpoint,
                None,
                Limits(launch.wait, launch.patience, launch.max_phones),
                len(roster) + len(server.admitted()),
                shown.progress,
                after=launch.after,
                about=launch.about,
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
            try:
                run_on(server.control, server_app(lambda grid, context: job), min(launch.wait, _SERVER_START))
                result = outcomes[0].result.written(out, launch.overwrite, shown)
            except NoReport:
                checkpoint.unlink()
                raise
            except (UserError, KeyboardInterrupt) as stop:
                if not checkpoint.exists():
                    raise
                again = "`resume=True`" if launch.out else f"`out={out}` and `resume=True`"
                raise UserError(
                    f"{str(stop) or 'interrupted'}\nWhat is finished is kept: repeat it with {again}, at no new charge"
                ) from None
            checkpoint.unlink()
        return result


def connect(folder: str | PathLike[str]) -> Federation:
    """The federation of a server that is running on this machine, by the DIR/server that `fedmoji init` made."""
    return Federation(ServerFolder.open(Path(folder)))


def unfinished(out: Path) -> Begun:
    """What the interrupted run to this folder was asked."""
    if not checkpoint_of(out).exists():
        raise UserError(f"{out}: there is no unfinished run to resume; check `out=`, or leave out `resume=True`")
    with closing(Journal(checkpoint_of(out))) as journal:
        return journal.begun


def _check_checkpoint(out: Path, launch: Launch, job: Job) -> None:
    if launch.resume:
        begun, asked = unfinished(out), Begun.of(job.agenda, job.settings, job.after, job.about)
        for name, differs in {"after": asked.after != begun.after, "study": asked.about != begun.about}.items():
            if differs:
                raise UserError(f"{out}: the run was begun with another `{name}=`, and keeps its plan; give the same")
        for name, value in asked.settings.items():
            if value != begun.settings.get(name):
                raise UserError(f"{out}: the run was begun with another `{name}=`, and keeps its plan; give the same")
        if asked.tasks != begun.tasks:
            raise UserError(f"{out}: the run was begun with other tasks, weights or first weights; give the same")
    elif checkpoint_of(out).exists():
        unfinished(out)  # refuses first if it is in use, or is someone's own file
        raise UserError(
            f"{out}: a run to this folder is unfinished, and the nodes have paid for it; go on with `resume=True`, "
            f"or give it up by deleting {checkpoint_of(out)}"
        )
