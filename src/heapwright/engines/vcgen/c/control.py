"""What the translation needs to know of the code as a whole: its loops, its calls, and whether it ends."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from heapwright.engines.vcgen.c import memory
from heapwright.engines.vcgen.c.addresses import Addresses
from heapwright.engines.vcgen.c.callees import Callees
from heapwright.forms import logic
from heapwright.forms.commands import (
    Call,
    Mark,
    Stop,
)
from heapwright.forms.expressions import COMPARISONS, FunctionAddress, Global
from heapwright.forms.flow import Flow, components, expressions_of, reachable_functions
from heapwright.forms.program import Function, Program
from heapwright.forms.specification import Loop, Specification
from heapwright.forms.types import POINTER
from heapwright.result import GaveUp


class Loops:
    """`order` is a reverse postorder. `bodies` holds each natural loop, in that order, by its head."""

    def __init__(self, function: Function) -> None:
        self.flow = Flow(function)
        code, rank = function.code, self.flow.rank
        self.order = sorted((index for index in range(len(code)) if rank[index]), key=rank.__getitem__)
        sources: list[list[int]] = [[] for _ in code]
        for index in self.order:
            for successor in code[index].successors():
                sources[successor].append(index)
        self.bodies: dict[int, list[int]] = {}
        for head in self.order:
            command = code[head]
            if self.flow.is_head[head] or (isinstance(command, Mark) and command.is_loop):
                body = {head}
                pending = [source for source in sources[head] if rank[source] >= rank[head]]
                while pending:
                    index = pending.pop()
                    if rank[index] < rank[head]:
                        raise GaveUp("vcgen does not model a jump into a loop", command.position)
                    pending += sources[index] if index not in body else []
                    body.add(index)
                self.bodies[head] = sorted(body, key=rank.__getitem__)


class Control:
    def __init__(self, program: Program, specification: Specification) -> None:
        self.callees = Callees(program, specification)
        self._graph = self.callees.graph()
        self._graph |= {name: set() for name in specification.contracts if program.functions[name].is_model}
        self.addresses: Callable[[Function], Addresses] = cache(Addresses)
        self.program = program
        self.specification = specification
        self._loops: dict[Function, Loops] = {}
        self._reached: dict[Function, list[Function]] = {}
        self._axioms_about = cache(specification.axioms_about)
        self._ends_by_itself = cache(self._has_own_variants)

    def callees_first(self, functions: list[Function]) -> list[Function]:
        order = {name: rank for rank, names in enumerate(components(self._graph)) for name in names}
        return sorted(functions, key=lambda function: order[function.name])

    def loops(self, function: Function) -> Loops:
        if function not in self._loops:
            self._loops[function] = Loops(function)
        return self._loops[function]

    def callee(self, call: Call) -> Function | None:
        return self.program.functions[call.callee.name] if isinstance(call.callee, FunctionAddress) else None

    def reached_from(self, function: Function) -> list[Function]:
        """The functions that it may call, directly or not."""
        if function not in self._reached:
            names = sorted(reachable_functions(self._graph, function.name))
            self._reached[function] = [self.program.functions[name] for name in names]
        return self._reached[function]

    def uses_addresses(self, function: Function) -> list[Addresses]:
        """What it, and all that it calls, does with addresses."""
        return [self.addresses(each) for each in (function, *self.reached_from(function))]

    def ignores_addresses(self, function: Function) -> bool:
        """Whether it has a contract, and neither that nor its code compares two pointers or hands one on."""
        contract = self.specification.contracts.get(function.name)
        if contract is None or memory.BLOCKS in memory.heaps_of(function.result):
            return False
        tests = [
            t
            for t in logic.parts_of(contract.terms())
            if getattr(t, "operator", "") in (*COMPARISONS, "in", "distance")
        ]
        return not any(
            all(
                side.type.kind in (POINTER, logic.SET) and not isinstance(side, logic.Literal)
                for side in test.parts()
            )
            for test in tests
        ) and not any(each.compares or each.stores_pointer for each in self.uses_addresses(function))

    def translated_with(self, function: Function, is_deep: bool) -> list[Function]:
        """It and the callees that are inlined into it: all if `is_deep`, else those without a contract."""
        functions = [function]
        for each in functions:
            callees = (self.program.functions[name] for name in sorted(self._graph[each.name]))
            inlined = (f for f in callees if is_deep or f.name not in self.specification.contracts)
            functions += [callee for callee in inlined if callee not in functions]
        return functions

    def terms_in(self, functions: list[Function]) -> list[logic.Term]:
        """Of their annotations, of the contracts of what they call, and what gives those their meaning."""
        specification = self.specification
        names = sorted({name for each in functions for name in (each.name, *self._graph[each.name])})
        roots = [
            t
            for name in names
            if name in specification.contracts
            for t in specification.contracts[name].terms()
        ]
        roots += [c.term for name in names for c in specification.invariants_of(self.program.functions[name])]
        for mark in (command for each in functions for command in each.code if isinstance(command, Mark)):
            loop = specification.loops.get(mark) or Loop()
            roots += [c.term for c in (*specification.clauses_at(mark), loop.variant, loop.progress) if c]
            roots += loop.assigns.locations if loop.assigns else []
        return roots + self._meanings(roots)

    def _meanings(self, roots: list[logic.Term]) -> list[logic.Term]:
        """The `reads` clauses and the axioms of the definitions without a body that the terms rest on."""
        found: list[logic.Term] = []
        definitions = logic.definitions_in(roots)
        for definition in (each for each in definitions if not logic.defining_terms(each)):
            more = [*(definition.reads or ()), *self._axioms_about(definition)]
            found += [term for term in more if term not in found]
            definitions += [each for each in logic.definitions_in(more) if each not in definitions]
        return found

    def statics_of(self, function: Function, is_deep: bool = True) -> list[Global]:
        """The globals that it, its callees or their contracts mention."""
        functions = self.translated_with(function, is_deep)
        found = {e for each in functions for command in each.code for e in expressions_of(command)}
        found |= {t.variable for t in logic.parts_of(self.terms_in(functions)) if isinstance(t, logic.Static)}
        return [variable for variable in self.program.globals if variable in found]

    def may_exit(self, function: Function) -> bool:
        functions = [function, *self.reached_from(function)]
        contracts = filter(None, (self.specification.contracts.get(each.name) for each in functions))
        return any(isinstance(c, Stop) and c.how == "exit" for each in functions for c in each.code) or any(
            not is_literal(clause, False)
            for contract in contracts
            for b in contract.behaviors
            for clause in b.exits
        )

    def may_stop(self, function: Function) -> bool:
        """Whether a run may end in it with no fault."""
        functions = [function, *self.reached_from(function)]
        return any(isinstance(c, Stop) for each in functions for c in each.code) or any(
            not each.code and each.name in self.specification.contracts and self.may_not_return(each)
            for each in functions
        )

    def is_recursive(self, function: Function) -> bool:
        """Whether it, or something that it calls, may call itself."""
        return any(each in self.reached_from(each) for each in self.reached_from(function))

    def may_not_return(self, function: Function) -> bool:
        """Whether a call may exit or run for ever. Without a body, only if the contract says so."""
        contract = self.specification.contracts[function.name]
        if not function.code and any(is_literal(clause, False) for clause in contract.default.ensures):
            return True
        return self.may_exit(function) or not self.has_variants(function)

    def has_variants(self, function: Function) -> bool:
        """Whether it must end if all its obligations hold, and so must all that it calls."""
        return all(map(self._ends_by_itself, [function, *self.reached_from(function)]))

    def _has_own_variants(self, function: Function) -> bool:
        contract, loops = self.specification.contracts.get(function.name), self.loops(function)
        if contract and function.is_model:
            return True
        if contract and contract.terminates and not is_literal(contract.terminates, True):
            return False
        if function in self.reached_from(function) and not (contract and contract.decreases):
            return False
        marks = [function.code[head] for head in loops.bodies if loops.flow.is_head[head]]
        found = [self.specification.loops.get(mark) if isinstance(mark, Mark) else None for mark in marks]
        return all(loop and loop.variant for loop in found)


def is_literal(clause: logic.Clause, value: bool) -> bool:
    return isinstance(clause.term, logic.Literal) and clause.term.value == value
