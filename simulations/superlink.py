"""Flower's stock SuperLink, for one family of processes: `python -m fedmoji.simulations.superlink PID [its options]`.

It asks for no credentials, and runs code for whoever reaches its port, as every user of the machine can. Flower's
programs have no way to show it a token. So a connection is kept only if its other end belongs to a descendant of PID.
"""

import asyncio
import contextlib
import functools
import sys
from typing import ClassVar

import psutil
import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol


class FamilyOnly(H11Protocol):
    head: ClassVar[psutil.Process]

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if not in_family(self.head, *map(transport.get_extra_info, ("peername", "sockname"))):
            transport.abort()  # before anything is read


def in_family(head: psutil.Process, peer: tuple[str, int], own: tuple[str, int]) -> bool:
    for process in head.children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if any((each.laddr, each.raddr) == (peer, own) for each in process.net_connections("tcp4")):
                return True
    return False


if __name__ == "__main__":
    from flwr.superlink.cli.flower_superlink import flower_superlink

    FamilyOnly.head = psutil.Process(int(sys.argv.pop(1)))
    uvicorn.run = functools.partial(uvicorn.run, http=FamilyOnly)
    flower_superlink()
