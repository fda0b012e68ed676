"""`fedmoji run`: one run on the nodes of a real federation."""

from pathlib import Path
from typing import Annotated

import typer

from fedmoji.options import PLAN, Options, Overwrite, taking
from fedmoji.summary import summary

app = typer.Typer(add_completion=False)


@app.command()
@taking(*PLAN)
def run(
    options: Options,
    folder: Annotated[Path, typer.Argument(metavar="DIR/server", help="The folder of the running server.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The run folder.")],
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with the interrupted run of this --out, at no new charge.")
    ] = False,
    wait: Annotated[float, typer.Option(min=0, metavar="SECONDS", help="How long to wait for 80% of the nodes.")] = 600,
    patience: Annotated[
        float, typer.Option(min=1, max=86400, metavar="SECONDS", help="How long a node may take over one reply.")
    ] = 60,
    transcript: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write every byte that the nodes send to this command.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Run once on the connected nodes. Each is charged the whole ε when the run starts.

    Example: fedmoji run study/server --label gender --classes female,male --epsilon 2 --out first
    """
    from fedmoji.common.processes import terminate_as_interrupt
    from fedmoji.common.progress import bars
    from fedmoji.server.deployment.folder import ServerFolder
    from fedmoji.server.deployment.launch import launch, settings_for
    from fedmoji.server.job import Job
    from fedmoji.server.run_folder import read_result

    server = ServerFolder.open(folder)
    with terminate_as_interrupt(), bars() as progress:
        job = Job(
            settings_for(options, out, resume),
            server.enrolment().roster,
            "trial" if server.invitation.trial else "deployment",
            out=out,
            checkpoint=True,
            resume=resume,
            transcript=transcript,
            wait=wait,
            patience=patience,
            progress=progress,
        )
        launch(server, job, overwrite)
    print(summary(read_result(out), out))
