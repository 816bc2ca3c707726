"""The typed memory model: one heap for each scalar type, indexed by block and by cell.

A heap is a value of an uninterpreted sort that the function named after its type reads. A pointer's
offset is in bytes inside a term, and in units of its target's alignment in variables and heaps, so
that `a[i]` is the cell `offset + i`. An access through another type than the declared one is `Punned`:
it needs the model in which a write spoils the same bytes in the other heaps. Functions have negative blocks.
"""

from __future__ import annotations

from collections.abc import Callable
from math import gcd
from typing import NamedTuple, TypeAlias

from heapwright.engines.vcgen.c import terms
from heapwright.engines.vcgen.c.terms import Smt, add, at_most, between, conjoin, equal, implies, less
from heapwright.forms.expressions import Global
from heapwright.forms.logic import FAR
from heapwright.forms.program import Program
from heapwright.forms.types import ARRAY, FLOAT, INTEGER, POINTER, STRUCT, UNION, Type
from heapwright.result import GaveUp

#: Gives the term for a variable, such as a heap, in one state.
State: TypeAlias = Callable[[str], Smt]

EXTENTS = "extents"  #: the variable that holds the size of each block; 0 if it is not allocated
BLOCKS, OFFSETS = "blocks", "offsets"  #: the two heaps that hold pointers
WIDE = (
    "f128"  #: holds each wider number. It may be written as a part of a frame or a struct, and is never read.
)
HEAPS = ("s8", "s16", "s32", "s64", "u1", "u8", "u16", "u32", "u64", "f32", "f64", WIDE, BLOCKS, OFFSETS)
FLAGS = ("i8", "i16", "i32", "i64", "i96", "i128")  #: these hold 1 where a scalar of that size was written

#: No block lies this near to either end of the address space.
_PAGE = 4095

DECLARATIONS = (
    "(declare-sort Heap 0)(define-sort Extents () (Array Int Int))(declare-fun writable (Int) Bool)"
    "(declare-fun dynamic (Int) Bool)(declare-fun callable (Int Int) Bool)"
)


class Punned(GaveUp):
    """The typed model does not cover this."""

    def __init__(self) -> None:
        super().__init__("vcgen does not model this use of memory as another type")


def declaration_of(heap: str) -> str:
    text = f"(declare-fun read.{heap} (Heap Int Int) Int)"
    if heap[0] in "su":
        span, cell = 1 << int(heap[1:]), f"(read.{heap} h b i)"
        below = span // 2 if heap[0] == "s" else 0
        bounds = f"(<= (- {below}) {cell} {span - below - 1})"
        text += f"(assert (forall ((h Heap) (b Int) (i Int)) (! {bounds} :weight 0 :pattern ({cell}))))"
    return text


class Pointer:
    __slots__ = ("block", "offset")

    def __init__(self, block: Smt, offset: Smt) -> None:
        self.block = block
        self.offset = offset

    def moved(self, count: Smt, size: int = 1) -> Pointer:
        return Pointer(self.block, add(self.offset, count, size))


Value: TypeAlias = "Smt | Pointer"
NULL = Pointer(0, 0)


def state_at(label: str) -> State:
    """The state of the guarded commands at a snapshot, or with no label the present one."""
    suffix = f"@{label}}}" if label else "}"
    return lambda variable: "{" + variable + suffix


NOW = state_at("")


def heaps_of(type: Type) -> set[str]:
    """The heaps in which an object of this type lies."""
    if type.kind == POINTER:
        return {BLOCKS, OFFSETS}
    if type.kind == ARRAY and type.target:
        return heaps_of(type.target)
    if type.is_aggregate:
        return {heap for field in type.fields for heap in heaps_of(field.type)}
    if type.kind in (INTEGER, FLOAT) and type.size > 8:
        return {WIDE}
    name = f"{'f' if type.kind == FLOAT else 's' if type.signed else 'u'}{8 * type.size}"
    return {"u1" if type.highest == 1 else name} & set(HEAPS)


def flags_of(type: Type) -> set[str]:
    if type.is_aggregate:
        parts = [field.type for field in type.fields] + ([type.target] if type.target else [])
        return {heap for part in parts for heap in flags_of(part)}
    return {f"i{8 * type.size}"} & set(FLAGS)


def check_pun(type: Type) -> None:
    """Pointers are kept in units of their targets, and not every byte is a `_Bool`."""
    if not heaps_of(type).isdisjoint((BLOCKS, "u1")):
        raise GaveUp(f"vcgen does not model a cast or a union by which memory is used as `{type}`")


def extent(state: State, block: Smt) -> Smt:
    return ("select", state(EXTENTS), block)


def is_freeable(pointer: Pointer, state: State) -> Smt:
    block = pointer.block
    is_live = terms.negate(equal(extent(state, block), 0))
    return conjoin(
        [less(0, block), equal(pointer.offset, 0), is_live, ("dynamic", block), ("writable", block)]
    )


