"""`fedmoji plan`."""

import re
from typing import Annotated

import typer

from fedmoji import choices
from fedmoji.common.errors import UserError
from fedmoji.common.labels import MAX_CLASSES, MAX_GROUPS
from fedmoji.options import AsJson, Options, declared_by, taking
from fedmoji.server.settings import Privacy
from fedmoji.simulations.planner.aims import Aims
from fedmoji.terminal import printable

app = typer.Typer(add_completion=False)


@app.command()
@taking(
    declared_by("Privacy", Privacy, without=["seed"]),
    declared_by(
        "Tasks",
        choices.Written,
        choices.Choice,
        *choices.TASK_OPTIONS.values(),
        without=["label", "group", "bins", "group_bins"],
    ),
    declared_by("Cohort and questions", Aims, without=["seed", "expected_phones", "insist"]),
)
def plan(
    options: Options,
    phones: Annotated[int, typer.Option(metavar="N", help="How many phones will take part.")],
    classes: Annotated[
        str | None, typer.Option(metavar="N|A,B", help="The classes, or how many; 0 for no label.", show_default="2")
    ] = None,
    groups: Annotated[str | None, typer.Option(metavar="N|A,B", help="The groups, or how many.")] = None,
    as_json: AsJson = False,
) -> None:
    """Before there is any data: the noise, the split of the budget, the errors to expect and the phones needed.

    Example: fedmoji plan --phones 50000 --epsilon 2 --runs 4
    """
    labels = {"classes": classes, "groups": groups} if options["study"] else _labels(options, classes, groups)

    from fedmoji import recipe
    from fedmoji.simulations.planner.forecast import Proposal, forecast

    asked = recipe.with_tasks(options | labels)
    planned = forecast(Proposal.of(asked, phones=phones, tasks=asked["tasks"]))
    print(planned.model_dump_json(indent=2) if as_json else "\n".join(map(printable, str(planned).split("\n"))))


def _labels(options: Options, classes: str | None, groups: str | None) -> Options:
    names = _names("--classes", "2" if classes is None else classes, MAX_CLASSES)
    group_names = _names("--groups", "0" if groups is None else groups, MAX_GROUPS)
    if not names and "trait" in (options["tasks"] or "").casefold():
        raise UserError("--classes: the task `trait` needs two classes or more")
    return {"label": names and "label", "classes": names, "group": group_names and "group", "groups": group_names}


def _names(option: str, text: str, most: int) -> str | None:
    """Only their number matters."""
    if not re.fullmatch(r"\s*[-+]?[\d.]*\s*", text):
        return text
    if not text.strip().isdecimal() or float(text) > most:
        raise UserError(f"{option}: give names with commas between, or a whole number up to {most}, not {text!r}")
    return ",".join(map(str, range(int(text)))) or None
