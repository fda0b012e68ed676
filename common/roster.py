"""The helpers. A node believes no key that is not on the roster whose fingerprint its owner gave it."""

import hashlib
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Annotated

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from pydantic import AfterValidator

from fedmoji.common.privacy.masks import usable_key
from fedmoji.common.wire import Digest, Wire

MAX_HELPERS = 64


class Card(Wire):
    """The public halves of a node's keys."""

    signing: Digest  # Ed25519
    sealing: Annotated[Digest, AfterValidator(usable_key)]  # X25519; part of a fingerprint, and of nothing else


def quorum(helpers: int) -> int:
    """The fewest that a release may have: 80% of the roster, rounded up."""
    return -(-4 * helpers // 5)


class Roster:
    """A member is a position in the sorted cards, so the order of enrolment does not matter."""

    def __init__(self, cards: Iterable[Card]) -> None:
        self.cards = tuple(sorted(cards, key=lambda card: card.signing))
        if not 1 <= len(self.cards) <= MAX_HELPERS:
            raise ValueError(f"a roster has 1 to {MAX_HELPERS} helpers")
        if len({key for card in self.cards for key in (card.signing, card.sealing)}) < 2 * len(self.cards):
            raise ValueError("a key stands twice on the roster")

    def __len__(self) -> int:
        return len(self.cards)

    @property
    def quorum(self) -> int:
        return quorum(len(self))

    @cached_property
    def fingerprint(self) -> bytes:
        return hashlib.sha256(b"".join(card.signing + card.sealing for card in self.cards)).digest()

    @cached_property
    def members(self) -> dict[Card, int]:
        return {card: member for member, card in enumerate(self.cards)}

    def signed(self, member: int, statement: bytes, signature: bytes) -> bool:
        return member < len(self) and _verifies(self.cards[member].signing, statement, signature)


@lru_cache(maxsize=MAX_HELPERS)  # in a simulation, every node checks the same signatures
def _verifies(public: bytes, statement: bytes, signature: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(public).verify(signature, statement)
    except InvalidSignature:
        return False
    return True
