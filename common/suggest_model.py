"""The suggestion model, as it is sent and as it is stored: the population's tables, and a network.

Each expert offers a distribution of the next emoji: the phone's own counts, the emoji just typed, or a row of the
tables. The network says how far to trust each at this moment. It has no weight for any one emoji, so it is
small enough to learn through the noise.
"""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator
from safetensors import SafetensorError
from safetensors.numpy import save

from fedmoji.common.arrays import F, Floats, in_lanes
from fedmoji.common.choices import DateJoin
from fedmoji.common.errors import UserError
from fedmoji.common.history import DAY
from fedmoji.common.queries.base import Classes, Groups
from fedmoji.common.weight_files import are_weights, opened_model
from fedmoji.common.wire import Many, Name, Packed, Wire, pack, unpack

FORMAT = 1
FILE_NAME = "suggest.safetensors"

SHOWN = 5
MAX_EMOJI = 300
MAX_WEIGHT = 100.0
LEAST = 1e-12  # of a share or a lift, so that no product of them can underflow

DATE_ROWS = {"month": 12, "weekday": 7, "hour": 12}  # the hours go in pairs

# Before any training, an expert's trust is factor * evidence ** power, where evidence is the sum of what it offers.
# Here are its factor for the first emoji of a message, its factor for a later one, and its power.
EXPERTS = {
    "own, short": (0.05, 0.05, 0.5),
    "own, medium": (0.05, 0.03, 0.5),
    "own, long": (0.04, 0.02, 0.5),
    "own after this emoji, short": (0.25, 0.3, 0.5),
    "own after this emoji, medium": (0.25, 0.25, 0.5),
    "own after this emoji, long": (0.15, 0.15, 0.5),
    "own after these two, short": (0.15, 0.25, 0.5),
    "own after these two, medium": (0.1, 0.2, 0.5),
    "own after these two, long": (0.05, 0.05, 0.5),
    "own and popular": (0.4, 0.1, 0.5),
    "own and goes with the opener": (0.03, 0.03, 0.5),
    "own and suits the date": (0.03, 0.02, 0.5),
    "the last emoji": (0.3, 1.4, 0.5),
    "the opener": (0.5, 0.35, 0.5),
    "popular": (0.6, 0.2, 0.0),
    "most popular": (0.6, 0.2, 0.0),
    "goes with the last emoji": (0.2, 0.8, 1.0),
    "goes with the opener": (0.2, 0.8, 1.0),
    "suits the date": (1.0, 0.2, 1.0),
    "in season, as the opener is": (0.3, 1.0, 0.0),
}
INPUTS = ("constant", "opens the message", "third or later", "history", "pause", "in a run", "repeats", "variety")
DATE_INPUTS = ("season, sine", "season, cosine", "hour, sine", "hour, cosine", "weekend")
HIDDEN = 4

YEAR = 31_556_952  # seconds
THURSDAY, SATURDAY = 3, 5  # from Monday; day 0 was a Thursday
# A count halves after so many more emoji in its context, and again after so many days: short, medium and long.
HALF_LIVES = np.array([[2, 30], [16, 90], [256, 720]])
IN_SEASON = 2  # the lift in a month from which an emoji belongs to it
LONGEST_PAUSE, LONGEST_HISTORY = 30 * DAY, 1000  # in seconds and in emoji: the network tells no longer ones apart
LEAST_EVIDENCE = 1e-6  # an expert with less has nothing to offer
EVIDENCE_SCALE = 0.25  # brings the logarithm of the evidence to the range of the other inputs


class Layout(Wire):
    """The rows and columns of the population's tables."""

    emoji: Annotated[Many[Name], Field(min_length=SHOWN, max_length=MAX_EMOJI)]  # the frequent ones
    label: Name | None = None  # the column that the classes are values of
    classes: Classes = ()
    group: Name | None = None
    groups: Groups = ()
    date: DateJoin

    @property
    def rows(self) -> dict[str, int]:
        """Of each table. A row is about the emoji typed after one emoji, in one month, by one class, and so on."""
        dated = DATE_ROWS if self.date != "none" else dict.fromkeys(DATE_ROWS, 0)
        return {"after": len(self.emoji), **dated, "class": len(self.classes), "group": len(self.groups)}

    @property
    def cells(self) -> int:
        return sum(self.rows.values()) * len(self.emoji)

    def tables(self, cells: Floats) -> dict[str, Floats]:
        parts = np.split(cells.reshape(-1, len(self.emoji)), np.cumsum(list(self.rows.values()))[:-1])
        return dict(zip(self.rows, parts, strict=True))

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len(set(self.emoji)) < len(self.emoji):
            raise ValueError("an emoji stands twice")
        return self


