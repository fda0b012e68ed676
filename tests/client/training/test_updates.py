"""Each phone's update is that of torch's own SGD on that phone alone, in the coordinates of docs/questions.md."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from opacus import GradSampleModule
from opacus.optimizers import DPOptimizer
from torch import nn

from fedmoji.client.contribution import rounded_sum
from fedmoji.client.phones import NOT_GIVEN
from fedmoji.client.training.neural import Training
from fedmoji.client.training.scoring import Scoring
from fedmoji.common.networks.coordinates import Coordinates
from fedmoji.common.networks.modules import anatomy_of, weights_of
from fedmoji.common.privacy import grid
from fedmoji.common.wire import unpack
from fedmoji.simulations import synthetic
from tests.client.training.modules import CASES, INPUTS, UNRULY, Case, Custom, examples, query_for, two, vectors
from tests.people import batch_of


def by_sgd(module, query, row, label):
    """The vector, and the trained parameters after it. All is in float64, and autograd does the chain rule."""
    module = copy.deepcopy(module).double()
    start = {name: each.detach() for name, each in module.named_parameters() if each.requires_grad}
    names = list(start)
    others = [name for at, name in enumerate(names) if not any(at in (e.weight, e.bias) for e in query.entries)]
    layers = [(e.scaling.used + 1, start[names[e.weight]].shape[not e.by_output]) for e in query.entries]
    shapes = [*layers, *(start[name].shape for name in others)]
    parts = [torch.zeros(shape, dtype=torch.float64, requires_grad=True) for shape in shapes]

    def parameters():
        moved, now = [gain * part for gain, part in zip(query.gains, parts, strict=True)], dict(start)
        for entry, layer in zip(query.entries, moved, strict=False):
            centre, scale = (torch.tensor(unpack(each)) for each in (entry.scaling.centre, entry.scaling.scale))
            matrix = torch.diag(scale)[:, scale > 0] @ layer[:-1]
            bias = 0.1 * layer[-1] - centre @ matrix
            if entry.bias is None:
                matrix = matrix + torch.outer(centre * scale**2, bias) / max((centre * scale).norm(), 0.1) ** 2
            else:
                now[names[entry.bias]] = now[names[entry.bias]] + bias
            now[names[entry.weight]] = now[names[entry.weight]] + (matrix.T if entry.by_output else matrix)
        return now | {name: now[name] + part for name, part in zip(others, moved[len(layers) :], strict=True)}

    optimiser = torch.optim.SGD(parts, query.learning_rate)
    for _ in range(query.local_steps):
        optimiser.zero_grad()
        logits = torch.func.functional_call(module, parameters(), torch.tensor(row.toarray()))
        nn.functional.cross_entropy(logits, torch.tensor([label])).backward()
        optimiser.step()
    return [
        torch.cat([each.flatten() for each in tensors]).detach().numpy() for tensors in (parts, parameters().values())
    ]


@pytest.mark.parametrize("steps", [1, 3])
@pytest.mark.parametrize("name", CASES)
def test_a_phones_update_is_that_of_plain_sgd(name, steps):
    module, (ids, rows, labels) = CASES[name].module(), examples(5)
    query, labels[2] = query_for(module, CASES[name], steps, rate=0.3), NOT_GIVEN
    found, norms = vectors(query, module, ids, rows, labels)
    assert not found[2].any()
    np.testing.assert_allclose(norms, np.sum(found**2, axis=1), rtol=1e-9)
    coordinates = Coordinates(anatomy_of(query.model, module, True), query.entries)
    for phone in (0, 1, 3, 4):
        expected, weights = by_sgd(module, query, rows[[phone]], labels[phone])
        assert np.linalg.norm(found[phone] - expected) < 1e-4 * np.linalg.norm(expected)
        np.testing.assert_allclose(weights_of(module) + coordinates.change(expected, query.gains), weights, atol=1e-9)


@pytest.mark.parametrize("name", ["Tanh", "no bias", "LayerNorm first"])
@pytest.mark.parametrize("steps", [1, 2])
def test_inputs_far_from_their_centre(name, steps):
    module, (ids, rows, labels) = CASES[name].module(), examples(2)
    query = query_for(module, CASES[name], steps, rate=1e-4, offset=40)
    expected = by_sgd(module, query, rows[[0]], labels[0])[0]
    assert np.linalg.norm(vectors(query, module, ids, rows, labels)[0][0] - expected) < 1e-4 * np.linalg.norm(expected)


@pytest.mark.parametrize("name", CASES | UNRULY)
def test_only_a_module_that_needs_it_goes_one_phone_at_a_time(name):
    case = (CASES | UNRULY)[name]
    query = query_for(case.module(), case)
    training = Training(query, case.module())
    assert (training._method.together, bool(training._stack)) == (case.together, bool(query.model.layers))


@pytest.mark.parametrize("name", CASES)
def test_a_phones_logits_are_those_of_a_fresh_module_on_it_alone(name):
    module, (ids, rows, _) = CASES[name].module(), examples(5)
    expected = [copy.deepcopy(module).eval()(torch.Tensor(row[None]))[0].detach() for row in rows.toarray()]
    found = Scoring(query_for(module, CASES[name]).model, module).logits(ids, rows)
    np.testing.assert_allclose(found, np.array(expected), atol=1e-5)


@pytest.mark.parametrize("name", ["Dropout", "dropout in code"])
def test_with_dropout_the_update_is_that_of_sgd_under_the_phones_own_mask(name):
    module, (ids, rows, labels) = UNRULY[name].module(), examples(40)
    query = query_for(module, UNRULY[name])
    found = vectors(query, module, ids, rows, labels)[0]
    kept = found[:, : 5 * INPUTS].reshape(-1, INPUTS, 5).any(axis=1)
    assert 0.35 < kept.mean() < 0.65
    assert len(np.unique(kept, axis=0)) > 10
    first, *_, last = module.children()
    after = torch.tanh if name == "Dropout" else torch.clone
    for phone in range(4):
        masked = Custom(lambda s, x: s.b(after(s.a(x) * s.mask)), a=first, b=last, mask=torch.tensor(2.0 * kept[phone]))
        np.testing.assert_allclose(found[phone], by_sgd(masked, query, rows[[phone]], labels[phone])[0], atol=1e-5)


def counts(history):
    """Unscaled; and NaN, infinite, of the wrong length or failing for some phones."""
    broken = {0: [np.nan] * INPUTS, 1: [np.inf] * INPUTS, 2: [1], 3: None}
    if history.messages % 12 == 4:
        raise ValueError("a secret")
    return broken.get(history.messages % 12, [len(history.times), *np.bincount(history.hours % 11, minlength=11)])


@pytest.mark.filterwarnings("ignore:Full backward hook")
@pytest.mark.parametrize("name", ["GELU", "LayerNorm", "convolution"])
def test_a_round_on_a_functions_inputs_equals_opacus_clipped_sum(name, caplog):
    case, phones = replace(CASES[name], entries=[]), synthetic.generate(np.arange(60))
    module, labels = case.module(), phones.among("gender", synthetic.CLASSES)
    gains = [1] * len(list(module.parameters()))
    query = query_for(module, case, rate=1, gains=gains, classes=(*synthetic.CLASSES, "x"), clip_norm=2)
    total = rounded_sum(query, [batch_of(phones, code={"module": module, "inputs": counts})])

    read = np.flatnonzero((labels >= 0) & (phones.histories.emoji_messages > 0) & (phones.histories.messages % 12 > 4))
    rows = torch.Tensor([counts(phones.histories[phone]) for phone in read])
    wrapped = GradSampleModule(case.module(), loss_reduction="sum")
    if name == "LayerNorm":
        wrapped._module[2].inplace = False
    optimiser = DPOptimizer(
        torch.optim.SGD(wrapped.parameters(), 1),
        noise_multiplier=0,
        max_grad_norm=2,
        expected_batch_size=None,
        loss_reduction="sum",
    )
    nn.functional.cross_entropy(wrapped(rows), torch.tensor(labels[read]), reduction="sum").backward()
    norms = sum(each.grad_sample.flatten(1).square().sum(1) for each in wrapped.parameters()).sqrt()
    assert norms.min() < 2 < norms.max()
    optimiser.step()
    np.testing.assert_allclose(grid.from_grid(total, 2), weights_of(wrapped) - weights_of(module), atol=2e-4)
    assert "failed on" in caplog.text


def test_a_phone_whose_gradient_is_no_number_gives_zeros():
    case = Case(lambda: two(lambda s, x: s.b(s.a(x)) / x[:, :1]))
    (ids, rows, labels), module = examples(8), case.module()
    found, norms = vectors(query_for(module, case), module, ids, rows, labels)
    sound = rows.toarray()[:, 0] > 0
    assert 0 < sound.sum() < 8
    np.testing.assert_array_equal([found.any(axis=1), norms > 0], [sound, sound])
