"""Which types are a library's objects, and how each begins. All of that follows from what the code does."""

from __future__ import annotations

from functools import lru_cache

from heapwright.clients.habits import Habits
from heapwright.clients.provenance.values import FRESH
from heapwright.clients.roles import Group, Stream, Unusable
from heapwright.clients.usage import ACCESSES, Does, Origin, Summary, Use, field_of, mask_of
from heapwright.forms.commands import Store
from heapwright.forms.expressions import FunctionAddress, Global, Register
from heapwright.forms.flow import call_graph, changeable_globals, components, expressions_of, with_operands
from heapwright.forms.program import Function, Program
from heapwright.forms.types import FUNCTION, NOTHING, POINTER, STRUCT, UNION, VOID, Field, Type
from heapwright.semantics.intrinsics import STANDARD_STREAMS

STREAM = "struct _IO_FILE"
#: The models by which any file is read.
_READING = ("__is_vague", "read")


def struct_at(type: Type | None) -> Type | None:
    target = type.target if type is not None and type.kind == POINTER else None
    is_struct = target is not None and target.kind in (STRUCT, UNION) and target.name != STREAM
    return target if is_struct else None


def is_callback(type: Type) -> bool:
    return type.kind == POINTER and type.target is not None and type.target.kind == FUNCTION


def is_bytes(type: Type) -> bool:
    """A pointer to `void` or to a character."""
    target = type.target if type.kind == POINTER else None
    return target is not None and (target.kind == VOID or (target.size == 1 and target.highest > 1))


def mask_of_fields(fields: list[Field]) -> int:
    mask = 0
    for field in fields:
        mask |= mask_of(field.offset, field.type.size)
    return mask


def freed_fields(summary: Summary, origin: Origin) -> set[int]:
    """The offsets of the pointers in this argument that the function may free."""
    inner = (
        each for each, use in summary.uses.items() if Does.FREES in use.does and each.root == origin.root
    )
    return {each.path[-1] for each in inner if each.path and each.path[:-1] == origin.path}


def links_of(struct: Type) -> list[Field]:
    """The pointers by which it may reach another of its type."""
    pointers = [field for field in struct.scalars() if field.type.kind == POINTER]
    return [field for field in pointers if not is_callback(field.type) and field.type.reaches(struct)]


def parts_of(objects: set[Type]) -> list[Type]:
    """The structs that objects consist of."""
    return _parts(frozenset(objects))


@lru_cache(maxsize=256)
def _parts(objects: frozenset[Type]) -> list[Type]:
    found = list(objects)
    for type in found:
        inner = [] if type.kind == FUNCTION else [*(field.type for field in type.fields), type.target]
        found += [part for part in inner if part is not None and part not in found]
    return [part for part in found if part.fields]


def _tables(program: Program) -> dict[Global, set[Global]]:
    """The addresses that each global is initialised with."""
    found: dict[Global, set[Global]] = {}
    for command in program.initialiser.code:
        if isinstance(command, Store):
            addresses = {part for part in with_operands([command.value]) if isinstance(part, Global)}
            for part in with_operands([command.address]):
                if isinstance(part, Global):
                    found.setdefault(part, set()).update(addresses)
    return found


