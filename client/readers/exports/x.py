"""The archive of an X (Twitter) account: data/tweets.js and its further parts, note-tweet.js and account.js."""

import html
import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import count
from typing import Any

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers.file import File
from fedmoji.client.readers.json_stream import values
from fedmoji.client.readers.log import OWNER, Account, Kind, Log, Skip
from fedmoji.client.readers.moments import seconds

_CUT = re.compile(r"(…|\.\.\.)(\s+https?://\S+){0,3}\s*$")
_LIMIT, _HOUR = 280, 3600


def recognises(file: File) -> bool:
    return bool(re.match(r"window\.YTD\.(tweets?|community_tweet|account)\.part\d+\s*=", file.opening))


def read(file: File, options: ReadOptions) -> Log:
    log = Log(file, options, "X archive", Kind.ARCHIVE)
    if file.place and re.fullmatch(r"(tweets?|community-tweet|account)(-part\d+)?\.js", file.place[-1]):
        log.root = file.place[: -2 if file.place[-2:-1] == ("data",) else -1]
    notes, edited = sorted(_notes(file)), set[str]()
    for _, line, record in values(file, ".*"):
        match record.get("tweet", record):
            case {"account": dict(account)}:
                number = account.get("accountId")
                log.account = Account(str(number), str(account.get("username") or number)) if number else None
            case ({"full_text": str(text)} | {"text": str(text)}) as tweet:
                time = tweet.get("created_at")
                identity = (str(tweet.get("id_str", tweet.get("id"))), str(time), text)
                log.add(line, OWNER, time, _typed(tweet, text, notes, edited), identity)
            case _:
                raise file.error("a post has no text; download the archive again", line)
    return log


def _typed(tweet: dict[str, Any], text: str, notes: list[tuple[int, str]], edited: set[str]) -> str | Skip:
    if re.match(r"RT @\w+:", text):
        return Skip.FORWARDED
    # Each version of an edited post has an id of its own.
    match tweet.get("edit_info"):
        case {"edit": {"initialTweetId": first}} | {"initial": {"editTweetIds": [first, _, *_]}}:
            if str(first) in edited:
                return Skip.EDITED
            edited.add(str(first))
    # X appends a link for each picture, which nobody typed.
    match tweet:
        case {"entities": {"media": [_, *_]}} | {"extended_entities": {"media": [_, *_]}}:
            text = re.sub(r"https?://t\.co/\w+\s*$", "", text)
    # No id links a long post to its full text. That has the same beginning, and was written at the same time.
    if not notes or not (start := _compared(text).rstrip("….")):
        return text
    time, reach = seconds(tweet.get("created_at")), _HOUR if _CUT.search(text[-_LIMIT:]) else 2
    near = notes[bisect_left(notes, (time - reach,)) : bisect_left(notes, (time + reach + 1,))][:100]
    same = ((abs(written - time), full) for written, full in near if _compared(full).startswith(start))
    return min(same, default=(0, text))[1]


def _notes(file: File) -> Iterator[tuple[int, str]]:
    """The long posts in full, with their times. tweets.js holds only the beginning of each."""
    for part in count():
        if not (other := file.beside(f"note-tweet{f'-part{part}' if part else ''}.js")):
            return
        for _, _, record in values(other, ".*"):
            match record:
                case {"noteTweet": {"createdAt": time, "core": {"text": str(text)}}}:
                    yield seconds(time), text


def _compared(text: str) -> str:
    return re.sub(r"https?://\S*|@\w+|\s+", "", html.unescape(text[: 10 * _LIMIT]))
