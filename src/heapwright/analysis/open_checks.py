"""The checks that one analysis has not proved, each with its cause. All others are proved.

A check is a command of a function. A function also has one for leaks, which stands for no command.
"""

from __future__ import annotations

from collections.abc import Iterable

from heapwright.analysis.reach import Reach
from heapwright.forms.commands import Command, Load
from heapwright.forms.program import Function, Program
from heapwright.records import NamedTuple
from heapwright.result import Position

#: A function's name, and the command, or None for its leaks.
Place = tuple[str, Command | None]


class Doubt(NamedTuple):
    """`{}` in the message stands for the source text at the position."""

    position: Position
    cause: str
    message: str
    is_own: bool  #: the analysis stopped here. Otherwise it may be a command that cannot fault at all.


class OpenChecks:
    def __init__(self, program: Program, reach: Reach) -> None:
        self._program, self._reach = program, reach
        self.doubts: dict[Place, Doubt] = {}
        self.has_blurred = False  #: or has left out some code
        self.trusts_numbers = False  #: memory may be changed through a pointer that is only a number
        self.has_left_out = False  #: some code
        self.has_run_outside = False  #: code that is no part of the program, or assembly
        self._since = ""
        self._whole: set[str] = set()
        self._tails: set[Command] = set()

    def alarm(self, function: Function, command: Command, cause: str, fault: str) -> None:
        self._add(
            function, command, Doubt(command.position, cause, f"it was not ruled out that {fault}", True)
        )

    def unmodelled(
        self, function: Function, command: Command, reason: str, cause: str = "unmodelled"
    ) -> None:
        reason = reason.removeprefix(f"{command.position}: ")
        self._add(function, command, Doubt(command.position, cause, reason, True))

    def untracked(self, function: Function, command: Command) -> None:
        self.trusts_numbers = self.trusts_numbers or not isinstance(command, Load)
        if self._since:
            cause, message = "untracked", f"{{}} uses memory that is no longer followed, as {self._since}"
        else:
            cause, message = "uninitialised", "{} uses a pointer that was not shown to have been set"
        self._add(function, command, Doubt(command.position, cause, message, False))

    def leak(self, function: Function, command: Command, is_seen: bool) -> None:
        message = (
            "a block may have been lost by here" if is_seen else "a block that is not followed may be lost"
        )
        self._add(
            function, None, Doubt(command.position, "leak" if is_seen else "untracked", message, is_seen)
        )

    def blurred(self, command: Command, how: str = "it was handed on") -> None:
        self.has_blurred = True
        self._since = self._since or f"{how} at {command.position}"

    def all_in(self, names: Iterable[str], reason: str) -> None:
        for name in set(names) - self._whole:
            self._whole.add(name)
            function = self._program.functions[name]
            self._unchecked(function, function.code, reason)

    def all_after(self, function: Function, index: int, reason: str) -> None:
        """The rest of the function; and after the initialiser, the whole program."""
        if function.code[index] not in self._tails:
            self._tails.add(function.code[index])
            commands, others = self._reach.after(function, index)
            self._unchecked(function, commands, reason)
            self.all_in(others if function.is_called else self._reach.everything.functions, reason)

    def everything(self, reason: str) -> None:
        self.all_after(self._program.initialiser, 0, reason)

    def _unchecked(self, function: Function, commands: list[Command], reason: str) -> None:
        self.has_blurred, self.has_left_out, cause = True, True, "unchecked"
        self.has_run_outside = self.has_run_outside or self._reach.directly(function).is_outside
        for command in commands:
            self._add(
                function, command, Doubt(command.position, cause, f"{{}} was not checked: {reason}", False)
            )
        self._add(function, None, Doubt(function.position, cause, f"leaks were not checked: {reason}", False))

    def _add(self, function: Function, command: Command | None, doubt: Doubt) -> None:
        known = self.doubts.get((function.name, command))
        if not function.is_model and (known is None or doubt.is_own > known.is_own):
            self.doubts[function.name, command] = doubt
