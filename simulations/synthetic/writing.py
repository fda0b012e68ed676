"""What people write in their year: the times, the emoji and the patterns of their messages."""

import numpy as np

from fedmoji.client.history import DAY, Histories
from fedmoji.client.messages import Pattern
from fedmoji.common.arrays import Floats, Integers, Mask, Words, offsets, owners
from fedmoji.simulations.synthetic.chance import COARSE, branch, coarse, quarters, stream, uniform
from fedmoji.simulations.synthetic.people import People
from fedmoji.simulations.synthetic.tastes import ALONE, tastes
from fedmoji.simulations.synthetic.year import DAYS, EMOJI_MESSAGES_BEFORE_HOUR, FIRST_DAY, MONTH, second_after

_HOUR = 3600
_LONGEST = 12  # emoji in a message
_RUN_ON_AGAIN = 0.42

# A message may answer quickly, and then may keep to the subject: the emoji that opened the last one.
_QUICK = 0.45
_SAME_SUBJECT = 0.30
_SAME_OPENING = 0.14  # the rest of those open with a companion of the subject

# A later emoji repeats the one before, or is a companion of the subject, or is another favourite.
_REPEAT = 0.42
_COMPANION = 0.46

# Where the words stand in a message with several emoji: in every gap, in the first, or before them all.
_EVERY_GAP = 0.15
_FIRST_GAP = 0.15

# By coarse draw: how far down a person's list of favourites it reaches, in their breadth.
_DEPTH = COARSE**-0.5 - 1


