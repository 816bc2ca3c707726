"""Runs a function without loops from its `requires`, along every path, and consumes each `ensures`.

A shape is unfolded when the code touches its root. A call of the function itself consumes the `requires` and
produces the `ensures`, which is an induction on the depth of the recursion: so either every `ensures` is
proved, or nothing is. Other callees are followed into their bodies.
"""

from __future__ import annotations

from collections.abc import Iterable

from heapwright.budget import Budget, OutOfSteps, OutOfTime
from heapwright.contracts.clauses import ProofObligations, is_spatial
from heapwright.engines.sl.modular.assertions import VACANT, Assertions
from heapwright.engines.sl.modular.terms import FOLDED, Moment, Names, beyond
from heapwright.forms import logic
from heapwright.forms.commands import Assign, Branch, Call, Command, Load, Mark, Release, Return, Store
from heapwright.forms.expressions import Global
from heapwright.forms.flow import expressions_of
from heapwright.forms.logic import Clause
from heapwright.forms.program import Function
from heapwright.forms.types import VOID
from heapwright.numeric.polyhedra import Polyhedron
from heapwright.numeric.simplex import Effort
from heapwright.result import GaveUp
from heapwright.semantics.access import Fault
from heapwright.semantics.interpreter import Infeasible, Interpreter, where
from heapwright.semantics.memory import Pointer, State, key_of
from heapwright.semantics.symbolic import Symbolic

_DEEPEST_STACK = 24


def has_numbers(obligations: ProofObligations) -> bool:
    """Whether its contract has a shape of the user's that speaks of more than pointers."""
    shapes = [each for each in logic.definitions_in(obligations.own.terms()) if each.kind == "shape"]
    parts = [part for each in shapes if each.body is not None for part in logic.subterms(each.body)]
    return any(part.type.kind == logic.NUMBER.kind for part in parts)


def prove(obligations: ProofObligations, budget: Budget) -> list[Clause]:
    """Gives the clauses that are proved along with safety, or raises `GaveUp`."""
    own = obligations.own
    if any(sum(is_spatial(clause.term) for clause in clauses) > 1 for clauses in (own.requires, own.ensures)):
        raise beyond("a second `requires` or `ensures` with shapes")
    if own.unchecked and any(clause.keyword == "ensures" for clause in own.unchecked):
        raise beyond("an `ensures` that only vcgen checks")
    _Run(obligations, budget).explore()
    return [*own.ensures, *obligations.inner()]


def _names(now: Moment, before: Moment) -> Names:
    return {logic.CURRENT: now, "Here": now, "Post": now, "Pre": before}


def _snapshot(state: State, registers: list[object]) -> Moment:
    state.token = object()  # The state now copies each block before it changes it.
    return Moment(registers.copy(), state.blocks.copy())


