"""Evaluates the clauses of a contract on an abstract state.

To show something of every cell, one cell of each node is singled out, and each pointer that the
clause reads is brought into focus. Coerce then carries the labels over to those few cells.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from itertools import combinations

from heapwright.engines.tvl.heap.interpreter import Interpreter
from heapwright.engines.tvl.heap.memory import Memory
from heapwright.engines.tvl.heap.schema import REACHES, Features, Key, label
from heapwright.engines.tvl.heap.shapes import NULL
from heapwright.engines.tvl.heap.state import KEPT, LENT, SNAPSHOTS, State
from heapwright.engines.tvl.heap.values import Link, Pointer, Value
from heapwright.engines.tvl.relations import members
from heapwright.forms.commands import HEAP
from heapwright.forms.obligation import (
    CELL,
    GLOBAL,
    NUMBER,
    PARAMETER,
    RESULT,
    Claim,
    Compare,
    Entry,
    Hop,
    Obligation,
    Path,
    Reach,
    Shape,
    Universal,
    Within,
)
from heapwright.forms.program import Program
from heapwright.temporal.formulas import Formula, atoms

_RESULT = (KEPT, -1)
_CELL = (SNAPSHOTS, -1)


def directions(shape: Shape) -> tuple[list[int], list[int]]:
    """The offsets of the links that lead away from the root, and of the one that leads back, if any."""
    back = shape.back()
    return [link.offset for link in shape.onward()], [back.offset] if back else []


def features_of(obligation: Obligation, key: Key | None, has_history: bool) -> Features:
    claims = [obligation.requires, *[goal.claim for goal in obligation.goals]]
    shapes = [shape for claim in claims for shape in claim.shapes]
    has_graph = any(shape.kind == "graph" for shape in obligation.requires.shapes)
    at_entry = {link.offset for shape in obligation.requires.shapes for link in shape.links}
    compared = [atom for claim in claims for test in claim.tests() for atom in atoms(test)]
    return Features(
        fields=tuple(sorted({link.offset for shape in shapes for link in shape.links})),
        back=tuple(
            dict.fromkeys((shape.owner.name, field) for shape in shapes for field in directions(shape)[1])
        ),
        key=key,
        is_strict=any(isinstance(atom, Compare) and atom.operator in ("<", ">") for atom in compared),
        history=tuple(sorted(at_entry)) if has_history or has_graph else (),
        has_graph=has_graph,
    )


class Claims:
    """A value of None is one that cannot be read, or of which nothing is known."""

    def __init__(
        self, obligation: Obligation, program: Program, memory: Memory, interpreter: Interpreter
    ) -> None:
        self.obligation = obligation
        self.memory = memory
        self._program = program
        self._interpreter = interpreter
        self._shapes = memory.shapes
        graphs = [shape.roots[0] for shape in obligation.requires.shapes if shape.kind == "graph"]
        old = [path.old_prefix() for path in obligation.paths() if path.base in (PARAMETER, GLOBAL)]
        #: The paths that are read at entry and kept.
        self.snapshots = list(dict.fromkeys([*graphs, *[path for path in old if path.hops]]))
        self._old_paths = {path: number for number, path in enumerate(self.snapshots) if path in old}

    def values(self, state: State, path: Path) -> list[tuple[State, Value]]:
        base, hops = path.old_prefix(), path.hops
        if base.hops and base in self._old_paths:
            value, hops = state.variables.get((SNAPSHOTS, self._old_paths[base])), hops[len(base.hops) :]
        elif path.base == GLOBAL:
            value = self._interpreter.address_of(state, self._program.globals[path.number])
        else:
            places = {PARAMETER: (KEPT, path.number), RESULT: _RESULT, CELL: _CELL}
            value = state.variables.get(places[path.base]) if path.base in places else None
        cases = [(state, path.number if path.base == NUMBER else value)]
        for hop in hops:
            cases = [after for case, pointer in cases for after in self._hop(case, pointer, hop)]
        return cases

    def _hop(self, state: State, pointer: Value, hop: Hop) -> Iterator[tuple[State, Value]]:
        if isinstance(pointer, Pointer):
            cell, offset = state.cells[pointer.node], pointer.offset + hop.offset
            links = self.obligation.requires.shapes[cell.origin].links if cell.origin >= 0 else ()
            if hop.is_old and offset in self._shapes.features.history and offset in [f.offset for f in links]:
                yield from self.memory.follow(state, pointer.node, label("pointed", offset), Link(0))
                return
            is_kept = cell.origin >= 0 and offset in self.memory.watched and offset not in cell.changed
            if not cell.is_dead and 0 <= offset <= cell.size - hop.type.size and (is_kept or not hop.is_old):
                yield from self.memory.read(state, pointer.node, offset, hop.type)
                return
        yield state, None

    def outcomes(self, state: State, test: Formula) -> Iterator[tuple[State, bool | None]]:
        """The cases of a state, with the test's value in each."""
        if test.operator == "atom":
            yield from self._atom(state, test.atom)
        elif test.operator == "!":
            yield from ((s, None if t is None else not t) for s, t in self.outcomes(state, test.operands[0]))
        else:
            decisive = test.operator in ("|", "false")
            cases: list[tuple[State, bool | None]] = [(state, not decisive)]
            for operand in test.operands:
                pending, cases = cases, []
                for case, so_far in pending:
                    for after, truth in self.outcomes(case, operand):
                        if truth is decisive:
                            yield after, decisive
                        else:
                            cases.append((after, None if truth is None else so_far))
            yield from cases

    def _atom(self, state: State, atom: Hashable) -> Iterator[tuple[State, bool | None]]:
        if isinstance(atom, Within):
            for case, element in self.values(state, atom.element):
                for after, surely, possibly in self._extent(case, atom.nodes):
                    if isinstance(element, Pointer) and element.offset == 0:
                        yield (
                            after,
                            bool(surely >> element.node & 1)
                            or (None if possibly >> element.node & 1 else False),
                        )
                    else:
                        yield after, False if element == 0 else None
        elif isinstance(atom, Compare) and isinstance(atom.left, Path) and isinstance(atom.right, Path):
            for case, left in self.values(state, atom.left):
                for after, right in self.values(case, atom.right):
                    is_open = left is None or right is None
                    yield from (
                        [(after, None)] if is_open else self.memory.compare(after, atom.operator, left, right)
                    )
        else:
            yield state, None

    def _roots(self, state: State, paths: tuple[Path, ...]) -> list[tuple[State, list[Value]]]:
        """With the reachability from each in focus."""
        cases: list[tuple[State, list[Value]]] = [(state, [])]
        for path in paths:
            cases = [
                (after, [*values, value])
                for case, values in cases
                for after, value in self.values(case, path)
                if not isinstance(value, Pointer) or self._shapes.focus_reach(after, value.node)
            ]
        return cases

    def _extent(self, state: State, nodes: Entry | Reach) -> Iterator[tuple[State, int, int]]:
        """The nodes whose cells are all in a set, and those of which some may be."""
        shapes = self._shapes
        if isinstance(nodes, Entry):
            inside = shapes.select(state, lambda cell: cell.origin in nodes.shapes)
            yield state, inside, inside
            return
        pointers = [label("points", field) for field in shapes.features.fields]
        for case, values in self._roots(state, nodes.roots):
            roots = sum({1 << value.node for value in values if isinstance(value, Pointer)})
            live = shapes.select(case, lambda cell: cell.storage in (HEAP, LENT))
            is_known = all(value == 0 or isinstance(value, Pointer) for value in values)
            possibly = shapes.possibly_reachable(case, roots, pointers) if is_known else live
            yield case, shapes.surely_reachable(case, roots) & live, possibly & live

    def finish(self, state: State, result: Value) -> list[State]:
        """The cases of a final state. Only the roots for leaks are left in its variables."""
        state.variables[_RESULT] = result
        cases = self._roots(state.copy(), self.obligation.roots)
        for case, values in cases:
            case.variables = {name: value for name, value in case.variables.items() if name[0] > KEPT}
            case.variables.update({(KEPT, n): value for n, value in enumerate([result, *values])})
        return [case for case, _ in cases]

    def holds(self, state: State, claim: Claim) -> bool:
        return (
            not claim.temporal
            and all(truth for fact in claim.facts for _, truth in self.outcomes(state.copy(), fact))
            and all(self._is_same(state.copy(), now, before) for now, before in claim.same_nodes)
            and all(self._holds_of_all(state.copy(), universal) for universal in claim.universals)
            and self._has_shapes(state.copy(), claim.shapes)
        )

    def _is_same(self, state: State, now: Reach, before: Entry) -> bool:
        return all(
            surely == possibly == entry
            for case, surely, possibly in self._extent(state, now)
            for _, entry, _ in self._extent(case, before)
        )

    def _holds_of_all(self, state: State, universal: Universal) -> bool:
        shapes = self._shapes
        for case, _, possibly in self._extent(state, universal.nodes):
            for node in members(possibly):
                cell = case.cells[node]
                if cell.type not in (None, universal.owner) and cell.size != universal.owner.size:
                    continue
                one, individual, woken = shapes.single_out(case, node)
                one.variables[_CELL] = Pointer(individual, 0)
                if shapes.coerce(one, woken) and not all(
                    truth for _, truth in self.outcomes(one, universal.body)
                ):
                    return False
        return True

    def _has_shapes(self, state: State, wanted: tuple[Shape, ...]) -> bool:
        for case, values in self._roots(state, tuple([root for shape in wanted for root in shape.roots])):
            roots, footprints = iter(values), []
            for shape in wanted:
                footprint = self._footprint(case, shape, [next(roots) for _ in shape.roots])
                if footprint is None:
                    return False
                footprints.append(footprint)
            if any(first & second for first, second in combinations(footprints, 2)):
                return False
        return True

    def _footprint(self, state: State, shape: Shape, roots: list[Value]) -> int | None:
        """The nodes that may hold the shape's cells, or None if the shape may not be there."""
        kind = shape.kind
        if kind == "user" or not all(v == 0 or (isinstance(v, Pointer) and v.offset == 0) for v in roots):
            return None
        first, last = [value.node if isinstance(value, Pointer) else NULL for value in (roots[0], roots[-1])]
        if first == last == NULL or (kind == "lseg" and first == last):
            return None if kind in ("cycle", "cell", "valid") else 0
        if first == NULL:
            return None
        end = 1 << last if kind == "lseg" and last != NULL else 0
        links = [label("points", field) for field in directions(shape)[0]]
        nodes = self._shapes.possibly_reachable(state, 1 << first, links, end) if links else 1 << first
        for cell in [state.cells[node] for node in members(nodes)]:
            has_links = all((f.offset, f.type.size, Link(0)) in cell.entries for f in shape.links)
            is_allocated = cell.storage == HEAP or (kind == "valid" and not cell.is_dead)
            if not (is_allocated and cell.size >= shape.owner.size and has_links):
                return None
        return nodes if kind == "graph" or self._is_linked(state, shape, nodes, first, last) else None

    def _is_linked(self, state: State, shape: Shape, nodes: int, first: int, last: int) -> bool:
        """Links that all own make a tree, or a list. Only a segment's last link may be of the other sort."""
        shapes, kind, (forward, back) = self._shapes, shape.kind, directions(shape)
        if kind == "cycle":
            return self._is_ring(state, nodes, first, forward[0])
        end = 1 << last if kind in ("lseg", "dlseg") and last != NULL else 0
        if any(self._stray(state, nodes, field) & ~(end if kind == "lseg" else 0) for field in forward):
            return False
        if kind == "dlseg" and not (end and self._is_null(state, last, forward[0])):
            return False
        if end and nodes & ~end & ~shapes.where_not(state, label("null", forward[0])):
            return False
        return all(
            self._is_null(state, first, field)
            and not nodes & ~(1 << first) & ~shapes.where(state, label("to_owner", field))
            for field in back
        )

    def _is_null(self, state: State, node: int, field: int) -> bool:
        return not self._shapes.possibly(state, label("points", field), node)

    def _stray(self, state: State, nodes: int, field: int) -> int:
        """The possible targets of those pointers in a field that do not own."""
        targets = 0
        for node in members(nodes & ~self._shapes.where(state, label("owning", field))):
            targets |= self._shapes.possibly(state, label("points", field), node)
        return targets

    def _is_ring(self, state: State, nodes: int, first: int, field: int) -> bool:
        """No link is NULL, and those that do not own lead to one cell, which leads down to `first`."""
        shapes, top = self._shapes, self._stray(state, nodes, field)
        others = [other for other in shapes.features.fields if other != field]
        owns_otherwise = any(
            shapes.holds(state, label("owning", other), node) and not self._is_null(state, node, other)
            for node in members(nodes)
            for other in others
        )
        return (
            not nodes & ~shapes.where_not(state, label("null", field))
            and top.bit_count() == 1
            and top & shapes.individuals(state) != 0
            and shapes.holds(state, REACHES, top.bit_length() - 1, first)
            and (top == 1 << first or not owns_otherwise)
        )
