"""Chooses a precision for each function alone, so that one hard function does not make all others costly.

The program's data falls into families: structs that point to each other, and each global that changes. An
alarm moves the families that its function touches one rung up the ladder of precisions. A function stands on
the highest rung of any family that it or its callees touch. Those that stand lower than the entry are
summarised at their own precision, so the frame rule keeps them from folding what the others need.

If `main` fills a queue and a tree, and an alarm in `queue_pop` needs the queue's length, then the functions
of the tree are still analysed without any counting.
"""

from __future__ import annotations

from collections.abc import Hashable

from heapwright.engines.sl.precision import MOST_COUNTED, Precision
from heapwright.forms.commands import Access, Allocate
from heapwright.forms.expressions import Global
from heapwright.forms.flow import Flow, call_graph, components, expressions_of
from heapwright.forms.program import Function, Program
from heapwright.forms.types import STRUCT, Type

#: For each family that has left the lowest rung, the one on which it stands.
Rungs = dict[Hashable, int]


class LocalRefinement:
    def __init__(self, program: Program, precisions: list[Precision]) -> None:
        self._program = program
        self._ladder = [each for each in precisions if each.summarised == precisions[0].summarised]
        self._rungs: dict[Precision, Rungs] = {self._ladder[0]: {}}
        self._families: dict[Hashable, Hashable] = {}
        self._touched: dict[str, set[Hashable]] = {}  #: by a function or its callees
        self._looping: set[str] = set()  #: those with a loop, there or in a callee

    def finer(self, precision: Precision, stack: list[Function]) -> Precision | None:
        """After an alarm in the last function of the stack. None if all that matters would be refined."""
        rungs = self._rungs.get(precision)
        if rungs is None or self._program.checks.cleanup:
            return None
        if not self._touched:
            self._survey()
        callers = [self._touched.get(function.name) for function in reversed(stack) if not function.is_model]
        families = next(filter(None, callers), set())
        rung = 1 + min([rungs.get(family, 0) for family in families], default=len(self._ladder))
        if rung >= len(self._ladder):
            return None
        return self._precision(rungs | {family: max(rung, rungs.get(family, 0)) for family in families})

    def _precision(self, rungs: Rungs) -> Precision | None:
        top, lowest = max(rungs.values()), self._ladder[0]
        lower = {
            name: rung
            for name in self._looping
            if self._touched[name] and (rung := max(rungs.get(f, 0) for f in self._touched[name])) < top
        }
        if not lower:
            return None
        whole = self._ladder[top].within(self._ladder[top])
        whole.summarised = whole.summarised | lower.keys()
        whole.joins_variables |= lowest.joins_variables
        counting = [family for family, rung in rungs.items() if self._ladder[rung].counted]
        sizes = {
            type.size for type in self._families if isinstance(type, Type) and self._family(type) in counting
        }
        whole.counted = sorted(sizes & whole.survey.structs.keys())[:MOST_COUNTED]
        own = {rung: self._ladder[rung].within(whole) for rung in set(lower.values())}
        whole.of_summaries = {name: own[rung] for name, rung in lower.items()}
        self._rungs[whole] = rungs
        return whole

    def _survey(self) -> None:
        functions = {name: each for name, each in self._program.functions.items() if not each.is_model}
        own = {name: self._data_of(function) for name, function in functions.items()}
        graph = call_graph(self._program)
        looping: set[str] = set()
        for names in components(graph):
            families = {self._family(datum) for name in names for datum in own.get(name, ())}
            callees = {callee for name in names for callee in graph[name]}
            families.update(*[self._touched.get(callee, ()) for callee in callees])
            self._touched.update(dict.fromkeys(names, families))
            has_loop = any(name in functions and any(Flow(functions[name]).is_head) for name in names)
            if has_loop or not callees.isdisjoint([*names, *looping]):
                looping.update(names)
        self._looping = looping & functions.keys() - {self._program.entry}

    def _data_of(self, function: Function) -> set[Hashable]:
        found: set[Hashable] = set()
        for command in function.code:
            if isinstance(command, Access | Allocate):
                type = command.owner if isinstance(command, Access) else command.content
                if type is not None and type.kind == STRUCT:
                    found.add(type)
                    self._unite(type, type)
            for part in expressions_of(command):
                if isinstance(part, Global) and not part.is_constant:
                    found.add(part)
                    self._unite(part, part.content)
        return found

    def _unite(self, holder: Hashable, type: Type) -> None:
        """Puts every struct that the type contains or points to into the holder's family."""
        waiting, self._families[holder] = [type], self._families.get(holder, holder)
        for each in waiting:
            is_new = each not in self._families or each is type
            if each.kind == STRUCT:
                self._families.setdefault(each, each)
                self._families[self._family(each)] = self._family(holder)
            if is_new:
                parts = [field.type for field in each.fields] + ([each.target] if each.target else [])
                waiting += [part for part in parts if part not in waiting]

    def _family(self, datum: Hashable) -> Hashable:
        while self._families[datum] is not datum:
            datum = self._families[datum]
        return datum
