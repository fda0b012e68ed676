"""What a task of your own is made of. docs/questions.md has an example."""

from fedmoji.common.queries.own import Breakdown, Vector
from fedmoji.server.estimates import Estimate, Z, count, estimate, fraction
from fedmoji.server.findings import Figure, Findings
from fedmoji.server.report.blocks import figure, table
from fedmoji.server.report.cards import CardRow
from fedmoji.server.report.charts import bars, lines, paired_bars
from fedmoji.server.report.omissions import Omission
from fedmoji.server.report.page import Section
from fedmoji.server.report.wording import percent, shown
from fedmoji.server.study import Study
from fedmoji.server.sums import NoisySum
from fedmoji.server.task import Expected, Outlook, Task

__all__ = [
    "Breakdown",
    "CardRow",
    "Estimate",
    "Expected",
    "Figure",
    "Findings",
    "NoisySum",
    "Omission",
    "Outlook",
    "Section",
    "Study",
    "Task",
    "Vector",
    "Z",
    "bars",
    "count",
    "estimate",
    "figure",
    "fraction",
    "lines",
    "paired_bars",
    "percent",
    "shown",
    "table",
]
