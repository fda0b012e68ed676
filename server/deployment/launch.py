"""A run on a real federation. What can be refused is refused before any node is charged."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from fedmoji.common.errors import UserError
from fedmoji.server import run_folder
from fedmoji.server.app import server_app
from fedmoji.server.deployment.folder import ServerFolder
from fedmoji.server.deployment.grid import run_on
from fedmoji.server.job import Job
from fedmoji.server.journal import Journal, checkpoint_of
from fedmoji.server.run import plan_for
from fedmoji.server.settings import Settings

# For a server that was started a moment ago, as by the line above in a script.
_SERVER_START = 15.0


def settings_for(options: Mapping[str, Any], out: Path, resume: bool) -> Settings:
    """`options` has None for those not given. A resumed run keeps its own, and takes no others."""
    checkpoint = checkpoint_of(out)
    if not resume:
        if checkpoint.exists():
            raise UserError(
                f"{out}: a run to this folder is unfinished, and the nodes have paid for it; go on with --resume, "
                f"or give it up by deleting {checkpoint}"
            )
        return Settings.of(**options)
    if not checkpoint.exists():
        raise UserError(f"{out}: there is no unfinished run to resume; check --out, or leave out --resume")
    with closing(Journal(checkpoint)) as journal:
        begun = journal.settings
    asked = begun.changed(**{name: value for name, value in options.items() if value is not None})
    for name, value in asked:
        if value != getattr(begun, name):
            option = f"--{name.replace('_', '-')}"
            raise UserError(f"{out}: the run was begun with another {option}, and keeps its plan; leave {option} out")
    return begun


def launch(server: ServerFolder, job: Job, overwrite: bool) -> None:
    assert job.out
    if not plan_for(job).protects_from_server:
        raise UserError(
            "nodes refuse a run with --seed, --trust central or --trust none, since it is not private from the "
            "server; leave that out, or use `fedmoji simulate`"
        )
    run_folder.check(job.out, overwrite, job.transcript)
    try:
        run_on(server.control, server_app(lambda grid, context: job), min(job.wait, _SERVER_START))
    except (UserError, KeyboardInterrupt) as stop:
        if not checkpoint_of(job.out).exists():
            raise
        cause = str(stop) or "interrupted"
        raise UserError(
            f"{cause}\nWhat is finished is kept: repeat the command with --resume, at no new charge"
        ) from None
