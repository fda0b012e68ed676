import numpy as np

from fedmoji.common import features
from fedmoji.common.queries.cohort import Size
from fedmoji.common.queries.trait import Confusion, InputMean, Network, ScoreHistogram, TraitUpdate, layer_shapes
from fedmoji.common.wire import pack

READS = {"classes": ("female", "male"), "min_emoji_messages": 1}


def network(hidden, outputs=2, spread=1.0, seed=0):
    random = np.random.default_rng(seed)
    scale = random.random(features.COUNT) * (random.random(features.COUNT) < 0.9)
    size = sum(rows * columns for rows, columns in layer_shapes(np.count_nonzero(scale), hidden, outputs))
    centre = random.random(features.COUNT) / 20
    weights = random.normal(0, spread, size)
    return Network(centre=pack(centre), scale=pack(scale), hidden=hidden, outputs=outputs, weights=pack(weights))


EXAMPLES = [
    Size(),
    InputMean(**READS, count_weight=0.5, clip_norm=0.9),
    TraitUpdate(**READS, network=network(0), local_steps=1, learning_rate=1, clip_norm=0.1),
    TraitUpdate(**READS, network=network(4), local_steps=3, learning_rate=5, clip_norm=0.01),
    TraitUpdate(**READS, network=network(4, spread=1e5), local_steps=9, learning_rate=100, clip_norm=1e-6),
    Confusion(**READS, network=network(0)),
    Confusion(**READS, network=network(3), by_activity=True),
    Confusion(**READS, network=network(0), groups=("en", "es")),
    ScoreHistogram(**READS, network=network(0), edges=pack([-1, 0, 1])),
    ScoreHistogram(
        classes=("female", "male", "other"), min_emoji_messages=1, network=network(2, 3), edges=pack([0, 1, -1])
    ),
]
