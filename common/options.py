"""Options, each declared once: on a field of the frozen dataclass that uses it.

The command line, Flower's run config and a run's record of its settings are all made from these declarations.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from difflib import get_close_matches
from functools import cache
from inspect import Parameter, cleandoc, signature
from typing import Annotated, Any, ParamSpec, Self, TypeVar, get_args, get_origin, get_type_hints

from pydantic import AfterValidator, BeforeValidator, ConfigDict, TypeAdapter, ValidationError

from fedmoji.common.errors import UserError
from fedmoji.common.names import fold

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Option:
    """Stands in the `Annotated` type of a field that can be given as text or as a number."""

    metavar: str
    help: str
    default: str | None = None  # in words
    name: str | None = None  # outside Python, where the field's own name would not say enough
    opens: bool = False  # whether checking it takes more than a look at its text


@dataclass(frozen=True)
class Declared:
    kind: type
    field: str
    option: Option
    type: Any

    @property
    def name(self) -> str:
        return self.option.name or self.field

    def check(self, value: Any) -> None:
        """By itself, before anything is loaded to use it."""
        if value is not None and not self.option.opens:
            _checked(self.kind, self.field, value, self.name)


@dataclass(frozen=True)
class Checked:
    """Checks each field against its annotation, and keeps the value in the form that the annotation gives it."""

    def __post_init__(self) -> None:
        for name in _hints(type(self)):  # type: ignore[arg-type]
            object.__setattr__(self, name, _checked(type(self), name, getattr(self, name), name))

    @classmethod
    def of(cls, options: Mapping[str, Any], **fixed: Any) -> Self:
        """From options by their names outside Python. None stands for "not given", and others' are passed over."""
        given = {each.field: options[each.name] for each in declared(cls) if options.get(each.name) is not None}
        for each in declared(cls):
            if each.field not in given | fixed and signature(cls).parameters[each.field].default is Parameter.empty:
                raise UserError(f"`{each.name}=` is missing. {each.option.help}")
        try:
            return cls(**given | fixed)
        except UserError as error:
            message = str(error)
            for each in declared(cls):
                message = message.replace(f"`{each.field}=", f"`{each.name}=")
            raise UserError(message) from error.__cause__

    @classmethod
    def named(cls, options: Mapping[str, Any]) -> Self:
        """From a user's keyword arguments."""
        _require_known(cls, options)
        return cls(**options)

    def options(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.field) for each in declared(type(self))}


class Spelled(Checked):
    """Refuses an unknown keyword with the nearest match, where Python would only name it."""

    def __new__(cls, *arguments: Any, **options: Any) -> Self:
        _require_known(cls, options)
        return super().__new__(cls)


def as_function(name: str, kind: Callable[P, T], then: Callable[[T], R]) -> Callable[P, R]:
    """A function that takes the dataclass's fields as its arguments, and has its documentation."""

    def function(*arguments: P.args, **options: P.kwargs) -> R:
        _require_known(kind, options)
        return then(kind(*arguments, **options))

    plain = {key: get_args(hint)[0] if get_origin(hint) is Annotated else hint for key, hint in _hints(kind).items()}
    parameters = [each.replace(annotation=plain[key]) for key, each in signature(kind).parameters.items()]
    helps = (f"    {each.field}: {each.option.help}" for each in declared(kind))  # type: ignore[arg-type]
    vars(function)["__signature__"] = signature(then).replace(parameters=parameters)
    function.__name__ = function.__qualname__ = name
    function.__doc__ = "\n".join([cleandoc(kind.__doc__ or ""), "", *helps])
    return function


def declared(kind: type) -> list[Declared]:
    return [
        Declared(kind, name, mark, get_args(hint)[0])
        for name, hint in _hints(kind).items()
        if get_origin(hint) is Annotated
        for mark in hint.__metadata__
        if isinstance(mark, Option)
    ]


def within(low: float, high: float) -> AfterValidator:
    def check(value: float | None) -> float | None:
        if value is not None and not low <= value <= high:
            raise ValueError(f"must be from {low:,} to {high:,}, not {value:,}".replace(".0,", ","))
        return value

    return AfterValidator(check)


def from_text(parse: Callable[[str], Any]) -> BeforeValidator:
    """How the option is read where it is given as text."""
    return BeforeValidator(lambda value: parse(value) if isinstance(value, str) else value)


ANY_CASE = from_text(fold)


def _require_known(kind: Any, options: Mapping[str, Any]) -> None:
    known = [field.name for field in fields(kind) if field.init]
    for name in options.keys() - known:
        near = get_close_matches(name, known, 1)
        raise UserError(
            f"there is no `{name}=`; " + (f"did you mean `{near[0]}=`?" if near else f"give {', '.join(known)}")
        )


@cache
def _hints(kind: type) -> dict[str, Any]:
    hints = get_type_hints(kind, include_extras=True)
    return {field.name: hints[field.name] for field in fields(kind)}


def _checked(kind: type, field: str, value: Any, name: str) -> Any:
    try:
        return _adapter(kind, field).validate_python([value])[0]
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ").replace("Input should", "must")
        raise UserError(f"`{name}=`: {cause}") from None


@cache
def _adapter(kind: type, field: str) -> TypeAdapter[Any]:
    # The type stands in a tuple of one, since pydantic takes no config for a bare dataclass.
    hint = _hints(kind)[field]
    return TypeAdapter(tuple[hint], config=ConfigDict(arbitrary_types_allowed=True))  # type: ignore[valid-type]
