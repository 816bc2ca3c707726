"""Guesses what a function requires: a few comparisons that no faulty call meets, and most others do."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple

from heapwright.clients.library import Library
from heapwright.clients.roles import Held, Made, Operation, Record, Role, members
from heapwright.clients.search import GoodCall
from heapwright.clients.usage import BOUNDS, Does, Origin, Summary, field_of, mask_of
from heapwright.clients.worlds import Step, Variable, World, read
from heapwright.forms import logic
from heapwright.forms.expressions import compute
from heapwright.forms.logic import NUMBER, TRUTH, Literal, Term
from heapwright.forms.specification import parameter_names, struct_parameters
from heapwright.forms.types import ARRAY, INTEGER, POINTER, Field, Type

Call = tuple[World, Step]
_MOST_QUANTITIES = 14
_MOST_ATOMS = 4
_CANDIDATES = 4


class Quantity(NamedTuple):
    """A parameter, a field that one leads to, or a constant. It has no value behind NULL."""

    text: str
    term: Term
    value: Callable[[Call], int | None]
    depth: int = 0
    does: Does = Does.NOTHING  #: what the library does with it
    is_read: bool = True  #: by this function


class _Path(NamedTuple):
    text: str
    term: Term
    type: Type
    fields: list[Field]
    owner: Type | None
    is_read: bool


class Atom(NamedTuple):
    left: Quantity
    operator: str
    right: Quantity

    def holds(self, call: Call) -> bool:
        left, right = self.left.value(call), self.right.value(call)
        return left is None or right is None or compute(self.operator, left, right) == 1

    @property
    def term(self) -> Term:
        return logic.Operation(self.operator, [self.left.term, self.right.term], TRUTH)


class Precondition(NamedTuple):
    atoms: tuple[Atom, ...]

    @property
    def terms(self) -> list[Term]:
        return [atom.term for atom in self.atoms]

    def __str__(self) -> str:
        """`i >= 0 && i < n` is written as a chain."""
        signs = {
            atom.left.text: atom for atom in self.atoms if (atom.operator, atom.right.text) == (">=", "0")
        }
        parts = []
        for left, operator, right in self.atoms:
            is_chain = operator in ("<", "<=") and signs.pop(left.text, None) is not None
            parts += [f"{'0 <= ' * is_chain}{left.text} {operator} {right.text}"] * (operator != ">=")
        return " && ".join([f"{text} >= 0" for text in signs] + parts)


def _constant(number: int, type: Type = NUMBER) -> Quantity:
    return Quantity(
        "\\null" if type.kind == POINTER else str(number), Literal(number, type), lambda _: number
    )


def _sum(one: Quantity, other: Quantity) -> Quantity:
    def value(call: Call) -> int | None:
        left, right = one.value(call), other.value(call)
        return None if left is None or right is None else left + right

    return Quantity(f"{one.text} + {other.text}", logic.Operation("+", [one.term, other.term], NUMBER), value)


def _reader(role: Role, fields: list[Field]) -> Callable[[Call], int | None]:
    def value(call: Call) -> int | None:
        (world, step), current, path = call, role, fields
        while path and isinstance(current, Record) and step.arguments[current] is not None:
            inner = next((each for field, each in current.fields if field.offset == path[0].offset), None)
            if inner is None:
                return None
            current, path = inner, path[1:]
        argument = step.arguments[current]
        found: object = world.values.get(argument) if isinstance(argument, Variable) else argument or 0
        for field in path:
            found = read(world.state, found, field.offset, field.type)
        return found if isinstance(found, int) or found is None else 1

    return value


def _quantities(library: Library, operation: Operation) -> list[Quantity]:
    """Of fields, those that the function reads, and those by which the library bounds an object's arrays."""
    summary, found = library.interface.habits.summary(operation.function), []
    function = operation.function
    for index, (parameter, name) in enumerate(
        zip(function.parameters, parameter_names(function), strict=True)
    ):
        role, root = operation.roles[index], logic.Local(parameter)
        waiting: list[_Path] = [_Path(name, root, role.type, [], None, True)]
        waiting *= bool(name) and parameter not in struct_parameters(function)
        for text, term, type, path, owner, is_read in waiting:
            does = _does(library, summary, index, path, owner)
            if (type.kind == INTEGER and does & BOUNDS) or (is_read and type.kind in (INTEGER, POINTER)):
                found.append(Quantity(text, term, _reader(role, path), len(path), does, is_read))
            if isinstance(role, Made) and role.length and type.target:
                length = logic.Read(logic.Member(term, type.target, role.length, type), role.length.type)
                found.append(Quantity(f"{text}.length", length, _reader(role.inputs[0], []), 1, BOUNDS))
            content = type.target if path or isinstance(role, Held | Record) else None
            use = summary.uses.get(Origin(index, tuple(field.offset for field in path)))
            if content is None or use is None or len(path) > 1 or text[0] == "*":
                continue
            for field in members(content) if path or getattr(role, "content", None) is content else []:
                is_plain = not field.is_bit_field and "[" not in field.name and library.can_name(field)
                if is_plain and (field.name or not path):
                    address = logic.Member(term, content, field, type) if field.name else term
                    name = f"{text}{library.arrow}{field.name}" if field.name else f"*{text}"
                    reads = bool(use.read & mask_of(field.offset, 1))
                    inner = logic.Read(address, field.type)
                    waiting.append(_Path(name, inner, field.type, [*path, field], content, reads))
    return sorted(found, key=lambda quantity: (not quantity.is_read, quantity.depth))[:_MOST_QUANTITIES]


