"""Evaluates ACSL terms on a finite heap, for a symbolic run and for its replay alike.

A test of symbolic numbers is a case split of the machine, so an evaluation may be cut short and begun
again on a copy of the state. It therefore changes nothing that it would not change the same way twice.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeAlias

from heapwright.forms import logic
from heapwright.forms.commands import ALLOCA, STACK, Allocate
from heapwright.forms.expressions import COMPARISONS
from heapwright.forms.logic import SET, TRUTH, Apply, At, Operation, Quantifier, Term, Variable
from heapwright.forms.types import INTEGER, POINTER, STRUCT, Type
from heapwright.semantics.interpreter import Interpreter
from heapwright.semantics.memory import LITERAL, UNWRITTEN, Block, Pointer, State, key_of

#: The values of bound variables and, by their labels, the moments that are in view.
Names: TypeAlias = dict[object, object]

_EXACT = Type(INTEGER, "integer", 24, True)
_LARGEST_RANGE = 1000
_DEEPEST_CALL = 60
_STRAY_ADDRESS = 8


class Undefined(Exception):
    """The term has no value, so nothing says that a formula about it holds."""


class Beyond(Exception):
    """The term cannot be evaluated by looking at a finite heap."""


class Moment:
    """What registers and memory held at some time. Without `blocks`, memory is that of the state now."""

    def __init__(self, registers: list[object], blocks: dict[int, Block] | None = None) -> None:
        self.registers = registers
        self.blocks = blocks


def snapshot(state: State, registers: list[object]) -> Moment:
    state.token = object()  # The state now copies each block before it changes it.
    return Moment(registers.copy(), state.blocks.copy())


def has_type(block: Block, type: Type) -> bool:
    content = block.origin.content if isinstance(block.origin, Allocate) else None
    return block.size == type.size and (content is None or content.name == type.name)


class Terms:
    """`names` always binds `CURRENT` to the moment in which a term is read."""

    def __init__(self, machine: Interpreter, state: State, now: Moment, before: Moment | None = None) -> None:
        self.machine = machine
        self.state = state
        self.names: Names = {logic.CURRENT: now, "Here": now, "Post": now, "Pre": before}
        self.result: object = None
        self.has_returned = False  #: so its stack blocks count as dead
        self._depth = 0

    def is_true(self, term: Term, names: Names) -> bool:
        return bool(self.value(term, names))

    def value(self, term: Term, names: Names) -> object:
        """A truth is a `bool`, and a set is a list."""
        if isinstance(term, Operation):
            return self.operation(term, names)
        if isinstance(term, Variable):
            return names[term]
        if isinstance(term, logic.Read):
            return self._each(term.address, names, partial(self.read, names, 0, _element(term.type)))
        if isinstance(term, logic.Member):
            return self._each(term.address, names, partial(self.moved, term.field.offset))
        if isinstance(term, logic.Literal):
            return term.value
        if isinstance(term, logic.Local):
            return self.local(term, self.moment(names))
        if isinstance(term, logic.Static):
            return Pointer(term.variable.index, 0)
        if isinstance(term, logic.Returned):
            return self.returned(term)
        if isinstance(term, Quantifier):
            cases = (partial(self.is_true, term.body, inner) for inner in self.instances(term, names))
            return _decided(cases, not term.is_universal)
        self._depth += 1
        try:
            if self._depth > _DEEPEST_CALL:
                raise Beyond("a recursive definition goes too deep")
            return self.value(*self.entered(term, names))
        finally:
            self._depth -= 1

    def entered(self, term: Term, names: Names) -> tuple[Term, Names]:
        """The body of an `At`, a `Let` or an `Apply`, and what its names mean."""
        if isinstance(term, At):
            return term.term, {**names, logic.CURRENT: _labelled(names, term.label)}
        if isinstance(term, logic.Let):
            return term.body, {**names, term.variable: self.value(term.value, names)}
        assert isinstance(term, Apply)
        definition = term.definition
        if definition.body is None:
            raise Beyond(f"`{definition.name}` is given by axioms or cases, not by a body")
        self.machine.budget.spend()
        inner: Names = {
            p: self.value(a, names) for p, a in zip(definition.parameters, term.arguments, strict=True)
        }
        for formal, label in zip(definition.labels, term.labels, strict=True):
            inner[formal] = inner[logic.CURRENT] = _labelled(names, label)
        return definition.body, inner

    def _each(self, term: Term, names: Names, function: Callable[[object], object]) -> object:
        value = self.value(term, names)
        return [function(element) for element in value] if isinstance(value, list) else function(value)

    def elements(self, term: Term, names: Names) -> list[object]:
        value = self.value(term, names)
        return value if isinstance(value, list) else [value]

    # Memory

    def moment(self, names: Names) -> Moment:
        moment = names[logic.CURRENT]
        assert isinstance(moment, Moment)
        return moment

    def blocks(self, names: Names) -> dict[int, Block]:
        blocks = self.moment(names).blocks
        return self.state.blocks if blocks is None else blocks

    def local(self, term: logic.Local, moment: Moment) -> object:
        value = moment.registers[term.register.index]
        if value is None and term.type.kind != POINTER:
            raise Undefined(f"`{term.register.name}` has no value")
        return value

    def returned(self, term: logic.Returned) -> object:
        if self.result is None:
            raise Undefined("the function returns no value")
        return self.result

    def moved(self, distance: object, pointer: object) -> object:
        if pointer is None:
            raise Undefined("a variable has no value")
        return self.machine.operate(self.state, "+", pointer, distance, self.machine.size_type)

    def live_block(self, names: Names, pointer: object, size: int) -> Block | None:
        """The block in which so many bytes at the pointer may be read."""
        block = self.blocks(names).get(pointer.block) if isinstance(pointer, Pointer) else None
        if block is None or not block.alive or (self.has_returned and block.storage in (STACK, ALLOCA)):
            return None
        assert isinstance(pointer, Pointer)
        offset = self.machine.position_of(self.state, pointer)
        if size and pointer.bounds and not pointer.bounds.low <= offset <= pointer.bounds.high - size:
            return None
        return block if offset >= 0 and self.compare("<=", offset + size, block.size) else None

    def read(self, names: Names, offset: int, type: Type, pointer: object) -> object:
        if type.is_aggregate:
            raise Beyond(f"it reads a whole `{type}`")
        self.machine.budget.spend()
        block = self.live_block(names, pointer, offset + type.size)
        if block is None or not isinstance(pointer, Pointer):
            is_pointer = isinstance(pointer, Pointer)
            raise Undefined(
                f"it reads {'memory that is not live' if is_pointer else 'through an invalid pointer'}"
            )
        if self.moment(names).blocks is None:
            return self.machine.load(self.state, pointer, offset, type)
        offset += self.machine.position_of(self.state, pointer)
        value = block.cells.get(key_of(offset, type))
        if value is None and (block.fill != 0 or block.overlapping(offset, type.size)):
            what = "was not yet written" if block.fill == UNWRITTEN else "had another type"
            raise Beyond(f"it reads memory that {what} in an earlier state")
        return 0 if value is None else value

    def nodes(self, names: Names, roots: list[object]) -> list[object]:
        blocks = self.blocks(names)
        reached: dict[int, object] = {}
        waiting = list(roots)
        for pointer in waiting:
            if (
                isinstance(pointer, Pointer)
                and pointer.block not in reached
                and self.live_block(names, pointer, 0)
            ):
                reached[pointer.block] = pointer
                waiting += [value for key, value in sorted(blocks[pointer.block].cells.items()) if key >= 0]
        self.machine.budget.spend(len(reached))
        return list(reached.values())

    def is_valid(self, names: Names, pointer: object, term: Operation) -> bool:
        target = _element(term.operands[0].type).target
        block = self.live_block(names, pointer, max(target.size if target else 0, 1))
        if block is None or not isinstance(pointer, Pointer):
            return False
        statics = self.machine.program.globals
        is_constant = pointer.block < len(statics) and statics[pointer.block].is_constant
        return term.operator == "valid_read" or not (is_constant or block.storage == LITERAL)

    # Operations

    def compare(self, operator: str, left: object, right: object) -> bool:
        """A pointer variable that has no value, None, equals no cell."""
        if left is not None and right is not None:
            return self.machine.compare(self.state, operator, left, right)
        if operator not in ("==", "!=") or not isinstance(left or right, Pointer):
            raise Undefined("a variable has no value")
        return operator == "!="

    def contains(self, elements: list[object], value: object) -> bool:
        self.machine.budget.spend(len(elements) // 2)
        return any(self.compare("==", value, element) for element in elements)

    def operation(self, term: Operation, names: Names) -> object:
        operator, operands = term.operator, term.operands
        if operator in ("&&", "||"):
            return _decided((partial(self.is_true, part, names) for part in operands), operator == "||")
        if operator == "==>":
            cases = [lambda: not self.is_true(operands[0], names), lambda: self.is_true(operands[1], names)]
            return _decided(cases, True)
        if operator == "?:":
            return self.value(operands[1 if self.is_true(operands[0], names) else 2], names)
        if operator in ("valid", "valid_read"):
            return all(self.is_valid(names, pointer, term) for pointer in self.elements(operands[0], names))
        if operator in logic.TEMPORAL:
            raise Beyond(f"`\\{operator}` stands inside a term")
        if operator == "nodes":
            return self.nodes(names, self.elements(operands[0], names))
        values = [self.value(operand, names) for operand in operands]
        if term.type.kind == SET or operator == "separated" or isinstance(values[-1], list):
            return self._on_sets(term, [value if isinstance(value, list) else [value] for value in values])
        return self._on_scalars(term, values[0], values[-1])

    def _on_scalars(self, term: Operation, left: object, right: object) -> object:
        operator, machine, state = term.operator, self.machine, self.state
        if operator in COMPARISONS:
            return self.compare(operator, left, right)
        if operator in ("!", "<==>"):
            return not left if operator == "!" else bool(left) == bool(right)
        if operator == "cast":
            is_exact = _element(term.type).kind == POINTER or not term.type.size
            return left if is_exact else machine.narrow(state, left, term.type)
        if operator in ("min", "max", "abs"):
            right = machine.calculate(state, "-", 0, left, _EXACT) if operator == "abs" else right
            return left if self.compare("<=" if operator == "min" else ">=", left, right) else right
        if operator == "base_addr":
            return Pointer(left.block, 0) if isinstance(left, Pointer) else left
        if operator in ("shift", "distance"):
            size = (_element(term.operands[0].type).target or _EXACT).size or 1
            if operator == "shift":
                return self.moved(machine.calculate(state, "*", right, size, _EXACT), left)
            left, right = machine.operate(state, "-", left, right, machine.offset_type), size
        elif operator in ("/", "%") and self.compare("==", right, 0):
            raise Undefined("it divides by zero")
        elif operator in ("<<", ">>") and (self.compare("<", right, 0) or self.compare(">", right, 64)):
            raise Beyond("it shifts by more than 64 bits")
        return machine.calculate(state, "/" if operator == "distance" else operator, left, right, _EXACT)

    def _on_sets(self, term: Operation, sets: list[list[object]]) -> object:
        operator = term.operator
        if operator in ("set", "union"):
            return [element for elements in sets for element in elements]
        first, last = sets[0], sets[-1]
        if operator == "..":
            return list(self._range(first[0], last[0]))
        if operator == "inter":
            return [value for value in first if all(self.contains(other, value) for other in sets[1:])]
        if operator in ("in", "subset", "==", "!="):
            is_inside = all(self.contains(last, value) for value in first)
            if operator in ("in", "subset"):
                return is_inside
            return (is_inside and all(self.contains(first, value) for value in last)) == (operator == "==")
        if operator == "separated":
            sizes = [(_element(operand.type).target or _EXACT).size or 1 for operand in term.operands]
            spans = [{*self._bytes(pointers, size)} for pointers, size in zip(sets, sizes, strict=True)]
            return sum(map(len, spans)) == len(set().union(*spans))
        others = last if len(sets) > 1 else [None]
        return [self._on_scalars(term, left, right) for left in first for right in others]

    def _bytes(self, pointers: list[object], size: int) -> Iterator[tuple[int, int]]:
        for pointer in pointers:
            if isinstance(pointer, Pointer):
                start = self.machine.position_of(self.state, pointer)
                yield from ((pointer.block, start + offset) for offset in range(size))

    def _range(self, lowest: object, highest: object) -> Iterator[object]:
        for count in range(_LARGEST_RANGE):
            self.machine.budget.spend()
            number = self.machine.calculate(self.state, "+", lowest, count, _EXACT)
            if self.compare("<", highest, number):
                return
            yield number
        raise Beyond(f"it ranges over more than {_LARGEST_RANGE} numbers")

    # Quantifiers

    def instances(self, term: Quantifier, names: Names, done: int = 0) -> Iterator[Names]:
        """Binds the variables in every way that the guards allow."""
        if done == len(term.variables):
            self.machine.budget.spend()
            yield names
            return
        variable = term.variables[done]
        for value in self._domain(variable, _guards(term), names, term.variables[done:]):
            if self._fits(value, variable.type):
                yield from self.instances(term, {**names, variable: value}, done + 1)

    def _fits(self, value: object, type: Type) -> bool:
        if type.kind != INTEGER or not type.size:
            return True
        return self.compare("<=", type.lowest, value) and self.compare("<=", value, type.highest)

    def _domain(
        self, variable: Variable, guards: list[Operation], names: Names, unbound: list[Variable]
    ) -> Iterable[object]:
        target = variable.type.target
        if variable.type is TRUTH:
            return (False, True)
        for other in _sides(variable, guards, ("in", "=="), unbound):
            try:
                values = self.elements(other, names)
            except Undefined:
                continue
            is_mixed = any(isinstance(p, Operation) and p.operator == "nodes" for p in logic.subterms(other))
            return [
                v for v in values if not (is_mixed and target and target.size) or self._is_a(v, target, names)
            ]
        if target is not None:
            numbers = {
                n for moment in names.values() if isinstance(moment, Moment) for n in moment.blocks or ()
            }
            cells = [Pointer(number, 0) for number in sorted(numbers | self.state.blocks.keys())]
            tried = [*(cell for cell in cells if self._is_a(cell, target, names)), 0, _STRAY_ADDRESS]
            return tried if target.kind == STRUCT else _not_all(tried, variable)
        lowest, highest = (_bound(variable, guards, sign, unbound) for sign in "><")
        if lowest is None or highest is None:
            raise Beyond(f"nothing bounds `{variable.name}` on both sides")
        return self._range(self.value(lowest, names), self.value(highest, names))

    def _is_a(self, pointer: object, type: Type, names: Names) -> bool:
        """Whether it is, or once was, such a cell. One that lies inside a larger block may be anything."""
        if not isinstance(pointer, Pointer) or pointer.offset:
            return True
        block = self.state.blocks.get(pointer.block) or self.blocks(names).get(pointer.block)
        return block is not None and has_type(block, type)


def _not_all(values: list[object], variable: Variable) -> Iterator[object]:
    """One of them may settle a quantifier, but there are others: a scalar may lie inside any object."""
    yield from values
    raise Beyond(f"nothing says where `{variable.name}` may point")


def _element(type: Type) -> Type:
    return type.target if type.kind == SET and type.target else type


def _labelled(names: Names, label: str) -> object:
    if names.get(label) is None:
        raise Beyond(f"it reads the state at `{label}`")
    return names[label]


def _decided(cases: Iterable[Callable[[], bool]], decisive: bool) -> bool:
    """Kleene's conjunction or disjunction: one decisive case outweighs any that is undefined."""
    undefined = None
    for case in cases:
        try:
            if case() == decisive:
                return decisive
        except Undefined as error:
            undefined = undefined or error
    if undefined:
        raise undefined
    return not decisive


