"""The environment that keeps Flower, Ray and our other libraries from calling out.

Left alone, Flower sends telemetry, looks for updates and installs packages while it runs, and Ray asks the
cloud providers' metadata addresses where it is, even with its usage statistics off.
"""

import os
import secrets
import site
import sysconfig
from pathlib import Path

SWITCHES = {
    "FLWR_TELEMETRY_ENABLED": "0",
    "FLWR_DISABLE_UPDATE_CHECK": "1",
    "FLWR_DISABLE_RUNTIME_DEPENDENCY_INSTALLATION": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}


def switch_off() -> None:
    """For this process. Flower reads its switches when it is imported, so this comes first."""
    os.environ.update(SWITCHES)


def environment(home: Path) -> dict[str, str]:
    """For a process that starts Flower's programs or Ray, and writes their files in the empty `home`."""
    # Ray leaves the metadata addresses alone only when it finds this file in the home folder.
    (home / "ray_bootstrap_config.yaml").write_text("{}\n")
    variables = {
        **os.environ,
        **SWITCHES,
        "HOME": str(home),
        "FLWR_HOME": str(home / "flwr"),
        "RAY_TMPDIR": str(home),
        # Packages installed with `pip --user` are found through the real home.
        "PYTHONUSERBASE": site.getuserbase(),
        # Flower starts its own programs by name, and the virtual environment need not be active.
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()]),
    }
    if not ray_cluster():
        variables |= {
            "RAY_ADDRESS": "local",
            # Despite its name, this makes Ray listen on 127.0.0.1 on Linux too.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            # Ray runs code for whoever reaches its ports, which other users of this machine can.
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
            # Proxies are for the outside, and Flower's and Ray's processes talk only to each other.
            "no_proxy": "*",
            "NO_PROXY": "*",
        }
    return variables


def ray_cluster() -> str | None:
    """The address of the Ray cluster that the user asked for, if any."""
    address = os.environ.get("RAY_ADDRESS")
    return None if address in ("", "local") else address
