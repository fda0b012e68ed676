"""The metrics that the page draws, and how each is written."""

from collections.abc import Iterable
from dataclasses import dataclass

from fedmoji.server.atlas.score import TOP
from fedmoji.server.report.wording import Form, decimal, percent, quoted, significant
from fedmoji.server.task import ERROR


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    form: Form
    unit: str = ""
    includes: tuple[float, ...] = ()  # on the axis
    is_error: bool = False
    target: float = 0  # that the page first asks about, as a reader would type it

    @property
    def scale(self) -> float:
        """From its values to what a reader types."""
        return 100 if self.form in (percent, _points) else 1

    @property
    def target_unit(self) -> str:
        return "%" if self.form is percent else self.unit


def _points(value: float) -> str:
    return significant(100 * value)


def _error(name: str, title: str) -> Metric:
    return Metric(name, title, _points, "percentage points", is_error=True, target=0.5)


ACCURACY = Metric("accuracy", "Accuracy", percent, target=70)
AUC = Metric("auc", "AUC", decimal, target=0.75)
MEMBERSHIP = Metric("membership_auc", "The attacker's AUC", decimal)
STATISTICS = (
    _error("emoji_message_rate_error", "Error of the emoji message rate"),
    _error("emoji_share_error", f"Error of the top {TOP} emoji's shares"),
    _error("class_rate_error", "Error of each class's rate"),
    Metric("top_emoji_found", f"Of the top {TOP} emoji, found", significant, "emoji", (0, TOP)),
)
SUGGESTIONS = (
    Metric("top_1", "First suggestion right", percent, target=30),
    Metric("top_5", "Right among five", percent, target=60),
)
TARGETS = (ACCURACY, AUC, *reversed(SUGGESTIONS), *STATISTICS[:3])


def errors_among(names: Iterable[str]) -> dict[str, Metric]:
    """By key, for the tasks that are scored by the distance of their figures from the exact ones."""
    keys = {name: name.removesuffix(f": {ERROR}") for name in names}
    return {
        key: Metric(name, f"Error of {quoted(key)}", significant, is_error=True, target=0.01)
        for name, key in keys.items()
        if key != name
    }
