"""Lists what each file of a program defines and mentions, so that a reproducer links."""

from __future__ import annotations

from heapwright.forms.linkage import LinkedFile
from heapwright.frontends.c import clang, tree
from heapwright.frontends.c.linker import Linker
from heapwright.frontends.c.symbols import has_linkage, in_system_header
from heapwright.frontends.c.unit import Unit


def linked_files(linker: Linker) -> list[LinkedFile]:
    """The input first."""
    return [_describe(linker, unit) for unit in linker.used if not linker.models.owns(unit)]


def _describe(linker: Linker, unit: Unit) -> LinkedFile:
    symbols = linker.resolver.symbols(unit)
    own = [c for c in (*unit.functions.values(), *unit.variables.values()) if not in_system_header(c)]
    names = (node for cursor in own for node in tree.read_tree(cursor)[0] if node.kind == tree.NAME)
    declarations = {cursor.declaration: cursor for cursor in (clang.referenced(n.cursor) for n in names)}
    mentioned: set[str] = set()
    foreign: set[str] = set()
    variables: set[str] = set()
    for cursor in declarations.values():
        if cursor.kind in (tree.FUNCTION_DECLARATION, tree.VARIABLE) and has_linkage(cursor):
            name = symbols.link_name(cursor)
            mentioned.add(name)
            is_known = any(map(in_system_header, symbols.redeclarations(cursor))) or linker.model(name)
            if not is_known:
                (variables if cursor.kind == tree.VARIABLE else foreign).add(name)
    built_in = {
        name for name in mentioned if name.startswith(("__builtin_", "__sync_", "__atomic_", "__c11_"))
    }
    defined = {name for name in mentioned if symbols.definition(name) is not None} | set(
        map(symbols.link_name, own)
    )
    return LinkedFile(
        unit.path,
        frozenset(defined),
        frozenset(mentioned - built_in),
        frozenset(foreign - built_in),
        frozenset(variables),
    )
