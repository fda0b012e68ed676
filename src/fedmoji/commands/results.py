"""`fedmoji results`: what a study found, beside one's own figures."""

from pathlib import Path
from typing import Annotated

import typer

from fedmoji.client.read_options import ReadOptions
from fedmoji.common.errors import UserError
from fedmoji.common.files import check_file, write_file
from fedmoji.common.privacy.accounting import spent_as_text
from fedmoji.options import HOME, Home, Options, Overwrite, SkipChat, SkipDates, TicketFile, reading_options, taking
from fedmoji.terminal import show_result, tell

app = typer.Typer(add_completion=False)

_PATIENCE = 10  # seconds


@app.command()
@taking(reading_options)
def results(
    options: Options,
    ticket: TicketFile,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The page to write, such as results.html.")],
    data: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your export, to set your figures beside the group's.")
    ] = None,
    guess: Annotated[bool, typer.Option("--guess", help="Also show what the study's model guesses about you.")] = False,
    skip_chat: SkipChat = None,
    skip_dates: SkipDates = None,
    home: Home = HOME,
    overwrite: Overwrite = False,
) -> None:
    """Fetch a study's figures and draw its report here. Only the ticket is sent.

    Example: fedmoji results ticket.json --data chat.zip --out results.html
    """
    if guess and not data:
        raise UserError("`guess=True` goes with `data=`, the messages to guess from")
    from fedmoji import interview
    from fedmoji.client.ledger import FILE_NAME, read_statement
    from fedmoji.client.volunteer.line import Line
    from fedmoji.common.deployment import visiting
    from fedmoji.common.deployment.visiting import State, Ticket
    from fedmoji.comparison import opened, page
    from fedmoji.server.report.page import is_page

    check_file(out, overwrite, is_page)
    with Line(Ticket.read(ticket)) as line:
        without = interview.left_out(skip_chat, skip_dates)
        phone = interview.own_reading(data, ReadOptions.of(options), without, asks=True).phones() if data else None
        reply = line.call("result", visiting.MAX_PUBLISHED, _PATIENCE)
    if reply.state is not State.OPEN:
        raise UserError("the study has not ended, so there are no results yet; try again later")
    result, published = opened(reply.body, line.ticket.server.address)
    written = write_file(out, page(result, published, phone, guess).encode(), overwrite, is_page)
    show_result(result, written)
    charges = read_statement(home / FILE_NAME).runs if (home / FILE_NAME).exists() else []
    for charge in (each for each in charges if each.run == result.run):
        tell(f"You took part on {charge.time[:10]}, at ε = {spent_as_text(charge.epsilon)}.")
    if phone:
        tell("The page holds your own exact figures, so think before you pass it on.")
