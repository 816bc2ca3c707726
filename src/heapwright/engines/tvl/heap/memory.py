"""Reads and writes of cells, and comparisons of the values in them.

A number lies in its `Cell`. A pointer in a heap cell is a binary predicate, so reading it focuses on that
predicate, and gives one case for each node that it may lead to. A write that the predicates cannot express
raises `NeedsPredicates`, and the analysis starts again with more of them.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

from heapwright.analysis.scalars import MIRRORED, NEGATED
from heapwright.analysis.stops import NotModelled
from heapwright.engines.tvl.heap.schema import (
    AT_MOST,
    MOST_FIELDS,
    REACHES,
    Features,
    Key,
    NeedsPredicates,
    label,
)
from heapwright.engines.tvl.heap.shapes import NULL, Shapes
from heapwright.engines.tvl.heap.state import DEAD, GHOST, LITERAL, REUSED, Cell, State
from heapwright.engines.tvl.heap.values import (
    ANY,
    Link,
    Number,
    Pointer,
    Value,
    assume,
    bounds,
    convert,
    may_hold,
)
from heapwright.engines.tvl.relations import members
from heapwright.forms.commands import HEAP
from heapwright.forms.expressions import compute
from heapwright.forms.types import POINTER, Type

_NEAR = 2048  #: no block lies within twice this distance of address 0


class Memory:
    """`back_choice` picks the back link from two fields that point at each other's cells; None picks none."""

    def __init__(
        self, shapes: Shapes, pointer_size: int, back_choice: int | None, watched: tuple[int, ...]
    ) -> None:
        self.shapes = shapes
        self.pointer_size = pointer_size
        self._features = shapes.features
        self._back_choice = back_choice
        self.watched = watched
        self._symbols = count(1 << 20)  # above those that blur hands out

    def name(self, value: Value) -> Value:
        """Gives a number a symbol, so that its copies are known to be equal."""
        if isinstance(value, Number) and not value.symbol:
            return Number(next(self._symbols), *value[1:])
        return value

    def allocate(self, state: State, cell: Cell) -> Pointer:
        if cell.storage != GHOST:
            state.cells = [c._replace(storage=REUSED) if c.storage == DEAD else c for c in state.cells]
        return Pointer(self.shapes.add_node(state, cell), 0)

    def kill(self, state: State, node: int) -> Iterator[State]:
        cell = state.cells[node]
        for case in self.write(state, node, 0, cell.size, None):
            case.cells[node] = Cell(DEAD, cell.size, origin=cell.origin)
            yield case

    def read(self, state: State, node: int, offset: int, type: Type) -> Iterator[tuple[State, Value]]:
        cell = state.cells[node]
        entries = cell.within(offset, type.size)
        content: Value | Link = ANY if entries or type.kind != POINTER else None
        if len(entries) == 1 and entries[0][1] == type.size:
            content = entries[0][2]
        elif entries and all(c == 0 for _, _, c in entries) and sum(n for _, n, _ in entries) == type.size:
            content = 0
        if isinstance(content, Link):
            yield from self.follow(state, node, label("points", offset), content)
            return
        value = convert(content, type, self.pointer_size)
        if isinstance(value, Number) and not value.symbol:
            value = self.name(value)
            self._remember(state, node, offset, type.size, value)
        yield state, value

    def _remember(self, state: State, node: int, offset: int, size: int, value: Value) -> None:
        """Notes the number that was read, unless it is made of the bytes of an address."""
        cell = state.cells[node]
        touched = [c for at, n, c in cell.entries if at < offset + size and offset < at + n]
        if not any(isinstance(content, (Link, Pointer, str)) for content in touched):
            state.cells[node] = cell.written(offset, size, value)

    def follow(self, state: State, node: int, name: str, link: Link) -> Iterator[tuple[State, Value]]:
        for case, target in self.shapes.focus(state, name, node):
            yield case, 0 if target == NULL else Pointer(target, link.offset)

    def write(
        self, state: State, node: int, offset: int, size: int, value: Value, is_pointer: bool = False
    ) -> Iterator[State]:
        cell = state.cells[node]
        is_link = cell.storage == HEAP and (isinstance(value, Pointer) or (is_pointer and value == 0))
        targets = {
            at: NULL
            for at, n, c in cell.entries
            if isinstance(c, Link) and at < offset + size and offset < at + n
        }
        content: Value | Link = value
        if is_link:
            target, displacement = value if isinstance(value, Pointer) else (NULL, 0)
            self._provide_for(state, node, offset, target)
            targets[offset], content = target, Link(displacement)
        if cell.storage == HEAP and not self._rekey(state, node, offset, size, value):
            return
        cell = cell.written(offset, size, content)
        if cell.origin >= 0:
            changed = {
                *cell.changed,
                *[at for at in self.watched if at < offset + size and offset < at + _width(cell, at)],
            }
            cell = cell._replace(changed=tuple(sorted(changed)), resting=self._resting(state, node, targets))
        state.cells[node] = cell
        cases = [state]
        for field, target in targets.items():
            cases = [after for case in cases for after in self.shapes.redirect(case, node, field, target)]
        yield from cases

    def _resting(self, state: State, node: int, targets: dict[int, int]) -> tuple[int, ...]:
        """A store displaces a resting link of a graph, and the next store of its old value restores it."""
        resting = set(state.cells[node].resting)
        for field, target in targets.items() if self._features.has_graph else ():
            if field in resting:
                resting.remove(field)
            elif field in self._features.history:
                old = self.shapes.possibly(state, label("pointed", field), node)
                resting |= {field} if old == (0 if target == NULL else 1 << target) else set()
        return tuple(sorted(resting))

    def _provide_for(self, state: State, node: int, field: int, target: int) -> None:
        """Asks for the predicates that a pointer in this field needs."""
        features = self._features
        if field not in features.fields:
            if len(features.fields) >= MOST_FIELDS:
                raise NotModelled(f"heap blocks hold pointers at more than {MOST_FIELDS} offsets")
            raise NeedsPredicates(features._replace(fields=tuple(sorted((*features.fields, field)))))
        if target == NULL or self._back_choice is None or features.has_graph:
            return
        if target == node and field not in features.selfish:
            raise NeedsPredicates(features._replace(selfish=(*features.selfish, field)))
        if target != node and self.shapes.may_own(state.cells[node], field):
            refined = self._with_way_back(state, node, field, target)
            if refined != features:
                raise NeedsPredicates(refined)

    def _with_way_back(self, state: State, node: int, field: int, target: int) -> Features:
        """If the new pointer closes a cycle, one of the cycle's fields should never own."""
        features, shapes, cells = self._features, self.shapes, state.cells
        younger, older = [cells[n].type_name for n in sorted((node, target), reverse=True)]
        is_nested = younger != older and (older, younger) not in features.inner
        if (
            is_nested
            and (younger, older) not in features.inner
            and shapes.holds(state, REACHES, target, node)
        ):
            return features._replace(inner=(*features.inner, (younger, older)))
        for other in features.fields:
            if shapes.may_own(cells[target], other) and shapes.holds(
                state, label("points", other), target, node
            ):
                if younger == older and other != field:
                    back = sorted((field, other))[self._back_choice or 0]
                    return features._replace(back=(*features.back, (older, back)))
                # The head of a doubly linked ring, inside a cell of another type, has a back link too.
                is_head = (cells[target].type_name, cells[node].type_name) in features.inner
                if is_head and any(name == cells[target].type_name for name, _ in features.back):
                    return features._replace(back=(*features.back, (cells[node].type_name, field)))
        return features

    def _key_holder(self, state: State, value: Value, key: Key) -> int | None:
        """The cell whose key this number is."""
        if isinstance(value, Number) and value.symbol:
            for node in members(self.shapes.individuals(state)):
                cell = state.cells[node]
                if not cell.is_variable and (key.offset, key.type.size, value) in cell.entries:
                    return node if key.type.lowest <= value.low and value.high <= key.type.highest else None
        return None

    def _ghost(self, state: State, value: Value, key: Key) -> int:
        size = key.type.size
        return self.allocate(state, Cell(GHOST, key.offset + size, ((key.offset, size, value),))).node

    def _rekey(self, state: State, node: int, offset: int, size: int, value: Value) -> bool:
        """Puts a cell in its new place in the order. A ghost keeps the old place for a variable."""
        key, shapes, woken = self._features.key, self.shapes, 0
        if key is None or offset >= key.offset + key.type.size or key.offset >= offset + size:
            return True
        for old in set(state.held()) if value is not None else ():
            if self._key_holder(state, old, key) == node:
                woken |= shapes.update(state, "copy key", 0, self._ghost(state, old, key), node)
        source = (
            self._key_holder(state, value, key) if (offset, size) == (key.offset, key.type.size) else None
        )
        woken |= shapes.update(state, "forget key" if source is None else "copy key", 0, node, source or 0)
        return shapes.coerce(state, woken)

    def decide(self, state: State, relation: str, left: Value, right: Value) -> bool | None:
        """The outcome of a comparison, if the values alone fix it."""
        if isinstance(left, Pointer) and isinstance(right, Pointer) and left.node == right.node:
            return compute(relation, left.offset, right.offset) == 1
        if isinstance(left, (Pointer, str)) or isinstance(right, (Pointer, str)):
            if relation not in ("==", "!=") or not (left == right or self._are_apart(state, left, right)):
                return None
            return (left == right) == (relation == "==")
        first, second = bounds(left), bounds(right)
        if may_hold(relation, first, second):
            return None if may_hold(NEGATED[relation], first, second) else True
        return False

    def _are_apart(self, state: State, left: Value, right: Value) -> bool:
        """For an address and a value that is not the same."""
        if isinstance(left, Pointer) and isinstance(right, Pointer):
            one, other = state.cells[left.node], state.cells[right.node]
            if one.storage == other.storage == LITERAL or REUSED in (one.storage, other.storage):
                return False  # One literal may be the end of the other.
            # If the two were equal, the blocks would start so far from each other, and share a byte.
            return bool(one.size and other.size) and -other.size < left.offset - right.offset < one.size
        if isinstance(left, str) and isinstance(right, str):
            return left.rstrip("'") != right.rstrip("'")  # one function may be lowered twice
        distances = [
            v.offset if isinstance(v, Pointer) else 0 if isinstance(v, str) else v for v in (left, right)
        ]
        return all(isinstance(distance, int) and abs(distance) < _NEAR for distance in distances)

    def compare(self, state: State, relation: str, left: Value, right: Value) -> Iterator[tuple[State, bool]]:
        """Each outcome of a comparison, with the state in which it is known."""
        outcome = self.decide(state, relation, left, right)
        if outcome is not None:
            yield state, outcome
            return
        if isinstance(left, int):
            left, right, relation = right, left, MIRRORED[relation]
        for truth, case in ((True, state.copy()), (False, state)):
            holding = relation if truth else NEGATED[relation]
            if isinstance(left, Number) and isinstance(right, Number):
                yield from ((ordered, truth) for ordered in self._order(case, holding, left, right))
                continue
            if isinstance(left, Number) and left.symbol and isinstance(right, int):
                case.replace_number(left.symbol, assume(holding, left, right))
            yield case, truth

    def _order(self, state: State, relation: str, left: Number, right: Number) -> Iterator[State]:
        key, shapes = self._features.key, self.shapes
        holders = [self._key_holder(state, value, key) for value in (left, right)] if key else [None, None]
        fits = key and all(
            n.symbol and key.type.lowest <= n.low and n.high <= key.type.highest for n in (left, right)
        )
        if key is None or not fits or holders == [None, None]:
            yield state
            return
        a, b = [
            self._ghost(state, v, key) if h is None else h
            for h, v in zip(holders, (left, right), strict=True)
        ]
        if relation == "!=":
            cases = [(state.copy(), [((a, b), False)]), (state, [((b, a), False)])]
        else:
            facts = {
                "<=": [((a, b), True)],
                ">=": [((b, a), True)],
                "<": [((b, a), False)],
                ">": [((a, b), False)],
            }
            cases = [(state, facts.get(relation, facts["<="] + facts[">="]))]
        for case, wanted in cases:
            if all(shapes.assume(case, AT_MOST, pair, truth) for pair, truth in wanted):
                yield case


def _width(cell: Cell, offset: int) -> int:
    fields = cell.type.scalars() if cell.type else []
    return max([field.type.size for field in fields if field.offset == offset], default=cell.size)
