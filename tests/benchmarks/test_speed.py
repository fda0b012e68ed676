"""The speed benchmark compares like with like. Nothing here is timed."""

import numpy as np
import pytest
import torch

from benchmarks.rivals.network import Network
from benchmarks.rivals.workload import CHECKED, Workload
from benchmarks.speed_product import KINDS, Product

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def product():
    return Product(200)


@pytest.mark.parametrize("steps", [1, 3])
@pytest.mark.parametrize("model", KINDS)
def test_the_rivals_model_and_data_give_the_products_update(product, tmp_path, model, steps):
    product.workload(model, CHECKED).save(tmp_path / "workload.npz")
    workload, changes = Workload.load(tmp_path / "workload.npz"), []
    for inputs, label in zip(torch.tensor(workload.inputs), torch.tensor(workload.labels), strict=True):
        network = Network(workload)
        optimizer = torch.optim.SGD(network.parameters(), lr=1 / steps)
        for _ in range(steps):
            optimizer.zero_grad()
            network.loss(inputs[None], label[None]).backward()
            optimizer.step()
        changes.append(workload.change_to(network.arrays()))
    norms = np.linalg.norm(changes, axis=1)
    assert steps > 1 or norms.min() < workload.clip_norm < norms.max()
    clipped = np.minimum(1, workload.clip_norm / norms) @ np.array(changes) / len(changes)
    for kind in KINDS[model]:
        np.testing.assert_allclose(product.change(kind, steps), clipped, atol=1e-5)


def test_a_lap_counts_the_updates_of_its_rounds(product):
    updates, clock = product.timed("built-in", 1)
    assert (updates, len(clock)) == (4 * product.trainers, 4)
