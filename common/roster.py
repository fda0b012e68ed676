"""Who is enrolled. Each node pins the roster, and believes no key that is not on it."""

import hashlib
from collections.abc import Iterable
from functools import cached_property
from typing import Annotated

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from pydantic import AfterValidator

from fedmoji.common.privacy.graph import Graph, graph_of
from fedmoji.common.privacy.masks import usable_key
from fedmoji.common.wire import Digest, Wire

MAX_NODES = 1_000_000


class Card(Wire):
    """The public halves of a node's keys."""

    signing: Digest  # Ed25519
    sealing: Annotated[Digest, AfterValidator(usable_key)]  # X25519


class Roster:
    """A member is a position in the sorted cards, so the order of enrolment does not matter."""

    def __init__(self, cards: Iterable[Card]) -> None:
        self.cards = tuple(sorted(cards, key=lambda card: card.signing))
        if not 1 <= len(self.cards) <= MAX_NODES:
            raise ValueError(f"a roster has 1 to {MAX_NODES:,} nodes")
        if len({key for card in self.cards for key in (card.signing, card.sealing)}) < 2 * len(self.cards):
            raise ValueError("a key stands twice on the roster")

    def __len__(self) -> int:
        return len(self.cards)

    @cached_property
    def fingerprint(self) -> bytes:
        return hashlib.sha256(b"".join(card.signing + card.sealing for card in self.cards)).digest()

    @property
    def graph(self) -> Graph:
        return graph_of(len(self), self.fingerprint)

    @cached_property
    def members(self) -> dict[Card, int]:
        return {card: member for member, card in enumerate(self.cards)}

    def signed(self, member: int, statement: bytes, signature: bytes) -> bool:
        try:
            Ed25519PublicKey.from_public_bytes(self.cards[member].signing).verify(signature, statement)
        except (InvalidSignature, IndexError):
            return False
        return True
