"""Gives each definition its place in the program, and keeps the list of what is still to be lowered.

`resolution.py` says which definition a name means. Only what a run can reach is lowered.
"""

from __future__ import annotations

from collections import deque
from functools import cached_property
from typing import TYPE_CHECKING

from heapwright.forms.commands import Stop
from heapwright.forms.expressions import Expression, FunctionAddress, Global
from heapwright.forms.program import Function, Program
from heapwright.forms.types import ARRAY, BYTE, FUNCTION, INTEGER, NOTHING, POINTER, Type
from heapwright.frontends.c import attributes, clang, tree
from heapwright.frontends.c.clang import Cursor
from heapwright.frontends.c.models import MAY_OVERFLOW, Models
from heapwright.frontends.c.order import Group
from heapwright.frontends.c.resolution import Resolved, Resolver, ghost_mismatch
from heapwright.frontends.c.symbols import Definition, is_constant, is_external, name_of
from heapwright.frontends.c.types import Types
from heapwright.frontends.c.unit import Unit, compiler_flags
from heapwright.frontends.rules import Rules
from heapwright.options import Options
from heapwright.records import NamedTuple
from heapwright.result import Position

if TYPE_CHECKING:
    from heapwright.frontends.c.annotations import Annotations

_LARGEST_UNDEFINED = 4096  # bytes


class Pending(NamedTuple):
    function: Function
    name: str  #: as the source has it
    definition: Definition  #: or a declaration, if nothing defines it
    checks_overflow: bool
    is_entry: bool


class IndirectCall(NamedTuple):
    position: Position
    signature: Type
    given: list[Type]
    values: list[Expression]


