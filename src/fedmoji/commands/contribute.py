"""`fedmoji contribute`: a volunteer's one command."""

import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fedmoji.client.deployment.size import NodeSize, within_capacity
from fedmoji.client.read_options import ReadOptions
from fedmoji.common.errors import UserError
from fedmoji.options import (
    HOME,
    Allow,
    Budget,
    Home,
    Options,
    SkipChat,
    SkipDates,
    TicketFile,
    declared_by,
    reading_options,
    taking,
)
from fedmoji.sharing_words import WhichEncoder, WordsOn, listening, what_is_kept
from fedmoji.terminal import printable, spelled, tell

if TYPE_CHECKING:
    from fedmoji.client.volunteer.visit import Study

app = typer.Typer(add_completion=False)


@app.command()
@taking(reading_options, declared_by("The time that it takes", NodeSize, without=["max_phones"]))
def contribute(
    options: Options,
    ticket: TicketFile,
    data: Annotated[Path, typer.Option(metavar="FILE", help="Your chat export: a file, a folder or a zip.")],
    share: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Your value of one of the study's labels.")
    ] = None,
    words: WordsOn = False,
    encoder: WhichEncoder = None,
    skip_chat: SkipChat = None,
    skip_dates: SkipDates = None,
    roster: Annotated[
        str | None, typer.Option(metavar="FINGERPRINT", help="The helpers' fingerprint, from their own page.")
    ] = None,
    home: Home = HOME,
    budget: Budget = None,
    allow: Allow = None,
    yes: Annotated[bool, typer.Option("--yes", help="Agree, and ask nothing.")] = False,
) -> None:
    """Take part in a study. It shows what is kept and what is asked, and sends a masked report only if you agree.

    Example: fedmoji contribute ticket.json --data chat.zip
    """
    import numpy as np

    from fedmoji import consent, interview
    from fedmoji.client.deployment.folder import parse_fingerprint
    from fedmoji.client.deployment.sharing import declared_values, with_values
    from fedmoji.client.reporter import Reporter
    from fedmoji.client.volunteer.home import ledger_in
    from fedmoji.client.volunteer.line import Line
    from fedmoji.client.volunteer.punctual import Punctual, taking_the_time_for
    from fedmoji.client.volunteer.visit import look, take_part
    from fedmoji.common.code import allowed
    from fedmoji.common.deployment.visiting import Ticket
    from fedmoji.common.protocol import Reason, Refusal

    values, without = declared_values(share or [], []), interview.left_out(skip_chat, skip_dates)
    fingerprint, capacity = None if roster is None else parse_fingerprint(roster), NodeSize.of(options).capacity(False)
    with Line(Ticket.read(ticket)) as line, closing(ledger_in(home, budget)) as ledger:
        # All that takes a time which depends on the messages comes before the first connection.
        how = listening(ReadOptions.of(options), words, encoder)
        reading = interview.own_reading(data, how, without, not yes, not yes and sys.stdin.isatty())
        print(*consent.of_export(reading, what_is_kept(encoder) * words), "", sep="\n")
        # Whatever name they give, it is the one person of this ledger, and so keeps its role in a run.
        phones = [
            replace(each, ids=np.zeros(len(each), np.uint64))
            for each in within_capacity(reading.phones(how.listener), capacity, tell)
        ]
        del reading, how

        study, punctual = look(line, ledger), Punctual([], allowed(allow or []), capacity)
        plan = study.notice.plan
        if study.done:
            print(printable(f"You have taken part in {f'“{plan.title}”' if plan.title else 'this study'} already."))
            print("It counts once, so nothing more was sent.")
            return
        print(*consent.of_study(study, ledger.statement()), sep="\n")
        reporter = Reporter(study.helpers.roster, ledger, punctual, tell=tell)
        try:
            reporter.check(plan)
        except Refusal as refusal:
            cause = "it would pass your budget, which `budget=` sets" if refusal.reason is Reason.BUDGET else None
            raise UserError(
                f"you cannot take part, and nothing was sent: {cause or refusal.reason.explanation}"
            ) from None
        _require_vouched(study, fingerprint, not yes)

        if kept := ledger.keeps_report(plan):
            print(
                "An earlier try made a report that has not arrived. If its part of the study is still open, it is sent"
            )
            print("as it was, with that try's choices.")
        if not (kept and plan.one_visit):
            values = values if yes else interview.label_values(plan.labels, values)
            words = (
                words and bool(plan.words) and (yes or interview.agreed("Do you agree to share your words as well?"))
            )
            with taking_the_time_for(plan.labels, capacity.pace):
                punctual.phones = [with_values(each.sharing(plan.words if words else None), values) for each in phones]
                print(*consent.of_labels(plan.labels, values, words), sep="\n")
        if not yes and not interview.agreed("Do you agree to take part?"):
            raise UserError("you did not agree, so nothing about you was sent; the ticket stays good")

        if not plan.one_visit:
            tell("This study has several rounds. Leave this running; after a stop, the same command goes on.")
        take_part(line, reporter, plan, tell)
    print(f"Your report{' has' if plan.one_visit else 's have'} arrived. Thank you.")
    print("When the study has ended, `fedmoji results` shows what it found, with this ticket.")


def _require_vouched(study: "Study", fingerprint: bytes | None, asks: bool) -> None:
    """The server's fingerprint is never shown, or someone might copy it from here."""
    from fedmoji import interview
    from fedmoji.client.deployment.folder import parse_fingerprint

    if not study.notice.plan.has_helpers:
        return
    if fingerprint is None and study.on_loopback:
        print("\nThe server is on this machine, so this counts as a trial, and nobody has checked its helpers.")
        print(spelled("A real study that you reach through a tunnel needs `roster=FINGERPRINT`."))
        return
    if fingerprint is None and asks:
        print("\nThe helpers publish a fingerprint on a page of their own. Find that page yourself: one that comes")
        print("with the ticket, or from the organiser, could be of invented helpers.")
        fingerprint = parse_fingerprint(typed) if (typed := interview.asked("Paste the fingerprint")) else None
    if fingerprint is None:
        raise UserError("nothing was sent: give the fingerprint that the helpers publish, with `roster=FINGERPRINT`")
    if fingerprint != study.helpers.roster.fingerprint:
        raise UserError("nothing was sent: the study's helpers are not those of this fingerprint; tell the helpers")
