"""A study as a TOML file: who asks and why, its settings, its labels, and its tasks and questions."""

import functools
import hashlib
import inspect
import re
import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeVar

from fedmoji.common.code import allowed
from fedmoji.common.errors import UserError
from fedmoji.common.labels import Label
from fedmoji.common.names import fold, nearest
from fedmoji.common.options import declared
from fedmoji.server.agenda import Agenda
from fedmoji.server.atlas.task import Atlas
from fedmoji.server.meaning.task import Meaning
from fedmoji.server.questions import comparisons
from fedmoji.server.questions.comparisons import Change, Comparison
from fedmoji.server.questions.distributions import Histogram, Quantiles
from fedmoji.server.questions.measures import Mean, Rate, Share, Slang, Used
from fedmoji.server.record import About
from fedmoji.server.settings import Settings
from fedmoji.server.suggest.task import Keyboard
from fedmoji.server.task import Task
from fedmoji.server.trait.task import Trait
from fedmoji.server.words.task import Words

R = TypeVar("R")
Table = dict[str, Any]

MAX_BYTES = 2**20
_ABOUT = ("title", "purpose", "contact")
_SETTINGS = tuple(each.name for each in declared(Settings) if each.name != "seed")
_TASKS: Mapping[str, type[Task[Any]]] = {kind.kind: kind for kind in (Atlas, Trait, Meaning, Keyboard, Words)}
_MEASURES: Mapping[str, Any] = {kind.kind: kind for kind in (Share, Rate, Used, Slang, Mean)}
_DISTRIBUTIONS: Mapping[str, Any] = {kind.kind: kind for kind in (Histogram, Quantiles)}
_COMPARISONS: Mapping[str, Any] = {name.replace(" ", "_"): kind for name, kind in comparisons.KINDS.items()}
_OF_A_WHOLE = ("title", "error")  # the keys that go to a distribution, and not to its measure
_ANY = "any"  # emoji


@dataclass(frozen=True)
class StudyFile:
    """What a study file says. Give its path as `study=` to run it, or read it to look at its tasks."""

    about: About
    settings: Mapping[str, Any]  # those that it states
    tasks: Mapping[Task[Any], float]

    @classmethod
    def read(cls, path: str | PathLike[str], allow: str | Collection[str] = ()) -> Self:
        """The file can name a function only if `allow` has the same MODULE:NAME. Nothing else is imported."""
        content, allow = _content(Path(path)), allow.split(",") if isinstance(allow, str) else allow
        with _in(str(path), "{}: "):
            stored = _parsed(content)
            _require_keys(stored, [*_ABOUT, *_SETTINGS, "labels", "tasks", "questions"])
            about = About.of({key: stored.get(key, "") for key in _ABOUT}, hashlib.sha256(content).hexdigest())
            settings = {key: stored[key] for key in _SETTINGS if key in stored}
            for key in (key for key, value in settings.items() if value is True and key != "insist"):
                raise UserError(f"`{key}=`: give a value, and not true")
            checked, reader = Settings.of(settings), _Reader(_labels(stored), [name.strip() for name in allow])
            tasks = dict(reader.tasks(stored))
            if not tasks:
                raise UserError('it asks nothing; add a question, such as [questions.hearts] with share = "hearts"')
            Agenda.of(tasks)
        return cls(about, {key: getattr(checked, key) for key in settings}, tasks)

    def arguments(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Those of a run. One that is `given` wins over the file's, and the result then says so."""
        if given.get("tasks") is not None or given.get("about") is not None:
            raise UserError("`study=` has the tasks and the title, so give none beside it")
        stated = {key: value for key, value in given.items() if value is not None}
        checked = Settings.of({**self.settings, **stated})
        changed = [key for key, value in self.settings.items() if getattr(checked, key) != value]
        about = self.about.model_copy(update={"changed": changed})
        return {**given, **self.settings, **stated, "tasks": self.tasks, "about": about}


def taking_a_study(function: Callable[..., R]) -> Callable[..., R]:
    """Gives a function of tasks and settings the keywords `study` and `allow`."""
    own = inspect.signature(function)

    @functools.wraps(function)
    def extended(*arguments: Any, study: Any = None, allow: Any = (), **options: Any) -> R:
        if study is None:
            return function(*arguments, **options)
        if not isinstance(study, StudyFile | str | PathLike):
            raise UserError("`study=`: give the path of a study file")
        given = dict(zip(own.parameters, arguments, strict=False)) | options
        options = (study if isinstance(study, StudyFile) else StudyFile.read(study, allow)).arguments(given)
        return function(**{key: value for key, value in options.items() if key in own.parameters or key in given})

    more = {"study": None, "allow": ()}
    added = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=value) for name, value in more.items()]
    vars(extended)["__signature__"] = own.replace(parameters=[*own.parameters.values(), *added])
    extended.__doc__ = (
        f"{function.__doc__}\n    study: A study file, for the tasks.\n    allow: The functions that it may name."
    )
    return extended