def is_mixed(heaps: set[str]) -> bool:
    """Whether they are the heaps of more than one scalar type."""
    return len(heaps - {OFFSETS, EXTENTS}) > 1


def content_of(variable: Global) -> Type:
    """A string literal is read as `char`."""
    if variable.text is None:
        return variable.content
    return Type(ARRAY, "char[]", len(variable.text), target=Type(INTEGER, "char", 1, signed=True))


def in_range(value: Value, type: Type) -> Smt:
    if isinstance(value, Pointer) or type.kind != INTEGER or not type.size:
        return terms.TRUE
    return between(type.lowest, value, type.highest)


def same_value(left: Value, right: Value) -> Smt:
    if isinstance(left, Pointer) or isinstance(right, Pointer):
        left, right = as_pointer(left), as_pointer(right)
        return conjoin([equal(left.block, right.block), equal(left.offset, right.offset)])
    return equal(left, right)


def compare_pointers(operator: str, left: Pointer, right: Pointer) -> Smt:
    """Pointers into different blocks are ordered as their blocks, which may be any numbers."""
    if operator in ("==", "!="):
        return same_value(left, right) if operator == "==" else terms.negate(same_value(left, right))
    if operator[0] == ">":
        left, right = right, left
    within = (at_most if operator.endswith("=") else less)(left.offset, right.offset)
    return terms.disjoin([conjoin([equal(left.block, right.block), within]), less(left.block, right.block)])


def as_pointer(value: Value) -> Pointer:
    if isinstance(value, Pointer):
        return value
    if value != 0:
        raise GaveUp("a number that is used as a pointer is not modelled")
    return NULL


def as_term(value: Value) -> Smt:
    if isinstance(value, Pointer):
        raise GaveUp("a pointer that is used as a number is not modelled")
    return value


