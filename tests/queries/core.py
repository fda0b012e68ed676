import numpy as np

from fedmoji.common import features
from fedmoji.common.networks.layers import Layer
from fedmoji.common.queries.cohort import Declared, Size
from fedmoji.common.queries.own import Breakdown, Vector
from fedmoji.common.queries.trait import (
    Brier,
    Confusion,
    Entry,
    InputMean,
    Linear,
    LinearUpdate,
    Neural,
    NeuralUpdate,
    OwnInputs,
    Scaling,
    ScoreHistogram,
    Scores,
)
from fedmoji.common.wire import pack

READS = {"label": "gender", "classes": ("female", "male"), "min_emoji_messages": 1}

_random = np.random.default_rng(0)
SCALING = Scaling(
    scale=pack(_random.random(features.COUNT) * (_random.random(features.COUNT) < 0.9)),
    centre=pack(_random.random(features.COUNT) / 20),
)
ENTRY = Entry(weight=0, bias=1, by_output=True, scaling=SCALING)


def network(hidden, outputs=2, spread=1.0):
    """The built-in model, or one with so many tanh units."""
    random = np.random.default_rng(0)
    if not hidden:
        weights = random.normal(0, spread, (SCALING.used + 1) * outputs)
        return Linear(scaling=SCALING, outputs=outputs, weights=pack(weights))
    return Neural(
        inputs=features.COUNT,
        outputs=outputs,
        layers=(Layer(kind="Linear", width=hidden), Layer(kind="Tanh"), Layer(kind="Linear", width=outputs)),
        code=None,
        features=None,
        trained=(True,) * 4,
        weights=pack(random.normal(0, spread, (features.COUNT + 1) * hidden + (hidden + 1) * outputs)),
        fixed=b"",
    )


def update(model, local_steps, learning_rate, **fields):
    fields = READS | {"model": model, "local_steps": local_steps, "learning_rate": learning_rate} | fields
    if isinstance(model, Linear):
        return LinearUpdate(**fields)
    hidden = model.layers[0].width
    size = (SCALING.used + 1) * hidden + (hidden + 1) * model.outputs
    return NeuralUpdate(**fields, entries=(ENTRY,), gains=(1, 1, 1), seed=0, size=size)


# A user's functions, by the names that the examples give them.
CODE = {
    "count": lambda history: history.lengths.sum(),
    "counts": lambda history: [history.lengths.sum(), history.messages, -1e3 * len(history.counts)],
}
_OWN = {"features": "counts", "scaling": Scaling(centre=pack([1, 2, 3]), scale=pack([1, 0.5, 0]))}
_BY = (Breakdown(label="gender", classes=READS["classes"]), Breakdown(label="language", classes=("en", "es")))

EXAMPLES = [
    Size(),
    Size(
        labels=[Declared(label="gender", classes=READS["classes"]), Declared(label="language", classes=())],
        label_weight=1,
    ),
    InputMean(**READS, clip_norm=0.9),
    *(OwnInputs(**READS, **_OWN, what=what) for what in ("sizes", "norm", "parts")),
    update(network(0), 1, 1, clip_norm=0.1),
    update(network(0, spread=1e5), 9, 100, clip_norm=1e-6),
    update(network(4), 1, 5, clip_norm=0.01),
    update(network(4), 3, 5, clip_norm=0.01),
    update(network(4, spread=1e5), 9, 100, clip_norm=1e-6),
    Brier(**READS, model=network(3)),
    Scores(**READS, model=network(0)),
    Confusion(**READS, model=network(0)),
    Confusion(**READS, model=network(3), by_activity=True),
    Confusion(**READS, model=network(0), group="language", groups=("en", "es")),
    ScoreHistogram(**READS, model=network(0), edges=pack([-1, 0, 1])),
    ScoreHistogram(**READS | {"classes": ("female", "male", "other")}, model=network(2, 3), edges=pack([0, 1, -1])),
    Vector(function="counts", size=3, by=_BY),
]
