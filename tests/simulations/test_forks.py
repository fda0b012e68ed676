import errno
import os
import signal
import subprocess
import sys
import textwrap
import time
from contextlib import closing
from unittest.mock import Mock

import psutil
import pytest

from fedmoji.common.errors import UserError
from fedmoji.simulations import forks
from fedmoji.simulations.cores import cores
from fedmoji.simulations.forks import in_forks

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


@pytest.fixture(autouse=True)
def three_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(forks, "cores", lambda: 3)


@pytest.mark.parametrize("count", [0, 1, 2, 3, 20])
def test_every_job_is_done_in_order(count):
    assert list(in_forks(lambda job: job * job, range(count))) == [job * job for job in range(count)]


def test_copies_share_what_the_first_job_cached_and_keep_to_one_core():
    cache = {}
    first, *rest = in_forks(lambda job: (os.getpid(), cache.setdefault("by", job), cores()), range(6))
    assert first[0] == os.getpid()
    assert all(process != os.getpid() and (by, threads) == (0, 1) for process, by, threads in rest)
    assert not any(psutil.pid_exists(process) for process, *_ in rest)
    assert "OMP_NUM_THREADS" not in os.environ


def test_an_error_in_a_copy_reaches_the_caller():
    def work(job):
        if job == 3:
            raise UserError("the third")

    with pytest.raises(UserError, match="the third"):
        list(in_forks(work, range(6)))


def test_the_jobs_of_a_killed_copy_are_done_here():
    own = os.getpid()

    def work(job):
        if job == 3 and os.getpid() != own:
            os.kill(os.getpid(), signal.SIGKILL)
        return job

    assert list(in_forks(work, range(9))) == list(range(9))


def test_the_jobs_are_done_here_if_the_system_makes_no_copy(monkeypatch):
    monkeypatch.setattr(os, "fork", Mock(side_effect=OSError(errno.ENOMEM, "no memory")))
    assert list(in_forks(abs, range(9))) == list(range(9))


def test_closing_ends_copies_at_work():
    with closing(in_forks(lambda job: time.sleep(3600 * (job > 1)) or os.getpid(), range(9))) as done:
        _, copy = next(done), next(done)
    assert not psutil.pid_exists(copy)


def test_no_copy_is_made_unless_allowed():
    assert set(in_forks(lambda job: os.getpid(), range(6), allowed=False)) == {os.getpid()}


def test_no_copy_is_made_beside_threads_that_were_asked_for(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    assert set(in_forks(lambda job: os.getpid(), range(6))) == {os.getpid()}


def test_no_copy_is_made_without_the_memory_for_two(monkeypatch):
    memory = psutil.virtual_memory()._replace(available=psutil.Process().memory_info().rss)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    assert set(in_forks(lambda job: os.getpid(), range(6))) == {os.getpid()}


def test_copies_end_with_a_killed_parent():
    script = """
        import time
        from fedmoji.simulations import forks
        forks.cores = lambda: 3
        for _ in forks.in_forks(lambda job: time.sleep(3600 * (job > 1)), range(9)):
            print(flush=True)
    """
    with subprocess.Popen([sys.executable, "-c", textwrap.dedent(script)], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline(), parent.stdout.readline()
        copies = psutil.Process(parent.pid).children()
        parent.kill()
        parent.communicate(timeout=60)  # each copy holds the pipe open until it ends
    assert len(copies) == 3
