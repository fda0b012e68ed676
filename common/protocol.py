"""What the server and a node say to each other. After a greeting, each release is five exchanges:

    to helpers     Open  -> ReleaseKey   a signed key for this release alone
    to data nodes  Ask   -> Report       the node's sum under one mask for each helper, and the masks' sealed seeds
    to helpers     Toss  -> Coin         their part of the size test's projection, once the reports are in
    to helpers     Probe -> Probed       a noisy projection of each mask
    to helpers     Close -> Share        their noise, less the masks of the reports that passed

Without helpers there is only the second. A node may answer any of them with `Refused`.
"""

import enum
from typing import Annotated, Self

import msgpack
from pydantic import AfterValidator, Field

from fedmoji.common.capacity import Capacity
from fedmoji.common.plan import Index, Plan, ReleaseKey, Request
from fedmoji.common.privacy import size_test
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.privacy.masks import SEALED_BYTES
from fedmoji.common.queries.base import MAX_DIMENSION
from fedmoji.common.roster import MAX_HELPERS
from fedmoji.common.version import VERSION as VERSION
from fedmoji.common.wire import Digest, Many, Signature, Wire

MAX_REPORTS = 2**17  # in a release
MAX_BYTES = 2**26
SMALL = 2**14  # bytes: enough for any reply but its vector, or its values for each report

# Where a Flower message carries its body.
MESSAGE_TYPE, RECORD, FIELD = "query", "fedmoji", "body"


def _whole_seeds(seeds: bytes) -> bytes:
    if len(seeds) % SEALED_BYTES:
        raise ValueError("a sealed seed is cut short")
    return seeds


Seeds = Annotated[bytes, Field(max_length=MAX_REPORTS * SEALED_BYTES), AfterValidator(_whole_seeds)]  # end to end
Vector = Annotated[bytes, Field(max_length=8 * MAX_DIMENSION)]  # words of 64 bits, least significant byte first


class Reason(enum.StrEnum):
    """Why a node stays out. It depends on the request and the ledger, never on a phone's data."""

    explanation: str

    def __new__(cls, code: str, explanation: str = "") -> Self:
        reason = str.__new__(cls, code)
        reason._value_, reason.explanation = code, explanation
        return reason

    VERSION = "version", "the server and the node have different versions of fedmoji"
    VOCABULARY = "vocabulary", "the server and the node have different versions of the `emoji` package"
    MALFORMED = "malformed", "a request was malformed, or too large"
    NO_FINGERPRINT = (
        "no fingerprint",
        "the node's owner has not given it the helpers' fingerprint with `roster=`, so it takes only `trust=local`",
    )
    ROSTER = "roster", "the run has other helpers than those of the node's fingerprint"
    NOT_PRIVATE = "not private", "a node takes no seeded run, and no trust but `distributed` or `local`"
    NOT_LOCAL = "not local", "the node's owner takes only runs with `trust=local`"
    CODE = "code", "the node's owner has not allowed the run's function or module, or has built it otherwise"
    PACKAGE = "package", "the run needs torch or Opacus, and the node cannot load it"
    BUDGET = "budget", "the run would pass the owner's privacy budget; a lower `epsilon=` may fit"
    OVERSPENT = "overspent", "a release would pass the plan's ε"
    REPLAY = "replay", "the node has answered this release before, or a later one"
    SIGNATURE = "signature", "a signature does not match the roster"
    TOO_FEW = "too few", "a release had too few helpers"
    LEDGER = "ledger", "the node's ledger is full, or cannot be written"
    INTERNAL = "internal", "a fault on the node; see its log"
    # These are the server's own findings.
    GARBLED = "garbled", "the node's reply was malformed"
    LARGE = "large", "the node declares more phones than `max_phones=` allows"
    SLOW = "slow", "the node's declared size would take longer than `wait=`, or it kept two releases waiting in vain"


class Refusal(Exception):
    def __init__(self, reason: Reason) -> None:
        self.reason = reason


class Refused(Wire):
    reason: Reason


class Hello(Wire):
    """Would the node take part? It reads no data and charges nothing."""

    plan: Plan
    challenge: Digest

    @property
    def statement(self) -> bytes:
        return b"fedmoji greeting" + self.digest()


class Seat(Wire):
    member: Annotated[int, Field(ge=0, lt=MAX_HELPERS)]
    signature: Signature  # of the greeting


class Welcome(Wire):
    """A helper helps even where its own phones stay out."""

    seat: Seat | None
    phones: Capacity | Reason | None  # what it hosts, or why they stay out
    role: Audience | None = None  # of a node that answers one release only


class Open(Wire):
    plan: Plan
    index: Index


class Ask(Wire):
    request: Request
    query: bytes


class Report(Wire):
    vector: Vector
    seeds: Annotated[Seeds, Field(max_length=MAX_HELPERS * SEALED_BYTES)]  # in the order of the request's keys


class Toss(Wire):
    request: Request


class Coin(Wire):
    coin: Digest


class Probe(Wire):
    request: Request
    coins: Annotated[Many[Digest], Field(max_length=MAX_HELPERS)]
    seeds: Seeds


class Probed(Wire):
    """For each seed: whether it opened and stood for the first time, and if so its mask's noisy projection."""

    opened: Annotated[bytes, Field(max_length=MAX_REPORTS)]
    projections: Annotated[bytes, Field(max_length=8 * size_test.ROWS * MAX_REPORTS)]


class Close(Wire):
    request: Request
    seeds: Seeds


class Share(Wire):
    vector: Vector


_MESSAGES = (Refused, Hello, Welcome, Open, ReleaseKey, Ask, Report, Toss, Coin, Probe, Probed, Close, Share)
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