def _does(library: Library, summary: Summary, parameter: int, path: list[Field], owner: Type | None) -> Does:
    own = summary.use(parameter, *(field.offset for field in path), is_number=True)
    habits = library.interface.habits
    return own.does | habits.field(field_of(owner, path[-1].offset, True)).does if owner else own.does


def _lengths(operation: Operation) -> list[int]:
    """Of the arrays in its objects."""
    contents = [role.content for role in operation.all_roles() if isinstance(role, Held | Record)]
    arrays = [field.type for content in contents for field in content.fields if field.type.kind == ARRAY]
    return [
        array.size // array.target.size
        for array in arrays
        if array.target and array.target.size and array.size
    ]


def _atoms(quantities: list[Quantity], operation: Operation, constants: list[int]) -> Iterator[Atom]:
    """The plainest come first."""
    numbers = [each for each in quantities if each.term.type.kind == INTEGER]
    given = [each for each in numbers if not each.depth]
    yield from (Atom(each, ">=", _constant(0)) for each in given if each.term.type.signed)
    sizes = [each for each in numbers if each.does & (Does.SIZES | Does.LIMITS) or not each.is_read]
    indices = [each for each in numbers if each.does & (Does.INDEXES | Does.LIMITS) or not each.depth]
    indices = [each for each in indices if each.is_read]
    for operator in ("<", "<="):
        pairs = (
            (one, other)
            for one in indices
            for other in sizes
            if one is not other and one.depth <= other.depth and (other.is_read or operator == "<")
        )
        yield from (Atom(one, operator, other) for one, other in pairs)
    yield from (Atom(each, ">", _constant(0)) for each in numbers if each.is_read)
    pointers = [each for each in quantities if each.term.type.kind == POINTER]
    yield from (Atom(each, "!=", _constant(0, each.term.type)) for each in pointers)
    yield from (Atom(each, ">", _constant(0)) for each in numbers if not each.is_read)
    yield from (Atom(each, "!=", _constant(0)) for each in given if each.term.type.signed)
    limits = [*_lengths(operation), *constants]
    for operator in ("<", "<="):
        yield from (
            Atom(each, operator, _constant(limit)) for each in numbers if each.is_read for limit in limits
        )
    for one, other in combinations(indices, 2):
        yield from (
            Atom(_sum(one, other), "<=", limit)
            for limit in sizes
            if not one.depth and limit not in (one, other)
        )


