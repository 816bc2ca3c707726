"""The states in which a function under contract starts: a tree automaton for each shape that it requires.

For `\\list(x)` there are two states: `x` is NULL, or it points to a tree of one cell or more. Each cell also
gets ghost fields for what the goals ask about the heap at entry.
"""

from __future__ import annotations

from collections.abc import Hashable
from itertools import product
from typing import Final

from heapwright.analysis.stops import NotModelled
from heapwright.contracts.patterns import CONSTANT, ORDER, Feature, required_tests
from heapwright.engines.forest.boxes import Component, Language, Transition
from heapwright.engines.forest.forests import UNREUSED
from heapwright.engines.forest.ghosts import ENTRY, old_key, order_key, unchanged_key
from heapwright.engines.forest.machine import Machine
from heapwright.engines.forest.paths import Values, cases
from heapwright.engines.forest.pieces import new_names, place_tree
from heapwright.forms.commands import HEAP
from heapwright.forms.obligation import PARAMETER, Obligation, Path, Shape, evaluate
from heapwright.forms.types import INTEGER
from heapwright.numeric.linear import INFINITY
from heapwright.numeric.orders import orders_in
from heapwright.semantics.memory import UNWRITTEN, Block, Pointer, State, key_of
from heapwright.temporal.formulas import atoms

# While a language is built, its cells have these names, which no block has.
_SELF: Final = 1 << 20
_PARENT: Final = _SELF + 1
_END: Final = _SELF + 2
_LAST: Final = _SELF + 3
_CHILD: Final = _SELF + 4


