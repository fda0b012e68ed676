"""A Flower app that trains its own network privately. In this folder, with fedmoji installed:

    python -m fedmoji.simulations.flwr_run --run-config 'epsilon=2.0'

That is `flwr run . --stream`, kept offline and closed to other users of the machine.
"""

from collections.abc import Mapping
from typing import Any

from torch import Tensor, nn

import fedmoji as fm


class Network(nn.Module):
    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.hidden, self.head = nn.Linear(fm.FEATURES, hidden), nn.Linear(hidden, 2)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.head(self.hidden(inputs).tanh())


def simulation(config: Mapping[str, Any]) -> fm.Simulation:
    trait = fm.Trait(fm.Label("gender"), model=Network(config["hidden"]), rounds=config["rounds"])
    return fm.Simulation(fm.Phones.synthetic(config["phones"]), trait, epsilon=config["epsilon"])


def finished(result: fm.Result) -> None:
    print(result)
    print(result.to_frame().to_string(index=False))


# Flower looks for both names in this file's text, and does not see one that is unpacked.
apps = fm.flower_apps(simulation, finished)
server = apps[0]
client = apps[1]
