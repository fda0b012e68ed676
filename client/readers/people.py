"""Decides which person each author is. A phone is one person: never two, and never half of one."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from unicodedata import normalize

from fedmoji.client.readers.log import OWNER, Kind, Log
from fedmoji.client.readers.names import is_me, listed
from fedmoji.client.readers.overlap import link_transcripts
from fedmoji.client.readers.owners import UNNAMED, owners_of, stem
from fedmoji.common.errors import UserError


class WhoAreYou(UserError):
    """It takes `me=`, which may be one of these `people`."""

    def __init__(self, message: str, people: Sequence[str]) -> None:
        super().__init__(message)
        self.people = people


def identify(path: str, logs: Sequence[Log], me: str | None, own_only: bool, is_file: bool) -> list[str]:
    """Sets the `people` of each log, and returns notes on what was assumed about them."""
    # Table ids stay as typed. An app's own ids tell namesakes apart, and outlast a change of name.
    shown = {author: name for log in logs if log.kind is Kind.CHAT for author, name in log.shown.items()}
    bearers = Counter(shown.values())
    names = {author: name if bearers[name] == 1 else f"{name} ({author})" for author, name in shown.items()}
    names |= link_transcripts(logs)
    owners = owners_of(is_file, [log for log in logs if log.kind is Kind.ARCHIVE])
    for log in logs:
        known = names if log.kind is Kind.CHAT else {OWNER: (owners or {}).get(log, UNNAMED)}
        log.people = {author: known.get(author, author) for author in log.authors if author not in log.nobodies}
    twins = _twins(logs)
    if me is not None:
        notes = list(_only(me.strip(), path, logs))
        mine = {author for log in logs for author in log.people}
        if unread := [name for names in twins if names & mine for name in sorted(names - mine)]:
            notes.append(f"Not read, though spelled much like you: {listed(unread)}. To add a name: `me='A|B'`.")
        return notes
    if owners is None:
        raise UserError(
            f"{path}: holds several archives, and nothing tells whether they are one person's; "
            "if they are, give `me=NAME`, and if not, put each person's files in a folder named for them"
        )
    notes = list(_everyone(path, logs, own_only))
    if twins:
        alike = listed(name for names in twins for name in sorted(names))
        notes.append(f"These differ only in case, width or a full stop, and count as different people: {alike}.")
    return notes


def _twins(logs: Sequence[Log]) -> list[set[str]]:
    """Names that may be one person's, typed in two ways. Joining them could put two people on one phone."""
    first: dict[str, str] = {}
    twins: dict[str, set[str]] = {}
    for author in {author for log in logs for author in log.people}:
        if first.setdefault(bare := normalize("NFKC", author).casefold().rstrip("."), author) != author:
            twins.setdefault(bare, {first[bare]}).add(author)
    return [twins[bare] for bare in sorted(twins)]


def _everyone(path: str, logs: Sequence[Log], own_only: bool) -> Iterator[str]:
    ids, chatters, owners = (
        sorted({p for log in logs if log.kind is kind for p in log.people.values()}) for kind in Kind
    )
    if own_only and len(chatters) > 1:
        raise WhoAreYou(
            f"{path}: several people write here ({listed(chatters)}); say who you are with `me=NAME`", chatters
        )
    if own_only and len(owners) > 1:
        raise WhoAreYou(f"{path}: holds several archives ({listed(owners)}); say who you are with `me=NAME`", owners)
    if chatters and owners:
        raise WhoAreYou(
            f"{path}: holds chats and also a personal archive, whose owner would count as a second person; "
            f"say who that is with `me=NAME` (the chats have {listed(chatters)})",
            chatters,
        )
    if ids and (others := sorted({*chatters, *owners}.difference(ids))):
        raise UserError(
            f"{path}: holds a table and also exports by {listed(others)}, who may be in the table under another id "
            "and would count twice; give only the tables or only the exports, or read one person with `me=NAME`"
        )
    if own_only and chatters:
        way_out = "if it is you, give that name with `me=NAME`"
        raise WhoAreYou(
            f"{path}: only {listed(chatters)} writes here, who may be the other person; {way_out}", chatters
        )

    if len(chatters) > 1 and sum(log.kind is Kind.CHAT for log in logs) > 1:
        yield (
            "Each name in the chats is taken as one person. Someone who has two names in them counts as two, "
            "and is then protected less than ε says."
        )
    if len({log.root for log in logs if log.kind is Kind.ARCHIVE and log.people}) > 1:
        way_out = "If that is wrong, give a folder that has one folder for each person."
        yield f"The archives are taken to belong to: {listed(owners)}. {way_out}"


def _only(me: str, path: str, logs: Sequence[Log]) -> Iterator[str]:
    mine = _matching(me, path, [log for log in logs if log.kind is not Kind.ARCHIVE])
    user = min(mine) if len(mine) == 1 else me.split("|")[0].strip() or UNNAMED
    # An archive does not name its author, so it is mine, unless it lies beside one that bears my name.
    archives = {log for log in logs if log.kind is Kind.ARCHIVE and log.people}
    named = {log for log in archives if is_me(me, [log.people[OWNER], *map(stem, log.root)])}
    if not named and len(owners := sorted({log.people[OWNER] for log in archives})) > 1:
        way_out = "give yours, or several of yours as `me='A|B'`"
        raise UserError(f"{path}: holds the archives of {listed(owners)}, and `me=` matches none; {way_out}")
    if not named and len(roots := sorted({"/".join(log.root) or "." for log in archives})) > 1:
        yield f"These archives are all taken as yours: {listed(roots)}."
    for log in logs:
        if log in archives:
            log.people = {OWNER: user} if log in (named or archives) else {}
        else:
            log.people = {author: user for author, person in log.people.items() if person in mine}
    if without := [log.name.removeprefix(f"{path}/") for log in logs if len(log) and not log.people]:
        yield f"`me=` matches no one in {listed(without)}. If you have another name there, give both: `me='A|B'`."


def _matching(me: str, path: str, logs: Sequence[Log]) -> set[str]:
    known_as: dict[str, set[str]] = defaultdict(set)
    for log in logs:
        for author, person in log.people.items():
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
