"""Runs a function in the concrete interpreter, and checks its annotations as it goes.

Only a clause that is definitely false, in a run from a state that definitely meets the `requires`,
counts as broken.
"""

from __future__ import annotations

from heapwright.budget import Budget
from heapwright.engines.vcgen.c import memory, terms
from heapwright.engines.vcgen.c.formulas import Scope
from heapwright.engines.vcgen.c.memory import Pointer, State
from heapwright.engines.vcgen.c.obligations import ENDLESS, assigns_title, quoted, title
from heapwright.engines.vcgen.c.structure import Structure
from heapwright.engines.vcgen.c.terms import Smt
from heapwright.engines.vcgen.c.testing.evaluation import Evaluation
from heapwright.engines.vcgen.c.testing.outcomes import Outcomes
from heapwright.engines.vcgen.c.testing.states import Moments, booted, plain, to_value
from heapwright.forms import commands, logic
from heapwright.forms.commands import Call, Command, Mark
from heapwright.forms.expressions import FunctionAddress
from heapwright.forms.program import Function
from heapwright.forms.specification import Frame, Loop
from heapwright.result import Finding, GaveUp, Position, Step
from heapwright.semantics import memory as concrete
from heapwright.semantics.access import Fault
from heapwright.semantics.narration import Narrator
from heapwright.semantics.witness import Witness

_LONGEST_RUN = 2000


class Broken(Exception):
    def __init__(self, part: str, finding: Finding) -> None:
        self.part = part
        self.finding = finding


class _Watched:
    """What is remembered of one frame."""

    def __init__(self, function: Function, entry: State) -> None:
        self.function = function
        self.labels = {"Pre": entry}
        self.previous = -1  #: the index of the command that ran last
        self.entries: dict[int, State] = {}  #: by the head of each loop
        self.turns: dict[int, State] = {}
        self.seen: set[object] = set()
        self.start: object = None  #: the function, its arguments and memory at entry
        self.promises_end = True  #: no `terminates` lets this call run for ever


