"""`fedmoji plan`."""

import re
from typing import Annotated

import typer

from fedmoji import recipe
from fedmoji.common.errors import UserError
from fedmoji.common.labels import MAX_CLASSES, MAX_GROUPS
from fedmoji.options import AsJson, Options, declared_by, taking
from fedmoji.server.settings import Privacy
from fedmoji.simulations.planner.forecast import Proposal, forecast

app = typer.Typer(add_completion=False)


@app.command()
@taking(
    declared_by("Privacy", Privacy, without=["seed"]),
    declared_by("Tasks", recipe.Choice, *recipe.TASKS, without=["label", "group", "bins", "group_bins"]),
    declared_by("Cohort and questions", Proposal, without=["seed", "expected_phones", "insist"]),
)
def plan(
    options: Options,
    phones: Annotated[int, typer.Option(metavar="N", help="How many phones will take part.")],
    classes: Annotated[str, typer.Option(metavar="N|A,B", help="The classes, or how many; 0 for no label.")] = "2",
    groups: Annotated[str, typer.Option(metavar="N|A,B", help="The groups, or how many.")] = "0",
    as_json: AsJson = False,
) -> None:
    """Before there is any data: the noise, the split of the budget, the errors to expect and the phones needed.

    Example: fedmoji plan --phones 50000 --epsilon 2 --runs 4
    """
    names, group_names = _names("--classes", classes, MAX_CLASSES), _names("--groups", groups, MAX_GROUPS)
    if not names and "trait" in (options["tasks"] or "").casefold():
        raise UserError("--classes: the task `trait` needs two classes or more")
    labels = {"label": names and "label", "classes": names, "group": group_names and "group", "groups": group_names}
    planned = forecast(Proposal.of(options, phones=phones, tasks=recipe.tasks_of(options | labels)))
    print(planned.model_dump_json(indent=2) if as_json else planned)


def _names(option: str, text: str, most: int) -> str | None:
    """Only their number matters."""
    if not re.fullmatch(r"\s*[-+]?[\d.]*\s*", text):
        return text
    if not text.strip().isdecimal() or float(text) > most:
        raise UserError(f"{option}: give names with commas between, or a whole number up to {most}, not {text!r}")
    return ",".join(map(str, range(int(text)))) or None
