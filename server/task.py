"""A task: something to learn, with its options, its queries, its forecast and its type of result."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Annotated, Any, ClassVar, Generic, Self, TypeVar

from pydantic import AfterValidator, JsonValue
from pydantic_core import to_jsonable_python

from fedmoji.common.choices import WordsKept
from fedmoji.common.code import name_of
from fedmoji.common.errors import UserError
from fedmoji.common.labels import Label
from fedmoji.common.names import fold
from fedmoji.common.options import Checked, declared
from fedmoji.common.plan import Package
from fedmoji.common.queries.base import Query
from fedmoji.common.queries.questions import Question
from fedmoji.server.findings import Figure, Findings
from fedmoji.server.settings import Settings
from fedmoji.server.study import Study
from fedmoji.server.sums import Exact, StandIn

F = TypeVar("F", bound=Findings)
Claims = Mapping[Query, float]

ERROR = "error"  # the mean distance of a task's figures from the exact ones
KINDS: dict[str, type["Task[Any]"]] = {}


def _as_key(name: str | None) -> str | None:
    if name is not None and not re.fullmatch(r"\w[\w -]{0,59}(?<! )", name):
        raise ValueError("a name has up to 60 letters, digits, spaces and hyphens, since it also names a folder")
    return name


@dataclass(frozen=True)
class Expected:
    """A statistic, and half the width of its 95% interval: for "all", for a "class" and for a "group"."""

    name: str
    errors: dict[str, float]  # empty where the noise would swamp it
    unit: str = "share"
    wanted: float | None = None  # the error that its task asks for

    @classmethod
    def of(cls, name: str, figure: Figure, unit: str = "share") -> "Expected":
        return cls(name, {"all": (figure.high - figure.low) / 2} if figure else {}, unit)


@dataclass(frozen=True)
class Prospect:
    """Some tests that are alike, and the difference that they are to find."""

    name: str
    count: int
    effect: float
    unit: str
    # From a number of phones, the σ of the difference from noise, and with sampling. None where they are too few.
    errors: Callable[[float], tuple[float, float] | None]


@dataclass(frozen=True)
class Outlook:
    statistics: Sequence[Expected]
    too_small: Sequence[str] = ()  # what the cohort would not get
    tests: Sequence[Prospect] = ()


@dataclass(frozen=True)
class Task(Checked, Generic[F]):
    """A subclass is a frozen dataclass with a `kind`, a type of `findings` and a method `run`. All else has a default.

    Its fields that hold a `Label` name the columns that it may read, and those that hold a function or a module
    are the code that its queries may run.
    """

    kind: ClassVar[str]  # its key in a result, unless it has a `name`
    findings: ClassVar[type[Findings]]
    weight: ClassVar[float] = 1.0  # its claim on the budget, where the user gives no weights
    fewest: ClassVar[float] = 10  # the people for its first figure, in σ of a sum that had its whole budget
    holds_out: ClassVar[bool] = False  # whether it is scored on the evaluators
    follows: ClassVar[bool] = False  # whether it builds on `study.findings`, and so runs after the others

    _: KW_ONLY
    name: Annotated[str | None, AfterValidator(_as_key)] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for field in fields(self):  # a task is a key, so it holds no list
            if isinstance(value := getattr(self, field.name), list):
                object.__setattr__(self, field.name, tuple(value))

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "kind" in vars(cls):
            KINDS[cls.kind] = cls

    def run(self, study: Study, rho: float) -> F:
        """It may spend `rho` on the trainers, and the same again on the evaluators."""
        raise NotImplementedError

    def need(self, study: Study) -> float | None:
        """The ρ that it expects to take, if it spends only what it needs. None if it goes by its weight."""
        return None

    def check(self, settings: Settings) -> None:
        """Raises a `UserError` if it makes no sense in such a run. Nothing has been spent yet."""

    def for_popularity(self, study: Study, rho: float) -> float:
        """How much of `rho` it would give for `study.popularity`. The tasks that want it buy it once, together."""
        return 0

    def in_advance(self, study: Study, rho: float) -> Claims:
        """For a study of one visit: each query that `run` will ask of everyone or of the trainers, with its ρ."""
        raise UserError(
            f"`visits=1`: the task `{self.name or self.kind}` chooses queries by the answers to earlier ones, so it "
            "needs several visits; leave out the task, or `visits=`"
        )

    def scoring(self, study: Study, rho: float) -> Claims:
        """Likewise those for the evaluators. They may follow from the answers to the others."""
        return {}

    def obstacle(self, study: Study) -> str | None:
        """Why it cannot run on this cohort, in a sentence. Its part of the budget then goes to the others."""
        for label in self.labels:
            if not study.classes(label):
                return f"Too few phones share a value of “{label.name}” to find one privately; name its `classes=`."
        return None

    def forecast(self, study: Study, sums: StandIn, rho: float) -> Outlook:
        """`sums` is also the study's."""
        figures = self.run(study, rho).figures()
        return Outlook(
            [Expected.of(f"{self.name or self.kind}: {name}", each, "value") for name, each in figures.items()]
        )

    def exact(self, study: Study, sums: Exact, found: F) -> F:
        """The figures of `found` with no privacy."""
        return self.run(replace(study, sums=sums), 1)

    def score(self, study: Study, sums: Exact, found: F) -> dict[str, float]:
        """How good `found` truly is, for the trade-off sweep."""
        exact = self.exact(study, sums, found).figures()
        pairs = ((each, exact.get(name)) for name, each in found.figures().items())
        errors = [abs(given.value - true.value) for given, true in pairs if given and true]
        return {ERROR: sum(errors) / len(errors)} if errors else {}

    def personal(self, study: Study) -> Question | None:
        """What gives one person's own value, for `Findings.beside`."""
        return None

    def origin(self) -> str:
        """Whatever its queries depend on beyond `description`. A run resumes only with the same."""
        return ""

    @property
    def heading(self) -> str:
        """What it asks, in a few words for those who take part."""
        return self.findings.title or self.kind

    @property
    def labels(self) -> list[Label]:
        return [value for value in self._values() if isinstance(value, Label)]

    @property
    def code(self) -> list[Callable[..., Any]]:
        return [value for value in self._values() if callable(value)]

    @property
    def packages(self) -> tuple[Package, ...]:
        """That its queries need on the nodes."""
        return ()

    @property
    def words(self) -> WordsKept | None:
        """What its queries read of the words of those who share them."""
        return None

    @property
    def description(self) -> dict[str, JsonValue]:
        """Its fields as JSON, under their names outside Python."""
        names = {each.field: each.name for each in declared(type(self))}
        values = {names.get(field.name, field.name): getattr(self, field.name) for field in fields(self)}
        return {name: _plain(value) for name, value in values.items()}

    def knowing(self, classes: Mapping[str, Sequence[str]]) -> Self:
        """With these classes, by folded name, in the labels that declare none."""

        def told(value: Any) -> Any:
            if isinstance(value, Label) and not value.classes and fold(value.name) in classes:
                return Label(value.name, classes[fold(value.name)])
            return tuple(map(told, value)) if isinstance(value, tuple) else value

        if all(told(label) is label for label in self.labels):
            return self
        return replace(self, **{field.name: told(getattr(self, field.name)) for field in fields(self)})

    def _values(self) -> Iterator[Any]:
        for field in fields(self):
            value = getattr(self, field.name)
            yield from value if isinstance(value, tuple | list) else [value]


def _plain(value: Any) -> Any:
    if isinstance(value, Label):
        return {"name": value.name, "classes": value.classes and list(value.classes)}
    if isinstance(value, Task):
        return {"kind": value.kind, **value.description}
    if isinstance(value, tuple | list):
        return list(map(_plain, value))
    return name_of(value) if callable(value) else to_jsonable_python(value, fallback=repr)
