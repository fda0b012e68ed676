"""Private federated learning and statistics from emoji, while the text stays on the phones.

import fedmoji as fm

trait = fm.Trait(fm.Label("gender"))
result = fm.simulate(fm.Phones.synthetic(5000), [fm.Atlas(), trait], epsilon=4)
print(result[trait].auc)
"""

import gc
from importlib import import_module
from typing import TYPE_CHECKING, Any

from fedmoji.common.errors import UserError

if TYPE_CHECKING:
    from fedmoji.api import *  # noqa: F403

__all__ = [
    "FEATURES",
    "Answer",
    "Atlas",
    "AtlasResult",
    "Audit",
    "Change",
    "Difference",
    "DifferenceInDifferences",
    "Distribution",
    "Estimate",
    "Federation",
    "Forecast",
    "Histogram",
    "History",
    "Keyboard",
    "KeyboardResult",
    "Label",
    "Mean",
    "Meaning",
    "MeaningResult",
    "Phones",
    "Quantiles",
    "Rate",
    "Result",
    "Share",
    "Simulation",
    "Slang",
    "Slope",
    "StudyFile",
    "Tradeoff",
    "Trait",
    "TraitResult",
    "Used",
    "UserError",
    "Words",
    "WordsResult",
    "audit",
    "connect",
    "flower_apps",
    "forecast",
    "load",
    "simulate",
    "tradeoff",
]


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """The names load at their first use, so that a command which needs none of them starts at once."""
        if name == "__version__":
            return import_module("fedmoji.common.version").VERSION
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        collecting = gc.isenabled()
        gc.disable()  # looking for garbage among the new modules would take a fifth of the time
        try:
            return getattr(import_module("fedmoji.api"), name)
        finally:
            if collecting:
                gc.enable()
