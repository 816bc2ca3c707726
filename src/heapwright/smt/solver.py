"""Z3, fed SMT-LIB text through its C interface, which is far cheaper than its Python bindings."""

from __future__ import annotations

import ctypes
import os
import sys
from functools import cache
from importlib.machinery import PathFinder
from typing import Literal

from heapwright.smt.sexpr import Sexpr, parse

Answer = Literal["sat", "unsat", "unknown"]


class SolverError(Exception):
    """Z3 did not accept our text. It would go on without that command, so nothing after it counts."""


_ERROR_HANDLER = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int)(lambda context, code: None)


@cache
def _library() -> ctypes.CDLL:
    spec = PathFinder.find_spec("z3")
    assert spec is not None and spec.origin is not None, "z3-solver is not installed"
    name = "libz3.dylib" if sys.platform == "darwin" else "libz3.so"
    z3 = ctypes.CDLL(os.path.join(os.path.dirname(spec.origin), "lib", name))
    z3.Z3_mk_config.restype = z3.Z3_mk_context.restype = ctypes.c_void_p
    z3.Z3_mk_context.argtypes = z3.Z3_del_context.argtypes = z3.Z3_del_config.argtypes = [ctypes.c_void_p]
    z3.Z3_set_error_handler.argtypes = [ctypes.c_void_p, type(_ERROR_HANDLER)]
    z3.Z3_eval_smtlib2_string.argtypes = [ctypes.c_void_p, ctypes.c_char_p]
    z3.Z3_eval_smtlib2_string.restype = ctypes.c_char_p
    return z3


class Solver:
    """One Z3 context. Commands are buffered until an answer is needed.

    Z3's options are global to the process, so whoever depends on one sets it before each use.
    """

    def __init__(self) -> None:
        self._z3 = _library()
        config = self._z3.Z3_mk_config()
        self._context = self._z3.Z3_mk_context(config)
        self._z3.Z3_del_config(config)
        self._z3.Z3_set_error_handler(self._context, _ERROR_HANDLER)
        self._pending: list[str] = []

    def __del__(self) -> None:
        self._z3.Z3_del_context(self._context)

    def send(self, commands: str) -> None:
        self._pending.append(commands)

    def ask(self, command: str) -> str:
        """Runs all that was sent, then this command, and returns what Z3 printed."""
        text = "\n".join([*self._pending, command])
        self._pending.clear()
        output: str = self._z3.Z3_eval_smtlib2_string(self._context, text.encode()).decode()
        if "(error" in output:
            raise MemoryError if "out of memory" in output else SolverError(output.strip()[:300])
        return output

    def check(self, rlimit: int, command: str = "(check-sat)") -> Answer:
        """Checks within `rlimit` of Z3's own units of work, so the answer does not depend on load."""
        answer = self.ask(f"(set-option :rlimit {rlimit}){command}(set-option :rlimit 0)").split()[-1]
        return "sat" if answer == "sat" else "unsat" if answer == "unsat" else "unknown"

    def values(self, terms: list[str]) -> list[Sexpr]:
        """The terms' values in the model of the last check."""
        if not terms:
            return []
        [pairs] = parse(self.ask(f"(get-value ({' '.join(terms)}))"))
        return [pair[1] for pair in pairs]
