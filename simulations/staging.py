"""How a simulation is staged: its nodes, its engine and its outputs."""

import enum
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from fedmoji.common.files import beside
from fedmoji.common.options import ANY_CASE, Option, within
from fedmoji.common.roster import MAX_HELPERS
from fedmoji.server.order import Order

DEFAULT_HELPERS = 5
DEFAULT_PHONES = 20_000
MAX_SYNTHETIC_PHONES = 5_000_000
DEFAULT_NODES = 5
MAX_NODES = 20_000
STARTING = "Starting the nodes on Ray"

SplitSeed = Annotated[int | None, Option("S", "Fix who is held out. Never the noise.")]
Helpers = Annotated[int, within(1, MAX_HELPERS), Option("N", "Nodes that add the noise, beside the server.", "5")]


class Engine(enum.StrEnum):
    EMBEDDED = "embedded"
    FLOWER = "flower"


@dataclass(frozen=True, kw_only=True)
class Staging(Order):
    """All of a simulation but its phones and its tasks."""

    nodes: Annotated[int, within(1, MAX_NODES), Option("N", "Nodes to spread the phones over.", "5")] = DEFAULT_NODES
    helpers: Helpers = DEFAULT_HELPERS
    engine: Annotated[
        Engine, ANY_CASE, Option("embedded|flower", "In this process, or Flower's on Ray.", "embedded")
    ] = Engine.EMBEDDED
    dropout: Annotated[
        float, within(0, 0.99), Option("FRACTION", "Nodes that send no report, others in each release.", "0")
    ] = 0
    split_seed: SplitSeed = None
    exact: Annotated[bool, Option("", "Also compute the figures without privacy, and write them in DIR-exact.")] = False

    @property
    def exact_out(self) -> Path | None:
        if not (self.out and self.exact):
            return None
        return beside(self.out, "-exact") if self.out.name in ("", "..") else Path(f"{self.out}-exact")
