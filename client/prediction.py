"""The trait model, applied on the phone. What it says of a person stays there."""

import numpy as np

from fedmoji.client.features import inputs
from fedmoji.client.functions import inputs_of
from fedmoji.client.phones import Hosted
from fedmoji.common.arrays import Floats
from fedmoji.common.trait_model import TraitModel


def probabilities(model: TraitModel, phones: Hosted) -> Floats:
    """By phone and class. NaN where the model's own function gives no inputs."""
    function, parts = model.function(), [np.zeros((0, len(model.classes)))]
    for batch in filter(len, phones.batches()):
        if function is None:
            parts.append(model.probabilities(inputs(batch.histories)))
        else:
            rows, sound = inputs_of(function, batch.histories, len(model.inputs))
            parts.append(np.full((len(batch), len(model.classes)), np.nan))
            parts[-1][sound] = model.probabilities(rows[np.flatnonzero(sound)])
    return np.concatenate(parts)
