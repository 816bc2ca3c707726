"""Bounds what the code that has no commands may touch, so that it costs only the checks that depend on it.

A function with a construct that is not modelled can reach what its source names, and what that names in
turn. A function without a body, and inline assembly, can also name every variable with external linkage,
and reach what that points to. That they name no function of the program is an assumption.
"""

from __future__ import annotations

from heapwright.forms.commands import Unmodelled
from heapwright.forms.program import Mentions
from heapwright.frontends.c import attributes, clang, tree
from heapwright.frontends.c.linker import Linker
from heapwright.frontends.c.symbols import Definition, has_linkage, in_system_header, is_external


def note_mentions(linker: Linker) -> None:
    program = linker.program
    changing = [variable for variable in program.globals if not variable.is_constant]
    # Any call of the library may end the program, and so run its destructors.
    unlinked = program.functions.keys() - {pending.function.name for pending in linker.linked}
    library = Mentions(frozenset(unlinked), frozenset(v.index for v in changing if not v.is_users))
    outside = program.outside = _outside(linker, library)
    sources = None
    for function, _, definition, *_ in linker.linked:
        if not function.code:
            function.mentions = library if in_system_header(definition.cursor) else outside
        elif any(isinstance(command, Unmodelled) for command in function.code):
            sources = sources or _Sources(linker, library, outside)
            function.mentions = library if function.is_model else sources.closure([definition])


def _outside(linker: Linker, library: Mentions) -> Mentions:
    """A variable that no run names is in no state, so its initialiser must tell what it points to."""
    program = linker.program
    external = frozenset(variable.index for variable in program.globals if variable.is_external)
    named = Mentions(library.functions, library.globals | external, True)
    unused = [
        Definition(unit, cursor)
        for unit in linker.used
        for cursor in unit.variables.values()
        if linker.linked_variable(cursor) is None
        and is_external(cursor)
        and clang.initialiser(cursor).kind >= tree.UNEXPOSED
    ]
    if not unused:
        return named
    further = _Sources(linker, library, named).closure(unused)
    if further is None:
        return Mentions(frozenset(program.functions), frozenset(range(len(program.globals))), True)
    return Mentions(named.functions | further.functions, named.globals | further.globals, True)


class _Sources:
    def __init__(self, linker: Linker, library: Mentions, outside: Mentions) -> None:
        self._linker, self._library, self._outside = linker, library, outside
        self._lowered: dict[int, set[str]] = {}
        for pending in linker.linked:
            self._lowered.setdefault(pending.definition.cursor.declaration, set()).add(pending.function.name)
        self._direct: dict[int, tuple[list[Definition], set[Mentions]] | None] = {}

    def closure(self, roots: list[Definition]) -> Mentions | None:
        functions: set[str] = set()
        variables: set[int] = set()
        reached, seen, is_outside = roots.copy(), {root.cursor.declaration for root in roots}, False
        for definition in reached:
            key = definition.cursor.declaration
            if key not in self._direct:
                self._direct[key] = self._named_in(definition)
            if (direct := self._direct[key]) is None:
                return None
            functions.update(self._lowered.get(key, ()), *[beyond.functions for beyond in direct[1]])
            variables.update(*[beyond.globals for beyond in direct[1]])
            is_outside = is_outside or self._outside in direct[1]
            if variable := self._linker.linked_variable(definition.cursor):
                variables.add(variable.index)
            for named in direct[0]:
                if named.cursor.declaration not in seen:
                    seen.add(named.cursor.declaration)
                    reached.append(named)
        return Mentions(frozenset(functions), frozenset(variables), is_outside)

    def _named_in(self, definition: Definition) -> tuple[list[Definition], set[Mentions]] | None:
        """The user's definitions, and what lies beyond them. None if a name cannot be resolved."""
        unit, cursor = definition
        symbols = self._linker.resolver.symbols(unit)
        nodes = tree.read_tree(cursor)[0]
        declarations = [clang.referenced(node.cursor) for node in nodes if node.kind == tree.NAME]
        for node in nodes:
            if node.kind == tree.VARIABLE:
                declarations += symbols.declarations.get(attributes.cleanup_of(node.cursor), [])
        named = []
        beyond = {self._outside} if any(node.kind == tree.ASM for node in nodes) else set()
        for declaration in declarations:
            if declaration.kind not in (tree.VARIABLE, tree.FUNCTION_DECLARATION):
                continue
            if not has_linkage(declaration):
                if self._linker.linked_variable(declaration):
                    named.append(Definition(unit, declaration))
                continue
            found = self._linker.resolver.resolve(unit, declaration)
            if found.problem:
                return None
            named += [each for each in (found.definition, found.inline) if each is not None]
            if found.definition is None:
                beyond.add(self._library if in_system_header(declaration) else self._outside)
        return named, beyond
