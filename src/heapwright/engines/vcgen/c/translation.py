"""Translates a function to guarded commands, in one pass over its control-flow graph.

A callee is its contract, or is inlined if it has none; `loops.py` cuts the loops. To test a failed proof,
a `Plan` may instead unroll loops and inline callees, which covers only some runs. Reaching a command
that is not listed as modelled makes the function `unknown`.
"""

from __future__ import annotations

from heapwright.budget import Budget
from heapwright.engines.vcgen.c import memory, terms
from heapwright.engines.vcgen.c.contracts import Probe
from heapwright.engines.vcgen.c.expressions import Limits, Registers
from heapwright.engines.vcgen.c.formulas import puns, static_address
from heapwright.engines.vcgen.c.initialisation import Initialisation
from heapwright.engines.vcgen.c.loops import LoopTranslator, Plan
from heapwright.engines.vcgen.c.memory import EXTENTS, NOW, Value
from heapwright.engines.vcgen.c.obligations import ENDLESS, UNMODELLED, Obligation, quoted
from heapwright.engines.vcgen.c.steps import Activation
from heapwright.engines.vcgen.c.structure import MODELLED, Structure
from heapwright.engines.vcgen.c.terms import Smt, conjoin
from heapwright.engines.vcgen.c.theory import Theory, flags_read
from heapwright.engines.vcgen.c.triggers import show
from heapwright.forms import commands, logic
from heapwright.forms.commands import Branch, Call, Command, Fail, Mark
from heapwright.forms.expressions import Choice, Register
from heapwright.forms.program import Function
from heapwright.forms.types import INTEGER
from heapwright.result import GaveUp


