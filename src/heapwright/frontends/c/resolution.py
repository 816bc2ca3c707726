"""Says which definition a name stands for, among the files of one command, as a linker would."""

from __future__ import annotations

import os

from heapwright.frontends.c import clang, models, tree
from heapwright.frontends.c.attributes import Gap
from heapwright.frontends.c.clang import Cursor
from heapwright.frontends.c.models import Models
from heapwright.frontends.c.outline import INTERPOSED
from heapwright.frontends.c.symbols import (
    COMMON,
    INLINE,
    LOCAL,
    STRONG,
    Definition,
    Symbols,
    in_system_header,
    is_external,
    name_of,
)
from heapwright.frontends.c.unit import Unit, compiler_flags
from heapwright.options import Options
from heapwright.records import NamedTuple
from heapwright.result import GaveUp, Position, Rejected

_REDIRECTIONS = ("__isoc99_", "__isoc23_", "__xpg_", "__posix_", "__")


class Resolved(NamedTuple):
    """With no `definition` and no `problem`, none of the user's files defines the name."""

    name: str  #: under which the C library would have it
    definition: Definition | None = None
    problem: str = ""  #: why it cannot be used
    inline: Definition | None = None  #: another body, which a compiler may use in a call
    is_weak: bool = False  #: it is null if nothing defines it


def ghost_mismatch(declaration: Definition, definition: Definition) -> str:
    """A compiler links no ghost with anything real. Within one file, `check_file_scope` sees to that."""
    if declaration.unit is definition.unit or not (
        declaration.unit.is_annotated or definition.unit.is_annotated
    ):
        return ""
    from heapwright.frontends.c.ghosts import is_ghost

    is_alike = is_ghost(*declaration) == is_ghost(*definition)
    return "" if is_alike else f"`{name_of(declaration.cursor)}` is declared both as a ghost and as real"


