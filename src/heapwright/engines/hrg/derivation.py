"""Derives shape definitions from the types: a struct owns what its pointers lead to, or points back.

At first every pointer field owns its target, so `struct node { struct node *next; }` gives a list. If a heap
will not fold under that guess, it suggests other `Roles` for the fields, such as `prev` leading back.
"""

from __future__ import annotations

from collections import Counter
from itertools import product

from heapwright.analysis.stops import Unbounded
from heapwright.forms.commands import HEAP, Access, Allocate
from heapwright.forms.program import Program
from heapwright.forms.separation import Cell, Definition, Instance, SymbolicHeap
from heapwright.forms.types import POINTER, STRUCT, Field, Type
from heapwright.semantics.interpreter import where
from heapwright.semantics.memory import Pointer, State, key_offset

#: A struct has a rule for each subset of its selectors.
_MOST_SELECTORS = 4

#: For the size of a struct and the offset of a pointer in it, what that pointer is for.
Roles = dict[tuple[int, int], str]
BACK = "back"  #: leads to the cell that holds this one
SHARED = "shared"  #: leads to the same place from every cell


def structs_of(program: Program) -> list[Type]:
    """Those that the program allocates or accesses, and that have few enough pointers."""
    found: dict[Type, None] = {}
    for function in program.functions.values():
        for command in function.code:
            if isinstance(command, Access) and command.owner is not None:
                found[command.owner] = None
            elif isinstance(command, Allocate) and command.content is not None:
                found[command.content] = None
    return [type for type in found if type.kind == STRUCT and 0 < type.size <= 4096]


class Deriver:
    """`given` names the predicates of the types that a contract already describes."""

    def __init__(self, structs: list[Type], roles: Roles, given: dict[Type, str]) -> None:
        self.definitions: dict[str, Definition] = {}
        self.types: dict[str, Type] = {}
        self._roles = roles
        self._given = given
        self._names = dict(given)
        for struct in structs:
            self._predicate(struct)

    def _selectors(self, type: Type, role: str | None) -> list[Field]:
        pointers = [field for field in type.scalars() if field.type.kind == POINTER]
        return [field for field in pointers if self._roles.get((type.size, field.offset)) == role]

    def _predicate(self, type: Type) -> str:
        """Empty for a type whose blocks are never abstracted."""
        if type in self._names:
            return self._names[type]
        children = [
            f for f in self._selectors(type, None) if f.type.target and 0 < f.type.target.size <= 4096
        ]
        if len(children) > _MOST_SELECTORS:
            return ""
        name = type.name.removeprefix("struct ")
        name = f"<{name if name.isidentifier() else f'{type.size} bytes'}>"
        name = self._names[type] = name + "*" * sum(known.startswith(name) for known in self._names.values())
        self.types[name] = type
        parameters = ("x", *self._outward(type))
        ways = [self._ways(type, field) for field in children]
        cases = []
        for chosen in product(*ways):
            fields = [(field.name, "^" + field.name) for field in self._outward_fields(type)]
            fields += [(f.name, "." + f.name) for f, way in zip(children, chosen, strict=True) if way]
            instances = tuple(way for way in chosen if way)
            inner = tuple(instance.arguments[0] for instance in instances)
            cases.append(SymbolicHeap((Cell("x", name, tuple(fields)),), instances, existentials=inner))
        self.definitions[name] = Definition(name, parameters, tuple(cases))
        return name

    def _outward_fields(self, type: Type) -> list[Field]:
        return self._selectors(type, BACK) + self._selectors(type, SHARED)

    def _outward(self, type: Type) -> list[str]:
        return ["^" + field.name for field in self._outward_fields(type)]

    def _ways(self, holder: Type, field: Field) -> list[Instance | None]:
        """The pointer leads nowhere, or to a child, which may or may not point back."""
        target = field.type.target
        predicate = self._predicate(target) if target else ""
        if target is None or not predicate:
            return [None]
        if target in self._given:
            return [None, Instance(predicate, ("." + field.name,))]
        shared = ["^" + f.name if target is holder else "x" for f in self._selectors(target, SHARED)]
        backs = product(("x", "nil"), repeat=len(self._selectors(target, BACK)))
        return [None, *(Instance(predicate, ("." + field.name, *back, *shared)) for back in backs)]


class Diverges(Unbounded):
    """The grammar leaves ever more of this heap concrete."""

    def __init__(self, state: State) -> None:
        super().__init__("no grammar was found that describes the heap here", where(state))
        self.state = state


def guessed_roles(state: State, known: Roles) -> list[Roles]:
    """Extensions of `known` that may explain the cells which stayed concrete, the likeliest first."""
    links = _links(state)
    pairs = {(node, target) for node, _, target in links}
    backs = Counter(
        selector for node, selector, target in links if node != target and (target, node) in pairs
    )
    shared = {
        selector: count for (selector, _), count in Counter(link[1:] for link in links).items() if count > 2
    }
    guesses = [(selector, SHARED) for selector in sorted(shared, key=shared.__getitem__, reverse=True)]
    # Of two selectors that undo each other either will do; a parent undoes several.
    guesses += [(selector, BACK) for selector in sorted(backs, key=lambda s: (backs[s], s), reverse=True)]
    return [known | {selector: role} for selector, role in guesses if selector not in known]


def _links(state: State) -> list[tuple[int, tuple[int, int], int]]:
    return [
        (node, (block.size, key_offset(key)), value.block)
        for node, block in state.blocks.items()
        for key, value in block.cells.items()
        if key >= 0 and isinstance(value, Pointer) and isinstance(block.size, int) and block.storage == HEAP
    ]
