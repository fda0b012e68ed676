"""A stopped sweep goes on only with the code that it was begun with."""

import pytest
from torch import nn

import fedmoji as fm


def mean_of(value):
    return fm.Mean(lambda history: value, (0, 10), name="constant")


def trait_by(units):
    layers = nn.Sequential(nn.Linear(fm.FEATURES, units), nn.Tanh(), nn.Linear(units, 2))
    return fm.Trait("gender", model=layers)


def stop_at_the_second(stage, done, total):
    if "repeat" in stage and done:
        raise KeyboardInterrupt


@pytest.mark.parametrize("task_with", [mean_of, trait_by])
def test_other_code_is_refused_and_the_same_goes_on(task_with, tmp_path, capsys):
    def sweep(task, progress=False):
        phones = fm.Phones.synthetic(200)
        return fm.tradeoff(phones, task, epsilons=[4], repeats=1, out=tmp_path / "out", progress=progress)

    with pytest.raises(KeyboardInterrupt):
        sweep(task := task_with(1), stop_at_the_second)
    with pytest.raises(fm.UserError, match="other data, options or code"):
        sweep(task_with(9))
    sweep(task)
    assert "Resuming: 1 of" in capsys.readouterr().err
