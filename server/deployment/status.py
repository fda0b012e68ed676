"""How a server and its study stand. All of it is attendance, which is public."""

import contextlib
from dataclasses import dataclass
from datetime import datetime

import msgpack

from fedmoji.common.deployment.visiting import Notice
from fedmoji.server.deployment.desk import Desk, Posted
from fedmoji.server.deployment.folder import ServerFolder
from fedmoji.server.deployment.sockets import connected


@dataclass(frozen=True)
class Helper:
    name: str
    who: str
    online: bool


@dataclass(frozen=True)
class Standing:
    title: str
    run: str
    state: str
    volunteers: int
    wanted: int
    until: str | None


@dataclass(frozen=True)
class Status:
    server_running: bool
    run_connected: bool
    helpers: list[Helper]
    data_nodes_online: int
    tickets: int
    tickets_used: int
    tickets_revoked: int
    study: Standing | None


def status(server: ServerFolder) -> Status:
    cards, running, online = server.enrolment().cards, False, None
    if connection := connected(server.status):
        with connection, connection.makefile("rb") as answer, contextlib.suppress(ValueError, OSError):
            running, online = msgpack.unpackb(answer.read())
    helpers = [Helper(card.name, card.who, card.node in (online or ())) for card in cards]
    with contextlib.closing(Desk(server.path)) as desk:
        others, study = len(online or ()) - sum(each.online for each in helpers), desk.study()
        return Status(online is not None, running, helpers, others, *desk.counts(), _standing(study) if study else None)


def _standing(study: Posted) -> Standing:
    if study.ended:
        state = "finished" if study.over else "given up"
    else:
        state = "full" if study.came >= study.wanted else "past its time" if study.expired else "open"
    until = datetime.fromtimestamp(study.until).astimezone().isoformat(" ", "seconds") if study.until else None
    return Standing(
        Notice.decode(study.notice).plan.title, study.run.hex()[:16], state, study.came, study.wanted, until
    )
