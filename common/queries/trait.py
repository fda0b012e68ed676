"""The queries behind the trait model: the inputs' mean, a round of training, and the evaluation."""

import math
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from fedmoji.common import features
from fedmoji.common.arrays import Floats
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.queries.base import Classes, Groups, Query
from fedmoji.common.wire import Packed, Wire, unpack

MAX_HIDDEN = 256
MAX_LOCAL_STEPS = 100
MAX_BINS = 1024

# A layer's bias is the weight of one more input, which always has this value. It is small, so that the bias
# takes little of the clip norm.
CONSTANT_INPUT = 0.1


def hidden_scale(hidden: int) -> float:
    """Multiplies the hidden units' outputs, so that together they are no larger than the constant input."""
    return CONSTANT_INPUT / math.sqrt(hidden)


class Network(Wire):
    """A linear model, or one hidden layer of tanh units, on (inputs - centre) * scale.

    Inputs with a scale of 0 have no weights. The bounds keep a phone's ghost norm free of cancellation.
    """

    centre: Packed
    scale: Packed
    hidden: Annotated[int, Field(ge=0, le=MAX_HIDDEN)]
    outputs: Annotated[int, Field(ge=2)]
    weights: Packed

    @property
    def shapes(self) -> list[tuple[int, int]]:
        return layer_shapes(int(np.count_nonzero(unpack(self.scale))), self.hidden, self.outputs)

    @property
    def size(self) -> int:
        return sum(rows * columns for rows, columns in self.shapes)

    @property
    def layers(self) -> list[Floats]:
        """Each as inputs by outputs, with the bias in its last row."""
        ends = np.cumsum([rows * columns for rows, columns in self.shapes])
        parts = np.split(unpack(self.weights), ends[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, self.shapes, strict=True)]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        centre, scale = unpack(self.centre), unpack(self.scale)
        if not len(centre) == len(scale) == features.COUNT or len(self.weights) != 4 * self.size:
            raise ValueError("the network's arrays do not fit its shape")
        if np.linalg.norm(centre) > 1.5 or scale.min() < 0 or scale.max() > 1:
            raise ValueError("the centre or the scale is out of range")
        return self


def layer_shapes(inputs: int, hidden: int, outputs: int) -> list[tuple[int, int]]:
    return [(inputs + 1, hidden), (hidden + 1, outputs)] if hidden else [(inputs + 1, outputs)]


class TraitQuery(Query):
    """It reads the phones that have one of the classes and enough emoji messages."""

    classes: Annotated[Classes, Field(min_length=2)]
    min_emoji_messages: Annotated[int, Field(ge=1, lt=2**31)]


class InputMean(TraitQuery):
    """A phone's inputs, then `count_weight` in the cell of its class."""

    audience: ClassVar[Audience] = Audience.TRAINERS

    count_weight: Annotated[float, Field(ge=0, le=1)] = 1.0

    @property
    def dimension(self) -> int:
        return features.COUNT + len(self.classes)


class NetworkQuery(TraitQuery):
    network: Network

    @model_validator(mode="after")
    def _an_output_a_class(self) -> Self:
        if self.network.outputs != len(self.classes):
            raise ValueError("the network has one output for each class")
        return self


class TraitUpdate(NetworkQuery):
    """The change in the weights after some steps of gradient descent on the phone's own example."""

    audience: ClassVar[Audience] = Audience.TRAINERS

    local_steps: Annotated[int, Field(ge=1, le=MAX_LOCAL_STEPS)]
    learning_rate: Annotated[float, Field(ge=1e-6, le=100)]

    @property
    def dimension(self) -> int:
        return self.network.size


class Confusion(NetworkQuery):
    """A one in the cell [part, true class, predicted class].

    The parts are the bands of activity, or the groups, or everyone as one.
    """

    audience: ClassVar[Audience] = Audience.EVALUATORS

    by_activity: bool = False
    groups: Groups = ()

    @property
    def parts(self) -> int:
        return len(features.ACTIVITY_BANDS) if self.by_activity else len(self.groups) or 1

    @property
    def dimension(self) -> int:
        return self.parts * len(self.classes) ** 2


class ScoreHistogram(NetworkQuery):
    """For each curve, a one in the cell [curve, whether the phone has that class, bin of its log-odds].

    Two classes have one curve, that of the second; more have one each, against the rest.
    """

    audience: ClassVar[Audience] = Audience.EVALUATORS

    edges: Packed  # for each curve, the log-odds between its bins

    @property
    def curves(self) -> range:
        return curves_of(len(self.classes))

    @property
    def bins(self) -> int:
        return len(self.edges) // 4 // len(self.curves) + 1

    @property
    def dimension(self) -> int:
        return len(self.curves) * 2 * self.bins

    @model_validator(mode="after")
    def _whole_curves(self) -> Self:
        if len(self.edges) % (4 * len(self.curves)) or self.bins > MAX_BINS:
            raise ValueError("the edges do not fit the curves")
        return self


def curves_of(classes: int) -> range:
    return range(1, 2) if classes == 2 else range(classes)
