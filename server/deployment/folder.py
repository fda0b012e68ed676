"""A server's folder: its TLS key, its invitation and its roster."""

import contextlib
import ssl
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from fedmoji.common.deployment.documents import FORMAT
from fedmoji.common.deployment.enrolment import MAX_ENROLLED, ROSTER_FILE, Enrolment, NodeCard
from fedmoji.common.deployment.invitation import INVITATION_FILE, Invitation, checked_host, is_loopback
from fedmoji.common.deployment.private import new_folder, replace_file, require_private
from fedmoji.common.errors import UserError
from fedmoji.server.deployment.certificate import make_identity

_KEY_FILE = "tls.pem"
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
        with new_folder(path, [_KEY_FILE, INVITATION_FILE, ROSTER_FILE, _LOCK_FILE]):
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

    def tls(self) -> ssl.SSLContext:
        file, context = self.path / _KEY_FILE, ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.minimum_version = ssl.TLSVersion.TLSv1_3
        with contextlib.suppress(OSError):
            if file.read_bytes().startswith(_KEY_HEADING.encode()):
                context.load_cert_chain(file)
                return context
        raise UserError(f"{file}: this is not a readable server key in format {FORMAT}; restore it from a copy")

    def enrolment(self) -> Enrolment:
        if not (self.path / ROSTER_FILE).exists():
            raise UserError(
                f"{self.path}: no node is enrolled; collect their cards and run `fedmoji enrol {self.path} CARD...`"
            )
        return Enrolment.read(self.path / ROSTER_FILE)

    def enrol(self, files: Sequence[Path], remove: Sequence[str] = ()) -> Enrolment:
        """Adds the cards in `files` to the roster, and takes off the nodes named in `remove`."""
        with self.locked("stop it, change the roster, and start it again"):
            cards = list(self.enrolment().cards) if (self.path / ROSTER_FILE).exists() else []
            for name in dict.fromkeys(name.strip().lower() for name in remove):
                if name not in (card.name for card in cards):
                    raise UserError(f"`remove={name}`: no such node; `fedmoji enrol {self.path}` lists them")
                cards = [card for card in cards if card.name != name]
            owners = {mark: card for card in cards for mark in _marks(card)}
            for file in files:
                card = NodeCard.read(file)
                if card.server != self.invitation.fingerprint:
                    raise UserError(
                        f"{file}: this card answers another server's invitation; send its owner "
                        f"{self.path / INVITATION_FILE} to join with"
                    )
                for mark in _marks(card):
                    if (owner := owners.setdefault(mark, card)) != card:
                        raise UserError(
                            f"{file}: it shares a key with node {owner.name} and is not the same card; "
                            "ask its owner to run `fedmoji join` afresh"
                        )
            cards = sorted(set(owners.values()), key=lambda card: card.signing)
            if not cards:
                raise UserError(f"{self.path}: that would leave no node on the roster; enrol another as well")
            if len(cards) > MAX_ENROLLED:
                raise UserError(f"{self.path}: a server takes {MAX_ENROLLED:,} nodes; put more phones on each")
            enrolment = Enrolment(cards=tuple(cards))
            enrolment.write(self.path / ROSTER_FILE)
            return enrolment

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


def _marks(card: NodeCard) -> tuple[str | bytes, ...]:
    """What no two nodes may share."""
    return card.name, card.signing, card.sealing, card.link_key
