"""The archive of an X (Twitter) account: data/tweets.js and its further parts, note-tweet.js and account.js."""

import html
import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import count
from typing import Any

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers.file import File
from fedmoji.client.readers.json_stream import json_stream
from fedmoji.client.readers.log import OWNER, Account, Kind, Log, Skip
from fedmoji.client.readers.moments import roughly

_ASSIGNMENT = re.compile(r"window\.YTD\.(tweets?|community_tweet|account)\.part\d+\s*=")
_USUAL_NAME = re.compile(r"(tweets?|community-tweet|account)(-part\d+)?\.js")
_RETWEET = re.compile(r"RT @\w+:")
_LINK = re.compile(r"https?://t\.co/\w+")
_CUT = re.compile(r"(…|\.\.\.)(\s+https?://\S+){0,3}\s*$")
_MAY_DIFFER = re.compile(r"https?://\S*|@\w+|\s+")
_LIMIT, _HOUR = 280, 3600

_Note = tuple[int, str]


def recognises(file: File) -> bool:
    return bool(_ASSIGNMENT.match(file.opening))


def read(file: File, options: ReadOptions) -> Log:
    log = Log(file, options, "X archive", Kind.ARCHIVE)
    if file.place and _USUAL_NAME.fullmatch(file.place[-1]):
        log.root = file.place[: -2 if file.place[-2:-1] == ("data",) else -1]
    notes = _notes(file)
    edited: set[str] = set()
    for line, record in _records(file):
        if isinstance(account := record.get("account"), dict):
            if number := account.get("accountId"):
                log.account = Account(str(number), str(account.get("username") or number))
            continue
        tweet = record.get("tweet", record)
        text = tweet.get("full_text", tweet.get("text")) if isinstance(tweet, dict) else None
        if not isinstance(text, str):
            raise file.error("a post has no text; download the archive again", line)
        if _RETWEET.match(text):
            log.skip(Skip.FORWARDED, OWNER)
            continue
        # Each version of an edited post has an id of its own.
        if first := _first_version(tweet):
            if first in edited:
                log.skip(Skip.EDITED, OWNER)
                continue
            edited.add(first)
        # X appends a link for each picture, which nobody typed.
        match tweet:
            case {"entities": {"media": [_, *_]}} | {"extended_entities": {"media": [_, *_]}} if links := _LINK.findall(
                text
            ):
                text = text.rstrip().removesuffix(links[-1])
        if text.strip():
            time = tweet.get("created_at")
            identity = (str(tweet.get("id_str", tweet.get("id"))), str(time), text)
            log.add(line, OWNER, time, _in_full(text, roughly(time), notes) if notes else text, identity)
        else:
            log.skip(Skip.MEDIA, OWNER)
    return log


def _records(file: File) -> Iterator[tuple[int, dict[str, Any]]]:
    with json_stream(file) as stream:
        stream.skip_past("=")
        yield from stream.records()


def _notes(file: File) -> list[_Note]:
    """The long posts in full, with their times, in order. tweets.js holds only the beginning of each."""
    notes = []
    for part in count():
        if not (other := file.beside(f"note-tweet{f'-part{part}' if part else ''}.js")):
            break
        for _, record in _records(other):
            match record:
                case {"noteTweet": {"createdAt": time, "core": {"text": str(text)}}}:
                    notes.append((roughly(time), text))
    return sorted(notes)


def _in_full(text: str, time: int, notes: list[_Note]) -> str:
    """No id links the two. The full text has the same beginning, and was written at the same time."""
    reach = _HOUR if _CUT.search(text[-_LIMIT:]) else 2
    near = notes[bisect_left(notes, (time - reach,)) : bisect_left(notes, (time + reach + 1,))][:100]
    start = _compared(text).rstrip("….") if near else ""
    same = [(abs(written - time), full) for written, full in near if start and _compared(full).startswith(start)]
    return min(same)[1] if same else text


def _compared(text: str) -> str:
    return _MAY_DIFFER.sub("", html.unescape(text[: 10 * _LIMIT]))


def _first_version(tweet: dict[str, Any]) -> str | None:
    match tweet.get("edit_info"):
        case {"edit": {"initialTweetId": first}} | {"initial": {"editTweetIds": [first, _, *_]}}:
            return str(first)
    return None
