"""What a volunteer and the server say to each other: four HTTPS calls, each a POST with the ticket's secret.

    study   -> a `Notice`. Nothing about the volunteer is sent
    call    -> the `Ask` of the release that is open, and a seat in it
    report  the `Report`
    result  -> what was `Published`

Every answer has a `State` in its headers. docs/message.md describes them for other implementations.
"""

import enum
import hashlib
from typing import Annotated

from pydantic import Field

from fedmoji.common.deployment.documents import Document
from fedmoji.common.deployment.invitation import Invitation
from fedmoji.common.plan import Plan
from fedmoji.common.queries.questions import Measure, Selection
from fedmoji.common.wire import Digest, Many, Name, Wire

PATH = "/v1/fedmoji/volunteer/"
STATE, VERSION, HOLDER, REPORT, CONTEXT = (
    f"fedmoji-{name}" for name in ("state", "version", "holder", "report", "context")
)
HOLD = 20  # seconds for which the server keeps a `call` waiting for a release
SEAT = 60  # seconds for which it then counts on the report
MAX_NOTICE, MAX_PUBLISHED = 2**18, 2**25


class State(enum.StrEnum):
    OPEN = "open"
    WAIT = "wait"  # for the study to open, for its next release, or for a seat
    SENT = "sent"  # this ticket's report is there
    EARLY = "early"
    LATE = "late"
    FORGED = "forged"
    REVOKED = "revoked"
    USED = "used"
    MALFORMED = "malformed"


class Ticket(Document):
    KIND = "ticket"
    ORIGIN = "give the file that the organiser sent you, as it came"

    server: Invitation
    secret: Annotated[Digest, Field(repr=False)]

    @property
    def id(self) -> bytes:
        """All that the server keeps of it."""
        return digest(self.secret)


def digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def name_of(ticket: bytes) -> str:
    """From its id."""
    return ticket.hex()[:8]


class Notice(Wire):
    """The plan binds the server. The rest is its word."""

    plan: Plan
    purpose: str
    contact: str
    asks: Many[str]
    volunteers: int
    helpers: bytes  # their `Enrolment`


class Published(Wire):
    """A finished run, as data for the volunteer's own installation to draw."""

    files: Many[tuple[str, bytes]]
    vocabulary: Digest
    measures: Many[tuple[Name, Measure, Selection]]  # by a task's key: what gives one person's own value
