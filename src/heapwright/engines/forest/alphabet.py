# compiled: forest
"""Learns boxes as heaps are folded (after Holík, Lengál, Rogalewicz, Šimáček, Vojnar, CAV 2013).

Each cell, box, signature and rule exists once. Names inside a box are canonical, so the same tree
with the same exported cells is always spelt with the same boxes.
"""

from __future__ import annotations

from collections.abc import Hashable

from heapwright.engines.forest.boxes import (
    SLOT,
    Box,
    Cell,
    Component,
    Language,
    Layout,
    Names,
    Rule,
    Signature,
    Transition,
)
from heapwright.engines.forest.ghosts import old_key
from heapwright.engines.forest.precision import Precision
from heapwright.engines.forest.selectors import Selectors
from heapwright.engines.forest.stops import TooManyCutPoints
from heapwright.forms.types import Type
from heapwright.semantics.memory import Block, key_offset


class Alphabet:
    def __init__(self, precision: Precision, selectors: Selectors) -> None:
        self.precision = precision
        self.selectors = selectors
        self._layouts: dict[Hashable, Layout] = {}
        self._cells: dict[Hashable, Cell] = {}
        self._boxes: dict[Hashable, Box] = {}
        self._signatures: dict[Hashable, Signature] = {}
        self._rules: dict[Hashable, Rule] = {}
        self._singletons: dict[Hashable, Language] = {}
        self._views: dict[Hashable, int] = {}
        self._patterns: dict[Hashable, int] = {}

    def layout(self, type: Type | None, size: object, block: Block) -> Layout:
        """Blocks of no known type are told apart by their sizes."""
        variable = None if block.origin is None else block.origin.target
        key = (type, size, block.storage, block.fill, variable is not None and variable.is_constant)
        layout = self._layouts.get(key)
        if layout is None:
            layout = self._layouts[key] = Layout(self.selectors.kind(type or size), type, size, block)
        return layout

    def cell(self, layout: Layout, constants: list[tuple[int, object]], links: list[tuple[int, int]]) -> Cell:
        """Both lists are sorted by key."""
        key = (layout, tuple(constants), tuple(links))
        cell = self._cells.get(key)
        if cell is None:
            cell = self._cells[key] = Cell(layout, key[1], key[2])
            cell.selectors = [self.selectors.bit(layout, link[0]) for link in links]
            data = (layout.kind, tuple([item for item in constants if not self.selectors.is_null(item)]))
            view = (
                cell
                if self.precision.height
                else (layout.storage, data if self.precision.data else layout.kind)
            )
            cell.face = -1 - self._view(layout.kind if layout.storage == SLOT else view)
            if self.precision.patterns and layout.storage != SLOT:
                cell.pattern = 1 << self._patterns.setdefault(data, len(self._patterns))
        return cell

    def fold(
        self, cell: Cell, top: int, targets: Names, subtrees: list[Component], shared: set[int]
    ) -> tuple[Transition, Names]:
        """Makes a box of a cell and its subtrees, and gives the cells at its ports.

        It hides each cell of its own that is not `shared` with the rest of the heap.
        """
        if len(subtrees) > 1:
            subtrees = [tree for name in dict.fromkeys(targets) for tree in subtrees if tree.names[0] == name]
        roles = _roles(cell, top, targets, subtrees)
        ports = [top]
        for name, role in roles.items():
            if name != top and (role > 0 or name in shared):
                place = len(ports)
                while place > 1 and roles[ports[place - 1]] > role and not self.precision.data:
                    place -= 1
                ports.insert(place, name)
        if len(ports) > self.selectors.most_ports:
            raise TooManyCutPoints
        numbers = {name: number for number, name in enumerate(ports)}
        for name in roles:
            if name not in numbers:
                numbers[name] = len(numbers)
        inside = tuple([numbers[name] for name in targets])
        wirings = tuple([tuple([numbers[name] for name in tree.names]) for tree in subtrees])
        key = (cell, inside, wirings, len(ports))
        box = self._boxes.get(key)
        if box is None:
            box = self._boxes[key] = Box(cell, inside, wirings, len(ports), len(numbers))
        below = tuple([tree.language.signature for tree in subtrees])
        rule = self._rules.get((box, below))
        if rule is None:
            signature = self._signature(box, tuple([roles[name] for name in ports]), below)
            rule = self._rules[box, below] = Rule(box, below, signature)
        return Transition(rule, tuple([tree.language for tree in subtrees])), tuple(ports)

    def singleton(self, transition: Transition) -> Language:
        """The state that has just this transition."""
        key = (transition.rule, transition.children)
        language = self._singletons.get(key)
        if language is None:
            language = self._singletons[key] = Language(transition.rule.target)
            language.transitions.append(transition)
        return language

    def _signature(self, box: Box, roles: tuple[int, ...], children: tuple[Signature, ...]) -> Signature:
        views = [
            self._view((box, tuple([child.views[level - 1] for child in children])) if level else box.cell)
            for level in range(self.precision.height)
        ]
        if box.cell.layout.storage == SLOT:
            views, children = [box.cell.face] * len(views), ()
        patterns = box.cell.pattern
        for child in children:
            patterns |= child.patterns
        key = (roles, tuple(views), patterns, _history(box) if self.precision.data else 0)
        if key not in self._signatures:
            self._signatures[key] = Signature(box.cell.layout, roles, key[1], patterns)
        return self._signatures[key]

    def _view(self, top: Hashable) -> int:
        return self._views.setdefault(top, len(self._views))


def _history(box: Box) -> int:
    """0 if the cell had no links at entry, 1 if it still has those, and 2 if it does not."""
    targets = {link[0]: box.targets[index] for index, link in enumerate(box.cell.links)}
    now = {key_offset(key): target for key, target in targets.items() if key >= 0}
    old = {key: target for key, target in targets.items() if key < 0}
    kept = [offset for offset, target in now.items() if old.get(old_key(offset)) == target]
    return 0 if not old else 1 if len(kept) == len(old) else 2


def _roles(cell: Cell, top: int, targets: Names, subtrees: list[Component]) -> dict[int, int]:
    """The role that each cell would have as a port, in the order in which a walk of the tree meets them.

    The walk meets a cell of the tree where it lies, and any other where it is first pointed to.
    """
    roles = {top: cell.face}
    following = 0
    for index, target in enumerate(targets):
        if following < len(subtrees) and subtrees[following].names[0] == target:
            tree = subtrees[following]
            following += 1
            for port, name in enumerate(tree.names):
                _meet(roles, name, tree.roles[port])
        else:
            _meet(roles, target, cell.selectors[index])
    return roles


def _meet(roles: dict[int, int], name: int, role: int) -> None:
    known = roles.get(name, 0)
    if role < 0 and known:
        del roles[name]
    if known >= 0:
        roles[name] = role if role < 0 else role | known
