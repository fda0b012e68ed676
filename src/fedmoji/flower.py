"""The two components that `flwr run .` loads. Its run config has the options of `fedmoji simulate`."""

from collections.abc import Mapping
from typing import Any

from fedmoji.api import Result, Simulation, flower_apps
from fedmoji.common.errors import UserError
from fedmoji.recipe import simulation_of
from fedmoji.terminal import spelled


def _simulation(config: Mapping[str, Any]) -> Simulation:
    """Flower's run config has no None, so "" stands for it."""
    try:
        return simulation_of({name.replace("-", "_"): value for name, value in config.items() if value != ""})
    except UserError as error:
        raise UserError(spelled(str(error))) from None


def _finished(result: Result) -> None:
    print(result, f"The run is in {result.folder and result.folder.resolve()}", sep="\n")


_apps = flower_apps(_simulation, _finished)
# Flower looks for each name in this file's text, and does not see one that is unpacked.
server = _apps[0]
client = _apps[1]
