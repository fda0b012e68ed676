"""A query that cannot be run is refused from the query alone."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedmoji.client.answers.registry import prepare
from fedmoji.client.training.neural import Training
from fedmoji.common.networks.layers import MAX_LAYERS, MAX_WIDTH
from fedmoji.common.queries.trait import MAX_WEIGHTS, NeuralUpdate
from fedmoji.common.wire import pack
from tests.client.training.modules import CASES, INPUTS, examples, query_for, vectors

MODULE = CASES["Tanh"].module()
SOUND = query_for(MODULE, CASES["Tanh"]).model_dump()
(ENTRY,) = SOUND["entries"]
HUGE = {"kind": "Linear", "width": MAX_WIDTH}


def changed(model=(), entry=(), **fields):
    return SOUND | {"model": SOUND["model"] | dict(model), "entries": [ENTRY | dict(entry)]} | fields


def prepared(fields):
    query = NeuralUpdate.model_validate(fields)
    prepare(query, {"module": CASES["raw"].module()})
    return query


ABSURD = {
    "a layer that is not listed": changed({"layers": [{"kind": "BatchNorm1d"}]}),
    "gigabytes of layers": changed({"layers": [HUGE] * MAX_LAYERS}),
    "too many layers": changed({"layers": [{"kind": "Tanh"}] * 100_000}),
    "too wide": changed({"layers": [{"kind": "Linear", "width": 2**40}]}),
    "too many weights": changed({"layers": None, "code": "module", "weights": bytes(4 * MAX_WEIGHTS + 4)}),
    "weights of another module": changed({"layers": None, "code": "module"}),
    "code that is not there": changed({"layers": None, "code": "os:system"}),
    "layers and code": changed({"code": "module"}),
    "weights that are no numbers": changed({"weights": pack(np.full(len(SOUND["model"]["weights"]) // 4, np.nan))}),
    "a frozen weight too many": changed({"trained": [False, True, True, True]}),
    "another number of classes": changed({"outputs": 2}, classes=["a", "b"]),
    "another size": changed(size=SOUND["size"] + 1),
    "a size of terabytes": changed(size=2**40),
    "a gain too few": changed(gains=[1, 1]),
    **{f"a gain of {gain}": changed(gains=[1, 1, gain]) for gain in (-1, 1e30, np.nan)},
    "steps without end": changed(local_steps=10**9),
    "an entry that is not there": changed(entry={"weight": 9}),
    "an entry that is no matrix": changed(entry={"weight": 1, "bias": None}),
    "an entry turned round": changed(entry={"by_output": False}),
    "another layer's bias": changed(entry={"bias": 3}),
    "an entry twice": changed(entries=[ENTRY] * 2),
    "a negative scale": changed(entry={"scaling": ENTRY["scaling"] | {"scale": pack(-np.ones(INPUTS))}}),
}


@pytest.mark.parametrize("name", ABSURD)
def test_an_absurd_query_is_refused_in_little_memory(name):
    prepared(SOUND)
    tracemalloc.start()
    try:
        with pytest.raises((ValueError, LookupError)):
            prepared(ABSURD[name])
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


def test_layers_that_are_cheap_to_send_and_costly_to_run_go_in_small_blocks():
    layers = [HUGE, *[{"kind": "Tanh"}] * (MAX_LAYERS - 2), {"kind": "Linear", "width": 3}]
    size = (INPUTS + 1) * MAX_WIDTH + (MAX_WIDTH + 1) * 3
    query = prepared(changed({"layers": layers, "weights": bytes(4 * size)}, entries=[], gains=[1] * 4, size=size))
    assert Training(query, None)._method.lanes * MAX_LAYERS * MAX_WIDTH <= 2**20


powers = st.lists(st.sampled_from([0, 1e-44, 1e-30, 1e-8, 1, 1e8, 1e29]), min_size=INPUTS, max_size=INPUTS)


@given(powers, powers, powers, st.sampled_from([1, None]), st.sampled_from([1e-30, 1, 1e6]), st.sampled_from([1, 2]))
def test_under_any_scaling_the_norm_that_is_clipped_is_the_norm_of_the_vector(centre, scale, units, bias, gain, steps):
    """Inputs at the centre itself are where a norm that rests on a difference would cancel."""
    ids, rows, labels = examples(4)
    rows = type(rows)(
        np.vstack([centre, np.multiply(centre, 1 + 2**-20), rows[2:].toarray() * units]).astype(np.float32), dtype=float
    )
    size = (np.count_nonzero(scale) + 1) * 5 + 18 + 5 * (not bias)
    entry = {"bias": bias, "scaling": {"centre": pack(centre), "scale": pack(scale)}}
    query = prepared(changed(entry=entry, size=size, gains=[gain] * (3 if bias else 4), local_steps=steps))
    found, norms = vectors(query, None, ids, rows, labels)
    assert np.isfinite(found).all()
    np.testing.assert_allclose(norms, np.sum(found**2, axis=1), rtol=1e-9, atol=1e-250)
