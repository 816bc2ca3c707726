"""Shows an observer each question that Python code or libclang asks of the file system.

It works below the front ends, so it covers a new language, or a new way to include a file, unchanged.
It changes the whole process, and so is only for one with a single thread, such as a job's worker.
"""

from __future__ import annotations

import builtins
import io
import mmap
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from heapwright.project.readings import CONTENT, LINK, LISTING, PACKAGE, STATUS, VARIABLE

_PYTHON_FUNCTIONS = (
    *((builtins, "open", CONTENT), (io, "open", CONTENT), (os, "open", CONTENT), (os, "stat", STATUS)),
    *((os, "access", STATUS), (os, "lstat", LINK), (os, "readlink", LINK)),
    *((os, "listdir", LISTING), (os, "scandir", LISTING)),
)
#: What each function asks, and which of its arguments is the path.
NATIVE_FUNCTIONS = {
    **dict.fromkeys(("open", "open64", "fopen", "fopen64"), (CONTENT, 0)),
    **dict.fromkeys(("stat", "stat64", "access"), (STATUS, 0)),
    **dict.fromkeys(("lstat", "lstat64", "readlink"), (LINK, 0)),
    **dict.fromkeys(("__xstat", "__xstat64"), (STATUS, 1)),
    **dict.fromkeys(("__lxstat", "__lxstat64"), (LINK, 1)),
    "opendir": (LISTING, 0),
    "getenv": (VARIABLE, 0),
}
#: For `__DATE__`, `__TIME__` and `__TIMESTAMP__`.
_CLOCKS = ("localtime", "localtime_r")
#: With these libclang only finds other programs, which it does not run, or sets up threads and messages.
_IDLE_VARIABLES = ("LIBCLANG_", "PATH", "COMPILER_PATH", "LIBRARY_PATH", "PWD", "TERM", "NO_COLOR", "TMPDIR")


class Observer:
    """A subclass gives `see`. Files of heapwright and of libclang are not shown: the version covers them."""

    def __init__(self, folder: str) -> None:
        self.folder = folder  #: the working folder, as the code is to see it
        self._own: tuple[str, ...] = (PACKAGE + os.sep,)
        self._is_busy = False
        self._missed = mmap.mmap(-1, 1)  # Shared with the processes that the job forks.

    def see(self, question: str) -> str | None:
        """Called before the question is asked. It may return another path, to be asked about instead."""
        raise NotImplementedError

    @property
    def has_missed(self) -> bool:
        """Whether something was asked that the observer could not follow."""
        return bool(self._missed[0])

    def miss(self) -> None:
        self._missed[0] = 1

    @contextmanager
    def observing(self, with_libclang: bool) -> Iterator[None]:
        os.environ["PWD"] = self.folder  # libclang takes its working folder from here.
        with ExitStack() as stack:
            if with_libclang:
                self._observe_libclang(stack)
            for module, name, asked in _PYTHON_FUNCTIONS:
                stack.callback(setattr, module, name, getattr(module, name))
                setattr(module, name, self._python_function(getattr(module, name), asked))
            stack.callback(setattr, os, "getcwd", os.getcwd)
            os.getcwd = lambda: self.folder
            yield

    def _show(self, asked: str, name: str) -> str | None:
        if asked != VARIABLE:
            name = os.path.join(self.folder, name) if name else ""
            if os.path.normpath(name).startswith(self._own) if ".." in name else name.startswith(self._own):
                return None
        if asked != CONTENT and name.startswith("/proc/self/fd"):
            return None  # libclang asks there for the real name of each file that it has opened.
        if self._is_busy or not name or "\0" in name or name.startswith(_IDLE_VARIABLES):
            return None
        self._is_busy = True
        try:
            return self.see(asked + name)
        except Exception:  # Such as a lack of memory, which must not unwind into libclang.
            self.miss()
            return None
        finally:
            self._is_busy = False

    def _python_function(self, real: Callable[..., Any], asked: str) -> Callable[..., Any]:
        def observed(path: Any = os.curdir, *more: Any, **named: Any) -> Any:
            if named.keys() & {"file", "dir_fd", "follow_symlinks"}:
                self.miss()
                return real(*([] if "file" in named else [path]), *more, **named)
            instead = None if isinstance(path, int) else self._show(asked, os.fsdecode(path))
            return real(instead or path, *more, **named)

        return observed

    def _observe_libclang(self, stack: ExitStack) -> None:
        from ctypes import addressof, create_string_buffer, string_at

        from heapwright.frontends.c import clang
        from heapwright.project import native_calls

        def handler(asked: str, index: int) -> native_calls.Handler:
            def observed(real: Callable[..., int], arguments: list[int]) -> int:
                if instead := self._show(asked, os.fsdecode(string_at(arguments[index]))):
                    path = create_string_buffer(os.fsencode(instead))
                    arguments[index] = addressof(path)
                return real(*arguments)

            return observed

        def clock(real: Callable[..., int], arguments: list[int]) -> int:
            self.miss()
            return real(*arguments)

        self._own += (os.path.dirname(clang.HOME) + os.sep,)
        handlers = {name: handler(*meaning) for name, meaning in NATIVE_FUNCTIONS.items()}
        handlers |= dict.fromkeys(_CLOCKS, clock)
        try:
            diverted = stack.enter_context(native_calls.diverted(clang.library, handlers))
        except OSError:
            diverted = set()
        # A build of libclang that makes its calls in another way would seem to ask nothing.
        asked = {NATIVE_FUNCTIONS[name][0] for name in diverted & NATIVE_FUNCTIONS.keys()}
        if not asked >= {CONTENT, STATUS, VARIABLE}:
            self.miss()
