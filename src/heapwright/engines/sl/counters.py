"""Guesses from the code which members count the references to their struct. See `sharing.py`.

A guess has no bearing on soundness. It is a member that is counted up, and that some function counts down
before it frees the struct, or hands it to a function that does.
"""

from __future__ import annotations

from heapwright.forms.commands import Assign, Call, Free, Load, Store
from heapwright.forms.expressions import Binary, Constant, Expression, FunctionAddress
from heapwright.forms.flow import registers_in, with_operands
from heapwright.forms.program import Function, Program
from heapwright.forms.types import INTEGER, STRUCT, Type
from heapwright.semantics.memory import key_of

_DEEPEST_FREE = 3


def counters_of(program: Program) -> dict[Type, int]:
    """The key of the count in each such struct."""
    raised, lowered = set[tuple[Type, int]](), list[tuple[Type, int]]()
    for function in (each for each in program.functions.values() if not each.is_model):
        steps: dict[Expression, int] = {}
        for command in function.code:
            if isinstance(command, Assign) and command.target is not None:
                steps[command.target] = _step(command.value, steps)
            elif isinstance(command, Store) and command.type.kind == INTEGER and command.owner is not None:
                place, step = (
                    (command.owner, key_of(command.offset, command.type)),
                    _step(command.value, steps),
                )
                if step > 0:
                    raised.add(place)
                elif step < 0 and _frees(program, function, _aliases(function, command), _DEEPEST_FREE):
                    lowered.append(place)
    return {owner: key for owner, key in lowered if (owner, key) in raised and owner.kind == STRUCT}


def _step(value: Expression, steps: dict[Expression, int]) -> int:
    for part in with_operands([value]):
        if isinstance(part, Binary) and isinstance(part.right, Constant) and abs(part.right.value) == 1:
            return {"+": 1, "-": -1}.get(part.operator, 0) * part.right.value
        if steps.get(part):
            return steps[part]
    return 0


def _aliases(function: Function, store: Store) -> int:
    """The register of the struct, and each that is read from the same field, as in `--h->text->users`."""
    loads = [command for command in function.code if isinstance(command, Load)]
    places = [(each.owner, each.offset) for each in loads if each.target is store.address]
    alike = [each.target for each in loads if each.target and (each.owner, each.offset) in places]
    return registers_in([store.address, *alike])


def _frees(program: Program, function: Function, registers: int, depth: int) -> bool:
    for command in function.code:
        if isinstance(command, Free) and registers_in([command.pointer]) & registers:
            return True
        if isinstance(command, Call) and isinstance(command.callee, FunctionAddress) and depth:
            callee = program.functions[command.callee.name]
            pairs = zip(command.arguments, callee.parameters, strict=False)
            given = registers_in([own for argument, own in pairs if registers_in([argument]) & registers])
            if given and _frees(program, callee, given, depth - 1):
                return True
    return False
