"""Writes docs/reference.md from the commands and the public names. A test holds the page to this."""

import inspect
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import click
import typer

import fedmoji
from fedmoji.main import app
from fedmoji.server.task import Task

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
HEAD = """# Reference

This page is made from the code, by `scripts/build_reference.py`. `fedmoji COMMAND --help` and Python's `help` say more.
"""


def commands(group: click.Group, path: str = "") -> Iterator[tuple[str, click.Command]]:
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{name} ")
        elif command:
            yield path + name, command


def opening(text: str | None) -> str:
    """Its first paragraph."""
    return " ".join((text or "").partition("\n\n")[0].split())


def described(option: click.Option) -> str:
    usage = " ".join(filter(None, [option.opts[0], None if option.is_flag else option.metavar]))
    default = option.show_default if isinstance(option.show_default, str) else option.default
    has_default = type(default) in (str, int, float) and default != ""
    return f"- `{usage}`: {opening(option.help)}" + f" Default: {default}." * has_default


def command_line() -> Iterator[str]:
    """An option that several commands share stands once."""
    takers = defaultdict[str, list[str]](list)
    yield "\n## Commands\n"
    for name, command in commands(typer.main.get_command(app)):  # type: ignore[arg-type]
        arguments = [each.metavar or each.name.upper() for each in command.params if isinstance(each, click.Argument)]
        yield f"- `{' '.join([name, *arguments])}`: {opening(command.help)}"
        for option in (each for each in command.params if isinstance(each, click.Option)):
            takers[described(option)].append(name)
    yield "\n## Options"
    for names in sorted({tuple(each) for each in takers.values()}, key=lambda names: (-len(names), names)):
        yield f"\nOf {', '.join(f'**{name}**' for name in names)}:\n"
        yield from (line for line, own in takers.items() if tuple(own) == names)


def python() -> Iterator[str]:
    yield "\n## Python\n\nThese are the names of `import fedmoji`. An option is a keyword, with underscores.\n"
    for name in fedmoji.__all__:
        value = getattr(fedmoji, name)
        if not callable(value):
            yield f"- `{name}` is {value:,}."
            continue
        is_called = inspect.isfunction(value) or issubclass(value, Task | fedmoji.Label)
        parameters = inspect.signature(value).parameters.values() if is_called else ()
        first = [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]
        call = f"({', '.join([*first, *['...'] * (len(first) < len(parameters))])})" * is_called
        yield f"- `{name}{call}`: {opening(value.__doc__)}"


def page() -> str:
    return "\n".join([HEAD.rstrip(), *command_line(), *python()]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
