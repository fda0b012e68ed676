"""The packages that only some queries need. They take seconds to load, so a plan names them ahead."""

from collections.abc import Iterable
from importlib import import_module

from fedmoji.common.plan import Package

_USERS: dict[Package, tuple[str, ...]] = {
    "torch": ("fedmoji.client.phrases.training", "fedmoji.client.training.neural"),
    "opacus": ("fedmoji.client.training.stack",),
}


def load(packages: Iterable[Package]) -> None:
    for package in packages:
        for module in _USERS[package]:
            import_module(module)