@dataclass(frozen=True)
class _Reader:
    labels: Mapping[str, Label]  # by folded name
    allow: Collection[str]

    def tasks(self, stored: Table) -> Iterator[tuple[Task[Any], float]]:
        for part, read in (("tasks", self._task), ("questions", self._question)):
            for name, table in _tables(stored, part).items():
                with _in(f"{part}.{name}"):
                    if not isinstance(table, dict):
                        raise UserError(f"give it a table of its own, which begins with the line [{part}.{name}]")
                    weight = table.pop("weight", None)
                    if weight is not None and not (type(weight) in (int, float) and weight > 0):
                        raise UserError("`weight=`: give a number above 0, without quotes")
                    if weight and "error" in table:
                        raise UserError("it takes the budget that its error needs, so give no weight beside that")
                    task = read(name, table)
                yield task, task.weight if weight is None else weight

    def _task(self, name: str, table: Table) -> Task[Any]:
        wanted = table.pop("kind", name)
        if not isinstance(wanted, str) or wanted not in _TASKS:
            raise UserError(f"there is no task {wanted!r:.40}; {nearest(str(wanted), _TASKS)}")
        _require_keys(table, [each.name for each in declared(_TASKS[wanted])], ["kind", "weight"])
        labels = {key: self._label(table[key], key) for key in ("label", "group") if key in table}
        return _TASKS[wanted].of(table | labels, name=name)

    def _question(self, name: str, table: Table) -> Task[Any]:
        measure = _one_of(
            table, _MEASURES, [key for kind in _MEASURES.values() for key in _keys(kind)] + [*_DISTRIBUTIONS]
        )
        kind, subject = _MEASURES[measure], table.pop(measure)
        _require_keys(table, [*_keys(kind), *_DISTRIBUTIONS], ["weight"])
        shapes = {key: table.pop(key) for key in _DISTRIBUTIONS if key in table}
        if len(shapes) > 1 or (shapes and table.keys() & {"compare", "effect", "spread"}):
            raise UserError("a histogram, quantiles and a mean with tests are three questions; give each its own table")
        whole = {"name": name} | {key: table.pop(key) for key in _OF_A_WHOLE if key in table}
        if "by" in table:
            table["by"] = [self._label(each, "by") for each in _listed(table["by"])]
        if not isinstance(where := table.get("where", {}), dict):
            raise UserError('`where=`: give a table, such as { party = "R" }')
        table["where"] = [(self._label(label, "where"), kept) for label, kept in where.items()]
        if "compare" in table:
            table["compare"] = list(map(_comparison, _listed(table["compare"])))
        if kind is Slang and subject is not True:
            raise UserError("`slang=`: give true; what counts as slang is fixed")
        if kind is Mean:
            subject, table["bounds"] = self._function(subject), table.get("bounds", (0, 0))
        with _renaming({"emoji": measure, "function": measure, "bins": "histogram", "at": "quantiles"}):
            about = [] if kind is Slang else [None if subject == _ANY else subject]
            question = kind(*about, **table, **({} if shapes else whole))
            return next((_DISTRIBUTIONS[key](question, value, **whole) for key, value in shapes.items()), question)

    def _label(self, name: Any, key: str) -> Label:
        if not isinstance(name, str) or fold(name) not in self.labels:
            way_out = nearest(
                str(name), [each.name for each in self.labels.values()], "declare it there, with its classes"
            )
            raise UserError(f"`{key}=`: [labels] has no {name!r:.60}; {way_out}")
        return self.labels[fold(name)]

    def _function(self, name: Any) -> Any:
        if not isinstance(name, str) or not re.fullmatch(r"[\w.]+:[\w.]+", name):
            raise UserError('`mean=`: give a function as "MODULE:NAME"')
        if name not in self.allow:
            raise UserError(f"it would run the code {name}; if you have read that and trust it, add `allow={name}`")
        return next(iter(allowed([name]).values()))


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        raise UserError(
            f"{path}: cannot read this study file ({getattr(error, 'strerror', error)}); check the path"
        ) from None
    if len(content) > MAX_BYTES:
        raise UserError(f"{path}: a study file is a short TOML text, and this is over 1 MiB; check the path")
    return content


