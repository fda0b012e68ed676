"""What is taken from one file. Each text is scanned for its emoji as it arrives, and dropped."""

import enum
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from fedmoji.client.read_options import ReadOptions
from fedmoji.client.readers.file import Place, Source
from fedmoji.client.readers.patterns import pattern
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
    CHOSEN = "in the chats and on the dates that you left out"
    REPEATED = "already read in an overlapping export"


def notice(entry: str, text: str) -> Skip | None:
    """The reason that an entry of wordings.toml gives, if it is the whole text."""
    found = pattern(entry).fullmatch(text)
    return Skip[found.lastgroup] if found and found.lastgroup else None


class Kind(enum.Enum):
    TABLE = enum.auto()  # authors are user ids
    CHAT = enum.auto()  # authors are the names of the people in it
    ARCHIVE = enum.auto()  # the only author is its owner


class Account(NamedTuple):
    id: str
    name: str


class Log:
    time: Integers  # Unix seconds, once settled
    people: dict[str, str]  # the person that each author is, once identified; the others are not read

    def __init__(self, file: Source, options: ReadOptions, app: str, kind: Kind, is_transcript: bool = False) -> None:
        """A transcript is a chat as text: it runs forward in time, and has no ids for its messages or for itself."""
        self.name, self.place, self.app, self.kind, self.is_transcript = file.name, file.place, app, kind, is_transcript
        self.times = Times(file, options, options.epoch if kind is Kind.TABLE else "unix")
        self.authors: dict[str, int] = defaultdict(count().__next__)
        self.author, self.pattern, self.emoji_count, self.emoji = array("i"), array("B"), array("I"), array("H")
        self.key = array("q")  # per message: a hash that is the same in every export that holds it
        self.skipped: Counter[tuple[str | None, Skip]] = Counter()
        self.words = options.listener and options.listener.draft()

        self.shown: dict[str, str] = {}  # the names of authors who are known by an id
        self.nobodies: set[str] = set()  # authors that turned out to be the start of a system line
        self.account: Account | None = None
        self.root = file.place  # the place of the download that the file is a part of
        self.attachments: set[Place] = set()  # files and folders that were only sent
        self.chat = ""  # the id of its chat, where the format has one and the keys do not hold it
        self.chat_ends: list[
            tuple[int, str]
        ] = []  # in a file of several chats: where each stretch ends, and whose it is

    def __len__(self) -> int:
        return len(self.author)

    def settle(self) -> None:
        """Ends the file: its times are now known, or refused."""
        self.time, self.milliseconds = self.times.unix(self.is_transcript)
        del self.times

    def add(self, line: int, author: str, time: object, text: str | Skip, identity: object) -> None:
        """A message, or the reason why the author typed none."""
        if type(text) is Skip or not text or text.isspace():
            self.skip(text if isinstance(text, Skip) else Skip.MEDIA, author)
            return
        self.times.add(time, line)
        self.author.append(self.authors[author])
        self.key.append(hash(identity))
        found, flags = scan(text)
        self.pattern.append(flags)
        self.emoji_count.append(len(found))
        self.emoji.fromlist(found)
        if self.words:
            self.words.extend([text])

    def extend(self, names: Sequence[str], authors: Integers, rows: Integers, texts: Sequence[str]) -> None:
        """Many messages, by places in `names`, whose times the caller adds. Only `rows` have a text that matters."""
        self.author.frombytes(np.fromiter(map(self.authors.__getitem__, names), np.intc, len(names))[authors].tobytes())
        first = len(self.pattern)
        for values in (self.pattern, self.emoji_count):
            values.frombytes(bytes(values.itemsize * len(authors)))
        for at, text in zip((rows + first).tolist(), texts, strict=True):
            if not text.isascii():
                found, self.pattern[at] = scan(text)
                self.emoji_count[at] = len(found)
                self.emoji.fromlist(found)
        if self.words:
            self.words.extend(texts)

    def skip(self, reason: Skip, author: str | None = None) -> None:
        self.skipped[author, reason] += 1
        if author is not None:
            self.meet(author)

    def meet(self, author: str) -> int:
        """Someone who typed nothing may still be the owner, so that the only writer is not."""
        return self.authors[author]

    def attach(self, *names: str) -> None:
        self.attachments.update((*self.place[:-1], name) for name in names)
