# compiled: sl
"""Guesses which globals belong together, such as a pointer and the flag that says whether it is set.

Any grouping is sound. But no pointer may lead to a global in a group, so only those count whose address
serves for nothing but an access.
"""

from __future__ import annotations

from typing import Final

from heapwright.forms.commands import Access, Command, Store
from heapwright.forms.expressions import Expression, Global
from heapwright.forms.flow import Flow, with_operands
from heapwright.forms.program import Function, Program

#: With no more groups than this, their cases may as well multiply.
_FEW_GROUPS: Final = 6
#: More globals than this in one place are a list of chores, and no sign of a relation.
_MOST_RELATED: Final = 4


def independent_groups(program: Program) -> list[list[int]]:
    if len(program.globals) <= _FEW_GROUPS or program.checks.cleanup:
        return []
    private = {variable.index for variable in program.globals if variable.text is None}
    for function in [program.initialiser, *program.functions.values()]:
        for command in function.code:
            values = command.reads()[1:] if isinstance(command, Access) else command.reads()
            private -= _globals_in(values)
    related: dict[int, set[int]] = {number: set() for number in sorted(private)}
    for function in program.functions.values() if len(private) > _FEW_GROUPS else []:
        for together in _used_together(function, private):
            for number in together:
                related[number] |= together
    groups = _components(related)
    return groups if len(groups) > _FEW_GROUPS else []


def _globals_in(values: list[Expression]) -> set[int]:
    return {part.index for part in with_operands(values) if isinstance(part, Global)}


def _used_together(function: Function, private: set[int]) -> list[set[int]]:
    """All that a small function names; in another, those that are written between two joins."""
    named = (
        _globals_in([command.address for command in function.code if isinstance(command, Access)]) & private
    )
    if len(named) <= _MOST_RELATED:
        return [named]
    flow, found = Flow(function), []
    for start in [index for index, is_join in enumerate(flow.is_join) if is_join or index == 0]:
        commands: list[Command] = [function.code[start]]
        for command in commands:
            commands += [function.code[index] for index in command.successors() if not flow.is_join[index]]
        written = (
            _globals_in([command.address for command in commands if isinstance(command, Store)]) & private
        )
        found += [written] if len(written) <= _MOST_RELATED else []
    return found


def _components(related: dict[int, set[int]]) -> list[list[int]]:
    """A global that is related to many, such as a count of calls, stands alone."""
    groups: list[list[int]] = []
    placed: set[int] = set()
    for first in related:
        group = [] if first in placed else [first]
        placed.add(first)
        for number in group:
            for other in sorted(related[number] - placed):
                if max(len(related[number]), len(related[other])) <= 2 * _MOST_RELATED:
                    group.append(other)
                    placed.add(other)
        groups += [group] if group else []
    return groups
