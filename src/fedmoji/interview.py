"""The questions that a volunteer is asked at the terminal."""

import contextlib
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers import Reading, read
from fedmoji.client.readers.leaving_out import LeftOut
from fedmoji.client.readers.names import listed
from fedmoji.client.readers.people import WhoAreYou
from fedmoji.common.dates import dates_of
from fedmoji.common.errors import UserError
from fedmoji.common.names import fold
from fedmoji.common.queries.cohort import Declared
from fedmoji.terminal import printable, tell

_LISTED = 200


def left_out(chats: Sequence[str] | None, dates: Sequence[str] | None) -> LeftOut:
    try:
        return LeftOut(chats or (), [dates_of(each) for each in dates or ()])
    except ValueError as error:
        raise UserError(f"`skip_dates=`: {error}") from None


def own_reading(data: Path, how: ReadOptions, without: LeftOut, asks: bool, offers: bool = False) -> Reading:
    """Of one person. It `asks` who that is, if the file leaves it open, and `offers` to leave more out."""
    try:
        reading = read(data, how, own_only=True, without=without)
        if len(people := reading.messages.users) > 1:
            raise WhoAreYou(
                f"{data}: several people write here ({listed(people)}); say who you are with `me=NAME`", people
            )
    except WhoAreYou as unknown:
        if how.me or not asks or not (me := chosen("Which of these is you?", unknown.people, skippable=False)):
            raise
        return own_reading(data, replace(how, me=me), without, asks, offers)
    if offers and (more := _more_left_out(reading, without)) != without:
        return own_reading(data, how, more, asks)
    for note in reading.notes:
        tell(note)
    return reading


def _more_left_out(reading: Reading, without: LeftOut) -> LeftOut:
    chats, dates = list(reading.chats)[:_LISTED], None
    named = _by_answer(chats)
    if len(chats) > 1:
        _number(f"{name} ({reading.chats[name]:,} of your messages)" for name in chats)
    while len(chats) > 1:
        typed = asked("Chats to leave out, by their numbers (Enter for none)").replace(",", " ").split()
        if all(fold(each) in named for each in typed):
            without = replace(without, chats=[*without.chats, *(named[fold(each)] for each in typed)])
            break
    while dates is None:
        with contextlib.suppress(UserError):
            typed = asked("Dates to leave out, such as 2024-05 or 2021:2022 (Enter for none)").replace(",", " ").split()
            dates = left_out((), typed).days
    return LeftOut(tuple(without.chats), (*without.days, *dates))


def label_values(labels: Sequence[Declared], given: dict[str, str]) -> dict[str, str]:
    """By folded name. Only a label that is not `given` is asked for."""
    values = dict(given)
    for each in labels:
        question = printable(f"The study asks for your “{each.label}”. You need not say.")
        if fold(each.label) not in values and (value := chosen(question, each.classes, skippable=True)):
            values[fold(each.label)] = value
    return values


def chosen(question: str, choices: Sequence[str], skippable: bool) -> str | None:
    """None if nothing is typed."""
    named = _by_answer(choices)  # whether or not anything is typed, since the server could time it
    print(f"\n{question}")
    _number(choices[:_LISTED])
    while typed := asked("Its number or its name" + " (Enter to skip)" * skippable):
        if found := named.get(fold(typed)):
            return found
    return None


def agreed(question: str) -> bool:
    return fold(asked(f"{question} Type yes or no")) in ("yes", "y")


def asked(question: str) -> str:
    """Empty at the end of the input, which is never a yes."""
    print(f"{question}: ", end="", flush=True)
    answer = sys.stdin.readline()
    if not (answer and sys.stdin.isatty()):
        print()
    return answer.strip()


def _number(choices: Iterable[str]) -> None:
    for number, name in enumerate(choices, 1):
        print(f"{number:>4}  {printable(name)}")


def _by_answer(choices: Sequence[str]) -> dict[str, str]:
    """A name comes before a number: a class may be called “2”."""
    return {str(number): each for number, each in enumerate(choices, 1)} | {fold(each): each for each in choices}
