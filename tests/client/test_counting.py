from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fedmoji.client.counting import counted_in, merged, totals
from fedmoji.common.arrays import offsets, owners, select

lists = st.lists(st.lists(st.integers(0, 9), max_size=20), max_size=8)


def end_to_end(listed):
    return offsets(np.array([len(each) for each in listed], int)), np.array([at for each in listed for at in each], int)


def cells(counts):
    return [dict(zip(row.indices.tolist(), row.data.tolist(), strict=True)) for row in counts]


@given(lists, st.sampled_from([10, 2**30]))
def test_counts_and_totals_are_those_of_each_list_by_itself(listed, width):
    starts, values = end_to_end(listed)
    assert cells(counted_in(starts, values, width)) == [Counter(each) for each in listed]
    assert totals(values, starts).tolist() == [sum(each) for each in listed]


@given(lists)
def test_merging_counts_is_counting_anew_and_leaves_them_as_they_were(listed):
    counts = counted_in(*end_to_end(listed), 10)
    found = merged(counts, counts.indices % 3, 3, counts.indices != 4)
    assert cells(found) == [Counter(at % 3 for at in each if at != 4) for each in listed]
    assert cells(counts) == [Counter(each) for each in listed]


@given(lists)
def test_owners_and_selections_of_short_and_long_lists(listed):
    starts, values = end_to_end(listed)
    assert owners(starts).tolist() == [row for row, each in enumerate(listed) for _ in each]
    selected, positions = select(starts, np.arange(len(listed))[::-2])
    np.testing.assert_equal((selected, values[positions]), end_to_end(listed[::-2]))
