"""Each analysis that a run lacks, and what would bring it."""

from collections.abc import Sequence

from fedmoji.server.report.blocks import table
from fedmoji.server.report.omissions import Omission
from fedmoji.server.report.page import Section
from fedmoji.server.report.wording import capitalised


def section(omissions: Sequence[Omission]) -> Section:
    rows = [[capitalised(each.what), each.why, each.remedy] for each in dict.fromkeys(omissions)]
    count = "One analysis is" if len(rows) == 1 else f"{len(rows):,} analyses are"
    return Section(
        "missing",
        "What is missing",
        f"{count} not in this run. That is no sign that there is nothing to find.",
        [
            table(["Analysis", "Why", "What would bring it"], rows, prose=True),
            "A run that asks for less gives each analysis more of its budget. Another run on the same people adds to "
            "their ε.",
        ],
    )
