"""The entry point: finds the command, and turns a `UserError` into one message."""

import importlib
import io
import pkgutil
import sys
from importlib.metadata import version
from typing import Annotated

import click
import typer
from typer.core import TyperGroup

from fedmoji import commands
from fedmoji.common import offline
from fedmoji.common.errors import UserError
from fedmoji.terminal import spelled


class _Commands(TyperGroup):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command = typer.main.get_command(importlib.import_module(f"{commands.__name__}.{cmd_name}").app)
        command.name = cmd_name
        return command


app = typer.Typer(cls=_Commands, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"fedmoji {version('fedmoji')}")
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
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app(prog_name="fedmoji")
    except UserError as error:
        sys.exit(f"fedmoji: {spelled(str(error))}")
