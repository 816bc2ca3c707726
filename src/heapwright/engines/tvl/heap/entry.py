"""The states in which a function under contract starts: one for each way that its shapes can begin."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from heapwright.analysis.stops import NotModelled
from heapwright.contracts.patterns import allowed_outcomes, is_alike, required_tests
from heapwright.engines.tvl.heap.claims import Claims, directions
from heapwright.engines.tvl.heap.schema import AT_MOST, ENTRY, OWNS, REACHES, ROOT, START, label
from heapwright.engines.tvl.heap.state import KEPT, LENT, SNAPSHOTS, Cell, State
from heapwright.engines.tvl.heap.values import (
    ANY,
    Link,
    Number,
    Pointer,
    Value,
    any_of,
    assume,
    convert,
)
from heapwright.forms.commands import HEAP
from heapwright.forms.kleene import EQUAL, FALSE, HALF, PRESENT, TRUE
from heapwright.forms.obligation import (
    CELL,
    GLOBAL,
    NUMBER,
    Compare,
    Path,
    Shape,
    flattened,
)

_HAS_LAST = ("cycle", "lseg", "dlseg")
#: From the outcomes of comparing a key with the next, to the labels of the link between them.
_ORDER_LABELS = {
    "<": ("ascends", "strictly_ascends"),
    "<=": ("ascends",),
    "=": ("ascends", "descends"),
    "=>": ("descends",),
    ">": ("descends", "strictly_descends"),
}


class Entrance:
    def __init__(self, claims: Claims) -> None:
        self._claims = claims
        self._memory = claims.memory
        self._shapes = claims.memory.shapes
        self._requires = claims.obligation.requires

    def states(self, start: State) -> Iterator[State]:
        for parameter in start.flow.function.parameters:
            start.variables[KEPT, parameter.index] = self._memory.name(any_of(parameter.type))
        states = [start]
        # A segment's end belongs to a later shape, so it is built after that.
        numbered = list(enumerate(self._requires.shapes))
        segments = [(n, shape) for n, shape in reversed(numbered) if shape.kind == "lseg"]
        for origin, shape in [pair for pair in numbered if pair not in segments] + segments:
            states = [after for state in states for after in self._with_shape(state, origin, shape)]
        for fact in self._requires.facts:
            states = [
                s for state in states for s, truth in self._claims.outcomes(state, fact) if truth is not False
            ]
        for state in states:
            self._remember_pointers(state)
            if self._shapes.coerce(state, self._shapes.schema.coercer.everything):
                yield from self._with_snapshots(state)

    def _with_snapshots(self, state: State) -> Iterator[State]:
        states = [state]
        for number, path in enumerate(self._claims.snapshots):
            now = path.dated(is_old=False)
            cases = [case for before in states for case in self._claims.values(before, now)]
            for case, value in cases:
                case.variables[SNAPSHOTS, number] = value
            states = [case for case, _ in cases]
        kept = self._claims.obligation.kept()
        for case in states:
            for parameter in case.flow.function.parameters:
                case.variables[0, parameter.index] = case.variables[KEPT, parameter.index]
                if parameter.index not in kept:
                    del case.variables[KEPT, parameter.index]
            yield case

    def _with_shape(self, state: State, origin: int, shape: Shape) -> Iterator[State]:
        kind = shape.kind
        if kind == "user":
            raise NotModelled(f"the shape `{shape.predicate}` has no built-in predicates")
        end: Value = 0
        if kind == "lseg":
            ((state, end),) = self._claims.values(state, shape.roots[1])
            if not isinstance(end, (Pointer, int)):
                raise NotModelled("the end of a segment must be NULL or the root of another shape")
        if kind not in ("cycle", "cell", "valid"):
            yield from self._rooted(state.copy(), shape, end, end)
        for length in (1,) if not shape.links else (1, 3) if kind in _HAS_LAST else (2,):
            case = state.copy()
            nodes = [self._shapes.add_node(case, self._cell(origin, shape)) for _ in range(length)]
            if length > 1:
                self._link(case, shape, nodes)
            self._order(case, origin, nodes)
            if not self._shapes.coerce(case, self._shapes.schema.coercer.everything):
                continue
            first, last, cases = Pointer(nodes[0], 0), Pointer(nodes[-1], 0), iter([case])
            if kind in _HAS_LAST:
                link, target = shape.links[0], first if kind == "cycle" else end
                cases = self._memory.write(case, last.node, link.offset, link.type.size, target, True)
            yield from (after for before in cases for after in self._rooted(before, shape, first, last))

    def _cell(self, origin: int, shape: Shape) -> Cell:
        size, is_lent = shape.owner.size, shape.kind == "valid" and not self._shapes.features.frees_lent
        cell = Cell(LENT if is_lent else HEAP, size, ((0, size, ANY),), shape.owner, origin=origin)
        for field in shape.owner.scalars():
            cell = cell.written(field.offset, field.type.size, any_of(field.type))
        bodies = [universal.body for universal in self._claims.obligation.universals_on(origin)]
        for test in [part for body in bodies for part in flattened(body, "&")]:
            if isinstance(atom := test.atom, Compare) and (bound := _bound_on_field(atom)):
                (hop,), number = bound[0].hops, bound[1]
                old = cell.within(hop.offset, hop.type.size)[0][2]
                old = old if isinstance(old, Link) else convert(old, hop.type, self._memory.pointer_size)
                if isinstance(old, Number) and (new := assume(atom.operator, old, number)) is not None:
                    cell = cell.written(hop.offset, hop.type.size, new)
        for link in shape.links:
            cell = cell.written(link.offset, link.type.size, Link(0))
        return cell._replace(
            resting=tuple(sorted(f.offset for f in shape.links)) if shape.kind == "graph" else ()
        )

    def _link(self, state: State, shape: Shape, nodes: list[int]) -> None:
        """Links a first cell, a summary of any number more, and perhaps a last cell."""
        vocabulary, structure, rest = self._shapes.vocabulary, state.structure, nodes[1]
        forward, back = directions(shape)
        is_graph = shape.kind == "graph"

        def give(name: str, value: object, *places: list[int]) -> None:
            for place in product(*places):
                vocabulary.assign(
                    structure, name, place, TRUE if value is True else FALSE if value is False else HALF
                )

        for name in self._shapes.schema.labels:
            give(name, None, nodes)
        for name in (EQUAL, REACHES, *([AT_MOST] if self._shapes.features.key else [])):
            give(name, None, [rest], [rest])
        give(PRESENT, None, [rest])
        for field in forward:
            give(label("points", field), None, nodes[:2], nodes if is_graph else nodes[1:])
            give(label("null", field), False, nodes[:2] if nodes[2:] else [])
        if is_graph:
            give(ROOT, True, nodes)
            give(START, True, nodes[:1])
            return
        give(OWNS, None, nodes[:2], nodes[1:])
        give(REACHES, True, nodes[:1], nodes[1:])
        give(REACHES, True, [rest], nodes[2:])
        give(ROOT, True, nodes[:1])
        give(ROOT, False, nodes[1:])
        for field in back:
            give(label("points", field), None, nodes[1:], nodes[:2])
            give(label("null", field), False, nodes[1:])
            give(label("to_owner", field), True, nodes)
            give(label("only_to_owner", field), True, nodes)

    def _order(self, state: State, origin: int, nodes: list[int]) -> None:
        """Takes in `a->next == NULL || a->key <= a->next->key`, and its like, from the precondition."""
        key, shape = self._shapes.features.key, self._requires.shapes[origin]
        fields = [field for field in shape.owner.scalars() if key and field.offset == key.offset]
        if key is None or shape.kind in _HAS_LAST or not all(is_alike(f.type, key.type) for f in fields):
            return
        tests = required_tests(self._claims.obligation, origin)
        for link in shape.links:
            kinds = _ORDER_LABELS.get(allowed_outcomes(tests, link.offset, key.offset), ())
            for name, node in product([label(kind, link.offset) for kind in kinds], nodes):
                if name in self._shapes.schema.labels:
                    self._shapes.vocabulary.assign(state.structure, name, (node,), TRUE)

    def _rooted(self, state: State, shape: Shape, first: Value, last: Value) -> Iterator[State]:
        for case in self._bind(state, shape.roots[0], first):
            yield from self._bind(case, shape.roots[1], last) if shape.kind == "dlseg" else [case]

    def _bind(self, state: State, root: Path, value: Value) -> Iterator[State]:
        """Makes a root, which is still any number, point to its shape."""
        ((state, old),) = self._claims.values(state, root)
        if not isinstance(old, Number) or (root.base, bool(root.hops)) == (GLOBAL, False):
            raise NotModelled("two shapes of the precondition have one root, or a root is in no cell")
        if not root.hops:
            state.variables[KEPT, root.number] = value
            yield state
            return
        ((state, holder),) = self._claims.values(state, root.holder())
        assert isinstance(holder, Pointer)
        hop = root.hops[-1]
        yield from self._memory.write(
            state, holder.node, holder.offset + hop.offset, hop.type.size, value, True
        )

    def _remember_pointers(self, state: State) -> None:
        vocabulary, facts, history = (
            self._shapes.vocabulary,
            state.structure.facts,
            self._shapes.features.history,
        )
        state.cells = [cell._replace(changed=()) for cell in state.cells]
        for field, old in product(history, repeat=2):
            for kind in ("was_child", "was_parent"):
                slot = vocabulary.slots[label(kind, field, old)]
                facts[slot : slot + 2] = 0, 0
        for origin, shape in enumerate(self._requires.shapes):
            for node, cell in enumerate(state.cells):
                if shape.kind == "graph" and cell.origin == origin:
                    vocabulary.assign(state.structure, ENTRY, (node,), TRUE)
        for field in history:
            now, then = vocabulary.slots[label("points", field)], vocabulary.slots[label("pointed", field)]
            facts[then : then + 2] = facts[now : now + 2]
            facts[vocabulary.slots[label("was_child", field, field)]] = (1 << state.structure.size) - 1


def _bound_on_field(atom: Compare) -> tuple[Path, int] | None:
    left, right = atom.left, atom.right
    if isinstance(left, Path) and isinstance(right, Path) and right.base == NUMBER:
        return (left, right.number) if left.base == CELL and len(left.hops) == 1 else None
    return None
