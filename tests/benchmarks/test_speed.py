"""The speed benchmark compares like with like. Nothing here is timed."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import torch


@pytest.fixture(scope="module")
def product():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
        yield import_module("speed_product").Product.of(200)


@pytest.mark.parametrize("steps", [1, 3])
def test_the_rivals_network_and_data_give_the_products_update(product, tmp_path, steps):
    shared = import_module("rivals.workload")
    product.workload(shared.CHECKED).save(tmp_path / "workload.npz")
    workload, changes = shared.Workload.load(tmp_path / "workload.npz"), []
    for inputs, label in zip(torch.tensor(workload.inputs), torch.tensor(workload.labels), strict=True):
        network = shared.Network(workload)
        optimizer = torch.optim.SGD(network.parameters(), lr=1 / steps)
        for _ in range(steps):
            optimizer.zero_grad()
            network.loss(inputs[None], label[None]).backward()
            optimizer.step()
        changes.append(workload.change_to(network.arrays()))
    norms = np.linalg.norm(changes, axis=1)
    assert norms.min() < workload.clip_norm < norms.max()
    clipped = np.minimum(1, workload.clip_norm / norms) @ np.array(changes) / len(changes)
    np.testing.assert_allclose(product.change(steps), clipped, atol=1e-5)


@pytest.mark.parametrize("kernel", ["dense", "factored"])
def test_the_steps_in_between_give_the_products_update(product, kernel):
    checked = import_module("rivals.workload").CHECKED
    change = getattr(import_module("rivals.batched"), kernel)(product.workload(checked), checked)
    np.testing.assert_allclose(change, product.change(1), atol=1e-6)


def test_every_round_but_the_first_is_timed(product):
    assert len(np.diff(product.clock(1))) == import_module("speed_product").ROUNDS
