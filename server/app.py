"""The Flower ServerApp, the same on every engine."""

from collections.abc import Callable

from flwr.app import Context
from flwr.serverapp import Grid, ServerApp

from fedmoji.server.job import Job
from fedmoji.server.run import conduct


def server_app(job_for: Callable[[Grid, Context], Job]) -> ServerApp:
    """`job_for` is the engine's part: it knows the roster, and where the result goes."""
    app = ServerApp()

    @app.main()
    def main(grid: Grid, context: Context) -> None:
        job = job_for(grid, context)
        job.finished(conduct(grid, job))

    return app
