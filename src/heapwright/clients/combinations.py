"""All the ways in which the cases of the invariants can be given to an operation."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from heapwright.clients.library import Library
from heapwright.clients.ownership import Kind, in_binding_order
from heapwright.clients.roles import Group, Held, Operation
from heapwright.clients.trials import Case, Source
from heapwright.engines.sl.symbolic_heap import SymbolicHeap
from heapwright.forms.expressions import FunctionAddress
from heapwright.forms.types import Type
from heapwright.result import GaveUp


class Combinations:
    """With `cuts`, any node stands for a member, and so no argument belongs to another."""

    def __init__(self, library: Library, cases: dict[Kind, list[SymbolicHeap]], cuts: bool) -> None:
        self._library, self._cases, self._cuts = library, cases, cuts

    def of(self, operation: Operation) -> Iterator[tuple[dict[Held, Source], tuple[Case, ...]]]:
        """Each with the cases of the globals."""
        for sources in self._all_sources(operation):
            cases = [source.case for source in sources.values() if source.case is not None]
            inside = [owner for case in cases for owner in case.kind.owners if isinstance(owner, tuple)]
            if len(inside) > len(set(inside)):
                raise GaveUp("two of its arguments may be in one global structure")
            groups = [group for group in self._groups(operation, cases) if group not in inside]
            for heaps in product(*(self._settings(operation, group) for group in groups)):
                yield sources, tuple(map(Case, map(Kind, groups), heaps))

    def _all_sources(self, operation: Operation) -> Iterator[dict[Held, Source]]:
        """A call that only sets numbers may come while the client holds an iterator or a node as well."""
        roles = in_binding_order(operation.held(), list(self._cases))
        yield from self._sources(roles, {})
        for role in roles if operation.writes and not operation.restructures and not self._cuts else []:
            for kind, heaps in list(self._cases.items()):
                if role.content in kind.owners and isinstance(kind.content, Type):
                    bystander = self._library.bystander(kind.content)
                    owner = Source(None, bystander, kind.owners.index(role.content))
                    for heap in heaps:
                        yield from self._sources(roles, {bystander: Source(Case(kind, heap)), role: owner})

    def _suits(self, kind: Kind, role: Held) -> bool:
        return (
            kind == Kind(role.content) if self._cuts and role.content.reaches_itself() else kind.suits(role)
        )

    def _sources(self, roles: list[Held], chosen: dict[Held, Source]) -> Iterator[dict[Held, Source]]:
        """A node or an iterator brings along the container that it belongs to."""
        role = next((each for each in roles if each not in chosen), None)
        if role is None:
            yield chosen
            return
        if role.is_optional:
            yield from self._sources(roles, chosen | {role: Source(None)})
        for twin in role.twins:
            if twin in chosen and chosen[twin].case is not None:
                yield from self._sources(roles, chosen | {role: Source(None, twin)})
        for kind, heaps in self._cases.items():
            bound = {
                each: kind.owners.index(each.content)
                for each in role.containers
                if each.content in kind.owners
            }
            if self._suits(kind, role) and not any(other in chosen for other in bound):
                options = [
                    [Source(None, role, at), *[Source(None)] * each.is_optional] for each, at in bound.items()
                ]
                for heap, owners in product(heaps, product(*options)):
                    more = {role: Source(Case(kind, heap))} | dict(zip(bound, owners, strict=True))
                    yield from self._sources(roles, chosen | more)

    def _groups(self, operation: Operation, cases: list[Case]) -> list[Group]:
        """Those that it mentions, and those that its objects point to."""
        groups, heaps = list(operation.groups), [case.heap for case in cases]
        heaps += [heap for group in groups for heap in self._cases[Kind(group)]]
        for heap in heaps:
            for group in self._library.interface.groups:
                if group not in groups and any(variable.index in heap.sample.blocks for variable in group):
                    groups.append(group)
                    heaps += self._cases[Kind(group)]
        return groups

    def _settings(self, operation: Operation, group: Group) -> list[SymbolicHeap]:
        """To code that just calls an allocator, cases that name two like ones are one."""
        library, heaps = self._library, self._cases[Kind(group)]
        changes = library.interface.habits.summary(operation.function).changes
        if not changes.isdisjoint(group) or not library.callbacks.comparers.isdisjoint(
            library.functions_of(operation)
        ):
            return heaps

        def plain(part: object) -> object:
            if isinstance(part, FunctionAddress):
                return library.callbacks.wrapped.get(part, part.name)
            return tuple(map(plain, part)) if isinstance(part, tuple) else part

        def key(heap: SymbolicHeap) -> object:
            return heap if heap.slots.values or heap.grammars or heap.subtrees else plain(heap.skeleton)

        return list({key(heap): heap for heap in heaps}.values())
