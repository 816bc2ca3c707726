# compiled: heap
"""A heap program: functions as control-flow graphs, and what counts as a fault."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from heapwright.forms.commands import Annotation, Command
from heapwright.forms.expressions import Global, Register
from heapwright.forms.types import Type
from heapwright.result import Position

if TYPE_CHECKING:
    from heapwright.forms.linkage import LinkedFile


class Checks(NamedTuple):
    """Which faults refute the program. A `Fail` that is not asked for is never generated."""

    #: An invalid dereference or free. When this is off such a run has no meaning from there on:
    #: it refutes nothing, but it still stands in the way of a proof.
    memory: bool = True
    #: A heap block that no root reaches.
    leaks: bool = True
    #: A heap block that is still allocated at `abort`, at `exit` or at the end of `main`.
    cleanup: bool = False
    #: SV-COMP's rules hold: recursion may be endless, inputs have no limit, and nothing is vacuous.
    is_competition: bool = False
    #: A run that never ends.
    termination: bool = False

    @property
    def has_unbounded_integers(self) -> bool:
        return self.termination and self.is_competition


class Mentions(NamedTuple):
    """All that some code can name, directly or through other code, even where that has no commands."""

    functions: frozenset[str]
    globals: frozenset[int]
    is_outside: bool = False  #: some of it is no part of the program, or is assembly


class Function:
    """`code[0]` is the entry. `code` is empty if there is no body; calling that gives `unknown`."""

    def __init__(self, name: str, position: Position, result: Type) -> None:
        self.name = name
        self.position = position
        self.result = result
        self.parameters: list[Register] = []
        self.registers: list[Register] = []
        self.code: list[Command] = []
        self.annotations: list[Annotation] = []  #: its contract, from the definition or a prototype
        self.of_clients: list[Annotation] = []  #: in its place, one that has only `requires client`
        self.is_public = True  #: defined in the input itself, and not static unless that is a header
        self.is_linked = False  #: defined by another file of the command, which has a result of its own
        self.is_offered = False  #: defined in another file, and declared in a header of the input
        self.is_called = True  #: all but the initialiser are
        self.catches_overflow = False  #: it runs where Java code catches a stack overflow
        self.is_model = False  #: our own model of a library function; its steps count as the call's
        self.is_variadic = False  #: its last parameter leads to the further arguments
        self.read_only = 0  #: a bit for each parameter that points to `const`
        self.is_static = False  #: no other file can call it
        #: If it has no body, or an `Unmodelled` command. None then means that it may name anything.
        self.mentions: Mentions | None = None

    def register(self, name: str, type: Type, in_memory: bool = False) -> Register:
        register = Register(len(self.registers), name, type, in_memory)
        self.registers.append(register)
        return register


class Program:
    """A run executes `initialiser`, which sets the globals, and then an entry function."""

    def __init__(self, file: str, language: str, pointer_size: int, initialiser: Function) -> None:
        self.file = file
        self.language = language
        self.pointer_size = pointer_size
        self.initialiser = initialiser
        initialiser.is_called = False
        self.functions: dict[str, Function] = {}
        self.globals: list[Global] = []
        self.entry = "main"  #: a library has no function of this name
        self.checks = Checks()
        self.outside: Mentions | None = None  #: what code that is no part of the program can name
        self.assumptions: list[str] = []
        self.sources: list[str] = []  #: every other file that was read
        self.headers: list[str] = []  #: those of them that are the user's own
        self.linkage: list[LinkedFile] = []  #: the files of a C program, if a reproducer is asked for

        # What annotations may mention. A front end need fill these only if there are any.
        self.annotations: list[Annotation] = []  #: those outside functions that are no contract
        self.types: dict[str, Type] = {}  #: by typedef name, or as `struct node`
        self.constants: dict[str, int] = {}

    def started_at(self, entry: str) -> Program:
        """The same program, with another entry."""
        twin = Program(self.file, self.language, self.pointer_size, self.initialiser)
        twin.functions, twin.globals, twin.entry, twin.checks = (
            self.functions,
            self.globals,
            entry,
            self.checks,
        )
        twin.outside, twin.assumptions, twin.linkage = self.outside, self.assumptions, self.linkage
        twin.sources, twin.headers = self.sources, self.headers
        twin.annotations, twin.types, twin.constants = self.annotations, self.types, self.constants
        return twin
