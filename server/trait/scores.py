"""How good the trait model is, as result.json holds it."""

from pydantic import NonNegativeInt, PositiveInt

from fedmoji.server.findings import Figure, Record


class Scored(Record):
    evaluators: Figure
    accuracy: Figure
    majority: Figure
    beats_majority: bool
    precision: dict[str, Figure]
    recall: dict[str, Figure]


class Evaluation(Scored):
    auc: Figure
    by_activity: dict[str, Scored]
    by_group: dict[str, Scored]


class Shape(Record):
    inputs: NonNegativeInt
    hidden: NonNegativeInt  # 0 unless the option `hidden` made the model
    weights: PositiveInt
    rounds: PositiveInt
    local_steps: PositiveInt
    module: str | None = None  # a user's own, in a few words


class Trained(Evaluation):
    label: str
    group: str | None
    classes: list[str]
    holdout: float
    model: Shape
