"""`fedmoji status`: how a server and its study stand."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from fedmoji.options import AsJson
from fedmoji.terminal import printable

app = typer.Typer(add_completion=False)


@app.command()
def status(
    folder: Annotated[Path, typer.Argument(metavar="DIR/server", help="The server's folder.")], as_json: AsJson = False
) -> None:
    """Show the tickets used, the helpers online, and how far the study of volunteers is.

    Example: fedmoji status study/server
    """
    from fedmoji.server.deployment.folder import ServerFolder
    from fedmoji.server.deployment.status import status

    now = status(ServerFolder.open(folder))
    online, study = sum(each.online for each in now.helpers), now.study
    lines = [
        f"Server      {'running' if now.server_running else 'not running'}" + ", with a run" * now.run_connected,
        f"Helpers     {online} of {len(now.helpers)} online",
        *(f"  {each.name}  {'online' if each.online else 'away':<6}  {each.who}".rstrip() for each in now.helpers),
        f"Data nodes  {now.data_nodes_online:,} online",
        f"Tickets     {now.tickets_used:,} of {now.tickets:,} used, {now.tickets_revoked:,} revoked",
        f"Study       {f'{study.title or study.run}: {study.state}' if study else 'none yet'}",
    ]
    if study:
        lines.append(
            f"Volunteers  {study.volunteers:,} of {study.wanted:,}" + f", until {study.until}" * bool(study.until)
        )
    print(json.dumps(asdict(now)) if as_json else "\n".join(map(printable, lines)))
