"""The pointers between cells: focus, update and coerce on a state's structure.

Any node that no variable points to may stand for no cell at all. So focus never needs a case for
"the rest of the summary is empty", and structures with different summaries can be joined.
Each method takes a coerced state, which it may change, and gives coerced ones.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from heapwright.budget import Budget
from heapwright.engines.tvl.heap.schema import AT_MOST, REACHES, ROOT, START, Schema, label
from heapwright.engines.tvl.heap.state import Cell, State
from heapwright.engines.tvl.relations import members
from heapwright.engines.tvl.structure import DISTINCT, SINGLE
from heapwright.forms.commands import HEAP
from heapwright.forms.kleene import FALSE, HALF, TRUE

NULL = -1


class Shapes:
    def __init__(self, schema: Schema, budget: Budget) -> None:
        self.schema = schema
        self.features = schema.features
        self.vocabulary = schema.vocabulary
        self._coercer = schema.coercer
        self._relations = schema.vocabulary.relations
        self._slots = schema.vocabulary.slots
        self._present = schema.vocabulary.present
        self.budget = budget

    def holds(self, state: State, name: str, *nodes: int) -> bool:
        return state.structure.facts[self._slots[name]] & self.vocabulary.bit(nodes) != 0

    def where(self, state: State, name: str) -> int:
        return state.structure.facts[self._slots[name]]

    def where_not(self, state: State, name: str) -> int:
        return state.structure.facts[self._slots[name] + 1]

    def select(self, state: State, test: Callable[[Cell], bool]) -> int:
        return sum([1 << node for node, cell in enumerate(state.cells) if test(cell)]) & self.existing(state)

    def existing(self, state: State) -> int:
        """The nodes that may stand for a cell."""
        return (1 << state.structure.size) - 1 ^ state.structure.facts[self._present + 1]

    def surely(self, state: State, name: str, node: int) -> int:
        return self._relations.row(self.where(state, name), node) & self.existing(state)

    def possibly(self, state: State, name: str, node: int) -> int:
        return ~self._relations.row(state.structure.facts[self._slots[name] + 1], node) & self.existing(state)

    def coerce(self, state: State, woken: int) -> bool:
        self.budget.spend(4)
        return self._coercer.coerce(state.structure, woken)

    def assume(self, state: State, name: str, nodes: tuple[int, ...], truth: bool) -> bool:
        """False if the state cannot have this value."""
        slot, bit, facts = self._slots[name] + (not truth), self.vocabulary.bit(nodes), state.structure.facts
        if facts[slot] & bit or facts[slot ^ 1] & bit:
            return not facts[slot ^ 1] & bit
        facts[slot] |= bit
        return self.coerce(state, self._coercer.on_gain[slot])

    def add_node(self, state: State, cell: Cell) -> int:
        """A new individual. No rule is woken: nothing points to it, and it points nowhere."""
        vocabulary, node = self.vocabulary, state.structure.size
        structure = state.structure = vocabulary.extend(state.structure)
        state.cells.append(cell)
        vocabulary.assign(structure, REACHES, (node, node), TRUE)
        for name in self.schema.labels:
            vocabulary.assign(structure, name, (node,), TRUE)
        for field in self.features.fields:
            vocabulary.assign(
                structure, label("owning", field), (node,), TRUE if self.may_own(cell, field) else FALSE
            )
        if self.features.key:
            for other in range(node):
                vocabulary.assign(structure, AT_MOST, (node, other), HALF)
                vocabulary.assign(structure, AT_MOST, (other, node), HALF)
            vocabulary.assign(structure, AT_MOST, (node, node), TRUE)
        return node

    def may_own(self, cell: Cell, field: int) -> bool:
        return field not in cell.resting and (cell.type_name, field) not in self.features.back

    def single_out(self, state: State, node: int) -> tuple[State, int, int]:
        """A copy in which one cell of a node is a node of its own; that node; and the rules to check."""
        vocabulary, gain, woken = self.vocabulary, self._coercer.on_gain, 0
        if state.structure.facts[SINGLE] & vocabulary.bit((node, node)):
            case = state.copy()
        else:
            case = state.copy(vocabulary.split(state.structure, node))
            case.cells.append(case.cells[node])
            case.structure.facts[self._present] &= ~(1 << node)
            node, woken = state.structure.size, gain[DISTINCT] | gain[SINGLE] | gain[self._present]
            case.structure.facts[SINGLE] |= vocabulary.bit((node, node))
        facts = case.structure.facts
        if not facts[self._present] >> node & 1:
            facts[self._present] |= 1 << node
            woken |= gain[self._present]
            if excluded := self._relations.row(facts[SINGLE], node) & self.existing(case) & ~(1 << node):
                vocabulary.erase(case.structure, excluded)
                woken = self._coercer.everything
        return case, node, woken

    def focus(self, state: State, name: str, holder: int) -> Iterator[tuple[State, int]]:
        """The cases for the target of a functional predicate: a node that is one cell, or `NULL`."""
        slot, candidates = self._slots[name], self.possibly(state, name, holder)
        known = self.surely(state, name, holder) & state.structure.facts[self._present]
        if known or not candidates:
            yield state, known.bit_length() - 1
            return
        for candidate in members(candidates):
            case, target, woken = self.single_out(state, candidate)
            case.structure.facts[slot] |= self.vocabulary.bit((holder, target))
            if self.coerce(case, woken | self._coercer.on_gain[slot]):
                yield case, target
        woken = self._coercer.on_gain[slot + 1]
        if vanished := self.surely(state, name, holder):
            self.vocabulary.erase(state.structure, vanished)
            woken = self._coercer.everything
        state.structure.facts[slot + 1] |= candidates << holder * self.vocabulary.stride
        if self.coerce(state, woken):
            yield state, NULL

    def focus_reach(self, state: State, source: int) -> bool:
        """Parts each summary into the cells that a node reaches and the rest. False if there is no state."""
        vocabulary, slot = self.vocabulary, self._slots[REACHES]
        undecided = self.possibly(state, REACHES, source) & ~self.surely(state, REACHES, source)
        undecided &= ~(vocabulary.singles(state.structure) & state.structure.facts[self._present])
        if not undecided:
            return True
        for node in members(undecided):
            twin = state.structure.size
            state.structure = vocabulary.split(state.structure, node)
            state.cells.append(state.cells[node])
            facts = state.structure.facts
            facts[self._present] &= ~(1 << node | 1 << twin)
            facts[slot] |= vocabulary.bit((source, node))
            facts[slot + 1] |= vocabulary.bit((source, twin))
        gain = self._coercer.on_gain
        return self.coerce(state, gain[slot] | gain[slot + 1] | gain[DISTINCT])

    def update(self, state: State, action: str, field: int, holder: int, target: int = 0) -> int:
        """Returns the rules to check."""
        absent = state.structure.facts[self._present + 1]
        state.structure, woken = self.schema.action(action, field).apply(state.structure, holder, target)
        if absent:
            self.vocabulary.erase(state.structure, absent)
        return woken

    def redirect(self, state: State, holder: int, field: int, target: int) -> Iterator[State]:
        """Makes a field point to a node, or be `NULL`."""
        points, owning = label("points", field), label("owning", field)
        if target != NULL and self.holds(state, points, holder, target) and not self.features.has_graph:
            yield state
            return
        # Only an owning pointer has to be in focus to be removed.
        cases = self.focus(state, points, holder) if self.holds(state, owning, holder) else [(state, NULL)]
        for case, child in cases:
            woken = 0
            if child != NULL:
                if not self.focus_reach(case, child):
                    continue
                woken = self.update(case, "disown", field, holder, child)
            if self.possibly(case, points, holder):
                woken |= self.update(case, "clear", field, holder)
            is_owning = target == NULL and self.may_own(case.cells[holder], field)
            self.vocabulary.assign(case.structure, owning, (holder,), TRUE if is_owning else FALSE)
            woken |= self._coercer.on_gain[self._slots[owning] + (not is_owning)]
            if target != NULL:
                woken |= self.update(case, "point", field, holder, target)
                woken |= self._adopt(case, holder, field, target)
            if self.coerce(case, woken) and (child == NULL or self.find_owner(case, child)):
                yield case

    def _adopt(self, state: State, holder: int, field: int, target: int) -> int:
        """Lets a pointer own its target, if the forest stays a forest."""
        if (
            self.holds(state, ROOT, target)
            and state.cells[target].storage == HEAP
            and self.may_own(state.cells[holder], field)
            and (state.cells[holder].type_name, state.cells[target].type_name) not in self.features.inner
            and not self.possibly(state, REACHES, target) >> holder & 1
        ):
            return self.update(state, "adopt", field, holder, target)
        return 0

    def find_owner(self, state: State, orphan: int) -> bool:
        """Gives a root to some cell that surely points to it. False if there is no state."""
        individuals = self.individuals(state)
        for field in self.features.fields:
            inverse = self._relations.transpose(self.where(state, label("points", field)))
            for holder in members(self._relations.row(inverse, orphan) & individuals):
                if woken := self._adopt(state, holder, field, orphan):
                    return self.coerce(state, woken)
        return True

    def find_owners(self, state: State) -> bool:
        roots = members(self.where(state, ROOT) & self.individuals(state))
        return all(self.find_owner(state, root) for root in roots if state.cells[root].storage == HEAP)

    def compact(self, state: State) -> None:
        """Drops the nodes that stand for no cell."""
        if state.structure.facts[self._present + 1]:
            places = self.vocabulary.survivors(state.structure)
            state.move_nodes(places, self.vocabulary.compact(state.structure))

    def individuals(self, state: State) -> int:
        return self.vocabulary.singles(state.structure) & state.structure.facts[self._present]

    def possibly_reachable(self, state: State, nodes: int, names: list[str], avoiding: int = 0) -> int:
        """The nodes, and all to which a path along these predicates may lead."""
        pending = list(members(nodes))
        for node in pending:
            found = state.cells[node].targets()
            for name in names:
                found |= self.possibly(state, name, node)
            pending += members(found & ~nodes & ~avoiding)
            nodes |= found & ~avoiding
        return nodes

    def surely_reachable(self, state: State, nodes: int) -> int:
        """The nodes, and those whose every cell they reach through pointers."""
        names = [REACHES, *[label("points", field) for field in self.features.fields]]
        present, pending = state.structure.facts[self._present], list(members(nodes))
        for node in pending:
            if present >> node & 1:
                found = (
                    state.cells[node].targets() | self._climb(state, node) | self._intact_graph(state, node)
                )
                for name in names:
                    found |= self.surely(state, name, node)
                pending += members(found & ~nodes)
                nodes |= found
        return nodes

    def _intact_graph(self, state: State, node: int) -> int:
        """The cells of the graph that this node reached at entry, if they have all their links of then."""
        if not self.holds(state, START, node):
            return 0
        origin = state.cells[node].origin
        nodes = self.select(state, lambda cell: cell.origin == origin)
        is_intact = all(
            not nodes & ~self.where(state, label("was_child", f, f)) for f in self.features.history
        )
        return nodes if is_intact else 0

    def _climb(self, state: State, node: int) -> int:
        """The node's ancestors in the forest, if every cell on the way points back to its owner."""
        if not self.features.back:
            return 0
        slot, relations, facts = self._slots[REACHES], self._relations, state.structure.facts
        stuck = ~relations.row(relations.transpose(facts[slot + 1]), node) & self.existing(state)
        for _, field in self.features.back:
            stuck &= ~self.where(state, label("to_owner", field))
        return 0 if stuck else relations.row(relations.transpose(facts[slot]), node) & self.existing(state)
