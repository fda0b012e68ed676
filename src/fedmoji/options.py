"""Options that several commands share. Each group is a function, whose parameters a command takes over."""

import functools
import inspect
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from fedmoji.client.read_options import ReadOptions
from fedmoji.common.options import declared
from fedmoji.terminal import spelled

Options = dict[str, Any]  # by parameter name, with None for "not given"

Group = Sequence[inspect.Parameter]
_BY_NAME = inspect.Parameter.KEYWORD_ONLY


def option(panel: str, metavar: str, text: str, default: str | None = None) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=default or False, rich_help_panel=panel)


Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results of the same name.")]


def data_options(
    data: Annotated[
        Path | None,
        option("Data", "PATH", "Messages: a table, a chat export or a folder.", "the synthetic population"),
    ] = None,
    users: Annotated[
        Path | None, option("Data", "FILE", "A table with `user` and the label and group columns.")
    ] = None,
) -> None:
    """Where the messages are."""


def declared_by(panel: str, *kinds: type, without: Collection[str] = ()) -> Group:
    """The options that these dataclasses declare. The dataclass checks a value, and knows its default."""
    group = {}
    for each in (each for kind in kinds for each in declared(kind) if each.name not in without):
        plain = next((kind for kind in (bool, float, int, Path) if kind in (each.type, *get_args(each.type))), str)
        flags = [spelled(f"`{each.name}=`")] if plain is bool else []
        shown = typer.Option(
            *flags,
            metavar=each.option.metavar or None,
            help=each.option.help,
            show_default=each.option.default or False,
            rich_help_panel=panel,
        )
        annotation = Annotated[plain | None, shown]  # type: ignore[valid-type]
        group[each.name] = inspect.Parameter(each.name, _BY_NAME, default=None, annotation=annotation)
    return list(group.values())


reading_options = declared_by("Reading the input", ReadOptions)


def cohort_options(
    label: Annotated[str | None, option("Cohort", "COLUMN", "The column with each person's class.")] = None,
    group: Annotated[str | None, option("Cohort", "COLUMN", "The column with each person's group.")] = None,
    classes: Annotated[
        str | None,
        option("Cohort", "A,B", "The classes. Other values count as not given.", "found privately"),
    ] = None,
    groups: Annotated[str | None, option("Cohort", "A,B", "The groups, likewise.", "found privately")] = None,
    period: Annotated[
        str | None,
        option("Cohort", "FROM:TO", "Use only these days, months or years: 2024-01:2024-06.", "all"),
    ] = None,
    expected_phones: Annotated[
        int | None, option("Cohort", "N", "About how many phones, if that is public.", "found privately")
    ] = None,
) -> None:
    """What is declared of the cohort."""


def task_options(
    tasks: Annotated[
        str | None,
        option("Tasks", "A,B", "Of trait, stats and suggest.", "trait,stats; stats without a label"),
    ] = None,
    stats: Annotated[
        str | None,
        option(
            "Tasks",
            "A,B",
            "Of popularity, preference, sentiment, differences, co-use, time and model.",
            "all",
        ),
    ] = None,
    rounds: Annotated[int | None, option("Tasks", "R", "Rounds of federated averaging.", "by ε and cohort")] = None,
    local_steps: Annotated[int | None, option("Tasks", "N", "Steps that a phone trains in a round.", "by task")] = None,
    hidden: Annotated[int | None, option("Tasks", "N", "Hidden units of the trait model; 0 is linear.", "0")] = None,
    holdout: Annotated[float | None, option("Tasks", "FRACTION", "The phones that only evaluate.", "0.2")] = None,
    min_emoji_messages: Annotated[
        int | None, option("Tasks", "K", "The trait model reads phones with this many emoji messages.", "1")
    ] = None,
    suggest_date: Annotated[
        str | None, option("Tasks", "none|early|late", "Where the date joins the suggestion model.", "early")
    ] = None,
) -> None:
    """What the run learns."""


def privacy_options(
    epsilon: Annotated[float | None, option("Privacy", "E", "ε for the whole run, for each person.", "4")] = None,
    delta: Annotated[float | None, option("Privacy", "D", "δ for the whole run.", "1e-6")] = None,
    trust: Annotated[
        str | None,
        option("Privacy", "WHO", "Who adds the noise: distributed, local, central or none.", "distributed"),
    ] = None,
    seed: Annotated[int | None, option("Privacy", "S", "Repeat the same noise. The run is then NOT private.")] = None,
) -> None:
    """What the run may cost."""


DATA = (data_options, reading_options)
PLAN = (privacy_options, cohort_options, task_options)


def taking(*groups: Group | Callable[..., None]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command these groups' options, which reach it together as its parameter `options`."""
    shared = [
        parameter
        for group in groups
        for parameter in (inspect.signature(group).parameters.values() if callable(group) else group)
    ]

    def extend(command: Callable[..., None]) -> Callable[..., None]:
        own = [each for each in inspect.signature(command).parameters.values() if each.name != "options"]

        @functools.wraps(command)
        def extended(**given: Any) -> None:
            options = {parameter.name: given.pop(parameter.name) for parameter in shared}
            command(options=options, **given)

        parameters = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in shared + own]
        vars(extended)["__signature__"] = inspect.Signature(parameters)
        extended.__annotations__ = {each.name: each.annotation for each in parameters}
        return extended

    return extend
