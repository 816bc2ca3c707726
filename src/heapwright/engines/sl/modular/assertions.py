"""Produces and consumes formulas with shapes, after Berdine, Calcagno and O'Hearn (2005).

To produce a formula is to add its cells and predicates to a state, in each case that it allows. To consume it
is to find them there, in every case of the state. A shape that meets cells is folded by its definition, so no
annotation says where to fold or unfold. Conjuncts wait until a shape or an equation gives their `Unknown`s.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import cast

from heapwright.contracts.clauses import is_shape, is_spatial
from heapwright.contracts.definitions import alternatives
from heapwright.engines.sl.modular.footprints import check_own_reads
from heapwright.engines.sl.modular.terms import (
    FOLDED,
    Moment,
    Names,
    NotYet,
    Terms,
    Undefined,
    Unknown,
    beyond,
    resolved,
)
from heapwright.forms import logic
from heapwright.forms.commands import HEAP
from heapwright.forms.logic import Apply, At, Definition, Operation, Quantifier, Term
from heapwright.forms.types import INTEGER, POINTER, STRUCT, Type
from heapwright.numeric.linear import INFINITY, Linear
from heapwright.result import GaveUp
from heapwright.semantics.memory import Block, Pointer, State, key_of, key_range

#: In `State.derived`: the blocks that the formula has taken so far; and those that it may bring to life.
TAKEN = "taken"
VACANT = "vacant"
_Part = tuple[Term, Names]
_Step = Callable[[State, Term, Names], list[tuple[State, list[_Part]]]]


class Unproved(GaveUp):
    pass


@cache
def root_type(shape: Definition) -> Type:
    """Each case must say that the first argument is NULL or a cell. A predicate then has an address."""
    root = shape.parameters[0] if shape.parameters else None
    owner = None if root is None else root.type.target
    if shape.body is None or owner is None or owner.kind != STRUCT:
        raise beyond(f"`{shape.name}`, whose first parameter points to no struct,")
    for case in alternatives(shape.body):
        if not any(_settles(term, is_positive, root) for term, is_positive in case):
            raise beyond(f"`{shape.name}`, whose first argument may be neither NULL nor its own cell,")
    check_own_reads(shape)
    return owner


def _settles(term: Term, is_positive: bool, root: object) -> bool:
    if not isinstance(term, Operation) or not any(_uncast(part) is root for part in term.operands):
        return False
    is_null = any(isinstance(p := _uncast(part), logic.Literal) and not p.value for part in term.operands)
    return (term.operator, is_positive) in ([("==", True), ("!=", False)] if is_null else [("cell", True)])


@cache
def _root_tests(shape: Definition) -> list[tuple[Term, bool]]:
    """Those that every case with a cell has."""
    assert shape.body is not None
    root = shape.parameters[0]
    cases = [
        case
        for case in alternatives(shape.body)
        if any(is_spatial(t) and _settles(t, sign, root) for t, sign in case)
    ]
    bound = {v for part in logic.subterms(shape.body) if isinstance(part, Quantifier) for v in part.variables}
    common = [test for test in cases[0] if all(test in case for case in cases)] if cases else []
    return [test for test in common if not is_spatial(test[0]) and bound.isdisjoint(logic.subterms(test[0]))]


def _instance(state: State, number: int) -> tuple[Definition, Names]:
    shape, arguments = cast("tuple[Definition, list[object]]", state.derived[FOLDED, number])
    names: Names = dict(zip(shape.parameters, arguments, strict=True))
    return shape, names | dict.fromkeys([logic.CURRENT, *shape.labels], Moment([]))


def _uncast(term: Term) -> Term:
    return _uncast(term.operands[0]) if isinstance(term, Operation) and term.operator == "cast" else term


def _bound(state: State, unknown: Unknown, value: object) -> State:
    case = state.copy()
    case.derived[unknown] = value
    return case


def _blocks(state: State, name: str) -> frozenset[int]:
    return cast("frozenset[int]", state.derived.get(name, frozenset()))


class Assertions(Terms):
    def _run(self, state: State, parts: list[_Part], step: _Step) -> Iterator[State]:
        """Takes the first conjunct that does not have to wait."""
        if not parts:
            yield state
            return
        for index, (term, names) in enumerate(parts):
            try:
                cases = step(state, term, names)
            except NotYet:
                continue
            for case, more in cases:
                yield from self._run(case, [*parts[:index], *more, *parts[index + 1 :]], step)
            return
        raise beyond("a value that no shape or equation gives")

    def _structure(self, state: State, term: Term, names: Names) -> list[tuple[State, list[_Part]]] | None:
        """What producing and consuming do alike."""
        operator, parts = term.operator if isinstance(term, Operation) else "", term.parts()
        if operator == "&&":
            return [(state, [(part, names) for part in parts])]
        if operator == "==" and (bound := self._equation(state, parts, names)):
            return bound
        if not is_spatial(term):
            return None
        if operator in ("?:", "==>"):
            cases = self.value(state, parts[0], names)
            return [
                (case, [(p, names) for p in (parts[1:2] if holds else parts[2:])]) for case, holds in cases
            ]
        if isinstance(term, logic.Let | Apply) and not is_shape(term):
            return [(case, [(body, inner)]) for case, body, inner in self.entered(state, term, names)]
        is_now = not isinstance(term, Apply) or names.get(term.labels[0]) is names[logic.CURRENT]
        if isinstance(term, At | logic.Shape) or not is_now:
            raise beyond("a built-in shape, or one of an earlier state,")
        return None

    def _equation(self, state: State, sides: list[Term], names: Names) -> list[tuple[State, list[_Part]]]:
        cases = list(self.values(state, [_uncast(s) if s.type.kind == POINTER else s for s in sides], names))
        found: list[tuple[State, list[_Part]]] = []
        for case, values in cases:
            unknown, other = sorted(values, key=lambda value: not isinstance(value, Unknown))
            if isinstance(unknown, Unknown) and not isinstance(other, Unknown):
                found.append((_bound(case, unknown, other), []))
        return found if len(found) == len(cases) else []

    # Producing

    def produce(self, state: State, terms: list[Term], names: Names) -> Iterator[State]:
        """What is still unknown afterwards is any number."""
        parts = sorted([(term, names) for term in terms], key=lambda part: not is_spatial(part[0]))
        for case in self._run(state, parts, self._produce):
            case = case.copy()
            for number, block in list(case.blocks.items()):
                for key in [key for key, value in block.cells.items() if isinstance(value, Unknown)]:
                    case.writable(number).cells[key] = self.closed(
                        case, block.cells[key], self.machine.size_type
                    )
            yield case

    def closed(self, state: State, value: object, type: Type) -> object:
        value = resolved(state, value)
        if isinstance(value, Unknown):
            state.derived[value] = self.machine.fresh(state, type)
        return resolved(state, value)

    def _produce(self, state: State, term: Term, names: Names) -> list[tuple[State, list[_Part]]]:
        if (cases := self._structure(state, term, names)) is not None:
            return cases
        if not is_spatial(term):
            return [(case, []) for case, holds in self.value(state, term, names) if holds]
        if isinstance(term, Quantifier) and not term.is_universal:
            state = state.copy()
            return [
                (state, [(term.body, names | {each: self.any(state, each.type) for each in term.variables})])
            ]
        if isinstance(term, Apply):
            return self._produce_shape(state, term, names)
        if isinstance(term, Operation) and term.operator == "||":
            return [(state, [(part, names)]) for part in term.operands]
        if (
            isinstance(term, Operation)
            and term.operator == "cell"
            and (owner := term.operands[0].type.target)
        ):
            roots = self.value(state, term.operands[0], names)
            return [(new, []) for case, root in roots for new, _ in self._new_cell(case, root, owner, True)]
        raise beyond("a shape under this operator")

    def any(self, state: State, type: Type) -> object:
        if type.kind == POINTER:
            return Unknown()
        if type.kind != INTEGER:
            raise beyond(f"a `{type}`")
        return self.machine.fresh(state, type) if type.size else state.numbers.fresh(-INFINITY, INFINITY)

    def _new_cell(self, state: State, root: object, owner: Type, is_open: bool) -> list[tuple[State, int]]:
        """Only an open one has its pointers. The root of a predicate that is unfolded keeps its numbers."""
        state = state.copy()
        if isinstance(root, Unknown):
            state.derived[root] = root = Pointer(state.add(Block(owner.size, HEAP)), 0)
        elif isinstance(root, int) and root == 0:
            return []
        elif (
            not isinstance(root, Pointer)
            or root.offset
            or root.index
            or root.block not in _blocks(state, VACANT)
        ):
            raise beyond("a cell at an address that is in use, or that nothing gives,")
        elif not state.blocks[root.block].alive:
            state.blocks[root.block] = Block(owner.size, HEAP)
        state.derived[VACANT] = _blocks(state, VACANT) - {root.block}
        block = state.writable(root.block)
        if block.size != owner.size:
            raise beyond("a cell of two types")
        for field in owner.scalars():
            is_wanted = field.type.kind == INTEGER or (field.type.kind == POINTER and is_open)
            if is_wanted and not field.is_bit_field and not block.overlapping(field.offset, field.type.size):
                block.put(key_of(field.offset, field.type), self.any(state, field.type))
        return [(state, root.block)]

    def _produce_shape(self, state: State, term: Apply, names: Names) -> list[tuple[State, list[_Part]]]:
        """Its other arguments may read its root, so they are evaluated once that is there."""
        found: list[tuple[State, list[_Part]]] = []
        for case, root in self.value(state, term.arguments[0], names):
            if isinstance(root, Unknown) or (isinstance(root, int) and root == 0):
                empty = _bound(case, root, 0) if isinstance(root, Unknown) else case
                found += [(each, [(body, inner)]) for each, body, inner in self.entered(empty, term, names)]
            for rooted, number in self._new_cell(case, root, root_type(term.definition), False):
                for each, arguments in self.known(rooted, term.arguments, names):
                    each = each.copy()
                    each.derived[FOLDED, number] = (term.definition, arguments)
                    found += [(known, []) for known in self._with_root_facts(each, number)]
        return found

    def _with_root_facts(self, state: State, number: int) -> list[State]:
        """What the definition says of the root's own numbers holds without unfolding it."""
        shape, names = _instance(state, number)
        cases = [state]
        for test, is_positive in _root_tests(shape):
            with suppress(Undefined):
                cases = [
                    new
                    for case in cases
                    for new, holds in self.value(case, test, names)
                    if bool(holds) == is_positive
                ]
        return cases

    def unfold(self, state: State, number: int) -> Iterator[State]:
        state = state.copy()
        shape, names = _instance(state, number)
        assert shape.body is not None
        del state.derived[FOLDED, number]
        state.derived[VACANT] = frozenset([number])
        return self.produce(state, [shape.body], names)

    # Consuming

    def consume(self, state: State, term: Term, names: Names) -> list[tuple[State, frozenset[int]]]:
        """Cases that cover the state, each with the blocks that the formula takes. Raises if one has none."""
        state = state.copy()
        state.derived[TAKEN] = frozenset()
        return [(case, _blocks(case, TAKEN)) for case in self._run(state, [(term, names)], self._consume)]

    def _consume(self, state: State, term: Term, names: Names) -> list[tuple[State, list[_Part]]]:
        if (cases := self._structure(state, term, names)) is not None:
            return cases
        if not is_spatial(term):
            if not all(holds for _, holds in self.value(state, term, names)):
                raise Unproved("a test in it, or in one of its shapes, may not hold")
            return [(state, [])]
        if isinstance(term, Quantifier) and not term.is_universal:
            if any(each.type.kind == INTEGER and each.type.size for each in term.variables):
                raise beyond("`\\exists` over a C type, in place of `integer`,")
            return [(state, [(term.body, names | {each: Unknown() for each in term.variables})])]
        if isinstance(term, Apply):
            return self._consume_shape(state, term, names)
        if isinstance(term, Operation) and term.operator == "||":
            return self._consume_either(state, term.operands, names)
        if (
            isinstance(term, Operation)
            and term.operator == "cell"
            and (owner := term.operands[0].type.target)
        ):
            return [
                (self._take(case, root, owner), [])
                for case, [root] in self.known(state, term.operands, names)
            ]
        raise beyond("a shape under this operator")

    def _consume_either(
        self, state: State, choices: list[Term], names: Names
    ) -> list[tuple[State, list[_Part]]]:
        for choice in choices[:-1]:
            try:
                return [(case, []) for case in self._run(state, [(choice, names)], self._consume)]
            except Unproved:
                continue
        return [(state, [(choices[-1], names)])]

    def _take(self, state: State, root: object, owner: Type, is_folded: bool = False) -> State:
        if not isinstance(root, Pointer) or root.offset or root.index or root.bounds:
            raise Unproved("one of its cells may be NULL, or no block of its own")
        block, taken = state.blocks[root.block], _blocks(state, TAKEN)
        is_cell = block.alive and block.storage == HEAP and block.size == owner.size
        if not is_cell or root.block in taken or ((FOLDED, root.block) in state.derived) != is_folded:
            raise Unproved("one of its cells may be freed, or be a part of it twice")
        for key, value in block.cells.items():
            if key >= 0 and isinstance(value, Linear):
                low, high = state.numbers.range(state.numbers.resolve(value))
                if low < key_range(key)[0] or high > key_range(key)[1]:
                    raise Unproved("a number in one of its cells may have overflowed")
        state = state.copy()
        state.derived[TAKEN] = taken | {root.block}
        return state

    def _consume_shape(self, state: State, term: Apply, names: Names) -> list[tuple[State, list[_Part]]]:
        found: list[tuple[State, list[_Part]]] = []
        owner = root_type(term.definition)
        for case, (root, *wanted) in self.values(state, term.arguments, names):
            if isinstance(root, Unknown):
                raise NotYet
            folded = case.derived.get((FOLDED, root.block)) if isinstance(root, Pointer) else None
            if folded is None:
                found += [(each, [(body, inner)]) for each, body, inner in self.entered(case, term, names)]
                continue
            shape, (_, *held) = cast("tuple[Definition, list[object]]", folded)
            if shape is not term.definition:
                raise Unproved(f"a `{shape.name}` stands where it needs a `{term.definition.name}`")
            case = self._take(case, root, owner, True)
            for one, other in zip(wanted, held, strict=True):
                if isinstance(one := resolved(case, one), Unknown):
                    case.derived[one] = other
                elif not all(is_same for _, is_same in self.compare(case, "==", one, other)):
                    raise Unproved(f"a `{shape.name}` may have other arguments than it needs")
            found.append((case, []))
        return found
