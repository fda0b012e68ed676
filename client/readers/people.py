"""Decides which person each author is. A phone is one person: never two, and never half of one."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from client.readers.log import OWNER, Kind, Log
from client.readers.names import is_me, listed
from client.readers.overlap import linked, message_keys, other_names, sharing
from common.errors import UserError

_UNNAMED = "me"
# Names that apps give to their downloads, or people to a folder for one app. They say nothing of whose it is.
_APP_NAME = re.compile(
    r"(twitter|tweets?|x|discord|package|sms|mms|messages?|telegram|dataexport|result|data|archive|export|backup)"
    r"(?![a-z])",
    re.IGNORECASE,
)

# For each log, the person that each of its authors is. Authors who are left out are not read.
People = list[dict[str, str]]


def identify(
    path: Path, logs: Sequence[Log], same_chats: Sequence[tuple[int, int]], me: str | None, own_only: bool
) -> tuple[People, list[str]]:
    """The people, and notes on what was assumed about them."""
    people = _authors(logs, same_chats)
    if me is not None:
        return _only(me.strip(), path, logs, people)

    chatters = sorted(
        {name for log, found in zip(logs, people, strict=True) if log.kind is Kind.CHAT for name in found.values()}
    )
    archives = [at for at, log in enumerate(logs) if log.kind is Kind.ARCHIVE]
    if own_only and len(chatters) > 1:
        raise UserError(f"{path}: several people write here ({listed(chatters)}); say who you are with --me NAME")
    if own_only and all(log.has_unnamed_owner for log in logs):
        raise UserError(f"{path}: only {listed(chatters)} writes here, who is not the owner; give a chat of your own")
    if chatters and any(len(logs[at]) for at in archives):
        raise UserError(
            f"{path}: holds chats and also a personal archive, whose owner would count as a second person; "
            f"say who that is with --me NAME (the chats have {listed(chatters)})"
        )
    notes = []
    if len(chatters) > 1 and sum(log.kind is Kind.CHAT for log in logs) > 1:
        notes.append(
            "Each name in the chats is taken as one person. Someone who has two names in them counts as two, "
            "and is then protected less than ε says."
        )
    if archives:
        owners = _owners(path, [logs[at] for at in archives])
        for at, owner in zip(archives, owners, strict=True):
            people[at] = {OWNER: owner} if owner else {}
        if len(names := sorted(set(filter(None, owners)))) > 1:
            if own_only:
                raise UserError(
                    f"{path}: holds several archives ({listed(names)}); if all are yours, give --me NAME, "
                    "and if not, give only your own"
                )
            notes.append(
                f"The archives are taken as those of {len(names):,} different people: {listed(names)}. "
                "If one person has several, put them in one folder."
            )
    return people, notes


def _authors(logs: Sequence[Log], same_chats: Sequence[tuple[int, int]]) -> People:
    """Table ids stay as typed. An app's own ids tell namesakes apart, and outlast a change of name."""
    shown = {author: name for log in logs for author, name in log.shown.items()}
    bearers = defaultdict(set)
    for author, name in shown.items():
        bearers[name].add(author)
    names = {author: name if len(bearers[name]) == 1 else f"{name} ({author})" for author, name in shown.items()}

    pairs = [pair for one, other in same_chats for pair in other_names(logs[one], logs[other])]
    renamed = {name: at for at, name in enumerate(sorted({name for pair in pairs for name in pair}))}
    first: dict[int, str] = {}
    for name, person in zip(renamed, linked(len(renamed), [(renamed[a], renamed[b]) for a, b in pairs]), strict=True):
        names[name] = first.setdefault(person, name)
    return [
        {author: names.get(author, author) if log.kind is Kind.CHAT else author for author in log.authors}
        for log in logs
    ]


def _only(me: str, path: Path, logs: Sequence[Log], people: People) -> tuple[People, list[str]]:
    known_as: dict[str, set[str]] = defaultdict(set)
    for log, found in zip(logs, people, strict=True):
        if log.kind is not Kind.ARCHIVE:
            for author, person in found.items():
                known_as[person] |= {person, author, log.shown.get(author, author)}

    mine: set[str] = set()
    for name in [me] if me in known_as else map(str.strip, me.split("|")):
        matches = [name] if name in known_as else [p for p in known_as if is_me(name, known_as[p])]
        if len(matches) > 1:
            raise UserError(f"{path}: --me matches several people ({listed(matches)}); give one of these in full")
        mine.update(matches)
    if known_as and not mine:
        raise UserError(f"{path}: --me matches no one; give one of these names: {listed(sorted(known_as))}")

    user = min(mine) if len(mine) == 1 else me.split("|")[0].strip() or _UNNAMED
    chosen = [
        {author: user for author, person in found.items() if log.kind is Kind.ARCHIVE or person in mine}
        for log, found in zip(logs, people, strict=True)
    ]
    without = [log.name for log, found in zip(logs, chosen, strict=True) if len(log) and not found]
    if not without:
        return chosen, []
    names = listed(name.removeprefix(f"{path}/") for name in without)
    return chosen, [f"--me matches no one in {names}. If you have another name there, give both: --me 'A|B'."]


def _owners(path: Path, logs: Sequence[Log]) -> list[str | None]:
    """An archive belongs to the entry of the given folder that it is in.

    Entries with the same account, or with a message in common, are one person's.
    """
    # Zipping a folder of people puts one more folder around them, and that is not a person.
    wrapper = int(path.is_file() and len({log.root[:1] for log in logs}) == 1)
    entries = [log.root[wrapper] if len(log.root) > wrapper else "" for log in logs]
    first: dict[object, int] = {}
    pairs = [(first.setdefault(_stem(entry), at), at) for at, entry in enumerate(entries)]
    pairs += [(first.setdefault((log.app, log.account.id), at), at) for at, log in enumerate(logs) if log.account]
    person = linked(len(logs), pairs + list(sharing([message_keys(log) for log in logs])))

    members = defaultdict(list)
    for at, number in enumerate(person):
        members[number].append(at)
    members = {number: group for number, group in members.items() if any(logs[at].authors for at in group)}
    one_app = len({log.app for log in logs}) == 1
    names = {}
    for number, group in members.items():
        given = [_stem(entries[at]) for at in group if entries[at] and not _APP_NAME.match(entries[at])]
        accounts = [account.name for at in group if (account := logs[at].account)]
        if len(members) > 1 and not given and not (accounts and one_app):
            raise UserError(
                f"{path}: holds several archives, and nothing tells whether they are one person's; "
                "if they are, give --me NAME, and if not, put each person's files in a folder named for them"
            )
        names[number] = min(given or accounts or [_UNNAMED])
    if len(set(names.values())) < len(names):
        raise UserError(f"{path}: two archives have the same name; put each in a folder named for its owner")
    return [names.get(number) for number in person]


def _stem(entry: str) -> str:
    return re.sub(r"\.(zip|js|json|xml|csv)$", "", entry, flags=re.IGNORECASE)