class Tables(Wire):
    layout: Layout
    shares: Packed  # of each frequent emoji, over everyone
    lifts: Packed  # for each cell, how many times likelier its row makes its emoji

    def with_rare(self) -> tuple[Floats, dict[str, Floats]]:
        """The shares and the lifts, with a last row and column that say nothing: for "not given", and rare emoji."""
        shares = unpack(self.shares)
        lifts = {
            name: np.pad(table, (0, 1), constant_values=1)
            for name, table in self.layout.tables(unpack(self.lifts)).items()
        }
        if self.layout.date == "none":
            lifts |= {name: np.ones((rows + 1, len(shares) + 1)) for name, rows in DATE_ROWS.items()}
        return np.append(shares, shares.min() / 2), lifts

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        shares, lifts = unpack(self.shares), unpack(self.lifts)
        if len(shares) != len(self.layout.emoji) or len(lifts) != self.layout.cells:
            raise ValueError("the tables do not fit their layout")
        if min(shares.min(), lifts.min()) < LEAST:
            raise ValueError("a share or a lift is too small")
        return self


class SuggestModel(Wire):
    tables: Tables
    weights: Packed
    remark: Annotated[str, Field(max_length=1000)] = ""  # such as that it was learned from synthetic data

    @property
    def layers(self) -> list[Floats]:
        shapes, weights = layer_shapes(self.tables.layout.date), unpack(self.weights)
        parts = np.split(weights, np.cumsum([math.prod(shape) for shape in shapes])[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        weights = unpack(self.weights)
        if len(weights) != weight_count(self.tables.layout.date) or np.abs(weights).max() > MAX_WEIGHT:
            raise ValueError("the weights do not fit the network")
        return self

    def encode_file(self) -> bytes:
        """As safetensors. The emoji are named, so that the model outlives this release's vocabulary."""
        layout = self.tables.layout
        arrays = {"shares": self.tables.shares, "lifts": self.tables.lifts, "weights": self.weights}
        about = {"format": str(FORMAT), "layout": layout.model_dump_json(), "remark": self.remark}
        return bytes(save({name: np.frombuffer(packed, "<f4") for name, packed in arrays.items()}, about))

    @classmethod
    def decode_file(cls, content: bytes, source: object) -> Self:
        try:
            arrays, about = opened_model(content, source, FORMAT)
            if not all(values.ndim == 1 and are_weights(values) for values in arrays.values()):
                raise ValueError("these are no weights of a run")
            layout = json.loads(about["layout"])
            tables = Tables(layout=layout, shares=pack(arrays["shares"]), lifts=pack(arrays["lifts"]))
            return cls(tables=tables, weights=pack(arrays["weights"]), remark=about["remark"])
        except (SafetensorError, KeyError, TypeError, ValueError):
            raise UserError(f"{source}: this is not a whole suggestion model; copy it from the run again") from None

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = Path(folder, FILE_NAME)
        try:
            return cls.decode_file(path.read_bytes(), path)
        except OSError:
            raise UserError(
                f"{folder}: no suggestion model here; give the folder of a run with `tasks=suggest`"
            ) from None


def layer_shapes(date: DateJoin) -> list[tuple[int, int]]:
    """Inputs to hidden units; then inputs, hidden units and each expert's own evidence, to the experts."""
    early, late = (len(DATE_INPUTS) * (date == join) for join in ("early", "late"))
    return [
        (len(INPUTS) + early, HIDDEN),
        (len(INPUTS) + late, len(EXPERTS)),
        (HIDDEN, len(EXPERTS)),
        (1, len(EXPERTS)),
    ]


def weight_count(date: DateJoin) -> int:
    return sum(map(math.prod, layer_shapes(date)))


def adjustments(layers: Sequence[NDArray[F]], inputs: NDArray[F], log_evidence: NDArray[F]) -> NDArray[F]:
    """What the network adds to the logarithm of each expert's trust. The arrays have a column for each position."""
    shared, (inputs, padded) = [layer[..., None] for layer in layers], map(in_lanes, (inputs, log_evidence))
    return adjustments_from(shared, inputs, hidden_units(shared, inputs), padded)[:, : log_evidence.shape[1]]


def hidden_units(layers: Sequence[NDArray[F]], inputs: NDArray[F]) -> NDArray[F]:
    """Here and below, the layers have the positions' axes after their own two, and the last is `in_lanes`.

    The date comes last in `inputs`, so it reaches the layer that has rows for it: the hidden one if it joins
    early, the output if it joins late.
    """
    hidden = through(layers[0], inputs)
    hidden /= 1 + abs(hidden)
    return hidden


def adjustments_from(
    layers: Sequence[NDArray[F]], inputs: NDArray[F], hidden: NDArray[F], log_evidence: NDArray[F]
) -> NDArray[F]:
    _, direct, from_hidden, of_evidence = layers
    total = through(direct, inputs)
    total += through(from_hidden, hidden)
    total += log_evidence * (EVIDENCE_SCALE * of_evidence[0])
    return total


def through(layer: NDArray[F], inputs: NDArray[F]) -> NDArray[F]:
    """No matrix product: BLAS rounds by where a row lies in memory, and so by which other phones there are."""
    total = np.empty((layer.shape[1], *inputs.shape[1:]), inputs.dtype)
    np.einsum("ij...,i...->j...", layer, inputs[: len(layer)], out=total)
    return total
