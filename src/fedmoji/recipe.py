"""From options in one flat table, as the command line and Flower's run config give them, to the API's objects."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from fedmoji.choices import TASK_OPTIONS, Choice, Data, Size, Written
from fedmoji.client.read_options import ReadOptions
from fedmoji.common.errors import UserError
from fedmoji.common.labels import Label, checked_name
from fedmoji.common.names import fold
from fedmoji.common.options import declared
from fedmoji.common.progress import tell
from fedmoji.server.agenda import CLASSES_OF, Agenda
from fedmoji.server.atlas.task import Atlas
from fedmoji.server.meaning.task import Meaning
from fedmoji.server.order import new_folder
from fedmoji.server.study_file import StudyFile  # which brings every kind of task
from fedmoji.server.task import KINDS, Task
from fedmoji.server.words.task import Words
from fedmoji.simulations import synthetic
from fedmoji.simulations.populations import Phones
from fedmoji.simulations.resuming import check_early
from fedmoji.simulations.simulation import Simulation
from fedmoji.simulations.staging import DEFAULT_PHONES, Engine, Staging

Options = Mapping[str, Any]  # None stands for "not given"
TASKS = [KINDS[kind] for kind in TASK_OPTIONS]
_BINS_OF = {"label": "bins", "group": "group_bins"}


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
    wanted = [fold(name) for name in choice.tasks or list(TASK_OPTIONS)[: 2 if labels["label"] else 1]]
    analyses = Atlas.of(options | {"label": None, "group": None}).analyses or ()  # type: ignore[operator]
    if analyses and Atlas.kind not in wanted:
        raise UserError("`stats=` picks analyses of the task `stats`; add that to `tasks=`")
    taken = {each.name for kind in TASKS if kind.kind in wanted for each in declared(kind)} | {"rounds"}
    for kind in (Meaning, Words):
        for each in (each for each in declared(kind) if options.get(each.name) and each.name not in taken):
            raise UserError(f"`{each.name}=` is for the task `{kind.kind}`; add that to `tasks=`")
    idle = {each.name for kind in TASKS for each in declared(kind) if options.get(each.name)} - taken - labels.keys()
    for name in sorted(idle):
        tell(f"`{name}=` has no effect, since no task in `tasks=` takes it.")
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


def phones_of(options: Options, tasks: Iterable[Task[Any]], size: int | None, in_parts: bool = False) -> Phones:
    """With `in_parts`, files are left for the engine to have read."""
    source = Data.of(options)
    if source.data is None:
        if source.users:
            raise UserError("`users=` goes with `data=`, the table of messages")
        return Phones.synthetic(DEFAULT_PHONES if size is None else size)
    how = {each.field: options[each.name] for each in declared(ReadOptions) if options.get(each.name) is not None}
    columns = [label.name for task in tasks for label in task.labels]
    words = Agenda.of(tasks).words
    if in_parts:
        from fedmoji.simulations.parts import Unread  # which brings the readers

        return Unread(source.data, source.users, columns, words, how)
    return Phones.read(source.data, source.users, columns=columns, words=words or False, **how)


def simulation_of(options: Options) -> Simulation:
    """The synthetic population always gets its exact figures. Outputs are checked before any data is read.

    For Flower's engine that is left to `engine.run`, whose workers each read a part.
    """
    options, size = with_synthetic_labels(options), Size.of(options).phones
    if size is not None and options.get("data") is not None:
        raise UserError("`phones=` sizes the synthetic population; with `data=`, every user is a phone")
    exact = options.get("exact") or options.get("data") is None
    options = {**options, "out": options.get("out") or new_folder(Path()), "exact": exact}
    options = with_tasks(options)
    check_early(staging := Staging.of(options))
    phones = phones_of(options, options["tasks"], size, in_parts=staging.engine is Engine.FLOWER)
    return Simulation.of(options, phones=phones, tasks=options["tasks"], about=options.get("about"))
