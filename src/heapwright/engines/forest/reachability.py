# compiled: forest
"""Which pieces of a heap its roots reach. Ghost pointers reach nothing.

The top of a tree reaches all of it, and all that it imports. An exported cell may reach the top too,
through pointers such as `prev` and `parent`.
"""

from __future__ import annotations

from heapwright.automata.bits import members
from heapwright.engines.forest.boxes import Language, Transition, states_from
from heapwright.engines.forest.pieces import Piece
from heapwright.engines.forest.selectors import Selectors


class Reachability:
    def __init__(self, selectors: Selectors) -> None:
        self._selectors = selectors
        #: For each exported port, the ports that it reaches in every tree of the language.
        self._certain: dict[Language, list[int]] = {}

    def mark(self, owners: dict[int, Piece], roots: list[int], surely: bool) -> None:
        """Marks each piece that the roots reach: `surely` all of it, or else perhaps a part."""
        waiting = roots.copy()
        inside: set[int] = set()
        while waiting:
            name = waiting.pop()
            piece = owners.get(name)
            if piece is None or piece.is_reached or name in inside:
                continue
            tree = piece.tree
            if name == piece.top or tree is None or not surely:
                piece.is_reached = True
                waiting += [target for target, used in piece.uses.items() if used & self._selectors.real]
            else:
                inside.add(name)
                reached = self._relation(tree.language)[tree.names.index(name)]
                waiting += [tree.names[port] for port in members(reached)]

    def _relation(self, language: Language) -> list[int]:
        """A greatest fixpoint, which is right because trees are finite."""
        if language not in self._certain:
            fresh = [state for state in states_from([language]) if state not in self._certain]
            for state in fresh:
                roles = state.signature.roles
                self._certain[state] = [(1 << len(roles)) - 1 if role < 0 else 0 for role in roles]
            changed = True
            while changed:
                changed = False
                for current in reversed(fresh):
                    for transition in current.transitions:
                        changed = self._narrow(self._certain[current], transition) or changed
        return self._certain[language]

    def _narrow(self, relation: list[int], transition: Transition) -> bool:
        box = transition.rule.box
        edges: list[list[int]] = [[] for _ in range(box.size)]
        edges[0] = [
            name for n, name in enumerate(box.targets) if box.cell.selectors[n] & self._selectors.real
        ]
        for tree in transition.subtrees():
            for port, reached in enumerate(self._certain[tree.language]):
                edges[tree.names[port]] += [tree.names[other] for other in members(reached)]
        changed = False
        for port in range(box.ports):
            seen, waiting = 0, [port] if relation[port] else []
            while waiting:
                name = waiting.pop()
                if not seen >> name & 1:
                    seen |= 1 << name
                    waiting += edges[name]
            if relation[port] & ~seen:
                relation[port] &= seen
                changed = True
        return changed
