import pandas
import pytest

import fedmoji as fm
from fedmoji.common.progress import Display
from fedmoji.simulations.tradeoff.people import gather
from fedmoji.simulations.tradeoff.sweep import Sweep


@pytest.mark.parametrize(("task", "kept"), [(fm.Atlas(group="town"), 40), (fm.Atlas(by="town"), 32)])
def test_a_sweep_keeps_as_many_undeclared_values_as_a_run_would(task, kept):
    towns = [f"town {at:02}" for at in range(40) for _ in range(5 + (at >= 8))]
    messages = pandas.DataFrame({"user": range(len(towns)), "time": "2024-01-01", "text": "😂", "town": towns})
    (label,) = gather(Sweep(fm.Phones.from_frames(messages), [task]), Display()).agenda.labels
    assert list(label.classes) == sorted(set(towns))[-kept:]
