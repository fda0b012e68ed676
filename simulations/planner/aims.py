"""What a forecast is asked, besides its tasks and its phones."""

from dataclasses import dataclass
from typing import Annotated

from fedmoji.common.errors import UserError
from fedmoji.common.options import Option, within
from fedmoji.common.plan import Trust
from fedmoji.server.settings import Settings
from fedmoji.simulations.staging import DEFAULT_HELPERS, Helpers

MAX_RUNS = 10_000


@dataclass(frozen=True, kw_only=True)
class Aims(Settings):
    helpers: Helpers = DEFAULT_HELPERS
    error: Annotated[float, Option("FRACTION", "Find the phones needed for an interval of ± this.", "0.01")] = 0.01
    runs: Annotated[int, within(1, MAX_RUNS), Option("N", "Show what this many runs on the same people cost.", "1")] = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.error < 0.5:
            raise UserError(f"`error=`: must be between 0 and 0.5, such as 0.01 for one point, not {self.error:g}")
        if self.trust is Trust.NONE:
            raise UserError("`trust=none` adds no noise, so there is nothing to plan; choose another")
