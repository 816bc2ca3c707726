"""The graphs of a generated grammar as a domain.

A step applies the grammar's recipe `step`, which also folds. A state is in canonical form, so it includes
just the states that are isomorphic to it, and none is ever widened: the folding alone keeps them finite.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Final

from heapwright.analysis.inductive import NotInductive
from heapwright.analysis.stops import Unbounded
from heapwright.engines.graph.control import Control, State
from heapwright.engines.graph.heaps.machine import Machine
from heapwright.engines.graph.systems import System
from heapwright.graphs.graph import Graph, labelled, nodes, target_of

_LARGEST_GRAPH: Final = 200
_MOST_UNFOLDED: Final = 18  #: cells and summaries at the head of a loop


class Graphs:
    def __init__(self, machine: Machine, system: System) -> None:
        self.machine = machine
        self.system = system
        #: In the separate pass, the number of abstraction rules. An invariant holds for one grammar only.
        self.final_rules: int | None = None
        self._control = Control(system)

    def starts(self) -> list[State]:
        return [self._control.normal(State(self._control.places.start, self.system.start(), ()))]

    def post(self, state: State) -> Iterator[State]:
        moves = self._control.moves(state).found
        if self.final_rules not in (None, self.machine.summaries.count()):
            raise NotInductive
        for move in moves:
            for fault in self.marks(move.target.graph, "fault"):
                raise self.machine.faults[fault]
            yield self._control.normal(move.target)

    def key(self, state: State) -> Hashable:
        return state.key()

    def rank(self, state: State) -> tuple[int, ...]:
        return ()

    def includes(self, big: State, small: State) -> bool:
        return big.key() == small.key()

    def widen(self, old: State | None, new: State) -> State:
        if old is None:
            self._check_size(new.graph)
        return old or new

    def marks(self, graph: Graph, attribute: str) -> list[int]:
        """The values of an integer attribute."""
        return [int(str(self.system.symbols.datum(value))) for value in self._ends(graph, attribute)]

    def _ends(self, graph: Graph, label: str) -> list[int]:
        return [target_of(each) for each in labelled(graph, self.system.symbols.label(label))]

    def _check_size(self, graph: Graph) -> None:
        size = len(nodes(graph))
        if size > _MOST_UNFOLDED and self.machine.library.precision.folds:
            is_folded = any(point in self.machine.heads for point in self.marks(graph, "at"))
            cells = len(self._ends(graph, "heap")) + len(self._ends(graph, "Summary"))
            if is_folded and cells > _MOST_UNFOLDED:
                raise Unbounded("the heap grows, in a shape that is made of neither lists nor trees")
        if size > _LARGEST_GRAPH:
            raise Unbounded(f"the heap and the stack grow beyond the limit of {_LARGEST_GRAPH} nodes")
