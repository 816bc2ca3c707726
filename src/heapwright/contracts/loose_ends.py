"""The end of a segment that `requires` leaves open may be any address at all.

The provers take it to be NULL, a cell, or a block that has ended. That covers every comparison with the
start of a heap cell, so it is sound for as long as no other kind of address is in sight.
"""

from __future__ import annotations

from heapwright.forms.commands import HEAP, Access, Allocate, Call, Command
from heapwright.forms.expressions import Binary, Cast, Constant, Expression, FunctionAddress, Global
from heapwright.forms.flow import expressions_of
from heapwright.forms.obligation import GLOBAL, NULL, Claim, Path
from heapwright.forms.program import Function
from heapwright.forms.types import POINTER


def doubt_about_ends(requires: Claim, claims: list[Claim], functions: list[Function]) -> str:
    """Why no prover may start, or nothing."""
    if not has_loose_end(requires):
        return ""
    doubt = "the end of a segment may be any address, and {} one at which no heap cell starts"
    if any(path.base == GLOBAL and not path.hops for claim in (requires, *claims) for path in claim.paths()):
        return doubt.format("a clause names")
    for command in (command for function in functions for command in function.code):
        if _makes_other_address(command):
            return doubt.format(f"line {command.position.line} makes")
    return ""


def has_loose_end(requires: Claim) -> bool:
    """A user's shape may use any of several parameters as an end."""
    segments = [s for s in requires.shapes if s.kind == "lseg" or (s.kind == "user" and len(s.roots) > 1)]
    given: set[Path] = {NULL, *(root for s in requires.shapes if s not in segments for root in s.roots)}
    for _ in segments:
        given.update(s.roots[0] for s in segments if given.issuperset(s.roots[1:]))
    return any(not given.issuperset(shape.roots[1:]) for shape in segments)


def _makes_other_address(command: Command) -> bool:
    if isinstance(command, Allocate) and command.storage != HEAP:
        return True
    expressions = expressions_of(command)
    if isinstance(command, Access | Call):
        used = command.address if isinstance(command, Access) else command.callee
        if isinstance(used, Global | FunctionAddress):
            expressions.remove(used)
    return any(map(_is_other_address, expressions))


def _is_other_address(expression: Expression) -> bool:
    is_pointer = expression.type.kind == POINTER
    if isinstance(expression, Cast):
        return is_pointer != (expression.operand.type.kind == POINTER)
    if isinstance(expression, Constant):
        return is_pointer and expression.value != 0
    return isinstance(expression, Global | FunctionAddress) or (is_pointer and isinstance(expression, Binary))
