"""Meta writes reactions, notices and each version of an edited message as if the sender had typed them."""

import re
from collections import defaultdict
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Any

from fedmoji.client.readers.log import Skip, notice
from fedmoji.client.readers.patterns import pattern, plain

STOPS = (".", "。", "।")
_EDITABLE_MS = 16 * 60_000  # the apps allow a quarter of an hour
_NEARBY, _COMPARED = 30, 100  # earlier messages, and characters of each
_ALIKE = 0.8


@dataclass(slots=True)
class Message:
    line: int
    author: str
    time: Any
    text: str
    skip: Skip | None
    has_flag: bool  # newer exports give one flag to every message but an edited one


def mark_reactions(messages: list[Message], given: list[tuple[int, str, str, Any]]) -> None:
    """Each reaction is also `given` as data: to which message, by whom, with what, and lately at which second.

    That shows how the account's language words one. A sentence is the app's if it was sent at such a second. So it is
    if such an emoji is inside it, and it also comes with another, or stands near that message and ends in a space.
    """
    used = {(actor, emoji[:1]) for _, actor, emoji, _ in given}
    near = {(actor, emoji[:1], at + step) for at, actor, emoji, _ in given for step in range(-3, 4)}
    moments = {(actor, time + late) for _, actor, _, time in given if isinstance(time, int) for late in (-1, 0, 1)}
    frames: dict[str, list[tuple[int, Message, str]]] = defaultdict(list)
    for at, message in enumerate(messages if given else ()):
        frame = pattern("emoji").sub("\0", message.text.strip()).removeprefix(f"{message.author} ")
        if frame.count("\0") < 2 and not message.text[:1].islower() and pattern("short_sentence").fullmatch(frame):
            frames[frame].append((at, message, "".join(pattern("emoji").findall(message.text))[:1]))
    for frame, found in frames.items():
        backed = [(at, m, emoji) for at, m, emoji in found if not emoji or (m.author, emoji) in used]
        at_once = any(isinstance(m.time, int) and (m.author, m.time // 1000) in moments for _, m, _ in backed)
        is_spaced = any(m.text.endswith(" ") and (m.author, emoji, at) in near for at, m, emoji in backed)
        if at_once or ("\0" in frame[:-1] and (is_spaced or len({emoji for *_, emoji in backed}) > 1)):
            for _, message, _ in found:
                message.skip = message.skip or Skip.REACTION


def worded(written: str, author: str) -> Skip | None:
    text, has_stop = plain(written), written.rstrip().endswith(STOPS)
    subject = _subject(author).match(text)
    # Meta ends its sentences with a full stop, and "you left the group 😢" is typed.
    is_named = subject and (subject["name"] or has_stop or "react" in text or "emoji" in text)
    reason = notice("meta_notice", f"👤{text[subject.end() :]}" if subject and is_named else text)
    # In any language, only the app speaks of the sender by their full name.
    is_report = has_stop and written.startswith(f"{author} ") and not re.search("[?!,？！，\n]", written)
    return reason or (Skip.SYSTEM if is_report else None)


@lru_cache(maxsize=4096)
def _subject(author: str) -> re.Pattern[str]:
    names = "|".join(re.escape(name.lower()) for name in (author, author.partition(" ")[0]))
    return re.compile(f"(?P<name>{names}) |{pattern('you').pattern}")


def mark_edits(messages: list[Message]) -> None:
    """Nothing links a version to the one before. It is the writer's most similar message, or else their last."""
    typed = sorted((each for each in messages if not each.skip and isinstance(each.time, int)), key=lambda m: m.time)
    has_flags = any(message.has_flag for message in typed)
    for at, edit in enumerate(typed):
        remark = edit.text.rstrip().endswith((")", "）")) and pattern("remark").search(edit.text[-40:])
        if not remark:
            continue
        text = edit.text.removesuffix(remark[0])
        own = (each for each in typed[max(at - _NEARBY, 0) : at] if each.author == edit.author and not each.skip)
        recent = (each for each in own if 0 < edit.time - each.time <= _EDITABLE_MS)
        earlier = max(recent, key=lambda each: (_likeness(each.text, text), each.time), default=None)
        # In any language, a word in brackets after a slightly changed copy of a message is the app's.
        is_copy = earlier and remark["word"].isalpha() and _ALIKE <= _likeness(earlier.text, text) < 1
        if (not edit.has_flag if has_flags else is_copy) or pattern("meta_edited").fullmatch(plain(remark["word"])):
            edit.text = text
            if earlier:
                earlier.skip = Skip.EDITED


def _likeness(one: str, other: str) -> float:
    """Below a half, it is chance."""
    return max(SequenceMatcher(None, one[:_COMPARED], other[:_COMPARED]).ratio(), 0.5)
