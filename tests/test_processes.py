import os
import signal
import time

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
