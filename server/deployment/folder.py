"""A server's folder: its TLS key, its invitation, its helpers and its data nodes."""

import contextlib
import ssl
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from fedmoji.common.deployment.documents import FORMAT
from fedmoji.common.deployment.enrolment import ROSTER_FILE, Enrolment, NodeCard
from fedmoji.common.deployment.invitation import INVITATION_FILE, Invitation, checked_host, is_loopback
from fedmoji.common.deployment.private import new_folder, replace_file, require_private
from fedmoji.common.errors import UserError
from fedmoji.common.roster import MAX_HELPERS
from fedmoji.server.deployment.certificate import make_identity

MAX_ADMITTED = 50_000
_KEY_FILE = "tls.pem"
_NODES = "nodes"
_LOCK_FILE = "server.lock"
# PEM allows text before its first block.
_KEY_HEADING = f"fedmoji server key, format {FORMAT}\n"


@dataclass(frozen=True)
class ServerFolder:
    path: Path
    invitation: Invitation

    @classmethod
    @contextlib.contextmanager
    def create(cls, path: Path, host: str, port: int, trial: bool) -> Iterator["ServerFolder"]:
        """The folder stays only if the block succeeds."""
        try:
            host = checked_host(host.strip())
        except ValueError:
            raise UserError(
                f"`host={host}`: give the one name or IP address by which the nodes reach this machine, "
                "with no port or scheme. To listen everywhere, start the server with `bind=0.0.0.0`"
            ) from None
        if trial and not is_loopback(host):
            raise UserError(
                f"`host={host}`: `clients=` makes a trial, which works on loopback only, since whoever "
                "holds the nodes' keys can strip their masks. Leave out `clients=`, and let each node's "
                "owner run `fedmoji join`"
            )
        key, certificate = make_identity(host)
        invitation = Invitation(host=host, port=port, certificate=certificate, trial=trial)
        with new_folder(path, [_KEY_FILE, INVITATION_FILE, ROSTER_FILE, _LOCK_FILE, _NODES]):
            replace_file(path / _KEY_FILE, (_KEY_HEADING + key + certificate).encode(), 0o600)
            invitation.write(path / INVITATION_FILE)
            yield cls(path, invitation)

    @classmethod
    def open(cls, path: Path) -> "ServerFolder":
        try:
            require_private(path / _KEY_FILE)
        except OSError as error:
            raise UserError(
                f"{path}: not a server's folder that you can read ({_KEY_FILE}: {error.strerror}); give the "
                "DIR/server that `fedmoji init DIR` made"
            ) from None
        return cls(path, Invitation.read(path / INVITATION_FILE))

    @property
    def control(self) -> Path:
        """The socket of the running server."""
        return self.path / "control.sock"

    @property
    def status(self) -> Path:
        return self.path / "status.sock"

    def tls(self) -> ssl.SSLContext:
        file, context = self.path / _KEY_FILE, ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.minimum_version = ssl.TLSVersion.TLSv1_3
        context.num_tickets = 0  # nobody resumes a session
        with contextlib.suppress(OSError):
            if file.read_bytes().startswith(_KEY_HEADING.encode()):
                context.load_cert_chain(file)
                return context
        raise UserError(f"{file}: this is not a readable server key in format {FORMAT}; restore it from a copy")

    def enrolment(self) -> Enrolment:
        """The helpers."""
        stored = self._stored()
        if stored is None:
            raise UserError(
                f"{self.path}: no helper is enrolled; collect their cards and run `fedmoji enrol {self.path} CARD...`"
            )
        if not stored.fits:
            raise UserError(
                f"{self.path}: its roster has {len(stored.cards):,} nodes, more than can be helpers. They stay as data "
                f"nodes: `fedmoji admit` lists them. Name 1 to {MAX_HELPERS} with `fedmoji enrol` and `helper=NODE`"
            )
        return stored

    def admitted(self) -> list[NodeCard]:
        """The nodes that host data, and are no helpers."""
        stored, cards = self._stored(), set(map(NodeCard.read, self.data_nodes.glob("*.json")))
        if stored:
            cards = cards - set(stored.cards) if stored.fits else cards | set(stored.cards)
        return sorted(cards, key=lambda card: card.signing)

    def enrol(self, files: Sequence[Path], remove: Sequence[str] = (), promote: Sequence[str] = ()) -> Enrolment:
        """Makes helpers of the cards in `files` and of the data nodes in `promote`, and takes off those in `remove`."""
        way_out = "to change the helpers, stop it first. A data node needs no restart: `fedmoji admit` lets it in"
        with self.locked(way_out):
            stored, admitted = self._stored(), self.admitted()
            helpers = list(stored.cards) if stored and stored.fits else []
            gone = _named(helpers, remove, "remove", f"`fedmoji enrol {self.path}`")
            cards = {*helpers, *_named(admitted, promote, "helper", f"`fedmoji admit {self.path}`")} - set(gone)
            cards |= set(self._read(files, [*cards, *admitted]))
            if not cards:
                raise UserError(f"{self.path}: that would leave no helper on the roster; enrol another as well")
            enrolment = Enrolment.of(cards)
            self._keep(admitted if stored and not stored.fits else [])
            enrolment.write(self.path / ROSTER_FILE)
            self._drop([*gone, *cards])
            return enrolment

    def admit(self, files: Sequence[Path], remove: Sequence[str] = ()) -> list[NodeCard]:
        """A running server sees the change at the node's next call."""
        admitted, helpers = self.admitted(), self.enrolment().cards if self._stored() else ()
        gone, new = (
            _named(admitted, remove, "remove", f"`fedmoji admit {self.path}`"),
            self._read(files, [*admitted, *helpers]),
        )
        if len({*admitted, *new}) > MAX_ADMITTED:
            raise UserError(f"{self.path}: a server takes {MAX_ADMITTED:,} data nodes; put more phones on each")
        self._keep([card for card in new if card not in helpers])
        self._drop(gone)
        return self.admitted()

    @property
    def data_nodes(self) -> Path:
        return self.path / _NODES

    def _stored(self) -> Enrolment | None:
        return Enrolment.read(self.path / ROSTER_FILE) if (self.path / ROSTER_FILE).exists() else None

    def _read(self, files: Sequence[Path], known: Sequence[NodeCard]) -> list[NodeCard]:
        owners, cards = {mark: card for card in known for mark in card.marks}, list(map(NodeCard.read, files))
        for file, card in zip(files, cards, strict=True):
            if card.server != self.invitation.fingerprint:
                raise UserError(
                    f"{file}: this card answers another server's invitation; send its owner "
                    f"{self.path / INVITATION_FILE} to join with"
                )
            for mark in card.marks:
                if (owner := owners.setdefault(mark, card)) != card:
                    raise UserError(
                        f"{file}: it shares a key with node {owner.name} and is not the same card; "
                        "ask its owner to run `fedmoji join` afresh"
                    )
        return cards

    def _keep(self, cards: Sequence[NodeCard]) -> None:
        for card in cards:
            card.write(self.data_nodes / f"{card.node:014x}.json")

    def _drop(self, cards: Sequence[NodeCard]) -> None:
        for card in cards:
            (self.data_nodes / f"{card.node:014x}.json").unlink(missing_ok=True)

    @contextlib.contextmanager
    def locked(self, way_out: str) -> Iterator[None]:
        """Held by the running server, so the roster that it serves is the one in the folder."""
        try:
            held = FileLock(self.path / _LOCK_FILE, blocking=False).acquire()
        except Timeout:
            raise UserError(f"{self.path}: its server is running; {way_out}") from None
        except OSError as error:
            raise UserError(f"{self.path}: cannot write in it ({error.strerror}); check its owner") from None
        with held:
            yield


def _named(cards: Sequence[NodeCard], names: Sequence[str], argument: str, listing: str) -> list[NodeCard]:
    found = []
    for name in names:
        start = name.strip().lower()
        fitting = [card for card in cards if len(start) >= 8 and card.signing.hex().startswith(start)]
        if len(fitting) != 1:
            way_out = "give more digits of `signing` in its card" if fitting else f"no such node; {listing} lists them"
            raise UserError(f"`{argument}={name}`: {way_out}")
        found += fitting
    return found
