"""libclang's types as the heap program's.

A complex number and a vector are structs of their parts. So is a type that is not modelled, with no part.
"""

from __future__ import annotations

import os
import re
from functools import cache

from heapwright.forms.types import (
    ARRAY,
    BOOL,
    FLOAT,
    FUNCTION,
    INT,
    INTEGER,
    NOTHING,
    POINTER,
    STRUCT,
    UNION,
    Field,
    Type,
)
from heapwright.frontends.c import clang, internals, tree
from heapwright.frontends.c.clang import ClangType, Cursor
from heapwright.records import NamedTuple

# Type kinds.
_INVALID, _UNEXPOSED, _VOID, _BOOL, _FIRST_SIGNED, _LAST_SIGNED, _LONG_DOUBLE, _NULLPTR = (
    0,
    1,
    2,
    3,
    13,
    20,
    23,
    24,
)
_COMPLEX, _POINTER, _RECORD, _ENUM, _VECTOR, _ATOMIC = 100, 101, 105, 106, 113, 177
_NO_PROTOTYPE, _PROTOTYPE, _CONSTANT_ARRAY, _INCOMPLETE_ARRAY, _VARIABLE_ARRAY = 110, 111, 112, 114, 115
_PRECISIONS = {21: 24, 22: 53, _LONG_DOUBLE: 113, 30: 113}
X87_PRECISION = 64
_WIDEST_INTEGER = 16


class _Member(NamedTuple):
    name: str
    bit: int
    width: int
    spelling: str
    shape: object  #: what the spelling does not tell, since a name may have another meaning elsewhere


@cache
def integer_type(size: int, signed: bool) -> Type:
    return Type(INTEGER, f"{'' if signed else 'u'}int{8 * size}_t", size, signed)