class Monitor:
    """Fill `state` with an input, and then `run`."""

    def __init__(self, function: Function, structure: Structure, outcomes: Outcomes, budget: Budget) -> None:
        self.machine = Narrator(structure.program, budget, Witness())
        self.state = self.machine.state = booted(self.machine, function)
        self._function = function
        self._structure = structure
        self._specification = structure.specification
        self._outcomes = outcomes
        self._theory = outcomes.theory
        self._budget = budget
        self._moments = Moments(outcomes.theory.memory)
        self._evaluation = Evaluation(self._theory, budget)
        self._evaluation.read_only = {v.index + 1 for v in structure.program.globals if v.is_constant}
        self._frames: list[_Watched] = []
        self._must_end = False

    def run(self) -> Broken | None:
        """Raises `GaveUp` if the run cannot go on."""
        if self.machine.inputs and self._function.name == self._structure.program.entry:
            raise GaveUp("a global that no file defines has some value at the start, which is not known")
        self.machine.inputs.clear()
        scope = self._enter()
        self._evaluation.samples |= {
            v for v in self._moments.of(scope.state).cells().values() if isinstance(v, int)
        }
        if not all(
            self._value(f) for c, f in self._theory.guarded(self._function, "requires", scope) if c.is_kept
        ):
            return None
        contract = self._specification.contracts.get(self._function.name)
        self._must_end = contract is not None and self._promises_end(self._function, scope)
        try:
            for clause in contract.coverage if contract else []:
                self._check(
                    "precondition", clause, self._theory.formula(clause, scope), f"are not {clause.keyword}"
                )
            for _ in range(_LONGEST_RUN):
                self._budget.spend()
                if not self._step():
                    break
        except Broken as broken:
            # A fault below a contract is that function's, and its own check reports it.
            below = [f for f in self._frames[1:] if f.function.name in self._specification.contracts]
            is_endless = broken.finding.id == ENDLESS
            return None if any(f.promises_end or not is_endless for f in below) else broken
        return None

    def _promises_end(self, function: Function, scope: Scope) -> bool:
        contract = self._specification.contracts.get(function.name)
        clause = contract.terminates if contract else None
        return clause is None or self._value(self._theory.formula(clause, scope)) is True

    def _enter(self) -> Scope:
        self._frames.append(_Watched(self.state.frames[-1].flow.function, self._moments.take(self.state)))
        watched = self._frames[-1]
        scope = self._scope(watched.labels["Pre"])
        watched.promises_end = self._promises_end(watched.function, scope)
        watched.start = (watched.function, *self._configuration(scope.state))
        return scope

    def _configuration(self, now: State) -> tuple[object, object]:
        cells = frozenset((place, plain(value)) for place, value in self._moments.of(now).cells().items())
        return tuple(map(plain, self.state.frames[-1].registers)), cells

    def _check_descent(self, call: Command) -> None:
        """The frame that was just entered starts as an older one did, so it comes here again, and so on."""
        starts = [watched.start for watched in self._frames]
        if starts[-1] in starts[:-1] and not self.machine.inputs and not self.machine.read_unwritten:
            first = starts.index(starts[-1])
            if self._frames[first].function is self._function:
                del self._frames[1:]
            message = "this recursion never ends: a call comes back with the same arguments and memory"
            raise self._broken("stack-overflow", call.position, message, "")

    def _scope(self, now: State) -> Scope:
        watched, index = self._frames[-1], self.state.frames[-1].index
        labels = {**watched.labels, "Here": now, "Post": now}
        for head, body in self._structure.loops(watched.function).bodies.items():
            if index in body and head in watched.entries:
                labels |= {"LoopEntry": watched.entries[head], "LoopCurrent": watched.turns[head]}
        return Scope(now, labels, {}, self._moments.register)

    def _value(self, formula: Smt) -> object:
        return self._evaluation.value(formula, self._moments.values)

    def _broken(self, id: str, position: Position, message: str, part: str, clause: str = "") -> Broken:
        trace = tuple(step._replace(text=self.machine.named(step.text)) for step in self.machine.trace)
        return Broken(part, Finding(id, position, message, trace, (), clause))

    def _check(
        self, id: str, clause: logic.Clause, formula: Smt, fault: str, at: Position | None = None
    ) -> None:
        value = self._value(formula)
        if not clause.is_checked and not value:
            raise GaveUp("the run does not meet what is admitted")
        if value is False:
            part = "preconditions of calls" if at and id == "precondition" else title(clause)
            raise self._broken(id, at or clause.position, f"{quoted(clause)} {fault}", part, clause.name)

    def _step(self) -> bool:
        state, machine, watched = self.state, self.machine, self._frames[-1]
        index = state.frames[-1].index
        command = watched.function.code[index]
        machine.position = command.position
        if index in self._structure.loops(watched.function).bodies:
            self._at_head(index, command)
        watched.previous = index
        if self._before(command):
            return True
        try:
            is_running = machine.step(state)
        except Fault as fault:
            if fault.id == "leak" and self._may_hand_back():
                raise GaveUp("the caller may hold the block") from None
            message = fault.message.replace("{}", f"`{machine.quote(command.position)}`", 1)
            parts = {"arithmetic": "arithmetic", "assertion": "assertions in the code"}
            raise self._broken(
                fault.id, command.position, message, parts.get(fault.id, "memory accesses")
            ) from None
        if is_running:
            machine.observe(state, command, not watched.function.is_model)
            del self._frames[len(state.frames) :]
            if len(state.frames) > len(self._frames):
                self._enter()
                self._check_descent(command)
        return is_running

    def _may_hand_back(self) -> bool:
        """The interpreter takes neither the result nor the inputs for roots."""
        types = [self._function.result, *(parameter.type for parameter in self._function.parameters)]
        inputs = (
            block for n, block in self.state.blocks.items() if n >= len(self._structure.program.globals)
        )
        return any(memory.BLOCKS in memory.heaps_of(type) for type in types) or any(
            block.storage == commands.STATIC for block in inputs
        )

    def _before(self, command: Command) -> bool:
        """Checks what is due before the command. True if that has also run it."""
        if isinstance(command, Mark):
            scope = self._scope(self._moments.take(self.state))
            self._frames[-1].labels[command.label] = scope.state
            for clause in self._specification.assertions.get(command, []):
                if isinstance(frame := clause.term, logic.Operation) and frame.operator == "frame":
                    before = scope.at(frame.text)
                    regions = self._theory.regions_of(frame.operands, before)
                    self._check_frame(
                        Frame([], clause.position), regions, before.state, scope.state, title(clause)
                    )
                    continue
                formula = self._theory.in_code(self._frames[-1].function, clause, scope)
                self._check("assertion", clause, formula, "does not hold")
        elif isinstance(command, commands.Free | commands.Bulk) and self._frees_input(command):
            raise GaveUp("an input may lie on the heap")
        elif isinstance(command, commands.Return) and len(self._frames) == 1:
            self._at_return(command)
        elif isinstance(command, commands.Stop) and command.how == "exit":
            del self._frames[1:]
            scope = self._scope(self._moments.take(self.state))
            for clause, formula in self._theory.guarded(self._function, "exits", scope):
                self._check("postcondition", clause, formula, "does not hold when the program exits")
        return isinstance(command, Call) and self._at_call(command)

    def _frees_input(self, command: commands.Free | commands.Bulk) -> bool:
        if isinstance(command, commands.Bulk) and command.operation != "extent":
            return False
        pointer = self.machine.evaluate(self.state, command.reads()[0])
        is_input = isinstance(pointer, concrete.Pointer) and pointer.block >= len(
            self._structure.program.globals
        )
        return (
            is_input
            and isinstance(pointer, concrete.Pointer)
            and self.state.blocks[pointer.block].storage == commands.STATIC
        )

    def _at_call(self, call: Call) -> bool:
        callee = self._structure.callee(call)
        if callee is None and isinstance(
            target := self.machine.evaluate(self.state, call.callee), FunctionAddress
        ):
            callee = self._structure.program.functions[target.name]
        elif callee is None:
            raise GaveUp("no input holds a pointer to a function")
        if callee.name not in self._specification.contracts:
            return False
        given = zip(callee.parameters, self.machine.arguments(self.state, call, callee), strict=True)
        passed = {parameter: to_value(value, parameter.type) for parameter, value in given}
        now = self._moments.take(self.state)
        scope = Scope(now, {"Pre": now, "Here": now}, {}, lambda register, _: passed[register])
        for clause, formula in self._theory.guarded(callee, "requires", scope):
            self._check(
                "precondition",
                clause,
                formula,
                f"does not hold, but `{callee.name}` requires it",
                call.position,
            )
        self._check_recursion(call, callee, scope)
        if callee.code:
            return False
        result = self._outcomes.perform(callee, scope, self._moments.of(now), self._value, self.state)
        self.machine.trace.append(Step(call.position, f"{callee.name} does what its contract determines"))
        self.machine.resume(self.state, result)
        self.machine.observe(self.state, call, True)
        return True

    def _check_recursion(self, call: Call, callee: Function, scope: Scope) -> None:
        measure = self._specification.contracts[callee.name].decreases
        if measure and callee is self._frames[-1].function:
            old = self._theory.formula(measure, self._scope(self._frames[-1].labels["Pre"]))
            falls = terms.descends(old, self._theory.formula(measure, scope))
            self._check(
                "variant", measure, falls, "is negative, or does not fall, in this call", call.position
            )

    def _at_return(self, command: commands.Return) -> None:
        function, left = self._function, self.state.copy()
        for register, held in zip(function.registers, left.frames[-1].registers, strict=True):
            if register.in_memory and isinstance(held, concrete.Pointer):
                left.end(held.block)
        scope = self._scope(self._moments.take(left))
        before = scope.at("Pre")
        result = to_value(command.value and self.machine.evaluate(self.state, command.value), function.result)
        own: list[memory.Region] = []
        if function.result.is_aggregate:
            result = scope.registers(function.parameters[0], before.state)
            own = [memory.single(memory.as_pointer(result), function.result)]
        shown = f" {result}" if isinstance(result, int) else ""
        for clause, formula in self._theory.guarded(function, "ensures", scope._replace(result=result)):
            id = "postcondition" if clause.keyword == "ensures" else "invariant"
            self._check(id, clause, formula, f"does not hold when `{function.name}` returns{shown}")
        contract = self._specification.contracts.get(function.name)
        for behavior in contract.behaviors if contract else []:
            if behavior.assigns is not None and self._value(self._theory.guard(behavior, scope)):
                regions = own + self._theory.regions_of(behavior.assigns.locations, before)
                self._check_frame(
                    behavior.assigns, regions, before.state, scope.state, assigns_title(behavior)
                )

    def _check_frame(
        self, frame: Frame, regions: list[memory.Region], old: State, new: State, part: str
    ) -> None:
        own = {each.index + 1 for each in self._structure.program.globals if each.is_library_state}
        earlier = {
            place: value for place, value in self._moments.of(old).cells().items() if place[0] not in own
        }
        for (block, key), value in self._moments.of(new).cells().items():
            place = Pointer(block, concrete.key_offset(key))
            is_changed = (block, key) in earlier and plain(earlier[block, key]) != plain(value)
            if is_changed and self._value(terms.disjoin(region.holds(place) for region in regions)) is False:
                name = self.machine.named(self.machine.name(block - 1))
                element = concrete.key_offset(key) // concrete.key_size(key)
                message = f"cell {element} of `{name}` changes, but `{part}` does not list it"
                raise self._broken("assigns", frame.position, message, part)

    def _at_head(self, head: int, mark: Command) -> None:
        watched, now = self._frames[-1], self._moments.take(self.state)
        loop = (self._specification.loops.get(mark) if isinstance(mark, Mark) else None) or Loop()
        is_again = watched.previous in self._structure.loops(watched.function).bodies[head]
        last_turn = watched.turns[head] if is_again else now
        watched.turns[head] = now
        if not is_again:
            watched.entries[head] = now
        scope = self._scope(now)
        for clause in loop.invariants:
            when = "after a turn of the loop" if is_again else "on entry to the loop"
            self._check(
                "invariant",
                clause,
                self._theory.in_code(watched.function, clause, scope),
                f"does not hold {when}",
            )
        if is_again and loop.assigns:
            self._check_loop_frame(loop.assigns, scope)
        if is_again and loop.variant:
            old = self._theory.formula(loop.variant, self._scope(last_turn))
            falls = terms.conjoin(
                [terms.at_most(0, old), terms.less(self._theory.formula(loop.variant, scope), old)]
            )
            self._check(
                "variant", loop.variant, falls, "is negative, or does not fall, in a turn of the loop"
            )
        configuration = (head, *self._configuration(now))
        if configuration in watched.seen and not self.machine.inputs:
            if not self._must_end:
                raise GaveUp("the run never ends, and need not")
            raise self._broken(ENDLESS, mark.position, "this loop never ends: a state comes back", "")
        watched.seen.add(configuration)

    def _check_loop_frame(self, frame: Frame, scope: Scope) -> None:
        entry, live = scope.labels["LoopEntry"], self.state.frames[-1].flow.live[self.state.frames[-1].index]
        self._check_frame(
            frame, self._theory.regions_of(frame.locations, scope), entry, scope.state, "loop assigns"
        )
        listed = [place.register for place in frame.locations if isinstance(place, logic.Local)]
        for register in self._frames[-1].function.registers:
            if (
                register.name
                and not register.in_memory
                and live >> register.index & 1
                and register not in listed
            ):
                same = memory.same_value(
                    *(scope.registers(register, state) for state in (entry, scope.state))
                )
                if self._value(same) is False:
                    message = f"`{register.name}` changes, but `loop assigns` does not list it"
                    raise self._broken("assigns", frame.position, message, "loop assigns")
