"""A weaker invariant for linked structures that no predicate fits: one for each struct, cut off at its links.

A link is a token that stands for any node of its type, or for that or NULL. A read of the token makes such a
node, which may be the same as any other. That is sound for a call that changes no node, so only such a call
is proved here. The others just show what a node may look like.
"""

from __future__ import annotations

from collections.abc import Callable

from heapwright.clients.habits import Habits
from heapwright.clients.interface import is_bytes
from heapwright.clients.normal_form import NormalForm
from heapwright.clients.usage import Does, field_of
from heapwright.engines.sl.library import ANY_TEXT, LibraryAnalysis
from heapwright.engines.sl.predicates import PredicateInstance
from heapwright.engines.sl.strings import facts_of
from heapwright.engines.sl.symbolic_heap import SymbolicHeap
from heapwright.forms.commands import HEAP, Allocate, Bulk, Command, Free, Intrinsic, Store
from heapwright.forms.expressions import FunctionAddress
from heapwright.forms.program import Function
from heapwright.forms.types import INTEGER, NOTHING, POINTER, Field, Type
from heapwright.numeric.linear import Linear
from heapwright.semantics.interpreter import Infeasible
from heapwright.semantics.memory import (
    ELEMENT,
    LITERAL,
    PENDING_TEXT,
    UNWRITTEN,
    Block,
    Pointer,
    State,
)

_WRITING = ("havoc", "string", "copy", "move", "fill", "replace")
_OPTIONAL_TEXT = FunctionAddress("a string or NULL", NOTHING)


