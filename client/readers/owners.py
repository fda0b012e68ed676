"""Whose each personal archive is, in a folder that may hold those of several people."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from fedmoji.client.readers.log import Log
from fedmoji.client.readers.overlap import linked, message_keys, sharing

UNNAMED = "me"
# Names that apps give to their downloads, or people to a folder for one app. They say nothing of whose it is.
_APP_NAME = re.compile(
    r"(twitter|tweets?|x|discord|package|sms|mms|messages?|telegram|dataexport|result|data|archive|export|backup)"
    r"(?![a-z])",
    re.IGNORECASE,
)


def owners_of(path: Path, logs: Sequence[Log]) -> list[str] | None:
    """A name for each archive's owner, or None if nothing tells whether two archives are one person's.

    Each entry of the given folder is a person. Entries with one account, or a message in common, are the same one.
    """
    # Zipping a folder of people puts one more folder around them, and that is not a person.
    wrapper = int(path.is_file() and len({log.root[:1] for log in logs}) == 1)
    entries = [stem(log.root[wrapper]) if len(log.root) > wrapper else "" for log in logs]
    first: dict[object, int] = {}
    pairs = [(first.setdefault(entry, at), at) for at, entry in enumerate(entries)]
    pairs += [(first.setdefault((log.app, log.account.id), at), at) for at, log in enumerate(logs) if log.account]
    person = linked(len(logs), pairs + list(sharing([message_keys(log) for log in logs])))

    members = defaultdict(list)
    for at, number in enumerate(person):
        members[number].append(at)
    writers = {number for number, log in zip(person, logs, strict=True) if log.authors}
    one_app = len({log.app for log in logs}) == 1
    names = {}
    for number in writers:
        given = [entries[at] for at in members[number] if entries[at] and not _APP_NAME.match(entries[at])]
        accounts = [account.name for at in members[number] if (account := logs[at].account)]
        if len(writers) > 1 and not given and not (accounts and one_app):
            return None
        names[number] = min(given or accounts or [UNNAMED])
    return [names.get(number, UNNAMED) for number in person] if len(set(names.values())) == len(names) else None


def stem(entry: str) -> str:
    return re.sub(r"\.(zip|js|json|xml|csv)$", "", entry, flags=re.IGNORECASE)
