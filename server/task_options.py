"""The options that several tasks take."""

from typing import Annotated

from pydantic import AfterValidator

from fedmoji.common.choices import MAX_LOCAL_STEPS
from fedmoji.common.errors import UserError
from fedmoji.common.labels import BY_NAME, MAX_CLASSES, Label
from fedmoji.common.options import Option, within


def _comparable(label: Label | None) -> Label | None:
    if label and label.classes and not 2 <= len(label.classes) <= MAX_CLASSES:
        raise UserError(f"`classes=`: give 2 to {MAX_CLASSES}, with commas between, not {len(label.classes)}")
    return label


COMPARED = AfterValidator(_comparable)
LABEL = Option("COLUMN", "The column with each person's class.", name="label")
Group = Annotated[Label | None, BY_NAME, Option("COLUMN", "The column with each person's group.", name="group")]
Rounds = Annotated[int | None, within(1, 1000), Option("R", "Rounds of federated averaging.", "by ε and cohort")]
LocalSteps = Annotated[
    int | None, within(1, MAX_LOCAL_STEPS), Option("N", "Steps that a phone trains in a round.", "by task")
]
