"""What `Trait` can be asked without writing code."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from fedmoji.common.labels import BY_NAME, Label
from fedmoji.common.options import Checked, Option, within
from fedmoji.server.task_options import COMPARED, LABEL, Group, LocalSteps, Rounds

MAX_HIDDEN = 256


@dataclass(frozen=True)
class TraitOptions(Checked):
    label: Annotated[Label, BY_NAME, COMPARED, LABEL]
    _: KW_ONLY
    group: Group = None
    hidden: Annotated[int | None, within(0, MAX_HIDDEN), Option("N", "Tanh units in the trait model.", "none")] = None
    rounds: Rounds = None
    local_steps: LocalSteps = None
    min_emoji_messages: Annotated[
        int, within(1, 10**6), Option("K", "The trait model reads phones with this many emoji messages.", "1")
    ] = 1
    breakdowns: Annotated[bool, Option("", "Score the model by activity and group, even in a small cohort.")] = False
