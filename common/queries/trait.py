"""The queries behind the trait model: the inputs' mean, a round of training, and the evaluation."""

import math
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, NonNegativeInt, model_validator

from fedmoji.common import features
from fedmoji.common.arrays import Floats
from fedmoji.common.choices import MAX_LOCAL_STEPS
from fedmoji.common.networks.layers import MAX_WIDTH, Layers, shapes
from fedmoji.common.privacy.accounting import Audience
from fedmoji.common.queries.base import MAX_DIMENSION, Classes, Groups, Query
from fedmoji.common.wire import LARGEST, WIDEST, Many, Name, Packed, Wide, Wire, pack, unpack

MAX_BINS = 1024
MAX_PARAMETERS = 1024  # tensors of a module
MAX_WEIGHTS = MAX_DIMENSION // 2
MAX_ENTRIES = 64
# A first layer's bias is the weight of one more input, which always has this value. It is small, so that the bias
# takes little of the clip norm.
CONSTANT_INPUT = 0.1
NORM_BINS = 32


class Scaling(Wire):
    """A first layer learns from (inputs - centre) * scale. Inputs with a scale of 0 teach it nothing."""

    centre: Wide
    scale: Wide

    @classmethod
    def of(cls, centre: Floats, scale: Floats) -> Self:
        return cls(centre=pack(centre.clip(-WIDEST, WIDEST)), scale=pack(scale.clip(0, WIDEST)))

    @property
    def inputs(self) -> int:
        return len(self.scale) // 4

    @property
    def used(self) -> int:
        return int(np.count_nonzero(unpack(self.scale)))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        scale = unpack(self.scale)
        if not 0 < len(self.centre) == len(self.scale) or scale.min() < 0:
            raise ValueError("the centre and the scale do not fit")
        return self


def _mild(scaling: Scaling) -> Scaling:
    """Within these bounds, the norm of the built-in inputs can be taken without centring them, and nothing cancels."""
    centre, scale = unpack(scaling.centre), unpack(scaling.scale)
    if len(scale) != features.COUNT or np.linalg.norm(centre) > 1.5 or scale.max() > 1:
        raise ValueError("the centre or the scale is out of range")
    return scaling


class Summaries(Wire):
    """Inputs that pool others, so that a small cohort can learn one weight where it could not learn many.

    Each is a sum of `features.SUMMARIES`, less `usual` times the last of them, less its centre, times its scale.
    """

    usual: Packed
    centre: Packed
    scale: Packed

    @model_validator(mode="after")
    def _one_each(self) -> Self:
        if {len(self.usual), len(self.centre), len(self.scale)} != {4 * features.SUMMARIES.shape[1]}:
            raise ValueError("the summaries do not fit the inputs")
        return self


class Linear(Wire):
    """The built-in model."""

    scaling: Annotated[Scaling, AfterValidator(_mild)]
    summaries: Summaries | None = None
    outputs: Annotated[int, Field(ge=2)]
    weights: Packed  # used inputs by outputs, with the bias in a last row; then the same for any summaries

    @staticmethod
    def rows(scaling: Scaling, summaries: Summaries | None) -> int:
        return scaling.used + 1 + (features.SUMMARIES.shape[1] + 1 if summaries else 0)

    @property
    def size(self) -> int:
        return self.rows(self.scaling, self.summaries) * self.outputs

    @property
    def folded(self) -> tuple[Floats, Floats]:
        """The weights and the bias for the inputs as they are."""
        own, pooled = np.split(unpack(self.weights).reshape(-1, self.outputs), [self.scaling.used + 1])
        weights, bias = unscaled(own, self.scaling)
        if self.summaries:
            layer = unpack(self.summaries.scale)[:, None] * pooled[:-1]
            sums = features.SUMMARIES - np.outer(features.SUMMARIES[:, -1], unpack(self.summaries.usual))
            weights += sums @ layer
            bias += CONSTANT_INPUT * pooled[-1] - unpack(self.summaries.centre) @ layer
        return weights, bias

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(self.weights) != 4 * self.size:
            raise ValueError("the weights do not fit the model")
        return self


def unscaled(layer: Floats, scaling: Scaling) -> tuple[Floats, Floats]:
    """From a layer on the scaled inputs, with its bias in a last row."""
    scale = unpack(scaling.scale)
    weights = np.zeros((len(scale), layer.shape[1]))
    weights[scale > 0] = scale[scale > 0, None] * layer[:-1]
    return weights, CONSTANT_INPUT * layer[-1] - unpack(scaling.centre) @ weights


