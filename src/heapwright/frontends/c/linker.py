"""Resolves names across files, and keeps the list of what is still to be lowered."""

from __future__ import annotations

import os
import re
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from heapwright.forms.expressions import Global
from heapwright.forms.program import Function, Program
from heapwright.forms.types import ARRAY, BYTE, NOTHING, Type
from heapwright.frontends.c import clang
from heapwright.frontends.c.clang import Cursor
from heapwright.frontends.c.models import MAY_OVERFLOW, Models
from heapwright.frontends.c.types import Types
from heapwright.frontends.c.unit import Unit, compiler_flags
from heapwright.frontends.rules import Rules
from heapwright.options import Options
from heapwright.result import Position, Rejected
from heapwright.syntax.source import read_text

if TYPE_CHECKING:
    from heapwright.frontends.c.annotations import Annotations

_EXTERNAL = 4


class Definition(NamedTuple):
    unit: Unit
    cursor: Cursor


class Pending(NamedTuple):
    function: Function
    unit: Unit
    cursor: Cursor
    checks_overflow: bool


def is_alias(cursor: Cursor) -> bool:
    return bool(clang.has_attributes(cursor)) and "((alias(" in clang.pretty(cursor)


@cache
def _seems_to_define(path: str) -> frozenset[str]:
    """Names that the text may define as functions, so that most other files need no parse."""
    try:
        return frozenset(
            re.findall(r"\b(\w+)\s*\([^;{}()]*+(?:\([^;{}()]*+\)[^;{}()]*+)*+\)\s*\{", read_text(path))
        )
    except Rejected:
        return frozenset()