class Translation(LoopTranslator):
    end: int | None = None  #: of a `main`, a probe that each run reaches unless it is cut off
    set_pointers: dict[Register, Smt]  #: that each such parameter is not NULL, to be read at entry

    def __init__(
        self, theory: Theory, structure: Structure, function: Function, plan: Plan, budget: Budget
    ) -> None:
        super().__init__(theory, structure, function)
        self.forgets_clauses = plan.depth > 0 and plan.opened is None
        self.forgets_postconditions = plan.isolates
        self.is_typed = not structure.spoilt
        self.plan = plan
        uses = structure.uses_addresses(function)
        if function.name == structure.program.entry:
            uses.append(structure.addresses(structure.program.initialiser))
        self._keeps_member = any(each.keeps_member for each in uses)
        self._keeps_moved = any(each.keeps_moved for each in uses) and structure.program.language == "c"
        self.may_load_member = self._keeps_member and any(each.stores_pointer for each in uses)
        self.is_approximate = structure.puns
        self.links_bytes = structure.puns and {"s8", "u8"} <= structure.spoilt
        self.uses_heap = structure.changes_blocks(function.code)
        self.begin_heap()
        self._terms = structure.terms_in(structure.translated_with(function, plan.depth > 0))
        if not structure.puns and not plan.depth and puns(self._terms):
            raise memory.Punned
        self.initialisation = Initialisation(self, flags_read(self._terms))
        self._budget = budget
        self._callers: list[Function] = []
        self._activations = 0
        self._site = function.position  #: of the user's latest call, which the steps of a model count as
        self.activation = self.outermost = self._activate(function)
        self._translate()

    @property
    def needs_initialised_globals(self) -> bool:
        """They are at the start of the program. Later one may hold a copy of what was never written."""
        is_later = self.function.name != self.structure.program.entry
        return is_later and bool(self.initialisation.heaps) and not all(v.is_constant for v in self.statics)

    def _activate(self, function: Function) -> Activation:
        self._activations += 1
        registers = Registers(
            function, f"v{self._activations}", self.memory, self.structure.addresses(function)
        )
        registers.may_pun = self.structure.puns or self.plan.depth > 0
        registers.have_limits = self._keeps_member
        registers.may_be_outside = self._keeps_moved and not self.plan.depth
        activation = Activation(function, registers, f"entry{self._activations}")
        if any(register.in_memory for register in function.registers):
            self.assume(
                terms.equal(("select", NOW(EXTENTS), 0), 0)
            )  # Releasing one that is NULL does nothing.
        for register in (*function.registers, activation.result):
            self._declare(register, registers)
        return activation

    def _declare(self, register: Register, registers: Registers) -> None:
        for name in registers.names(register):
            self.procedure.declare(name, "Int")
            if register.in_memory:
                self.procedure.assign(name, "0")
        if name := registers.stray_name(register):
            self.procedure.declare(name, "Int")
            self.procedure.assign(name, "0")
        for name, limit in zip(registers.limit_names(register), Limits(), strict=False):
            self.procedure.declare(name, "Int")
            self.procedure.assign(name, show(limit), inline=True)

    def _translate(self) -> None:
        function, activation, program = self.function, self.activation, self.structure.program
        self.own = activation.scope({"Post": NOW})
        constants = self._find_statics()
        self.assume_statics()
        self.link_bytes()
        self.initialisation.assume_of_statics()
        self._assume_routines()
        self.start([self.procedure.current])
        if function.name == program.entry:
            for variable in (variable for variable in program.globals if variable.text is None):
                self.define(memory.single(static_address(variable.index), variable.content), NOW, None)
            self._inline(program.initialiser, [], [], None)
            self.changed.clear()
        self.constants = constants
        self.constant_heaps = frozenset(memory.HEAPS) & {
            str(a).removeprefix("read.") for a in terms.atoms(constants)
        }
        self.assume(constants)
        self._assume_parameters()
        self.procedure.snapshot(activation.entry)
        given = {
            each: activation.registers.value(each, activation.labels["Pre"]) for each in function.parameters
        }
        pointers = {each: value for each, value in given.items() if isinstance(value, memory.Pointer)}
        self.given_blocks = [value.block for value in pointers.values()]
        self.set_pointers = {
            each: terms.negate(memory.same_value(activation.registers.value(each), memory.NULL))
            for each in pointers
        }
        self.assume(conjoin(self.set_pointers[each] for each in self.plan.proviso))
        self.assume_precondition(probes=not self.plan.depth)
        if not self.plan.has_body:
            return
        result = activation.result
        if function.result.is_aggregate:
            result = function.parameters[0]
            self.allocate(result, function.result.size)
        self._run()
        self.check_postcondition(activation.registers.value(result))
        if function.name == program.entry and not program.checks.is_competition:
            self.start([self.procedure.current, *self.endings])
            self.end = self.probe(function.position, f"every run of `{function.name}` is cut off")

    def _find_statics(self) -> Smt:
        """Gives what the constants among them hold."""
        structure, program = self.structure, self.structure.program
        self.statics = structure.statics_of(self.function, self.plan.depth > 0)
        constants: Smt = terms.TRUE
        if any(variable.is_constant for variable in self.statics):
            from heapwright.engines.vcgen.c.constants import describe

            self.statics, constants = describe(
                self.statics, self.function, structure, self.memory, self._budget
            )
        if self.function.name == program.entry:
            self.statics = program.globals
        return constants

    def _assume_routines(self) -> None:
        parts = list(logic.parts_of(self._terms))
        if any(isinstance(part, logic.Operation) and part.operator == "callable" for part in parts):
            named = {part.name: part.type.name for part in parts if isinstance(part, logic.Routine)}
            for name, signature in (self.structure.callees.taken | named).items():
                self.assume(self.memory.is_callable(memory.Pointer(self.memory.routines[name], 0), signature))

    def _assume_parameters(self) -> None:
        counts_bytes = any(
            register.type.kind == INTEGER and register.type.size >= self.memory.pointer_size
            for register in self.function.registers
        )
        for parameter in self.function.parameters:
            value = self.activation.registers.value(parameter)
            self.assume(memory.in_range(value, parameter.type))
            if counts_bytes and isinstance(value, memory.Pointer):
                extent = ("select", NOW(EXTENTS), value.block)
                self.assume(terms.less(extent, 1 << 8 * self.memory.pointer_size - 1))

    def _run(self) -> None:
        """Translates the activation's code, and ends in the block that its returns lead to."""
        activation = self.activation
        self._callers.append(activation.function)
        activation.arrivals[0] = [self.procedure.current]
        self.walk(self.structure.loops(activation.function).order, -1)
        self._callers.pop()
        self.start(activation.returns)

    def walk(self, indices: list[int], head: int) -> None:
        activation = self.activation
        bodies = self.structure.loops(activation.function).bodies
        for index in indices:
            arriving = activation.arrivals.pop(index, None)
            if not arriving:
                continue
            self._budget.spend()
            if arriving != [self.procedure.current]:
                self.start(arriving)
            if index in bodies and index != head:
                self.loop(index, bodies[index])
                continue
            command = activation.function.code[index]
            before = (self.procedure.current, list(self._callers), self.is_opened)
            try:
                self._command(command, index)
            except GaveUp as stop:
                self._budget.spend()
                if isinstance(stop, memory.Punned) and not self.structure.puns and not self.plan.depth:
                    raise
                # It may come from deep inside a callee, so go back to where every way there began.
                block, self._callers, self.is_opened = before
                self.activation = activation
                self.start([block])
                self._unmodelled(command, str(stop))

    def _unmodelled(self, command: Command, reason: str) -> None:
        position = self._site if self.activation.function.is_model else command.position
        self.check(terms.FALSE, Obligation(UNMODELLED, position, reason, "what is modelled"))

    def _go(self, index: int) -> None:
        self.activation.arrivals.setdefault(index, []).append(self.procedure.current)

    def _command(self, command: Command, index: int) -> None:
        activation = self.activation
        if type(command) not in MODELLED:
            raise GaveUp(_why_not_modelled(command))
        if not self.plan.depth:
            self.check_values(
                command, command.arguments if self._is_lenient(command) and isinstance(command, Call) else ()
            )
        if isinstance(command, Branch):
            self._branch(command)
        elif isinstance(command, commands.Return):
            if command.value is not None:
                self.set_to(activation.result, command.value)
            self.release(activation.function.registers)
            activation.returns.append(self.procedure.current)
        elif isinstance(command, Fail):
            self.check(terms.FALSE, _obligation_of(command))
        elif isinstance(command, commands.Stop):
            if command.how == "exit":
                self.check_exit(command.position)
                self.note_ending()
            elif command.how not in ("abort", "assume"):
                raise GaveUp(f"vcgen does not model a run that ends by `{command.how}`")
        else:
            if isinstance(command, Mark):
                self._mark(command)
            elif isinstance(command, commands.Free):
                self.free(command)
            elif (
                isinstance(command, commands.Allocate) and command.storage == commands.HEAP and command.target
            ):
                self.allocate_on_heap(command, command.target)
            elif isinstance(command, Call):
                self._call(command)
            else:
                self.step(command, index)
                if activation.is_prologue(command):
                    activation.labels["Pre"] = self.snapshot()
            self._go(command.next)

    def _is_lenient(self, command: Command) -> bool:
        if not isinstance(command, Call) or not self.plan.is_lenient or self.plan.depth:
            return False
        return all(map(self.structure.ignores_addresses, self.structure.callees.of(command)))

    def _branch(self, branch: Branch) -> None:
        code, fork = self.activation.function.code, self.procedure.current
        guards = [terms.TRUE, terms.TRUE] if isinstance(branch.condition, Choice) else self._guards(branch)
        ways = list(zip(branch.successors(), guards, strict=True))
        for (faulty, bad), (onwards, _) in (ways, ways[::-1]):
            fault = code[faulty]
            if isinstance(fault, Fail):
                self.check(terms.negate(bad), _obligation_of(fault))
                self._go(onwards)
                return
        for successor, guard in ways:
            self.start([fork])
            self.assume(guard)
            self._go(successor)

    def _guards(self, branch: Branch) -> list[Smt]:
        condition = self.activation.now.condition(branch.condition)
        return [condition, terms.negate(condition)]

    def _mark(self, mark: Mark) -> None:
        if mark.label:
            self.activation.labels[mark.label] = self.snapshot()
        for clause in self.specification.assertions.get(mark, []):
            if isinstance(frame := clause.term, logic.Operation) and frame.operator == "frame":
                before = self.activation.scope().at(frame.text)
                goal = self.frame_goal(before.state, self.theory.regions_of(frame.operands, before))
                self.check_clause("assigns", clause, goal, "holds")
                continue
            reachable = None if clause.is_checked else self.probe(clause.position, "")
            self.check_clause(
                "assertion",
                clause,
                self.theory.in_code(self.activation.function, clause, self.activation.scope()),
                "holds",
            )
            if reachable is not None:
                self.probes.append(
                    Probe(reachable, self.probe(clause.position, f"{quoted(clause)} never holds"))
                )

    # Calls

    def _call(self, call: Call) -> None:
        if not self.activation.function.is_model:
            self._site = call.position
        if callee := self.structure.callee(call):
            self._call_of(call, callee)
            return
        pointer, callees = self.activation.now.address(call.callee).pointer, self.structure.callees.of(call)
        cases = [memory.same_value(pointer, memory.Pointer(self.memory.routines[f.name], 0)) for f in callees]
        doubt = "this call is not shown to reach one of the functions of the program that it may"
        self.check(
            terms.disjoin(cases), Obligation(UNMODELLED, call.position, doubt, "calls through pointers")
        )
        fork, ends = self.procedure.current, []
        for callee, case in zip(callees, cases, strict=True):
            self.start([fork])
            self.assume(case)
            self._call_of(call, callee)
            ends.append(self.procedure.current)
        self.start(ends)

    def _call_of(self, call: Call, callee: Function) -> None:
        if len(callee.parameters) != len(call.arguments):
            raise GaveUp("vcgen does not model a call with a variable number of arguments")
        pairs = zip(call.arguments, callee.parameters, strict=True)
        arguments = [self.activation.now.value(argument, parameter.type) for argument, parameter in pairs]
        if self._is_lenient(call):
            arguments = list(map(self.passed, call.arguments, arguments))
        has_contract = callee.name in self.specification.contracts
        result = Register(-2, "", callee.result)
        self._declare(result, self.activation.registers)
        limits = [self.limits_of(argument) for argument in call.arguments]
        is_opened = (
            bool(callee.code)
            and not (callee.is_model and has_contract)
            and (self.is_opened or self.plan.opens(call))
        )
        if has_contract and not is_opened:
            self.check_members(call, callee, arguments, limits)
            self.call_by_contract(call, callee, arguments, result)
            self.inherit_limits(callee, arguments, limits, result)
        elif not callee.code:
            raise GaveUp(f"`{callee.name}` has neither a body nor a contract")
        elif callee in self._callers and not self.plan.depth:
            raise GaveUp(f"`{callee.name}` is recursive, so vcgen needs a contract for it")
        elif self._callers.count(callee) > self.plan.depth:
            self._check_descent(call, callee, arguments)
            self.assume(terms.FALSE)
        else:
            if has_contract:
                self.check_call(call, callee, self.scope_of_call(callee, arguments))
            outer, self.is_opened = self.is_opened, is_opened
            self._inline(callee, arguments, limits, result)
            self.is_opened = outer
        if call.target is not None:
            self.set_to(call.target, result)

    def _check_descent(self, call: Call, callee: Function, arguments: list[Value]) -> None:
        """A call with the arguments that the function has got itself is worth replaying: it may never end."""
        registers, entry = self.activation.registers, memory.state_at(self.activation.entry)
        if self.forgets_clauses:
            pairs = (
                zip(callee.parameters, arguments, strict=True) if callee is self.activation.function else ()
            )
            repeats = conjoin(memory.same_value(registers.value(p, entry), argument) for p, argument in pairs)
            self.check(terms.negate(repeats), Obligation(ENDLESS, call.position, "", ""), False)

    def _inline(
        self, callee: Function, arguments: list[Value], limits: list[Limits], result: Register | None
    ) -> None:
        caller, self.activation = self.activation, self._activate(callee)
        for parameter, argument, own in zip(callee.parameters, arguments, limits, strict=True):
            self.set_limits(parameter, own)
            self.put(parameter, argument)
        self.procedure.snapshot(self.activation.entry)
        self._run()
        value = self.activation.registers.value(self.activation.result)
        returned = self.activation.registers.limits(self.activation.result)
        self.activation = caller
        if result is not None:
            self.set_limits(result, returned)
            self.put(result, value)


def _why_not_modelled(command: Command) -> str:
    if isinstance(command, commands.Unmodelled):
        return command.reason
    return "vcgen does not model this use of the C library"


def _obligation_of(fault: Fail) -> Obligation:
    part = "arithmetic" if fault.id == "arithmetic" else "assertions in the code"
    return Obligation(fault.id, fault.position, f"it never happens that {fault.message}", part)
