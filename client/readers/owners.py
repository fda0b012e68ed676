"""Whose each personal archive is, in a folder that may hold those of several people."""

import re
from collections import defaultdict
from collections.abc import Sequence

from fedmoji.client.readers.log import Log
from fedmoji.client.readers.overlap import linked, sharing
from fedmoji.client.readers.patterns import pattern

UNNAMED = "me"


def owners_of(is_file: bool, logs: Sequence[Log]) -> dict[Log, str] | None:
    """A name for each archive's owner, or None if nothing tells whether two archives are one person's.

    Each entry of the given folder is a person. Entries with one account, or a message in common, are the same one.
    """
    # Zipping a folder of people puts one more folder around them, and that is not a person.
    wrapper = int(is_file and len({log.root[:1] for log in logs}) == 1)
    entries = [stem(log.root[wrapper]) if len(log.root) > wrapper else "" for log in logs]
    first: dict[object, int] = {}
    pairs = [(first.setdefault(entry, at), at) for at, entry in enumerate(entries)]
    pairs += [(first.setdefault((log.app, log.account.id), at), at) for at, log in enumerate(logs) if log.account]
    person = linked(pairs + [pair[:2] for pair in sharing(logs)])

    given, accounts = defaultdict[int, list[str]](list), defaultdict[int, list[str]](list)
    for at, (log, entry) in enumerate(zip(logs, entries, strict=True)):
        given[person[at]] += [entry] if entry and not pattern("download_name").match(entry) else []
        accounts[person[at]] += [log.account.name] if log.account else []
    writers = {person[at] for at, log in enumerate(logs) if log.authors}
    names = {each: min(given[each] or accounts[each] or [UNNAMED]) for each in writers}
    one_app = len({log.app for log in logs}) == 1
    are_named = all(given[each] or (accounts[each] and one_app) for each in writers)
    if len(writers) > 1 and (not are_named or len(set(names.values())) < len(writers)):
        return None
    return {log: names[person[at]] for at, log in enumerate(logs) if log.authors}


def stem(entry: str) -> str:
    return re.sub(r"\.(zip|js|json|xml|csv)$", "", entry, flags=re.IGNORECASE)
