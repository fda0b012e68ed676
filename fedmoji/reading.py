"""The options of every command that reads messages."""

from typing import Annotated

import typer

_PANEL = "Reading the input"

Me = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="Read only this person's messages. If the apps name you differently: 'Ana|Ana Silva'.",
        rich_help_panel=_PANEL,
    ),
]
DateOrder = Annotated[
    str | None,
    typer.Option(
        metavar="dmy|mdy|ymd",
        help="How to read 03/04/2024, where the file leaves it open.",
        rich_help_panel=_PANEL,
    ),
]
Timezone = Annotated[
    str,
    typer.Option(
        metavar="TZ",
        help="The writers' time zone, such as Europe/Berlin. Times without a zone are in it.",
        rich_help_panel=_PANEL,
    ),
]
UserColumn = Annotated[
    str, typer.Option(metavar="NAME", help="The column of a table with the user ids.", rich_help_panel=_PANEL)
]
TimeColumn = Annotated[
    str, typer.Option(metavar="NAME", help="The column of a table with the times.", rich_help_panel=_PANEL)
]
TextColumn = Annotated[
    str, typer.Option(metavar="NAME", help="The column of a table with the text.", rich_help_panel=_PANEL)
]