class Region(NamedTuple):
    """The objects of `type` at `first`, and every `step` bytes after it up to the offset `last`."""

    first: Pointer
    last: Smt
    step: int
    type: Type

    @property
    def is_inhabited(self) -> Smt:
        return terms.TRUE if self.first.offset == self.last else at_most(self.first.offset, self.last)

    @property
    def end(self) -> Smt:
        return add(self.last, self.type.size or 1)

    def holds(self, place: Pointer) -> Smt:
        """Whether the byte at `place` belongs to one of the objects."""
        inside = [equal(place.block, self.first.block)]
        distance = terms.subtract(place.offset, self.first.offset)
        if self.first.offset == self.last and self.type.size:
            # In this form Z3 settles an instance at a neighbouring field by rewriting alone.
            unit = gcd(self.type.size, *terms.linear(distance).values())
            return conjoin(
                [*inside, between(0, terms.floor_divide(distance, unit), self.type.size // unit - 1)]
            )
        inside += [at_most(self.first.offset, place.offset), less(place.offset, self.end)]
        if self.step > self.type.size:
            inside.append(less(terms.modulo(distance, self.step), self.type.size))
        return conjoin(inside)

    def is_valid(self, state: State, for_writing: bool) -> Smt:
        block = self.first.block
        bounds = [less(0, block), at_most(0, self.first.offset)]
        bounds.append(at_most(self.end, ("select", state(EXTENTS), block)))
        return implies(
            self.is_inhabited, conjoin([*bounds, ("writable", block) if for_writing else terms.TRUE])
        )

    def avoids(self, other: Region) -> Smt:
        """Exact only if neither region has gaps."""
        apart = [terms.negate(equal(self.first.block, other.first.block))]
        for lower, upper in ((self, other), (other, self)):
            end, start = (terms.linear(bound).get(1, 0) for bound in (lower.end, upper.first.offset))
            is_open = end > FAR // 2 or start < -FAR // 2  # as in `p + (..)`
            apart += [] if is_open else [at_most(lower.end, upper.first.offset)]
        return implies(conjoin([self.is_inhabited, other.is_inhabited]), terms.disjoin(apart))


def lies_near(pointer: Pointer, state: State) -> Smt:
    """Whether it points into a live block, or so near one that the address cannot have wrapped around."""
    extent = ("select", state(EXTENTS), pointer.block)
    is_near = between(-_PAGE, pointer.offset, add(extent, _PAGE))
    return conjoin([less(0, pointer.block), less(0, extent), is_near])


def lies_outside(pointer: Pointer, state: State) -> Smt:
    """As the address just behind an array does, which may be that of the next block."""
    extent = ("select", state(EXTENTS), pointer.block)
    return terms.disjoin([less(pointer.offset, 0), at_most(extent, pointer.offset)])


def single(place: Pointer, type: Type) -> Region:
    return Region(place, place.offset, type.size or 1, type)


class Memory:
    """The parts of the model that depend on the program."""

    def __init__(self, program: Program) -> None:
        self.pointer_size = program.pointer_size
        self.statics = len(program.globals)
        self.routines = {name: -number for number, name in enumerate(program.functions, 1)}  #: their blocks
        self._signatures: dict[str, int] = {}
        self.used: set[str] = set()  #: the heaps that code or clauses have read or written so far

    def unit(self, type: Type | None) -> int:
        """The alignment that every object of this type has."""
        if type is not None and type.kind == ARRAY:
            return self.unit(type.target)
        if type is None or not type.size:
            return 1
        unit = max((self.unit(field.type) for field in type.fields), default=type.size)
        return gcd(unit, type.size, self.pointer_size)

    def is_aligned(self, pointer: Pointer, type: Type | None) -> Smt:
        return equal(terms.modulo(pointer.offset, self.unit(type)), 0)

    def is_callable(self, pointer: Pointer, signature: str) -> Smt:
        number = self._signatures.setdefault(signature, len(self._signatures))
        return conjoin(
            [less(pointer.block, 0), equal(pointer.offset, 0), ("callable", pointer.block, number)]
        )

    def meets(self, region: Region, place: Pointer, heap: str) -> Smt:
        """Whether a byte of the heap's cell at `place` belongs to the region."""
        unit = gcd(self.unit(region.type), region.step, *terms.linear(region.first.offset).values())
        return terms.disjoin(
            region.holds(place.moved(step)) for step in range(0, self.value_size(heap), unit)
        )

    def value_size(self, heap: str) -> int:
        return self.pointer_size if heap in (BLOCKS, OFFSETS) else (int(heap[1:]) + 7) // 8

    def cell_size(self, heap: str) -> int:
        return gcd(self.value_size(heap), self.pointer_size)

    def flatten(self, value: Value, type: Type) -> list[Smt]:
        """The numbers that stand for a value in variables, heaps and arguments."""
        if type.kind != POINTER:
            return [as_term(value)]
        pointer = as_pointer(value)
        return [pointer.block, _in_units(pointer.offset, self.unit(type.target))]

    def assemble(self, parts: list[Smt], type: Type) -> Value:
        if type.kind != POINTER:
            return parts[0]
        return Pointer(parts[0], terms.multiply(parts[1], self.unit(type.target)))

    def cells(self, place: Pointer, type: Type) -> list[tuple[str, Smt]]:
        """The heap and the index of each number of a scalar."""
        heaps = sorted(heaps_of(type))
        if not heaps or WIDE in heaps or type.is_aggregate:
            raise GaveUp(f"a value of type `{type}` is not modelled")
        self.used.update(heaps)
        return [(heap, _in_units(place.offset, self.cell_size(heap))) for heap in heaps]

    def flag(self, state: State, place: Pointer, heap: str) -> Smt:
        return cell(state, heap, place.block, _in_units(place.offset, self.cell_size(heap)))

    def read(self, state: State, place: Pointer, type: Type) -> Value:
        return self.assemble([cell(state, heap, place.block, i) for heap, i in self.cells(place, type)], type)


def cell(state: State, heap: str, block: Smt, index: Smt) -> Smt:
    return (f"read.{heap}", state(heap), block, index)


def _in_units(offset: Smt, unit: int) -> Smt:
    """Nothing is known of the result for an offset that is not aligned."""
    is_aligned = equal(terms.modulo(offset, unit), 0)
    return terms.choose(is_aligned, terms.floor_divide(offset, unit), ("apart", offset))


def is_plain(owner: Type) -> bool:
    """Whether no two fields share a byte, as those of a union and bit-fields do."""
    ends = [0, *(field.offset + field.type.size for field in owner.fields)]
    return owner.kind != UNION and all(end <= f.offset for end, f in zip(ends, owner.fields, strict=False))


def is_plain_throughout(type: Type) -> bool:
    parts = [field.type for field in type.fields] + (
        [type.target] if type.kind == ARRAY and type.target else []
    )
    return is_plain(type) and all(map(is_plain_throughout, parts))


def alike(left: Type, right: Type) -> bool:
    if left.kind != right.kind or left.size != right.size:
        return False
    if left.target and right.target:
        return alike(left.target, right.target)
    return left.name == right.name if left.is_aggregate else left.highest == right.highest


def is_made_of(whole: Type, element: Type) -> bool:
    if alike(whole, element):
        return True
    return whole.kind == ARRAY and whole.target is not None and is_made_of(whole.target, element)


def holds_at_start(whole: Type, part: Type) -> bool:
    return not part.size or any(alike(part, inner) for inner in objects_at(whole, 0))


def objects_at(whole: Type, offset: int) -> list[Type]:
    """The types of the objects that begin so many bytes into an array of `whole`, outermost first."""
    offset %= whole.size or abs(offset) + 1
    found = [whole] if offset == 0 else []
    if whole.kind == ARRAY and whole.target:
        return found + objects_at(whole.target, offset)
    if whole.kind == STRUCT and is_plain(whole):
        for field in whole.fields:
            if field.offset <= offset < field.offset + max(field.type.size, 1):
                return found + objects_at(field.type, offset - field.offset)
    return found
