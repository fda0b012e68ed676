"""The process in which `ray_engine` runs Flower. It needs the environment of `fedmoji.common.processes.kept`."""

import contextlib
import os
import pickle
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import cloudpickle
import ray
from flwr.app import Context
from flwr.clientapp import ClientApp
from flwr.server.superlink.fleet.vce.backend import raybackend
from flwr.serverapp import Grid, ServerApp
from flwr.simulation import run_simulation

from fedmoji.client.readers.archives import READING
from fedmoji.common import offline
from fedmoji.common.errors import UserError
from fedmoji.common.progress import silent
from fedmoji.server.journal import Misfit
from fedmoji.server.report.wording import listed
from fedmoji.simulations import apps
from fedmoji.simulations.exact import ExactSums
from fedmoji.simulations.ray_backend import Pinned
from fedmoji.simulations.simulation import Simulation


def main() -> None:
    # Ray puts the working folder first on its workers' module path.
    os.chdir(Path.home())
    # Ray and its processes print what they like, so the reports get standard output to themselves.
    reports = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    orders = os.fdopen(int(sys.argv[1]), "rb")

    def report(*fields: object) -> None:
        cloudpickle.dump(fields, reports)
        reports.flush()

    def fail(error: BaseException) -> None:
        if isinstance(error, UserError):
            report("misfit" if isinstance(error, Misfit) else "failed", str(error))
            return
        while error.__cause__:
            error = error.__cause__
        where = f" on the Ray cluster at {cluster}" if cluster else ""
        report("failed", f"Flower's simulation failed{where}: {type(error).__name__}: {error}")

    def serve(simulation: Simulation, transcript: Path | None, grid: Grid, context: Context) -> None:
        try:
            with transcript.open("ab") if transcript else contextlib.nullcontext() as record:
                outcome = apps.serve(simulation, grid, context, partial(report, "progress"), record)
            report("done", replace(outcome, study=replace(outcome.study, sums=ExactSums([]), progress=silent)))
        except Exception as error:
            fail(error)

    server, cluster = ServerApp(), offline.ray_cluster()
    try:
        nodes, helpers = pickle.load(orders)
        ray.init(**{} if cluster else {"num_cpus": min(nodes, os.cpu_count() or 1), "include_dashboard": False})
        backend = Pinned(nodes, helpers)
        while (order := pickle.load(orders))[0] == "read":
            report("progress", READING, 0, 1)
            report("done", backend.read(*order[1:]))
        _, simulation, transcript = order
        backend.start(simulation)
        if cluster:
            held = listed(f"{count:,}" for count in backend.census())
            report("note", f"On the Ray cluster at {cluster}, as RAY_ADDRESS says. Its machines hold {held} phones.")
        server.main()(partial(serve, simulation, transcript))
        # Flower has no way to name another backend, and this process is ours alone.
        raybackend.RayBackend = lambda config: backend  # type: ignore[assignment, misc, return-value]
        run_simulation(server, ClientApp(), len(simulation.cast))
    except Exception as error:
        fail(error)


if __name__ == "__main__":
    main()
