"""Phones do not affect each other, whatever the module does and whatever weights the server chose."""

import numpy as np
import pytest
import torch
from torch import nn

from fedmoji.client.contribution import rounded_sum
from fedmoji.client.history import Histories
from fedmoji.client.phones import NOT_GIVEN, Hosted
from fedmoji.client.training import lanes
from fedmoji.client.training.scoring import Scoring
from fedmoji.common.privacy import grid
from fedmoji.common.queries.trait import Brier
from fedmoji.simulations import synthetic
from tests.client.training.modules import (
    ACTIVATIONS,
    CASES,
    FIRST,
    INPUTS,
    UNRULY,
    Case,
    examples,
    query_for,
    two,
    vectors,
)
from tests.people import batch_of

PHONES = 400  # some share a lane, so there are several blocks


def chaotic(width):
    """Every layer magnifies a rounding error, and the widths leave phones' values astride the processor's vectors."""
    layers = []
    for kind in [*ACTIVATIONS, *[nn.Tanh] * 13]:
        layers += [nn.Linear(width if layers else INPUTS, width), nn.LayerNorm(width), kind()]
        nn.init.constant_(layers[-2].weight, 3)
        nn.init.orthogonal_(layers[-3].weight, 10)
    return nn.Sequential(*layers, nn.Linear(width, 3))


def waves(self, x):
    """Phones' values lie in all the ranges that a sine treats differently."""
    return self.b((self.a(x) * 1e7 ** x[:, :1]).sin().mul(1e4).cos())


AMPLIFYING = {
    **{f"chaotic, {width} wide": Case(lambda width=width: chaotic(width), FIRST) for width in (7, 33)},
    "waves": Case(lambda: two(waves)),
    "fails on some": Case(lambda: two(lambda s, x: s.b(s.a(x)) * torch.ones(3)[(x[:, :1] * 3.3).long()])),
}
ALL = CASES | UNRULY | AMPLIFYING


def test_a_phones_lane_follows_from_its_id_alone():
    ids = examples(1000)[0]
    blocks = lanes.blocks(ids, 64)
    block, lane = np.nonzero(blocks != lanes.EMPTY)
    assert sorted(blocks[block, lane]) == list(range(1000))
    np.testing.assert_array_equal(ids[blocks[block, lane]] % 64, lane)


@pytest.mark.parametrize("steps", [1, 2])
@pytest.mark.parametrize("name", [name for name in ALL if name != "fails on some"])
def test_a_phone_gives_the_same_bits_alone_as_in_any_company(name, steps):
    module, count = ALL[name].module(), PHONES if ALL[name].together else 6
    offset = 30 if "no bias" in name else 0.3
    (ids, rows, labels), query = examples(count), query_for(module, ALL[name], steps, offset=offset)
    wanted = [0, count // 2, count - 1]
    together = vectors(query, module, ids, rows, labels, wanted)
    assert together[0].any()
    alone = vectors(query, module, ids[wanted], rows[wanted], labels[wanted])
    np.testing.assert_array_equal(alone[0], together[0])
    np.testing.assert_allclose(alone[1], together[1], rtol=1e-14)
    if steps == 1:
        scoring = Scoring(query.model, module)
        np.testing.assert_array_equal(scoring.logits(ids[-1:], rows[[-1]]), scoring.logits(ids, rows)[-1:])


@pytest.mark.parametrize("name", ["chaotic, 7 wide", "chaotic, 33 wide", "waves"])
def test_the_amplifying_modules_would_show_an_error_in_the_last_bit(name):
    module, (ids, rows, labels) = ALL[name].module(), examples(100)
    query = query_for(module, ALL[name])
    first, second = (vectors(query, module, ids, each, labels)[0] for each in (rows, rows * (1 + 2**-23)))
    moved = np.linalg.norm(first - second, axis=1) / np.linalg.norm(first, axis=1).clip(1e-300)
    assert moved.max() > 1000 * 2**-23


@pytest.mark.parametrize("name", ["sin", "tan", "tanh", "exp", "log", "erf", "lgamma", "sigmoid", "sqrt"])
def test_torch_rounds_a_value_alike_whatever_lies_beside_it(name):
    """A vectorised function could take another path when one of its values is huge, tiny or no number."""
    values = torch.randn(600, generator=torch.Generator().manual_seed(0)).abs() * torch.logspace(-3, 1.5, 600)
    expected = getattr(torch, name)(values)[::3]
    for factor in (0, -1, 1e-40, 1e12, torch.inf, torch.nan):
        beside = values * factor
        beside[::3] = values[::3]
        assert getattr(torch, name)(beside)[::3].equal(expected)


def hours(history):
    counts = np.bincount(history.hours // 2, minlength=INPUTS)
    return counts / counts.max()


def emptied(phones, phone):
    """It attends with no message and no label."""
    kept = np.arange(len(phones)) != phone
    rest = phones.take(np.flatnonzero(kept))
    starts = {
        name: np.insert(getattr(rest.histories, name), phone, getattr(rest.histories, name)[phone])
        for name in ("message_start", "plain_start")
    }
    fields = {name: getattr(rest.histories, name) for name in Histories.__dataclass_fields__}
    gender = phones.shared["gender"]
    shared = {"gender": type(gender)(gender.values, np.where(kept, gender.codes, NOT_GIVEN))}
    return Hosted(phones.ids, Histories(**fields | starts), shared)


@pytest.mark.parametrize("steps", [1, 2])
@pytest.mark.parametrize("name", ["mixes rows", "keeps a list", "writes a buffer", *UNRULY, *AMPLIFYING])
def test_neighbouring_cohorts_differ_by_one_phones_vector(name, steps):
    module = ALL[name].module()
    phones = synthetic.generate(np.arange(PHONES if ALL[name].together and name != "fails on some" else 16))
    update = query_for(module, ALL[name], steps, classes=(*synthetic.CLASSES, "x"), clip_norm=1e-3)
    code = {"module": module, "inputs": hours}
    scored = Brier(**{field: getattr(update, field) for field in Brier.model_fields})

    def total(query, cohort):
        return rounded_sum(query, [batch_of(cohort, code=code)]).view(np.int64)

    for query in (update, scored)[: 3 - steps]:
        phone, own = next((at, own) for at in range(16) if (own := total(query, phones.take(np.array([at])))).any())
        assert np.linalg.norm(own) <= grid.sensitivity(query.dimension)
        whole, others = total(query, phones), np.delete(np.arange(len(phones)), phone)
        for neighbour in (emptied(phones, phone), phones.take(others), phones.take(others[::-1])):
            assert np.abs(whole - total(query, neighbour) - own).max() <= 1  # each sum is rounded once
