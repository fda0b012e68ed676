"""From options in one flat table, as the command line and Flower's run config give them, to the API's objects."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from fedmoji.api import Atlas, Keyboard, Label, Meaning, Phones, Simulation, StudyFile, Trait, Words
from fedmoji.client.read_options import ReadOptions
from fedmoji.common.errors import UserError
from fedmoji.common.labels import checked_name, listed_edges, listed_names
from fedmoji.common.names import fold
from fedmoji.common.options import Checked, Option, declared
from fedmoji.server.agenda import CLASSES_OF, Agenda
from fedmoji.server.order import new_folder
from fedmoji.server.task import Task
from fedmoji.simulations import synthetic
from fedmoji.simulations.populations import DEFAULT_PHONES
from fedmoji.simulations.simulation import Staging

Options = Mapping[str, Any]  # None stands for "not given"
Names = Annotated[Sequence[str] | None, BeforeValidator(listed_names)]
Edges = Annotated[Sequence[float] | None, BeforeValidator(listed_edges)]

TASKS: Sequence[type[Task[Any]]] = (Atlas, Trait, Meaning, Keyboard, Words)  # in the order that they run
_KINDS = [task.kind for task in TASKS]
_BINS_OF = {"label": "bins", "group": "group_bins"}


@dataclass(frozen=True, kw_only=True)
class Data(Checked):
    data: Annotated[
        Path | None, Option("PATH", "Messages: a table, a chat export or a folder.", "the synthetic population")
    ] = None
    users: Annotated[Path | None, Option("FILE", "A table with `user` and the label and group columns.")] = None


@dataclass(frozen=True, kw_only=True)
class Size(Checked):
    phones: Annotated[int | None, Option("N", "The size of the synthetic population.", "20,000")] = None


@dataclass(frozen=True, kw_only=True)
class Choice(Checked):
    tasks: Annotated[Names, Option("A,B", f"Of {', '.join(_KINDS)}.", "stats,trait; stats without a label")] = None
    classes: Annotated[Names, Option("A,B", "The classes. Other values count as not given.", "found privately")] = None
    groups: Annotated[Names, Option("A,B", "The groups, likewise.", "found privately")] = None
    bins: Annotated[Edges, Option("A,B,C", "For a label that is a number: the edges of its bins.")] = None
    group_bins: Annotated[Edges, Option("A,B,C", "The same for the group.")] = None


@dataclass(frozen=True, kw_only=True)
class Written(Checked):
    study: Annotated[Path | None, Option("FILE", "A TOML file with the study's title, settings and questions.")] = None
    allow: Annotated[str, Option("MODULE:NAME,...", "The functions that the study file may run.", "none")] = ""


def with_tasks(options: Options) -> Options:
    """`tasks` are then the API's. A study file also brings its settings."""
    written = Written.of(options)
    if written.study is None:
        if written.allow:
            raise UserError("`allow=` goes with `study=`, the file that names the function")
        return {**options, "tasks": tasks_of(options)}
    kinds: list[type] = [Choice, *TASKS]
    for each in (each for kind in kinds for each in declared(kind) if options.get(each.name)):
        raise UserError(f"`{each.name}=` cannot go with `study=`, which has the tasks and the labels; put it there")
    return StudyFile.read(written.study, written.allow).arguments(options)


def tasks_of(options: Options) -> list[Task[Any]]:
    choice, labels = Choice.of(options), dict[str, Label | None]()
    for option, classes in CLASSES_OF.items():
        column, names, edges = options.get(option), getattr(choice, classes), getattr(choice, _BINS_OF[option])
        if column is None and (names or edges):
            raise UserError(
                f"`{classes if names else _BINS_OF[option]}=` needs `{option}=`, the column that holds them"
            )
        try:
            labels[option] = None if column is None else Label(checked_name(str(column)), names, bins=edges)
        except ValueError as error:
            raise UserError(f"`{option}=`: {error}") from None
    wanted = [fold(name) for name in choice.tasks or _KINDS[: 2 if labels["label"] else 1]]
    if unknown := [name for name in wanted if name not in _KINDS]:
        raise UserError(f"`tasks=`: there is no {unknown[0]!r}; choose from {', '.join(_KINDS)}")
    analyses = Atlas.of(options | {"label": None, "group": None}).analyses or ()  # type: ignore[operator]
    if analyses and Atlas.kind not in wanted:
        raise UserError("`stats=` picks analyses of the task `stats`; add that to `tasks=`")
    taken = {each.name for kind in TASKS if kind.kind in wanted for each in declared(kind)} | {"rounds"}
    for kind in (Meaning, Words):
        for each in (each for each in declared(kind) if options.get(each.name) and each.name not in taken):
            raise UserError(f"`{each.name}=` is for the task `{kind.kind}`; add that to `tasks=`")
    given = {**options, **labels, "breakdowns": options.get("breakdowns") or "model" in analyses}
    return [kind.of(given) for kind in TASKS if kind.kind in wanted]


def with_synthetic_labels(options: Options) -> Options:
    if options.get("data") is not None or options.get("study") is not None:
        return options
    return {
        **options,
        "label": options.get("label") or synthetic.LABEL,
        "group": options.get("group") or synthetic.GROUP,
    }


def phones_of(options: Options, tasks: Iterable[Task[Any]], size: int | None) -> Phones:
    source = Data.of(options)
    if source.data is None:
        if source.users:
            raise UserError("`users=` goes with `data=`, the table of messages")
        return Phones.synthetic(DEFAULT_PHONES if size is None else size)
    how = {each.field: options[each.name] for each in declared(ReadOptions) if options.get(each.name) is not None}
    columns = [label.name for task in tasks for label in task.labels]
    return Phones.read(source.data, source.users, columns=columns, words=Agenda.of(tasks).words or False, **how)


def simulation_of(options: Options) -> Simulation:
    """The synthetic population always gets its exact figures. Outputs are checked before any data is read."""
    options, size = with_synthetic_labels(options), Size.of(options).phones
    if size is not None and options.get("data") is not None:
        raise UserError("`phones=` sizes the synthetic population; with `data=`, every user is a phone")
    exact = options.get("exact") or options.get("data") is None
    options = {**options, "out": options.get("out") or new_folder(Path()), "exact": exact}
    options = with_tasks(options)
    Staging.of(options).check_outputs()
    phones = phones_of(options, options["tasks"], size)
    return Simulation.of(options, phones=phones, tasks=options["tasks"], about=options.get("about"))
