"""The library's messages and notes, as a terminal shows them."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from fedmoji.common.progress import tell as tell

if TYPE_CHECKING:
    from fedmoji.server.result import Result

_ARGUMENT = re.compile(r"`([a-z_]+)=([^`]*)`")


def spelled(message: str) -> str:
    """With each argument that it names as a flag."""

    def flag(argument: re.Match[str]) -> str:
        name, value = argument.groups()
        return f"--{name.replace('_', '-')}" + ("" if value in ("", "True") else f" {value}")

    return _ARGUMENT.sub(flag, message)


def printable(line: str) -> str:
    """A name from a file must not be able to steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "\N{REPLACEMENT CHARACTER}", line)


def worded(note: str) -> str:
    return printable(spelled(note))


def show_result(result: "Result", report: Path | None = None) -> None:
    print(*map(worded, str(result).split("\n")), sep="\n")
    print(f"{'Report':<12} {report or Path(result.folder or '', 'report.html')}")