class Inputs:
    def __init__(self, machine: Machine, obligation: Obligation, copies_links: bool) -> None:
        self._copies_links = copies_links
        self.machine = machine
        self.obligation = obligation
        hops = [hop for goal in obligation.goals for path in goal.claim.paths() for hop in path.hops]
        hops += [hop for path in obligation.roots for hop in path.hops]
        self._old = {hop.offset: hop.type for hop in hops if hop.is_old}
        self._languages: dict[Hashable, list[tuple[Component, bool]]] = {}

    def states(self) -> list[State]:
        state = self.machine.boot(self.machine.task.function)
        del state.frames[1:]
        for variable in self.machine.program.globals:
            if variable.text is None:
                state.writable(variable.index).fill = UNWRITTEN
        states = [state]
        shapes = list(enumerate(self.obligation.requires.shapes))
        # The end of a segment may be the root of a shape that is named after it.
        segments = [entry for entry in shapes if entry[1].kind == "lseg"]
        for index, shape in [entry for entry in shapes if entry not in segments] + segments[::-1]:
            states = [after for before in states for after in self._with_shape(before, index, shape)]
        for state in states:
            self._remember(state)
        return [
            case for state in states for case, allowed in cases(self.machine, state, self._allows) if allowed
        ]

    def _remember(self, state: State) -> None:
        registers = state.frames[0].registers
        for register in self.machine.task.function.parameters:
            self.machine.evaluate(state, register)
        state.held = tuple(registers[index] for index in self.obligation.kept())
        for name, block in list(state.blocks.items()):
            if block.size and block.alive and name not in self.machine.normaliser.reader.literals:
                self.copy_old_fields(state.writable(name))

    def _allows(self, state: State) -> bool:
        values = Values(self.machine, state, dict(enumerate(state.frames[0].registers)))
        return all(evaluate(fact, values.decide) is not False for fact in self.obligation.requires.facts)

    def copy_old_fields(self, block: Block) -> None:
        for offset, type in self._old.items():
            value = block.cells.get(key_of(offset, type))
            if self._copies_links and (isinstance(value, Pointer) or (value == 0 and type.kind != INTEGER)):
                block.cells[old_key(offset)] = value
            else:
                block.cells[unchanged_key(offset)] = type.size

    def _with_shape(self, state: State, index: int, shape: Shape) -> list[State]:
        if shape.kind in ("cell", "valid"):
            block = Block(shape.owner.size, HEAP, self.machine.origin(shape.owner))
            block.cells[ENTRY] = index
            self._assign(state, shape.roots[0], Pointer(state.add(block), 0))
            return [state]
        if shape.kind in ("user", "graph"):
            raise NotModelled(
                f"forest automata are not built for the shape `{shape.predicate or shape.kind}`"
            )
        found = []
        for start, end in self._ends(state, shape):
            key = (index, isinstance(end, Pointer))
            if key not in self._languages:
                self._languages[key] = _Grower(self, index, shape, key[1]).tops()
            for tree, is_leaf in self._languages[key]:
                found.append(start.copy())
                self._plant(found[-1], shape, tree, end, is_leaf)
            if shape.kind != "cycle":
                for root in shape.roots[: 2 if shape.kind == "dlseg" else 1]:
                    self._assign(start, root, end)
                found.append(start)
        return found

    def _ends(self, state: State, shape: Shape) -> list[tuple[State, object]]:
        """An end that no shape gives is NULL, or an address at which there is no cell."""
        if shape.kind != "lseg":
            return [(state, 0)]
        end = self._read(state, shape.roots[1])
        if end is not None:
            if end != 0 and not (isinstance(end, Pointer) and end.offset == 0):
                raise NotModelled("a segment ends at a number")
            return [(state, end)]
        if len(self.obligation.requires.shapes) > 1:
            raise NotModelled("the end of a segment may be a cell of another shape")
        other = state.copy()
        nowhere = Block(0, HEAP)
        nowhere.alive, nowhere.died = False, UNREUSED
        ends: list[tuple[State, object]] = [(state, 0), (other, Pointer(other.add(nowhere), 0))]
        for case, end in ends:
            self._assign(case, shape.roots[1], end)
        return ends

    def _plant(self, state: State, shape: Shape, tree: Component, end: object, is_leaf: bool) -> None:
        top, last = new_names(state, (), 2)
        names = {_SELF: top, _LAST: last, _END: end.block if isinstance(end, Pointer) else -1}
        place_tree(state, Component(tree.language, tuple(names[name] for name in tree.names)))
        self._assign(state, shape.roots[0], Pointer(top, 0))
        if shape.kind == "dlseg":
            self._assign(state, shape.roots[1], Pointer(top if is_leaf else last, 0))

    def _read(self, state: State, path: Path) -> object:
        if not path.hops:
            return Values(self.machine, state, dict(enumerate(state.frames[0].registers))).of(path)
        holder, hop = self._holder(state, path), path.hops[-1]
        return state.blocks[holder.block].cells.get(key_of(holder.offset + hop.offset, hop.type))

    def _holder(self, state: State, path: Path) -> Pointer:
        holder = self._read(state, path._replace(hops=path.hops[:-1]))
        if not isinstance(holder, Pointer) or not state.blocks[holder.block].size:
            raise NotModelled("the root of a shape is a field of no single cell")
        return holder

    def _assign(self, state: State, path: Path, value: object) -> None:
        if self._read(state, path) is not None or not (path.hops or path.base == PARAMETER):
            raise NotModelled("the root of a shape is given twice")
        if path.hops:
            self.machine.store(
                state, self._holder(state, path), path.hops[-1].offset, path.hops[-1].type, value
            )
        else:
            state.frames[0].registers[path.number] = value


