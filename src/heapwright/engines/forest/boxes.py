# compiled: forest
"""The symbols and states of forest automata (Habermehl, Holík, Rogalewicz, Šimáček, Vojnar, CAV 2011).

A heap is cut into trees. Every pointer that is no tree edge leads to a cut-point, and a tree knows
the cut-points that it shares with the rest of the heap as its ports. Port 0 is its top cell. Any
other port is exported if the cell lies inside the tree, and imported if it lies outside.

A symbol is a box: one cell, and the wiring between its pointers, its own ports and the ports of its
subtrees. A cut-point that is no port of a box is hidden in it. All the trees of a state use all of
its ports, and distinct ports are distinct cells.
"""

from __future__ import annotations

from typing import Final, TypeAlias

from heapwright.forms.commands import HEAP, Allocate
from heapwright.forms.expressions import Constant, Register
from heapwright.forms.types import ARRAY, INT, POINTER, Type
from heapwright.semantics.memory import Block

#: Cells, by their block numbers, or by their numbers inside a box.
Names: TypeAlias = tuple[int, ...]

FRAME: Final = "frame"  #: the storage of a cell that holds the registers of a recursive call
SLOT: Final = "slot"  #: the storage of a cell that holds one element of an array of pointers
_MOST_VARIABLES: Final = 4


class Layout:
    """What a block is, apart from its content. Blocks of one `kind` have the same type."""

    def __init__(self, kind: int, type: Type | None, size: object, block: Block) -> None:
        self.kind = kind
        self.type = type
        self.size = size
        self.storage = block.storage
        self.fill = block.fill
        self.origin = block.origin
        scalar = type.target if type is not None and type.kind == ARRAY else type
        #: A pointer or a few that live in memory. Like registers, they make cut-points of their targets.
        self.is_variable = (
            block.storage != HEAP
            and type is not None
            and scalar is not None
            and scalar.kind == POINTER
            and type.size <= _MOST_VARIABLES * scalar.size
        )


class Cell:
    """A block without the targets of its pointers. A link is a key and the offset into its target."""

    def __init__(
        self, layout: Layout, constants: tuple[tuple[int, object], ...], links: tuple[tuple[int, int], ...]
    ) -> None:
        self.layout = layout
        self.constants = constants
        self.links = links
        self.selectors: list[int] = []  #: for each link, the bit of its field
        self.face = 0  #: the role of a port that exports it
        self.pattern = 0  #: a bit for its data


class Box:
    """Names from 0 to `ports - 1` are its ports, and the rest up to `size - 1` are hidden."""

    def __init__(self, cell: Cell, targets: Names, wirings: tuple[Names, ...], ports: int, size: int) -> None:
        self.cell = cell
        self.targets = targets  #: of the cell's links
        self.wirings = wirings  #: for each subtree, the names at its ports
        self.ports = ports
        self.size = size


class Signature:
    """What all the trees of a state agree on. The abstraction collapses the states that share one.

    The role of an imported port is the set of selectors that point to it, and that of an exported
    port is negative. `views` has the tops of the trees at each height, and `patterns` their data.
    """

    def __init__(self, top: Layout, roles: tuple[int, ...], views: tuple[int, ...], patterns: int) -> None:
        self.kind = top.kind
        self.top = top  #: only its type and storage are the same in all the trees
        self.roles = roles
        self.views = views
        self.patterns = patterns


class Language:
    """A state of a tree automaton, with the transitions into it. It has at least one tree."""

    def __init__(self, signature: Signature) -> None:
        self.signature = signature
        self.transitions: list[Transition] = []


class Rule:
    """A transition between signatures."""

    def __init__(self, box: Box, children: tuple[Signature, ...], target: Signature) -> None:
        self.box = box
        self.children = children
        self.target = target


class Transition:
    def __init__(self, rule: Rule, children: tuple[Language, ...]) -> None:
        self.rule = rule
        self.children = children

    def subtrees(self) -> list[Component]:
        wirings = self.rule.box.wirings
        return [Component(child, wirings[index]) for index, child in enumerate(self.children)]


class Component:
    """Some tree of a language, with these cells at its ports."""

    def __init__(self, language: Language, names: Names) -> None:
        self.language = language
        self.names = names
        self.roles = language.signature.roles

    def renamed(self, names: list[int]) -> Component:
        return Component(self.language, tuple([names[name] for name in self.names]))

    def exports(self) -> list[int]:
        return [name for port, name in enumerate(self.names) if self.roles[port] < 0]

    def role_of(self, name: int) -> int:
        return self.roles[self.names.index(name)] if name in self.names else 0


def synthetic_origin(type: Type, storage: str) -> Allocate:
    """Gives a type to blocks for which no command of the program tells it."""
    return Allocate(Register(0, "", type), Constant(type.size, INT), storage, type)


def states_from(finals: list[Language]) -> list[Language]:
    """These states, and then all below them."""
    order, seen = finals.copy(), set(finals)
    for state in order:
        for transition in state.transitions:
            for child in transition.children:
                if child not in seen:
                    seen.add(child)
                    order.append(child)
    return order
