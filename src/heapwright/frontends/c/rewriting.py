"""Changes to the code of a function that is already built."""

from __future__ import annotations

from heapwright.forms.commands import Branch, Command, Unmodelled
from heapwright.forms.expressions import ORDER, Choice, Expression
from heapwright.forms.program import Function


def insert_before(function: Function, index: int, command: Command) -> int:
    """The command takes the index, so every way to the old one passes it. Gives the old one's new index."""
    old, moved = function.code[index], len(function.code)
    function.code[index] = command
    function.code.append(old)
    command.next = moved
    if not command.position.file:
        command.position = old.position
    return moved


def doubt_before(function: Function, index: int, reason: str, *conditions: Expression) -> int:
    """No proof passes the command if the conditions hold, but the search goes on and may find a fault."""
    choice, barrier = Branch(Choice(ORDER)), Unmodelled(reason)
    moved = choice.otherwise = insert_before(function, index, choice)
    choice.next, barrier.position = len(function.code), choice.position
    function.code.append(barrier)
    for condition in reversed(conditions):
        test = Branch(condition)
        insert_before(function, index, test)
        test.otherwise = moved
    return moved


def drop_unreachable(function: Function, places: list[int]) -> None:
    """Numbers the commands anew, in the order of their `places`. This alone changes indices."""
    reached, waiting = {0}, [0]
    for index in waiting:
        new = [target for target in function.code[index].successors() if target not in reached]
        reached.update(new)
        waiting += new
    order = sorted(reached, key=lambda index: (places[index], index))
    numbers = {old: new for new, old in enumerate(order)}
    function.code = [function.code[old] for old in order]
    for command in function.code:
        command.next = numbers.get(command.next, -1)
        if isinstance(command, Branch):
            command.otherwise = numbers[command.otherwise]