def _parsed(content: bytes) -> Table:
    try:
        text = content.decode("utf-8-sig")
        return tomllib.loads(text)
    except UnicodeDecodeError:
        raise UserError("this is not UTF-8 text; save it as plain text in UTF-8") from None
    except (ValueError, RecursionError) as error:
        at = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(at[1]) - 1] if at else ""
        quotes = '; text goes between straight quotes, as in title = "Ours"' * ("Invalid value" in str(error))
        raise UserError(f"this is not TOML: {error}" + f"; mend {line[:80]!r}" * bool(line) + quotes) from None


def _labels(stored: Table) -> dict[str, Label]:
    labels: dict[str, Label] = {}
    for name, given in _tables(stored, "labels").items():
        with _in(f"labels.{name}"):
            if not isinstance(given, dict | list):
                _require_at_the_top(name)
                raise UserError('give its classes as a list, such as ["D", "R"], or else { bins = [18, 30, 99] }')
            table = given if isinstance(given, dict) else {"classes": given}
            _require_keys(table, ["classes", "bins"])
            if not all(isinstance(each, str | int | float) for each in _listed(table.get("classes", []))):
                raise UserError('`classes=`: give a list of names, such as ["D", "R"]')
            if labels.setdefault(fold(name), label := Label(name, **table)) is not label:
                raise UserError("this label stands twice; case and spaces do not tell names apart")
    return labels


def _comparison(given: Any) -> Comparison:
    with _in("compare", "{}: "):
        if not isinstance(given, dict) and given != Change.kind:
            raise UserError('give "change", or a table such as { difference = "party" }')
        table = dict(given) if isinstance(given, dict) else {Change.kind: True}
        key = _one_of(table, _COMPARISONS, [key for kind in _COMPARISONS.values() for key in _keys(kind)])
        kind, subject = _COMPARISONS[key], table.pop(key)
        _require_keys(table, _keys(kind))
        if kind is Change and subject is not True:
            raise UserError('give change = true, and for two periods between = ["2020", "2021"]')
        with _renaming({"label": key}):
            return kind(*[subject] * (kind is not Change), **table)


def _keys(kind: Any) -> list[str]:
    return [each.name for each in fields(kind) if each.init and each.name not in ("name", "emoji", "function", "label")]


def _one_of(table: Table, kinds: Collection[str], others: Sequence[str]) -> str:
    _require_keys(table, [*kinds, *others], ["weight"])
    if len(found := [key for key in table if key in kinds]) != 1:
        raise UserError(f"give one of the keys {', '.join(kinds)}, and only one")
    return found[0]


def _require_keys(table: Table, known: Sequence[str], besides: Sequence[str] = ()) -> None:
    for key in (key for key in table if key not in known):
        if f"{key}s" not in known:
            _require_at_the_top(key)
        raise UserError(f"there is no key {key!r:.60}; {nearest(key, [*known, *besides])}")


def _require_at_the_top(key: str) -> None:
    if key in (*_SETTINGS, *_ABOUT):
        raise UserError(f"{key!r} is of the whole study; move it to the top, above the first line in brackets")


def _tables(stored: Table, key: str) -> Table:
    if not isinstance(tables := stored.get(key, {}), dict):
        example = "[labels]" if key == "labels" else f"[{key}.NAME], in single brackets"
        raise UserError(f"`{key}=`: begin these with the line {example}")
    return tables


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


@contextmanager
def _renaming(keys: Mapping[str, str]) -> Iterator[None]:
    """From Python's arguments to the file's keys."""
    try:
        yield
    except UserError as error:
        raise UserError(re.sub(r"`(\w+)=", lambda match: f"`{keys.get(match[1], match[1])}=", str(error))) from None


@contextmanager
def _in(place: str, form: str = "in [{}], ") -> Iterator[None]:
    """A message names a key as the file has it, or a terminal would show it as a flag."""

    def key(argument: re.Match[str]) -> str:
        return f'{argument[1]} = "{argument[2]}"' if argument[2] else argument[1]

    try:
        yield
    except UserError as error:
        message = form.format(place) + re.sub(r"`(?!allow=)(\w+)=([^`]*)`", key, str(error))
        raise UserError(re.sub(r"[\x00-\x1f\x7f-\x9f]", "\N{REPLACEMENT CHARACTER}", message)) from None
