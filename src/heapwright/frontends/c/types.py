"""libclang's types as the heap program's."""

from __future__ import annotations

import os
import re

from heapwright.forms.types import (
    ARRAY,
    BOOL,
    FLOAT,
    FUNCTION,
    INTEGER,
    NOTHING,
    POINTER,
    STRUCT,
    UNION,
    Field,
    Type,
)
from heapwright.frontends.c import clang, tree
from heapwright.frontends.c.clang import ClangType, Cursor

# Type kinds.
_VOID, _BOOL, _FIRST_SIGNED, _LAST_SIGNED, _NULLPTR = 2, 3, 13, 20, 24
_POINTER, _RECORD, _ENUM, _ATOMIC = 101, 105, 106, 177
_FUNCTIONS = (110, 111)
VARIABLE_ARRAY = 115
_ARRAYS = (112, 114, VARIABLE_ARRAY)


class Types:
    """One table for all files of a program, in which structs of the same name and layout are one type."""

    def __init__(self, pointer_size: int) -> None:
        self.pointer_size = pointer_size
        self.size = Type(INTEGER, "size_t", pointer_size)
        self.difference = Type(INTEGER, "ptrdiff_t", pointer_size, True)
        self.bit_fields: dict[Field, tuple[int, int]] = {}  #: first bit after the field's offset, and width
        self.variable_length: set[Type] = set()
        self.named_parameters: dict[Type, int] = {}  #: how many each variadic function type has
        self._known: dict[int, Type] = {}
        self._pointers: dict[Type, Type] = {}
        self._shared: dict[object, Type] = {}

    def of(self, cursor: Cursor) -> Type:
        return self.convert(clang.cursor_type(cursor))

    def pointer_to(self, target: Type) -> Type:
        if target not in self._pointers:
            name = target.name + ("*" if target.kind == POINTER else " *")
            self._pointers[target] = Type(POINTER, name, self.pointer_size, False, target)
        return self._pointers[target]

    def decayed(self, type: Type) -> Type:
        if type.kind == ARRAY:
            return self.pointer_to(type.target or NOTHING)
        return self.pointer_to(type) if type.kind == FUNCTION else type

    def convert(self, written: ClangType) -> Type:
        type = self._known.get(written.identity)
        if type is None:
            plain = clang.unqualified_type(clang.canonical_type(written)) if written.kind else written
            type = self._known.get(plain.identity) or self._build(plain)
            self._known[written.identity] = self._known[plain.identity] = type
        return type

    def _build(self, plain: ClangType) -> Type:
        kind = plain.kind
        if kind <= _BOOL:
            return BOOL if kind == _BOOL else NOTHING
        if kind in (_POINTER, _NULLPTR):
            return self.pointer_to(self.convert(clang.pointee_type(plain)))
        if kind == _ENUM:
            return self.convert(clang.enum_type(clang.type_declaration(plain)))
        if kind == _ATOMIC:
            return self.convert(clang.atomic_value_type(plain))
        name = clang.text(clang.type_spelling(plain))
        if kind in _FUNCTIONS:
            function = Type(FUNCTION, name, 0, False, self.convert(clang.result_type(plain)))
            if kind == _FUNCTIONS[1] and clang.is_variadic(plain):
                self.named_parameters[function] = clang.parameter_count(plain)
            return function
        size = 0 if kind == VARIABLE_ARRAY else max(clang.size_of(plain), 0)
        if kind == _RECORD:
            return self._record(plain, name, size)
        if kind in _ARRAYS:
            element = self.convert(clang.element_type(plain))
            array = Type(ARRAY, name, size, False, element)
            if kind == VARIABLE_ARRAY or element in self.variable_length:
                self.variable_length.add(array)
            return array
        signed = _FIRST_SIGNED <= kind <= _LAST_SIGNED
        return self._shared.setdefault(
            name, Type(INTEGER if kind <= _LAST_SIGNED else FLOAT, name, size, signed)
        )

    def _record(self, plain: ClangType, name: str, size: int) -> Type:
        members: list[Cursor] = []
        clang.visit_fields(plain, clang.FieldVisitor(lambda field, _: members.append(field) or 1), None)  # type: ignore[func-returns-value]
        layout = tuple(_describe(member) for member in members)
        name = _without_folders(name)
        is_union = clang.type_declaration(plain).kind == tree.UNION_DECLARATION
        known = self._shared.get((name, layout) if layout else name)
        if known is not None:
            return known
        # A struct that another file left opaque is completed in place.
        type = self._shared.get(name)
        if type is None or type.fields:
            type = Type(UNION if is_union else STRUCT, name, size)
        type.size = size
        self._known[plain.identity] = self._shared[name, layout] = self._shared[name] = type
        for member, (field_name, bit, width, _) in zip(members, layout, strict=True):
            field = Field(field_name, bit // 8, NOTHING)
            type.fields.append(field)
            field.type = self.of(member)
            if width >= 0:
                self.bit_fields[field] = (bit % 8, width)
        return type


def _describe(member: Cursor) -> tuple[str, int, int, str]:
    name = clang.text(clang.spelling(member))
    spelling = _without_folders(
        clang.text(clang.type_spelling(clang.canonical_type(clang.cursor_type(member))))
    )
    return "" if "(" in name else name, clang.field_offset(member), clang.field_width(member), spelling


def _without_folders(name: str) -> str:
    """An unnamed struct is known by its place, which two files may spell differently."""
    return (
        re.sub(r" at (.*?)(?=:\d)", lambda at: f" at {os.path.basename(at[1])}", name)
        if " at " in name
        else name
    )


def find_field(record: Type, name: str) -> list[Field]:
    """The path to a member, through unnamed structs and unions. Empty if there is none."""
    for field in record.fields:
        if field.name == name:
            return [field]
        if not field.name and (rest := find_field(field.type, name)):
            return [field, *rest]
    return []
