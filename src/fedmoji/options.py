"""A command's options, made from the dataclasses that declare them."""

import functools
import inspect
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

import typer

from fedmoji.client.read_options import ReadOptions
from fedmoji.common.options import declared
from fedmoji.terminal import spelled

Options = dict[str, Any]  # by name, with None for "not given"
Group = Sequence[inspect.Parameter]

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


def declared_by(panel: str, *kinds: type, without: Collection[str] = ()) -> Group:
    """The dataclass checks a value, and knows its default."""
    group = []
    for each in (each for kind in kinds for each in declared(kind) if each.name not in without):
        either = (each.type,) if get_origin(each.type) is Sequence else (each.type, *get_args(each.type))
        plain = next((kind for kind in (bool, float, int, Path) if kind in either), str)
        shown = typer.Option(
            *[spelled(f"`{each.name}=`")] * (plain is bool),
            metavar=each.option.metavar or None,
            help=each.option.help,
            show_default=each.option.default or False,
            rich_help_panel=panel,
        )
        annotation = Annotated[plain | None, shown]  # type: ignore[valid-type]
        group.append(inspect.Parameter(each.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    return group


reading_options = declared_by("Reading the input", ReadOptions)


def taking(*groups: Group) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command these groups' options, which reach it together as its parameter `options`.

    Of two with one name, the command's own counts, and then the first.
    """

    def extend(command: Callable[..., None]) -> Callable[..., None]:
        own = {name: each for name, each in inspect.signature(command).parameters.items() if name != "options"}
        shared: dict[str, inspect.Parameter] = {}
        for parameter in (parameter for group in groups for parameter in group if parameter.name not in own):
            shared.setdefault(parameter.name, parameter)

        @functools.wraps(command)
        def extended(**given: Any) -> None:
            options = {name: given.pop(name) for name in shared}
            command(options=options, **given)

        parameters = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in (shared | own).values()]
        vars(extended)["__signature__"] = inspect.Signature(parameters)
        extended.__annotations__ = {each.name: each.annotation for each in parameters}
        return extended

    return extend
