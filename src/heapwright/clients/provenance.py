"""The data-flow analysis behind `usage.py`: where each register's value came from, command by command."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from heapq import heappop, heappush
from typing import NamedTuple

from heapwright.clients.usage import (
    ACCESSES,
    ELEMENT,
    RETURNED,
    WIDEST,
    Derived,
    Does,
    Extent,
    Origin,
    Slot,
    Summary,
    Use,
    Value,
    field_of,
    mask_of,
)
from heapwright.forms import commands
from heapwright.forms.commands import Access, Branch, Bulk, Call, Command, Intrinsic
from heapwright.forms.expressions import Binary, Cast, Constant, Expression, FunctionAddress, Global, Register
from heapwright.forms.flow import Flow, expressions_of
from heapwright.forms.program import Function
from heapwright.forms.types import FLOAT, NOTHING, POINTER, Type

_LONGEST_PATH = 2
_MOST_ORIGINS = 24
_NONE: Value = frozenset()
FRESH = Origin("fresh")
_NO_LIMIT = Origin("no limit", (), True)
_PRODUCT = Origin("product", (), True)
_MEASURING = ("length", "terminated")
_RANGES = {"readable": Does.READS, "writable": Does.WRITES, "havoc": Does.WRITES, "string": Does.WRITES}


class Counter(NamedTuple):
    """The root of a value that a loop steps on."""

    register: int


@dataclass(frozen=True)
class Doubled:
    """The root of a value that a loop multiplies, as when it rounds a capacity up."""

    register: int


class Local(NamedTuple):
    """The root of the address of a variable."""

    register: int


class Shared:
    """What all functions add to, and what an earlier pass has found of function pointers."""

    def __init__(self) -> None:
        self.summaries: dict[str, Summary] = {}
        self.uses: dict[Origin, Use] = {}  #: of fields, function addresses and conversions from floats
        self.calls: dict[Type, list[Call]] = {}  #: through pointers, by the type of the pointer
        self.handed: dict[Origin, list[tuple[Value, Type]]] = {}  #: the arguments of those calls
        self.computed: set[Origin] = set()  #: the fields that are given more than constants
        self.has_void_arrays = (
            False  #: some array of `void *` is given a pointer of another type, or new memory
        )
        self.targets: dict[Origin, list[str]] = {}  #: the functions that a field may hold


class _Facts:
    """What holds before a command."""

    def __init__(self, values: dict[object, Value], written: dict[int, int]) -> None:
        self.values = values  #: by register, or by the register and offset of a variable in memory
        self.written = written  #: on some path, through each parameter
        self.sure: dict[int, int] = {}  #: on every path
        self.accessed: frozenset[Origin] = frozenset()

    def copy(self) -> _Facts:
        twin = _Facts(self.values.copy(), self.written.copy())
        twin.accessed, twin.sure = self.accessed, self.sure.copy()
        return twin

    def absorb(self, other: _Facts) -> bool:
        has_changed = False
        for place, value in other.values.items():
            own = self.values.get(place, _NONE)
            if not value <= own and len(own) < _MOST_ORIGINS and (joined := _joined(own, value)) != own:
                self.values[place], has_changed = joined, True
        for parameter, mask in other.written.items():
            if mask & ~self.written.get(parameter, 0):
                self.written[parameter], has_changed = mask | self.written.get(parameter, 0), True
        for parameter, mask in self.sure.items():
            if mask & ~other.sure.get(parameter, 0):
                self.sure[parameter], has_changed = mask & other.sure.get(parameter, 0), True
        has_changed |= not other.accessed <= self.accessed
        self.accessed |= other.accessed
        return has_changed


def _joined(one: Value, other: Value) -> Value:
    """An origin keeps the first constant that it has, so that a pointer that walks comes to rest."""
    known = {origin for origin, _ in one}
    return one | {(origin, None if origin in known else shift) for origin, shift in other - one}


def _counters(value: Value) -> set[Origin]:
    return {origin for origin, _ in value if isinstance(origin.root, Counter)}


def _pointers(value: Value) -> list[Derived]:
    return [each for each in value if not each[0].is_number and not isinstance(each[0].root, Counter)]


def _numbers(value: Value) -> Value:
    return frozenset(each for each in value if each[0].is_number)


def _constant(value: Expression | None) -> int | None:
    return value.value if isinstance(value, Constant) else None


def _sets_bits(load: Access, store: Command) -> bool:
    """Whether the load only keeps the neighbours of a bit-field that is assigned."""
    is_pair = isinstance(store, commands.Store) and (store.address, store.offset) == (
        load.address,
        load.offset,
    )
    fields = load.owner.fields if is_pair and load.owner is not None else []
    return any(field.is_bit_field and field.name == load.field for field in fields)


def _is_outside(origin: Origin) -> bool:
    return isinstance(origin.root, int | Slot)


class Provenance:
    """One pass over one function, which adds to its summary."""

    def __init__(self, function: Function, flow: Flow, shared: Shared) -> None:
        self._function, self._flow, self._shared = function, flow, shared
        self._summary = shared.summaries[function.name]
        self._facts = _Facts({}, {})
        self._indices: dict[Origin, set[Derived]] = {}  # of each pointer that is indexed
        self._returns: dict[commands.Return, dict[int, int]] = {}
        self._doubled: dict[Origin, Use] = {}
        self._comparisons: set[tuple[Value, Value]] = set()
        self._ceilings: dict[Origin, int] = {}  # the constant that each counter stays below
        self._open_ended: set[Origin] = set()  # pointers that a callee indexes, or that may end at a zero

    def run(self) -> None:
        flow, parameters = self._flow, self._function.parameters
        start: dict[object, Value] = {}
        for index, parameter in enumerate(parameters):
            is_number = parameter.type.kind != POINTER
            start[parameter.index] = frozenset({(Origin(index, (), is_number), int(is_number))})
        before, waiting = {0: _Facts(start, {})}, [(0, 0)]
        while waiting:
            _, index = heappop(waiting)
            self._facts = before[index].copy()
            for after in self._stretch(index):
                is_new = after not in before
                if is_new:
                    before[after] = self._facts.copy()
                if (is_new or before[after].absorb(self._facts)) and (flow.rank[after], after) not in waiting:
                    heappush(waiting, (flow.rank[after], after))
        self._summary.sure = {index: self._surely_written(index) for index in range(len(parameters))}
        for one, other in self._comparisons if self._doubled else ():
            self._size_like(one, other)
            self._size_like(other, one)
        for origin, indices in self._indices.items():
            self._bound_by_tests(origin, frozenset(indices))
            self._bound_by_constants(origin, frozenset(indices))

    def _size_like(self, limit: Value, value: Value) -> None:
        """A number up to which another is doubled sizes whatever that one does."""
        for use in [self._doubled[origin] for origin, _ in value if origin in self._doubled]:
            for origin, _ in _numbers(limit):
                self._use(origin).does |= use.does & Does.SIZES
                self._use(origin).flows |= use.flows

    def _surely_written(self, parameter: int) -> int:
        """A return that has written less counts as a failure if its constant tells it from the others."""
        masks = [
            (_constant(command.value), sure.get(parameter, 0)) for command, sure in self._returns.items()
        ]
        most = max((mask for _, mask in masks), key=int.bit_count, default=0)
        successes = {result for result, mask in masks if mask == most}
        for result, mask in masks:
            is_refusal = (
                not mask
                and self._function.result.size == 0
                and Does.TESTS in self._summary.use(parameter).does
            )
            most &= -1 if is_refusal or (result is not None and result not in successes) else mask
        return most

    def _stretch(self, index: int) -> list[int]:
        """Runs up to the next branch or join."""
        while True:
            command = self._flow.code[index]
            value = self._perform(command)
            if command.target is not None:
                self._facts.values[command.target.index] = value
            successors = command.successors()
            if len(successors) != 1 or self._flow.is_join[successors[0]]:
                return successors
            index = successors[0]

    def _use(self, origin: Origin) -> Use:
        if isinstance(origin.root, Doubled):
            return self._doubled.setdefault(origin, Use())
        if isinstance(origin.root, Local | Counter):
            return Use()
        uses = self._summary.uses if origin.is_given else self._shared.uses
        return uses.get(origin) or uses.setdefault(origin, Use())

    def _note(self, value: Iterable[Derived], does: Does) -> None:
        for origin, _ in value:
            self._use(origin).does |= does
            if Does.TRUSTS in does and origin.is_given and origin not in self._facts.accessed:
                self._facts.accessed |= {origin}

    # Expressions

    def _value(self, expression: Expression) -> Value:
        if isinstance(expression, Register):
            if expression.in_memory:
                return frozenset({(Origin(Local(expression.index)), 0)})
            return self._facts.values.get(expression.index, _NONE)
        if isinstance(expression, Constant):
            return frozenset({(_NO_LIMIT, 1)}) if expression.value >= (1 << 32) - 1 else _NONE
        if isinstance(expression, Global | FunctionAddress):
            return frozenset({(Origin(expression), 0)})
        if isinstance(expression, Cast):
            return self._value(expression.operand)
        if not isinstance(expression, Binary):
            return _NONE
        left, right = self._value(expression.left), self._value(expression.right)
        if expression.compares:
            self._compare(expression, left, right)
            return _NONE
        constant = next((c.value for c in expression.operands() if isinstance(c, Constant)), None)
        if expression.type.kind == POINTER:
            step = constant if constant is None or expression.operator == "+" else -constant
            return self._moved(left | right, step)
        both = _numbers(left | right) - {(_NO_LIMIT, 1)}
        if expression.operator in ("/", ">>", "%"):
            return frozenset((origin, None) for origin, _ in both)
        if expression.operator != "*":
            return both
        if constant is None:
            return both | {(_PRODUCT, 1)}
        return frozenset((origin, factor and factor * constant) for origin, factor in both)

    def _moved(self, value: Value, step: int | None) -> Value:
        return frozenset(
            each
            if each[0].is_number
            else (each[0], None if step is None or each[1] is None else each[1] + step)
            for each in value
        )

    def _compare(self, test: Binary, left: Value, right: Value) -> None:
        if test.operator not in ("==", "!="):
            is_limit = not any(isinstance(part, Constant) for part in test.operands())
            self._note(_numbers(left | right), Does.ORDERS | Does.LIMITS if is_limit else Does.ORDERS)
        self._comparisons.add((left, right))
        if isinstance(test.right, Constant):
            self._compare_constant(left, test.operator, test.right.value)
        for one, other in ((left, right), (right, left)) if test.left.type.kind == POINTER else ():
            for origin, _ in _pointers(one):
                self._use(origin).compared |= {each for each, _ in _pointers(other) if each != origin}

    def _compare_constant(self, value: Value, operator: str, constant: int) -> None:
        for origin, factor in _numbers(value):
            if isinstance(origin.root, Counter) and factor == 1 and operator != "==":
                ceiling = constant + (operator in ("<=", ">"))
                self._ceilings[origin] = max(self._ceilings.get(origin, 0), ceiling)
            elif constant == 0 and origin.path:
                self._open_ended.add(Origin(origin.root, origin.path[:-1]))

    def _test(self, branch: Branch) -> None:
        self._value(branch.condition)
        if not any(self._asserts(successor) for successor in branch.successors()):
            self._note_test(branch.condition, True)

    def _note_test(self, test: Expression, has_signs: bool) -> None:
        if not isinstance(test, Binary) or not test.compares or self._function.is_model:
            return
        for side, other in (test.operands(), test.operands()[::-1]):
            if isinstance(other, Constant) and other.value in (0, 1, -1):
                value, is_order = self._value(side), test.operator not in ("==", "!=")
                source = side.operand if isinstance(side, Cast) else side
                if POINTER in (side.type.kind, source.type.kind):
                    self._note(self._tested(value), Does.TESTS)
                elif has_signs and (is_order or other.value < 0) and len(value) == 1:
                    self._note(value, Does.TESTS)

    def _tested(self, value: Value) -> list[Derived]:
        """A test that comes after an access is taken to be meant for whatever else the value may be."""
        pointers = [each for each in _pointers(value) if each[1] == 0]
        return [each for each in pointers if len(pointers) == 1 or each[0] not in self._facts.accessed]

    def _asserts(self, index: int) -> bool:
        command = self._flow.code[index]
        return isinstance(command, commands.Fail) and command.id == "assertion"

    # Commands

    def _perform(self, command: Command) -> Value:
        if not isinstance(command, Branch):
            for part in expressions_of(command):
                self._note_test(part, False)
        if isinstance(command, commands.Assign):
            return self._assigned(command)
        if isinstance(command, Access):
            return self._accessed(command)
        if isinstance(command, Branch):
            self._test(command)
        elif isinstance(command, Call):
            return self._called(command)
        elif isinstance(command, commands.Allocate) and command.storage == commands.HEAP:
            self._note(_numbers(self._value(command.size)), Does.SIZES)
            self._summary.allocates = True
            return frozenset({(FRESH, 0)})
        elif isinstance(command, commands.Free):
            self._free(self._value(command.pointer))
        elif isinstance(command, Bulk | Intrinsic):
            return self._on_range(command)
        elif isinstance(command, commands.Calculate) and command.target is not None:
            value = frozenset().union(*map(self._value, command.arguments))
            is_cut = command.operation == "convert" and command.target.type.kind != FLOAT
            return value | {(Origin(command, (), True), 1)} if is_cut else value
        elif isinstance(command, commands.Return):
            self._return(command)
        return _NONE

    def _assigned(self, command: commands.Assign) -> Value:
        value, part, step = self._value(command.value), command.value, 0
        while isinstance(part, Cast):
            part = part.operand
        if (
            isinstance(part, Binary)
            and part.operator in ("*", "<<")
            and part.left is command.target is not None
        ):
            return value | {(Origin(Doubled(command.target.index), (), True), 1)}
        if isinstance(part, Binary) and part.operator in ("+", "-") and command.target is not None:
            step = abs(part.right.value) if isinstance(part.right, Constant) else 1
            source = part.left
            while isinstance(source, Cast):
                source = source.operand
            if source is command.target or (isinstance(source, Register) and not source.name):
                counter = Origin(Counter(command.target.index), (), True)
                return value | {(counter, step if command.target.type.kind == POINTER else 1)}
        return value

    def _return(self, command: commands.Return) -> None:
        summary, self._returns[command] = self._summary, self._facts.sure.copy()
        if command.value is not None:
            value = self._value(command.value)
            kept = frozenset(each for each in value if not isinstance(each[0].root, Local | Counter))
            summary.result = (
                _joined(summary.result, kept) if len(summary.result) < _MOST_ORIGINS else summary.result
            )
            summary.result_types.add(command.value.type)

    def _free(self, value: Value) -> None:
        self._note(_pointers(value), Does.FREES)
        self._summary.frees = True

    def _accessed(self, command: Access) -> Value:
        address = self._moved(self._value(command.address), command.offset)
        is_load = isinstance(command, commands.Load)
        if is_load and _sets_bits(command, self._flow.code[command.next]):
            return _NONE
        self._touch(address, command.type.size, Does.READS if is_load else Does.WRITES)
        self._note(_pointers(address), Does.TRUSTS)
        slots = []
        if command.owner is not None:
            slots.append(field_of(command.owner, command.offset, command.type.kind != POINTER))
            for origin, _ in _pointers(address):
                self._use(origin).structs.add(command.owner)
        if not isinstance(command, commands.Store):
            return self._loaded(address, command.type.kind != POINTER, slots)
        value = self._value(command.value)
        self._store(address, value, slots, command.owner)
        self._shared.computed.update(slots if not isinstance(command.value, Constant) else [])
        if command.type.target is NOTHING and any(shift is None for _, shift in _pointers(address)):
            is_typed = command.value.type.target not in (NOTHING, None) or any(
                each == FRESH for each, _ in value
            )
            self._shared.has_void_arrays |= is_typed and not self._function.is_model
        return _NONE

    def _touch(self, address: Value, size: int, does: Does) -> None:
        for origin, shift in _pointers(address):
            use = self._use(origin)
            use.does |= does
            if shift is None:
                use.does |= Does.INDEXES
                self._indices.setdefault(origin, set()).update(_numbers(address))
                self._note(_numbers(address), Does.INDEXES)
            elif shift < 0:
                use.does |= Does.PRECEDES
            else:
                self._touch_bytes(origin, mask_of(shift, size), does)
        if does is Does.WRITES:
            self._write_surely(address, mask_of(0, size))

    def _write_surely(self, address: Value, mask: int) -> None:
        for (root, path, _), shift in address if len(address) == 1 else ():
            if isinstance(root, int) and not path and shift is not None and shift >= 0:
                self._facts.sure[root] = self._facts.sure.get(root, 0) | mask << shift

    def _touch_bytes(self, origin: Origin, mask: int, does: Does) -> None:
        use, written = self._use(origin), self._facts.written
        parameter = origin.root if isinstance(origin.root, int) and not origin.path else -1
        if does is Does.READS:
            use.read |= mask & ~written.get(parameter, 0)
        else:
            use.written |= mask
            if parameter >= 0:
                written[parameter] = written.get(parameter, 0) | mask

    def _cells(self, address: Value, is_number: bool, has_slot: bool) -> list[Origin]:
        """The origins of what lies at the address."""
        found = []
        for (root, path, _), shift in _pointers(address):
            if isinstance(root, Global):
                found.append(Origin(Slot(root, ELEMENT if shift is None else shift), (), is_number))
            elif len(path) < _LONGEST_PATH and (
                isinstance(root, int) or (isinstance(root, Slot) and not has_slot)
            ):
                found.append(Origin(root, (*path, ELEMENT if shift is None else shift), is_number))
        return found

    def _loaded(self, address: Value, is_number: bool, slots: list[Origin]) -> Value:
        value: frozenset[tuple[Origin, int | None]] = frozenset(
            (cell, int(is_number)) for cell in slots + self._cells(address, is_number, bool(slots))
        )
        for origin, shift in _pointers(address):
            if isinstance(origin.root, Local):
                value |= self._facts.values.get((origin.root.register, shift), _NONE)
        return value

    def _store(self, address: Value, value: Value, slots: list[Origin], owner: Type | None) -> None:
        summary = self._summary
        is_local = all(isinstance(origin.root, Local) for origin, _ in _pointers(address))
        is_local = is_local and bool(_pointers(address))
        for origin, shift in _pointers(address):
            if isinstance(origin.root, Local):
                place = (origin.root.register, shift)
                self._facts.values[place] = _joined(self._facts.values.get(place, _NONE), value)
            elif isinstance(origin.root, Global):
                summary.changes.add(origin.root)
            elif isinstance(origin.root, int) and not origin.path and shift is not None:
                kept = frozenset(each for each in value if not isinstance(each[0].root, Local | Counter))
                summary.stores[origin.root, shift] = _joined(
                    summary.stores.get((origin.root, shift), _NONE), kept
                )
        if not is_local and (owner or any(not o.is_given or o.path for o, _ in _pointers(address))):
            summary.changes.add(owner)
        for origin, _ in value:
            use = self._use(origin)
            cells = slots + self._cells(address, origin.is_number, bool(slots))
            use.flows.update(
                cell for cell in cells if not cell.is_given and cell.is_number == origin.is_number
            )
            use.does |= Does.NOTHING if is_local else Does.KEEPS

    # Ranges and their sizes

    def _on_range(self, command: Bulk | Intrinsic) -> Value:
        operation, values = command.operation, [self._value(argument) for argument in command.arguments]
        if operation in _MEASURING:
            self._note(_pointers(values[0]), Does.READS | Does.INDEXES | Does.TRUSTS)
            self._limit(values[0], values[1])
        elif operation in _RANGES:
            self._range(values[0], command.arguments[1], _RANGES[operation])
        elif operation in ("copy", "move", "fill"):
            if operation != "fill":
                self._range(values[1], command.arguments[2], Does.READS)
            self._range(values[0], command.arguments[2], Does.WRITES)
        elif operation == "format_write":
            self._range(values[2], command.arguments[3], Does.WRITES)
        elif operation in ("extent", "replace"):
            self._free(values[0])
            return frozenset({(FRESH, 0)}) if operation == "replace" else _NONE
        elif operation == "somewhere":
            return self._moved(values[0], None)
        return _NONE

    def _range(self, address: Value, size: Expression, does: Does) -> None:
        self._note(_pointers(address), Does.TRUSTS)
        if isinstance(size, Constant) and not size.value:
            return
        if does is Does.WRITES:
            self._store(address, _NONE, [], None)
        if isinstance(size, Constant):
            self._touch(address, size.value, does)
        else:
            self._note(_pointers(address), does | Does.INDEXES)
            self._limit(address, self._value(size))

    def _limit(self, address: Value, size: Value, extent: Extent | None = None) -> None:
        """The range at the address has this size; or as a callee has it, that `extent` of these numbers."""
        if (_NO_LIMIT, 1) in size and len(size) == 1:
            self._note(_pointers(address), Does.MEASURES)
        self._note(_numbers(address | size), Does.INDEXES)
        for origin, shift in _pointers(address):
            if shift is None:
                self._indices.setdefault(origin, set()).update(_numbers(address))
            else:
                self._add_extent(origin, size, extent or Extent(frozenset(), 1, False, True))

    def _add_extent(self, pointer: Origin, size: Value, outer: Extent) -> None:
        """A parameter's extent is given in parameters, and a field's in fields."""
        parts = [
            each for each in _numbers(size) if _is_outside(each[0]) and each[0].is_given == pointer.is_given
        ]
        parts = [each for each in parts if ELEMENT not in each[0].path and RETURNED not in each[0].path]
        if 0 < len(parts) <= 3 and _is_outside(pointer):
            scale = max(1 if factor is None else outer.scale * factor for _, factor in parts)
            is_product = outer.is_product or (_PRODUCT, 1) in size
            if 0 < scale <= 1 << 16:
                extent = Extent(frozenset(origin for origin, _ in parts), scale, is_product, outer.is_stated)
                self._use(pointer).extents.add(extent)

    def _bound_by_tests(self, pointer: Origin, indices: Value) -> None:
        """An index is compared with a limit, or counts down from it, or a count runs beside it."""
        own = {origin for origin, _ in indices if origin not in (_PRODUCT, _NO_LIMIT)}
        counters = [each for each in indices if isinstance(each[0].root, Counter)]
        stride = min((factor or 1 for _, factor in counters), default=1)
        extent, limits, countdowns, totals = Extent(frozenset(), stride, False, False), [], [], []
        for one, other in self._comparisons:
            for side, limit in ((one, other), (other, one)):
                outer = frozenset(each for each in _numbers(limit) if each[0] not in own)
                if any(origin == pointer for origin, _ in limit):
                    self._add_extent(pointer, outer, extent._replace(scale=1))
                elif any(origin in own for origin, _ in side):
                    limits.append(outer)
                if len(limit) == 1 and not outer and not own.isdisjoint(_counters(side)):
                    totals.append(limit)  # The index moves by parts of it.
                if not limit and _counters(side):
                    countdowns.append(_numbers(side))
        known = len(self._use(pointer).extents)
        for limit in limits:
            self._add_extent(pointer, limit, extent)
        for limit in (
            (totals or countdowns) if counters and len(self._use(pointer).extents) == known == 0 else []
        ):
            self._add_extent(pointer, limit, extent)

    def _bound_by_constants(self, pointer: Origin, indices: Value) -> None:
        """A parameter that only counters with constant limits index is accessed at fixed offsets."""
        use = self._use(pointer)
        sizes = [self._ceilings.get(origin, 0) * (factor or 0) for origin, factor in indices]
        is_open = use.extents or Does.MEASURES in use.does or pointer in self._open_ended
        is_fixed = bool(sizes) and all(1 < size <= WIDEST for size in sizes)
        if pointer.is_given and not pointer.path and is_fixed and not is_open:
            use.does &= ~Does.INDEXES
            for does in use.does & ACCESSES:
                self._touch_bytes(pointer, mask_of(0, max(sizes)), does)

    # Calls

    def _called(self, command: Call) -> Value:
        arguments = [self._value(argument) for argument in command.arguments]
        if isinstance(command.callee, FunctionAddress):
            return self._apply(command.callee.name, arguments)
        callees = [origin for origin, _ in _pointers(self._value(command.callee))]
        calls = self._shared.calls.setdefault(command.callee.type, [])
        calls += [] if command in calls else [command]
        is_number = command.target is not None and command.target.type.kind != POINTER
        result: Value = frozenset(
            (Origin(root, (*path, RETURNED), is_number), int(is_number)) for root, path, _ in callees
        )
        for callee in callees:
            self._use(callee).does |= Does.CALLS | Does.TRUSTS
            handed = self._shared.handed.setdefault(callee, []) if not callee.is_given else []
            handed += [(value, each.type) for value, each in zip(arguments, command.arguments, strict=True)]
            for name in self._shared.targets.get(callee, ()):
                result |= self._apply(name, arguments)
        return result

    def _apply(self, name: str, arguments: list[Value]) -> Value:
        callee, summary = self._shared.summaries.get(name), self._summary
        if callee is None:
            return _NONE
        for origin, use in list(callee.uses.items()):
            self._apply_use(self._actual(origin, arguments), use, arguments)
        for (parameter, offset), value in list(callee.stores.items()):
            address = self._moved(arguments[parameter] if parameter < len(arguments) else _NONE, offset)
            self._store(address, self._translated(value, arguments), [], None)
        for value, mask in zip(arguments, callee.sure.values(), strict=False):
            self._write_surely(value, mask)
        summary.changes |= callee.changes
        summary.allocates |= callee.allocates
        summary.frees |= callee.frees
        if (FRESH, 0) in callee.result:
            summary.result_types |= callee.result_types
        return self._translated(callee.result, arguments)

    def _actual(self, origin: Origin, arguments: list[Value]) -> Value:
        if not isinstance(origin.root, int):
            return frozenset({(origin, int(origin.is_number))})
        value = arguments[origin.root] if origin.root < len(arguments) else _NONE
        for depth, offset in enumerate(origin.path, 1):
            is_number = origin.is_number and depth == len(origin.path)
            if offset == RETURNED:
                callees = [each for each, _ in _pointers(value) if len(each.path) <= _LONGEST_PATH]
                value = frozenset(
                    (Origin(root, (*path, RETURNED), is_number), 0) for root, path, _ in callees
                )
            else:
                value = self._loaded(self._moved(value, None if offset == ELEMENT else offset), is_number, [])
        return value

    def _translated(self, value: Value, arguments: list[Value]) -> Value:
        found: Value = _NONE
        for origin, shift in value:
            actual = self._actual(origin, arguments)
            found |= _numbers(actual) if origin.is_number else self._moved(actual, shift)
        return found

    def _apply_use(self, value: Value, use: Use, arguments: list[Value]) -> None:
        does = use.does & ~(Does.TESTS | Does.DELEGATES | Does.TRUSTS)
        is_guarded = Does.TESTS in use.does or (Does.DELEGATES in use.does and Does.TRUSTS not in use.does)
        does |= Does.NOTHING if is_guarded else use.does & Does.TRUSTS
        self._note(self._tested(value) + list(_numbers(value)) if is_guarded else [], Does.DELEGATES)
        others = [each for other in use.compared for each, _ in _pointers(self._actual(other, arguments))]
        for origin, shift in value:
            own = self._use(origin)
            own.flows |= use.flows
            self._note([(origin, shift)], does)
            if origin.is_number:
                continue
            self._open_ended.update([origin] * (Does.INDEXES in use.does))
            own.structs |= use.structs
            own.compared.update(other for other in others if other != origin)
            if shift is not None and shift >= 0:
                self._touch_bytes(origin, use.read << shift, Does.READS)
                self._touch_bytes(origin, use.written << shift, Does.WRITES)
            elif use.does & ACCESSES:
                self._touch(frozenset({(origin, shift)}) | _numbers(value), use.size, use.does & ACCESSES)
            if Does.WRITES in use.does and isinstance(origin.root, Global):
                self._summary.changes.add(origin.root)
        if Does.WRITES in use.does and any(not o.is_given or o.path for o, _ in _pointers(value)):
            self._summary.changes.add(None)
        for extent in list(use.extents):
            size = frozenset().union(*(self._actual(number, arguments) for number in extent.numbers))
            self._limit(value, size, extent)
