"""Turns the contract of a statement into assertions before it and behind it."""

from __future__ import annotations

from heapwright.forms.commands import Command, Mark, Release, Return, Stop
from heapwright.forms.logic import TRUTH, At, Clause, Local, Opaque, Operation, Term
from heapwright.forms.program import Function
from heapwright.forms.specification import Contract, Frame
from heapwright.frontends.acsl.clauses import ClauseParser, without_unread
from heapwright.frontends.acsl.rules import Unsupported, connect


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
    free.update(register for c in inside if isinstance(c, Release) for register in c.registers)
    written = dict.fromkeys(c.target for c in inside if c.target and c.target.name and c.target not in free)
    memory = Operation("frame", frame.locations, TRUTH)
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
