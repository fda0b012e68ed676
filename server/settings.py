"""What the user chose for a whole run. All of it is public, and is written into the result."""

from dataclasses import dataclass, fields
from datetime import date
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from fedmoji.common.dates import EPOCH, days_in, in_order
from fedmoji.common.options import ANY_CASE, Checked, Option, within
from fedmoji.common.plan import MAX_DELTA, MAX_EPSILON, MIN_DELTA, MIN_EPSILON, Trust
from fedmoji.common.privacy.grid import MAX_PHONES

Delta = Annotated[float, within(MIN_DELTA, MAX_DELTA), Option("D", "δ for a whole run.", "1e-6")]


def _once(visits: int | None) -> int | None:
    if visits not in (None, 1):
        raise ValueError(f"give 1, or leave it out for as many as the tasks need, not {visits}")
    return visits


@dataclass(frozen=True, kw_only=True)
class Privacy(Checked):
    epsilon: Annotated[
        float, within(MIN_EPSILON, MAX_EPSILON), Option("E", "ε for the whole run, for each person.", "4")
    ] = 4.0
    delta: Delta = 1e-6
    trust: Annotated[
        Trust, ANY_CASE, Option("WHO", "Who adds the noise: distributed, local, central or none.", "distributed")
    ] = Trust.DISTRIBUTED
    seed: Annotated[
        int | None, within(0, 2**63 - 1), Option("S", "Repeat the same noise. The run is then NOT private.")
    ] = None

    @property
    def noise_seed(self) -> bytes | None:
        return None if self.seed is None else b"%d" % self.seed


@dataclass(frozen=True, kw_only=True)
class Scope(Checked):
    """None leaves it to the run, which pays to find out."""

    period: Annotated[
        tuple[date, date] | None,
        BeforeValidator(days_in),
        AfterValidator(in_order),
        Option("FROM:TO", "Use only these days, months or years: 2024-01:2024-06.", "all"),
    ] = None
    expected_phones: Annotated[
        int | None, within(1, MAX_PHONES), Option("N", "About how many phones, if that is public.", "found privately")
    ] = None
    holdout: Annotated[float, within(0, 0.95), Option("FRACTION", "The phones that only evaluate.", "0.2")] = 0.2
    visits: Annotated[
        int | None, AfterValidator(_once), Option("1", "Each phone sends one message in all.", "as many as are needed")
    ] = None

    insist: Annotated[bool, Option("", "Go on even where the first count shows that nothing can be learned.")] = False

    @property
    def days(self) -> tuple[int, int] | None:
        return self.period and ((self.period[0] - EPOCH).days, (self.period[1] - EPOCH).days)


@dataclass(frozen=True, kw_only=True)
class Settings(Scope, Privacy):
    @property
    def settings(self) -> "Settings":
        """Without whatever a subclass adds."""
        return Settings(**{each.name: getattr(self, each.name) for each in fields(Settings)})