class Cutter:
    def __init__(self, habits: Habits, form: NormalForm, cases: Callable[[Type], list[SymbolicHeap]]) -> None:
        self._habits, self._form, self._cases = habits, form, cases
        self._tokens: dict[tuple[Type, bool], FunctionAddress] = {}
        self._meanings: dict[FunctionAddress, tuple[Type | None, bool]] = {_OPTIONAL_TEXT: (None, True)}
        self._nullable: set[tuple[Type, int]] = set()
        #: The nodes that the present run has cut off since it first changed one.
        self.pieces: list[tuple[Type, State]] = []
        #: Where it has changed the heap: the function and the command of each frame.
        self.changes: set[tuple[tuple[Function, int], ...]] = set()

    def _token(self, node: Type, is_optional: bool) -> FunctionAddress:
        if (node, is_optional) not in self._tokens:
            token = FunctionAddress(f"a `{node}`{' or NULL' * is_optional}", NOTHING)
            self._tokens[node, is_optional], self._meanings[token] = token, (node, is_optional)
        return self._tokens[node, is_optional]

    def loaded(
        self, analysis: LibraryAnalysis, state: State, cell: Pointer, type: Type, token: FunctionAddress
    ) -> object:
        if token is ANY_TEXT:
            return token
        node, is_optional = self._meanings[token]
        options: list[SymbolicHeap | FunctionAddress | int] = (
            [ANY_TEXT] if node is None else [*self._cases(node)]
        )
        for option in options + [0] * is_optional:
            case = state.copy()
            case.forks += 1
            value = analysis.combine(case, option)[0] if isinstance(option, SymbolicHeap) else option
            analysis.store(case, cell, 0, type, value)
            analysis.pending.append(case)
        analysis.budget.spend(10 * len(options))
        raise Infeasible

    def before_step(self, analysis: LibraryAnalysis, state: State, command: Command) -> None:
        if isinstance(command, Store | Free) or (
            isinstance(command, Bulk | Intrinsic) and command.operation in _WRITING
        ):
            is_empty = isinstance(command, Bulk) and analysis.evaluate(state, command.arguments[-1]) == 0
            target = None if is_empty else analysis.evaluate(state, command.reads()[0])
            is_change = isinstance(target, Pointer) and state.blocks[target.block].storage in (HEAP, ELEMENT)
        else:
            is_change = isinstance(command, Allocate) and command.storage == HEAP
        if is_change and state.frames[-1].flow.function.position.file:
            self.changes.add(tuple((frame.flow.function, frame.index) for frame in state.frames))

    def before_fold(self, analysis: LibraryAnalysis, state: State) -> None:
        if state.frames:
            self.cut(analysis, state, False)

    def cut(self, analysis: LibraryAnalysis, state: State, is_final: bool) -> None:
        """Replaces each link by a token. A node that nothing points to any more becomes a piece."""
        nodes = {
            number: block.type for number, block in state.blocks.items() if block.type and _is_node(block)
        }
        held = {
            value.block for frame in state.frames for value in frame.registers if isinstance(value, Pointer)
        }
        held.update(value.block for value in state.held if isinstance(value, Pointer))
        for number, block in list(state.blocks.items()):
            for key, value in (
                list(block.cells.items()) if is_final or block.storage in (HEAP, ELEMENT) else ()
            ):
                if key >= 0 and isinstance(value, Pointer) and value.block in nodes:
                    is_whole = not value.offset and value.index is None
                    state.writable(number).cells[key] = (
                        self._token(nodes[value.block], False) if is_whole else value
                    )
        for number, block in list(state.blocks.items()) if is_final else ():
            if block.type is not None and block.alive and not isinstance(block, PredicateInstance):
                self._weaken(state, state.writable(number), block.type)
        for number, node in nodes.items() if self.changes else ():
            if number not in held:
                piece = analysis.extract(state, [Pointer(number, 0)], [])
                self._weaken(piece, piece.writable(number), node)
                self.pieces.append((node, piece))

    def _weaken(self, state: State, block: Block, struct: Type) -> None:
        """A link that has ever been NULL may be so. A number is kept only as a tag or an array's size."""
        self._form.loosen(state, block, struct)
        fields = self._form.fields(struct)
        offsets = [field.offset for field, _, _ in fields]
        has_union = len(set(offsets)) < len(offsets)
        has_array = any(self._is_array(struct, field) for field, _, _ in fields)
        for field, key, _ in fields:
            value, target = block.cells.get(key), field.type.target
            if field.type.kind != POINTER:
                is_kept = field.type.kind == INTEGER and (
                    has_array or (has_union and offsets.count(field.offset) == 1)
                )
                is_number = isinstance(value, int | Linear) and not (
                    has_union and has_array and field.type.size > 4
                )
                if is_number and not is_kept and struct.reaches_itself() and block.fill == UNWRITTEN:
                    block.cells[key] = None
            elif offsets.count(field.offset) > 1 or target is None:
                continue
            elif target.is_aggregate and target.reaches_itself():
                self._weaken_link(
                    state, block, (struct, key), self._token(target, False), self._token(target, True)
                )
            elif target.size < 2 and struct.reaches_itself() and self._is_string(struct, field):
                block.cells[key] = ANY_TEXT if _is_text(state, value) else value
                self._weaken_link(state, block, (struct, key), ANY_TEXT, _OPTIONAL_TEXT)
            elif target is NOTHING and isinstance(value, int | Linear) and block.fill == UNWRITTEN:
                block.cells[key] = None

    def _weaken_link(
        self,
        state: State,
        block: Block,
        place: tuple[Type, int],
        sure: FunctionAddress,
        optional: FunctionAddress,
    ) -> None:
        value = block.cells.get(place[1])
        if isinstance(value, Pointer) and not state.blocks[value.block].alive:
            value = sure  # Another read of the node would have shown that the link has been mended.
        if value is optional or (isinstance(value, int) and value == 0):
            self._nullable.add(place)
        if value is sure or value is optional or (isinstance(value, int) and value == 0):
            block.cells[place[1]] = optional if place in self._nullable else sure

    def _is_string(self, struct: Type, field: Field) -> bool:
        does = self._habits.field(field_of(struct, field.offset)).does
        is_read = field.type.target is not NOTHING or Does.READS in does
        return is_read and is_bytes(field.type) and not self._is_array(struct, field)

    def _is_array(self, struct: Type, field: Field) -> bool:
        use = self._habits.field(field_of(struct, field.offset))
        return field.type.kind == POINTER and Does.INDEXES in use.does and bool(use.extents)


def _is_node(block: Block) -> bool:
    return block.type is not None and block.alive and block.storage == HEAP and block.type.reaches_itself()


def _is_text(state: State, value: object) -> bool:
    if not isinstance(value, Pointer) or value.offset or value.index is not None:
        return False
    block = state.blocks[value.block]
    is_whole = block.fill == PENDING_TEXT or block.storage == LITERAL
    return block.alive and (is_whole or any(fact.start == 0 for fact in facts_of(block)))
