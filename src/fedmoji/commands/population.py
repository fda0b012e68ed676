"""`fedmoji population`: the synthetic population as input files."""

import re
import shlex
import shutil
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from fedmoji.common.errors import UserError
from fedmoji.common.files import check_file, output_file
from fedmoji.common.progress import if_slow

app = typer.Typer(add_completion=False)

_MESSAGES, _USERS = "messages.csv", "users.csv"
_PHONES_AT_A_TIME = 100  # some 300,000 rows


@app.command()
def population(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for messages.csv and users.csv.")],
    phones: Annotated[int, typer.Option(metavar="N", help="How many phones; each takes about 150 kB.")] = 1000,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the two files in DIR.")] = False,
) -> None:
    """Write the synthetic population as messages.csv and users.csv, an example of the input.

    Nobody in it is real, and its words are placeholders.

    Example: fedmoji population --phones 200 --out example
    """
    from fedmoji.simulations.synthetic import GROUP, LABEL

    _check(out, phones, overwrite)
    messages, written = _write(out, phones, overwrite)

    simulate = ["fedmoji", "simulate", "--data", str(written[0]), "--users", str(written[1])]
    print(f"Wrote a synthetic population to {out} (phones: {phones:,}; messages: {messages:,}).")
    print("Nobody in it is real, and its words are placeholders. To use it as input:")
    print(" ", shlex.join([*simulate, "--label", LABEL, "--group", GROUP]))


def _check(out: Path, phones: int, overwrite: bool) -> None:
    from fedmoji.simulations.synthetic.tables import BYTES_A_PHONE

    if phones < 1:
        raise UserError(f"--phones {phones}: there must be at least one phone; give 1 or more")
    for name in (_MESSAGES, _USERS):
        check_file(out / name, overwrite, _is_ours)
    nearest = next(path for path in (out, *out.absolute().parents) if path.exists())
    room = shutil.disk_usage(nearest).free // BYTES_A_PHONE
    if phones > room:
        raise UserError(
            f"{out}: the disk has room for about {room:,} phones, not {phones:,}; ask for fewer, "
            "or use `fedmoji simulate --phones N`, which needs no files"
        )


def _is_ours(head: bytes) -> bool:
    return bool(re.match(rb"user,.*\nsynthetic-\d+,", head))


def _write(out: Path, phones: int, overwrite: bool) -> tuple[int, tuple[Path, Path]]:
    import numpy as np

    from fedmoji.simulations.cores import side_by_side
    from fedmoji.simulations.synthetic.tables import MESSAGES_HEADER, USERS_HEADER, rows_of

    parts, count = np.split(np.arange(phones), range(_PHONES_AT_A_TIME, phones, _PHONES_AT_A_TIME)), 0
    with (
        if_slow() as progress,
        output_file(out / _USERS, overwrite, _is_ours) as of_users,
        output_file(out / _MESSAGES, overwrite, _is_ours) as of_messages,
        of_users.draft.open("wb") as users,
        of_messages.draft.open("wb") as messages,
        closing(side_by_side(rows_of, parts)) as made,  # type: ignore[type-var]
    ):
        messages.write(MESSAGES_HEADER)
        users.write(USERS_HEADER)
        for part, rows in zip(parts, made, strict=True):
            users.write(rows.users)
            messages.write(rows.messages)
            count += rows.message_count
            progress("Writing synthetic phones", int(part[-1]) + 1, phones)
    return count, (of_messages.path, of_users.path)