class Neural(Wire):
    """A user's torch module: standard layers, or the name of code that the node has."""

    inputs: Annotated[int, Field(ge=1, le=MAX_WIDTH)]
    outputs: Annotated[int, Field(ge=2)]
    layers: Layers | None
    code: Name | None
    features: Name | None  # the function that gives the inputs, in place of the built-in ones
    trained: Annotated[Many[bool], Field(max_length=MAX_PARAMETERS)]  # for each parameter
    weights: Wide  # those that are trained, end to end
    fixed: bytes  # the other parameters, then the buffers, packed; a mask may hold infinities

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.layers is None) == (self.code is None) or not (self.features or self.inputs == features.COUNT):
            raise ValueError("a module has layers or code, and takes the built-in inputs or a function's")
        if (size := len(self.weights) + len(self.fixed)) > 4 * MAX_WEIGHTS:
            raise ValueError("the module is too large")
        if self.layers and 4 * sum(map(math.prod, shapes(self.layers, self.inputs))) != size:
            raise ValueError("the weights do not fit the layers")
        return self


class TraitQuery(Query):
    """It reads the phones that have one of the classes and enough emoji messages."""

    label: Name
    classes: Annotated[Classes, Field(min_length=2)]
    min_emoji_messages: Annotated[int, Field(ge=1, lt=2**31)]


class InputMean(TraitQuery):
    """In the row of its class: a phone's `features.HABITS`, the sum of its other inputs and its count, weighted."""

    audience: ClassVar[Audience] = Audience.TRAINERS
    WEIGHTS: ClassVar[tuple[float, ...]] = (7.0, *[0.7] * (len(features.HABITS) - 1), 1 / 16, 0.6)

    @property
    def dimension(self) -> int:
        return len(self.classes) * len(self.WEIGHTS)


class OwnInputs(TraitQuery):
    """Of the inputs that a user's function gives, as x = (inputs - centre) * scale. Then half a one for the class.

    `sizes` is (log |x|, unit), with zeros where x is 0, and `parts` is (max(x, 0), max(-x, 0), one unit); both are
    scaled to a norm of 1. `norm` is a one in the bin of the norm of x, where a bin spans `unit` powers of two.
    """

    audience: ClassVar[Audience] = Audience.TRAINERS
    features: Name
    scaling: Scaling
    what: Literal["sizes", "parts", "norm"]
    unit: Annotated[float, Field(ge=1 / LARGEST, le=LARGEST)] = 1.0

    @property
    def dimension(self) -> int:
        inputs = self.scaling.inputs
        return {"sizes": 2 * inputs, "parts": 2 * inputs + 1, "norm": NORM_BINS}[self.what] + len(self.classes)

    @property
    def code(self) -> tuple[str, ...]:
        return (self.features,)


class ModelQuery(TraitQuery):
    model: Linear | Neural

    @property
    def code(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.model.code, self.model.features))) if isinstance(self.model, Neural) else ()

    @model_validator(mode="after")
    def _an_output_a_class(self) -> Self:
        if self.model.outputs != len(self.classes):
            raise ValueError("the model has one output for each class")
        return self


class Update(ModelQuery):
    """The change in the weights after some steps of gradient descent on the phone's own example."""

    audience: ClassVar[Audience] = Audience.TRAINERS
    local_steps: Annotated[int, Field(ge=1, le=MAX_LOCAL_STEPS)]
    learning_rate: Annotated[float, Field(ge=1e-6, le=100)]


class LinearUpdate(Update):
    model: Linear

    @property
    def dimension(self) -> int:
        return self.model.size


class Entry(Wire):
    """A matrix of a module that learns from scaled inputs. It and its bias are counted among the trained parameters."""

    weight: NonNegativeInt
    bias: NonNegativeInt | None
    by_output: bool  # it has a row for each output, as in `nn.Linear`
    scaling: Scaling


class NeuralUpdate(Update):
    """The descent and the vector are in the coordinates of `networks.coordinates`."""

    model: Neural
    entries: Annotated[Many[Entry], Field(max_length=MAX_ENTRIES)]
    gains: Annotated[Many[Annotated[float, Field(ge=0, le=LARGEST)]], Field(max_length=MAX_PARAMETERS)]  # by part
    seed: Annotated[int, Field(ge=0, lt=2**63)]  # for dropout
    size: int

    @property
    def dimension(self) -> int:
        return self.size


class Brier(ModelQuery):
    """The squared distance of the model's probabilities from the phone's class, less 1."""

    audience: ClassVar[Audience] = Audience.TRAINERS

    @property
    def dimension(self) -> int:
        return 1


class Scores(ModelQuery):
    """Whether the phone evaluates, a one in the cell of its class, and the log-odds of each class."""

    @property
    def dimension(self) -> int:
        return 1 + 2 * len(self.classes)


class Confusion(ModelQuery):
    """A one in the cell [part, true class, predicted class].

    The parts are the bands of activity, or the groups, or everyone as one.
    """

    audience: ClassVar[Audience] = Audience.EVALUATORS

    by_activity: bool = False
    group: Name | None = None
    groups: Groups = ()

    @property
    def parts(self) -> int:
        return len(features.ACTIVITY_BANDS) if self.by_activity else len(self.groups) or 1

    @property
    def dimension(self) -> int:
        return self.parts * len(self.classes) ** 2


class ScoreHistogram(ModelQuery):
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
