"""What the signatures and the code of a library say of its types: containers, nodes, iterators, settings."""

from __future__ import annotations

import re

from heapwright.forms.commands import Allocate, Assign, Call, Free, Store
from heapwright.forms.expressions import Constant, Expression, FunctionAddress
from heapwright.forms.flow import call_graph, reachable_functions
from heapwright.forms.program import Function, Program
from heapwright.forms.types import FUNCTION, POINTER, STRUCT, Type

_BEGINS = re.compile(r"init|iterate|begin|start|setup|create|new", re.IGNORECASE)
_ENDS = re.compile(r"destroy|free|fini|deinit|dispose|cleanup|release|clear", re.IGNORECASE)


def pointee(type: Type, depth: int = 1) -> Type | None:
    """The struct that lies so many pointers away."""
    target: Type | None = type
    for _ in range(depth):
        target = target.target if target is not None and target.kind == POINTER else None
    return target if target is not None and target.kind == STRUCT else None


def is_callback(type: Type) -> bool:
    return type.kind == POINTER and type.target is not None and type.target.kind == FUNCTION


def links_of(node: Type) -> list[str]:
    return [field.name for field in node.scalars() if field.type.target is node]


def takes(function: Function, struct: Type, depth: int = 1) -> bool:
    return any(pointee(parameter.type, depth) is struct for parameter in function.parameters)


def gives(function: Function, struct: Type) -> bool:
    return pointee(function.result) is struct or takes(function, struct, 2)


