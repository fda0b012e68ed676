"""What the server and a node say to each other. After a greeting, each release is four exchanges:

    Open    -> Offer       fresh mask keys, signed, and sealed shares of their seeds
    Collect -> Masked      the node's noisy sum under its masks
    Confirm -> Confirmed   its signature on the one list of who is in the sum
    Unmask  -> Unmasking   for each neighbour, a share of one seed or the other

A node may answer any of them with `Refused`.
"""

import enum
import hashlib
from collections.abc import Sequence
from importlib.metadata import version
from typing import Annotated

import msgpack
from pydantic import AfterValidator, Field

from fedmoji.common.plan import Plan, Request
from fedmoji.common.privacy.masks import SEED_BYTES, usable_key
from fedmoji.common.roster import MAX_NODES
from fedmoji.common.wire import Digest, Many, Wire, ascending

VERSION = version("fedmoji")
MAX_BYTES = 2**27

# Where a Flower message carries its body.
MESSAGE_TYPE, RECORD, FIELD = "query", "fedmoji", "body"


Member = Annotated[int, Field(ge=0, lt=MAX_NODES)]
Members = Annotated[Many[Member], AfterValidator(ascending)]
Signature = Annotated[bytes, Field(min_length=64, max_length=64)]
Seed = Annotated[bytes, Field(min_length=SEED_BYTES, max_length=SEED_BYTES)]
Sealed = Annotated[bytes, Field(min_length=60, max_length=60)]  # a nonce, two shares and a tag


class Reason(enum.StrEnum):
    """Why a node refused. It depends on the request and the ledger, never on a phone's data."""

    VERSION = "version"
    VOCABULARY = "vocabulary"
    MALFORMED = "malformed"
    ROSTER = "roster"
    NOT_PRIVATE = "not private"
    NOT_LOCAL = "not local"
    CODE = "code"
    BUDGET = "budget"
    OVERSPENT = "overspent"
    REPLAY = "replay"
    OUT_OF_TURN = "out of turn"
    SIGNATURE = "signature"
    TOO_FEW = "too few"
    LEDGER = "ledger"
    INTERNAL = "internal"


class Refusal(Exception):
    def __init__(self, reason: Reason) -> None:
        self.reason = reason


class Refused(Wire):
    reason: Reason


class Hello(Wire):
    """Would the node take part? It reads no data and charges nothing."""

    plan: Plan
    challenge: Digest


class Welcome(Wire):
    member: Member
    signature: Signature


class Open(Wire):
    request: Request


class MaskKey(Wire):
    public: Annotated[Digest, AfterValidator(usable_key)]
    commitment: Digest  # to the seed of the self mask
    signature: Signature


class Offer(Wire):
    key: MaskKey
    shares: Many[Sealed]  # one for each neighbour, in the graph's order


class Collect(Wire):
    context: Digest
    offered: Members
    offers: Many[tuple[MaskKey, Sealed]]  # of the neighbours that offered, in the graph's order


class Masked(Wire):
    vector: bytes
    receipt: Signature


class Confirm(Wire):
    context: Digest
    summed: Members


class Confirmed(Wire):
    signature: Signature


class Unmask(Wire):
    context: Digest
    signers: Members
    signatures: Many[Signature]
    receipts: Many[Signature]  # of the nodes that are in the sum and did not sign, ascending


class Unmasking(Wire):
    seed: Seed  # of the node's own self mask, which saves the server rebuilding it
    shares: Many[Seed | None]  # one for each neighbour, in the graph's order


_MESSAGES = (Refused, Hello, Welcome, Open, Offer, Collect, Masked, Confirm, Confirmed, Unmask, Unmasking)
_BY_NAME: dict[str, type[Wire]] = {kind.__name__: kind for kind in _MESSAGES}


def encode(message: Wire) -> bytes:
    return bytes(msgpack.packb((VERSION, type(message).__name__, message.encode())))


def decode(body: bytes) -> Wire:
    """Raises `Refusal` for anything but a valid message of this version."""
    if len(body) > MAX_BYTES:
        raise Refusal(Reason.MALFORMED)
    try:
        sender_version, name, payload = msgpack.unpackb(body, max_array_len=3, max_map_len=0, list_hook=_flat)
        if sender_version != VERSION:
            raise Refusal(Reason.VERSION)
        return _BY_NAME[name].decode(payload)
    except (ValueError, TypeError, KeyError):
        raise Refusal(Reason.MALFORMED) from None


def _flat(envelope: list[object]) -> list[object]:
    if any(isinstance(part, list) for part in envelope):
        raise ValueError("the envelope is nested")
    return envelope


# What is signed. Each kind of statement has its own name, so none can pass for another.


def greeting(hello: Hello) -> bytes:
    return _statement("hello", hello.digest())


def key_statement(context: bytes, public: bytes, commitment: bytes) -> bytes:
    return _statement("mask key", context, public, commitment)


def receipt_statement(context: bytes, offered: Sequence[int]) -> bytes:
    """I masked with every neighbour among these."""
    return _statement("masked", context, offered)


def survivor_statement(context: bytes, offered: Sequence[int], summed: Sequence[int]) -> bytes:
    return _statement("survivors", context, offered, summed)


def _statement(*parts: object) -> bytes:
    return hashlib.sha256(msgpack.packb(("fedmoji", *parts))).digest()
