"""Guesses from the code what may keep a tree balanced: a stored height, a colour, or the height itself.

A guess only chooses the ghost numbers of `heights.py`, and any choice of them is sound. A wrong one is given
up at the first small tree that it does not fit.
"""

from __future__ import annotations

from collections import Counter

from heapwright.engines.sl.heights import BLACK, HEIGHT, STORED, Measure
from heapwright.forms.commands import Access, Assign, Call, Load, Store
from heapwright.forms.expressions import Binary, Cast, Constant, Expression, FunctionAddress, Register
from heapwright.forms.flow import expressions_of, registers_in, with_operands
from heapwright.forms.program import Function, Program
from heapwright.forms.types import BOOL, INTEGER, POINTER, STRUCT, Type
from heapwright.semantics.memory import key_of

_MOST_MEASURES = 6
_DEEPEST_LOAD = 2
#: A struct with more links to its own kind has an array of them, which is a row.
_MOST_LINKS = 6
_Place = tuple[Type, int]


class _Usage:
    """What the code does with each member of a struct."""

    def __init__(self, program: Program) -> None:
        self.nodes: dict[Type, None] = {}
        self.constants: dict[_Place, set[int]] = {}  #: that it is given, or is compared with
        self.stores: Counter[tuple[_Place, int]] = Counter()
        self.sums: dict[_Place, bool] = {}  #: it is given a sum; and whether of the same member elsewhere
        self.tested: set[_Place] = set()  #: it is compared with a constant, or given several
        self.tagged: dict[_Place, None] = {}  #: its lowest bit is tested
        self._program = program
        for function in program.functions.values():
            if not function.is_model:
                self._read(function)

    def _loaded_by(self, call: Call, depth: int) -> set[_Place]:
        found: set[_Place] = set()
        for command in (
            self._program.functions[call.callee.name].code if isinstance(call.callee, FunctionAddress) else ()
        ):
            if isinstance(command, Load) and command.owner is not None:
                found.add((command.owner, key_of(command.offset, command.type)))
            elif isinstance(command, Call) and depth:
                found |= self._loaded_by(command, depth - 1)
        return found

    def _read(self, function: Function) -> None:
        loaded: dict[Expression, _Place] = {}
        origins: dict[Expression, set[tuple[_Place, Expression]]] = {}  # each with the address that was read
        sums = 0
        for command in function.code:
            parts = expressions_of(command)
            self._note_tests(parts, loaded)
            sources = {origin for part in parts for origin in origins.get(part, ())}
            if isinstance(command, Assign | Call) and command.target is not None:
                sums |= _adds(command.reads(), sums) << command.target.index
                origins.setdefault(command.target, set()).update(sources)
                if isinstance(command, Call) and command.target.type.kind == INTEGER:
                    origins[command.target] |= {
                        (each, command.target) for each in self._loaded_by(command, _DEEPEST_LOAD)
                    }
            if not isinstance(command, Access) or command.owner is None or command.owner.kind != STRUCT:
                continue
            place = (command.owner, key_of(command.offset, command.type))
            self.nodes[command.owner] = None
            if command.type is BOOL:
                self.constants.setdefault(place, set())
                self.tested.add(place)
            if isinstance(command, Load) and command.target is not None:
                loaded[command.target] = place
                origins.setdefault(command.target, set()).add((place, command.address))
            elif isinstance(command, Store) and command.type.kind == INTEGER:
                if isinstance(command.value, Constant):
                    self.constants.setdefault(place, set()).add(command.value.value)
                    self.stores[place, command.value.value] += 1
                    self.tested.update([place] * (len(self.constants[place]) > 1))
                elif _adds([command.value], sums):
                    is_inherited = any(each == place and at is not command.address for each, at in sources)
                    self.sums[place] = self.sums.get(place, False) or is_inherited

    def _note_tests(self, parts: list[Expression], loaded: dict[Expression, _Place]) -> None:
        for part in parts:
            if (
                isinstance(part, Binary)
                and isinstance(part.right, Constant)
                and (place := loaded.get(_uncast(part.left)))
            ):
                if part.operator in ("==", "!="):
                    self.constants.setdefault(place, set()).add(part.right.value)
                    self.tested.add(place)
                elif (part.operator, part.right.value) == ("&", 1):
                    self.tagged[place] = None


def _uncast(expression: Expression) -> Expression:
    return _uncast(expression.operand) if isinstance(expression, Cast) else expression


def _adds(values: list[Expression], sums: int) -> bool:
    parts = with_operands(values)
    registers = registers_in([part for part in parts if isinstance(part, Register)])
    return bool(registers & sums) or any(isinstance(p, Binary) and p.operator in ("+", "-") for p in parts)


def measures_of(program: Program) -> list[Measure]:
    """The likeliest first."""
    usage, found = _Usage(program), list[Measure]()
    for node in usage.nodes:
        links = [key_of(f.offset, f.type) for f in node.scalars() if f.type.target is node]
        if 2 <= len(links) <= _MOST_LINKS:
            found += _guesses(node, links, usage)
    return found[:_MOST_MEASURES]


def _guesses(node: Type, links: list[int], usage: _Usage) -> list[Measure]:
    colours, stored, has_balance = list[Measure](), list[Measure](), False
    for field in node.scalars():
        place = (node, key := key_of(field.offset, field.type))
        constants = usage.constants.get(place)
        if place in usage.tagged:
            colours += [Measure(node, links, BLACK, key, bit, is_bit=True) for bit in (1, 0)]
        elif field.type.kind == POINTER:
            continue
        elif constants and (min(constants) < 0 or len(constants) > 2) and not usage.sums.get(place):
            has_balance = True
        elif place in usage.sums:
            leaves = sorted((constants or set()) & {0, 1}, reverse=True) or [1, 0]
            stored += [Measure(node, links, STORED, key, 1 - leaf) for leaf in leaves if usage.sums[place]]
        elif constants is not None and place in usage.tested:
            values = constants if len(constants) == 2 else {0, max(constants, default=1) or 1}
            ranked = sorted((-usage.stores[place, value], value) for value in values)  # Black is given most.
            colours += [Measure(node, links, BLACK, key, value) for _, value in ranked]
    colours.sort(key=lambda each: -len(usage.constants.get((node, each.key), (0, 1))))
    return [*stored, *colours, *[Measure(node, links, HEIGHT)] * has_balance]