class Interface:
    """A container is held by a pointer to its header or, if it has none, by the head of its nodes."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.own = [f for name, f in program.functions.items() if f.is_public and "'" not in name]
        self._calls = call_graph(program)
        structs = self._structs(self.own)
        # Functions of other files help to build what this one's take, and to take it down.
        offered = [f for f in program.functions.values() if f.is_offered]
        structs |= self._structs([f for f in offered if any(gives(f, struct) for struct in structs)])
        self.functions = self.own + [
            f for f in offered if self._structs([f]) and self._structs([f]).keys() <= structs.keys()
        ]
        self.nodes = [struct for struct in structs if links_of(struct)]
        headers = [struct for struct in structs if not links_of(struct) and struct.fields]
        held = {
            node
            for node in self.nodes
            for header in headers
            if self.constructors(header) and self.entries(header, node)
        }
        self.heads = [n for n in self.nodes if n not in held and any(takes(f, n, 2) for f in self.functions)]
        self.settings = [struct for struct in headers if self._is_settings(struct)]
        rest = [struct for struct in headers if struct not in self.settings]
        self.containers = [struct for struct in rest if self.constructors(struct)] + self.heads
        self.iterators = [struct for struct in rest if struct not in self.containers and self.openers(struct)]

    def _structs(self, functions: list[Function]) -> dict[Type, None]:
        types = [type for f in functions for type in (f.result, *(p.type for p in f.parameters))]
        return {struct: None for type in types if (struct := pointee(type) or pointee(type, 2))}

    def makes(self, function: Function, struct: Type) -> bool:
        return (gives(function, struct) and self.allocates(function)) or self.initialises(function, struct)

    def initialises(self, function: Function, struct: Type) -> bool:
        return (
            takes(function, struct)
            and bool(_BEGINS.search(function.name))
            and not _ENDS.search(function.name)
            and self._writes(function, struct)
        )

    def _writes(self, function: Function, struct: Type) -> bool:
        return any(
            isinstance(command, Store) and command.owner is struct for command in function.code
        ) or not self.allocates(function)

    def _other_structs(self, function: Function, struct: Type) -> list[Type]:
        found = (pointee(p.type) or pointee(p.type, 2) for p in function.parameters)
        return [other for other in found if other is not None and other is not struct]

    def _is_settings(self, struct: Type) -> bool:
        users = [f for f in self.functions if takes(f, struct) and not self.initialises(f, struct)]
        is_plain = not any(pointee(field.type) or pointee(field.type, 2) for field in struct.scalars())
        return (
            is_plain
            and bool(users and self.initialisers(struct))
            and all(self.allocates(f) and len(self._structs([f])) > 1 for f in users)
        )

    def initialisers(self, struct: Type) -> list[Function]:
        return [
            f for f in self.functions if self.initialises(f, struct) and not self._other_structs(f, struct)
        ]

    def constructors(self, struct: Type) -> list[Function]:
        """Those that need no other struct, but settings."""
        makers = [
            f
            for f in self.functions
            if self.makes(f, struct) and (not takes(f, struct) or not gives(f, struct))
        ]
        if any(gives(f, struct) for f in makers):
            makers = [f for f in makers if gives(f, struct)]
        return [
            f for f in makers if all(self._is_settings(other) for other in self._other_structs(f, struct))
        ]

    def openers(self, iterator: Type) -> list[Function]:
        return [f for f in self.functions if self.makes(f, iterator) and self._other_structs(f, iterator)]

    def destructors(self, struct: Type) -> list[Function]:
        """The one with the fewest parameters first."""
        users = [
            f
            for f in self.functions
            if f.parameters and pointee(f.parameters[0].type) is struct and not self._other_structs(f, struct)
        ]
        found = [f for f in users if not takes(f, struct, 2) and self._frees(f, 0, set())]
        if not found and not any(gives(f, struct) for f in self.functions):
            found = [f for f in users if _ENDS.search(f.name)]
        return sorted(found, key=lambda f: (len(f.parameters), "clear" in f.name))

    def frees_header(self, function: Function) -> bool:
        return self._frees(function, 0, set())

    def _frees(self, function: Function, index: int, seen: set[Function]) -> bool:
        if function in seen or index >= len(function.parameters):
            return False
        copies: set[Expression | None] = {function.parameters[index]}
        for command in function.code:
            if isinstance(command, Assign) and command.value in copies:
                copies.add(command.target)
            elif isinstance(command, Free) and command.pointer in copies:
                return True
            elif isinstance(command, Call) and copies.intersection(command.arguments):
                if not isinstance(command.callee, FunctionAddress):
                    return len(command.arguments) == 1 and command.target is None
                place = next(n for n, argument in enumerate(command.arguments) if argument in copies)
                if self._frees(self.program.functions[command.callee.name], place, seen | {function}):
                    return True
        return False

    def reach(self, function: Function) -> list[Function]:
        names = reachable_functions(self._calls, function.name) - {function.name}
        return [function, *(self.program.functions[name] for name in sorted(names))]

    def allocates(self, function: Function) -> bool:
        return any(
            isinstance(c, Allocate) and c.storage == "heap" for f in self.reach(function) for c in f.code
        )

    def may_add(self, function: Function) -> bool:
        """Whether it takes a value or a node, allocates, and makes no other container."""
        values = [
            type
            for type in (parameter.type for parameter in function.parameters[1:])
            if not (
                is_callback(type)
                or (type.target and type.target.kind == POINTER)
                or pointee(type) in self.containers
            )
        ]
        makes = any(
            gives(function, container) for container in self.containers if container not in self.heads
        )
        return bool(values) and self.allocates(function) and not makes

    def entries(self, header: Type, node: Type) -> list[str]:
        return [field.name for field in header.scalars() if field.type.target is node]

    def unset_callbacks(self, header: Type) -> list[tuple[str, Type]]:
        """Fields for callbacks that the library only ever clears, and so leaves to its clients."""
        stores = [
            c
            for f in self.program.functions.values()
            for c in f.code
            if isinstance(c, Store) and c.owner is header
        ]
        cleared = {store.field for store in stores if isinstance(store.value, Constant)}
        cleared -= {store.field for store in stores if not isinstance(store.value, Constant)}
        return [
            (field.name, field.type)
            for field in header.scalars()
            if is_callback(field.type) and field.name in cleared
        ]