class Linker:
    def __init__(self, path: str, options: Options, rules: Rules, text: str | None = None) -> None:
        self.rules = rules
        self.options = options
        self.primary = Unit(path, compiler_flags(options.data_model, options.flags), text)
        self.types = Types(clang.pointer_size(self.primary.handle))
        self.models = Models(self.types.pointer_size, options.data_model)
        #: Otherwise the other files are like a static library, of which only the parts in use count.
        self.is_whole = rules.entry in self.primary.functions and text is None
        self.resolver = Resolver(self.primary, options, self.models, self.is_whole)
        initialiser = Function("initialisation", Position(path), NOTHING)
        self.program = Program(path, "c", self.types.pointer_size, initialiser)
        self.program.checks = rules.checks
        self.used = [self.primary]  #: the user's files of which something is in the program
        self.linked: list[Pending] = []  #: every function
        self.pending: deque[Pending] = deque()  #: those that are still to be lowered
        self.uninitialised: dict[Global, Definition] = {}
        self.undefined: dict[str, Definition] = {}  #: declarations that stand in for a definition
        self.static_locals: dict[int, Global] = {}  #: their initialisers may mention each other
        self.exits: list[tuple[Function, Stop]] = []  #: the calls of `exit`
        self.groups: dict[Function, list[Group]] = {}  #: of operands whose order is open
        self.retyped: set[str] = set()  #: the types of function whose address may be used as another type
        self.indirect_calls: dict[Expression, list[IndirectCall]] = {}  #: by the pointer that is called
        #: Each declaration by which a function is known.
        self.declarations: dict[str, dict[int, Definition]] = {}
        self._annotations: dict[Unit, Annotations] = {}
        self._functions: dict[object, Function] = {}
        self._globals: dict[object, Global] = {}

    def assume(self, assumption: str) -> None:
        if assumption not in self.program.assumptions:
            self.program.assumptions.append(assumption)

    def note_retyped(self, pointer: Type) -> None:
        if pointer.target is not None and pointer.target.kind == FUNCTION:
            self.retyped.add(pointer.target.name)

    def note_compiler(self, unit: Unit) -> None:
        if any("__clang__" in text or "__GNUC__" in text for text in unit.texts.values()):
            self.assume("the macros that name the compiler, `__clang__` and `__GNUC__`, are those of Clang")

    def use(self, unit: Unit) -> None:
        if unit not in self.used and not self.models.owns(unit):
            self.resolver.check_usable(unit)
            self.used.append(unit)

    @cached_property
    def _is_header_only(self) -> bool:
        """Whether the input is a header whose functions are all static, so that they are what it offers."""
        unit = self.primary
        own = (cursor for cursor in unit.functions.values() if unit.name_position(cursor).file == unit.path)
        return unit.path.endswith(".h") and not any(map(is_external, own))

    # Contracts

    def annotations(self, unit: Unit) -> Annotations | None:
        if unit.is_annotated and unit not in self._annotations:
            from heapwright.frontends.c.annotations import Annotations

            self._annotations[unit] = Annotations(unit)
            self._annotations[unit].describe(self.program, self.types, lambda c: self.global_named(unit, c))
        return self._annotations.get(unit)

    def contracts_of(self, name: str, definition: Definition) -> list[Annotations]:
        """Those of the files in use that have a contract for the function."""
        found = []
        for unit in self.used if not self.models.owns(definition.unit) else ():
            notes = self.annotations(unit)
            if notes is not None and name in notes.contracts:
                prototype = self.resolver.symbols(unit).declarations[name][-1]
                is_shared = is_external(definition.cursor) and is_external(prototype)
                found += [notes] if is_shared or unit is definition.unit else []
        return found

    # Functions

    def model(self, name: str) -> Definition | None:
        found = self.models.function(name)
        return None if found is None else Definition(*found)

    def target(self, unit: Unit, declaration: Cursor, found: Resolved) -> tuple[str, Definition] | None:
        """The user's definition, else a contract, else our model, else a function without a body."""
        name, declared = name_of(declaration), Definition(unit, declaration)
        if name in self.rules.error_functions and (model := self.model("reach_error")):
            return "reach_error", model
        if found.definition is not None:
            return found.definition.name, found.definition
        if self.contracts_of(name, declared):
            return name, declared
        if (model := self.model(found.name)) is not None:
            return found.name, model
        return None if found.is_weak else (found.name, declared)

    def address(self, name: str, definition: Definition, checks_overflow: bool = False) -> FunctionAddress:
        key = self.function(name, definition, checks_overflow)
        return FunctionAddress(key, self.types.pointer_to(self.types.of(definition.cursor)))

    def function(
        self, name: str, definition: Definition, checks_overflow: bool, is_entry: bool = False
    ) -> str:
        """The function's key in the program. One without a contract checks overflow as its caller does.

        An entry takes its arguments from outside and ends the program, so a call of it gets a second copy.
        """
        unit, cursor = definition
        self.use(unit)
        is_model, has_body = self.models.owns(unit), bool(clang.is_definition(cursor))
        if contracts := self.contracts_of(name, definition):
            checks_overflow = any(notes.has_contract_without_shape(name) for notes in contracts)
        checks_overflow = (checks_overflow or self.rules.overflow) and (not is_model or name in MAY_OVERFLOW)
        identity = (unit if has_body or not is_external(cursor) else None, name, checks_overflow and has_body)
        if (identity, is_entry) not in self._functions:
            result = self.types.of(cursor).target or NOTHING
            function = self._functions[identity, is_entry] = Function(
                name, unit.name_position(cursor), result
            )
            function.is_model, function.is_static = is_model, not is_external(cursor)
            function.is_linked = has_body and unit is not self.primary and not is_model
            is_visible = is_external(cursor) or self._is_header_only
            function.is_public = has_body and function.position.file == self.primary.path and is_visible
            while function.name in self.program.functions or (
                unit is not self.primary and function.name in self.primary.functions
            ):
                function.name += "'"
                function.is_public = False
            self.program.functions[function.name] = function
            self.linked.append(Pending(function, name, definition, checks_overflow, is_entry))
            self.pending.append(self.linked[-1])
            self.declarations[function.name] = {cursor.declaration: definition}
        return self._functions[identity, is_entry].name

    # Variables

    def variable_definition(self, unit: Unit, declaration: Cursor) -> Resolved:
        """The user's, else the C library's."""
        found = self.resolver.resolve(unit, declaration)
        if found.definition is None and (model := self.models.variable(found.name)) is not None:
            other: Definition | None = Definition(*model)
        elif found.definition is None and not found.problem and not found.is_weak:
            other = self._stand_in(unit, declaration, found.name)
        else:
            return found
        problem = found.problem or (ghost_mismatch(Definition(unit, declaration), other) if other else "")
        return found._replace(definition=other, problem=problem)

    def global_named(self, unit: Unit, declaration: Cursor) -> Global | FunctionAddress | None:
        """What an annotation means by the name of a variable or function with linkage."""
        if declaration.kind == tree.FUNCTION_DECLARATION:
            found = self.resolver.resolve(unit, declaration)
            target = None if found.problem else self.target(unit, declaration, found)
            return target and self.address(*target)
        found = self.variable_definition(unit, declaration)
        return None if found.problem or found.definition is None else self.variable(found.definition)

    def _stand_in(self, unit: Unit, declaration: Cursor, name: str) -> Definition | None:
        """Beside annotations, a variable that no file defines starts with any value."""
        type = self.types.of(declaration)
        if not unit.is_annotated or is_constant(declaration) or not 0 < type.size <= _LARGEST_UNDEFINED:
            return None
        kinds = {field.type.kind for field in type.scalars()} or {type.kind}
        if not kinds <= ({INTEGER} if self.is_whole else {INTEGER, POINTER}):
            return None
        first = self.undefined.setdefault(name, Definition(unit, declaration))
        self.assume(f"`{name}`, which no file defines, is an ordinary variable with any value at the start")
        return first

    def variable(self, definition: Definition) -> Global:
        unit, cursor = definition
        if cursor.declaration not in self._globals:
            self.use(unit)
            variable = self._add(cursor.declaration, name_of(cursor), self.types.of(cursor), None)
            variable.is_constant = is_constant(cursor)
            variable.is_external, variable.is_users = is_external(cursor), not self.models.owns(unit)
            is_plain = variable.is_constant or (variable.is_external and variable.content.kind == INTEGER)
            variable.is_library_state = not variable.is_users and not is_plain
            variable.alignment = attributes.alignment(
                unit, cursor, self.resolver.symbols(unit).attributes(cursor)
            )
            self.uninitialised[variable] = definition
        return self._globals[cursor.declaration]

    def linked_variable(self, cursor: Cursor) -> Global | None:
        return self._globals.get(cursor.declaration)

    def static_local(self, unit: Unit, cursor: Cursor) -> Global:
        variable = self.static_locals[cursor.declaration] = self.variable(Definition(unit, cursor))
        return variable

    def literal(self, unit: Unit, text: bytes, is_function_name: bool = False) -> Global:
        """Compilers give equal literals of one file one address. `__func__` may have that one, or its own."""
        identity = unit, text, is_function_name
        if identity not in self._globals:
            type = Type(ARRAY, f"char[{len(text)}]", len(text), False, BYTE)
            self._add(identity, "a string literal", type, text)
        return self._globals[identity]

    def anonymous(self, type: Type) -> Global:
        return self._add(object(), "a compound literal", type, None)

    def _add(self, identity: object, name: str, content: Type, text: bytes | None) -> Global:
        address = Global(len(self.program.globals), name, self.types.pointer_to(content), content, text)
        address.is_external = False
        self.program.globals.append(address)
        self._globals[identity] = address
        return address
