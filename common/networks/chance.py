"""The random numbers that a module draws."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

_ONE_AT_A_TIME = threading.RLock()  # the generators are the whole process's


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """With gradients on, and with torch's, NumPy's and Python's generators at `seed`. The caller's come back after.

    A generator that went on from one phone to the next would let a phone's absence change what the others draw.
    """
    with _ONE_AT_A_TIME, torch.inference_mode(False), torch.enable_grad():
        before = torch.get_rng_state(), np.random.get_state(), random.getstate()
        reseed(seed)
        try:
            yield
        finally:
            torch.set_rng_state(before[0])
            np.random.set_state(before[1])
            random.setstate(before[2])


def reseed(seed: int) -> None:
    """Within `seeded`, at a tenth of its cost."""
    torch.default_generator.manual_seed(seed)
    np.random.seed(seed % 2**32)
    random.seed(seed)
