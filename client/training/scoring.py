"""A user's own module: each phone's logits."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from scipy import sparse

from fedmoji.client.training import lanes, seating
from fedmoji.common.arrays import Floats, Words
from fedmoji.common.code import Code
from fedmoji.common.networks.chance import reseed, seeded
from fedmoji.common.networks.forward import Forward, vectorises
from fedmoji.common.networks.modules import anatomy_of
from fedmoji.common.queries.trait import Neural


class Scoring:
    """Making it needs no data, and raises if the module cannot be built and run here."""

    def __init__(self, model: Neural, template: Callable[..., Any] | None) -> None:
        self._anatomy = anatomy = anatomy_of(model, template, training=False)
        self._together = vectorises(anatomy)
        self._direct = [name for name, each in anatomy.products.items() if self._together and each.sole and each.direct]
        self._read = not self._together or anatomy.reads_row_beyond(self._direct)
        self._lanes = lanes.count(anatomy.activations + self._read * model.inputs) if self._together else 1

    @seeded(0)
    def logits(self, ids: Words, inputs: sparse.csr_array) -> Floats:
        found = np.zeros((len(ids), self._anatomy.outputs))
        products = seating.products(self._anatomy, self._direct, inputs)
        for seats in lanes.blocks(ids, self._lanes):
            given = {name: seating.seated(values, seats) for name, values in products.items()}
            reseed(0)
            with torch.no_grad():
                logits = Forward(self._anatomy, self._together)(seating.rows(inputs, seats, self._read), {}, given)[0]
            found[seats[seats != lanes.EMPTY]] = logits.numpy()[seats != lanes.EMPTY]
        return found


_scoring = lru_cache(maxsize=1)(Scoring)  # every batch has the same


def scoring(model: Neural, code: Code) -> Scoring:
    return _scoring(model, code[model.code] if model.code else None)
