"""Handing out tickets, and taking them back."""

import os
import re
from contextlib import closing
from pathlib import Path

from fedmoji.common.deployment.private import new_folder
from fedmoji.common.deployment.visiting import Ticket, name_of
from fedmoji.common.errors import UserError
from fedmoji.common.files import claimed
from fedmoji.common.protocol import MAX_REPORTS
from fedmoji.server.deployment.desk import Desk, Revoked
from fedmoji.server.deployment.folder import ServerFolder


def invite(server: ServerFolder, count: int, out: Path) -> list[Path]:
    """A file for each volunteer, in a new folder. The server keeps only digests, so these are the only copies."""
    if not 1 <= count <= MAX_REPORTS:
        raise UserError(f"`count=`: give 1 to {MAX_REPORTS:,}")
    tickets = [Ticket(server=server.invitation, secret=os.urandom(32)) for _ in range(count)]
    names = [f"ticket-{at:0{len(str(count))}}-{name_of(each.id)}.json" for at, each in enumerate(tickets, 1)]
    with claimed(out), new_folder(out, names), closing(Desk(server.path)) as desk:
        try:
            for name, ticket in zip(names, tickets, strict=True):
                (out / name).touch(0o600, exist_ok=False)
                (out / name).write_bytes(ticket.encode())
        except OSError as error:
            raise UserError(f"{out}: cannot write here ({error.strerror}); choose another place") from None
        desk.issue([each.secret for each in tickets])
    return [out / name for name in names]


def revoke(server: ServerFolder, ticket: str) -> Revoked:
    """By its file, or by its name: the eight digits that end the file's."""
    is_name = re.fullmatch(r"[0-9a-fA-F]{8}", ticket.strip())
    with closing(Desk(server.path)) as desk:
        return desk.revoke(bytes.fromhex(ticket) if is_name else Ticket.read(Path(ticket)).id)
