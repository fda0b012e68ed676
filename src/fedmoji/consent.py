"""What a person is shown before they agree: what is kept of their export, and what a study asks of them."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import numpy as np

from fedmoji.client.history import DAY, Histories
from fedmoji.client.messages import Pattern
from fedmoji.client.phones import NOT_GIVEN, Attribute
from fedmoji.client.readers import Reading
from fedmoji.client.readers.names import listed
from fedmoji.common.names import fold
from fedmoji.common.privacy.accounting import HOLLOW_EPSILON, epsilon_of, left_as_text, right_in_100, spent_as_text
from fedmoji.common.queries.cohort import Declared
from fedmoji.common.vocabulary import EMOJI
from fedmoji.terminal import printable

if TYPE_CHECKING:
    from fedmoji.client.ledger import Statement
    from fedmoji.client.volunteer.visit import Study

_TOP = 10
_EXAMPLES = 5
_PATTERNS = {
    "ONLY": "emoji only",
    "SINGLE": "one emoji, with text",
    "APART": "text between emoji",
    "IN_A_ROW": "emoji in a row",
    "REPEATED": "the same emoji repeated",
}
_WIDTH = 100


def of_export(reading: Reading, words: str = "") -> Iterator[str]:
    """`words` says what is kept of them, where they are on."""
    messages = reading.messages
    histories = reading.phones().histories
    formats = (name if files == 1 else f"{name} ({files:,} files)" for name, files in reading.formats.items())
    yield f"Format      {', '.join(formats)}"
    if len(messages.users) == 1:
        yield f"Owner       {listed(messages.users)}"
    elif messages.users:
        yield f"People      {len(messages.users):,}: {listed(messages.users)}"
        yield "            Each counts as a phone. To see only your own messages, add --me NAME."
    yield f"Messages    {len(messages):,} typed, {len(histories.time):,} of them with emoji"
    if len(messages):
        first, last = (datetime.fromtimestamp(int(messages.time[at]), reading.zone) for at in (0, -1))
        yield f"Period      {first:%Y-%m-%d} to {last:%Y-%m-%d}, in the time zone {reading.zone}"
    counts = np.bincount(messages.emoji)
    top = [f"{EMOJI[at]} {counts[at]:,}" for at in np.argsort(-counts, kind="stable")[:_TOP] if counts[at]]
    yield f"Top emoji   {'   '.join(top) or 'none'}"

    yield "\nSkipped"
    yield from [f"  {count:>7,}  {reason}" for reason, count in reading.skipped.items()] or ["  Nothing."]
    yield "\nWhat is kept, on this device"
    yield from _kept(histories)
    yield from (f"  {line}" for line in _wrapped(words, _WIDTH - 2))
    yield "\nWhat is not kept"
    kept_out = "rest" if words else "words"
    yield f"  The {kept_out} of any message, who it was sent to, contact and group names, pictures, and skin tones."


def _kept(histories: Histories) -> Iterator[str]:
    yield "  Of a message with emoji: its time, how the emoji stand in it, and the emoji. The latest:"
    for at in histories.time.argsort(kind="stable")[-_EXAMPLES:]:
        emoji = histories.emoji[histories.emoji_start[at] : histories.emoji_start[at + 1]]
        shown = " ".join(EMOJI[index] for index in emoji[:_TOP]) + " …" * (len(emoji) > _TOP)
        pattern = ", ".join(words for flag, words in _PATTERNS.items() if Pattern[flag] & int(histories.pattern[at]))
        yield f"    {datetime.fromtimestamp(int(histories.time[at]), UTC):%Y-%m-%d %H:%M:%S}  {shown}  ({pattern})"
    if not len(histories.time):
        yield "    none"
    yield "  Of the messages without emoji: only how many there were on each day. The latest:"
    for at in histories.plain_day.argsort(kind="stable")[-_EXAMPLES:]:
        day = datetime.fromtimestamp(int(histories.plain_day[at]) * DAY, UTC)
        yield f"    {day:%Y-%m-%d}  {histories.plain_count[at]:,}"
    if not len(histories.plain_day):
        yield "    none"


def of_study(study: "Study", budget: "Statement") -> Iterator[str]:
    """The server's own words come first, each line marked, so that they cannot pass for what is worked out here."""
    notice, plan = study.notice, study.notice.plan
    yield "The study, in its organiser's words"
    said = {"Title": [plan.title], "Purpose": [notice.purpose], "Contact": [notice.contact], "It asks for": notice.asks}
    said["Labels"] = [f"{each.label}: {listed(each.classes)}" for each in plan.labels]
    said["Volunteers"] = [f"up to {notice.volunteers:,}"]
    if plan.has_helpers:
        said["Helpers"] = [card.who or f"{card.name} (no name given)" for card in study.helpers.cards]
    for term, texts in said.items():
        lines = [line for text in texts for line in _wrapped(text or "not given", _WIDTH - 16)]
        yield from (f"  | {term * (not at):<12}{line}" for at, line in enumerate(lines))

    yield "\nWhat it costs you, as worked out on this device"
    epsilon = epsilon_of(plan.rho, budget.delta)  # the plan's own δ is the server's choice
    absent, other = right_in_100(plan.rho), right_in_100(4 * plan.rho)  # two histories lie twice as far apart
    points = [
        f"ε = {spent_as_text(epsilon)}. Take someone who sees all that the server gets, and starts from even "
        f"odds. Asked whether your messages were in it or an empty phone, they are right at most {absent} times in "
        f"100. Asked which of two histories or labels is yours, at most {other} times. A coin is right 50 times."
        + " That protects next to nothing."
        * (epsilon > HOLLOW_EPSILON),
        "That relies on the helpers, who add the noise. Each one that works with the organiser weakens it, and the "
        f"organiser with {study.helpers.roster.quorum} of them could read your report."
        if plan.has_helpers
        else "That relies on nobody else: this device adds all the noise.",
        f"Your budget has room for a study of ε = {left_as_text(budget.left)}, of a limit of {budget.limit:g}. "
        "It never renews.",
        ("One masked report leaves this device." if plan.one_visit else "A masked report leaves in each round.")
        + " The server also sees your IP address, and when you send."
        + " Once its part of the study has closed, it cannot be taken back.",
    ]
    if plan.words:
        trains = f" With --encoder {plan.words}, they also train a model of text, which may be published."
        points.append(
            "It also learns from the words of those who give --words; without that, you take part with emoji alone."
            + trains * (plan.words != "counts")
        )
    for point in points:
        yield from (f"  {' ' if at else '-'} {line}" for at, line in enumerate(_wrapped(point, _WIDTH - 4)))


def of_labels(labels: Sequence[Declared], values: Mapping[str, str], words: bool) -> Iterator[str]:
    """A value that is none of the classes is no reason to stop: that would tell the server that it is none."""
    covered = ["your words"] * words
    for name, value in values.items():  # what is printed takes time, so the server's names stay out of it
        classes = [each.classes for each in labels if fold(each.label) == name]
        if not classes:
            yield printable(f"The study has no label “{name:.40}”, so that is not used.")
        elif Attribute((value,), np.zeros(1, int)).within(classes).codes[0] == NOT_GIVEN:
            yield printable(f"“{value:.40}” is none of the classes of “{name:.40}”, so it counts as not given.")
        else:
            covered.append(f"{name:.40} = {value:.40}")
    yield printable(f"Besides emoji, your report covers: {', '.join(covered) or 'nothing'}.")


def _wrapped(text: str, width: int) -> list[str]:
    return [printable(line) for paragraph in text.splitlines() for line in textwrap.wrap(paragraph, width)]
