"""Translates ACSL terms to SMT terms."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from heapwright.engines.vcgen.c import arithmetic, memory, terms
from heapwright.engines.vcgen.c.memory import Memory, Pointer, Region, State, Value, as_pointer, as_term
from heapwright.engines.vcgen.c.sets import (
    Elements,
    Family,
    contains,
    included,
    region_of,
    rows_of,
    separated,
    shifted,
)
from heapwright.engines.vcgen.c.terms import Smt, conjoin, disjoin, implies
from heapwright.forms import logic
from heapwright.forms.expressions import COMPARISONS, Register
from heapwright.forms.logic import NUMBER, SET, TRUTH, Operation, Term
from heapwright.forms.types import ARRAY, BYTE, POINTER, Field, Type
from heapwright.result import GaveUp

_MOST_FLAGS = 64


def _no_register(register: Register, state: State) -> Value:
    raise GaveUp(f"the variable `{register.name}` has no value here")


class Scope(NamedTuple):
    """What the names in a term stand for. `state` is the one in which memory is read."""

    state: State
    labels: Mapping[str, State]
    variables: Mapping[Term, Value]
    registers: Callable[[Register, State], Value] = _no_register
    result: Value = 0

    def at(self, label: str) -> Scope:
        if label and label not in self.labels:
            raise GaveUp(f"the label `{label}` is not passed on every way to here")
        return self._replace(state=self.labels[label]) if label else self

    def binding(self, values: Mapping[Term, Value]) -> Scope:
        return self._replace(variables={**self.variables, **values})


def static_address(index: int) -> Pointer:
    return Pointer(index + 1, 0)


class Translator:
    """A subclass says what the use of a definition means."""

    def __init__(self, model: Memory) -> None:
        self.memory = model
        self._count = 0

    def apply(self, term: logic.Apply, scope: Scope) -> Value:
        raise NotImplementedError

    def fresh(self, sort: str = "i") -> str:
        self._count += 1
        return f"?{sort}{self._count}"

    def bind(self, variables: list[logic.Variable]) -> tuple[list[Smt], dict[Term, Value], Smt]:
        """New bound variables, the values that they make up, and the ranges of their types."""
        names: list[Smt] = []
        values: dict[Term, Value] = {}
        for variable in variables:
            sorts = "ii" if variable.type.kind == POINTER else "B" if variable.type is TRUTH else "i"
            parts: list[Smt] = [self.fresh(sort) for sort in sorts]
            names += parts
            values[variable] = self.memory.assemble(parts, variable.type)
        return names, values, conjoin(memory.in_range(value, key.type) for key, value in values.items())

    def term(self, term: Term, scope: Scope) -> Smt:
        return as_term(self.value(term, scope))

    def value(self, term: Term, scope: Scope) -> Value:
        if isinstance(term, logic.Variable):
            return scope.variables[term]
        if term.type.kind == SET:
            raise GaveUp("a set is not modelled in this place")
        if isinstance(term, Operation):
            return self._operation(term, scope)
        if isinstance(term, logic.Literal):
            if term.type is TRUTH:
                return terms.TRUE if term.value else terms.FALSE
            return memory.NULL if term.type.kind == POINTER else term.value
        if isinstance(term, logic.Local):
            return scope.registers(term.register, scope.state)
        if isinstance(term, logic.At):
            return self.value(term.term, scope.at(term.label))
        if isinstance(term, logic.Apply):
            return self.apply(term, scope)
        if isinstance(term, logic.Read | logic.Member):
            return self._access(term, self.value(term.address, scope), scope)
        if isinstance(term, logic.Quantifier):
            return self._quantifier(term, scope)
        if isinstance(term, logic.Let):
            return self.value(term.body, scope.binding({term.variable: self.value(term.value, scope)}))
        if isinstance(term, logic.Static):
            return static_address(term.variable.index)
        if isinstance(term, logic.Routine):
            return Pointer(self.memory.routines[term.name], 0)
        if isinstance(term, logic.Opaque):
            raise GaveUp(term.reason)
        if isinstance(term, logic.Returned):
            return scope.result
        raise GaveUp("a shape is for the shape engines, not for vcgen")

    def _access(self, term: logic.Read | logic.Member, address: Value, scope: Scope) -> Value:
        if isinstance(term, logic.Read):
            return self.memory.read(scope.state, as_pointer(address), _element(term.type))
        if not memory.is_plain(term.owner):
            memory.check_pun(term.field.type)
        return as_pointer(address).moved(term.field.offset)

    def _quantifier(self, term: logic.Quantifier, scope: Scope) -> Smt:
        names, values, ranges = self.bind(term.variables)
        body = self.term(term.body, scope.binding(values))
        if term.is_universal:
            return terms.forall(names, implies(ranges, body))
        return terms.exists(names, conjoin([ranges, body]))

    def _operation(self, term: Operation, scope: Scope) -> Value:
        operator, operands = term.operator, term.operands
        if operator in ("valid", "valid_read", "initialized"):
            return conjoin(
                f.each(self._about(operator, f.region, scope)) for f in self.families(operands[0], scope)
            )
        if operator == "separated":
            return separated([self.families(part, scope, True) for part in operands])
        if operator == "frame":
            raise GaveUp("a frame is no formula")
        if operator in ("in", "subset") or (operator in COMPARISONS and operands[0].type.kind == SET):
            return self._about_sets(operator, *(self.elements(part, scope) for part in operands))
        values = [self.value(operand, scope) for operand in operands]
        if operator == "?:":
            return self._conditional(as_term(values[0]), values[1], values[2], term.type)
        if operator == "cast":
            return _cast(values[0], operands[0].type, term.type)
        if operator == "callable":
            return self.memory.is_callable(as_pointer(values[0]), operands[0].type.name)
        if operator in logic.DEDUCTIVE:
            return _on_block(operator, as_pointer(values[0]), scope.state)
        if isinstance(values[0], Pointer):
            return _on_pointer(operator, values[0], values[-1], _pointee(operands[0].type))
        return _on_terms(operator, [as_term(value) for value in values])

    def _conditional(self, condition: Smt, then: Value, otherwise: Value, type: Type) -> Value:
        if type is TRUTH:
            cases = [implies(condition, as_term(then)), implies(terms.negate(condition), as_term(otherwise))]
            return conjoin(cases)
        pairs = zip(self.memory.flatten(then, type), self.memory.flatten(otherwise, type), strict=True)
        return self.memory.assemble([terms.choose(condition, *pair) for pair in pairs], type)

    def elements(self, term: Term, scope: Scope) -> list[Elements]:
        """A set as a union. A term that is no set stands for the set of just itself."""
        if term.type.kind != SET:
            return [Elements(self.value(term, scope))]
        if isinstance(term, logic.At):
            return self.elements(term.term, scope.at(term.label))
        if isinstance(term, logic.Read | logic.Member):
            parts = self.elements(term.address, scope)
            return [part._replace(value=self._access(term, part.value, scope)) for part in parts]
        if isinstance(term, logic.Comprehension):
            names, values, ranges = self.bind(term.variables)
            inner = scope.binding(values)
            guard = conjoin([ranges, self.term(term.condition, inner)])
            parts = self.elements(term.element, inner)
            return [p._replace(others=(*names, *p.others), guard=conjoin([guard, p.guard])) for p in parts]
        operator, operands = (term.operator, term.operands) if isinstance(term, Operation) else ("", [])
        if operator == "..":
            variable = self.fresh()
            return [
                Elements(variable, variable, self.term(operands[0], scope), self.term(operands[1], scope))
            ]
        if operator in ("set", "union"):
            return [part for operand in operands for part in self.elements(operand, scope)]
        if operator == "inter":
            first, *rest = (self.elements(operand, scope) for operand in operands)
            return [
                part._replace(guard=conjoin([part.guard, *(contains(other, part.value) for other in rest)]))
                for part in map(Elements.unranged, first)
            ]
        if operator == "cast":
            types = _element(operands[0].type), _element(term.type)
            return [p._replace(value=_cast(p.value, *types)) for p in self.elements(operands[0], scope)]
        if operator != "shift":
            raise GaveUp("this kind of set is not modelled by vcgen")
        bases, counts = (self.elements(operand, scope) for operand in operands)
        if any(count.variable for count in counts):
            bases = [row for base in bases for row in rows_of(base)]
        return [shifted(base, count, _pointee(term.type).size) for base in bases for count in counts]

    def families(self, addresses: Term, scope: Scope, is_dense: bool = False) -> list[Family]:
        """If `is_dense`, no region has gaps."""
        type, found = _pointee(addresses.type), []
        for part in self.elements(addresses, scope):
            region = region_of(part, type)
            if region is None or (is_dense and region.step > (type.size or 1)):
                part = part.unranged()
                region = memory.single(as_pointer(part.value), type)
            found.append(Family(part.others, part.guard, region))
        return found

    def regions(self, addresses: Term, scope: Scope) -> list[Region]:
        families = self.families(addresses, scope)
        if any(family.variables or family.guard != terms.TRUE for family in families):
            raise GaveUp("locations that are no range of one array are not modelled")
        return [family.region for family in families]

    def regions_of(self, locations: list[Term], scope: Scope) -> list[Region]:
        """The memory that an `assigns` or a `reads` clause names."""
        found = []
        for location in locations:
            if isinstance(location, logic.At):
                found += self.regions_of([location.term], scope.at(location.label))
            elif isinstance(location, logic.Read):
                found += self.regions(location.address, scope)
        return found

    def any_cell(self, heap: str, states: list[State]) -> tuple[Pointer, list[Smt], list[Smt]]:
        """The address of a cell that two new variables choose, those, and its content in each state."""
        block, index = self.fresh(), self.fresh()
        place = Pointer(block, terms.multiply(index, self.memory.cell_size(heap)))
        return place, [block, index], [memory.cell(state, heap, block, index) for state in states]

    def _about(self, operator: str, region: Region, scope: Scope) -> Smt:
        if operator == "initialized":
            return self.is_initialised(region, scope.state, list(memory.FLAGS))
        is_aligned = implies(region.is_inhabited, self.memory.is_aligned(region.first, region.type))
        return conjoin([region.is_valid(scope.state, operator == "valid"), is_aligned])

    def is_initialised(self, region: Region, state: State, heaps: list[str]) -> Smt:
        """As far as these heaps of flags tell."""
        type, place, variables = region.type, region.first, []
        inside: Smt = terms.TRUE
        if type.kind == ARRAY and type.target and type.target.size and region.step == type.size:
            element = type.target
            last = terms.subtract(region.end, element.size)
            return self.is_initialised(Region(place, last, element.size, element), state, heaps)
        if not type.size or type.size > 8 * _MOST_FLAGS or not memory.is_plain_throughout(type):
            raise GaveUp(f"`\\initialized` of a whole `{type}` is not modelled")
        if region.first.offset != region.last:
            variables = [self.fresh()]
            place = place.moved(variables[0], region.step)
            inside = conjoin([terms.at_most(0, variables[0]), terms.at_most(place.offset, region.last)])
        flags = [
            self.memory.flag(state, place.moved(field.offset), heap)
            for field in type.scalars() or [Field("", 0, type)]
            for heap in memory.flags_of(field.type).intersection(heaps)
        ]
        return terms.forall(variables, implies(inside, conjoin(terms.equal(flag, 1) for flag in flags)))

    def _about_sets(self, operator: str, *sets: list[Elements]) -> Smt:
        left, right = sets
        if operator in ("in", "subset"):
            return included(left, right)
        same = conjoin([included(left, right), included(right, left)])
        return same if operator == "==" else terms.negate(same)


def _element(type: Type) -> Type:
    return type.target if type.kind == SET and type.target else type


def _pointee(type: Type) -> Type:
    return _element(type).target or BYTE


def puns(terms: list[Term]) -> list[Term]:
    """The casts and the members of unions by which these may read memory as another type."""
    return [
        part
        for part in logic.parts_of(terms)
        if (isinstance(part, logic.Member) and not memory.is_plain(part.owner))
        or (
            isinstance(part, Operation)
            and (part.operator, _element(part.type).kind) == ("cast", POINTER)
            and not memory.holds_at_start(_pointee(part.operands[0].type), _pointee(part.type))
        )
    ]


def _cast(value: Value, source: Type, target: Type) -> Value:
    if not isinstance(value, Pointer):
        if target is NUMBER:
            return value
        return arithmetic.wrap(value, target, *((source.lowest, source.highest) if source.size else ()))
    if not memory.holds_at_start(_pointee(source), _pointee(target)):
        memory.check_pun(_pointee(target))
    return value


def _on_block(operator: str, pointer: Pointer, state: State) -> Smt:
    size = memory.extent(state, pointer.block)
    if operator == "offset":
        return pointer.offset
    if operator == "block_length":
        return terms.choose(terms.less(size, 0), 0, size)
    if operator == "freeable":
        return memory.is_freeable(pointer, state)
    return conjoin([terms.less(0, pointer.block), terms.equal(pointer.offset, 0), terms.equal(size, 0)])


def _on_pointer(operator: str, pointer: Pointer, other: Value, pointee: Type) -> Value:
    if operator == "shift":
        return pointer.moved(as_term(other), pointee.size or 1)
    if operator == "base_addr":
        return Pointer(pointer.block, 0)
    if operator == "distance":
        return terms.floor_divide(terms.subtract(pointer.offset, as_pointer(other).offset), pointee.size or 1)
    if operator not in COMPARISONS:
        raise GaveUp(f"`\\{operator}` is for the shape engines, not for vcgen")
    return memory.compare_pointers(operator, pointer, as_pointer(other))


def _on_terms(operator: str, parts: list[Smt]) -> Smt:
    if operator in ("&&", "||"):
        return conjoin(parts) if operator == "&&" else disjoin(parts)
    if operator == "!":
        return terms.negate(parts[0])
    if operator == "abs":
        return terms.choose(terms.less(parts[0], 0), terms.subtract(0, parts[0]), parts[0])
    if operator in logic.TEMPORAL:
        raise GaveUp("a temporal clause is for the shape engines, not for vcgen")
    left, right = parts
    if operator in ("==>", "<==>"):
        return implies(left, right) if operator == "==>" else terms.equivalent(left, right)
    if operator in ("min", "max"):
        return terms.choose(arithmetic.compare("<" if operator == "min" else ">", left, right), left, right)
    if operator in COMPARISONS:
        return arithmetic.compare(operator, left, right)
    return arithmetic.operate(operator, left, right)
