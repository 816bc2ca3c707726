"""Translates both sides of a contract: what a function must do, and what a caller may rely on."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations

from heapwright.engines.vcgen.c import memory, terms
from heapwright.engines.vcgen.c.allocation import HeapTranslator
from heapwright.engines.vcgen.c.control import is_literal
from heapwright.engines.vcgen.c.formulas import Scope, puns, static_address
from heapwright.engines.vcgen.c.memory import EXTENTS, NOW, Region, State, Value
from heapwright.engines.vcgen.c.obligations import UNMODELLED, Cut, Obligation, assigns_title, title
from heapwright.engines.vcgen.c.structure import Structure, frames_of
from heapwright.engines.vcgen.c.terms import Smt, conjoin, implies
from heapwright.engines.vcgen.c.theory import Theory
from heapwright.engines.vcgen.c.triggers import CANDIDATE
from heapwright.engines.vcgen.commands import Block
from heapwright.forms import logic
from heapwright.forms.commands import Call
from heapwright.forms.expressions import Global, Register
from heapwright.forms.program import Function
from heapwright.forms.specification import Behavior, Contract, struct_parameters
from heapwright.forms.types import POINTER, STRUCT
from heapwright.result import GaveUp, Position

_LARGEST_PROBED = 64  #: bytes of an element


class Probe:
    """Assumptions that are vacuous if the probe `after` is unreachable though `before` is not."""

    def __init__(self, before: int | None, after: int) -> None:
        self.before = before
        self.after = after


class ContractTranslator(HeapTranslator):
    """`function` is under proof, and `own` is the scope of its contract."""

    own: Scope
    statics: list[Global]  #: those that the proof may need
    constants: Smt = terms.TRUE  #: what the read-only globals hold
    constant_heaps: frozenset[str] = frozenset()  #: those in which they lie

    def __init__(self, theory: Theory, structure: Structure, function: Function) -> None:
        super().__init__(theory)
        self.structure = structure
        self.specification = structure.specification
        self.function = function
        self.contract = self.specification.contracts.get(function.name) or Contract(function.position)
        self.probes: list[Probe] = []
        self.endings: list[Block] = []  #: where a run exits, or may go on for ever
        self.trusted: dict[Function, None] = {}  #: callees that are known by their contract

    def probe(self, position: Position, what: str) -> int:
        return self.procedure.probe(Obligation("vacuous", position, what, ""))

    def note_ending(self) -> None:
        if self.function.name == self.structure.program.entry:
            self.endings.append(self.procedure.current)
            self.start([self.procedure.current])

    def assume_statics(self) -> None:
        for variable in self.statics:
            block = static_address(variable.index).block
            is_writable = terms.negate(("writable", block)) if variable.is_constant else ("writable", block)
            size = terms.equal(("select", NOW(EXTENTS), block), variable.content.size)
            self.assume(conjoin([size, is_writable]))
        self.assume(self.constants)

    def assume_precondition(self, probes: bool) -> None:
        for parameter in struct_parameters(self.function):
            self.assume(self._whole(parameter, self.own).is_valid(NOW, False))
        required = [
            pair for pair in self.theory.guarded(self.function, "requires", self.own) if pair[0].is_kept
        ]
        for _, formula in required:
            self.assume(formula)
        self._assume_whole_structs()
        if required and probes:
            what = f"no state meets the `requires` of `{self.function.name}`"
            entry = self.procedure.current
            # A quantifier is only tried on terms that are there, as the code's reads will be.
            self.procedure.start([entry])
            self.assume(conjoin((CANDIDATE, cell) for cell in self._likely_cells()))
            self.probes.append(Probe(None, self.probe(required[0][0].position, what)))
            self.start([entry])
        for clause in self.contract.coverage:
            self.check_clause(
                "precondition", clause, self.theory.formula(clause, self.own), f"are {clause.keyword}"
            )

    def _likely_cells(self) -> Iterator[Smt]:
        """Each number among the parameters, and the elements of each array near it and near the start."""
        values = [(self.own.registers(p, NOW), p.type.target) for p in self.function.parameters]
        numbers = [value for value, _ in values if not isinstance(value, memory.Pointer)]
        yield from numbers
        for value, target in values:
            if isinstance(value, memory.Pointer) and target and 0 < target.size <= _LARGEST_PROBED:
                fields = [(field.offset, field.type) for field in target.scalars()] or [(0, target)]
                for index in (0, 1, *numbers, *(terms.subtract(number, 1) for number in numbers)):
                    for offset, type in fields:
                        with suppress(GaveUp):
                            place = value.moved(index, target.size).moved(offset)
                            yield from self.memory.flatten(self.memory.read(NOW, place, type), type)

    def _assume_whole_structs(self) -> None:
        """Two structs of one type that are required to be valid are the same, or do not overlap."""
        claims = [part for clause in self.contract.default.requires for part in logic.conjuncts(clause.term)]
        valid = [
            c.operands[0] for c in claims if isinstance(c, logic.Operation) and c.operator.startswith("valid")
        ]
        structs = [
            family.region
            for address in valid
            if address.type.kind == POINTER and address.type.target and address.type.target.kind == STRUCT
            if not puns([address]) and not logic.why_deductive([address])
            for family in self.theory.families(address, self.own)
        ]
        for one, other in combinations(structs, 2):
            if memory.alike(one.type, other.type):
                self.assume(terms.disjoin([memory.same_value(one.first, other.first), one.avoids(other)]))

    def _whole(self, parameter: Register, scope: Scope) -> Region:
        address = memory.as_pointer(scope.registers(parameter, scope.state))
        return memory.single(address, parameter.type.target or parameter.type)

    def check_postcondition(self, result: Value) -> None:
        scope = self.own._replace(result=result)
        self.check_blocks(self.contract, scope)
        for behavior in self.contract.behaviors:
            self._check_frame(behavior, scope.at("Pre"))
        for clause, formula in self.theory.guarded(self.function, "ensures", scope):
            id = "postcondition" if clause.keyword == "ensures" else "invariant"
            self.check_clause(id, clause, formula, f"holds when `{self.function.name}` returns")

    def _check_frame(self, behavior: Behavior, before: Scope) -> None:
        if behavior.assigns is None:
            return
        claim = f"`{self.function.name}` changes only what `assigns` lists"
        obligation = Obligation("assigns", behavior.assigns.position, claim, assigns_title(behavior))
        regions = self.theory.regions_of(behavior.assigns.locations, before)
        goal = self.frame_goal(before.state, regions)
        self.check(implies(self.theory.guard(behavior, before), goal), obligation, is_kept=False)

    def frame_goal(self, before: State, regions: list[Region]) -> Smt:
        return conjoin(self._frame_goal(heap, before, regions) for heap in sorted(self.changed))

    def _frame_goal(self, heap: str, before: State, regions: list[Region]) -> Smt:
        if heap != EXTENTS:
            return self.unchanged(heap, before, regions, before)
        block = self.theory.fresh()
        old, new = (("select", state(EXTENTS), block) for state in (before, NOW))
        return terms.forall([block], implies(terms.less(0, old), terms.equal(old, new)))

    def check_exit(self, position: Position) -> None:
        for clause, formula in self.theory.guarded(self.function, "exits", self.own):
            self.check_clause("postcondition", clause, formula, f"holds at the exit on line {position.line}")

    def must_terminate(self) -> Smt:
        clause = self.contract.terminates
        return self.theory.formula(clause, self.own.at("Pre")) if clause else terms.FALSE

    def check_termination(self, ends: Smt, position: Position, claim: str) -> None:
        if self.contract.terminates:
            part = title(self.contract.terminates)
            self.check(
                implies(self.must_terminate(), ends), Obligation("variant", position, claim, part), False
            )

    def scope_of_call(self, callee: Function, arguments: list[Value]) -> Scope:
        passed = dict(zip(callee.parameters, arguments, strict=True))
        labels = {"Pre": self.snapshot(), "Here": NOW, "Post": NOW}
        return Scope(NOW, labels, {}, lambda register, _: passed[register])

    def call_by_contract(
        self, call: Call, callee: Function, arguments: list[Value], result: Register
    ) -> None:
        """Leaves the value of the call in `result`."""
        contract = self.specification.contracts[callee.name]
        if callee.name == self.structure.program.entry:
            raise GaveUp(f"the contract of `{callee.name}` is proved only for the start of the program")
        self.structure.check_effects_known(callee)
        scope = self.scope_of_call(callee, arguments)
        self.check_call(call, callee, scope)
        for parameter in self.structure.provisos.get(callee, ()):
            is_null = memory.same_value(scope.registers(parameter, NOW), memory.NULL)
            doubt = f"`{callee.name}` is proved only for a `{parameter.name}` that is not NULL; this may be"
            self.check(
                terms.negate(is_null), Obligation(UNMODELLED, call.position, doubt, "preconditions of calls")
            )
        self.trusted[callee] = None
        self.note_cut(Cut(call, callee.name))
        reachable = None if callee.code else self.probe(call.position, "")
        if self.structure.may_not_return(callee):
            self.note_ending()
        self._apply_frames(callee, contract, scope.at("Pre"))
        self._may_exit(call, callee, scope)
        if callee.result.is_aggregate:
            scope = scope._replace(result=arguments[0])
        elif callee.result.size:
            self.havoc(result)
            scope = scope._replace(result=self.activation.registers.value(result))
        self.change_blocks(callee, scope, call.position)
        ensured = [pair for pair in self.theory.guarded(callee, "ensures", scope) if pair[0].is_kept]
        for _, formula in ensured:
            self.assume(formula)
        if reachable is not None and ensured and not any(is_literal(clause, False) for clause, _ in ensured):
            what = f"no outcome of this call meets the `ensures` of `{callee.name}`"
            self.probes.append(Probe(reachable, self.probe(call.position, what)))

    def check_call(self, call: Call, callee: Function, scope: Scope) -> None:
        contract = self.specification.contracts[callee.name]
        for parameter in struct_parameters(callee):
            obligation = Obligation(
                "invalid-deref", call.position, "{} reads valid memory", "memory accesses"
            )
            self.check(self._whole(parameter, scope).is_valid(NOW, False), obligation)
        for clause, formula in self.theory.guarded(callee, "requires", scope):
            self.check_clause(
                "precondition", clause, formula, f"holds, as `{callee.name}` requires", call.position
            )
        is_recursive = callee.code and self.function in [callee, *self.structure.reached_from(callee)]
        ends = self.theory.formula(contract.terminates, scope) if contract.terminates else terms.TRUE
        if is_recursive and contract.decreases and self.contract.decreases:
            old = self.theory.formula(self.contract.decreases, self.own.at("Pre"))
            falls = terms.descends(old, self.theory.formula(contract.decreases, scope))
            claim = f"`{contract.decreases.text}` is not negative, and is smaller in this call"
            self.check(
                falls, Obligation("variant", call.position, claim, title(self.contract.decreases)), False
            )
        elif is_recursive:
            ends = terms.FALSE
        if not contract.terminates and not self.structure.has_variants(callee):
            ends = terms.FALSE
        self.check_termination(ends, call.position, f"this call of `{callee.name}` ends")

    def _apply_frames(self, callee: Function, contract: Contract, before: Scope) -> None:
        heaps = self.structure.written_by_call(callee)
        self.havoc_heaps(heaps)
        if EXTENTS in heaps:
            self.keep_stack(before.state)
        else:
            self.keep_constants(heaps, before.state)
        result = [self._whole(callee.parameters[0], before)] if callee.result.is_aggregate else []
        if not self.structure.may_uninitialise(callee):
            self.initialisation.advance()
        elif (frames := frames_of(contract)) is None:
            self.initialisation.forget()
        else:
            self.initialisation.advance(
                result + [r for f in frames for r in self.theory.regions_of(f.locations, before)]
            )
        for behavior in contract.behaviors:
            if behavior.assigns is not None:
                regions = result + self.theory.regions_of(behavior.assigns.locations, before)
                guard = self.theory.guard(behavior, before)
                for heap in sorted(heaps - {EXTENTS}):
                    self.assume_unchanged(self.unchanged(heap, before.state, regions), guard)
                if frames_of(contract) is None and EXTENTS in heaps:
                    self.assume(implies(guard, terms.equal(NOW(EXTENTS), before.state(EXTENTS))))

    def keep_constants(self, heaps: set[str], before: State) -> None:
        """Whatever a frame lists, nothing writes to what is read-only."""
        for heap in sorted(heaps & self.constant_heaps):
            place, variables, cells = self.theory.any_cell(heap, [NOW, before])
            is_constant = terms.negate(("writable", place.block))
            self.assume_unchanged(("forall", tuple(variables), implies(is_constant, terms.equal(*cells))))

    def keep_stack(self, before: State) -> None:
        """Even an unknown function cannot free a variable."""
        self.assume_statics()
        for register in self.activation.function.registers:
            if register.in_memory:
                block = memory.as_pointer(self.activation.registers.value(register)).block
                self.assume(terms.equal(("select", NOW(EXTENTS), block), ("select", before(EXTENTS), block)))

    def _may_exit(self, call: Call, callee: Function, scope: Scope) -> None:
        if any(behavior.exits for behavior in self.contract.behaviors) and self.structure.may_exit(callee):
            fork = self.procedure.current
            self.start([fork])
            self.assume(conjoin(formula for _, formula in self.theory.guarded(callee, "exits", scope)))
            self.check_exit(call.position)
            self.start([fork])
