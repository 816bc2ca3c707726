"""A library together with all that its clients may do."""

from __future__ import annotations

from itertools import chain

from heapwright.clients.callbacks import CLIENT
from heapwright.clients.calls import HAND_BACK
from heapwright.clients.interface import parts_of
from heapwright.clients.listing import Listing, variable_name
from heapwright.clients.operations import Operations
from heapwright.clients.ownership import Outcome
from heapwright.clients.roles import GIVEN_UP, KEPT, Held, Operation
from heapwright.clients.worlds import Step, Variable
from heapwright.forms.commands import Allocate, Branch, Call, Command, Return, Unmodelled
from heapwright.forms.expressions import Constant, FunctionAddress
from heapwright.forms.flow import call_graph, reachable_functions
from heapwright.forms.program import Function, Program
from heapwright.forms.types import NOTHING, POINTER, Field, Type
from heapwright.result import Position

ANY_ARGUMENTS = "it takes any arguments"
_SMALL = 100  # commands


class Library:
    """A subclass says what is particular to a language."""

    arrow = "->"  #: between a pointer and a field

    def __init__(self, found: Operations) -> None:
        self.interface, self.callbacks = found.interface, found.callbacks
        self.program = program = self.interface.program
        self.operations, self.unusable, self.guessed = found.all, found.unusable, found.guessed
        self.size_type = self.callbacks.size_type
        self.pointer_type = Type(POINTER, "void *", program.pointer_size, False, NOTHING)
        self._calls = call_graph(program, False)
        self._reached: dict[Operation, list[Function]] = {}
        self._places: dict[Position, Function] = {}
        self._bystanders: dict[Type, Held] = {}
        self.idle = Function("<idle client>", CLIENT, NOTHING)  #: it hands back at once
        self.idle.code = [Call(None, FunctionAddress(HAND_BACK, NOTHING), []), Return(None)]
        self.idle.code[0].next = 1

    def listing(self, steps: tuple[Step, ...]) -> Listing:
        """The client that makes these calls, as source text."""
        raise NotImplementedError

    def variable_name(self, variable: Variable) -> str:
        """As the listing has it."""
        return variable_name(variable)

    def assumptions(self, proved: list[Operation]) -> dict[str, bool]:
        """What the proofs may take for granted of a client, each with whether they do."""
        raise NotImplementedError

    def contract(self, operation: Operation, requires: str, outcomes: list[Outcome]) -> list[str]:
        """What `--show-contracts` says of it."""
        raise NotImplementedError

    def can_name(self, field: Field) -> bool:
        """Whether a precondition may mention it."""
        return True

    def must_be_reached(self, command: Command) -> bool:
        """Whether a proof that does not reach it may have missed a state."""
        return True

    def program_with(self, functions: list[Function], entry: str) -> Program:
        program = self.program.started_at(entry)
        program.functions = self.program.functions | self.callbacks.functions | {f.name: f for f in functions}
        program.functions[HAND_BACK] = Function(HAND_BACK, CLIENT, NOTHING)
        if not any(self.interface.habits.summary(each.function).allocates for each in self.operations):
            program.checks = program.checks._replace(leaks=False)  # All memory is the client's.
        return program

    def bystander(self, content: Type) -> Held:
        """The role of an object that the client holds during a call, and does not pass."""
        return self._bystanders.setdefault(content, Held(self.pointer_type, content))

    def functions_of(self, operation: Operation) -> list[Function]:
        """It, and the user's functions that it calls by name."""
        if operation not in self._reached:
            names = (
                [operation.name, *sorted(reachable_functions(self._calls, operation.name))]
                if not operation.pattern
                else []
            )
            functions = (self.program.functions.get(name) for name in dict.fromkeys(names))
            self._reached[operation] = [
                function for function in functions if function and not function.is_model
            ]
        return self._reached[operation]

    def passes(self, operation: Operation, place: Position) -> bool:
        """Whether its code has a command there."""
        if not self._places:
            self._places = {each.position: f for f in self.program.functions.values() for each in f.code}
        return self._places.get(place) in self.functions_of(operation)

    def may_end(self, operation: Operation) -> bool:
        frees = self.interface.habits.summary(operation.function).frees
        return frees and any(role.is_freed or role.is_ended for role in operation.held())

    def is_opaque(self, operation: Operation) -> bool:
        """Whether it reaches code that is not known, which may change anything that it is given."""
        functions = self.functions_of(operation)
        return any(not f.code or any(isinstance(each, Unmodelled) for each in f.code) for f in functions)

    def size(self, operation: Operation) -> int:
        return sum(len(function.code) for function in self.functions_of(operation))

    def does_most_of(self, operation: Operation, other: Operation) -> bool:
        """Whether it calls nearly all the code that the other does."""
        shared = set(self.functions_of(operation)).intersection(self.functions_of(other))
        return 10 * sum(len(function.code) for function in shared) > 8 * max(self.size(other), _SMALL)

    def compared(self, operation: Operation) -> set[int]:
        """The constants in its tests."""
        tests = (
            command
            for function in self.functions_of(operation)
            for command in function.code
            if isinstance(command, Branch)
        )
        return {
            part.value for test in tests for part in test.condition.operands() if isinstance(part, Constant)
        }

    def may_affect(self, builder: Operation, operation: Operation) -> bool:
        """Whether the one may build or change what the other is given."""
        built = [role.content for role in builder.held()] + builder.made()
        given = [role.content for role in operation.held()]
        is_related = not set(parts_of(set(built))).union(built).isdisjoint([*parts_of(set(given)), *given])
        changed = self.interface.habits.summary(builder.function).changes
        changed = changed | self.interface.tabled.intersection(chain(*builder.groups))
        return is_related or any(variable in changed for group in operation.groups for variable in group)

    def is_clients(self, allocation: Command | None) -> bool:
        return (
            isinstance(allocation, Allocate)
            and allocation.target is not None
            and allocation.target.name in (KEPT, GIVEN_UP)
        )
