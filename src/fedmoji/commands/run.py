"""`fedmoji run`: one run on the nodes of a real federation."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fedmoji import choices
from fedmoji.common.errors import UserError
from fedmoji.common.files import claimed
from fedmoji.options import Options, declared_by, taking
from fedmoji.server.deployment.terms import Terms
from fedmoji.server.settings import Privacy, Scope, Settings
from fedmoji.terminal import show_result, tell

if TYPE_CHECKING:
    from fedmoji.server.deployment.launch import Launch
    from fedmoji.server.job import Job

app = typer.Typer(add_completion=False)


@app.command()
@taking(
    declared_by("Privacy", Privacy),
    declared_by("Tasks", choices.Written, choices.Choice, *choices.TASK_OPTIONS.values()),
    declared_by("Cohort", Scope),
    declared_by("Nodes and output", Terms),
)
def run(
    options: Options,
    folder: Annotated[Path, typer.Argument(metavar="DIR/server", help="The folder of the running server.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The run folder.")],
) -> None:
    """Run once on the connected nodes. Each is charged for the releases that it answers.

    Example: fedmoji run study/server --label gender --classes female,male --epsilon 2 --out first
    """
    from fedmoji import recipe
    from fedmoji.server.deployment.launch import Launch, connect, unfinished

    federation = connect(folder)
    if options["resume"]:
        with claimed(out):
            begun = unfinished(out)
        if begun.about and begun.about.sha256 and not options["study"]:
            raise UserError(f"{out}: the run was begun with a study file; give the same `study=`")
        kept = begun.settings
        if options["study"]:  # which has the tasks, and any holdout that they had no use for
            kept = {name: value for name, value in Settings.of(kept).options().items() if value or name != "holdout"}
        options = kept | {name: value for name, value in options.items() if value is not None}
    asked = recipe.with_tasks(options)
    launch = Launch.of(asked, tasks=asked["tasks"], about=asked.get("about"), out=out)
    result = federation.launch(launch, lambda job: _foresee(job, launch))
    show_result(result)
    if result.stopped:
        raise UserError(result.stopped)


def _foresee(job: "Job", launch: "Launch") -> None:
    """What the volunteers can show, before anyone is asked."""
    from fedmoji.simulations.planner.forecast import Proposal, forecast

    if job.volunteers and not launch.resume:
        settings = job.settings.options() | {"insist": True, "expected_phones": None}
        proposal = Proposal.of(settings, tasks=launch.tasks, phones=job.volunteers.wanted, helpers=len(job.roster))
        for line in str(forecast(proposal)).split("\n"):
            tell(line)
