"""Watches the analysis for a contract: starts it, keeps the ghosts true, and judges each goal in its place.

A goal that fails is only noted, so that the others can still be proved.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from heapwright.analysis.task import Task
from heapwright.contracts.clauses import may_write
from heapwright.contracts.definitions import Grammar
from heapwright.engines.sl.analysis import Analysis
from heapwright.engines.sl.contracts.ghosts import ORIGIN, Ghosts, freed_key, old_prefix, written_key
from heapwright.engines.sl.contracts.judging import Judge
from heapwright.engines.sl.contracts.matching import Goal as Sequent
from heapwright.engines.sl.contracts.matching import Matcher
from heapwright.engines.sl.contracts.production import Producer, give_away
from heapwright.engines.sl.contracts.reading import Reader, Scope
from heapwright.engines.sl.garbage import global_roots
from heapwright.engines.sl.locality import footprints
from heapwright.forms.commands import (
    STATIC,
    Allocate,
    Bulk,
    Call,
    Command,
    Free,
    Intrinsic,
    Mark,
    Return,
    Store,
)
from heapwright.forms.flow import call_graph, reachable_functions
from heapwright.forms.obligation import (
    GLOBAL,
    PARAMETER,
    REGISTER,
    RESULT,
    Annotations,
    Entry,
    Goal,
    Length,
    Location,
    Path,
)
from heapwright.forms.program import Function
from heapwright.forms.types import VOID
from heapwright.numeric.linear import INFINITY, Linear
from heapwright.result import GaveUp
from heapwright.semantics.access import Fault
from heapwright.semantics.interpreter import Infeasible, Interpreter, where
from heapwright.semantics.memory import LITERAL, UNWRITTEN, Pointer, State, key_offset, key_size

if TYPE_CHECKING:
    from heapwright.engines.sl.contracts.sequents import Entailment

_OUTERMOST = "outermost"  # begins `State.held` except inside the summary of a recursive call


class Monitor:
    def __init__(self, task: Task, annotations: Annotations, ghosts: Ghosts, analysis: Analysis) -> None:
        self.task = task
        self.annotations = annotations
        self.analysis = analysis
        self.grammar = Grammar()
        self.grammar.definitions, self.grammar.types = dict(annotations.definitions), dict(annotations.types)
        self.reader = Reader(analysis, ghosts, Matcher(analysis, annotations.definitions, annotations.types))
        self.judge = Judge(self.reader, self._entails)
        self.objections: dict[str, str] = {}
        self.stuck: dict[str, State] = {}  #: for each goal that failed, a state in which it did
        self.judged: dict[str, list[tuple[State, Scope]]] = {}
        self._ghosts = ghosts
        self._watches_writes = bool(ghosts.numbers or annotations.frames)
        self._stand_ins: dict[Function, Producer] = {}
        self._entailment: Entailment | None = None
        for function, mask in annotations.observed.items():
            flow = analysis.flow(function)
            flow.live = [live | mask for live in flow.live]

    def _entails(self, state: State, goals: list[Sequent]) -> bool:
        from heapwright.engines.sl.contracts.sequents import Entailment
        from heapwright.engines.sl.formulas import Glossary

        self._entailment = self._entailment or Entailment(Glossary(self.analysis), self.annotations)
        return self._entailment.answer(state, goals).status == "valid"

    def ends_runs(self, state: State) -> bool:
        return False

    def start(self, machine: Interpreter) -> State:
        return machine.boot(self.task.function)

    def initial_states(self) -> list[State]:
        task, analysis = self.task, self.analysis
        state = self.start(analysis)
        if task.obligation is None:
            return [state]
        del state.frames[1:]
        for block in (state.writable(variable.index) for variable in task.program.globals):
            block.fill = block.fill if block.storage == LITERAL else UNWRITTEN
        producer = Producer(self.reader, task.obligation.requires, self.grammar, True)
        states = []
        for built, scope in producer.produce(state, {}, self._is_alone()):
            for parameter in task.function.parameters:
                path = Path(PARAMETER, parameter.index)
                scope[path] = scope[path] if path in scope else analysis.fresh(built, parameter.type)
                built.frames[0].registers[parameter.index] = scope[path]
            built.held, built.forks = (_OUTERMOST,), 1
            states += [
                each
                for case in producer.assume_facts(built, scope)
                for each in self._remembering(case, scope)
            ]
        return states

    def _is_alone(self) -> bool:
        """Whether there is one segment, and no other block at which its end could lie."""
        program, function, obligation = self.task.program, self.task.function, self.task.obligation
        if obligation is None or [shape.kind for shape in obligation.requires.shapes] != ["lseg"]:
            return False
        graph = call_graph(program)
        functions = [
            function,
            *(program.functions[name] for name in reachable_functions(graph, function.name)),
        ]
        allocates = any(
            not each.code or any(isinstance(c, Allocate) for c in each.code) for each in functions
        )
        claims = [obligation.requires, *self._ghosts.claims]
        mentions = any(path.base == GLOBAL for claim in claims for path in claim.paths())
        return not (allocates or mentions or footprints(program)[function.name].globals)

    def _remembering(self, state: State, scope: Scope) -> list[State]:
        states = [state]
        for old in self._ghosts.held:
            now = (
                _unaged(old)
                if isinstance(old, Path)
                else Length(tuple((_unaged(r), n, False) for r, n, _ in old.lists))
            )
            pairs = [pair for each in states for pair in self.reader.measured(each, now, scope)]
            states = []
            for case, value in pairs:
                case.held += (
                    Linear(value.terms, value.constant, True)
                    if isinstance(old, Length) and isinstance(value, Linear)
                    else value,
                )
                states += self.reader.cells(case, value) if isinstance(old, Path) and old.hops else [case]
        return states

    def performs(self, machine: Interpreter, state: State, command: Command) -> bool:
        if isinstance(command, Mark):
            for goal in self.annotations.goals.get(command, ()):
                self._judge(state, goal, self._scope(state))
        elif isinstance(command, Call):
            return self._at_call(state, command)
        elif self.task.obligation is None:
            return False
        elif isinstance(command, Free):
            self._at_free(state, machine.evaluate(state, command.pointer))
        elif isinstance(command, Return):
            if _is_outermost(state):
                self._at_return(state, command)
                raise Infeasible  # The run has ended, and all is checked.
        elif self._watches_writes and isinstance(command, Store):
            self._at_write(state, machine.evaluate(state, command.address), command.offset, command.type.size)
        elif self._watches_writes and isinstance(command, Bulk) and command.operation != "extent":
            size = machine.evaluate(state, command.arguments[2])
            self._at_write(
                state,
                machine.evaluate(state, command.arguments[0]),
                0,
                size if isinstance(size, int) else INFINITY,
            )
        elif self._watches_writes and isinstance(command, Intrinsic) and may_write(command):
            for argument in command.arguments:
                self._at_write(state, machine.evaluate(state, argument), -INFINITY, 2 * INFINITY)
        return False

    def _scope(self, state: State) -> Scope:
        scope: Scope = {
            Path(REGISTER, index): value for index, value in enumerate(state.frames[-1].registers)
        }
        if _is_outermost(state):
            scope.update(zip(self._ghosts.held, state.held[1:], strict=True))
        return scope

    def _judge(self, state: State, goal: Goal, scope: Scope) -> None:
        if goal.name not in self.objections:
            if self.analysis.is_checking and self.task.options.show_proof:
                self.judged.setdefault(goal.name, []).append((state.copy(), scope))
            if objection := self.judge.objection(state, self._ghosts.claims[goal.claim], scope):
                self._object(goal, objection, state)

    def _object(self, goal: Goal, objection: str, state: State) -> None:
        if goal.name not in self.objections:
            self.objections[goal.name], self.stuck[goal.name] = objection, state.copy()

    def _at_free(self, state: State, address: object) -> None:
        if isinstance(address, Pointer) and self._ghosts.follows_entry:
            self.analysis.materialise(state, address.block)
            origin = state.blocks[address.block].cells.get(ORIGIN)
            if isinstance(origin, int):
                state.writable(self.analysis.ghost).put(freed_key(origin), 1)

    def _at_write(self, state: State, address: object, offset: int, size: int) -> None:
        if not isinstance(address, Pointer):
            return
        self.analysis.materialise(state, address.block)
        start, size = (address.offset + offset, size) if address.index is None else (0, INFINITY)
        block = state.blocks[address.block]
        for key in self._ghosts.numbers if ORIGIN in block.cells else ():
            if start - key_size(key) < key_offset(key) < start + size:
                state.writable(address.block).put(written_key(key), 1)
        for goal, locations in (
            self.annotations.frames if ORIGIN in block.cells or block.storage == STATIC else ()
        ):
            if not any(self._lists(state, location, address.block, start, size) for location in locations):
                self._object(goal, f"{where(state)} may write what it does not list", state)

    def _lists(self, state: State, location: Location, number: int, start: int, size: int) -> bool:
        holder = location.holder
        if isinstance(holder, Entry):
            base = Pointer(number, 0) if state.blocks[number].cells.get(ORIGIN) in holder.shapes else None
        else:
            found = self.reader.values(state.copy(), holder, self._scope(state))
            base = found[0][1] if len(found) == 1 and isinstance(found[0][1], Pointer) else None
        if base is None or base.block != number or base.index is not None:
            return False
        return 0 <= start - base.offset - location.offset <= location.size - size

    def _at_return(self, state: State, command: Return) -> None:
        analysis, obligation = self.analysis, self.task.obligation
        assert obligation is not None
        result = None if command.value is None else analysis.evaluate(state, command.value)
        scope = self._scope(state) | {Path(RESULT): result}
        final = state.copy()
        analysis.pop_frame(final)
        final.held += (result,)
        analysis.collect(final)
        for goal in obligation.goals:
            self._judge(final, goal, scope)
        for case, roots in (
            self.reader.all_values(final, obligation.roots, scope) if analysis.checks.leaks else ()
        ):
            case.held = (result, *roots)
            if analysis.lost_block(case) >= 0:
                raise Fault("leak", "a block may be lost at the return")

    def _at_call(self, state: State, call: Call) -> bool:
        analysis, annotations = self.analysis, self.annotations
        callee = analysis.callee(state, call)
        goals = annotations.goals.get((call, callee), ())
        if not goals and callee not in annotations.stand_ins:
            return False
        arguments = list(zip(callee.parameters, analysis.arguments(state, call, callee), strict=False))
        for goal in goals:
            self._judge(
                state, goal, {Path(REGISTER, parameter.index): value for parameter, value in arguments}
            )
        if callee not in annotations.stand_ins:
            return False
        if any(goal.name in self.objections for goal in goals):
            raise Fault("precondition", "the callee's `requires` may not hold")
        try:
            self._stand_in(
                state, callee, {Path(PARAMETER, parameter.index): value for parameter, value in arguments}
            )
        except GaveUp as stop:
            raise stop if type(stop) is not GaveUp else GaveUp(str(stop), where(state)) from None
        raise Infeasible  # Its cases are pending.

    def _stand_in(self, state: State, callee: Function, scope: Scope) -> None:
        analysis, stand_in = self.analysis, self.annotations.stand_ins[callee]
        if callee not in self._stand_ins:
            self._stand_ins[callee] = Producer(self.reader, stand_in.ensures, self.grammar, False)
        producer = self._stand_ins[callee]
        olds = [path for path in dict.fromkeys(map(old_prefix, stand_in.ensures.paths())) if path.hops]
        shared = [Pointer(number, 0) for number in global_roots(state, self.analysis.ghost)]
        cases = self.reader.all_values(
            state.copy(), [_unaged(path) for path in (*olds, *stand_in.kept)], scope
        )
        for index in range(len(olds) + len(stand_in.kept)):
            cases = [
                (cell, values) for case, values in cases for cell in self.reader.cells(case, values[index])
            ]
        for case, values in cases:
            if not stand_in.is_pure:
                for goal, _ in self.annotations.frames:
                    self._object(goal, f"`{callee.name}` has no `assigns`", state)
                give_away(self.reader, case, [*scope.values(), *shared], values[len(olds) :])
            analysis.open_to_reuse(case)
            for built, known in producer.produce(case, {**scope, **dict(zip(olds, values, strict=False))}):
                if callee.result.kind != VOID and Path(RESULT) not in known:
                    known[Path(RESULT)] = analysis.fresh(built, callee.result)
                for after in producer.assume_facts(built, known):
                    after.forks += 1
                    analysis.resume(after, known.get(Path(RESULT)))
                    analysis.pending.append(after)


def _is_outermost(state: State) -> bool:
    return len(state.frames) == 1 and state.held[:1] == (_OUTERMOST,)


def _unaged(path: Path) -> Path:
    return path._replace(hops=tuple(hop._replace(is_old=False) for hop in path.hops))
