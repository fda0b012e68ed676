"""The queries behind the suggestion model: the tables, a round of training, the evaluation."""

from typing import Annotated, ClassVar

from pydantic import Field

from fedmoji.common.choices import MAX_LOCAL_STEPS
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.queries.base import Query
from fedmoji.common.suggest_model import Layout, SuggestModel, weight_count

# Each table's part of the squared norm of a phone's counts.
TABLE_WEIGHTS = {"after": 0.55, "month": 0.15, "weekday": 0.02, "hour": 0.06, "class": 0.08, "group": 0.14}

MINIBATCHES = 4  # at most; the local steps take them in turn
EXAMPLE_STEP = 12  # a phone's examples then divide evenly into any number of minibatches
MAX_EXAMPLES = 96
# A phone is scored on so many of its emoji, spread over its history. Each costs an offer for every kind of emoji that
# the phone knows, so one of many kinds is scored on fewer. That bounds its work.
SCORED, SCORED_OFFERS = 512, 2**16

FIRST = 20
PARTS = ("all", "first_of_message", f"first_{FIRST}")
ROWS = ("model", "recent")
OUTCOMES = ("first", "shown", "missed")


class TableCounts(Query):
    """The square roots of the phone's counts in each table's cells, with a norm of 1 at most in all."""

    audience: ClassVar[Audience] = Audience.TRAINERS

    layout: Layout

    @property
    def dimension(self) -> int:
        return self.layout.cells


class SuggestUpdate(Query):
    """The change in the network's weights after some steps of gradient descent on a sample of the phone's emoji."""

    audience: ClassVar[Audience] = Audience.TRAINERS

    model: SuggestModel
    examples: Annotated[int, Field(ge=EXAMPLE_STEP, le=MAX_EXAMPLES, multiple_of=EXAMPLE_STEP)]
    local_steps: Annotated[int, Field(ge=1, le=MAX_LOCAL_STEPS)]
    learning_rate: Annotated[float, Field(ge=1e-6, le=2)]

    @property
    def dimension(self) -> int:
        return weight_count(self.model.tables.layout.date)


class SuggestHits(Query):
    """In the cell [part, row, outcome], the share of the phone's emoji that the row had first, showed or missed.

    The rows are the model's, and that of the recently used emoji.
    """

    audience: ClassVar[Audience] = Audience.EVALUATORS

    model: SuggestModel
    by_part: bool

    @property
    def parts(self) -> tuple[str, ...]:
        return PARTS if self.by_part else PARTS[:1]

    @property
    def dimension(self) -> int:
        return len(self.parts) * len(ROWS) * len(OUTCOMES)
