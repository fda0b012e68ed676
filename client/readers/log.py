"""What is taken from one file. Each text is scanned for its emoji as it arrives, and dropped."""

import enum
from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, count
from operator import not_

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers.file import Source
from fedmoji.client.readers.scanner import scan
from fedmoji.client.readers.times import Times
from fedmoji.common.arrays import Integers

OWNER = ""  # the author of everything in an archive that holds one person's messages


class Skip(enum.StrEnum):
    OTHERS = "written by someone else"
    SYSTEM = "system lines and calls"
    MEDIA = "media, stickers and attachments without a caption"
    DELETED = "deleted messages"
    FORWARDED = "forwards and retweets"
    REACTION = "reactions"
    DRAFT = "drafts and unsent messages"
    EDITED = "other versions of an edited message"
    BAD = "rows that cannot be read"
    REPEATED = "already read in an overlapping export"


class Kind(enum.Enum):
    TABLE = enum.auto()  # authors are user ids
    CHAT = enum.auto()  # authors are the names of the people in it
    ARCHIVE = enum.auto()  # the only author is its owner


@dataclass(frozen=True)
class Account:
    id: str
    name: str


class Log:
    time: Integers  # Unix seconds, once settled

    def __init__(self, file: Source, options: ReadOptions, app: str, kind: Kind) -> None:
        self.name, self.place, self.app, self.kind = file.name, file.place, app, kind
        self.times = Times(file, options)
        self.authors: dict[str, int] = {}
        self.author, self.pattern, self.emoji_count, self.emoji = array("i"), array("B"), array("I"), array("H")
        self.key = array("q")  # per message: a hash that is the same in every export that holds it
        self.skipped: Counter[tuple[str | None, Skip]] = Counter()

        self.shown: dict[str, str] = {}  # the names of authors who are known by an id
        self.nobodies: set[str] = set()  # authors that turned out to be the start of a system line
        self.account: Account | None = None
        self.root = file.place  # the place of the download that the file is a part of
        self.attachments: set[tuple[str, ...]] = set()  # places of files and folders that were only sent
        self.chat = ""  # the id of its chat, where the format has one and the keys do not hold it
        self.in_order = False  # whether the file runs forward in time
        self.keys_need_time = False  # whether keys are of the text alone, and so also match other chats

    def __len__(self) -> int:
        return len(self.author)

    def settle(self) -> None:
        """Ends the file: its times are now known, or refused."""
        self.time, self.milliseconds = self.times.unix(self.in_order)
        del self.times

    def add(self, line: int, author: str, time: object, text: str, identity: object) -> None:
        self.times.add(time, line)
        self.author.append(self.authors.setdefault(author, len(self.authors)))
        found, pattern = scan(text)
        self.pattern.append(pattern)
        self.emoji_count.append(len(found))
        if found:
            self.emoji.extend(found)
        self.key.append(hash(identity))

    def extend(self, authors: Sequence[str], texts: Sequence[str]) -> None:
        """Many messages, whose times the caller adds. A text in ASCII takes no step of its own."""
        first, known = len(self), self.authors
        self.author.fromlist([known.setdefault(author, len(known)) for author in authors])
        for values in (self.pattern, self.emoji_count):
            values.frombytes(bytes(values.itemsize * len(texts)))
        for at in compress(count(), map(not_, map(str.isascii, texts))):
            found, self.pattern[first + at] = scan(texts[at])
            self.emoji_count[first + at] = len(found)
            self.emoji.fromlist(found)

    def skip(self, reason: Skip, author: str | None = None) -> None:
        self.skipped[author, reason] += 1
        if author is not None:
            self.meet(author)

    def meet(self, author: str) -> None:
        """Someone who typed nothing may still be the owner, so that the only writer is not."""
        self.authors.setdefault(author, len(self.authors))
