"""The Ray engine on a cluster of two Ray nodes on this machine, beside the embedded engine under one seed.

    python -m benchmarks.cluster [options of `fedmoji simulate`]

It shows how many phones each Ray node holds, and fails unless the two runs agree.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fedmoji.common import offline


def figures(folder: Path) -> dict[str, object]:
    """To four digits, and without what names the run or counts its greetings."""
    saved = json.loads((folder / "result.json").read_text(), parse_float=lambda text: float(f"{float(text):.4g}"))
    return {key: value for key, value in saved.items() if key not in ("run", "server_saw")}


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ.pop("RAY_ADDRESS", None)
        os.environ.update(offline.environment(Path(home)))
        from ray.cluster_utils import Cluster

        cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 1, "include_dashboard": False})
        try:
            cluster.add_node(num_cpus=1)
            for engine in ("embedded", "flower"):
                options = [*sys.argv[1:], "--seed", "1", "--engine", engine, "--out", f"{home}/{engine}"]
                start, variables = time.monotonic(), os.environ | {"RAY_ADDRESS": cluster.address}
                done = subprocess.run(
                    [sys.executable, "-m", "fedmoji", "simulate", *options],
                    env=variables,
                    capture_output=True,
                    text=True,
                )
                said = [line for line in done.stderr.splitlines() if "cluster" in line or done.returncode]
                print(f"{engine}: {time.monotonic() - start:.0f} s", *said, sep="\n")
                done.check_returncode()
        finally:
            cluster.shutdown()
        if figures(Path(home, "embedded")) != figures(Path(home, "flower")):
            sys.exit("The results differ.")
        print("The results agree.")


if __name__ == "__main__":
    main()
