"""Change of meaning, as the terminal and the report give it."""

from collections import defaultdict

from fedmoji.server.findings import Line
from fedmoji.server.meaning.change import Changes, Shift
from fedmoji.server.report.blocks import table
from fedmoji.server.report.cards import CardRow, Cards
from fedmoji.server.report.page import Section
from fedmoji.server.report.wording import counted, listed, points, quoted, shown

METHOD = (
    "A change of meaning is a change between two periods in how much more a companion stands with one emoji than with "
    "the others, tested with noise and sampling error at a false discovery rate of 5%."
)
_ROWS, _SAID = 40, 3


def summary(changes: Changes) -> list[Line]:
    moves = "; ".join(_move(shift) for shift in changes.shifts[:_SAID])
    more = f"; and {len(changes.shifts) - _SAID:,} more" * (len(changes.shifts) > _SAID)
    return [("Meaning", f"{' to '.join(changes.periods)}: {moves + more or _nothing(changes)}")]


def section(changes: Changes) -> Section:
    between = "From {} to {}".format(*changes.periods)
    if not changes.shifts:
        gap = f"To see changes half as large takes about {changes.would_take}." * bool(changes.would_take)
        return Section("meaning", "Change of meaning", f"{between}, {_nothing(changes)}.", gap=gap)
    moved = len({shift.emoji for shift in changes.shifts})
    lead = (
        f"{between}, the company changed for {moved:,} of the {len(changes.tested):,} emoji that were tested: "
        f"{listed(map(_move, changes.shifts[:_SAID]))}."
    )
    rows = [
        (each.emoji, _name(each), *(shown(figure, points) for figure in (each.before, each.after, each.change)))
        for each in changes.shifts[:_ROWS]
    ]
    about = (
        "Each figure says how much more of the emoji's uses have the companion than of the other emoji's uses. So what "
        "everyone took up at once is no change here. A word counts by how near it stands, and a very common one less. "
        f"Of the {counted(len(changes.shifts), 'change')}, up to 5% are expected to be chance."
    )
    return Section(
        "meaning", "Change of meaning", lead, [table(("Emoji", "With", *changes.periods, "Change"), rows), about]
    )


def cards(changes: Changes) -> Cards:
    own = defaultdict[str, list[Shift]](list)
    for shift in changes.shifts:
        own[shift.emoji].append(shift)
    heading = "Its company, from {} to {}".format(*changes.periods)
    return {
        emoji: [
            CardRow(heading, figures={_name(each): each.change for each in own[emoji][:8]}, form=points)
            if own[emoji]
            else CardRow(heading, "No change was found.")
        ]
        for emoji in changes.tested
    }


def _name(shift: Shift) -> str:
    return quoted(shift.companion) if shift.is_word else shift.companion


def _move(shift: Shift) -> str:
    return f"{shift.emoji} stands {'more' if shift.change.value > 0 else 'less'} with {_name(shift)}"


def _nothing(changes: Changes) -> str:
    if not changes.tested:
        return "no emoji was used enough in both to tell"
    return f"no change was found in the company of the {len(changes.tested):,} emoji that were tested"
