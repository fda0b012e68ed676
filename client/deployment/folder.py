"""A node's folder: its keys, its ledger, the invitation, and the roster that it has pinned."""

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
from fedmoji.common.deployment.invitation import INVITATION_FILE, Invitation
from fedmoji.common.deployment.private import new_folder, require_private
from fedmoji.common.errors import UserError
from fedmoji.common.privacy.stream import derive

_KEY_FILE = "key.json"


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
    def create(cls, path: Path, invitation: Invitation) -> Iterator["NodeFolder"]:
        """The folder stays only if the block succeeds."""
        node = cls(path, invitation, NodeKeys.generate())
        with new_folder(path, [_KEY_FILE, INVITATION_FILE, CARD_FILE, ROSTER_FILE, ledger.FILE_NAME]):
            _Key(secret=node.keys.secret).write(path / _KEY_FILE, 0o600)
            invitation.write(path / INVITATION_FILE)
            node.card.write(node.card_file)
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

    def pinned(self) -> Enrolment | None:
        file = self.path / ROSTER_FILE
        return Enrolment.read(file) if file.exists() else None

    def pin(self, offered: Enrolment, vouched: bytes | None = None) -> None:
        """Takes the first roster, and after that only one whose fingerprint the owner has `vouched` for."""
        address, pinned, fingerprint = self.invitation.address, self.pinned(), offered.roster.fingerprint
        if self.keys.card not in offered.roster.members:
            raise UserError(
                f"{address}: the server's roster does not hold this node's card; send {self.card_file} "
                "to the operator again"
            )
        if vouched not in (None, fingerprint):
            raise UserError(
                f"{address}: the server's roster ({offered.summary}) is not the one given with `roster=`; "
                "do not take part until the operator and the other members agree on one"
            )
        if pinned and pinned.roster.fingerprint == fingerprint:
            return
        if pinned and not vouched:
            raise UserError(
                f"{self.path}: the server's roster has changed. Pinned here: {pinned.summary}. Now offered: "
                f"{offered.summary}. Invented nodes would take the noise away from yours, so check the new "
                "fingerprint with the other members, and accept it with `roster=FINGERPRINT`"
            )
        offered.write(self.path / ROSTER_FILE)


def parse_fingerprint(typed: str) -> bytes:
    digits = re.sub(r"[\s:-]", "", typed)
    if not re.fullmatch(r"[0-9a-fA-F]{64}", digits):
        raise UserError("`roster=`: give the whole fingerprint, 64 hexadecimal digits, as `fedmoji enrol` prints it")
    return bytes.fromhex(digits)
