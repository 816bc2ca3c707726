"""Work in forked processes, so that limits hold inside native code and a crash costs one item only."""

from __future__ import annotations

import os
import pickle
import resource
import select
import signal
from collections.abc import Callable, Iterator
from typing import BinaryIO, NamedTuple, NoReturn, TypeVar

T = TypeVar("T")


class Death(NamedTuple):
    """The worker ended without an answer. `status` is an exit code, or a signal's number negated."""

    status: int

    @property
    def timed_out(self) -> bool:
        return self.status == -signal.SIGALRM

    def __str__(self) -> str:
        return signal.strsignal(-self.status) or "" if self.status < 0 else f"exit code {self.status}"


class _Worker:
    __slots__ = ("pid", "orders", "answers", "item")

    def __init__(self, pid: int, orders: int, answers: BinaryIO) -> None:
        self.pid = pid
        self.orders = orders
        self.answers = answers
        self.item = -1

    def fileno(self) -> int:
        return self.answers.fileno()

    def give(self, item: int) -> None:
        self.item = item
        try:
            os.write(self.orders, item.to_bytes(4))
        except BrokenPipeError:
            pass  # It died while idle; the read that follows reports that.

    def close(self) -> None:
        os.close(self.orders)
        self.answers.close()

    def reap(self) -> Death:
        """Ends the worker and whatever it started."""
        for kill in (os.kill, os.killpg):
            try:
                kill(self.pid, signal.SIGKILL)
            except (ProcessLookupError, PermissionError):
                pass
        self.close()
        return Death(os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1]))


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_isolated(
    work: Callable[[int], T], count: int, workers: int, seconds: float, megabytes: int = 0
) -> Iterator[tuple[int, T | Death]]:
    """Yields `(i, work(i))` for each i below `count`, as they finish. Each call gets `seconds`.

    Workers inherit the caller's memory, so only answers are pickled. With `megabytes` they also get
    that limit, and a process group of their own, which ends nested workers together with them.
    """
    waiting = list(reversed(range(count)))
    live: list[_Worker] = []
    try:
        while waiting or live:
            while waiting and len(live) < workers:
                live.append(_spawn(work, seconds, megabytes, live))
                live[-1].give(waiting.pop())
            for worker in select.select(live, [], [])[0]:
                item = worker.item
                try:
                    answer: T | Death = pickle.load(worker.answers)
                except (EOFError, pickle.UnpicklingError):
                    live.remove(worker)
                    yield item, worker.reap()
                    continue
                if waiting:
                    worker.give(waiting.pop())
                else:
                    live.remove(worker)
                    worker.reap()
                yield item, answer
    finally:
        for worker in live:
            worker.reap()


def _spawn(work: Callable[[int], T], seconds: float, megabytes: int, others: list[_Worker]) -> _Worker:
    orders_in, orders_out = os.pipe()
    answers_in, answers_out = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            os.close(orders_out)
            os.close(answers_in)
            for other in others:
                other.close()
            if megabytes:
                os.setpgid(0, 0)
                _limit_memory(megabytes << 20)
            _serve(work, seconds, orders_in, open(answers_out, "wb"))  # noqa: SIM115
        finally:
            os._exit(1)
    os.close(orders_in)
    os.close(answers_out)
    return _Worker(pid, orders_out, open(answers_in, "rb"))


def _limit_memory(limit: int) -> None:
    hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
    resource.setrlimit(resource.RLIMIT_DATA, (limit if hard < 0 else min(limit, hard), hard))


def _serve(work: Callable[[int], T], seconds: float, orders: int, answers: BinaryIO) -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The alarm's default action ends the process wherever it is, even if its parent is gone.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    while order := os.read(orders, 4):
        signal.setitimer(signal.ITIMER_REAL, seconds)
        answer = work(int.from_bytes(order))
        signal.setitimer(signal.ITIMER_REAL, 0)
        pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()
    os._exit(0)
