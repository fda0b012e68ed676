"""A node's own long-term keys. Only their public halves, the card, ever leave it."""

import os
from dataclasses import dataclass, field
from functools import cached_property

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from fedmoji.common.privacy.stream import derive
from fedmoji.common.roster import Card


@dataclass(frozen=True)
class NodeKeys:
    secret: bytes = field(repr=False)  # 32 bytes

    @classmethod
    def generate(cls) -> "NodeKeys":
        return cls(os.urandom(32))

    @cached_property
    def card(self) -> Card:
        return Card(
            signing=self._signing.public_key().public_bytes_raw(),
            sealing=self._sealing.public_key().public_bytes_raw(),
        )

    def sign(self, statement: bytes) -> bytes:
        return self._signing.sign(statement)

    @cached_property
    def _signing(self) -> Ed25519PrivateKey:
        return Ed25519PrivateKey.from_private_bytes(derive(self.secret, b"signing"))

    @cached_property
    def _sealing(self) -> X25519PrivateKey:
        return X25519PrivateKey.from_private_bytes(derive(self.secret, b"sealing"))
