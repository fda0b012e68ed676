"""The running server: the nodes' port and the operator's socket, around one `Relay`."""

import asyncio
import contextlib
import functools
import logging
import resource
import socket
from collections.abc import Callable

import uvicorn
import uvloop

from fedmoji.common.deployment.invitation import is_loopback
from fedmoji.common.deployment.transport import HOLD_PULL
from fedmoji.common.errors import UserError
from fedmoji.server.deployment.control import serve_run, serve_status
from fedmoji.server.deployment.desk import Desk
from fedmoji.server.deployment.door import Door
from fedmoji.server.deployment.fleet import fleet_app
from fedmoji.server.deployment.folder import ServerFolder
from fedmoji.server.deployment.members import Members
from fedmoji.server.deployment.parser import Bounded
from fedmoji.server.deployment.reception import Reception
from fedmoji.server.deployment.relay import Relay
from fedmoji.server.deployment.sockets import listening


def serve(folder: ServerFolder, bind: str | None, say: Callable[[str], None]) -> None:
    """Until a signal stops it. It listens on `bind`, or else on the invitation's host."""
    invitation = folder.invitation
    host = bind or invitation.host
    if invitation.trial and not is_loopback(host):
        raise UserError(
            f"{folder.path}: a trial works on loopback only, not on {host}; make a real federation with "
            "`fedmoji init` and `host=HOST`"
        )
    with folder.locked("use that one, or stop it first"):
        enrolment, tls = folder.enrolment(), folder.tls()
        # uvicorn's log has a line for every stranger.
        logging.getLogger("uvicorn").setLevel(logging.CRITICAL)
        # Each node holds two connections open.
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
        relay, desk = Relay(say), Desk(folder.path)
        config = uvicorn.Config(
            fleet_app(
                relay, Door(Members(enrolment, folder.data_nodes).node_of), enrolment.encode(), Reception(desk).routes
            ),
            ssl_context_factory=lambda *_: tls,
            http=Bounded,
            ws="none",
            lifespan="off",
            log_config=None,
            proxy_headers=False,
            server_header=False,
            date_header=False,
            access_log=False,
            timeout_keep_alive=int(HOLD_PULL),
            timeout_graceful_shutdown=1,
        )
        with (
            contextlib.closing(desk),
            _port(host, invitation.port) as port,
            listening(folder.control) as control,
            listening(folder.status) as status,
        ):

            async def main() -> None:
                serving = [
                    await asyncio.start_unix_server(functools.partial(handler, relay), sock=listener)
                    for handler, listener in ((serve_run, control), (serve_status, status))
                ]
                say(f"Roster: {enrolment.summary}")
                say(f"Ready: listening on {host} port {invitation.port}, with TLS and node authentication.")
                await uvicorn.Server(config).serve([port])
                for each in serving:
                    each.close()

            uvloop.run(main())  # its TLS and its sockets take far less time


def _port(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise UserError(
            f"cannot listen on {host} port {port}: {error.strerror}. If the port is taken, stop what "
            "uses it; if this is not one of the machine's own addresses, as behind NAT, add `bind=0.0.0.0`"
        ) from None
    # Connections inherit this. Without it each answer waits 40 ms for an acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
