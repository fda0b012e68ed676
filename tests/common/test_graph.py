from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedmoji.common.privacy.graph import Graph, degree, graph_of, quorum


def test_the_quorum_is_four_fifths_rounded_up():
    assert [quorum(nodes) for nodes in (1, 2, 4, 5, 6, 10, 11, 1000)] == [1, 2, 4, 4, 5, 8, 9, 800]


@given(st.integers(1, 400), st.binary(min_size=32, max_size=32), st.data())
def test_neighbours_are_mutual_and_the_threshold_is_over_half(nodes, fingerprint, data):
    graph, member = graph_of(nodes, fingerprint), data.draw(st.integers(0, nodes - 1))
    neighbours = graph.neighbours(member)
    assert len(set(neighbours) - {member}) == degree(nodes) < 2 * graph.threshold
    assert all(graph.neighbours(peer)[graph.place(peer, member)] == member for peer in neighbours)


@pytest.mark.parametrize("nodes", [65, 100, 1000, 5000])
def test_a_random_fifth_dropping_out_fails_less_than_once_in_a_million(nodes):
    graph, gone = graph_of(nodes, bytes(32)), nodes // 5
    size = degree(nodes)
    short = sum(comb(nodes - 1 - gone, left) * comb(gone, size - left) for left in range(graph.threshold))
    assert nodes * short * 10**6 < comb(nodes - 1, size)
    assert size <= 100


def test_survivors_must_be_enough_connected_and_well_tied():
    everyone = list(range(1000))
    graph = graph_of(1000, bytes(32))
    random = sorted(np.random.default_rng(0).permutation(1000)[:800].tolist())
    assert graph.protects(everyone, random)
    assert not graph.protects(everyone, random[1:])

    cut_off = sorted(set(everyone) - set(graph.neighbours(7)[3:]))
    assert not graph.protects(cut_off, cut_off)
    assert not graph.protects(cut_off, [member for member in cut_off if member != 7])

    odd_and_even = Graph(20, (0, 2, 4, 16, 18), 3)
    assert not odd_and_even.protects(range(20), range(20))