class Resolver:
    def __init__(self, primary: Unit, options: Options, library: Models, is_program: bool) -> None:
        self.primary = primary
        self.units: list[Unit] = []  #: those that are linked, in the order of the command
        self.parsed = [primary]  #: other programs too
        self._models = library
        self._is_program = is_program
        self._symbols: dict[Unit, Symbols] = {}
        self._resolved: dict[int, Resolved] = {}
        for path in dict.fromkeys(options.link):
            self._add(path, options)
        if primary not in self.units:
            self.units.insert(0, primary)

    def _add(self, path: str, options: Options) -> None:
        same = [unit for unit in self.parsed if os.path.realpath(unit.path) == os.path.realpath(path)]
        if same:
            self.units += [unit for unit in same if unit is self.primary and unit not in self.units]
            return
        try:
            unit = Unit(path, compiler_flags(options.data_model, options.flags_of(path)), is_strict=False)
        except Rejected:
            return  # It is no text. Its own result says so.
        self.parsed.append(unit)
        if "main" not in unit.functions:
            self.units.append(unit)

    def symbols(self, unit: Unit) -> Symbols:
        if unit not in self._symbols:
            self._symbols[unit] = Symbols(unit)
        return self._symbols[unit]

    def check_usable(self, unit: Unit) -> None:
        if clang.pointer_size(unit.handle) != clang.pointer_size(self.primary.handle):
            raise GaveUp(f"{unit.path} is compiled for pointers of another size", Position(self.primary.path))

    def resolve(self, unit: Unit, declaration: Cursor) -> Resolved:
        """`declaration` is of a function or variable with linkage."""
        if declaration.declaration not in self._resolved:
            is_model = self._models.owns(unit)
            found = self._in_model(unit, declaration) if is_model else self._in_user(unit, declaration)
            if found.definition is not None and not found.problem:
                found = found._replace(
                    problem=ghost_mismatch(Definition(unit, declaration), found.definition)
                )
            self._resolved[declaration.declaration] = found
        return self._resolved[declaration.declaration]

    def _in_model(self, unit: Unit, declaration: Cursor) -> Resolved:
        """The library's calls stay inside it, but for the allocator. Its variables may be the user's."""
        name = name_of(declaration)
        is_variable = declaration.kind == tree.VARIABLE
        if name in INTERPOSED or (is_variable and is_external(declaration)):
            found = self.exported(name)
            if found.definition or found.problem:
                return self._checked(found, declaration)
        own = (unit.variables if is_variable else unit.functions).get(name)
        return Resolved(name, None if own is None else Definition(unit, own))

    def _in_user(self, unit: Unit, declaration: Cursor) -> Resolved:
        symbols = self.symbols(unit)
        name = symbols.link_name(declaration)
        own = symbols.definition(name)
        binding = None if own is None else symbols.binding(own)
        if own is not None and (binding == LOCAL or (binding == STRONG and not self._is_program)):
            found = Resolved(name, Definition(unit, own))
        else:
            found = self.exported(name)
        if own is not None and binding == INLINE:
            found = self._with_inline(found, Definition(unit, own))
        if found.definition is None:
            name = _library_name(name, declaration)
            # What is reserved, or is in the system's headers, the linker or the C library may define.
            is_foreign = name.startswith("_") or any(
                map(in_system_header, symbols.redeclarations(declaration))
            )
            found = found._replace(name=name, is_weak=symbols.is_weak(declaration) and not is_foreign)
        is_modelled = found.definition is None and found.name in models.files()
        if not is_modelled and (gap := symbols.gap_on(declaration)):
            return found._replace(problem=_located(gap))
        return self._checked(found, declaration)

    def exported(self, name: str) -> Resolved:
        ranked: dict[int, list[Definition]] = {}
        for unit in self.units:
            symbols = self.symbols(unit)
            if (cursor := symbols.definition(name)) is not None and symbols.binding(cursor) > INLINE:
                ranked.setdefault(symbols.binding(cursor), []).append(Definition(unit, cursor))
        broken = [unit for unit in self.units if name in self.symbols(unit).unread]
        if broken and STRONG not in ranked:
            return Resolved(name, None, f"`{name}` may be defined in {broken[0].path}, which does not parse")
        if not ranked:
            return Resolved(name)
        binding = max(ranked)
        best = [found for found in ranked[binding] if found.unit.rejection is None] or ranked[binding]
        if binding == COMMON:
            return Resolved(name, max(best, key=lambda found: clang.size_of(clang.cursor_type(found.cursor))))
        if len(best) > 1 and (binding == STRONG or len({_place(found) for found in best}) > 1):
            files = " and ".join(found.unit.path for found in best)
            how = "twice" if binding == STRONG else "weakly twice, so the order of linking decides"
            return Resolved(name, best[0], f"`{name}` is defined {how}, in {files}")
        return Resolved(name, best[0])

    def _with_inline(self, found: Resolved, inline: Definition) -> Resolved:
        """The inline bodies of the system's headers do what the library's functions do."""
        if in_system_header(inline.cursor) and (found.definition or inline.name in models.files()):
            return found
        if found.definition is None:
            return found._replace(definition=inline)
        return found if _body(found.definition) == _body(inline) else found._replace(inline=inline)

    def _checked(self, found: Resolved, declaration: Cursor) -> Resolved:
        """Follows aliases, and looks for what makes the definition unusable."""
        if found.definition is None or found.problem:
            return found
        unit, cursor = found.definition
        if unit.rejection is not None:
            return found._replace(problem=f"`{found.name}` is defined in {unit.path}, which does not parse")
        symbols = self.symbols(unit)
        gap = symbols.gap_on(cursor)
        while gap is None and (alias := symbols.attribute(cursor, "alias")):
            target = symbols.definition(alias.text)
            if target is None or target.declaration in (
                cursor.declaration,
                found.definition.cursor.declaration,
            ):
                return found._replace(problem=f"the alias `{found.name}` is not modelled")
            cursor, gap = target, symbols.gap_on(target)
        if gap := gap or symbols.gap_in_file:
            return found._replace(problem=_located(gap))
        if cursor.kind != declaration.kind:
            what = "a variable" if cursor.kind == tree.VARIABLE else "a function"
            return found._replace(problem=f"`{found.name}` is defined as {what} in {unit.path}")
        return found._replace(definition=Definition(unit, cursor))


def _library_name(label: str, declaration: Cursor) -> str:
    """glibc's headers send `scanf` to `__isoc99_scanf` and `fopen` to `fopen64`; one model serves both."""
    name = name_of(declaration)
    variants = {
        f"{prefix}{name}{suffix}" for prefix in ("", *_REDIRECTIONS) for suffix in ("", "64", "_time64")
    }
    return name if label in variants else label


def _body(function: Definition) -> str:
    return clang.pretty(function.cursor).partition("{")[2]


def _place(definition: Definition) -> tuple[object, ...]:
    """It is the same for a definition that two files take from one header."""
    file, line, column, _ = definition.unit.name_position(definition.cursor)
    return os.path.realpath(file), line, column, clang.pretty(definition.cursor)


def _located(gap: Gap) -> str:
    return f"{gap.what} ({gap.position.file}:{gap.position.line}) is not modelled"
