"""Decides which person each author is. A phone is one person: never two, and never half of one."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from fedmoji.client.readers.log import OWNER, Kind, Log
from fedmoji.client.readers.names import is_me, listed
from fedmoji.client.readers.overlap import linked, other_names
from fedmoji.client.readers.owners import UNNAMED, owners_of, stem
from fedmoji.common.errors import UserError

# For each log, the person that each of its authors is. Authors who are left out are not read.
People = list[dict[str, str]]


def identify(
    path: Path, logs: Sequence[Log], same_chats: Sequence[tuple[int, int]], me: str | None, own_only: bool
) -> tuple[People, list[str]]:
    """The people, and notes on what was assumed about them."""
    people = _authors(logs, same_chats)
    archives = [at for at, log in enumerate(logs) if log.kind is Kind.ARCHIVE]
    owners = owners_of(path, [logs[at] for at in archives]) if archives else []
    for at, owner in zip(archives, owners or [UNNAMED] * len(archives), strict=True):
        people[at] = {OWNER: owner} if logs[at].authors else {}
    if me is not None:
        return _only(me.strip(), path, logs, people)
    if owners is None:
        raise UserError(
            f"{path}: holds several archives, and nothing tells whether they are one person's; "
            "if they are, give `me=NAME`, and if not, put each person's files in a folder named for them"
        )
    _check_unselected(path, logs, people, own_only)
    return people, _assumptions(logs, people)


def _names(kind: Kind, logs: Sequence[Log], people: People) -> list[str]:
    return sorted(
        {name for log, found in zip(logs, people, strict=True) if log.kind is kind for name in found.values()}
    )


def _check_unselected(path: Path, logs: Sequence[Log], people: People, own_only: bool) -> None:
    chatters, owners = _names(Kind.CHAT, logs, people), _names(Kind.ARCHIVE, logs, people)
    if own_only and len(chatters) > 1:
        raise UserError(f"{path}: several people write here ({listed(chatters)}); say who you are with `me=NAME`")
    if own_only and len(owners) > 1:
        raise UserError(f"{path}: holds several archives ({listed(owners)}); say who you are with `me=NAME`")
    if chatters and owners:
        raise UserError(
            f"{path}: holds chats and also a personal archive, whose owner would count as a second person; "
            f"say who that is with `me=NAME` (the chats have {listed(chatters)})"
        )
    ids = _names(Kind.TABLE, logs, people)
    if ids and (others := sorted({*chatters, *owners}.difference(ids))):
        raise UserError(
            f"{path}: holds a table and also exports by {listed(others)}, who may be in the table under another id "
            "and would count twice; give only the tables or only the exports, or read one person with `me=NAME`"
        )
    if own_only and chatters:
        raise UserError(
            f"{path}: only {listed(chatters)} writes here, who may be the other person; "
            "if it is you, give that name with `me=NAME`"
        )


def _assumptions(logs: Sequence[Log], people: People) -> list[str]:
    notes = []
    if len(_names(Kind.CHAT, logs, people)) > 1 and sum(log.kind is Kind.CHAT for log in logs) > 1:
        notes.append(
            "Each name in the chats is taken as one person. Someone who has two names in them counts as two, "
            "and is then protected less than ε says."
        )
    if len({log.root for log in logs if log.kind is Kind.ARCHIVE and log.authors}) > 1:
        notes.append(
            f"The archives are taken to belong to: {listed(_names(Kind.ARCHIVE, logs, people))}. "
            "If that is wrong, give a folder that has one folder for each person."
        )
    ids = _names(Kind.TABLE, logs, people)
    spellings = Counter(user.casefold() for user in ids)
    if twins := [user for user in ids if spellings[user.casefold()] > 1]:
        notes.append(f"These ids differ only in case, and count as different people: {listed(twins)}.")
    return notes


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
        {
            author: names.get(author, author) if log.kind is Kind.CHAT else author
            for author in log.authors
            if author not in log.nobodies
        }
        for log in logs
    ]


def _only(me: str, path: Path, logs: Sequence[Log], people: People) -> tuple[People, list[str]]:
    mine = _matching(me, path, logs, people)
    user = min(mine) if len(mine) == 1 else me.split("|")[0].strip() or UNNAMED
    # An archive does not name its author, so it is mine, unless it lies beside one that bears my name.
    archives = {at: log for at, log in enumerate(logs) if log.kind is Kind.ARCHIVE and log.authors}
    named = {at for at, log in archives.items() if is_me(me, [people[at][OWNER], *map(stem, log.root)])}
    if not named and len(owners := sorted({people[at][OWNER] for at in archives})) > 1:
        raise UserError(
            f"{path}: holds the archives of {listed(owners)}, and `me=` matches none; "
            "give yours, or several of yours as `me='A|B'`"
        )
    chosen = [{author: user for author, person in found.items() if person in mine} for found in people]
    for at in archives:
        chosen[at] = {OWNER: user} if at in (named or archives) else {}
    notes = []
    if not named and len(roots := sorted({"/".join(log.root) or "." for log in archives.values()})) > 1:
        notes.append(f"These archives are all taken as yours: {listed(roots)}.")
    if without := [log.name for log, found in zip(logs, chosen, strict=True) if len(log) and not found]:
        names = listed(name.removeprefix(f"{path}/") for name in without)
        notes.append(f"`me=` matches no one in {names}. If you have another name there, give both: `me='A|B'`.")
    return chosen, notes


def _matching(me: str, path: Path, logs: Sequence[Log], people: People) -> set[str]:
    known_as: dict[str, set[str]] = defaultdict(set)
    for log, found in zip(logs, people, strict=True):
        if log.kind is not Kind.ARCHIVE:
            for author, person in found.items():
                known_as[person] |= {person, author, log.shown.get(author, author)}

    mine: set[str] = set()
    for name in [me] if me in known_as else map(str.strip, me.split("|")):
        matches = [name] if name in known_as else [p for p in known_as if is_me(name, known_as[p])]
        if len(matches) > 1:
            raise UserError(f"{path}: `me=` matches several people ({listed(matches)}); give one of these in full")
        mine.update(matches)
    if known_as and not mine:
        raise UserError(f"{path}: `me=` matches no one; give one of these names: {listed(sorted(known_as))}")
    return mine
