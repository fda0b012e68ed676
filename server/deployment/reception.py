"""The volunteers' four calls. The ticket is checked before any of a request's body is read."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable
from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from fedmoji.common import protocol
from fedmoji.common.deployment import visiting
from fedmoji.common.deployment.visiting import State, digest
from fedmoji.common.protocol import Refusal, Report
from fedmoji.server.deployment.desk import Call, Desk, Posted, Stub
from fedmoji.server.deployment.limits import Allowance, body_of, require
from fedmoji.server.inbox import Inbox

Answer = tuple[State, bytes]

_LOOK = 0.25  # seconds between two looks for a release
_UPLOADS, _UPLOAD_TIME = 256, 300  # at once, which bounds the memory; and seconds for each


class Reception:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._inbox = desk, Inbox(desk.database)
        self._tickets, self._strangers = Allowance(20, 50), Allowance(5, 50)
        self._uploading: set[bytes] = set()

    @property
    def routes(self) -> list[Route]:
        calls = {"study": self._study, "call": self._call, "report": self._report, "result": self._result}
        return [Route(visiting.PATH + name, self._endpoint(call), methods=["POST"]) for name, call in calls.items()]

    def _endpoint(self, call: Callable[[Request, Stub], Awaitable[Answer]]) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            stub = self._desk.stub(digest(_bytes_of(request, "authorization")))
            require(
                self._tickets.take(stub.id) if stub else self._strangers.take(request.client and request.client.host)
            )
            if stub is None or stub.revoked:
                state, body = State.REVOKED if stub else State.FORGED, b""
            else:
                state, body = await call(request, stub)
            holder = stub.holder.hex() if stub and stub.holder else ""
            headers = {visiting.STATE: state, visiting.VERSION: protocol.VERSION, visiting.HOLDER: holder}
            return Response(body, headers=headers)

        return endpoint

    async def _study(self, request: Request, stub: Stub) -> Answer:
        with self._desk.reading():
            study, announced = self._desk.study(), self._desk.announced()
        if announced:
            return State.WAIT, b""
        return (_standing(stub, study), study.notice) if study else (State.EARLY, b"")

    async def _call(self, request: Request, stub: Stub) -> Answer:
        holder, end = digest(_bytes_of(request, visiting.HOLDER)), time.monotonic() + visiting.HOLD
        while (answer := self._seated(stub.id, holder))[0] is State.WAIT and time.monotonic() < end:
            await asyncio.sleep(_LOOK)
            if await request.is_disconnected():
                break
        return answer

    def _seated(self, ticket: bytes, holder: bytes) -> Answer:
        # While nothing is open, `run` may hold the lock for seconds to erase the inbox.
        with self._desk.transaction(durable=False) if (is_open := self._desk.call()) else self._desk.reading():
            if (state := self._turn(ticket, holder)) is not State.OPEN:
                return state, b""
            if not is_open:
                return State.WAIT, b""
            self._desk.row("REPLACE INTO seats VALUES (?, ?)", ticket, time.time() + visiting.SEAT)
            return state, self._desk.row("SELECT ask FROM calls")[0]

    def _turn(self, ticket: bytes, holder: bytes) -> State:
        stub, study, call = self._desk.stub(ticket), self._desk.study(), self._desk.call()
        assert stub
        if refused := _refused(stub, holder):
            return refused
        if (state := _standing(stub, study) if study else State.EARLY) is not State.OPEN:
            return state
        is_free = call and call.context != stub.context and call.came + self._desk.seated(ticket) < call.quota
        return State.OPEN if is_free else State.WAIT

    async def _report(self, request: Request, stub: Stub) -> Answer:
        holder = digest(_bytes_of(request, visiting.HOLDER))
        claimed, context = _bytes_of(request, visiting.REPORT), _bytes_of(request, visiting.CONTEXT)
        with self._desk.reading():
            call = self._taking(stub.id, holder, claimed, context)
        if isinstance(call, State):
            return call, b""
        require(stub.id not in self._uploading and len(self._uploading) < _UPLOADS)
        self._uploading.add(stub.id)
        try:
            async with asyncio.timeout(_UPLOAD_TIME):
                body = await body_of(request, call.vector + protocol.SMALL)
        except (ClientDisconnect, TimeoutError):
            raise HTTPException(HTTPStatus.REQUEST_TIMEOUT) from None
        finally:
            self._uploading.remove(stub.id)
        report = None
        with contextlib.suppress(Refusal):
            report = (
                protocol.decode(body) if len(claimed) == 32 else None
            )  # it only tells a retry, so it is not checked
        if not isinstance(report, Report) or (len(report.vector), len(report.seeds)) != (call.vector, call.seeds):
            return State.MALFORMED, b""
        return self._kept(stub, holder, claimed, context, report), b""

    def _taking(self, ticket: bytes, holder: bytes, report: bytes, context: bytes) -> Call | State:
        """The call that this report is wanted for. A report that is there under any ticket is not wanted again."""
        stub, study, call = self._desk.stub(ticket), self._desk.study(), self._desk.call()
        assert stub
        if refused := _refused(stub, holder):
            return refused
        if stub.context == context or self._desk.row("SELECT 1 FROM tickets WHERE report = ?", report):
            return State.SENT
        if study and study.one_visit and stub.run == study.run:
            return State.SENT
        return call if call and call.context == context and call.came < 2 * call.quota else State.LATE

    def _kept(self, stub: Stub, holder: bytes, claimed: bytes, context: bytes, report: Report) -> State:
        """It is on disk before the volunteer is told so."""
        desk = self._desk
        with desk.transaction():
            if isinstance(refused := self._taking(stub.id, holder, claimed, context), State):
                return refused
            study = desk.study()
            assert study
            self._inbox.add(stub.node, 1, report)
            kept = holder, claimed, study.run, context, stub.id
            desk.row("UPDATE tickets SET holder = ?, report = ?, run = ?, context = ? WHERE id = ?", *kept)
            desk.row("UPDATE studies SET came = came + ? WHERE run = ?", stub.run != study.run, study.run)
            desk.row("UPDATE calls SET came = came + 1")
            desk.row("DELETE FROM seats WHERE ticket = ? OR until < ?", stub.id, time.time())
        return State.SENT

    async def _result(self, request: Request, stub: Stub) -> Answer:
        """Of the last study that the ticket was in, or else of the latest."""
        study = self._desk.study()
        row = self._desk.row("SELECT published FROM studies WHERE run = ?", stub.run or (study and study.run))
        require(self._strangers.take(stub.id))  # it is large
        return (State.OPEN, row[0]) if row and row[0] else (State.EARLY, b"")


def _refused(stub: Stub, holder: bytes) -> State | None:
    return State.REVOKED if stub.revoked else State.USED if stub.holder not in (None, holder) else None


def _standing(stub: Stub, study: Posted) -> State:
    joined = stub.run == study.run
    if joined and (study.one_visit or study.ended):
        return State.SENT
    return State.LATE if not joined and (study.ended or study.expired or study.came >= study.wanted) else State.OPEN


def _bytes_of(request: Request, header: str) -> bytes:
    try:
        return bytes.fromhex(request.headers.get(header, "").removeprefix("Bearer "))
    except ValueError:
        return b""