def _is_length(atom: Atom) -> bool:
    """It bounds an index by the count of an object's elements, which the function does not read itself."""
    return atom.operator == "<" and not atom.right.is_read and Does.SIZES not in atom.right.does


def _is_roundabout(atom: Atom, quantities: list[Quantity]) -> bool:
    """Its limit is a capacity that the function does not read, or a parameter where an object has a limit."""
    limit = atom.right
    has_own = any(each.depth and each.is_read and Does.LIMITS in each.does for each in quantities)
    is_parameter = isinstance(limit.term, logic.Local)
    return (is_parameter and has_own) or (not limit.is_read and not _is_length(atom))


def _is_natural(atoms: tuple[Atom, ...], good: list[GoodCall], admitted: int) -> bool:
    """It pins nothing down, and leaves most of what good calls do."""
    pairs = {(atom.left.text, atom.right.text) for atom in atoms}
    kept = frozenset().union(*(call.branches for number, call in enumerate(good) if admitted >> number & 1))
    whole = kept.union(*(call.branches for call in good))
    is_wide = 4 * admitted.bit_count() >= len(good) and 4 * len(kept) >= 3 * len(whole)
    is_wide |= all(_is_length(atom) or atom.operator == ">=" for atom in atoms)
    return admitted > 0 and is_wide and not any((right, left) in pairs for left, right in pairs)


def guesses(
    library: Library, operation: Operation, good: list[GoodCall], bad: list[Call]
) -> list[Precondition]:
    """The one that admits the most good calls comes first, but one with a number that may be chance last."""
    widths = [8 * role.type.size for role in operation.numbers().values()]
    constants = sorted({*library.compared(operation), *widths})[:8]
    odd = {str(each) for each in constants if each > 1 and each not in _lengths(operation)}
    scored: dict[tuple[int, int, int], Atom] = {}
    everything = (1 << len(good)) - 1
    quantities = _quantities(library, operation)
    for atom in _atoms(quantities, operation, [each for each in constants if each > 1]):
        excluded = sum(1 << n for n, call in enumerate(bad) if not atom.holds(call))
        admitted = sum(1 << n for n, call in enumerate(good) if atom.holds(call[:2])) if excluded else 0
        if admitted and (_is_length(atom) or 3 * admitted.bit_count() >= len(good) // 2):
            alike = sum(1 for key in scored if key[:2] == (excluded, admitted))
            scored |= {(excluded, admitted, alike): atom} if alike < 3 else {}
    ranked = sorted(
        scored.items(),
        key=lambda each: (each[1].right.text in odd, -each[0][1].bit_count(), -each[0][0].bit_count()),
    )[:24]
    order = {atom: index for index, atom in enumerate(scored.values())}
    found: list[tuple[bool, int, int, int, tuple[Atom, ...]]] = []
    for count in range(1, _MOST_ATOMS + 1):
        for chosen in combinations(ranked[: 24 if count < 3 else 12], count):
            excluded, admitted = 0, everything
            for key, _ in chosen:
                excluded, admitted = excluded | key[0], admitted & key[1]
            atoms = tuple(sorted((atom for _, atom in chosen), key=order.__getitem__))
            is_redundant = any(set(other) < set(atoms) for *_, other in found)
            if excluded == (1 << len(bad)) - 1 and not is_redundant and _is_natural(atoms, good, admitted):
                is_odd = any(atom.right.text in odd or _is_roundabout(atom, quantities) for atom in atoms)
                place = sum(map(order.__getitem__, atoms))
                found.append((is_odd, -admitted.bit_count(), count, place, atoms))
    return [Precondition(each[-1]) for each in sorted(found, key=lambda each: each[:4])[:_CANDIDATES]]
