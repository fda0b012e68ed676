"""A node's card, and the roster of the helpers' cards. Both are public."""

from collections.abc import Iterable
from functools import cached_property
from typing import Annotated, Self

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from pydantic import AfterValidator, Field, model_validator

from fedmoji.common.deployment.documents import Document
from fedmoji.common.errors import UserError
from fedmoji.common.roster import MAX_HELPERS, Card, Roster
from fedmoji.common.wire import Digest, Many

CARD_FILE = "card.json"
ROSTER_FILE = "roster.json"

_MOST_CARDS = 10_000  # in a roster of format 1, which held every node
MAX_WHO = 200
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
    who: Annotated[str, Field(max_length=MAX_WHO)] = ""  # runs it, in their own words. No fingerprint covers this

    @model_validator(mode="after")
    def _usable(self) -> Self:
        _ = self.card
        return self

    @property
    def card(self) -> Card:
        return Card(signing=self.signing, sealing=self.sealing)

    @property
    def name(self) -> str:
        return name_of(self.node)

    @property
    def node(self) -> int:
        """Its id in Flower."""
        return int.from_bytes(self.signing[:7])

    @property
    def marks(self) -> tuple[int | bytes, ...]:
        """What no two nodes may share."""
        return self.node, self.sealing, self.link

    @property
    def link_key(self) -> bytes:
        """As Flower sends it."""
        key = ec.EllipticCurvePublicKey.from_encoded_point(LINK_CURVE, self.link)
        return key.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)


class Enrolment(Document):
    KIND = "roster"
    ORIGIN = "the operator makes it with `fedmoji enrol`"

    cards: Annotated[Many[NodeCard], Field(max_length=_MOST_CARDS)]

    @classmethod
    def of(cls, cards: Iterable[NodeCard]) -> Self:
        distinct = sorted(set(cards), key=lambda card: card.signing)
        if len(distinct) > MAX_HELPERS:
            raise UserError(
                f"a roster has at most {MAX_HELPERS} helpers, not {len(distinct):,}. A few reliable ones are best: "
                "enrol those, and let the other nodes in with `fedmoji admit`"
            )
        try:
            return cls(cards=tuple(distinct))
        except ValueError:
            raise UserError("two of these cards share a key; ask their owners to run `fedmoji join` afresh") from None

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        marks = [mark for card in self.cards for mark in card.marks]
        if not marks or len(set(marks)) < len(marks):
            raise ValueError("there is no card, or two share a key")
        return self

    @property
    def fits(self) -> bool:
        """Whether these can be helpers. A roster of format 1 may have been far larger."""
        return len(self.cards) <= MAX_HELPERS

    @cached_property
    def roster(self) -> Roster:
        return Roster(card.card for card in self.cards)

    @property
    def summary(self) -> str:
        """What people compare with each other."""
        count = len(self.cards)
        return f"{count:,} helper{'s' * (count != 1)}, fingerprint {spell(self.roster.fingerprint)}"


def name_of(node: int) -> str:
    return f"{node:014x}"[:8]


def spell(fingerprint: bytes) -> str:
    return fingerprint.hex("-", 4)
