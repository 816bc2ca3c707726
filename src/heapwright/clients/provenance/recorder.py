"""Records what is done with a value and with the memory behind it, for one function or for all."""

from __future__ import annotations

from collections.abc import Iterable

from heapwright.clients.provenance.facts import Facts
from heapwright.clients.provenance.values import (
    LONGEST_PATH,
    NONE,
    Counter,
    Doubled,
    Local,
    joined,
    numbers,
    pointers,
)
from heapwright.clients.usage import (
    ELEMENT,
    Derived,
    Does,
    Origin,
    Slot,
    Summary,
    Use,
    Value,
    mask_of,
)
from heapwright.forms.commands import Call
from heapwright.forms.expressions import Global
from heapwright.forms.program import Function
from heapwright.forms.types import Type
from heapwright.result import Position


class Shared:
    """What all functions add to, and what an earlier pass has found of function pointers."""

    def __init__(self, tests: set[Position] | None) -> None:
        self.tests = tests  #: the places of the tests for NULL, where the front end adds others of its own
        self.summaries: dict[str, Summary] = {}
        self.uses: dict[Origin, Use] = {}  #: of fields, function addresses and conversions from floats
        self.calls: dict[Type, list[Call]] = {}  #: through pointers, by the type of the pointer
        self.handed: dict[Origin, list[tuple[Value, Type]]] = {}  #: the arguments of those calls
        self.computed: set[Origin] = set()  #: the fields that are given more than constants
        self.has_void_arrays = (
            False  #: some array of `void *` is given a pointer of another type, or new memory
        )
        self.targets: dict[Origin, list[str]] = {}  #: the functions that a field may hold


class Recorder:
    def __init__(self, function: Function, shared: Shared) -> None:
        self.function, self.shared = function, shared
        self.summary = shared.summaries[function.name]
        self.facts = Facts({}, {})  #: at the present command
        self.indices: dict[Origin, set[Derived]] = {}  #: of each pointer that is indexed
        self.doubled: dict[Origin, Use] = {}

    def use(self, origin: Origin) -> Use:
        if isinstance(origin.root, Doubled):
            return self.doubled.setdefault(origin, Use())
        if isinstance(origin.root, Local | Counter):
            return Use()
        uses = self.summary.uses if origin.is_given else self.shared.uses
        return uses.get(origin) or uses.setdefault(origin, Use())

    def note(self, value: Iterable[Derived], does: Does) -> None:
        for origin, _ in value:
            self.use(origin).does |= does
            if Does.TRUSTS in does and origin.is_given and origin not in self.facts.accessed:
                self.facts.accessed |= {origin}

    def tested(self, value: Value) -> list[Derived]:
        """A test that comes after an access is taken to be meant for whatever else the value may be."""
        found = [each for each in pointers(value) if each[1] == 0]
        return [each for each in found if len(found) == 1 or each[0] not in self.facts.accessed]

    def touch(self, address: Value, size: int, does: Does) -> None:
        for origin, shift in pointers(address):
            use = self.use(origin)
            use.does |= does
            if shift is None:
                use.does |= Does.INDEXES
                self.indices.setdefault(origin, set()).update(numbers(address))
                self.note(numbers(address), Does.INDEXES)
            elif shift < 0:
                use.does |= Does.PRECEDES
            else:
                self.touch_bytes(origin, mask_of(shift, size), does)
        if does is Does.WRITES:
            self.write_surely(address, mask_of(0, size))

    def write_surely(self, address: Value, mask: int) -> None:
        for (root, path, _), shift in address if len(address) == 1 else ():
            if isinstance(root, int) and not path and shift is not None and shift >= 0:
                self.facts.sure[root] = self.facts.sure.get(root, 0) | mask << shift

    def touch_bytes(self, origin: Origin, mask: int, does: Does) -> None:
        use, written = self.use(origin), self.facts.written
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
        for (root, path, _), shift in pointers(address):
            if isinstance(root, Global):
                found.append(Origin(Slot(root, ELEMENT if shift is None else shift), (), is_number))
            elif len(path) < LONGEST_PATH and (
                isinstance(root, int) or (isinstance(root, Slot) and not has_slot)
            ):
                found.append(Origin(root, (*path, ELEMENT if shift is None else shift), is_number))
        return found

    def loaded(self, address: Value, is_number: bool, slots: list[Origin]) -> Value:
        value: frozenset[tuple[Origin, int | None]] = frozenset(
            (cell, int(is_number)) for cell in slots + self._cells(address, is_number, bool(slots))
        )
        for origin, shift in pointers(address):
            if isinstance(origin.root, Local):
                value |= self.facts.values.get((origin.root.register, shift), NONE)
        return value

    def store(self, address: Value, value: Value, slots: list[Origin], owner: Type | None) -> None:
        summary = self.summary
        is_local = all(isinstance(origin.root, Local) for origin, _ in pointers(address))
        is_local = is_local and bool(pointers(address))
        for origin, shift in pointers(address):
            if isinstance(origin.root, Local):
                place = (origin.root.register, shift)
                self.facts.values[place] = joined(self.facts.values.get(place, NONE), value)
            elif isinstance(origin.root, Global):
                summary.changes.add(origin.root)
            elif isinstance(origin.root, int) and not origin.path and shift is not None:
                kept = frozenset(each for each in value if not isinstance(each[0].root, Local | Counter))
                summary.stores[origin.root, shift] = joined(
                    summary.stores.get((origin.root, shift), NONE), kept
                )
        if not is_local and (owner or any(not o.is_given or o.path for o, _ in pointers(address))):
            summary.changes.add(owner)
        for origin, _ in value:
            use = self.use(origin)
            cells = slots + self._cells(address, origin.is_number, bool(slots))
            use.flows.update(
                cell for cell in cells if not cell.is_given and cell.is_number == origin.is_number
            )
            use.does |= Does.NOTHING if is_local else Does.KEEPS

    def free(self, value: Value) -> None:
        self.note(pointers(value), Does.FREES)
        self.summary.frees = True
