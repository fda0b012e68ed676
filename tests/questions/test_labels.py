"""A label that is a number."""

import numpy as np
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fedmoji as fm
from fedmoji.client.deployment.sharing import mismatches, with_values
from fedmoji.client.phones import Attribute
from fedmoji.common.queries.cohort import Declared, Size
from tests.federation import person, plan_of
from tests.people import answered, batch_of, phones_of

AGE = fm.Label("age", bins=[18, 30, 50, 100])
numbers = st.integers(-40, 40).map(lambda number: number / 8)


@given(st.lists(numbers, min_size=2, max_size=8, unique=True).map(sorted), st.lists(numbers, min_size=1, max_size=20))
def test_a_number_falls_into_the_bin_that_numpy_gives(edges, values):
    attribute = Attribute(tuple(map(str, values)), np.arange(len(values)))
    found = attribute.among(fm.Label("x", bins=edges).classes)
    for value, own in zip(values, found, strict=True):
        assert np.flatnonzero(np.histogram([value], edges)[0]).tolist() == ([own] if own >= 0 else [])


def test_what_is_no_number_is_in_no_bin_and_a_bin_may_be_open():
    attribute = Attribute(("old", "nan", "1e3", "−4", "[0, inf]"), np.arange(-1, 5))
    assert attribute.among(fm.Label("x", bins="-10, 0, inf").classes).tolist() == [-1, -1, -1, 1, 0, 1]


@pytest.mark.parametrize("bins", [[1], [2, 1], [1, 1], [1, float("nan")], 5, "a,b", [1, 1 + 1e-15], range(300)])
def test_bad_edges_are_refused(bins):
    with pytest.raises(fm.UserError, match=r"`bins=`.*rising"):
        fm.Label("age", bins=bins)


@pytest.mark.parametrize(("age", "cells"), [("18", [1, 0]), ("100", [0, 1]), ("17.5", [0, 0])])
def test_a_node_bins_what_its_owner_shared_for_the_first_count_and_for_its_note(age, cells):
    phones, labels = with_values(phones_of([person(1)]), {"age": age}), (Declared(label="Age", classes=AGE.classes),)
    assert answered(Size(labels=labels, label_weight=1), batch_of(phones)).dense().tolist() == [[1, *cells]]
    assert len(list(mismatches(plan_of(labels=labels), [phones]))) == (not any(cells))


def test_a_number_without_bins_is_refused_before_any_release_and_codes_are_not():
    table = pandas.DataFrame({"user": range(300), "time": "2024-01-01", "text": "😂"})
    table["age"], table["scale"] = table.user % 60 + 18, table.user % 5
    phones, stages = fm.Phones.from_frames(table.astype({"age": str}).replace({"age": {"18": "unsaid"}})), []
    for source in (phones, fm.Phones.synthetic(100)):
        with pytest.raises(fm.UserError, match=r"“age” is a number.*`bins="):
            fm.simulate(source, fm.Atlas("age"), progress=lambda *stage: stages.append(stage))
    assert not stages
    assert fm.simulate(phones, fm.Atlas("scale", analyses="model"), trust="none").classes == list("01234")


def test_every_task_takes_bins_from_the_command_line(cli, tmp_path):
    options = ("--label", "age", "--bins", "16,40,80", "--tasks", "stats,trait,suggest", "--rounds", 1)
    options += ("--phones", 300, "--stats", "popularity", "--trust", "none", "--out", tmp_path / "run")
    assert cli("simulate", *options).status == 0
    result = fm.load(tmp_path / "run")
    assert result.classes == ["[16, 40)", "[40, 80]"]
    young, old = (result["stats"].emoji_message_rate[name].value for name in result.classes)
    assert young > old
    assert list(result["trait"].predict(fm.Phones.synthetic(3)).columns) == result.classes
    assert "counts as not given" not in cli("suggest", tmp_path / "run", "--share", "age=33").err
