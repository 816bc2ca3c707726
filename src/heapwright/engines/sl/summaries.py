# compiled: sl
"""Summaries of functions: for each state in which one is called, the states in which it then returns.

A call is split into the part that the callee can reach, its footprint, and the frame (`locality.py`). The
callee is analysed once for each footprint that no earlier one includes, after Reps, Horwitz and Sagiv, and
each of its exits is joined to the frame of every caller that waits for it.

Recursive functions need this. Others are inlined, which is more precise, unless the program would then be
too large.
"""

from __future__ import annotations

from typing import Final

from heapwright.engines.sl.locality import Caller
from heapwright.engines.sl.symbolic_heap import SymbolicHeap
from heapwright.forms.commands import Call
from heapwright.forms.expressions import FunctionAddress
from heapwright.forms.flow import call_graph, components
from heapwright.forms.program import Program
from heapwright.semantics.memory import State

#: In commands: a program that is no larger than this when every call is inlined gets no further summaries.
_SMALL_PROGRAM: Final = 20_000
#: And in a larger one, a function that is no larger than this is still inlined.
_TINY_FUNCTION: Final = 60
#: A state in a function that is deeper than this in a chain of inlined calls is costly to fold.
_DEEPEST_INLINING: Final = 16


class Summary:
    """`start` is the footprint at the call. `places` lists its numbers, which each exit keeps as ghosts."""

    def __init__(self, start: SymbolicHeap) -> None:
        self.start = start
        self.function = start.sample.frames[0].flow.function
        self.places = list(start.slots.pivots.values())
        self.exits: list[SymbolicHeap] = []
        #: Each with the disjuncts that led to it. Once one of those is widened, the call comes again.
        self.callers: list[tuple[Caller, list[SymbolicHeap]]] = []

    def widen_to(self, wider: Summary) -> bool:
        """Takes over a start that differs only in its grammars. The states found so far grow with it."""
        if wider.start.slots is not self.start.slots:
            return False
        self.start.is_superseded, self.start = True, wider.start
        return True

    def current_exits(self) -> list[SymbolicHeap]:
        self.exits = [exit for exit in self.exits if not exit.is_superseded]
        return self.exits

    def current_callers(self) -> list[tuple[Caller, list[SymbolicHeap]]]:
        self.callers = [
            (caller, sources)
            for caller, sources in self.callers
            if not any(source.is_superseded for source in sources)
        ]
        return self.callers


def summary_of(state: State) -> Summary | None:
    """The one that this state helps to compute."""
    for value in state.held:
        if isinstance(value, Summary):
            return value
    return None


def worth_summarising(program: Program) -> set[str]:
    """The functions whose inlining would make a large program larger. None in a small one."""
    sites: dict[str, list[str]] = {}
    calls: dict[str, int] = {}
    for name, function in program.functions.items():
        callees = [command.callee for command in function.code if isinstance(command, Call)]
        sites[name] = [callee.name for callee in callees if isinstance(callee, FunctionAddress)]
        for callee in sites[name]:
            calls[callee] = calls.get(callee, 0) + 1
    whole: dict[str, int] = {}
    sizes: dict[str, int] = {}
    depths: dict[str, int] = {}
    chosen: set[str] = set()
    deepest = 0
    for component in components(call_graph(program, False)):
        for name in [name for name in component if name in sites]:
            function = program.functions[name]
            own = 1 if function.is_model else len(function.code)
            inlined = [callee for callee in sites[name] if callee not in chosen]
            whole[name] = own + sum([whole.get(callee, 0) for callee in sites[name]])
            sizes[name] = own + sum([sizes.get(callee, 0) for callee in inlined])
            depths[name] = 1 + max([depths.get(callee, 0) for callee in inlined], default=0)
            is_repeated = calls.get(name, 0) > 1 and sizes[name] > _TINY_FUNCTION
            if not function.is_model and (is_repeated or depths[name] > _DEEPEST_INLINING):
                chosen.add(name)
                deepest += depths[name] > _DEEPEST_INLINING
    return chosen if whole.get(program.entry, 0) > _SMALL_PROGRAM or deepest > 1 else set()
