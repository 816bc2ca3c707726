"""Forgets what tells the states of an object apart to no purpose, so that an invariant has few cases.

A header from `calloc` and one from `malloc` become alike, and so do a capacity of 8 and one of `n`.
"""

from __future__ import annotations

from functools import reduce

from heapwright.clients.interface import Interface
from heapwright.clients.usage import Does, field_of
from heapwright.engines.sl.library import LibraryAnalysis
from heapwright.engines.sl.predicates import PredicateInstance
from heapwright.engines.sl.rows import has_rows, rows_of
from heapwright.engines.sl.survey import holds_pointer
from heapwright.engines.sl.symbolic_heap import SymbolicHeap
from heapwright.forms.commands import HEAP
from heapwright.forms.expressions import FunctionAddress
from heapwright.forms.types import FLOAT, INTEGER, POINTER, VOID, Field, Type
from heapwright.numeric.linear import Linear
from heapwright.semantics.memory import (
    FACTOR,
    FIRST_ZERO,
    SOME_ZERO,
    TERMINATED,
    UNWRITTEN,
    Block,
    Pointer,
    State,
    ghost_kind,
    key_of,
)
from heapwright.semantics.symbolic import linear

_LARGEST_HEADER = 512
_OF_BYTES = (FACTOR, TERMINATED, FIRST_ZERO, SOME_ZERO)


class NormalForm:
    def __init__(self, interface: Interface, analysis: LibraryAnalysis) -> None:
        self._habits, self._analysis = interface.habits, analysis
        self._has_products = any(map(self._habits.has_product, interface.objects))
        self._has_plain_payloads = analysis.precision.has_plain_payloads
        self._fields: dict[Type, list[tuple[Field, int, bool]]] = {}

    def fields(self, struct: Type) -> list[tuple[Field, int, bool]]:
        """Each with its key, and whether it is ever given more than constants."""
        if struct not in self._fields:
            found = [
                field for field in struct.scalars() if field.type.kind == POINTER or "[" not in field.name
            ]
            self._fields[struct] = [
                (
                    field,
                    key_of(field.offset, field.type),
                    self._habits.varies(field_of(struct, field.offset, True)),
                )
                for field in found
                if not field.is_bit_field
            ]
        return self._fields[struct]

    def fold(self, state: State) -> SymbolicHeap:
        state.derived = state.derived if self._has_products or self._analysis.heights else {}
        for number, block in list(state.blocks.items()):
            struct = None if isinstance(block, PredicateInstance) or not block.alive else block.type
            if struct is not None and struct.size <= _LARGEST_HEADER and not struct.reaches_itself():
                self.loosen(state, state.writable(number), struct)
        heap = self._analysis.abstract(state)
        if any(map(has_rows, state.blocks.values())):
            self._merge_buckets(state)
            heap = self._analysis.canonical(state)
        self._analysis.check_size(heap, state)
        return heap

    def _merge_buckets(self, state: State) -> None:
        """In a folded state: it does not matter which buckets of a table have chains."""
        for number in [number for number, block in state.blocks.items() if has_rows(block)]:
            for row in rows_of(state, number):
                node, parts = row.element.target, [state.blocks.get(each.part) for each in row.segments[:-1]]
                folded = [
                    part for part in parts if isinstance(part, PredicateInstance) and not part.arguments
                ]
                is_plain = not any(each.least or each.most or each.borrowed for each in row.segments)
                is_table = node is not None and any(field.type.target is node for field in node.fields)
                if is_table and is_plain and folded and len(folded) == len(parts) and not folded[0].counts:
                    for part in folded:
                        del state.blocks[part.root]
                    grammar = reduce(self._analysis.book.union, [part.grammar for part in folded])
                    PredicateInstance(grammar, folded[0].root, (), []).enter(state.blocks)
                    row.segments = [row.segments[0], row.segments[-1]]
                for segment in row.segments:
                    segment.mark = -1
                row.save(state)

    def loosen(self, state: State, block: Block, struct: Type) -> None:
        fields = self.fields(struct)
        if block.fill == 0 and len(fields) == len(struct.scalars()):
            for field, key, _ in fields:
                if not block.overlapping(field.offset, field.type.size):
                    block.put(key, 0)
            block.fill = UNWRITTEN
        for field, key, varies in fields:
            value = block.cells.get(key)
            if isinstance(value, int | Linear) and varies and field.type.kind == FLOAT:
                block.cells[key] = None
            elif isinstance(value, int | Linear) and varies and field.type.kind == INTEGER:
                block.cells[key] = Linear(linear(value).terms, linear(value).constant, True)
            elif isinstance(value, Pointer) and field.type.target is not None:
                self._loosen_array(state, value.block, field.type.target, self._is_indexed(struct, field))

    def _is_indexed(self, struct: Type, field: Field) -> bool:
        return Does.INDEXES in self._habits.field(field_of(struct, field.offset)).does

    def _loosen_array(self, state: State, number: int, element: Type, is_indexed: bool) -> None:
        """Its size may be any. Of an array of numbers, only the size is kept."""
        block = state.blocks[number]
        is_payload = (
            self._has_plain_payloads and element.kind == POINTER and (element.target or element).kind == VOID
        )
        if (
            isinstance(block, PredicateInstance)
            or block.type is not None
            or block.storage != HEAP
            or not block.alive
        ):
            return
        if is_indexed:
            state.writable(number).size = linear(block.size)
        if element.size < 2:
            return
        has_pointers = any(isinstance(value, Pointer | FunctionAddress) for value in block.cells.values())
        if (is_payload or not holds_pointer(element)) and not has_pointers and not has_rows(block):
            array = state.writable(number)
            array.cells, array.fill = {}, UNWRITTEN
        elif is_indexed:
            array = state.writable(number)
            array.cells = {
                key: value for key, value in array.cells.items() if ghost_kind(key) not in _OF_BYTES
            }
            self._analysis.lay_out(state, number, element)
