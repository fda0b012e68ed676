"""The archive of an X (Twitter) account: data/tweets.js and its further parts, and data/account.js."""

import re
from typing import Any

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers.file import File
from fedmoji.client.readers.json_stream import json_stream
from fedmoji.client.readers.log import OWNER, Account, Kind, Log, Skip

_ASSIGNMENT = re.compile(r"window\.YTD\.(tweets?|community_tweet|account)\.part\d+\s*=")
_USUAL_NAME = re.compile(r"(tweets?|community-tweet|account)(-part\d+)?\.js")
_RETWEET = re.compile(r"RT @\w+:")
_LINK = re.compile(r"https?://t\.co/\w+")


def recognises(file: File) -> bool:
    return bool(_ASSIGNMENT.match(file.opening))


def read(file: File, options: ReadOptions) -> Log:
    log = Log(file, options, "X archive", Kind.ARCHIVE)
    if file.place and _USUAL_NAME.fullmatch(file.place[-1]):
        log.root = file.place[: -2 if file.place[-2:-1] == ("data",) else -1]
    edited: set[str] = set()
    with json_stream(file) as stream:
        stream.skip_past("=")
        for line, record in stream.records():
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
            for holder in (tweet.get("entities"), tweet.get("extended_entities")):
                if isinstance(holder, dict) and holder.get("media") and (links := _LINK.findall(text)):
                    text = text.rstrip().removesuffix(links[-1])
                    break
            if text.strip():
                log.times.add(tweet.get("created_at"), line)
                log.add(OWNER, text, (str(tweet.get("id_str", tweet.get("id"))), str(tweet.get("created_at")), text))
            else:
                log.skip(Skip.MEDIA, OWNER)
    return log


def _first_version(tweet: dict[str, Any]) -> str | None:
    match tweet.get("edit_info"):
        case {"edit": {"initialTweetId": first}} | {"initial": {"editTweetIds": [first, _, *_]}}:
            return str(first)
    return None
