"""Work in forked processes, so that limits hold inside native code and a crash costs one item only.

No worker outlives its parent, however the parent ends: each holds a lifeline, a pipe whose other end only
the parent has, and the kernel ends the worker when that end closes.
"""

from __future__ import annotations

import mmap
import os
import resource
import select
import signal
from _pickle import UnpicklingError, dump, load  # `pickle` adds a version in Python, which is slow to import.
from _thread import allocate_lock
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import BinaryIO, NoReturn, TypeVar

from heapwright.records import NamedTuple

T = TypeVar("T")


class Death(NamedTuple):
    """The worker ended without an answer. `status` is an exit code, or a signal's number negated."""

    status: int
    too_deep: str = ""  #: the file whose nesting used up the stack, if that was the cause

    @property
    def timed_out(self) -> bool:
        return self.status == -signal.SIGALRM

    def __str__(self) -> str:
        return signal.strsignal(-self.status) or "" if self.status < 0 else f"exit code {self.status}"


#: This process's ends of the pipes to its workers, whichever thread started them. A new worker closes them.
_held: set[int] = set()
_forking = allocate_lock()
#: In a worker, memory that it shares with its parent: the path that `stack_blamed_on` names.
_blamed: mmap.mmap | None = None
_LONGEST_PATH = 4096
_NEWEST_PROTOCOL = -1


class _Worker:
    __slots__ = ("pid", "orders", "answers", "lifeline", "blamed", "item")

    def __init__(self, pid: int, orders: int, answers: int, lifeline: int, blamed: mmap.mmap) -> None:
        self.pid = pid
        self.orders = orders
        self.answers = answers
        self.lifeline = lifeline
        self.blamed = blamed
        self.item = -1

    def give(self, item: int) -> None:
        self.item = item
        try:
            os.write(self.orders, item.to_bytes(4))
        except BrokenPipeError:
            pass  # It died while idle; the read that follows reports that.

    def reap(self) -> Death:
        """Ends the worker and whatever it started."""
        for kill in (os.kill, os.killpg):
            try:
                kill(self.pid, signal.SIGKILL)
            except (ProcessLookupError, PermissionError):
                pass
        with _forking:
            for end in (self.orders, self.answers, self.lifeline):
                _held.discard(end)
                os.close(end)
        try:
            status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        except ChildProcessError:  # The caller ignores SIGCHLD, so the status is lost.
            return Death(-signal.SIGKILL)
        if status == -signal.SIGSEGV:
            return Death(status, os.fsdecode(self.blamed[:].rstrip(b"\0")))
        return Death(-status if status == signal.SIGSEGV else status)


@contextmanager
def stack_blamed_on(path: str) -> Iterator[None]:
    """If native code uses up a worker's stack inside the block, the worker's `Death` names the file.

    A handler for SIGSEGV tells that from other faults: it needs some stack, so it runs only after those.
    It is `_exit`, which makes the signal's number the exit code.
    """
    if _blamed is None:
        yield
        return
    from ctypes import CDLL, c_void_p

    libc = CDLL(None)
    libc.signal.restype = c_void_p
    outer, _blamed[:] = _blamed[:], os.fsencode(path)[:_LONGEST_PATH].ljust(_LONGEST_PATH, b"\0")
    handler = libc.signal(signal.SIGSEGV.value, libc._exit)
    try:
        yield
    finally:
        _blamed[:] = outer
        libc.signal(signal.SIGSEGV.value, c_void_p(handler))


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def end_with(lifeline: int) -> None:
    """Ends this process, even in native code, once the pipe has no writer. Nothing may be written to it."""
    import fcntl

    signal.signal(signal.SIGIO, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, (signal.SIGIO,))
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
    try:
        os.read(lifeline, 1)
    except BlockingIOError:
        return
    os._exit(1)


def map_isolated(
    work: Callable[[int], T],
    count: int,
    workers: int,
    seconds: float,
    megabytes: int = 0,
    spoils: Callable[[T], bool] | None = None,
) -> Iterator[tuple[int, T | Death]]:
    """Yields `(i, work(i))` for each i below `count`, as they finish. Each call gets `seconds`.

    Workers inherit the caller's memory, so only answers are pickled. With `megabytes` they also get
    that limit, and a process group of their own. A worker gets no more work after an answer that `spoils` it.
    """
    waiting = list(reversed(range(count)))
    live: dict[int, _Worker] = {}
    ready = select.poll()

    def retire(worker: _Worker) -> Death:
        ready.unregister(worker.answers)
        return live.pop(worker.answers).reap()

    try:
        while waiting or live:
            while waiting and len(live) < workers:
                worker = _spawn(work, seconds, megabytes)
                live[worker.answers] = worker
                ready.register(worker.answers, select.POLLIN)
                worker.give(waiting.pop())
            for end, _ in ready.poll():
                worker = live[end]
                item = worker.item
                try:
                    with open(end, "rb", closefd=False) as answers:
                        answer: T = load(answers)
                except (EOFError, UnpicklingError):
                    yield item, retire(worker)
                    continue
                if waiting and not (spoils and spoils(answer)):
                    worker.give(waiting.pop())
                else:
                    retire(worker)
                yield item, answer
    finally:
        for worker in live.values():
            worker.reap()


def _spawn(work: Callable[[int], T], seconds: float, megabytes: int) -> _Worker:
    global _blamed
    blamed = mmap.mmap(-1, _LONGEST_PATH)
    with _forking:
        orders_in, orders_out = os.pipe()
        answers_in, answers_out = os.pipe()
        lifeline_in, lifeline_out = os.pipe()
        _held.update((orders_out, answers_in, lifeline_out))
        pid = os.fork()
        if pid:
            for end in (orders_in, answers_out, lifeline_in):
                os.close(end)
            return _Worker(pid, orders_out, answers_in, lifeline_out, blamed)
    try:
        _blamed = blamed
        _leave_parent(lifeline_in, megabytes)
        _serve(work, seconds, orders_in, open(answers_out, "wb"))  # noqa: SIM115
    finally:
        os._exit(1)


def _leave_parent(lifeline: int, megabytes: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The default actions end the process wherever it is.
    fatal = (signal.SIGALRM, signal.SIGTERM, signal.SIGHUP)
    for number in fatal:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, fatal)
    while _held:
        os.close(_held.pop())
    end_with(lifeline)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A crash is a result, and leaves no file behind.
    if megabytes:
        os.setpgid(0, 0)
        limit, hard = _inherited_bytes() + (megabytes << 20), resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (limit if hard < 0 else min(limit, hard), hard))


def _inherited_bytes() -> int:
    """A large caller of the API must not use up its workers' limit."""
    try:
        with open("/proc/self/statm", "rb") as sizes:
            return int(sizes.read().split()[5]) * resource.getpagesize()
    except OSError:
        return 0


def _serve(work: Callable[[int], T], seconds: float, orders: int, answers: BinaryIO) -> NoReturn:
    while order := os.read(orders, 4):
        signal.setitimer(signal.ITIMER_REAL, seconds)
        answer = work(int.from_bytes(order))
        signal.setitimer(signal.ITIMER_REAL, 0)
        dump(answer, answers, _NEWEST_PROTOCOL)
        answers.flush()
    os._exit(0)
