import mmap
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

from heapwright.processes import Death, map_isolated


def test_every_item_is_answered():
    assert dict(map_isolated(lambda i: i * i, 5, 2, 10)) == {0: 0, 1: 1, 2: 4, 3: 9, 4: 16}


def test_a_crash_costs_one_item():
    def work(i):
        if i == 1:
            os.kill(os.getpid(), signal.SIGKILL)
        return i

    assert dict(map_isolated(work, 3, 1, 10)) == {0: 0, 1: Death(-signal.SIGKILL), 2: 2}


def test_the_time_limit_ends_a_worker():
    [(_, answer)] = map_isolated(lambda i: time.sleep(60), 1, 1, 0.05)
    assert answer.timed_out


def test_the_memory_limit_holds():
    def work(i):
        try:
            return len(bytearray(8 << 30))
        except MemoryError:
            return "refused"

    assert list(map_isolated(work, 1, 1, 10, 2048)) == [(0, "refused")]


def test_the_memory_limit_leaves_out_what_the_caller_holds():
    with mmap.mmap(-1, 256 << 20, mmap.MAP_PRIVATE):
        assert list(map_isolated(lambda i: len(bytearray(64 << 20)), 1, 1, 60, 128)) == [(0, 64 << 20)]


def test_a_spoilt_worker_is_replaced():
    pids = dict(map_isolated(lambda i: (i, os.getpid()), 3, 1, 10, spoils=lambda answer: answer[0] == 1))
    assert pids[0][1] == pids[1][1] != pids[2][1]


def test_nested_workers_end_with_theirs(shell):
    def inner(i):
        shell.write("pid", str(os.getpid()))
        os.kill(os.getppid(), signal.SIGKILL)
        time.sleep(1000)

    [(_, answer)] = map_isolated(lambda i: list(map_isolated(inner, 1, 1, 1000)), 1, 1, 1000)
    assert answer == Death(-signal.SIGKILL)
    shell.wait_for(lambda: not shell.is_running(int((shell.folder / "pid").read_text())))


def test_threads_may_start_workers_at_once():
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda n: dict(map_isolated(lambda i: n + i, 2, 2, 60)), range(12))
    assert list(answers) == [{0: n, 1: n + 1} for n in range(12)]
