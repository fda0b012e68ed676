"""The entry point: finds the command, and turns a `UserError` into one message."""

import ast
import importlib.util
import io
import pkgutil
import sys
from collections import Counter
from functools import partial
from importlib.machinery import SourceFileLoader
from typing import Annotated

import click
import typer
from typer.core import TyperGroup

from fedmoji import commands, startup
from fedmoji.common import offline
from fedmoji.common.errors import UserError
from fedmoji.common.processes import terminate_as_interrupt
from fedmoji.common.progress import wording
from fedmoji.common.version import VERSION
from fedmoji.terminal import printable, spelled, worded


class _Commands(TyperGroup):
    _listing = False

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """To list the commands, it need not load them."""
        self._listing = True
        try:
            super().format_help(ctx, formatter)
        finally:
            self._listing = False

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        if self._listing and (described := _described(cmd_name)):
            return described
        if not self._listing:
            startup.defer_numpy_tools()
        command = typer.main.get_command(importlib.import_module(f"{commands.__name__}.{cmd_name}").app)
        command.name = cmd_name
        for each in (command, *getattr(command, "commands", {}).values()):
            each.parse_args = partial(_refusing_repeats, each)  # type: ignore[method-assign]
        return command


def _described(name: str) -> click.Command | None:
    """A command with only its help, which is read from its source."""
    spec = importlib.util.find_spec(f"{commands.__name__}.{name}")
    source = spec.loader.get_source(spec.name) if spec and isinstance(spec.loader, SourceFileLoader) else None
    for node in ast.parse(source or "").body:
        if isinstance(node, ast.FunctionDef) and node.name == name:
            return click.Command(name, help=ast.get_docstring(node))
    return None


def _refusing_repeats(command: click.Command, ctx: click.Context, args: list[str]) -> list[str]:
    """Click would keep the last of two values, and say nothing."""
    order = command.make_parser(ctx).parse_args(list(args))[2]
    for option, times in Counter(order).items():
        if times > 1 and isinstance(option, click.Option) and not (option.multiple or option.is_flag):
            listed = ", with commas between its values" * ("," in (option.metavar or ""))
            raise UserError(f"{option.opts[0]} is given {times} times, and only one would count; give it once{listed}")
    return type(command).parse_args(command, ctx, args)


app = typer.Typer(cls=_Commands, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"fedmoji {VERSION}")
        raise typer.Exit


@app.callback()
def fedmoji(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Private federated learning and statistics from emoji. The text stays on the phones.

    Example: fedmoji simulate
    """


def main() -> None:
    offline.switch_off()
    startup.settle()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    before = wording.set(worded)
    try:
        with terminate_as_interrupt():  # so that no half-written file stays
            app(prog_name="fedmoji")
    except UserError as error:
        sys.exit("fedmoji: " + "\n".join(map(printable, spelled(str(error)).split("\n"))))
    except ModuleNotFoundError as error:
        sys.exit(f"fedmoji: this needs {error.name}, which is not installed; the full package, `fedmoji`, brings it")
    finally:
        wording.reset(before)
