# compiled: heap
"""The types of a heap program, with their layout."""

from __future__ import annotations

from typing import Final

VOID: Final = "void"
INTEGER: Final = "integer"
FLOAT: Final = "float"
POINTER: Final = "pointer"
ARRAY: Final = "array"
STRUCT: Final = "struct"
UNION: Final = "union"
FUNCTION: Final = "function"


class Type:
    """`name` is what the user would write. A struct is one object for the whole program.

    `target` is what a pointer points to, an array's element, or a function's result. `size` is in
    bytes, and 0 where it is not known. Integers and pointers hold the numbers `lowest` to `highest`.
    """

    def __init__(
        self, kind: str, name: str, size: int, signed: bool = False, target: Type | None = None
    ) -> None:
        self.kind = kind
        self.name = name
        self.size = size
        self.signed = signed
        self.target = target
        self.fields: list[Field] = []
        self._is_recursive: bool | None = None
        self.read_only = 0  #: of a function, a bit for each parameter that points to `const`
        self.precision = 0  #: of floating point, the bits of the significand; a value is its bit pattern
        bits = 8 * size if kind in (INTEGER, POINTER, FLOAT) else 0
        self.lowest: int = -(1 << (bits - 1)) if signed else 0
        self.highest: int = self.lowest + (1 << bits) - 1

    def __repr__(self) -> str:
        return self.name

    @property
    def is_aggregate(self) -> bool:
        return self.kind == STRUCT or self.kind == ARRAY or self.kind == UNION

    def wrap(self, number: int) -> int:
        if self.lowest <= number <= self.highest:
            return number
        return (number - self.lowest) % (self.highest - self.lowest + 1) + self.lowest

    def reaches(self, goal: Type) -> bool:
        """By one pointer, element or member, or more."""
        seen, waiting = {self}, [self]
        for each in waiting:
            for part in [field.type for field in each.fields] + ([each.target] if each.target else []):
                if part is goal:
                    return True
                if part not in seen and part.kind != FUNCTION:
                    seen.add(part)
                    waiting.append(part)
        return False

    def reaches_itself(self) -> bool:
        if self._is_recursive is None:
            self._is_recursive = self.reaches(self)
        return self._is_recursive

    def scalars(self) -> list[Field]:
        """Every scalar inside, named by its path, such as `link.next` or `children[0]`."""
        if self.kind == ARRAY and self.target is not None and self.target.size:
            step = self.target.size
            parts = [Field(f"[{n}]", n * step, self.target) for n in range(self.size // step)]
        else:
            parts = self.fields
        found: list[Field] = []
        for part in parts:
            if not part.type.is_aggregate:
                found.append(part)
            for inner in part.type.scalars():
                dot = "." if part.name and not inner.name.startswith("[") else ""
                found.append(Field(part.name + dot + inner.name, part.offset + inner.offset, inner.type))
        return found


class Field:
    def __init__(self, name: str, offset: int, type: Type) -> None:
        self.name = name
        self.offset = offset
        self.type = type
        self.is_bit_field = False


def _boolean() -> Type:
    type = Type(INTEGER, "_Bool", 1)
    type.highest = 1
    return type


NOTHING: Final = Type(VOID, "void", 0)
BOOL: Final = _boolean()
BYTE: Final = Type(INTEGER, "unsigned char", 1)
INT: Final = Type(INTEGER, "int", 4, True)