class Interface:
    """An object is a struct, a variable that heads a list, or bytes with a header in front."""

    def __init__(self, program: Program, habits: Habits) -> None:
        self.program, self.habits = program, habits
        self._find_objects()
        self._freed: dict[Type, list[set[int]]] = {}  # the fields that each function frees
        self._tables = _tables(program)
        #: The globals whose addresses others begin with.
        self.tabled = {each for found in self._tables.values() for each in found if not each.is_constant}
        self.mentioned = self._mentioned()
        self.groups = self._groups()
        self.file_readers = self._file_readers()

    def _find_objects(self) -> None:
        own = [
            function for function in self.program.functions.values() if function.is_public and function.code
        ]
        self.functions = own + self._helpers(own)
        #: Of a pointer type such as `char *`, if clients hold objects by it.
        self.fronted = {
            parameter.type.target
            for function in self.functions
            for parameter, use in self._parameters(function)
            if parameter.type.target is not None
            if is_bytes(parameter.type) and self.has_header(use)
        }
        self.results = {function: self._result(function) for function in self.functions}
        returned = {type for type in self.results.values() if type is not None}
        self.allocated = {type for function in self.functions for type in self._made(function)}
        self.heads = self._heads()
        self.beginners = self._beginners()
        begun = {struct for struct in self.beginners.values() if not self._is_settings(struct)}
        self.beginners = {place: struct for place, struct in self.beginners.items() if struct in begun}
        handed_out = {struct for function in self.functions for struct in self._outputs(function)}
        known = returned | handed_out | self.allocated | self.heads | begun
        #: Those that no function begins, but that the library gives memory. They begin as zeros.
        self.zeroed = {struct for struct in self._structs(self.functions) - known if self._is_filled(struct)}
        self.objects = known | self.zeroed
        self.objects |= {node for node in self._structs(self.functions) if self._is_node(node)}

    def _file_readers(self) -> set[str]:
        graph, functions = call_graph(self.program), self.program.functions
        found = {name for name in _READING if name in functions and functions[name].is_model}
        for names in components(graph) if found else []:
            found.update(names if any(not found.isdisjoint(graph[name]) for name in names) else [])
        return found

    def stream(self, type: Type) -> Stream:
        functions, variables = self.program.functions.values(), self.program.globals
        opener = next((each for each in functions if each.is_model and each.name == "fopen"), None)
        if opener is None:
            raise Unusable("no client is built for a stream, as `fopen` is not the C library's")
        standard = next((each for each in variables if each.name == STANDARD_STREAMS), None)
        return Stream(type, FunctionAddress(opener.name, NOTHING), standard)

    def _parameters(self, function: Function) -> list[tuple[Register, Use]]:
        summary = self.habits.summary(function)
        return [(parameter, summary.use(index)) for index, parameter in enumerate(function.parameters)]

    def _structs(self, functions: list[Function]) -> set[Type]:
        types = [type for f in functions for type in (f.result, *(p.type for p in f.parameters))]
        return {struct for type in types if (struct := struct_at(type) or struct_at(type.target))}

    def _helpers(self, own: list[Function]) -> list[Function]:
        """Functions of the library's other files, which build or change what this file's functions take."""
        taken = {s for f in own for p in f.parameters if (s := struct_at(p.type) or struct_at(p.type.target))}
        made_here = {struct for f in own if not self._takes(f, taken) for struct in self._structs([f])}
        made_here |= {s for f in own for p in f.parameters if (s := struct_at(p.type.target))}
        offered = [f for f in self.program.functions.values() if f.is_offered and f.code]
        is_own_type = {f: self._structs([f]) & taken for f in offered}
        wanted = [f for f in offered if is_own_type[f] and self.habits.summary(f).changes | self._fresh(f)]
        needed = self._structs(wanted) - taken - made_here
        return wanted + [f for f in offered if f not in wanted and self._fresh(f) & needed]

    def _takes(self, function: Function, structs: set[Type]) -> bool:
        return any(struct_at(parameter.type) in structs for parameter in function.parameters)

    def _fresh(self, function: Function) -> set[object]:
        result = struct_at(function.result)
        return {result} if result is not None and self.habits.summary(function).allocates else set()

    def has_header(self, use: Use) -> bool:
        """Whether the code reads in front of the pointer, and not only where it has walked past."""
        return Does.PRECEDES in use.does and Does.READS in use.does

    def _result(self, function: Function) -> Type | None:
        summary, result = self.habits.summary(function), function.result
        if not is_bytes(result):
            return struct_at(result)
        for origin, shift in summary.result if result.target in self.fronted else ():
            is_passed_on = origin.is_given and not origin.path and shift == 0
            if (origin == FRESH and shift != 0) or (
                is_passed_on and self.has_header(summary.uses.get(origin) or Use())
            ):
                return result.target
        casts = {
            s
            for f in self.functions
            for p, use in self._parameters(f)
            if p.type is result
            for s in use.structs
        }
        found = [struct for type in summary.result_types if (struct := struct_at(type)) in casts]
        return found[0] if len(set(found)) == 1 and (FRESH, 0) in summary.result else None

    def _outputs(self, function: Function) -> list[Type]:
        return [s for p, use in self._parameters(function) if (s := struct_at(p.type.target)) and use.written]

    def _made(self, function: Function) -> list[Type]:
        """What it allocates for the client, out of nothing of the same type."""
        summary = self.habits.summary(function)
        pointers = [(struct_at(p.type.target), use) for p, use in self._parameters(function)]
        given = {struct_at(p.type) for p, use in self._parameters(function) if Does.TESTS not in use.does}
        given |= {struct for struct, use in pointers if struct and self._is_read(use)}
        found = [self.results[function], *self._outputs(function)] if summary.allocates else []
        return [type for type in found if type is not None and type not in given]

    def _is_read(self, use: Use) -> bool:
        return bool(use.read) or Does.KEEPS in use.does

    def _heads(self) -> set[Type]:
        """Pointer types: a client keeps the first node in a variable, and passes that variable's address."""
        return {
            parameter.type.target
            for function in self.functions
            for parameter, use in self._parameters(function)
            if parameter.type.target is not None
            if (node := struct_at(parameter.type.target)) and node.reaches(node) and use.read and use.written
            if not any(node in self._made(f) and not self._takes_other(f, node) for f in self.functions)
        }

    def _takes_other(self, function: Function, node: Type) -> bool:
        return any(p.type.kind == POINTER and p.type.reaches(node) for p in function.parameters)

    def _beginners(self) -> dict[tuple[Function, int], Type]:
        """Each sets a struct without reading it: all its pointers, or as much as any function does."""
        sure: dict[Type, dict[tuple[Function, int], int]] = {}
        possible: dict[Type, dict[tuple[Function, int], int]] = {}
        for function in self.functions:
            for index, (parameter, use) in enumerate(self._parameters(function)):
                struct = struct_at(parameter.type)
                is_set = use.written and not use.read and Does.FREES not in use.does
                if struct is not None and is_set and not self._links_in(use, struct):
                    essence, always = self._essence(struct), self.habits.summary(function).sure.get(index, 0)
                    possible.setdefault(struct, {})[function, index] = use.written & essence
                    if always & essence:
                        sure.setdefault(struct, {})[function, index] = always & essence
        found = {}
        for struct in possible:
            masks = sure.get(struct) or ({} if struct in self.allocated else possible[struct])
            for place, mask in masks.items():
                is_most = not any(mask | other == other != mask for other in masks.values())
                is_whole = mask == self._essence(struct) and self._has_pointers(struct)
                if mask and (is_whole or (is_most and struct not in self.allocated)):
                    found[place] = struct
        return found

    def _links_in(self, use: Use, struct: Type) -> bool:
        return Does.KEEPS in use.does and struct in self.allocated

    def _has_pointers(self, struct: Type) -> bool:
        return any(
            field.type.kind == POINTER and self._is_followed(struct, field) for field in struct.scalars()
        )

    def _is_followed(self, struct: Type, field: Field) -> bool:
        use = self.habits.field(field_of(struct, field.offset))
        does = use.does | self.habits.later(use).does
        return bool(does & (ACCESSES | Does.FREES)) or struct_at(field.type) is not None

    def _essence(self, struct: Type) -> int:
        """The pointers that the code follows; or if there are none, all fields."""
        fields = struct.scalars()
        return mask_of_fields(
            [f for f in fields if f.type.kind == POINTER and self._is_followed(struct, f)] or fields
        )

    def _is_settings(self, struct: Type) -> bool:
        """Only its beginners write to it, it leads to no memory, and all who read it build something else.

        One that no function takes is no object either, but only carries results.
        """
        readers = [
            (function, use)
            for function in self.functions
            for index, (parameter, use) in enumerate(self._parameters(function))
            if struct_at(parameter.type) is struct and (function, index) not in self.beginners
        ]
        is_plain = not any(
            struct_at(field.type) or self._is_freed(struct, field) for field in struct.scalars()
        )
        return (is_plain or not readers) and all(
            not use.written and self._builds_other(function, struct) for function, use in readers
        )

    def _builds_other(self, function: Function, struct: Type) -> bool:
        begun = {other for (beginner, _), other in self.beginners.items() if beginner is function}
        return bool({*self._made(function), *self._outputs(function), *begun} - {struct})

    def _is_freed(self, struct: Type, field: Field) -> bool:
        return Does.FREES in self.habits.field(field_of(struct, field.offset)).does

    def _is_filled(self, struct: Type) -> bool:
        owned = [field for field in struct.scalars() if field.type.kind == POINTER]
        slots = {field_of(struct, field.offset) for field in owned}
        is_given_memory = not slots.isdisjoint(self.habits.downstream(self.habits.field(FRESH)))
        parameters = (each for function in self.functions for each in self._parameters(function))
        is_read = any(struct_at(p.type) is struct and self._is_read(use) for p, use in parameters)
        return is_given_memory and is_read and not struct.reaches(struct)

    def _is_node(self, struct: Type) -> bool:
        return struct.reaches(struct) and any(other.reaches(struct) for other in self.objects)

    def may_end(self, struct: Type, freed: set[int]) -> bool:
        """Whether a function that frees these fields frees all that any does, and leaves nothing to do."""
        if struct not in self._freed:
            places = (
                (f, n) for f in self.functions for n, p in enumerate(f.parameters) if p.type.target is struct
            )
            self._freed[struct] = [freed_fields(self.habits.summary(f), Origin(n)) for f, n in places]
        is_clients = struct in self.beginners.values() or struct not in self.allocated
        return (is_clients or not self.is_ever_freed(struct)) and not any(
            freed < each for each in self._freed[struct]
        )

    def is_ever_freed(self, struct: Type) -> bool:
        return any(
            struct_at(parameter.type) is struct and Does.FREES in use.does | self.habits.later(use).does
            for function in self.functions
            for parameter, use in self._parameters(function)
        )

    # Globals

    def _mentioned(self) -> dict[str, set[Global]]:
        """By each function and all that it may call."""
        graph, found = call_graph(self.program), dict[str, set[Global]]()
        for names in components(graph):
            functions = [self.program.functions[name] for name in names if name in self.program.functions]
            parts = (
                part
                for function in functions
                for command in function.code
                for part in expressions_of(command)
            )
            named = list({part for part in parts if isinstance(part, Global)})
            for variable in named:
                named += self._tables.get(variable, set()).difference(named)
            mentioned = set(named)
            mentioned.update(*(found.get(callee, ()) for name in names for callee in graph[name]))
            found.update(dict.fromkeys(names, mentioned))
        return found

    def _groups(self) -> list[Group]:
        """Two globals are in one group if a function writes to both."""
        functions = list(self.program.functions.values())
        changeable = {variable for variable in changeable_globals(functions) if variable.is_users}
        escaping = {
            each for each in self.program.globals if each.is_users and self.habits.field(Origin(each)).flows
        }
        changeable |= {each for each in escaping if not each.is_constant}
        changeable |= {each for each in self.tabled if each.is_users}
        groups = {variable: {variable} for variable in changeable}
        for function in self.functions:
            written = [each for each in changeable if each in self.habits.summary(function).changes]
            united = {each for variable in written for each in groups[variable]}
            groups |= dict.fromkeys(united, united)
        ordered = (tuple(sorted(group, key=lambda variable: variable.index)) for group in groups.values())
        return sorted(set(ordered), key=lambda group: group[0].index)