def histories_of(people: People, by_day: bool) -> Histories:
    """Without `by_day`, all of a phone's plain messages stand on its first day."""
    counts, message_start = people.emoji_messages, offsets(people.emoji_messages)
    number = np.arange(message_start[-1]) - message_start[:-1].repeat(counts)
    key = branch(stream(people.key, "messages").repeat(counts), number)
    link, length, wordless, layout = quarters(key).copy()
    link[message_start[:-1][counts > 0]] = len(COARSE) - 1

    second = _seconds(people, message_start, stream(key, "pause"), link < coarse(_QUICK))
    lengths = _lengths(length, people.run_on.repeat(counts))
    emoji_start = offsets(lengths)
    emoji = _emoji(people, owners(message_start), key, second // _HOUR, link, emoji_start)
    pattern = _patterns(emoji_start, emoji, wordless < coarse(people.wordless).repeat(counts), layout)
    plain = (
        _plain(people) if by_day else (np.arange(len(counts) + 1), FIRST_DAY + people.first_day, people.plain_messages)
    )
    return Histories(message_start, FIRST_DAY * DAY + second, pattern, emoji_start, emoji, *plain)


def _seconds(people: People, message_start: Integers, key: Words, quick: Mask) -> Integers:
    """Seconds into the year, ascending on each phone: random pauses, stretched over the year's rhythm."""

    def pauses(words: Words, scale: Floats | float) -> Integers:
        # Whole numbers, because a running sum of floats would depend on the phones that came before.
        return (np.log(uniform(words)) * -scale).astype(np.int64) + 1

    counts = people.emoji_messages
    elapsed = offsets(pauses(key, np.array([2.0**24, 2.0**12]).take(quick)))
    before = elapsed[message_start]
    whole = np.diff(before) + pauses(stream(people.key, "last pause"), 2.0**24)
    first, end = (EMOJI_MESSAGES_BEFORE_HOUR[24 * day] for day in (people.first_day, people.end_day))
    pace = ((end - first) / whole).repeat(counts)
    return second_after(first.repeat(counts) + (elapsed[1:] - before[:-1].repeat(counts)) * pace)


def _lengths(draw: Integers, run_on: Floats) -> Integers:
    """One emoji where the draw is over the chance to run on, and a geometric number more where it is under."""
    chance, lengths = COARSE.take(draw) / run_on, np.ones(len(draw), np.int64)
    (long,) = (chance < 1).nonzero()
    lengths[long] = 1 + np.minimum(np.ceil(np.log(chance.take(long)) / np.log(_RUN_ON_AGAIN)), _LONGEST - 1)
    return lengths


def _emoji(
    people: People, phone: Integers, key: Words, hour: Integers, link: Integers, emoji_start: Integers
) -> Integers:
    taste = tastes()
    everyday = taste.everyday[people.gender, people.language]
    favourites, breadth = stream(people.key, "favourites"), people.breadth * 2.4

    def favourite(owner: Integers, pick: Integers, other: Integers, from_other: Mask) -> Integers:
        # Each person has an endless list of fixed draws from each urn, and mostly picks near its top.
        # So people differ and repeat themselves, while the population keeps to the urn's weights.
        urn = everyday.take(owner)
        urn += from_other * (other - urn)
        place = (breadth.take(owner) * _DEPTH.take(pick)).astype(np.int64)
        return taste.urns.draw(urn, branch(favourites.take(owner), urn << 32 | place))

    is_fresh = link >= coarse(_SAME_SUBJECT)
    (fresh,) = is_fresh.nonzero()
    timely, pick, _, _ = quarters(stream(key.take(fresh), "subject"))
    when = hour.take(fresh)
    subjects = favourite(phone.take(fresh), pick, taste.timely.take(when), timely < taste.timely_below.take(when))
    subject = subjects.take(np.cumsum(is_fresh) - 1)

    message = owners(emoji_start)
    emoji, is_open = subject.take(message), np.ones(len(message), bool)
    is_open[emoji_start[:-1]] = ~is_fresh & (link >= coarse(_SAME_OPENING))
    (open_to_choice,) = is_open.nonzero()
    message = message.take(open_to_choice)
    position = open_to_choice - emoji_start.take(message)
    move, pick, _, _ = quarters(branch(key.take(message), position))
    repeats = (move < coarse(_REPEAT)) & (position > 0)
    (drawn,) = (~repeats).nonzero()
    accompanies = ((move < coarse(_REPEAT + _COMPANION)) | (position == 0)).take(drawn)
    message = message.take(drawn)
    owner = phone.take(message)
    _, months, kinds = taste.company.shape
    setting = people.gender.take(owner) * months + MONTH.take(hour.take(message))
    company = taste.company.take(setting * kinds + subject.take(message))
    emoji[open_to_choice.take(drawn)] = favourite(owner, pick[drawn], company, accompanies & (company != ALONE))

    source = np.arange(len(emoji))
    source[open_to_choice.compress(repeats)] = 0
    return emoji.take(np.maximum.accumulate(source))


def _patterns(emoji_start: Integers, emoji: Integers, wordless: Mask, layout: Integers) -> Integers:
    gaps, spaced = (np.diff(emoji_start) - 1).astype(np.uint8), ~wordless
    worded = np.maximum(gaps * (layout < coarse(_EVERY_GAP)), (gaps > 0) & (layout < coarse(_EVERY_GAP + _FIRST_GAP)))
    worded *= spaced
    twins = offsets(np.append(emoji[1:] == emoji[:-1], False))
    holds = {
        Pattern.ONLY: wordless,
        Pattern.SINGLE: spaced & (gaps == 0),
        Pattern.APART: worded > 0,
        Pattern.IN_A_ROW: worded < gaps,
        Pattern.REPEATED: twins.take(emoji_start[1:] - 1) > twins.take(emoji_start[:-1] + worded),
    }
    return np.bitwise_or.reduce([mask * np.uint8(flag) for flag, mask in holds.items()])


def _plain(people: People) -> tuple[Integers, Integers, Integers]:
    """Each phone's messages without emoji, dealt out over its busy and quiet days."""
    day = np.arange(DAYS, dtype=np.int16)
    busy = uniform(branch(stream(people.key, "days")[:, None], day))
    busy *= busy
    (partial,) = (people.end_day - people.first_day < DAYS).nonzero()
    busy[partial] *= (people.first_day[partial, None] <= day) & (day < people.end_day[partial, None])
    done = np.cumsum(busy, axis=1)
    done /= done[:, -1:].copy()
    done *= people.plain_messages[:, None]
    done += uniform(stream(people.key, "dealing"))[:, None]
    so_far = done.astype(np.int32)
    counts = so_far.copy()
    counts[:, 1:] -= so_far[:, :-1]
    (written,) = (counts.ravel() > 0).nonzero()
    starts = np.searchsorted(written, DAYS * np.arange(len(counts) + 1))
    return starts, np.tile(FIRST_DAY + day, len(counts)).take(written), counts.take(written)
