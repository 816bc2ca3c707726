"""A library in C."""

from __future__ import annotations

from heapwright.clients.c_text import ClientText
from heapwright.clients.callbacks import Callbacks
from heapwright.clients.habits import Habits
from heapwright.clients.interface import Interface
from heapwright.clients.library import Library
from heapwright.clients.listing import Listing
from heapwright.clients.operations import Operations
from heapwright.clients.ownership import Outcome
from heapwright.clients.roles import Begun, Buffer, Callback, Operation, Text
from heapwright.clients.worlds import Step
from heapwright.forms.program import Program


class CLibrary(Library):
    def __init__(self, program: Program, malloc_fails: bool) -> None:
        interface = Interface(program, Habits(program))
        super().__init__(Operations(interface, Callbacks(interface, malloc_fails)))

    def listing(self, steps: tuple[Step, ...]) -> Listing:
        return ClientText(self, steps)

    def contract(self, operation: Operation, requires: str, outcomes: list[Outcome]) -> list[str]:
        from heapwright.clients.contracts import Contract

        return Contract(self, operation, requires, outcomes).lines()

    def assumptions(self, proved: list[Operation]) -> dict[str, bool]:
        interface = self.interface
        roles = [role for each in self.operations for role in each.all_roles()]
        zeroed = sorted(
            {
                role.content.name
                for role in roles
                if isinstance(role, Begun) and role.content in interface.zeroed
            }
        )
        allocates = any(interface.habits.summary(each.function).allocates for each in proved)
        return {
            "each client is legitimate: it passes what the code can work on, heeds failures, "
            "and uses nothing stale": True,
            "a callback returns any value, and leaves the library's objects alone": any(
                isinstance(role, Callback) and role.hook == "callback" for role in roles
            ),
            "a client's allocator behaves like `malloc`": any(
                isinstance(r, Callback) and r.hook != "callback" for r in roles
            ),
            f"these begin as zeros, since no function begins them: {', '.join(zeroed)}": bool(zeroed),
            "no block has more than 2^29 bytes, and no structure more nodes": allocates
            or any(isinstance(role, Buffer | Text) for role in roles),
            "a size that is computed in floating point is at most 2^29": bool(
                interface.habits.sizing_conversions()
            ),
        }
