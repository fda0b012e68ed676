"""What `Keyboard` can be asked."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from fedmoji.common.choices import DateJoin
from fedmoji.common.labels import BY_NAME, Label
from fedmoji.common.options import ANY_CASE, Checked, Option
from fedmoji.server.task_options import COMPARED, LABEL, Group, LocalSteps, Rounds


@dataclass(frozen=True)
class KeyboardOptions(Checked):
    by: Annotated[Label | None, BY_NAME, COMPARED, LABEL] = None
    _: KW_ONLY
    group: Group = None
    date: Annotated[
        DateJoin,
        ANY_CASE,
        Option("none|early|late", "Where the date joins the keyboard.", "early", name="suggest_date"),
    ] = "early"
    rounds: Rounds = None
    local_steps: LocalSteps = None
