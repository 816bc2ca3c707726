"""What each C file reads, defines and uses, so that a job is linked with just the files that it needs."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from heapwright.options import Options
from heapwright.result import GaveUp, Rejected

if TYPE_CHECKING:
    from heapwright.frontends.c.unit import Unit

#: One command of one file.
Source = tuple[str, tuple[str, ...]]

_NO_LINKAGE, _EXTERNAL = 1, 4
#: A header that declares the functions of more files than this is the project's, and not one library's.
_LARGEST_LIBRARY = 16


class Survey(NamedTuple):
    pointer_size: int
    needs: tuple[str, ...]  #: the names from other files that its own code reaches
    offered: tuple[str, ...]  #: of a library: what else its own headers declare, which its clients may call
    exports: dict[
        str, tuple[str, ...]
    ]  #: each name that others may use, and the outside names that it reaches


def survey(path: str, options: Options) -> Survey | None:
    """None if the file does not parse; its own job will say why."""
    from heapwright.frontends.c import clang, tree
    from heapwright.frontends.c.attributes import cleanup_of
    from heapwright.frontends.c.unit import Unit, compiler_flags

    try:
        unit = Unit(path, compiler_flags(options.data_model, _modelled(options.flags)))
    except (Rejected, GaveUp):
        return None
    defined = unit.functions | unit.variables
    uses: dict[str, set[str]] = {}

    def used_by(name: str) -> set[str]:
        if name not in uses:
            nodes = tree.read_tree(defined[name])[0]
            named = (node for node in nodes if node.kind == tree.NAME)
            uses[name] = {n.name for n in named if clang.linkage(clang.referenced(n.cursor)) != _NO_LINKAGE}
            uses[name] |= {cleanup_of(node.cursor) for node in nodes if node.kind == tree.VARIABLE} - {""}
        return uses[name]

    def outside(roots: list[str]) -> tuple[str, ...]:
        reached, waiting = set(roots), list(roots)
        for name in waiting:
            new = used_by(name) - reached if name in defined else set()
            reached |= new
            waiting += new
        return tuple(sorted(reached - defined.keys()))

    public = [name for name, cursor in defined.items() if clang.linkage(cursor) == _EXTERNAL]
    # Annotations may speak of whatever a header defines, and a constructor runs without a call.
    own = [
        name
        for name, cursor in defined.items()
        if not clang.in_system_header(clang.location(cursor))
        and (unit.is_annotated or clang.has_attributes(cursor) or unit.name_position(cursor).file == path)
    ]
    exports = {} if "main" in unit.functions else {name: outside([name]) for name in public}
    width = clang.pointer_size(unit.handle)
    return Survey(width, outside(own + public), _offered(unit) if exports else (), exports)


def _modelled(flags: tuple[str, ...]) -> tuple[str, ...]:
    """A file with other flags still has symbols, so that those who need it learn why it is `unknown`."""
    from heapwright.frontends.c.flag_classes import is_kept
    from heapwright.frontends.c.flags import spelt_out

    return tuple(filter(is_kept, spelt_out(flags, "")))


def _offered(unit: Unit) -> tuple[str, ...]:
    from heapwright.frontends.c import clang, tree

    declared: dict[str, set[str]] = {}
    for cursor in unit.declarations:
        if cursor.kind == tree.FUNCTION_DECLARATION and not clang.in_system_header(clang.location(cursor)):
            declared.setdefault(unit.name_position(cursor).file, set()).add(tree.Node(cursor).name)
    own = [names for names in declared.values() if not names.isdisjoint(unit.functions)]
    return tuple(sorted(set().union(*own) - unit.functions.keys()))


def links(surveys: dict[Source, Survey]) -> dict[Source, list[str]]:
    """For each file, the others that define a name that it reaches. All who define a name are kept."""
    definers: dict[str, list[Source]] = {}
    for path, found in surveys.items():
        for name in found.exports:
            definers.setdefault(name, []).append(path)
    linked = {}
    for path, found in surveys.items():
        members = {other for name in found.offered for other in definers.get(name, ())}
        waiting = [*found.needs, *(found.offered if len(members) <= _LARGEST_LIBRARY else ())]
        files, seen = set(), set(waiting)
        for name in waiting:
            for other in definers.get(name, ()):
                files.add(other)
                new = set(surveys[other].exports[name]) - seen
                seen |= new
                waiting += new
        linked[path] = sorted({file for file, _ in files} - {path[0]})
    return linked
