"""The process in which `ray_engine` runs Flower. It needs the environment of `fedmoji.common.processes.kept`."""

import json
import os
import sys
from functools import partial
from pathlib import Path

from flwr.app import Context
from flwr.serverapp import Grid, ServerApp
from flwr.simulation import run_simulation

from fedmoji.common import offline
from fedmoji.common.errors import UserError
from fedmoji.simulations import apps
from fedmoji.simulations.ray_engine import CONFIG_VARIABLE


def main() -> None:
    config = json.loads(os.environ.pop(CONFIG_VARIABLE))
    # Ray puts the working folder first on its workers' module path, where a user's own `common` could stand.
    os.chdir(Path.home())
    # Ray and its processes print what they like, so the reports get standard output to themselves.
    reports = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def report(*fields: object) -> None:
        print(json.dumps(fields, default=float), file=reports, flush=True)

    def fail(error: BaseException) -> None:
        if isinstance(error, UserError):
            report("failed", str(error))
            return
        while error.__cause__:
            error = error.__cause__
        where = f" on the Ray cluster at {cluster}" if cluster else ""
        report("failed", f"Flower's simulation failed{where}: {type(error).__name__}: {error}")

    server, cluster = ServerApp(), offline.ray_cluster()

    @server.main()
    def serve(grid: Grid, context: Context) -> None:
        try:
            apps.serve(config, grid, context, partial(report, "progress"), partial(report, "note"))
        except Exception as error:
            fail(error)
        else:
            report("done")

    if cluster:
        report("note", f"Using the Ray cluster at {cluster}, as RAY_ADDRESS says.")
    # Flower starts a worker for each CPU that Ray has, and more workers than nodes would only idle.
    own_ray = {} if cluster else {"num_cpus": min(config["nodes"], os.cpu_count() or 1)}
    backend = {"client_resources": {"num_cpus": 1, "num_gpus": 0}, "init_args": own_ray}
    try:
        run_simulation(server, apps.client_for(config), config["nodes"], backend_config=backend)
    except Exception as error:
        fail(error)


if __name__ == "__main__":
    main()
