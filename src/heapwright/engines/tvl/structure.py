"""Three-valued structures, and the operations that change their universe.

A predicate has two slots in `facts`: the tuples where it is definitely true, and after it those
where it is definitely false. A tuple in neither has the value 1/2, so to join is to intersect. A
fact speaks of all the individuals that its nodes stand for: on a node that stands for none,
every fact holds.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from operator import and_

from heapwright.engines.tvl.relations import Relations, TooManyNodes, members
from heapwright.forms.kleene import EQUAL, FALSE, HALF, PRESENT, TRUE, Formula
from heapwright.forms.three_valued import Predicate

SINGLE = 0  #: the slot of the pairs (a, a) where a is no summary
DISTINCT = 1


class Structure:
    __slots__ = ("size", "facts")

    def __init__(self, size: int, facts: list[int]) -> None:
        self.size = size
        self.facts = facts

    def copy(self) -> Structure:
        return Structure(self.size, self.facts[:])

    def join(self, other: Structure) -> Structure | None:
        """The join with a structure on the same nodes, or None if that is this structure again."""
        facts = list(map(and_, self.facts, other.facts))
        return None if facts == self.facts else Structure(self.size, facts)


class Vocabulary:
    """Lays predicates out in slots: the binary ones, then the unary ones, then the nullary ones.

    Unless `has_optional_nodes`, every node stands for at least one individual.
    """

    def __init__(self, predicates: Iterable[Predicate], stride: int, has_optional_nodes: bool) -> None:
        built_in = [Predicate(EQUAL, ("a", "b")), Predicate(PRESENT, ("a",), abstracts=False)]
        self.predicates = sorted([*built_in, *predicates], key=lambda predicate: -len(predicate.parameters))
        self.slots = {predicate.name: 2 * index for index, predicate in enumerate(self.predicates)}
        self.arities = [len(predicate.parameters) for predicate in self.predicates for _ in range(2)]
        self.present = self.slots[PRESENT]  #: also the first unary slot
        self.first_nullary = len(self.arities) - self.arities.count(0)
        self.relations = Relations(stride)
        self.stride = stride
        self.has_optional_nodes = has_optional_nodes

    def empty(self) -> Structure:
        nullary = [0, 1] * (self.arities.count(0) // 2)
        return Structure(0, [0] * self.first_nullary + nullary)

    def bit(self, nodes: Sequence[int]) -> int:
        return 1 << (nodes[0] * self.stride + nodes[1] if len(nodes) == 2 else sum(nodes))

    def value(self, structure: Structure, name: str, *nodes: int) -> Formula:
        slot, bit = self.slots[name], self.bit(nodes)
        return FALSE if structure.facts[slot + 1] & bit else TRUE if structure.facts[slot] & bit else HALF

    def assign(self, structure: Structure, name: str, nodes: Sequence[int], value: Formula) -> None:
        slot, bit, facts = self.slots[name], self.bit(nodes), structure.facts
        facts[slot] = facts[slot] | bit if value is TRUE else facts[slot] & ~bit
        facts[slot + 1] = facts[slot + 1] | bit if value is FALSE else facts[slot + 1] & ~bit

    def singles(self, structure: Structure) -> int:
        """The nodes that stand for at most one individual."""
        return self.relations.targets(structure.facts[SINGLE] & self.relations.masks[-1].diagonal)

    def extend(self, structure: Structure) -> Structure:
        """With one more individual, on which every predicate is false."""
        node, facts = self._next_node(structure), structure.facts[:]
        fringe = self.relations.masks[node + 1].pairs ^ self.relations.masks[node].pairs
        for slot in range(1, self.first_nullary, 2):
            facts[slot] |= fringe if slot < self.present else 1 << node
        extended = Structure(node + 1, facts)
        self.assign(extended, EQUAL, (node, node), TRUE)
        self.assign(extended, PRESENT, (node,), TRUE)
        return extended

    def split(self, structure: Structure, node: int) -> Structure:
        """With the individuals of a summary node shared between it and a new last node."""
        twin, facts, stride = self._next_node(structure), structure.facts, self.stride
        row, column = self.relations.whole_row, self.relations.whole_column
        source, target = node * stride, twin * stride
        widened = [pairs | (pairs >> node & column) << twin for pairs in facts[: self.present]]
        copied = [pairs | (pairs >> source & row) << target for pairs in widened]
        copied += [nodes | (nodes >> node & 1) << twin for nodes in facts[self.present : self.first_nullary]]
        copied += facts[self.first_nullary :]
        copied[DISTINCT] |= 1 << source + twin | 1 << target + node
        return Structure(twin + 1, copied)

    def erase(self, structure: Structure, nodes: int) -> None:
        """Records that these nodes stand for no individual. They keep their numbers."""
        masks, facts = self.relations.masks[structure.size], structure.facts
        touched = nodes * masks.column | self.relations.spread(nodes) * masks.nodes
        for slot in range(self.first_nullary):
            facts[slot] |= touched if slot < self.present else nodes
        facts[self.present] &= ~nodes

    def renumber(self, structure: Structure, places: tuple[int, ...], size: int) -> Structure:
        """Moves node `a` to `places[a]`, or drops it for -1. Nodes that meet become a summary."""
        if size == structure.size and places == tuple(range(size)):
            return structure
        move_set, move_relation = self.relations.renumbering(places, size)
        old, present = structure.facts, self.present
        facts = [
            *map(move_relation, old[:present]),
            *map(move_set, old[present : self.first_nullary]),
            *old[self.first_nullary :],
        ]
        if self.has_optional_nodes:
            facts[present] = sum({1 << places[node] for node in members(old[present]) if places[node] >= 0})
        return Structure(size, facts)

    def compact(self, structure: Structure) -> Structure:
        """Without the nodes that stand for no individual."""
        absent = structure.facts[self.present + 1]
        if not absent:
            return structure
        return self.renumber(structure, self.survivors(structure), structure.size - absent.bit_count())

    def survivors(self, structure: Structure) -> tuple[int, ...]:
        """Where `compact` puts each node."""
        kept = members((1 << structure.size) - 1 ^ structure.facts[self.present + 1])
        return tuple([kept.index(node) if node in kept else -1 for node in range(structure.size)])

    def check_size(self, size: int) -> None:
        if size > self.stride:
            raise TooManyNodes(self.stride)

    def _next_node(self, structure: Structure) -> int:
        self.check_size(structure.size + 1)
        return structure.size
