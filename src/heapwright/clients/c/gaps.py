"""Finds hollow proofs: what a call that is left out would have built may be all that reaches some code."""

from __future__ import annotations

from heapwright.clients.c.client import Client, Use
from heapwright.forms.commands import Access, Bulk, Call, Command, Fail, Free, Store
from heapwright.forms.flow import changeable_globals
from heapwright.forms.program import Function, Program


class Gaps:
    def __init__(
        self, client: Client, program: Program, reached: set[Command], covered: list[Use], faulty: set[Use]
    ) -> None:
        """`program` is the library with its client, and `reached` holds commands of it."""
        self._interface = client.interface
        self._program = program
        self._reached = reached
        own = [function for function in self._interface.program.functions.values() if not function.is_model]
        self._shared = min((variable.name for variable in changeable_globals(own)), default="")
        self._unsettled = set(client.uses) - set(covered) - faulty
        writes = {use: self._writes(use.function) for use in client.uses if use.function}
        self._misses_changes = any(stores for use, stores in writes.items() if use not in covered)
        growers = [
            use
            for use, stores in writes.items()
            if stores and not (use.is_basic or use.traversal or use.inner)
            if use.function and self._interface.may_add(use.function)
        ]
        grows = any(use in covered and not reached.isdisjoint(writes[use]) for use in growers)
        self._missed_growers = [] if grows else [use for use in growers if use not in covered]

    def of(self, function: Function, uses: list[Use]) -> str:
        """Why the proof of these uses of the function says too little, if it does."""
        if self._shared:
            return f"the library keeps state in `{self._shared}`, which containers may share"
        if any(use.is_basic and "self = made;" in use.after for use in uses):
            return ""
        missed = self._missed_growers
        if not self._reached.issuperset(self._code([function])):
            steps = [step for use in uses if use.traversal for step in use.traversal.inner]
            missed = missed + [step for step in steps if step in self._unsettled]
        if missed and missed[0].function:
            return f"`{missed[0].function.name}`, on whose results it works, is not proved"
        own = [each for each in self._interface.reach(function) if each is function or not each.is_public]
        unseen = [
            command.position.line
            for command in (self._code(own) if self._misses_changes else ())
            if isinstance(command, Access | Bulk | Call | Fail | Free) and command not in self._reached
        ]
        return (
            f"line {min(unseen)} is reached, if at all, only after a call that is not proved"
            if unseen
            else ""
        )

    def _code(self, functions: list[Function]) -> list[Command]:
        twins = [self._program.functions.get(each.name) for each in functions if not each.is_model]
        return [command for twin in twins if twin for command in twin.code]

    def _writes(self, function: Function) -> list[Command]:
        """To fields of structs."""
        return [c for c in self._code(self._interface.reach(function)) if isinstance(c, Store) and c.owner]
