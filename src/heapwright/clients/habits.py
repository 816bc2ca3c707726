"""What a library does with each parameter and field: the summaries, closed over what is stored where."""

from __future__ import annotations

from typing import Literal

from heapwright.clients.provenance.analysis import Provenance
from heapwright.clients.provenance.recorder import Shared
from heapwright.clients.provenance.values import FRESH
from heapwright.clients.usage import (
    ACCESSES,
    INHERITED,
    RETURNED,
    Does,
    Extent,
    Origin,
    Summary,
    Use,
    field_of,
    merged,
)
from heapwright.forms.commands import Calculate, Call
from heapwright.forms.expressions import FunctionAddress
from heapwright.forms.flow import Flow, call_graph, components
from heapwright.forms.program import Function, Program
from heapwright.forms.types import FUNCTION, INTEGER, POINTER, VOID, Field, Type
from heapwright.result import Position

Hook = Literal["allocator", "deallocator", "callback"]
_MOST_ROUNDS = 4


class Habits:
    def __init__(self, program: Program, tests: set[Position] | None = None) -> None:
        """With `tests`, only a branch at one of these places counts as a test for NULL."""
        self._program = program
        self._flows = {f: Flow(f) for f in (program.initialiser, *program.functions.values()) if f.code}
        self._shared = Shared(tests)
        self._measures: dict[Type, list[tuple[Field, Field]]] = {}
        self._summarise(call_graph(program, False))
        self._shared.targets = self._targets()
        if self._shared.targets:
            targets = {name for names in self._shared.targets.values() for name in names}
            graph = call_graph(program)
            self._summarise({name: graph[name] for name in [*targets & graph.keys(), *graph]})

    def _summarise(self, graph: dict[str, set[str]]) -> None:
        functions = {function.name: function for function in self._flows}
        for names in components(graph):
            members = [functions[name] for name in names if name in functions]
            summaries = [self._shared.summaries.setdefault(each.name, Summary()) for each in members]
            for _ in range(_MOST_ROUNDS if len(names) > 1 or names[0] in graph[names[0]] else 1):
                before = [summary.weight() for summary in summaries]
                for function in members:
                    Provenance(function, self._flows[function], self._shared).run()
                if before == [summary.weight() for summary in summaries]:
                    break

    def _targets(self) -> dict[Origin, list[str]]:
        """The functions that the library itself puts into each field."""
        found: dict[Origin, list[str]] = {}
        for origin, use in self._shared.uses.items():
            if isinstance(origin.root, FunctionAddress):
                for slot in self.downstream(use):
                    names = found.setdefault(slot, [])
                    names += [] if origin.root.name in names else [origin.root.name]
        return found

    def downstream(self, use: Use) -> list[Origin]:
        slots = list(use.flows)
        for slot in slots:
            slots += [each for each in self.field(slot).flows if each not in slots]
        return slots

    def summary(self, function: Function) -> Summary:
        return self._shared.summaries.get(function.name) or Summary()

    def field(self, slot: Origin) -> Use:
        return self._shared.uses.get(slot) or Use()

    def is_set(self, slot: Origin) -> bool:
        """Whether the library stores anything there but constants."""
        uses = [self._shared.uses, *(summary.uses for summary in self._shared.summaries.values())]
        return any(slot in use.flows for each in uses for use in each.values())

    def varies(self, slot: Origin) -> bool:
        """Whether a number in this field is ever anything but a constant."""
        return slot in self._shared.computed

    def keeps_addresses_in_void_arrays(self) -> bool:
        return self._shared.has_void_arrays

    def measures(self, struct: Type) -> list[tuple[Field, Field]]:
        """Each array of a struct, with each number that limits an index into it or sizes an allocation."""
        if struct not in self._measures:
            fields = struct.scalars()
            arrays = [
                (each, self.field(field_of(struct, each.offset))) for each in fields if each.type.target
            ]
            counts = [
                (each, field_of(struct, each.offset, True)) for each in fields if each.type.kind == INTEGER
            ]
            self._measures[struct] = [
                (array, count)
                for array, use in arrays
                for count, number in counts
                if Does.INDEXES in use.does
                if Does.SIZES in self.field(number).does
                or any(number in each.numbers for each in use.extents)
            ]
        return self._measures[struct]

    def has_product(self, struct: Type) -> bool:
        """Whether it may have an array of bytes whose size is a count times the size of an element."""
        inner = [struct, *(field.type.target for field in struct.fields if field.type.target)]
        pointers = ((each, field) for each in inner for field in each.fields if field.type.target)
        return any(
            field.type.target.size < 2
            and field.type.target.kind != FUNCTION
            and not each.reaches_itself()
            and Does.INDEXES in self.field(field_of(each, field.offset)).does
            for each, field in pointers
            if field.type.target is not None
        )

    def calls(self, type: Type) -> list[Call]:
        """Through pointers of this type."""
        return self._shared.calls.get(type, [])

    def later(self, use: Use) -> Use:
        """What any function may do with a value, once this use has stored it."""
        return merged(map(self.field, self.downstream(use)), INHERITED)

    def extents(self, use: Use, numbers: dict[Origin, Use]) -> set[Extent]:
        """In terms of these numbers, which may be stored beside the pointer that they measure."""
        found = {extent for extent in use.extents if all(number.is_given for number in extent.numbers)}
        sources = {slot: origin for origin, each in numbers.items() for slot in self.downstream(each)}
        for extent in self.later(use).extents if not found else ():
            if extent.numbers <= sources.keys():
                found.add(extent._replace(numbers=frozenset(sources[slot] for slot in extent.numbers)))
        return found

    def defaults(self, origin: Origin, use: Use) -> list[FunctionAddress]:
        """The functions that the library uses where a client may put this function pointer."""
        slots = {origin, *self.downstream(use)}
        return [
            each.root
            for each, own in self._shared.uses.items()
            if isinstance(each.root, FunctionAddress) and not slots.isdisjoint(self.downstream(own))
        ]

    def hook(self, origin: Origin, use: Use, returned: Use, type: Type) -> Hook:
        """One whose result is written through allocates. Its partner is handed what the library allocates."""
        defaults = [self._shared.summaries.get(each.name) or Summary() for each in self.defaults(origin, use)]
        slots = [origin, *self.downstream(use)]
        results = merged(
            [returned, *(self.field(Origin(root, (*path, RETURNED))) for root, path, _ in slots)]
        )
        result = (type.target or type).target or type
        if result.kind == POINTER:
            is_written = Does.WRITES in results.does | self.later(results).does
            is_fresh = any((FRESH, 0) in summary.result for summary in defaults)
            return "allocator" if is_written or is_fresh else "callback"
        if any(Does.FREES in each.does for summary in defaults for each in summary.uses.values()):
            return "deallocator"
        handed = [each for slot in slots for each, _ in self._shared.handed.get(slot, ())]
        is_partner = any(
            self._is_from_hook(source) for value in handed for source, shift in value if shift == 0
        )
        return "deallocator" if result.kind == VOID and is_partner else "callback"

    def _is_from_hook(self, source: Origin) -> bool:
        """Whether a call through a pointer may have returned it, as memory to write to."""
        results = [origin for origin in self._shared.uses if origin.path[-1:] == (RETURNED,)]
        for origin in results:
            use = self.field(origin)
            if source in (origin, *self.downstream(use)) and (use.does | self.later(use).does) & ACCESSES:
                return True
        return False

    def orders_answers(self) -> bool:
        """Whether the result of any callback is compared by `<` or `>`."""
        uses = [self._shared.uses, *(summary.uses for summary in self._shared.summaries.values())]
        return any(
            o.path[-1:] == (RETURNED,) and Does.ORDERS in u.does for each in uses for o, u in each.items()
        )

    def sizing_conversions(self) -> set[Calculate]:
        """From floating point, whose results size an allocation."""
        return {
            origin.root
            for origin, use in self._shared.uses.items()
            if isinstance(origin.root, Calculate) and Does.SIZES in use.does | self.later(use).does
        }
