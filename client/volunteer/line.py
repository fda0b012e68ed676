"""A volunteer's connection: to the ticket's address alone, trusting the ticket's certificate alone."""

import contextlib
import ssl
import time
from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPException, HTTPSConnection

from fedmoji.common.deployment import visiting
from fedmoji.common.deployment.invitation import is_loopback
from fedmoji.common.deployment.visiting import State, Ticket
from fedmoji.common.errors import UserError
from fedmoji.common.version import VERSION

_RETRY = 1.0
_REFUSALS = {
    State.FORGED: "the server gave out no such ticket; use the file as it came, or ask the organiser for another",
    State.REVOKED: "the organiser has revoked this ticket; ask them why, or for another",
    State.USED: "this ticket was used on another phone, or with another `home=`; ask the organiser for your own",
    State.MALFORMED: "the server could not read the report; ask the organiser",
}


class Unreachable(UserError):
    """For as long as the caller would wait."""


@dataclass(frozen=True)
class Reply:
    state: State
    body: bytes
    holder: str  # the digest of the pseudonym of the phone that has used the ticket, if one has
    on_loopback: bool  # by where the connection really went


def refusal(state: State) -> UserError:
    return UserError(_REFUSALS[state])


class Line(contextlib.AbstractContextManager["Line"]):
    def __init__(self, ticket: Ticket) -> None:
        self.ticket, server, tls = ticket, ticket.server, ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        tls.minimum_version = ssl.TLSVersion.TLSv1_3
        if ssl.OPENSSL_VERSION_INFO < (3, 5):  # from then on, its own choice also withstands a quantum computer
            tls.set_ecdh_curve("prime256v1")  # the certificate's. A larger one costs the server ten times as much
        tls.load_verify_locations(cadata=server.certificate)
        self._connection = HTTPSConnection(server.host, server.port, timeout=3 * visiting.HOLD, context=tls)

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def call(
        self, verb: str, most: int, patience: float, headers: Mapping[str, bytes] | None = None, body: bytes = b""
    ) -> Reply:
        """Reads `most` bytes at most. A broken call is made again, with the same bytes, for `patience` seconds."""
        end, address = time.monotonic() + patience, self.ticket.server.address
        sent = {name: value.hex() for name, value in (headers or {}).items()}
        sent["authorization"] = f"Bearer {self.ticket.secret.hex()}"
        while True:
            try:
                reply = self._exchange(verb, sent, body, most)
                break
            except ssl.SSLCertVerificationError as error:
                raise UserError(
                    f"{address}: the server's certificate is not the one in the ticket ({error.verify_message}), so "
                    "nothing more is sent; ask the organiser whether this is their server"
                ) from None
            except (OSError, HTTPException, ValueError):
                self._connection.close()
                if time.monotonic() > end:
                    raise Unreachable(f"{address}: the server cannot be reached; try the same command later") from None
                time.sleep(_RETRY)
        if reply.state in _REFUSALS:
            raise refusal(reply.state)
        return reply

    def _exchange(self, verb: str, headers: Mapping[str, str], body: bytes, most: int) -> Reply:
        self._connection.request("POST", visiting.PATH + verb, body, dict(headers))
        on_loopback = is_loopback(self._connection.sock.getpeername()[0])
        response = self._connection.getresponse()
        content = response.read(most + 1)
        if response.status == HTTPStatus.OK and response.getheader(visiting.VERSION) != VERSION:
            raise UserError(
                f"the server has another version of fedmoji than this one, {VERSION}; ask the organiser which"
            )
        if response.status != HTTPStatus.OK or len(content) > most or response.length:
            raise HTTPException("the answer is a failure, too large, or cut short")
        state = State(response.getheader(visiting.STATE, ""))
        return Reply(state, content, response.getheader(visiting.HOLDER, ""), on_loopback)
