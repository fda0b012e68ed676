"""A node's card, and the roster that the operator makes of the cards. Both are public."""

from functools import cached_property
from typing import Annotated, Self

from cryptography.hazmat.primitives.asymmetric import ec
from flwr.supercore.primitives.asymmetric import public_key_to_bytes
from pydantic import AfterValidator, Field, model_validator

from fedmoji.common.deployment.documents import Document
from fedmoji.common.roster import Card, Roster
from fedmoji.common.wire import Digest, Many

CARD_FILE = "card.json"
ROSTER_FILE = "roster.json"

MAX_ENROLLED = 10_000  # their roster stays below `transport.MAX_DOCUMENT`
LINK_CURVE = ec.SECP384R1()


def _on_curve(point: bytes) -> bytes:
    ec.EllipticCurvePublicKey.from_encoded_point(LINK_CURVE, point)
    return point


class NodeCard(Document):
    KIND = "card"
    ORIGIN = f"a node's owner has it as {CARD_FILE} in the node's folder, made by `fedmoji join`"

    signing: Digest
    sealing: Digest
    link: Annotated[bytes, AfterValidator(_on_curve)]  # with which Flower authenticates the node
    server: Digest  # the fingerprint of the invitation that it answers

    @model_validator(mode="after")
    def _usable(self) -> Self:
        _ = self.card
        return self

    @property
    def card(self) -> Card:
        return Card(signing=self.signing, sealing=self.sealing)

    @property
    def name(self) -> str:
        return self.signing.hex()[:8]

    @property
    def link_key(self) -> bytes:
        """As Flower sends it."""
        return public_key_to_bytes(ec.EllipticCurvePublicKey.from_encoded_point(LINK_CURVE, self.link))


class Enrolment(Document):
    KIND = "roster"
    ORIGIN = "the operator makes it with `fedmoji enrol`"

    cards: Annotated[Many[NodeCard], Field(max_length=MAX_ENROLLED)]

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        names, keys = {card.name for card in self.cards}, {card.link_key for card in self.cards}
        if not len(names) == len(keys) == len(self.roster):
            raise ValueError("two cards share a name or a key")
        return self

    @cached_property
    def roster(self) -> Roster:
        return Roster(card.card for card in self.cards)

    @property
    def summary(self) -> str:
        """What people compare with each other."""
        count = len(self.cards)
        return f"{count:,} node{'s' * (count != 1)}, fingerprint {spell(self.roster.fingerprint)}"


def spell(fingerprint: bytes) -> str:
    return fingerprint.hex("-", 4)
