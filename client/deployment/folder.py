"""A node's folder: its keys, its ledger, the invitation, and the helpers that its owner vouched for."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from pydantic import Field

from fedmoji.client import ledger
from fedmoji.client.keys import NodeKeys
from fedmoji.common.deployment.documents import Document
from fedmoji.common.deployment.enrolment import CARD_FILE, LINK_CURVE, ROSTER_FILE, Enrolment, NodeCard
from fedmoji.common.deployment.invitation import INVITATION_FILE, Invitation, is_loopback
from fedmoji.common.deployment.private import new_folder, require_private
from fedmoji.common.errors import UserError
from fedmoji.common.privacy.stream import derive

_KEY_FILE = "key.json"
_HELPERS_FILE = "helpers.json"
_RUNNING_FILE = "running"


class _Key(Document):
    KIND = "node key"
    ORIGIN = "give the folder that `fedmoji join` made"

    secret: Annotated[bytes, Field(min_length=32, max_length=32, repr=False)]


@dataclass(frozen=True)
class NodeFolder:
    path: Path
    invitation: Invitation
    keys: NodeKeys

    @classmethod
    @contextlib.contextmanager
    def create(cls, path: Path, invitation: Invitation, who: str = "") -> Iterator["NodeFolder"]:
        """The folder stays only if the block succeeds."""
        node = cls(path, invitation, NodeKeys.generate())
        with new_folder(path, [_KEY_FILE, INVITATION_FILE, CARD_FILE, _HELPERS_FILE, ledger.FILE_NAME]):
            _Key(secret=node.keys.secret).write(path / _KEY_FILE, 0o600)
            invitation.write(path / INVITATION_FILE)
            node.card.model_copy(update={"who": who}).write(node.card_file)
            ledger.Ledger.create(node.ledger_file)
            yield node

    @classmethod
    def open(cls, path: Path) -> "NodeFolder":
        keys = NodeKeys(_Key.read(path / _KEY_FILE).secret)
        require_private(path / _KEY_FILE)
        return cls(path, Invitation.read(path / INVITATION_FILE), keys)

    @property
    def card_file(self) -> Path:
        return self.path / CARD_FILE

    @property
    def ledger_file(self) -> Path:
        return self.path / ledger.FILE_NAME

    @property
    def link_key(self) -> ec.EllipticCurvePrivateKey:
        return ec.derive_private_key(int.from_bytes(derive(self.keys.secret, b"link")), LINK_CURVE)

    @property
    def card(self) -> NodeCard:
        return NodeCard(
            signing=self.keys.card.signing,
            sealing=self.keys.card.sealing,
            link=self.link_key.public_key().public_bytes(Encoding.X962, PublicFormat.CompressedPoint),
            server=self.invitation.fingerprint,
        )

    @property
    def running(self) -> Path:
        """It is there from the first connection until the owner stops the node."""
        return self.path / _RUNNING_FILE

    def vouched(self) -> Enrolment | None:
        """The helpers whose fingerprint the owner has given. A roster that format 1 pinned was the server's word,
        but for that of a trial on this machine."""
        if (self.path / _HELPERS_FILE).exists():
            return Enrolment.read(self.path / _HELPERS_FILE)
        if self.invitation.trial and is_loopback(self.invitation.host) and (self.path / ROSTER_FILE).exists():
            pinned = Enrolment.read(self.path / ROSTER_FILE)
            return pinned if pinned.fits else None
        return None

    def among(self, cards: Path) -> Enrolment:
        """This node, and those whose cards are in that folder."""
        if not cards.is_dir():
            raise UserError(f"`cards={cards}`: give the folder with the other helpers' cards")
        return Enrolment.of(map(NodeCard.read, [self.card_file, *sorted(cards.glob("*.json"))]))

    def vouch(self, helpers: Enrolment) -> None:
        helpers.write(self.path / _HELPERS_FILE)

    def helpers(self, offered: Enrolment, fingerprint: bytes | None) -> Enrolment | None:
        """The server's roster, if it is the one that the owner gives now or gave before, and never on trust."""
        vouched = self.vouched()
        if fingerprint is None and vouched is None:
            return None
        matches = offered.fits and offered.roster.fingerprint == (
            fingerprint or (vouched and vouched.roster.fingerprint)
        )
        if not matches and fingerprint:
            raise UserError(
                f"{self.invitation.address}: the server's helpers are not those of `roster=`; do not take part until "
                "the operator and the helpers agree on one fingerprint"
            )
        if not matches:
            raise UserError(
                f"{self.path}: the server's helpers have changed. Invented helpers could take the noise away, so get "
                "the new fingerprint from the helpers themselves, and give it with `roster=FINGERPRINT`"
            )
        if offered != vouched:
            self.vouch(offered)
        return offered


def parse_fingerprint(typed: str) -> bytes:
    digits = re.sub(r"[\s:-]", "", typed)
    if not re.fullmatch(r"[0-9a-fA-F]{64}", digits):
        raise UserError("`roster=`: give the whole fingerprint, 64 hexadecimal digits, as the helpers publish it")
    return bytes.fromhex(digits)
