"""Translates ACSL terms to SMT terms."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import combinations
from typing import NamedTuple

from heapwright.engines.vcgen.c import arithmetic, memory, terms
from heapwright.engines.vcgen.c.memory import Memory, Pointer, Region, State, Value, as_pointer, as_term
from heapwright.engines.vcgen.c.terms import Smt, conjoin, disjoin, implies
from heapwright.forms import logic
from heapwright.forms.expressions import COMPARISONS, Register
from heapwright.forms.logic import NUMBER, SET, TRUTH, Operation, Term
from heapwright.forms.types import BYTE, POINTER, Type
from heapwright.result import GaveUp

_MOST_ROWS = 64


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


class Elements(NamedTuple):
    """The set of all that `value` can be as `variable` runs from `lowest` to `highest`."""

    value: Value
    variable: str = ""
    lowest: Smt = 0
    highest: Smt = 0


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
        if isinstance(term, logic.Returned):
            return scope.result
        raise GaveUp("a shape is for the shape engines, not for vcgen")

    def _access(self, term: logic.Read | logic.Member, address: Value, scope: Scope) -> Value:
        if isinstance(term, logic.Read):
            return self.memory.read(scope.state, as_pointer(address), _element(term.type))
        if not memory.is_plain(term.owner):
            raise GaveUp(f"`{term.owner}` has fields that overlap, which are not modelled")
        return as_pointer(address).moved(term.field.offset)

    def _quantifier(self, term: logic.Quantifier, scope: Scope) -> Smt:
        names, values, ranges = self.bind(term.variables)
        body = self.term(term.body, scope.binding(values))
        if term.is_universal:
            return terms.forall(names, implies(ranges, body))
        return terms.exists(names, conjoin([ranges, body]))

    def _operation(self, term: Operation, scope: Scope) -> Value:
        operator, operands = term.operator, term.operands
        if operator in ("valid", "valid_read", "separated"):
            return self._about_regions(operator, [self.regions(part, scope) for part in operands], scope)
        if operator in ("in", "subset") or (operator in COMPARISONS and operands[0].type.kind == SET):
            return self._about_sets(operator, *(self.elements(part, scope) for part in operands))
        values = [self.value(operand, scope) for operand in operands]
        if operator == "?:":
            return self._conditional(as_term(values[0]), values[1], values[2], term.type)
        if operator == "cast":
            return _cast(values[0], operands[0].type, term.type)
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
        operator, operands = (term.operator, term.operands) if isinstance(term, Operation) else ("", [])
        if operator == "..":
            variable = self.fresh()
            return [Elements(variable, variable, *(self.term(bound, scope) for bound in operands))]
        if operator in ("set", "union"):
            return [part for operand in operands for part in self.elements(operand, scope)]
        if operator == "cast":
            types = _element(operands[0].type), _element(term.type)
            return [p._replace(value=_cast(p.value, *types)) for p in self.elements(operands[0], scope)]
        if operator != "shift":
            raise GaveUp("this kind of set is not modelled by vcgen")
        bases, counts = (self.elements(operand, scope) for operand in operands)
        if any(count.variable for count in counts):
            bases = [row for base in bases for row in _rows(base)]
        return [_shifted(base, count, _pointee(term.type).size) for base in bases for count in counts]

    def regions(self, addresses: Term, scope: Scope) -> list[Region]:
        return [_region(part, _pointee(addresses.type)) for part in self.elements(addresses, scope)]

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

    def _about_regions(self, operator: str, groups: list[list[Region]], scope: Scope) -> Smt:
        if operator != "separated":
            return conjoin(region.is_valid(scope.state, operator == "valid") for region in groups[0])
        if any(region.step > (region.type.size or 1) for group in groups for region in group):
            raise GaveUp("`\\separated` of a field of many structs is not modelled")
        return conjoin(a.avoids(b) for left, right in combinations(groups, 2) for a in left for b in right)

    def _about_sets(self, operator: str, *sets: list[Elements]) -> Smt:
        left, right = sets
        if operator in ("in", "subset"):
            return _included(left, right)
        same = conjoin([_included(left, right), _included(right, left)])
        return same if operator == "==" else terms.negate(same)


def _element(type: Type) -> Type:
    return type.target if type.kind == SET and type.target else type


def _pointee(type: Type) -> Type:
    return _element(type).target or BYTE


def _rows(base: Elements) -> list[Elements]:
    """The rows of `matrix[0 .. 3][0 .. n]`, one by one."""
    if not base.variable:
        return [base]
    first, last, row = base.lowest, base.highest, as_pointer(base.value)
    if not isinstance(first, int) or not isinstance(last, int) or last - first >= _MOST_ROWS:
        raise GaveUp(f"a set of addresses with two ranges is modelled only for up to {_MOST_ROWS} fixed rows")
    return [
        Elements(Pointer(*(terms.substitute(part, {base.variable: n}) for part in (row.block, row.offset))))
        for n in range(first, last + 1)
    ]


def _shifted(base: Elements, count: Elements, size: int) -> Elements:
    moved = as_pointer(base.value).moved(as_term(count.value), size or 1)
    return (base if base.variable else count)._replace(value=moved)


def _region(part: Elements, type: Type) -> Region:
    place = as_pointer(part.value)
    if not part.variable:
        return memory.single(place, type)
    step = terms.linear(place.offset).get(part.variable, 0)
    base = place.moved(part.variable, -step)
    if step <= 0 or part.variable in terms.atoms((base.block, base.offset)):
        raise GaveUp("a set of addresses that is no range of one array is not modelled")
    return Region(base.moved(part.lowest, step), base.moved(part.highest, step).offset, step, type)


def _included(left: list[Elements], right: list[Elements]) -> Smt:
    def holds(part: Elements, value: Value) -> Smt:
        if part.variable and part.value == part.variable:
            return terms.between(part.lowest, as_term(value), part.highest)
        inside = terms.between(part.lowest, part.variable or 0, part.highest)
        return terms.exists([part.variable], conjoin([inside, memory.same_value(part.value, value)]))

    return conjoin(
        terms.forall([part.variable], implies(inside, disjoin(holds(other, part.value) for other in right)))
        for part in left
        for inside in [terms.between(part.lowest, part.variable or 0, part.highest)]
    )


def _cast(value: Value, source: Type, target: Type) -> Value:
    if not isinstance(value, Pointer):
        if target is NUMBER:
            return value
        return arithmetic.wrap(value, target, *((source.lowest, source.highest) if source.size else ()))
    wanted = _pointee(target)
    is_bytes = not wanted.size
    if not is_bytes and not any(
        memory.alike(wanted, inner) for inner in memory.objects_at(_pointee(source), 0)
    ):
        raise GaveUp(f"a cast from `{source}` to `{target}` is not modelled")
    return value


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
