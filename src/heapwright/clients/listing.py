"""A client with fixed arguments as source text, for a reader and for a reproducer."""

from __future__ import annotations

from itertools import groupby

from heapwright.clients.worlds import Step, Variable
from heapwright.forms.program import Program
from heapwright.options import Options
from heapwright.semantics.counterexample import Counterexample

_MOST_SHOWN = 12


def variable_name(variable: Variable) -> str:
    return f"v{variable.step + 1}" + (f"_{variable.output}" if variable.output else "")


class Listing:
    def __init__(self, steps: tuple[Step, ...]) -> None:
        self._steps = steps
        self.calls: list[str] = []  #: one line for each step

    def summary(self) -> str:
        """The calls, with repeats of one function counted."""
        parts = []
        for _, group in groupby(
            zip(self._steps, self.calls, strict=True), lambda each: (each[0].operation, each[0].failing)
        ):
            calls = [call for _, call in group]
            parts += calls if len(calls) < 4 else [calls[0], f"{len(calls) - 1} more such calls"]
        return "; ".join(parts if len(parts) <= _MOST_SHOWN else [*parts[:4], "...", *parts[-6:]])

    def reproducer(self, program: Program, counterexample: Counterexample, options: Options) -> str:
        raise NotImplementedError