def _guards(term: Quantifier) -> list[Operation]:
    """The tests that an instance must pass to matter."""
    body, guards = term.body, []
    while term.is_universal and isinstance(body, Operation) and body.operator == "==>":
        guards += logic.conjuncts(body.operands[0])
        body = body.operands[1]
    guards = guards if term.is_universal else logic.conjuncts(body)
    return [guard for guard in guards if isinstance(guard, Operation) and len(guard.operands) == 2]


def _sides(
    variable: Variable, guards: list[Operation], operators: tuple[str, ...], unbound: list[Variable]
) -> Iterator[Term]:
    """Each `t` without unbound variables for which a guard says `variable OPERATOR t`."""
    for guard in guards:
        left, right = guard.operands
        mirrored = "" if guard.operator == "in" else guard.operator.translate(str.maketrans("<>", "><"))
        for operator, this, other in ((guard.operator, left, right), (mirrored, right, left)):
            if (
                this is variable
                and operator in operators
                and not any(p in unbound for p in logic.subterms(other))
            ):
                yield other


def _bound(variable: Variable, guards: list[Operation], sign: str, unbound: list[Variable]) -> Term | None:
    """A term that is not below the variable for `<`, or not above it for `>`, perhaps by way of others."""
    operators = (sign, sign + "=")
    chain: list[Term] = [variable]
    for link in chain:
        if not isinstance(link, Variable) or link not in unbound:
            if not any(part in unbound for part in logic.subterms(link)):
                return link
        else:
            chain += [side for side in _sides(link, guards, operators, []) if side not in chain]
    return None
