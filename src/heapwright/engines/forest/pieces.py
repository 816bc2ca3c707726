# compiled: forest
"""A heap between two foldings: some cells are blocks of the interpreter, and the rest are still in trees.

Each cell that a tree exports has a block number. Its block is a placeholder, which holds the tree.
"""

from __future__ import annotations

from typing import Final

from heapwright.analysis.stops import NotModelled
from heapwright.engines.forest.alphabet import Alphabet
from heapwright.engines.forest.boxes import Cell, Component, Layout, Names, states_from
from heapwright.engines.forest.constants import Constants, value_of
from heapwright.engines.forest.ghosts import TREE
from heapwright.forms.commands import HEAP, Allocate
from heapwright.forms.program import Program
from heapwright.forms.types import Type
from heapwright.numeric.linear import Linear
from heapwright.semantics.memory import UNWRITTEN, Block, Pointer, State, key_range

_FARTHEST_OFFSET: Final = 1 << 12


def tree_at(state: State, name: int) -> Component | None:
    tree = state.blocks[name].cells.get(TREE)
    return tree if isinstance(tree, Component) else None


def place_tree(state: State, tree: Component) -> None:
    block = Block(0, tree.language.signature.top.storage)
    block.cells[TREE] = tree
    for port, name in enumerate(tree.names):
        if tree.roles[port] < 0:
            state.blocks[name] = block


def place_cell(state: State, name: int, cell: Cell, targets: list[int]) -> None:
    layout = cell.layout
    size = value_of(state, layout.size)
    known = size if isinstance(size, (int, Linear)) else state.numbers.fresh(0, 1 << 64)
    block = Block(known, layout.storage, layout.origin)
    block.fill = layout.fill
    for key, constant in cell.constants:
        block.put(key, value_of(state, constant))
    for index, link in enumerate(cell.links):
        block.put(link[0], Pointer(targets[index], link[1]))
    block.owner = state.token
    state.blocks[name] = block


def new_names(state: State, known: Names, count: int) -> list[int]:
    """`known`, and then so many block numbers that were never used."""
    state.allocated += count
    return [*known, *range(state.allocated - count, state.allocated)]


class Piece:
    """A tree, or a single cell. `uses` has the selectors by which it points to each cell outside."""

    def __init__(self, top: int, tree: Component | None, cell: Cell | None, targets: Names) -> None:
        self.top = top
        self.tree = tree
        self.cell = cell
        self.targets = targets
        self.owns = [top] if tree is None else tree.exports()
        self.uses: dict[int, int] = {}
        if tree is not None:
            for port, name in enumerate(tree.names):
                if tree.roles[port] > 0:
                    self.uses[name] = tree.roles[port]
        elif cell is not None:
            for index, name in enumerate(targets):
                if name != top:
                    self.uses[name] = self.uses.get(name, 0) | cell.selectors[index]
        self.is_reached = False
        self.is_placed = False
        self.children: list[Piece] = []
        self.family = 0  #: a bit for itself and for each piece below it
        self.folded: list[Component] = []  #: the alternatives for all of those as one tree

    def layout(self) -> Layout:
        """That of its top, or one of the same type and storage."""
        if self.tree is not None:
            return self.tree.language.signature.top
        assert self.cell is not None
        return self.cell.layout

    def has_heap(self) -> bool:
        """Whether it may have a cell that can leak."""
        return self.layout().storage == HEAP or any(cell.layout.storage == HEAP for cell in self.cells())

    def cells(self) -> list[Cell]:
        """All that may occur in it."""
        if self.tree is None:
            return [] if self.cell is None else [self.cell]
        return [way.rule.box.cell for state in states_from([self.tree.language]) for way in state.transitions]


class Reader:
    """Turns the live blocks of states into pieces."""

    def __init__(self, program: Program, alphabet: Alphabet, constants: Constants) -> None:
        self._globals = program.globals
        self.alphabet = alphabet
        self._constants = constants
        self.literals = {variable.index for variable in program.globals if variable.text is not None}

    def pieces(self, state: State) -> list[Piece]:
        found = []
        for name, block in state.blocks.items():
            if block.alive and name not in self.literals:
                tree = tree_at(state, name)
                if tree is None:
                    found.append(self.piece(state, name, block))
                elif tree.names[0] == name:
                    found.append(Piece(name, tree, None, ()))
        return found

    def type_of(self, name: int, block: Block) -> Type | None:
        if name < len(self._globals):
            return self._globals[name].content
        return block.origin.content if isinstance(block.origin, Allocate) else None

    def piece(self, state: State, name: int, block: Block) -> Piece:
        constants: list[tuple[int, object]] = []
        links: list[tuple[int, int]] = []
        targets: list[int] = []
        for key in sorted(block.cells):
            value = block.cells[key]
            if isinstance(value, Pointer) and value.block not in self.literals:
                links.append((key, offset_of(value)))
                targets.append(value.block)
            elif key < 0:
                constants.append((key, value))
            else:
                low, high = key_range(key)
                constant = self._constants.of(state, value, low, high)
                if not is_implied(constant, block.fill):
                    constants.append((key, constant))
        size = (
            block.size if isinstance(block.size, int) else self._constants.of(state, block.size, 0, 1 << 64)
        )
        layout = self.alphabet.layout(self.type_of(name, block), size, block)
        return Piece(name, None, self.alphabet.cell(layout, constants, links), tuple(targets))


def is_implied(constant: object, fill: int) -> bool:
    """Whether a box leaves the constant out, so that each content has one spelling."""
    return fill == UNWRITTEN if constant is None else fill == 0 and constant == 0


def offset_of(pointer: Pointer) -> int:
    if pointer.index is not None or abs(pointer.offset) > _FARTHEST_OFFSET:
        raise NotModelled("a pointer that moves through an array is beyond forest automata")
    return pointer.offset
