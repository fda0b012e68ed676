"""What people write in their year: the times, the emoji and the patterns of their messages."""

import numpy as np

from fedmoji.client.history import DAY, Histories
from fedmoji.client.messages import Pattern
from fedmoji.common.arrays import Floats, Integers, Mask, Words, offsets, owners
from fedmoji.simulations.synthetic.chance import branch, quarters, stream, uniform
from fedmoji.simulations.synthetic.people import People
from fedmoji.simulations.synthetic.tastes import ALONE, tastes
from fedmoji.simulations.synthetic.year import DAYS, EMOJI_MESSAGES_BEFORE_HOUR, FIRST_DAY, MONTH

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


def histories_of(people: People) -> Histories:
    message_start = offsets(people.emoji_messages)
    phone = owners(message_start)
    number = np.arange(len(phone)) - message_start[phone]
    key = branch(stream(people.key, "messages")[phone], number)
    link, length, wordless, layout = quarters(key)
    link[number == 0] = 1

    second = _seconds(people, message_start, phone, stream(key, "pause"), link < _QUICK)
    emoji_start = offsets(_lengths(length / people.run_on[phone]))
    emoji = _emoji(people, phone, key, second // _HOUR, link, emoji_start)
    pattern = _patterns(emoji_start, emoji, wordless < people.wordless[phone], layout)
    return Histories(message_start, FIRST_DAY * DAY + second, pattern, emoji_start, emoji, *_plain(people))


def _seconds(people: People, message_start: Integers, phone: Integers, key: Words, quick: Mask) -> Integers:
    """Seconds into the year, ascending on each phone: random pauses, stretched over the year's rhythm."""

    def pauses(words: Words, scale: Floats | float) -> Integers:
        # Whole numbers, because a running sum of floats would depend on the phones that came before.
        return (-np.log(uniform(words)) * scale).astype(np.int64) + 1

    elapsed = offsets(pauses(key, np.where(quick, 2.0**12, 2.0**24)))
    before = elapsed[message_start]
    whole = np.diff(before) + pauses(stream(people.key, "last pause"), 2.0**24)
    first, end = (EMOJI_MESSAGES_BEFORE_HOUR[24 * day] for day in (people.first_day, people.end_day))
    position = first[phone] + (elapsed[1:] - before[phone]) * ((end - first) / whole)[phone]
    hours = np.arange(len(EMOJI_MESSAGES_BEFORE_HOUR), dtype=np.float64)
    return np.interp(position, EMOJI_MESSAGES_BEFORE_HOUR, hours * _HOUR).astype(np.int64)


def _lengths(chance: Floats) -> Integers:
    """One emoji where `chance` is over 1, and a geometric number more where it is under."""
    more = np.ceil(np.log(chance) / np.log(_RUN_ON_AGAIN))
    return 1 + np.clip(more, 0, _LONGEST - 1).astype(np.int64)


def _emoji(
    people: People, phone: Integers, key: Words, hour: Integers, link: Floats, emoji_start: Integers
) -> Integers:
    taste = tastes()
    everyday = taste.everyday[people.gender, people.language]
    favourites = stream(people.key, "favourites")

    def favourite(urn: Integers, owner: Integers, chance: Floats) -> Integers:
        # Each person has an endless list of fixed draws from each urn, and mostly picks near its top.
        # So people differ and repeat themselves, while the population keeps to the urn's weights.
        place = (people.breadth[owner] * 2.4 * (chance**-0.5 - 1)).astype(np.int64)
        return taste.urns.draw(urn, branch(favourites[owner], urn.astype(np.int64) << 32 | place))

    fresh = link >= _SAME_SUBJECT
    timely, pick, _, _ = quarters(stream(key[fresh], "subject"))
    owner, when = phone[fresh], hour[fresh]
    urn = np.where(timely < taste.timely_share[when], taste.timely[when], everyday[owner])
    subject = favourite(urn, owner, pick)[np.cumsum(fresh) - 1]

    message = owners(emoji_start)
    position = np.arange(len(message)) - emoji_start[message]
    emoji = subject[message]
    open_to_choice = np.flatnonzero((position > 0) | (~fresh & (link >= _SAME_OPENING))[message])
    message, position = message[open_to_choice], position[open_to_choice]
    move, pick, _, _ = quarters(branch(key[message], position))
    move[position == 0] = _REPEAT
    drawn = np.flatnonzero(move >= _REPEAT)
    message, owner = message[drawn], phone[message[drawn]]
    company = taste.company[people.gender[owner], MONTH[hour[message]], subject[message]]
    urn = np.where((company != ALONE) & (move[drawn] < _REPEAT + _COMPANION), company, everyday[owner])
    emoji[open_to_choice[drawn]] = favourite(urn, owner, pick[drawn])

    source = np.arange(len(emoji))
    source[open_to_choice[move < _REPEAT]] = 0
    return emoji[np.maximum.accumulate(source)]


def _patterns(emoji_start: Integers, emoji: Integers, wordless: Mask, layout: Floats) -> Integers:
    gaps = np.diff(emoji_start) - 1
    worded = np.where(layout < _EVERY_GAP, gaps, np.minimum(gaps, layout < _EVERY_GAP + _FIRST_GAP))
    worded[wordless] = 0
    twins = offsets(np.append(emoji[1:] == emoji[:-1], False).astype(np.int8))
    repeated = twins[emoji_start[1:] - 1] > twins[emoji_start[:-1] + worded]
    holds = {
        Pattern.ONLY: wordless,
        Pattern.SINGLE: ~wordless & (gaps == 0),
        Pattern.APART: worded > 0,
        Pattern.IN_A_ROW: worded < gaps,
        Pattern.REPEATED: repeated,
    }
    return np.bitwise_or.reduce([mask * np.uint8(flag) for flag, mask in holds.items()])


def _plain(people: People) -> tuple[Integers, Integers, Integers]:
    """Each phone's messages without emoji, dealt out over its busy and quiet days."""
    day = np.arange(DAYS)
    busy = uniform(branch(stream(people.key, "days")[:, None], day)) ** 2
    busy *= (people.first_day[:, None] <= day) & (day < people.end_day[:, None])
    done = np.cumsum(busy, axis=1)
    done /= done[:, -1:]
    so_far = done * people.plain_messages[:, None] + uniform(stream(people.key, "dealing"))[:, None]
    counts = np.diff(np.floor(so_far), axis=1, prepend=0).astype(np.int32)
    written = counts > 0
    return (
        offsets(written.sum(axis=1)),
        np.broadcast_to(FIRST_DAY + day, counts.shape)[written],
        counts[written],
    )
