"""Turns the contract of a statement into assertions before it and behind it, and binds `calls` to calls."""

from __future__ import annotations

from heapwright.forms.commands import Call, Command, Mark, Release, Return, Stop
from heapwright.forms.expressions import FunctionAddress, Register
from heapwright.forms.logic import TRUTH, At, Clause, Local, Opaque, Operation, Read, Term
from heapwright.forms.program import Function
from heapwright.forms.specification import Contract, Frame, Specification
from heapwright.frontends.acsl.clauses import ClauseParser, without_unread
from heapwright.frontends.acsl.rules import Unsupported, connect
from heapwright.frontends.acsl.tokens import DECLARED


def read(parser: ClauseParser, function: Function, start: Mark, mark: Mark, assertions: list[Clause]) -> None:
    """Adds what is due at `mark`, which is `start` or stands behind the statement."""
    start.label = parser.old = f"statement {start.position.line}:{start.position.column}"
    parser.is_in_statement, contract = True, Contract(start.position)
    parser.contract(contract)
    if contract.temporal or contract.decreases:
        raise Unsupported("this kind of clause on a statement")
    assertions += contract.coverage if mark is start else []
    for behavior in contract.behaviors:
        guard = At(connect("&&", [clause.term for clause in behavior.assumes]), start.label)
        frame = without_unread(behavior.assigns)
        if mark is start:
            clauses = behavior.requires + [c for c in behavior.ensures if isinstance(c.term, Opaque)]
        else:
            clauses = [c for c in behavior.ensures if not isinstance(c.term, Opaque)]
        clauses += _frame(function, start, mark, frame, bool(behavior.assumes)) if frame else []
        for clause in clauses:
            clause.keyword = f"statement {clause.keyword}"
            if behavior.assumes and not isinstance(clause.term, Opaque):
                clause.term = Operation("==>", [guard, clause.term], TRUTH)
        assertions += clauses


def bind_calls(specification: Specification, function: Function, mark: Mark) -> None:
    """`calls` speaks of each call through a pointer in its statement, or else of the direct calls there."""
    names, places = specification.callees[mark], [each.position for each in mark.annotations]
    calls = [c for c in function.code if isinstance(c, Call) and min(places) <= c.position <= max(places)]
    indirect = [call for call in calls if not isinstance(call.callee, FunctionAddress)]
    for call in indirect:
        specification.targets[call] = [n for n in specification.targets.get(call, names) if n in names]
    # The copies of one function differ in their primes.
    called = {c.callee.name.rstrip("'") for c in calls if isinstance(c.callee, FunctionAddress)}
    if not indirect and not (called and called <= {name.rstrip("'") for name in names}):
        reason = "the statement behind `calls` is not shown to call one of the functions that it lists"
        specification.assertions[mark].append(
            Clause("calls", "", Opaque(reason), mark.position, ", ".join(names))
        )


def _frame(function: Function, start: Mark, mark: Mark, frame: Frame, is_guarded: bool) -> list[Clause]:
    def claim(term: Term, text: str) -> Clause:
        return Clause("assigns", "", term, frame.position, text)

    inside = _inside(function, start, frame)
    if is_guarded or start in inside or any(isinstance(command, Return | Stop) for command in inside):
        reason = (
            "the `assigns` of a statement is not modelled in a behavior, or if a jump leaves the statement"
        )
        return [claim(Opaque(reason), "")] if mark is start else []
    if mark is start:
        return []
    free = {each.register for each in frame.locations if isinstance(each, Local)}
    named = (v for each in mark.annotations for name, v in each.scope.items() if name.startswith(DECLARED))
    declared = [each for each in named if isinstance(each, Register)]
    own = [Read(Local(each), each.type.target) for each in declared if each.in_memory and each.type.target]
    free.update(declared)
    free.update(register for c in inside if isinstance(c, Release) for register in c.registers)
    written = dict.fromkeys(c.target for c in inside if c.target and c.target.name and c.target not in free)
    memory = Operation("frame", [*frame.locations, *own], TRUTH)
    memory.text = start.label
    return [claim(memory, "only what the statement lists changes")] + [
        claim(
            Operation("==", [Local(each), At(Local(each), start.label)], TRUTH),
            f"{each.name} == \\old({each.name})",
        )
        for each in written
        if not each.in_memory
    ]


def _inside(function: Function, start: Mark, frame: Frame) -> list[Command]:
    """The commands that may run after `start`, up to the end of the statement whose frame this is."""
    own = max(each.position for each in start.annotations if each.position <= frame.position)
    found: dict[Command, None] = {}
    waiting = [function.code[start.next]]
    while waiting:
        command = waiting.pop()
        is_end = isinstance(command, Mark) and any(each.position == own for each in command.annotations)
        if command not in found and (command is start or not is_end):
            found[command] = None
            waiting += [function.code[index] for index in command.successors()]
    return list(found)
