"""What a task adds to the card that opens when a reader looks up an emoji."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from fedmoji.server.estimates import Estimate
from fedmoji.server.report.wording import Form, percent


@dataclass(frozen=True)
class CardRow:
    """A heading over a text, over figures, or over both. Everything stays text, and any emoji in it can be clicked."""

    heading: str
    text: str = ""
    figures: Mapping[str, Estimate | None] = field(default_factory=dict)  # by label, drawn as bars
    form: Form = percent
    over_time: bool = False  # the labels are moments, and the figures a line


Cards = Mapping[str, Sequence[CardRow]]  # by emoji