class _Grower:
    """Builds the languages of a shape bottom-up, one for each signature, until no transition is new."""

    def __init__(self, inputs: Inputs, index: int, shape: Shape, has_end: bool) -> None:
        self._inputs = inputs
        self._machine = inputs.machine
        self._index = index
        self._shape = shape
        self._down, self._back = shape.onward(), shape.back()
        self._has_end = has_end or shape.kind == "cycle"
        self._tests = required_tests(inputs.obligation, index)
        self._features = [atom for test in self._tests for atom in atoms(test) if isinstance(atom, Feature)]

    def tops(self) -> list[tuple[Component, bool]]:
        """With each, whether it is the single last cell of a `dlseg`."""
        inner: dict[Hashable, tuple[Component, bool]] = {}
        tops: dict[Hashable, tuple[Component, bool]] = {}
        done: set[tuple[tuple[Component, bool] | None, ...]] = set()
        while fresh := [c for c in product([None, *inner.values()], repeat=len(self._down)) if c not in done]:
            done.update(fresh)
            for children in fresh:
                self._machine.budget.spend(10)
                for table in (inner, tops):
                    transition, names = self._transition(children, table is tops)
                    is_leaf = self._shape.kind == "dlseg" and children == (None,)
                    key = (transition.rule.target, names, is_leaf)
                    table.setdefault(key, (Component(Language(key[0]), names), is_leaf))
                    table[key][0].language.transitions.append(transition)
        return list(tops.values())

    def _transition(
        self, children: tuple[tuple[Component, bool] | None, ...], is_top: bool
    ) -> tuple[Transition, tuple[int, ...]]:
        owner = self._shape.owner
        end = _SELF if is_top and self._shape.kind == "cycle" else _END
        block = Block(owner.size, HEAP, self._machine.origin(owner))
        subtrees = []
        for number, (link, child) in enumerate(zip(self._down, children, strict=True)):
            value = Pointer(end, 0) if self._has_end else 0
            if child is not None:
                names = {
                    _SELF: _LAST if child[1] else _CHILD + number,
                    _PARENT: _SELF,
                    _END: end,
                    _LAST: _LAST,
                }
                subtrees.append(Component(child[0].language, tuple(names[name] for name in child[0].names)))
                value = Pointer(names[_SELF], 0)
            block.put(key_of(link.offset, link.type), value)
        if self._back is not None:
            block.put(key_of(self._back.offset, self._back.type), 0 if is_top else Pointer(_PARENT, 0))
        scratch = State()
        self._restrict(scratch, block)
        self._inputs.copy_old_fields(block)
        block.cells[ENTRY] = self._index
        piece = self._machine.normaliser.reader.piece(scratch, _SELF, block)
        assert piece.cell is not None
        return self._machine.alphabet.fold(piece.cell, _SELF, piece.targets, subtrees, {_LAST})

    def _restrict(self, scratch: State, block: Block) -> None:
        """Gives each number, and each link's label, the least range that the tests allow, one at a time."""
        links = {link.offset: block.cells[key_of(link.offset, link.type)] for link in self._shape.links}
        nulls = {offset: 0 if value == 0 else INFINITY for offset, value in links.items()}
        for field in self._shape.owner.scalars():
            marks = [f.other for f in self._features if f.kind == CONSTANT and f.offset == field.offset]
            if marks and field.offset not in links:
                samples = {field.type.lowest, field.type.highest, *(m + d for m in marks for d in (-1, 0, 1))}
                inside = [n for n in samples if field.type.lowest <= n <= field.type.highest]
                allowed = [n for n in inside if self._may_pass({**nulls, field.offset: n}, None)] or inside
                self._machine.constants.keep(min(allowed))
                block.put(key_of(field.offset, field.type), scratch.numbers.fresh(min(allowed), max(allowed)))
        orders = self._machine.orders
        key = orders.keys.get(self._shape.owner) if orders else None
        for link in orders.links[self._shape.owner] if orders and key else []:
            if key and nulls.get(link.offset):
                outcomes = "".join(o for o in "<=>" if self._may_pass(nulls, (link.offset, key.offset, o)))
                if outcomes not in ("", "<=>"):
                    block.cells[order_key(link.offset)] = orders_in(outcomes)

    def _may_pass(self, numbers: dict[int, int], order: tuple[int, int, str] | None) -> bool:
        def decide(feature: Hashable) -> bool | None:
            assert isinstance(feature, Feature)
            if feature.kind == ORDER and order is not None and order[:2] == (feature.offset, feature.other):
                return order[2] in feature.outcomes
            number = numbers.get(feature.offset)
            if feature.kind != CONSTANT or number is None or (number == INFINITY and feature.other):
                return None
            return "<=>"[(number >= feature.other) + (number > feature.other)] in feature.outcomes

        return all(evaluate(test, decide) is not False for test in self._tests)
