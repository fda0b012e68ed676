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
    phone = owners(message_start)
    long, more = _run_ons(people, phone, length)
    emoji_start, emoji = _emoji(people, phone, key, second, link, long, more)
    pattern = _patterns(emoji_start, emoji, long, more, wordless < coarse(people.wordless).repeat(counts), layout)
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


def _run_ons(people: People, phone: Integers, draw: Integers) -> tuple[Integers, Integers]:
    """The messages whose draw is under the chance to run on, and for each a geometric number of later emoji."""
    (long,) = (draw < coarse(people.run_on).repeat(people.emoji_messages)).nonzero()
    chance = COARSE.take(draw.take(long)) / people.run_on.take(phone.take(long))
    return long, np.minimum(np.ceil(np.log(chance) / np.log(_RUN_ON_AGAIN)), _LONGEST - 1).astype(np.int64)


def _emoji(
    people: People, phone: Integers, key: Words, second: Integers, link: Integers, long: Integers, more: Integers
) -> tuple[Integers, Integers]:
    """Where each message's emoji start, and all of them."""
    taste, hour = tastes(), second // _HOUR
    everyday = taste.everyday[people.gender, people.language]
    favourites, breadth = stream(people.key, "favourites"), people.breadth * 2.4

    def favourite(owner: Integers, pick: Integers, other: Integers, from_other: Mask) -> Integers:
        # Each person has an endless list of fixed draws from each urn, and mostly picks near its top.
        # So people differ and repeat themselves, while the population keeps to the urn's weights.
        urn = everyday.take(owner)
        (others,) = from_other.nonzero()
        urn[others] = other.take(others)
        place = (breadth.take(owner) * _DEPTH.take(pick)).astype(np.int32)
        return taste.urns.draw(urn, branch(favourites.take(owner), urn << 32 | place))

    is_fresh = link >= coarse(_SAME_SUBJECT)
    (fresh,) = is_fresh.nonzero()
    timely, pick, _, _ = quarters(stream(key.take(fresh), "subject"))
    when = hour.take(fresh)
    subjects = favourite(phone.take(fresh), pick, taste.timely.take(when), timely < taste.timely_below.take(when))
    subject = subjects.take(np.cumsum(is_fresh) - 1)

    def following(message: Integers, pick: Integers, accompanies: Mask | bool) -> Integers:
        owner, (_, months, kinds) = phone.take(message), taste.company.shape
        setting = people.gender.take(owner) * months + MONTH.take(hour.take(message))
        company = taste.company.take(setting * kinds + subject.take(message))
        return favourite(owner, pick, company, accompanies & (company != ALONE))

    lengths = np.ones(len(phone), np.int64)
    lengths[long] += more
    emoji_start = offsets(lengths)
    emoji = np.empty(emoji_start[-1], subject.dtype)
    emoji[emoji_start[:-1]] = subject
    (varied,) = (~is_fresh & (link >= coarse(_SAME_OPENING))).nonzero()
    _, pick, _, _ = quarters(branch(key.take(varied), np.zeros(1, np.int64)))
    emoji[emoji_start.take(varied)] = following(varied, pick, True)

    message = long.take(owners(offsets(more)))
    at = np.arange(1, len(message) + 1) + message
    position = at - emoji_start.take(message)
    move, pick, _, _ = quarters(branch(key.take(message), position))
    is_drawn = move >= coarse(_REPEAT)
    (drawn,) = is_drawn.nonzero()
    emoji[at.take(drawn)] = following(message.take(drawn), pick[drawn], move[drawn] < coarse(_REPEAT + _COMPANION))
    emoji[at] = emoji.take(np.maximum.accumulate(at - position * ~is_drawn))  # the last drawn, or the opening
    return emoji_start, emoji


def _patterns(
    emoji_start: Integers, emoji: Integers, long: Integers, more: Integers, wordless: Mask, layout: Integers
) -> Integers:
    patterns = wordless * np.uint8(Pattern.ONLY) | ~wordless * np.uint8(Pattern.SINGLE)
    first, wordless, layout = emoji_start.take(long), wordless.take(long), layout.take(long)
    worded = np.maximum(more * (layout < coarse(_EVERY_GAP)), layout < coarse(_EVERY_GAP + _FIRST_GAP)) * ~wordless
    twins = offsets(emoji[1:] == emoji[:-1])
    holds = {
        Pattern.ONLY: wordless,
        Pattern.APART: worded > 0,
        Pattern.IN_A_ROW: worded < more,
        Pattern.REPEATED: twins.take(first + more) > twins.take(first + worded),
    }
    patterns[long] = np.bitwise_or.reduce([mask * np.uint8(flag) for flag, mask in holds.items()])
    return patterns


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
