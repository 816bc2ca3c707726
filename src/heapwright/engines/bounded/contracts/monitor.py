"""Watches runs: builds the input, checks each clause where it applies, and stands in for callees.

`State.held` is the run's `Start`, then what its temporal clauses still owe, then values to keep in view.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, cast

from heapwright.contracts.clauses import ProofObligations, is_false, is_shape, is_spatial
from heapwright.engines.bounded.contracts import calls
from heapwright.engines.bounded.contracts.footprints import NO_CELLS, Footprints
from heapwright.engines.bounded.contracts.production import Producer, is_open, statics_in
from heapwright.engines.bounded.contracts.progression import (
    BROKEN,
    Debt,
    Debts,
    Progression,
    is_put_off,
    owing,
)
from heapwright.engines.bounded.contracts.terms import Beyond, Moment, Undefined, snapshot
from heapwright.forms import logic
from heapwright.forms.commands import Allocate, Branch, Call, Command, Mark, Return
from heapwright.forms.logic import Clause
from heapwright.forms.program import Function
from heapwright.forms.types import NOTHING, Field, Type
from heapwright.numeric.linear import Linear
from heapwright.result import GaveUp
from heapwright.semantics.access import Fault
from heapwright.semantics.fingerprint import Fingerprint
from heapwright.semantics.interpreter import Infeasible, Interpreter, where
from heapwright.semantics.memory import UNWRITTEN, Pointer, State, key_of, key_offset
from heapwright.semantics.replay import Replay

_MOST_SCALARS = 256
_FINDINGS = {"assert": "assertion", "invariant": "invariant", "temporal": "temporal", "assigns": "assigns"}


class Start(NamedTuple):
    """The input of a run."""

    moment: Moment
    cells: tuple[int, ...] = ()
    borrowed: tuple[int, ...] = ()  #: the cells outside every shape, which stay the caller's
    inputs: int = 0  #: in a replay, how many numbers it took
    must_end: bool = True  #: unless `terminates` allows this run to go on for ever


class Owed(NamedTuple):
    command: Command | None
    debts: tuple[Debts, ...]


class Monitor:
    def __init__(self, obligations: ProofObligations) -> None:
        self.obligations = obligations
        self.function = obligations.function
        self.ignored: set[Clause] = set()  #: those that are refuted already
        self.undecided: dict[Clause, str] = {}
        self.violated: Clause | None = None  #: by the last fault that was raised here
        self.doubt = ""  #: why the inputs that are built are not all that there are
        self.returned: dict[Call, bool] = {}  #: whether each call by contract has had an outcome
        self.largest = -1  #: the most cells in an input so far
        self.make_terms: Callable[[Interpreter, State, Moment, Moment | None], Footprints] = Footprints
        self.termination = Clause(
            "termination", "", logic.Literal(1, logic.TRUTH), self.function.position, ""
        )
        self._prelude = Function("", self.function.position, NOTHING)
        self._prelude.is_called = False
        self._prelude.code = [Mark(), Mark(), Return(None)]
        for index, command in enumerate(self._prelude.code):
            command.position, command.next = self.function.position, index + 1 if index < 2 else -1

    def start(self, machine: Interpreter) -> State:
        for function in self.obligations.observed:
            flow = machine.flow(function)
            flow.live = [mask | flow.variables for mask in flow.live]
        state = machine.boot(self.function)
        initialiser = state.frames[1:]
        del state.frames[1:]
        machine.enter(state, self._prelude, [])
        state.frames += initialiser
        return state

    def ends_runs(self, state: State) -> bool:
        own = self.obligations.own
        must_end = start_of(state).must_end if state.held else False
        return (
            self.obligations.has_contract
            and self.termination not in self.ignored
            and (must_end or bool(own.temporal))
        )

    def note_doubt(self, reason: str) -> None:
        self.doubt = self.doubt or reason

    def performs(self, machine: Interpreter, state: State, command: Command) -> bool:
        depth = len(state.frames)
        if depth == 1 and self.obligations.own.temporal:
            self._progress(machine, state, command)
        if isinstance(command, Mark):
            self._at_mark(machine, state, command)
        elif isinstance(command, Call):
            return self._at_call(machine, state, command)
        elif isinstance(command, Return) and depth == 1 and self.obligations.has_contract:
            self._at_return(machine, state, command)
        return False

    # The input

    def _open_globals(self, state: State) -> None:
        for variable in self.obligations.inputs:
            block = state.writable(variable.index)
            block.cells, block.fill = {}, UNWRITTEN

    def _build(self, machine: Interpreter, state: State) -> None:
        registers = state.frames[0].registers
        requires = [clause.term for clause in self.obligations.own.requires]
        producer = Producer(
            machine, state, Moment(registers), Moment(registers), self.note_doubt, statics_in(requires)
        )
        try:
            taken, borrowed = producer.produce(requires)
        except Beyond as reason:
            raise GaveUp(f"no input can be built for `requires`: {reason}", self.function.position) from None
        must_end = _must_end(producer, self.obligations.own.terminates)
        cells, owned = producer.pool, {block for block, _ in taken}
        self.largest = max(self.largest, len(cells))
        if dangling := [number for number in cells if number not in owned and number not in borrowed]:
            self.doubt = "`requires` admits pointers to anywhere"
            for number in dangling:
                state.end(number)
        state.frames[0] = state.frames[0].copy()
        registers = state.frames[0].registers
        self._close(producer, registers)
        start = Start(
            snapshot(state, registers), cells, tuple(n for n in cells if n in borrowed), 0, must_end
        )
        state.derived = {}
        if isinstance(machine, Replay):
            start = start._replace(inputs=len(machine.inputs))
            machine.introduce()
            terms = Footprints(machine, state, Moment(registers), Moment(registers))
            if next(terms.together(requires, terms.names, NO_CELLS), None) is None:
                raise Infeasible
            kept = self._caller_view(start)
        else:
            numbers = [*cells, *(variable.index for variable in self.obligations.changing)]
            kept = [value for n in numbers for value in (Pointer(n, 0), *state.blocks[n].cells.values())]
            kept += registers
        owed = Owed(None, tuple(owing(Debt(clause.term)) for clause in self.obligations.own.temporal))
        state.held = (start, owed, *kept) if self.obligations.has_contract else (start,)

    def _close(self, producer: Producer, registers: list[object]) -> None:
        """Gives a number to all that is still open, so that `\\old` can read it."""
        state = producer.state
        for parameter in self.function.parameters if self.obligations.has_contract else ():
            value = state.derived.get(parameter)
            registers[parameter.index] = producer.number(parameter.type) if value is None else value
        places = [(variable.index, variable.content) for variable in self.obligations.inputs]
        for number, type in places + [(number, content_of(state, number)) for number in producer.pool]:
            for field in fields_of(type) if state.blocks[number].alive else ():
                if is_open(state.blocks[number], field.offset, field.type):
                    state.writable(number).put(key_of(field.offset, field.type), producer.number(field.type))

    def _caller_view(self, start: Start) -> list[object]:
        """The pointers that count as roots all along, so that a replay finds where a cell is lost."""
        shapes = [t for c in self.obligations.own.ensures for t in logic.subterms(c.term) if _is_root(t)]
        parts = [part for shape in shapes for part in logic.subterms(shape)]
        if any(isinstance(part, logic.Variable | logic.Read) for part in parts):
            return [Pointer(number, 0) for number in start.cells]
        values = [start.moment.registers[p.register.index] for p in parts if isinstance(p, logic.Local)]
        return values + [Pointer(number, 0) for number in start.borrowed]

    # Clauses

    def _terms(self, machine: Interpreter, state: State) -> Footprints:
        before = start_of(state).moment if len(state.frames) == 1 else None
        return self.make_terms(machine, state, Moment(state.frames[-1].registers), before)

    def _fail(self, clause: Clause, message: str, id: str = "") -> Fault:
        self.violated = clause
        return Fault(id or _FINDINGS.get(clause.keyword, "postcondition"), message)

    def _check(self, terms: Footprints, clause: Clause) -> None:
        if clause in self.ignored:
            return
        try:
            holds, cause = terms.is_true(clause.term, terms.names), ""
        except Undefined as reason:
            if not self.obligations.is_strict:
                self.undecided[clause] = str(reason)
                return
            holds, cause = False, f": {reason}"
        except Beyond as reason:
            self.undecided[clause] = str(reason)
            return
        if not holds and not clause.is_checked:
            raise Infeasible
        if not holds:
            raise self._fail(clause, f"{described(clause)} does not hold{cause}")

    def _at_mark(self, machine: Interpreter, state: State, mark: Mark) -> None:
        if mark is self._prelude.code[0]:
            self._open_globals(state)
        elif mark is self._prelude.code[1]:
            self._build(machine, state)
        for clause in self.obligations.assertions.get(mark, ()):
            self._check(self._terms(machine, state), clause)
        if isinstance(machine, Replay) and self.ends_runs(state) and (mark.is_loop or mark.label):
            chosen = (len(machine.inputs), len(machine.read_unwritten), sum(machine.failures))
            key = (Fingerprint(state.copy(), machine.globals, True).key, chosen)
            past = _past(state)
            if key in state.derived:
                self._judge_cycle(past[cast(int, state.derived[key]) :] or past[-1:], start_of(state))
            state.derived[key] = len(past)

    def _judge_cycle(self, cycle: list[tuple[Debts, ...]], start: Start) -> None:
        for index, clause in enumerate(self.obligations.own.temporal):
            if clause not in self.ignored and cycle and is_put_off([debts[index] for debts in cycle]):
                raise self._fail(clause, f"{described(clause)} does not hold of this run, which never ends")
        if not start.must_end:
            raise Infeasible  # All that this run does has been seen.
        raise self._fail(
            self.termination, "this loop never ends: it comes back to an earlier state", "nontermination"
        )

    def _at_call(self, machine: Interpreter, state: State, call: Call) -> bool:
        if self.obligations.has_contract and isinstance(machine.evaluate(state, call.callee), Linear):
            raise GaveUp("a call through a pointer that `requires` leaves open is not modelled", where(state))
        callee = machine.callee(state, call)
        clauses = self.obligations.callees.get(callee)
        if clauses is None:
            return False
        if calls.BEFORE not in state.derived:
            registers: list[object] = [None] * len(callee.registers)
            for parameter, value in zip(
                callee.parameters, machine.arguments(state, call, callee), strict=False
            ):
                registers[parameter.index] = value
            self._check_call(
                self.make_terms(machine, state, Moment(registers), Moment(registers)), call, callee
            )
        try:
            if not callee.code and calls.BEFORE not in state.derived:
                calls.begin(machine, state, clauses, registers, [v.index for v in self.obligations.changing])
            if not callee.code:
                self.returned.setdefault(call, any(is_false(clause) for clause in clauses.ensures))
                calls.complete(machine, state, clauses, callee, self.note_doubt)
                self.returned[call] = True
        except Beyond as reason:
            raise GaveUp(f"the contract of `{callee.name}` cannot stand in: {reason}", where(state)) from None
        return not callee.code

    def _check_call(self, terms: Footprints, call: Call, callee: Function) -> None:
        duty = self.obligations.preconditions[call, callee]
        for clause in (clause for clause in self.obligations.callees[callee].requires if clause.is_checked):
            try:
                holds = terms.is_true(clause.term, terms.names)
            except Undefined as reason:
                if not self.obligations.is_strict:
                    self.undecided[duty] = str(reason)
                    return
                holds = False
            except Beyond as reason:
                self.undecided[duty] = str(reason)
                return
            if not holds:
                message = f"this call of `{callee.name}` does not meet its {described(clause)}"
                raise self._fail(duty, message, "precondition")

    def _progress(self, machine: Interpreter, state: State, command: Command, is_last: bool = False) -> None:
        owed = state.held[1]
        assert isinstance(owed, Owed)
        if owed.command is command and not is_last:
            return
        debts = list(owed.debts)
        for index, clause in enumerate(
            self.obligations.own.temporal if is_last or _is_step(owed.command) else ()
        ):
            try:
                if clause not in self.ignored:
                    progression = Progression(self._terms(machine, state), is_last)
                    debts[index] = progression.after(debts[index])
                    if progression.doubt:
                        self.undecided[clause] = progression.doubt
            except Beyond as reason:
                self.undecided[clause] = str(reason)
            if debts[index] == BROKEN:
                raise self._fail(clause, f"{described(clause)} does not hold of this run")
        if not is_last:
            state.held = (state.held[0], Owed(command, tuple(debts)), *state.held[2:])
            if isinstance(machine, Replay):
                _past(state).append(tuple(debts))

    def _at_return(self, machine: Interpreter, state: State, command: Return) -> None:
        own, start = self.obligations.own, start_of(state)
        result = None if command.value is None else machine.evaluate(state, command.value)
        terms = self._terms(machine, state)
        terms.result, terms.has_returned = result, True
        for clause in own.ensures:
            self._check(terms, clause)
        self._progress(machine, state, command, True)
        for clause, locations in own.frames:
            self._check_frame(terms, clause, locations)
        if machine.checks.leaks and not state.hides_pointer:
            self._check_leaks(terms, [result, *(Pointer(number, 0) for number in start.borrowed)])
        state.held = (*state.held, *(Pointer(number, 0) for number in state.live_heap()))

    def _check_frame(self, terms: Footprints, clause: Clause, locations: list[logic.Term]) -> None:
        state, before = terms.state, start_of(terms.state).moment
        earlier = Footprints(terms.machine, state, before, before)
        try:
            if clause in self.ignored or not earlier.is_true(clause.term, earlier.names):
                return
            allowed = {(number, field.offset) for number, field in calls.assigned(earlier, locations)}
        except (Beyond, Undefined) as reason:
            self.undecided[clause] = str(reason)
            return
        statics = terms.machine.program.globals
        for number, old in (before.blocks or {}).items():
            new = state.blocks.get(number, old)
            if new is old or not new.alive:
                continue
            if number < len(statics) and statics[number].is_library_state:
                self.undecided[clause] = "the C library changes its own state, which no `assigns` can list"
                continue
            if new.fill != old.fill:
                self.undecided[clause] = "a whole block is written at once"
            for key in (key for key in new.cells | old.cells if key >= 0):
                was, value = (block.cells.get(key, 0 if block.fill == 0 else None) for block in (old, new))
                if (number, key_offset(key)) not in allowed and value is not was:
                    if was is None or value is None:
                        self.undecided[clause] = "memory is written at another type, or is too large"
                    elif terms.compare("!=", value, was):
                        raise self._fail(clause, "the function changes memory that `assigns` does not list")

    def _check_leaks(self, terms: Footprints, roots: list[object]) -> None:
        state, ensures = terms.state, self.obligations.own.ensures
        if any(is_spatial(c.term) and (c in self.undecided or c in self.ignored) for c in ensures):
            self.doubt = "it is not known which cells the shapes of `ensures` keep"
            return
        for clause in ensures:
            cells = terms.footprint(clause.term, terms.names) if is_spatial(clause.term) else None
            roots += [Pointer(number, 0) for number, _ in cells or ()]
        rest = State()
        rest.blocks, rest.held = state.blocks, tuple(roots)
        for number in rest.garbage(terms.machine.globals):
            raise Fault(
                "leak", "at this return no global, result or shape of `ensures` reaches a block", number
            )


def _must_end(producer: Producer, terminates: Clause | None) -> bool:
    try:
        return terminates is None or producer.is_true(terminates.term, producer.names)
    except (Beyond, Undefined):
        return False


def start_of(state: State) -> Start:
    start = state.held[0]
    assert isinstance(start, Start)
    return start


def content_of(state: State, number: int) -> Type:
    origin = state.blocks[number].origin
    assert isinstance(origin, Allocate) and origin.content is not None
    return origin.content


def fields_of(type: Type) -> list[Field]:
    if type.size > 8 * _MOST_SCALARS:
        return []
    return type.scalars() if type.is_aggregate else [Field("", 0, type)]


def described(clause: Clause) -> str:
    return f"`{clause.keyword} {clause.name or clause.text}`"


def _past(state: State) -> list[tuple[Debts, ...]]:
    """In a replay, what was owed after each step."""
    return cast("list[tuple[Debts, ...]]", state.derived.setdefault(Owed, []))


def _is_root(term: logic.Term) -> bool:
    return is_shape(term) or (isinstance(term, logic.Apply) and is_spatial(term))


def _is_step(command: Command | None) -> bool:
    """Whether the user can see a difference after it."""
    if command is None or isinstance(command, Call):
        return True
    return not isinstance(command, Branch | Mark) and (command.target is None or command.target.name != "")
