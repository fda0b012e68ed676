import threading

import pytest
import torch
from threadpoolctl import threadpool_info, threadpool_limits

import fedmoji as fm
from fedmoji.common.threads import single_threaded


def threads():
    return {pool["num_threads"] for pool in threadpool_info()} | {torch.get_num_threads()}


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    with threadpool_limits(3):
        yield
    torch.set_num_threads(before)


def test_a_simulation_has_one_thread_and_gives_the_caller_theirs_back():
    seen = set()

    def progress(stage, done, total):
        seen.update(threads())
        if stage == "Counting the phones":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fm.simulate(fm.Phones.synthetic(10), fm.Atlas(), progress=progress)
    assert (seen, threads()) == ({1}, {3})


def test_calls_that_overlap_leave_the_settings_as_they_were():
    entered, left = threading.Event(), threading.Event()

    def second():
        with single_threaded():
            entered.set()
            left.wait()

    with single_threaded():
        (other := threading.Thread(target=second)).start()
        entered.wait()
    left.set()
    other.join()
    assert threads() == {3}


def test_torch_keeps_the_threads_that_the_user_asked_for(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    with single_threaded():
        assert torch.get_num_threads() == 3
