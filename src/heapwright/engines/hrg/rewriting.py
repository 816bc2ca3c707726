# compiled: hrg
"""Hypergraphs, and rules applied to them in both directions.

A hypergraph is a state of the shared interpreter. Each node is a block. A node whose selectors some
hyperedge holds is a `FOLDED` block, and the hyperedge is a ghost cell of its root.
"""

from __future__ import annotations

from typing import Final

from heapwright.engines.hrg.grammar import NULL, Nonterminal, Part, Rule
from heapwright.forms.commands import HEAP
from heapwright.numeric.linear import Linear
from heapwright.semantics.memory import LITERAL, UNWRITTEN, Block, Pointer, State, key_offset, key_size

FOLDED: Final = -2  #: as `Block.fill`
HYPEREDGE: Final = -1  #: as a key
_UNBOUND: Final = object()


class Hyperedge:
    """Stands for the derivations whose root has `colour` and whose cells all have one of the `patterns`.

    A tentacle that is not owned may be any value, and is None for any number.
    """

    def __init__(self, label: Nonterminal, tentacles: list[object], colour: int, patterns: int) -> None:
        self.label = label
        self.tentacles = tentacles
        self.colour = colour
        self.patterns = patterns

    def with_patterns(self, patterns: int) -> Hyperedge:
        return Hyperedge(self.label, self.tentacles, self.colour, patterns)


def hyperedge_at(block: Block) -> Hyperedge | None:
    if block.fill != FOLDED:
        return None
    edge = block.cells.get(HYPEREDGE)
    return edge if isinstance(edge, Hyperedge) else None


def node_of(value: object) -> int:
    return value.block if isinstance(value, Pointer) else -1


def folded_block() -> Block:
    block = Block(0, HEAP)
    block.fill = FOLDED
    return block


def new_node(state: State) -> Pointer:
    return Pointer(state.add(folded_block()), 0)


def holder_of(state: State, node: int) -> tuple[Hyperedge, int]:
    """The hyperedge that holds a folded node, and the tentacle at which it does."""
    edge = hyperedge_at(state.blocks[node])
    if edge is not None:
        return edge, 0
    for block in state.blocks.values():
        edge = hyperedge_at(block)
        if edge is not None:
            for tentacle in edge.label.owned:
                if node_of(edge.tentacles[tentacle]) == node:
                    return edge, tentacle
    raise AssertionError("a folded node belongs to no hyperedge")


def successors(block: Block) -> list[int]:
    """Where its selectors, or its hyperedge's other tentacles, lead."""
    edge = hyperedge_at(block)
    if edge is not None:
        return [value.block for value in edge.tentacles[1:] if isinstance(value, Pointer)]
    nodes: list[int] = []
    if block.storage != LITERAL:
        for key in sorted(block.cells):
            value = block.cells[key]
            if key >= 0 and isinstance(value, Pointer):
                nodes.append(value.block)
    return nodes


def count_references(state: State, roots: list[int]) -> dict[int, int]:
    counts = dict.fromkeys(state.blocks, 0)
    for node in roots:
        counts[node] += 1
    for block in state.blocks.values():
        for node in successors(block):
            counts[node] += 1
    return counts


def is_same(one: object, other: object) -> bool:
    if isinstance(one, Pointer) and isinstance(other, Pointer):
        return one.block == other.block and one.offset == other.offset and one.index is other.index
    if isinstance(one, Linear) and isinstance(other, Linear):
        return one.terms == other.terms and one.constant == other.constant
    return isinstance(one, int) and isinstance(other, int) and one == other


def match(state: State, rule: Rule, root: int, references: dict[int, int]) -> list[object] | None:
    """The values of the variables, if the right side is at `root` and nothing else uses its inner nodes."""
    image: list[object] = [_UNBOUND] * rule.variables
    image[0] = Pointer(root, 0)
    for part in rule.parts:
        anchor = image[part.anchor]
        if not isinstance(anchor, Pointer) or anchor.offset or anchor.index is not None:
            return None
        values = _values(state, state.blocks[anchor.block], part)
        if values is None:
            return None
        for index, target in enumerate(part.targets):
            if target != NULL and image[target] is _UNBOUND:
                image[target] = values[index]
            elif not is_same(0 if target == NULL else image[target], values[index]):
                return None
    for variable in range(rule.head.rank, rule.variables):
        if references[node_of(image[variable])] != rule.uses[variable]:
            return None
    is_injective = len({node_of(image[variable]) for variable in rule.owned}) == len(rule.owned)
    return image if is_injective else None


def _values(state: State, block: Block, part: Part) -> list[object] | None:
    """Those of the part's targets, if the block can be that part."""
    if part.nonterminal is not None:
        edge = hyperedge_at(block)
        return edge.tentacles if edge is not None and edge.label is part.nonterminal else None
    if block.fill == FOLDED or block.storage != HEAP or not block.alive or not is_same(block.size, part.size):
        return None
    for key, value in block.cells.items():
        if (
            key >= 0
            and isinstance(value, Pointer)
            and key not in part.keys
            and state.blocks[value.block].alive
        ):
            return None
    values: list[object] = []
    for key in part.keys:
        if key not in block.cells and block.overlapping(key_offset(key), key_size(key)):
            return None
        values.append(block.cells.get(key, 0 if block.fill == 0 else None))
    return values


def contract(state: State, rule: Rule, image: list[object], colour: int, patterns: int) -> None:
    """Applies the rule backwards at a match."""
    for variable in range(rule.head.rank, rule.variables):
        del state.blocks[node_of(image[variable])]
    for tentacle in rule.head.owned:
        if state.blocks[node_of(image[tentacle])].fill != FOLDED:
            state.blocks[node_of(image[tentacle])] = folded_block()
        state.writable(node_of(image[tentacle])).cells.pop(HYPEREDGE, None)
    edge = Hyperedge(rule.head, image[: rule.head.rank], colour, patterns)
    state.writable(node_of(image[0])).cells[HYPEREDGE] = edge


def expand(state: State, rule: Rule, tentacles: list[object]) -> list[object]:
    """Applies the rule forwards, and returns the values of its variables. New hyperedges have no patterns."""
    image = tentacles.copy()
    while len(image) < rule.variables:
        image.append(new_node(state))
    state.writable(node_of(image[0])).cells.pop(HYPEREDGE, None)
    for part in rule.parts:
        attach(state, part, image)
    return image


def attach(state: State, part: Part, image: list[object]) -> None:
    block = state.writable(node_of(image[part.anchor]))
    values = part_values(part, image)
    if part.nonterminal is not None:
        block.cells[HYPEREDGE] = Hyperedge(part.nonterminal, values, 0, 0)
        return
    block.size, block.fill = part.size, UNWRITTEN
    for index, key in enumerate(part.keys):
        block.put(key, values[index])


def part_values(part: Part, image: list[object]) -> list[object]:
    return [0 if target == NULL else image[target] for target in part.targets]
