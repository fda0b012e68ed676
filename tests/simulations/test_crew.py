import threading
from functools import partial

import numpy as np
import pytest

import fedmoji as fm
from fedmoji.simulations import cores, crew, populations, synthetic
from fedmoji.simulations.synthetic.summary import Summarised

GENDER = fm.Label(synthetic.LABEL, synthetic.CLASSES)


@pytest.fixture
def threads(monkeypatch):
    monkeypatch.setattr(crew, "_WORTH_A_THREAD", 0)
    return lambda count: monkeypatch.setattr(cores, "cores", lambda: count)


def figures(tasks, **options):
    result = fm.simulate(fm.Phones.synthetic(900), tasks, nodes=3, seed=1, exact=True, progress=False, **options)
    return [found.model_dump() for each in (result, result.exact) for found in each.findings.values()]


@pytest.mark.parametrize("dropout", [0, 0.3])
def test_threads_change_no_figure(threads, dropout):
    tasks = [fm.Atlas(GENDER), fm.Trait(GENDER, rounds=3), fm.Keyboard(GENDER, rounds=2)]
    threads(3)
    together = figures(tasks, dropout=dropout, epsilon=16)
    threads(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(crew, "_WORTH_A_THREAD", np.inf)
        assert figures(tasks, dropout=dropout, epsilon=16) == together


def test_each_batch_is_summed_once_a_release(threads, monkeypatch):
    summed, plain = [], crew.clipped_sum
    monkeypatch.setattr(crew, "clipped_sum", lambda query, batch: summed.append(len(batch)) or plain(query, batch))
    threads(2)
    result = fm.simulate(fm.Phones.synthetic(900), [fm.Trait(GENDER, rounds=3)], nodes=3, progress=False, insist=True)
    assert sum(summed) == 900 * result.server_saw.sums


def test_a_users_function_stays_on_the_callers_thread(threads):
    seen = set()

    def messages(history):
        seen.add(threading.get_ident())
        return history.messages

    threads(3)
    figures([fm.Mean(messages, bounds=(0, 100))])
    assert seen == {threading.get_ident()}


def test_results_come_in_order_and_an_error_ends_the_threads(threads):
    threads(3)
    before, inverses = threading.active_count(), cores.side_by_side(partial(divmod, 1), [1, -1, 2, 0, *range(1, 50)])
    assert [next(inverses) for _ in range(3)] == [(1, 0), (-1, 0), (0, 1)]
    with pytest.raises(ZeroDivisionError):
        next(inverses)
    assert threading.active_count() == before


def test_the_users_limit_on_threads_holds(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert cores.cores() == 1


def test_summarised_phones_give_the_same_figures_and_a_trait_needs_no_messages(monkeypatch):
    tasks = [fm.Trait(GENDER, rounds=3), fm.Atlas(GENDER)]
    whole = figures(tasks, epsilon=16)
    monkeypatch.setattr(populations, "_KEPT_WHOLE", 0)
    assert figures(tasks, epsilon=16) == whole

    phones = fm.Phones.synthetic(900)
    fm.simulate(phones, tasks[:1], nodes=3, exact=True, progress=False)
    assert {(type(part.histories), "emoji" in vars(part.histories)) for part in phones.parts()} == {(Summarised, False)}