class _Run:
    def __init__(self, obligations: ProofObligations, budget: Budget) -> None:
        self._obligations, self._function, self._own = obligations, obligations.function, obligations.own
        self._machine = Symbolic(obligations.program, budget)
        self._machine.follows_overflow, self._machine.monitor = True, self
        self._assertions = Assertions(self._machine)

    def explore(self) -> None:
        machine = self._machine
        machine.pending = list(self._starts())
        while machine.pending:
            state = machine.pending.pop()
            try:
                while machine.advance(state):
                    frame = state.frames[-1]
                    if frame.flow.is_head[frame.index] and not frame.flow.function.is_model:
                        raise beyond("a loop")
            except Infeasible:
                pass
            except Fault as fault:
                raise GaveUp(f"a possible {fault.id} could not be ruled out", where(state)) from None

    def _starts(self) -> Iterable[State]:
        state = self._machine.boot(self._function)
        del state.frames[1:]
        state.numbers = Polyhedron(Effort())
        registers, parameters = state.frames[0].registers, self._function.parameters
        for parameter in parameters:
            registers[parameter.index] = self._assertions.any(state, parameter.type)
        now = Moment(registers.copy())
        for case in self._assertions.produce(
            state, [each.term for each in self._own.requires], _names(now, now)
        ):
            own = case.frames[0].registers
            for parameter in parameters:
                own[parameter.index] = self._assertions.closed(case, own[parameter.index], parameter.type)
            case.held = (_snapshot(case, own), *[own[parameter.index] for parameter in parameters])
            yield case

    # The machine's monitor

    def start(self, machine: Interpreter) -> State:
        raise NotImplementedError

    def ends_runs(self, state: State) -> bool:
        return False

    def performs(self, machine: Interpreter, state: State, command: Command) -> bool:
        if any(isinstance(part, Global) and part.text is None for part in expressions_of(command)):
            raise GaveUp(str(beyond("a global")), where(state))
        self._unfold_for(state, command)
        if isinstance(command, Mark):
            for clause in self._obligations.assertions.get(command, ()):
                self._check(state, clause, _names(Moment(state.frames[-1].registers), self._entry(state)))
        elif isinstance(command, Call):
            self._call(state, command, machine.callee(state, command))
        elif isinstance(command, Return) and len(state.frames) == 1:
            self._return(state, None if command.value is None else machine.evaluate(state, command.value))
        return False

    def _unfold_for(self, state: State, command: Command) -> None:
        """A predicate stays folded if its pointer is only passed on, or a number of its root is read."""
        if isinstance(command, Assign | Branch | Call | Return | Release):
            return
        for operand in command.reads()[: 1 if isinstance(command, Store) else None]:
            value = self._machine.evaluate(state, operand)
            if isinstance(value, Pointer) and (FOLDED, value.block) in state.derived:
                if isinstance(command, Load) and value.index is None:
                    key = key_of(value.offset + command.offset, command.type)
                    if key in state.blocks[value.block].cells:
                        return
                self._machine.pending += self._assertions.unfold(state, value.block)
                raise Infeasible

    def _entry(self, state: State) -> Moment:
        entry = state.held[0]
        assert isinstance(entry, Moment)
        return entry if len(state.frames) == 1 else Moment([None] * len(state.frames[-1].registers), {})

    def _check(self, state: State, clause: Clause, names: Names) -> list[tuple[State, frozenset[int]]]:
        try:
            return self._assertions.consume(state, clause.term, names)
        except (OutOfSteps, OutOfTime):
            raise
        except GaveUp as stop:
            what = f"`{clause.keyword} {clause.name or clause.text}`"
            raise GaveUp(f"{what} was not proved: {stop.cause}", where(state)) from None

    def _footprints(
        self, state: State, clauses: list[Clause], names: Names
    ) -> list[tuple[State, frozenset[int]]]:
        found = [(state, frozenset[int]())]
        for clause in clauses:
            cases = self._check(state, clause, names)
            found = cases if is_spatial(clause.term) else found
        return found

    def _return(self, state: State, result: object) -> None:
        names = _names(Moment(state.frames[0].registers), self._entry(state)) | {logic.Returned: result}
        type = self._function.result
        if type.kind == logic.NUMBER.kind and not self._assertions.fits(state, result, type):
            raise GaveUp("the result may have overflowed", where(state))
        for case, taken in self._footprints(state, self._own.ensures, names):
            if not taken.issuperset(case.live_heap()):
                raise GaveUp("a block that the shapes of `ensures` do not take may be lost", where(state))
        raise Infeasible

    def _call(self, state: State, call: Call, callee: Function) -> None:
        if len(state.frames) > _DEEPEST_STACK:
            raise beyond("a recursion of another function")
        # Unlike `own`, this has each `check requires`.
        contract = self._obligations.callees.get(callee, self._own if callee is self._function else None)
        if contract is None:
            return
        registers: list[object] = [None] * len(callee.registers)
        for parameter, value in zip(
            callee.parameters, self._machine.arguments(state, call, callee), strict=False
        ):
            registers[parameter.index] = value
            if parameter.type.kind == logic.NUMBER.kind and not self._assertions.fits(
                state, value, parameter.type
            ):
                raise GaveUp("an argument may have overflowed", where(state))
        footprints = self._footprints(state, contract.requires, _names(Moment(registers), Moment(registers)))
        if callee is self._function:
            for case, taken in footprints:
                self._machine.pending += self._outcomes(case.copy(), registers, taken)
            raise Infeasible

    def _outcomes(self, state: State, registers: list[object], taken: frozenset[int]) -> Iterable[State]:
        """What the call has taken may be freed or moved. Only its `ensures` says where it is afterwards."""
        before, type = _snapshot(state, registers), self._function.result
        for number in taken:
            state.end(number)
            state.derived.pop((FOLDED, number), None)
        if self._machine.checks.leaks:
            self._machine.check_leaks(state)
        state.derived[VACANT] = taken
        result = None if type.kind == VOID else self._assertions.any(state, type)
        names = _names(Moment(registers), before) | {logic.Returned: result}
        for case in self._assertions.produce(state, [each.term for each in self._own.ensures], names):
            self._machine.resume(
                case, None if result is None else self._assertions.closed(case, result, type)
            )
            case.has_arrived = True
            yield case