class Linker:
    def __init__(self, path: str, options: Options, rules: Rules, text: str | None = None) -> None:
        self.rules = rules
        self._options = options
        self.primary = Unit(path, compiler_flags(options.data_model, options.flags), text)
        self.types = Types(clang.pointer_size(self.primary.handle))
        self.models = Models(self.types.pointer_size, options.data_model)
        initialiser = Function("initialisation", Position(path), NOTHING)
        self.program = Program(path, "c", self.types.pointer_size, initialiser)
        self.program.checks = rules.checks
        self.pending: list[Pending] = []
        self.uninitialised: list[tuple[Global, Definition]] = []
        self.static_locals: dict[int, Global] = {}  #: their initialisers may mention each other
        self.units: dict[str, Unit | None] = {path: self.primary}
        self._others = [other for other in options.link if os.path.normpath(other) != os.path.normpath(path)]
        self._annotations: dict[Unit, Annotations] = {}
        self._functions: dict[tuple[object, bool], Function] = {}
        self._globals: dict[object, Global] = {}
        self._found: dict[tuple[str, bool], list[Definition]] = {}

    def annotations(self, unit: Unit) -> Annotations | None:
        if unit.is_annotated and unit not in self._annotations:
            from heapwright.frontends.c.annotations import Annotations

            self._annotations[unit] = Annotations(unit)
            self._annotations[unit].describe(
                self.program, self.types, lambda cursor: self._named(unit, cursor)
            )
        return self._annotations.get(unit)

    def _named(self, unit: Unit, declaration: Cursor) -> Global | None:
        name = clang.text(clang.spelling(declaration))
        found = self.definitions(unit, name, True, False)
        return self.variable(name, found[0]) if len(found) == 1 else None

    def is_entry(self, unit: Unit, name: str) -> bool:
        """Whether runs start in this function, with arguments of which nothing is known."""
        notes = self.annotations(unit)
        if unit is not self.primary or (notes is not None and name in notes.contracts):
            return False
        if not self._options.entry:
            return name == self.rules.entry
        from fnmatch import fnmatchcase

        return fnmatchcase(name, self._options.entry)

    def assume(self, assumption: str) -> None:
        if assumption not in self.program.assumptions:
            self.program.assumptions.append(assumption)

    def definitions(
        self, unit: Unit, name: str, thorough: bool, is_function: bool = True
    ) -> list[Definition]:
        """The users' definitions that `name` in `unit` may stand for. `thorough` parses every other file."""
        own = (unit.functions if is_function else unit.variables).get(name)
        if own is not None:
            return [Definition(unit, own)]
        if self.models.owns(unit):
            return []
        if (name, thorough) not in self._found:
            likely = [other for other in self._others if name in _seems_to_define(other)]
            found = self._exported([self.primary.path, *likely], name, is_function)
            if thorough and not found:
                found = self._exported(self._others, name, is_function)
            self._found[name, thorough] = found
        return self._found[name, thorough]

    def _exported(self, paths: list[str], name: str, is_function: bool) -> list[Definition]:
        found = []
        for path in paths:
            is_primary = path == self.primary.path
            unit = self.unit(path) if is_primary or "main" not in _seems_to_define(path) else None
            if unit is not None and (is_primary or "main" not in unit.functions):
                cursor = (unit.functions if is_function else unit.variables).get(name)
                if cursor is not None and clang.linkage(cursor) == _EXTERNAL:
                    found.append(Definition(unit, cursor))
        return found

    def unit(self, path: str) -> Unit | None:
        """Another file. One that does not parse defines nothing; its own result says why."""
        if path not in self.units:
            flags = compiler_flags(self._options.data_model, self._options.flags_of(path))
            try:
                self.units[path] = Unit(path, flags)
            except Rejected:
                self.units[path] = None
        return self.units[path]

    def model(self, name: str) -> Definition | None:
        found = self.models.function(name)
        return None if found is None else Definition(*found)

    def function(self, name: str, definition: Definition, checks_overflow: bool) -> str:
        """The function's key in the program. One without a contract checks overflow as its caller does."""
        unit, cursor = definition
        notes = self.annotations(unit)
        if notes is not None and name in notes.contracts:
            checks_overflow = notes.has_contract_without_shape(name)
        checks_overflow = (checks_overflow or self.rules.overflow) and (
            not self.models.owns(unit) or name in MAY_OVERFLOW
        )
        has_body = bool(clang.is_definition(cursor))
        identity = ((unit, name), checks_overflow and has_body)
        if identity not in self._functions:
            result = self.types.of(cursor).target or NOTHING
            function = self._functions[identity] = Function(name, unit.name_position(cursor), result)
            function.is_model = self.models.owns(unit)
            function.is_public = has_body and self._is_public(definition)
            while function.name in self.program.functions or (
                unit is not self.primary and function.name in self.primary.functions
            ):
                function.name += "'"
                function.is_public = False
            self.program.functions[function.name] = function
            self.pending.append(Pending(function, unit, cursor, checks_overflow))
        return self._functions[identity].name

    def _is_public(self, definition: Definition) -> bool:
        unit, cursor = definition
        in_input = unit.name_position(cursor).file == self.primary.path
        return in_input and clang.linkage(cursor) == _EXTERNAL

    def variable(self, name: str, definition: Definition) -> Global:
        identity = definition.cursor.declaration
        if identity not in self._globals:
            variable = self._add(identity, name, self.types.of(definition.cursor), None)
            declared = clang.canonical_type(clang.cursor_type(definition.cursor))
            variable.is_constant = bool(clang.is_const(declared))
            self.uninitialised.append((self._globals[identity], definition))
        return self._globals[identity]

    def literal(self, text: bytes) -> Global:
        if text not in self._globals:
            self._add(
                text, "a string literal", Type(ARRAY, f"char[{len(text)}]", len(text), False, BYTE), text
            )
        return self._globals[text]

    def anonymous(self, type: Type) -> Global:
        return self._add(object(), "a compound literal", type, None)

    def _add(self, identity: object, name: str, content: Type, text: bytes | None) -> Global:
        address = Global(len(self.program.globals), name, self.types.pointer_to(content), content, text)
        self.program.globals.append(address)
        self._globals[identity] = address
        return address
