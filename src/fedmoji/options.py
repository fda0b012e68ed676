"""A command's options, made from the dataclasses that declare them."""

import functools
import inspect
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

import typer

from fedmoji.client.read_options import ReadOptions
from fedmoji.common.options import Declared, declared
from fedmoji.terminal import spelled

Options = dict[str, Any]  # by name, with None for "not given"

Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what fedmoji wrote earlier under the same name.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
HOME = Path(typer.get_app_dir("fedmoji"))
Home = Annotated[Path, typer.Option(metavar="DIR", help="The folder with your ledger. Keep to one, for all studies.")]
Budget = Annotated[
    float | None,
    typer.Option(
        metavar="E",
        help="The ε that all runs together may cost. It is remembered, and never renews. A new ledger has 8, which "
        "is three runs at ε = 4.",
    ),
]
Allow = Annotated[
    list[str] | None,
    typer.Option(
        metavar="MODULE:NAME",
        help="A function or torch module, installed here, that runs may use. It sees the histories here and runs "
        "with your rights, so read it first.",
    ),
]
TicketFile = Annotated[Path, typer.Argument(metavar="TICKET", help="The file that the organiser sent you.")]
SkipChat = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Leave out every chat that has this in its name.")
]
SkipDates = Annotated[
    list[str] | None, typer.Option(metavar="FROM:TO", help="Leave out these days, months or years, such as 2024-05.")
]


@dataclass(frozen=True)
class Shown:
    """An option, and the panel of the help that it stands in."""

    declared: Declared
    panel: str

    @property
    def parameter(self) -> inspect.Parameter:
        each = self.declared
        either = (each.type,) if get_origin(each.type) is Sequence else (each.type, *get_args(each.type))
        plain = next((kind for kind in (bool, float, int, Path) if kind in either), str)
        shown = typer.Option(
            *[spelled(f"`{each.name}=`")] * (plain is bool),
            metavar=each.option.metavar or None,
            help=each.option.help,
            show_default=each.option.default or False,
            rich_help_panel=self.panel,
        )
        annotation = Annotated[plain | None, shown]  # type: ignore[valid-type]
        return inspect.Parameter(each.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def declared_by(panel: str, *kinds: type, without: Collection[str] = ()) -> Sequence[Shown]:
    """The dataclass checks a value, and knows its default."""
    return [Shown(each, panel) for kind in kinds for each in declared(kind) if each.name not in without]


reading_options = declared_by("Reading the input", ReadOptions)


def taking(*groups: Sequence[Shown]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command these groups' options, which reach it together as its parameter `options`.

    Of two with one name, the command's own counts, and then the first. Each value is checked before the command runs.
    """

    def extend(command: Callable[..., None]) -> Callable[..., None]:
        own = {name: each for name, each in inspect.signature(command).parameters.items() if name != "options"}
        shared: dict[str, Shown] = {}
        for each in (each for group in groups for each in group if each.declared.name not in own):
            shared.setdefault(each.declared.name, each)

        @functools.wraps(command)
        def extended(**given: Any) -> None:
            options = {name: given.pop(name) for name in shared}
            for name, each in shared.items():
                each.declared.check(options[name])
            command(options=options, **given)

        parameters = [each.parameter for each in shared.values()]
        parameters += [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in own.values()]
        vars(extended)["__signature__"] = inspect.Signature(parameters)
        extended.__annotations__ = {each.name: each.annotation for each in parameters}
        return extended

    return extend
