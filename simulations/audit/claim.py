"""What an audit is asked to test."""

from dataclasses import dataclass
from typing import Annotated

from fedmoji.common.errors import UserError
from fedmoji.common.options import Option, within
from fedmoji.common.plan import Trust
from fedmoji.common.progress import Progress
from fedmoji.server.settings import Privacy

MIN_TRIALS, MAX_TRIALS = 4, 1_000_000  # the fewest give each role one trial under each spending


@dataclass(frozen=True, kw_only=True)
class Claim(Privacy):
    """Attacks this installation with canary phones, and gives a lower bound on its ε."""

    trials: Annotated[
        int,
        within(MIN_TRIALS, MAX_TRIALS),
        Option("N", "Pairs of canaries of each kind. More give a tighter bound.", "10,000"),
    ] = 10_000
    progress: bool | Progress = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.trust not in (Trust.DISTRIBUTED, Trust.LOCAL):
            raise UserError(
                f"`trust={self.trust}`: the server sees the exact sum, so there is no claim to audit; "
                "choose distributed or local"
            )
