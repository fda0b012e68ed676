"""The values of ε, the trusts and the sizes that a sweep covers."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from fedmoji.common.errors import UserError
from fedmoji.common.names import fold
from fedmoji.common.options import Option, within
from fedmoji.common.plan import MAX_EPSILON, MIN_EPSILON, Trust
from fedmoji.common.progress import Progress
from fedmoji.server.order import Overwrite
from fedmoji.server.settings import Delta, Scope, Settings
from fedmoji.simulations.staging import MAX_SYNTHETIC_PHONES, SplitSeed

TRUSTS = (Trust.DISTRIBUTED, Trust.CENTRAL, Trust.LOCAL)
MAX_VALUES = 30  # in each list
FEWEST_PHONES = 10


def _listed(parse: Callable[[str], Any], order: Callable[[Any], float] = float) -> BeforeValidator:
    def read(given: Any) -> tuple[Any, ...] | None:
        if given is None:
            return None
        values = given.split(",") if isinstance(given, str) else given if isinstance(given, Iterable) else [given]
        parts = [text for value in values if (text := str(value).strip())]
        if not 1 <= len(parts) <= MAX_VALUES:
            raise ValueError(f"give 1 to {MAX_VALUES} values, with commas between")
        return tuple(sorted(set(map(parse, parts)) - {Trust.NONE}, key=order))

    return BeforeValidator(read)


def _epsilon(text: str) -> float:
    try:
        if MIN_EPSILON <= float(text) <= MAX_EPSILON:
            return float(text)
    except ValueError:
        pass
    raise ValueError(f"each ε is a number from {MIN_EPSILON} to {MAX_EPSILON:,.0f}, as in 0.5,1,2")


def _size(text: str) -> int:
    """A part such as 000 is the tail of a number written with a thousands separator."""
    if text.isdecimal() and text[0] != "0" and len(text) < 10 and FEWEST_PHONES <= int(text) <= MAX_SYNTHETIC_PHONES:
        return int(text)
    raise ValueError(f"each size is {FEWEST_PHONES} to {MAX_SYNTHETIC_PHONES} phones, in digits alone, as in 1000,5000")


def _trust(text: str) -> Trust:
    if fold(text) not in tuple(Trust):
        raise ValueError(f"choose from {', '.join(TRUSTS)}")
    return Trust(fold(text))


@dataclass(frozen=True, kw_only=True)
class Grid(Scope):
    """All of a sweep but its phones and its tasks."""

    epsilons: Annotated[
        Sequence[float], _listed(_epsilon), Option("A,B", "Each is the ε of a whole run.", "0.5,1,2,4,8")
    ] = (0.5, 1.0, 2.0, 4.0, 8.0)
    trusts: Annotated[
        Sequence[Trust],
        _listed(_trust, TRUSTS.index),
        Option("A,B", "A run without privacy is always made too.", "distributed,central,local", name="trust"),
    ] = TRUSTS
    sizes: Annotated[
        Sequence[int] | None,
        _listed(_size),
        Option("N,M", "The cohorts' sizes.", "a fifth of the phones, and all; 1000,5000 synthetic", name="phones"),
    ] = None
    repeats: Annotated[int, within(1, 100), Option("N", "Runs of each, with a new split and new noise.", "3")] = 3
    delta: Delta = Settings.delta
    split_seed: SplitSeed = None
    out: Annotated[Path | None, Option("DIR", "The folder for tradeoff.html and tradeoff.csv.")] = None
    overwrite: Overwrite = False
    progress: bool | Progress = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.trusts:
            raise UserError("`trusts=`: a run without privacy is always made; add distributed, central or local")
