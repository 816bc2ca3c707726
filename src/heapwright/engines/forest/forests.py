# compiled: forest
"""Forest automata: a tree automaton for each cut-point, and the variables that point to them.

Cut-points are numbered in the order in which a walk from the globals and registers meets them. Two
forests with the same skeleton differ only in their languages, so they can be compared tree by tree.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Final

from heapwright.engines.forest.alphabet import Alphabet
from heapwright.engines.forest.boxes import Component, Language
from heapwright.engines.forest.constants import Constants, value_of
from heapwright.engines.forest.folding import Folder
from heapwright.engines.forest.ghosts import ENTRY
from heapwright.engines.forest.orders import Relations
from heapwright.engines.forest.pieces import Piece, Reader, offset_of, place_tree
from heapwright.engines.forest.reachability import Reachability
from heapwright.engines.forest.surgery import Surgeon
from heapwright.forms.flow import Flow
from heapwright.forms.program import Program
from heapwright.semantics.access import Fault
from heapwright.semantics.memory import Block, Frame, Pointer, State

#: `Block.died` while nothing has been allocated since the block ended, so that no other has its address.
UNREUSED: Final = 1 << 40


class Forest:
    """A slot is a constant, or a cut-point, an offset and bounds. Slots stand for the registers and `alloca`
    blocks of each frame, and then for `State.held`. There is no frame once a function has returned.
    """

    def __init__(
        self,
        control: tuple[tuple[Flow, int, int], ...],
        slots: tuple[object, ...],
        ended: tuple[tuple[int, str], ...],
        has_lost: bool,
        trees: list[Component],
    ) -> None:
        self.control = control  #: for each frame its code, its index and its number of `alloca` blocks
        self.slots = slots
        self.ended = ended  #: the dead blocks that variables point to, with their storage
        self.has_lost = has_lost
        self.trees = trees
        self.relations: Relations = {}

    def skeleton(self) -> Hashable:
        shape = tuple([(tree.language.signature, tree.names) for tree in self.trees])
        return (self.control, self.slots, self.ended, self.has_lost, shape)

    def widened(self, languages: list[Language], relations: Relations) -> Forest:
        trees = [Component(languages[index], tree.names) for index, tree in enumerate(self.trees)]
        forest = Forest(self.control, self.slots, self.ended, self.has_lost, trees)
        forest.relations = relations
        return forest

    def state(self, globals: dict[int, Block]) -> State:
        """No cell is concrete in it but the string literals among `globals`."""
        state = State()
        state.blocks = globals.copy()
        for tree in self.trees:
            place_tree(state, tree)
        for name, storage in self.ended:
            block = state.blocks[name] = Block(0, storage)
            block.alive, block.died = False, UNREUSED
        state.allocated = len(state.blocks)
        state.has_lost = self.has_lost
        values: list[object] = [
            Pointer(slot[0], slot[1], None, slot[2])
            if isinstance(slot, tuple)
            else slot and value_of(state, slot)
            for slot in self.slots
        ]
        start = 0
        for flow, index, allocas in self.control:
            end = start + len(flow.function.registers)
            blocks = [value.block for value in values[end : end + allocas] if isinstance(value, Pointer)]
            state.frames.append(Frame(flow, index, values[start:end], tuple(blocks)))
            start = end + allocas
        state.held = tuple(values[start:])
        return state


class Normaliser:
    """Turns states into forests that describe the same heaps, less their garbage and their dead variables."""

    def __init__(self, program: Program, alphabet: Alphabet, constants: Constants, surgeon: Surgeon) -> None:
        self.reader = Reader(program, alphabet, constants)
        self.reachability = Reachability(alphabet.selectors)
        self.folder = Folder(alphabet, surgeon)
        self._constants = constants
        self._checks = program.checks
        self._keeps_dead = alphabet.precision.dead_variables
        self._globals = len(program.globals)
        self._statics = [name for name in range(self._globals) if name not in self.reader.literals]
        self.needed_dead_variable = False  #: to keep a cell from leaking

    def forests(self, state: State) -> list[Forest]:
        """Raises `Fault` if a cell may have leaked."""
        pieces = self.reader.pieces(state)
        values = self._live_values(state, pieces)
        kept = [piece for piece in pieces if piece.is_reached]
        has_lost = state.has_lost
        if len(kept) < len(pieces) and _lost(pieces) >= 0:
            if self._checks.leaks:
                raise Fault("leak", "a block is lost")
            # A contract minds only the loss of cells of its input.
            lost = [cell for piece in pieces if not piece.is_reached for cell in piece.cells()]
            has_lost = has_lost or self._checks.cleanup or any(ENTRY in dict(c.constants) for c in lost)
        alive = {name for piece in kept for name in piece.owns}
        named = set(self._statics)
        for index, value in enumerate(values):
            if isinstance(value, Pointer):
                if value.block in alive or state.blocks[value.block].died == UNREUSED:
                    named.add(value.block)
                else:
                    values[index] = self._constants.dangling
        dead = {name for piece in kept for name in piece.uses if name not in alive and name not in named}
        _name_targets(kept, named)
        choices: list[list[Component]] = [[]]
        for alternatives in self.folder.fold(kept, named, named, dead):
            choices = [[*chosen, tree] for chosen in choices for tree in alternatives]
        return [self._ordered(state, values, trees, has_lost) for trees in choices]

    def reachable(self, state: State) -> tuple[list[Piece], set[int]]:
        """The pieces that are no garbage, and the cells that variables point to."""
        pieces = self.reader.pieces(state)
        values = self._live_values(state, pieces)
        named = {*self._statics, *[value.block for value in values if isinstance(value, Pointer)]}
        kept = [piece for piece in pieces if piece.is_reached]
        _name_targets(kept, named)
        return kept, named

    def lost_block(self, state: State) -> int:
        """A cell that may have leaked, or -1."""
        pieces = self.reader.pieces(state)
        self._live_values(state, pieces)
        return _lost(pieces)

    def _live_values(self, state: State, pieces: list[Piece]) -> list[object]:
        """The slots, but with pointers to blocks. Marks the pieces that they reach.

        A variable that will not be read again is cleared, unless it alone keeps a cell from leaking.
        """
        values: list[object] = []
        spare: list[tuple[int, Pointer]] = []
        for depth, live in enumerate(state.root_masks(False)):
            frame = state.frames[depth]
            for index, value in enumerate(frame.registers):
                if value is None or not live >> index & 1:
                    if isinstance(value, Pointer) and frame.flow.variables >> index & 1:
                        spare.append((len(values), value))
                    values.append(None)
                elif isinstance(value, int) and self._constants.is_index(frame.flow, index, value):
                    values.append(value)
                else:
                    type = frame.flow.function.registers[index].type
                    values.append(self._slot(state, value, type.lowest, type.highest))
            values += [Pointer(name, 0) for name in frame.allocas]
        values += [self._slot(state, value, -(1 << 64), 1 << 64) for value in state.held]
        roots = [value.block for value in values if isinstance(value, Pointer)]
        owners = {name: piece for piece in pieces for name in piece.owns}
        self.reachability.mark(owners, self._statics + roots, self._checks.leaks)
        if self._checks.leaks:
            for index, pointer in spare:
                piece = owners.get(pointer.block)
                if piece is not None and (self._keeps_dead or not piece.is_reached):
                    self.needed_dead_variable = True
                    values[index] = Pointer(pointer.block, 0)
                    self.reachability.mark(owners, [pointer.block], True)
        return values

    def _slot(self, state: State, value: object, lowest: int, highest: int) -> object:
        if isinstance(value, Pointer) and value.block not in self.reader.literals:
            return value
        return self._constants.of(state, value, lowest, highest)

    def _ordered(self, state: State, values: list[object], trees: list[Component], has_lost: bool) -> Forest:
        order = self._statics.copy()
        numbers = {name: name for name in order}
        shift = self._globals - len(order)
        for value in values:
            if isinstance(value, Pointer) and value.block not in numbers:
                numbers[value.block] = len(order) + shift
                order.append(value.block)
        owners = {name: tree for tree in trees for name in tree.exports()}
        ordered: list[Component] = []
        ended: list[tuple[int, str]] = []
        done: set[Component] = set()
        for name in order:
            tree = owners.get(name)
            if tree is None:
                ended.append((numbers[name], state.blocks[name].storage))
            elif tree not in done:
                done.add(tree)
                for port in tree.names:
                    if port not in numbers:
                        numbers[port] = len(order) + shift
                        order.append(port)
                ordered.append(Component(tree.language, tuple([numbers[port] for port in tree.names])))
        assert len(ordered) == len(trees)
        slots = [(numbers[v.block], offset_of(v), v.bounds) if isinstance(v, Pointer) else v for v in values]
        control = tuple([(frame.flow, frame.index, len(frame.allocas)) for frame in state.frames])
        return Forest(control, tuple(slots), tuple(ended), has_lost, ordered)


def _lost(pieces: list[Piece]) -> int:
    return next((piece.top for piece in pieces if not piece.is_reached and piece.has_heap()), -1)


def _name_targets(pieces: list[Piece], named: set[int]) -> None:
    """Adds the cells that are held by variables that live in memory."""
    for piece in [piece for piece in pieces if piece.top in named and piece.layout().is_variable]:
        named.update([other.top for other in pieces if other.top in piece.uses])