class Types:
    """One table for all files of a program, in which structs of the same name and layout are one type."""

    def __init__(self, pointer_size: int) -> None:
        self.pointer_size = pointer_size
        self.size = Type(INTEGER, "size_t", pointer_size)
        self.difference = Type(INTEGER, "ptrdiff_t", pointer_size, True)
        self.bit_fields: dict[Field, tuple[int, int]] = {}  #: first bit after the field's offset, and width
        self.has_wide_bit_fields = False  #: wider than `int`, and narrower than their type
        self.widths: dict[Type, int] = {}  #: of each `_BitInt`
        self.variable_length: dict[Type, int] = {}  #: the identity of the expression that gives the length
        self.incomplete: set[Type] = set()  #: arrays with no length
        self.complex: set[Type] = set()
        self.vectors: set[Type] = set()
        self.named_parameters: dict[Type, int] = {}  #: how many each variadic function type has
        self._prototypes: dict[Type, ClangType] = {}
        self._known: dict[int, Type] = {}
        self._layouts: dict[int, tuple[_Member, ...]] = {}
        self._pointers: dict[Type, Type] = {}
        self._shared: dict[object, Type] = {}
        self._opaque: set[Type] = set()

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

    def parameters(self, function: Type) -> list[Type]:
        """The types in which the arguments arrive. A K&R definition has the promoted ones."""
        prototype = self._prototypes.get(function)
        count = 0 if prototype is None else clang.parameter_count(prototype)
        return [self.decayed(self.convert(clang.parameter_type(prototype, index))) for index in range(count)]

    def length_expressions(self, type: Type) -> list[int]:
        """Those on which a variably modified type depends."""
        found = []
        inner = type if self.variable_length else None
        while inner is not None:
            found += [self.variable_length[inner]] if inner in self.variable_length else []
            inner = inner.target
        return found

    def convert(self, written: ClangType) -> Type:
        type = self._known.get(written.identity)
        if type is None:
            plain = _plain(written)
            type = self._known.get(plain.identity) or self._build(plain)
            self._known[written.identity] = self._known[plain.identity] = type
        return type

    def _build(self, plain: ClangType) -> Type:
        kind = plain.kind
        if kind in (_INVALID, _VOID, _BOOL):
            return BOOL if kind == _BOOL else NOTHING
        if kind in (_POINTER, _NULLPTR):
            return self.pointer_to(self.convert(clang.pointee_type(plain)))
        name = clang.text(clang.type_spelling(plain))
        if kind in (_NO_PROTOTYPE, _PROTOTYPE):
            return self._function(plain, name)
        if kind in (_CONSTANT_ARRAY, _INCOMPLETE_ARRAY, _VARIABLE_ARRAY):
            return self._array(plain, name)
        if kind == _UNEXPOSED and name.startswith("<"):
            return NOTHING  # A placeholder, such as the type of a built-in, has no size to ask for.
        size = clang.size_of(plain)
        if kind == _RECORD:
            return self._record(plain, _without_folders(name), size)
        return self._scalar(plain, name, max(size, 0)) or self._shared.setdefault(
            (name, size), Type(STRUCT, name, max(size, 0))
        )

    def _scalar(self, plain: ClangType, name: str, size: int) -> Type | None:
        """None if it is not modelled."""
        kind = plain.kind
        if kind == _ENUM:
            definition = clang.definition(clang.type_declaration(plain))
            underlying = clang.enum_type(definition)
            return self.convert(underlying) if underlying.kind else integer_type(size or 4, False)
        if kind == _ATOMIC:
            value = self.convert(clang.atomic_value_type(plain))
            return value if value.size == size else None
        if kind in (_COMPLEX, _VECTOR):
            return self._parts(plain, name, size)
        if kind in _PRECISIONS:
            type = self._shared.setdefault((name, size), Type(FLOAT, name, size))
            type.precision = _precision(plain, size)
            return type
        width = re.fullmatch(r"(unsigned )?_BitInt\((\d+)\)", name) if kind == _UNEXPOSED else None
        if not (width or _BOOL < kind <= _LAST_SIGNED) or size > _WIDEST_INTEGER:
            return None
        signed = not width[1] if width else kind >= _FIRST_SIGNED
        type = self._shared.setdefault((name, size, signed), Type(INTEGER, name, size, signed))
        if width:
            self.widths[type] = int(width[2])
        return type

    def _function(self, plain: ClangType, name: str) -> Type:
        function = Type(FUNCTION, name, 0, False, self.convert(clang.result_type(plain)))
        if plain.kind == _PROTOTYPE:
            self._prototypes[function] = plain
            for index in range(clang.parameter_count(plain)):
                pointee = clang.pointee_type(clang.parameter_type(plain, index))
                function.read_only |= (pointee.kind != _INVALID and clang.is_const(pointee) != 0) << index
            if clang.is_variadic(plain):
                self.named_parameters[function] = clang.parameter_count(plain)
        return function

    def _array(self, plain: ClangType, name: str) -> Type:
        size = max(clang.size_of(plain), 0) if plain.kind == _CONSTANT_ARRAY else 0
        array = Type(ARRAY, name, size, False, self.convert(clang.element_type(plain)))
        if plain.kind == _VARIABLE_ARRAY:
            self.variable_length[array] = internals.length_expression(plain)
        elif plain.kind == _INCOMPLETE_ARRAY:
            self.incomplete.add(array)
        return array

    def _parts(self, plain: ClangType, name: str, size: int) -> Type | None:
        part = self.convert(clang.element_type(plain))
        if part.is_aggregate or part in self.widths:
            return None
        if (name, part) not in self._shared:
            is_complex = plain.kind == _COMPLEX
            names = ["real", "imag"] if is_complex else [f"[{n}]" for n in range(clang.element_count(plain))]
            type = self._shared[name, part] = Type(STRUCT, name, size)
            type.fields = [Field(each, number * part.size, part) for number, each in enumerate(names)]
            (self.complex if is_complex else self.vectors).add(type)
        return self._shared[name, part]

    def _record(self, plain: ClangType, name: str, size: int) -> Type:
        kind = UNION if clang.type_declaration(plain).kind == tree.UNION_DECLARATION else STRUCT
        if size < 0:
            if name not in self._shared:
                self._opaque.add(self._shared.setdefault(name, Type(kind, name, 0)))
            return self._shared[name]
        key = (name, kind, size, self._layout(plain))
        if key in self._shared:
            return self._shared[key]
        # A struct that another file left opaque is completed in place.
        type = self._shared[name] if self._shared.get(name) in self._opaque else Type(kind, name, size)
        self._opaque.discard(type)
        type.size = size
        self._known[plain.identity] = self._shared[key] = self._shared[name] = type
        type.fields = [Field(member.name, member.bit // 8, NOTHING) for member in key[-1]]
        for field, member, cursor in zip(type.fields, key[-1], _fields(plain), strict=True):
            field.type = self.of(cursor)
            if member.width >= 0:
                field.is_bit_field = True
                self.bit_fields[field] = (member.bit % 8, member.width)
                self.has_wide_bit_fields |= 8 * INT.size < member.width < 8 * field.type.size
        return type

    def _layout(self, record: ClangType) -> tuple[_Member, ...]:
        if record.identity not in self._layouts:
            self._layouts[record.identity] = tuple(self._describe(field) for field in _fields(record))
        return self._layouts[record.identity]

    def _describe(self, field: Cursor) -> _Member:
        name, inner = clang.text(clang.spelling(field)), _plain(clang.cursor_type(field))
        spelling = _without_folders(clang.text(clang.type_spelling(inner)))
        while inner.kind in (_CONSTANT_ARRAY, _INCOMPLETE_ARRAY):
            inner = _plain(clang.element_type(inner))
        shape: object = None
        if inner.kind == _RECORD:
            shape = (clang.size_of(inner), self._layout(inner))
        elif inner.kind == _ENUM or inner.kind <= _LAST_SIGNED:
            shape = self.convert(inner)
        is_unnamed = " " in name or "(" in name  # Then libclang spells the type.
        return _Member(
            "" if is_unnamed else name, clang.field_offset(field), clang.field_width(field), spelling, shape
        )


def _plain(written: ClangType) -> ClangType:
    return clang.unqualified_type(clang.canonical_type(written)) if written.kind else written


def has_volatile(cursor: Cursor, follows_pointers: bool = False) -> bool:
    """Whether its type, or that of an element or a member, is `volatile`."""
    waiting, seen = [clang.cursor_type(cursor)], set()
    for type in map(clang.canonical_type, waiting):
        if type.kind and type.identity not in seen:
            seen.add(type.identity)
            if clang.is_volatile(type):
                return True
            waiting += [clang.element_type(type), *map(clang.cursor_type, _fields(type))]
            waiting += [clang.pointee_type(type)] if follows_pointers else []
    return False


def _fields(record: ClangType) -> list[Cursor]:
    found: list[Cursor] = []
    clang.visit_fields(record, clang.FieldVisitor(lambda field, _: found.append(field) or 1), None)  # type: ignore[func-returns-value]
    return found


def _precision(plain: ClangType, size: int) -> int:
    if plain.kind == _LONG_DOUBLE and size == 8:
        return 53
    is_x87 = plain.kind == _LONG_DOUBLE and clang.is_x86(plain.unit)
    return X87_PRECISION if is_x87 else _PRECISIONS[plain.kind]


def _without_folders(name: str) -> str:
    """An unnamed struct is known by its place, which two files may spell differently."""
    return (
        re.sub(r" at (.*?)(?=:\d)", lambda at: f" at {os.path.basename(at[1])}", name)
        if " at " in name
        else name
    )


def find_field(record: Type, name: str) -> list[Field]:
    """The path to a member, through unnamed structs and unions. Empty if there is none."""
    for field in record.fields if name else ():
        if field.name == name:
            return [field]
        if not field.name and (rest := find_field(field.type, name)):
            return [field, *rest]
    return []


def is_atomic(cursor: Cursor) -> bool:
    return bool(_plain(clang.cursor_type(cursor)).kind == _ATOMIC)


def contains_array(type: Type) -> bool:
    return any(field.type.kind == ARRAY or contains_array(field.type) for field in type.fields)
