"""A volunteer's home: a folder with their ledger, which all their studies share."""

from pathlib import Path

from fedmoji.client.ledger import FILE_NAME, Ledger
from fedmoji.common.errors import UserError
from fedmoji.common.files import atomic_file


def ledger_in(home: Path, budget: float | None) -> Ledger:
    """It is made at the first use, whole or not at all."""
    try:
        home.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"{home}: cannot make this folder ({error.strerror}); choose another `home=`") from None
    if (home / "key.json").exists():
        raise UserError(f"{home}: this is a node's folder; give a volunteer's own with `home=`")
    if not (home / FILE_NAME).exists():
        with atomic_file(home / FILE_NAME, replace=False) as draft:
            Ledger.create(draft)
    return Ledger.open(home / FILE_NAME, budget)
