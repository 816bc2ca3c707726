"""The symbol table of one parsed file, as its object file would have it."""

from __future__ import annotations

from ctypes import c_int
from functools import cached_property
from itertools import pairwise, takewhile
from typing import Final

from heapwright.frontends.c import attributes, clang, printed, tree
from heapwright.frontends.c.attributes import Gap
from heapwright.frontends.c.clang import Cursor
from heapwright.frontends.c.outline import Outline
from heapwright.frontends.c.printed import Attribute
from heapwright.frontends.c.unit import Unit
from heapwright.records import NamedTuple
from heapwright.result import Position

# Bindings. Of the last three, a later one replaces an earlier one.
LOCAL: Final = 0
INLINE: Final = 1  #: a body for calls in its own file, which defines no symbol
WEAK: Final = 2
COMMON: Final = 3
STRONG: Final = 4

_NO_LINKAGE, _EXTERNAL = 1, 4
_EXTERN, _REGISTER = 2, 7
_UNEXPOSED_DECLARATION = 1
_NAMED = (tree.FUNCTION_DECLARATION, tree.VARIABLE)
_TYPES = (tree.STRUCT_DECLARATION, tree.UNION_DECLARATION, tree.ENUM_DECLARATION, tree.TYPEDEF)
_GNU89 = (
    "-ansi",
    "-std=c89",
    "-std=c90",
    "-std=gnu89",
    "-std=gnu90",
    "-std=iso9899:1990",
    "-std=iso9899:199409",
)

_storage_class = clang.bind("Cursor_getStorageClass", c_int)
_is_invalid = clang.bind("isInvalidDeclaration", c_int)
_is_inlined = clang.bind("Cursor_isFunctionInlined", c_int)


class Definition(NamedTuple):
    unit: Unit
    cursor: Cursor

    @property
    def name(self) -> str:
        return name_of(self.cursor)


def name_of(cursor: Cursor) -> str:
    return clang.text(clang.spelling(cursor))


def is_external(cursor: Cursor) -> bool:
    return bool(clang.linkage(cursor) == _EXTERNAL)


def is_constant(variable: Cursor) -> bool:
    return bool(clang.is_const(clang.canonical_type(clang.cursor_type(variable))))


def has_linkage(cursor: Cursor) -> bool:
    return bool(clang.linkage(cursor) > _NO_LINKAGE)


def in_system_header(cursor: Cursor) -> bool:
    return bool(clang.in_system_header(clang.location(cursor)))


class Symbols:
    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.declarations: dict[str, list[Cursor]] = {}  #: of functions and variables at file scope
        self._others: list[Cursor] = []
        self._attributes: dict[int, list[Attribute]] = {}
        for cursor in unit.declarations:
            if cursor.kind in _NAMED:
                self.declarations.setdefault(name_of(cursor), []).append(cursor)
            elif cursor.kind <= tree.TYPEDEF:
                self._others.append(cursor)
        #: By link name, in the order of the text. Aliases are not among them.
        self.definitions = {
            self.link_name(c): c for c in (*unit.functions.values(), *unit.variables.values())
        }

    def redeclarations(self, declaration: Cursor) -> list[Cursor]:
        others = self.declarations.get(name_of(declaration), []) if has_linkage(declaration) else []
        return [*(other for other in others if other.declaration != declaration.declaration), declaration]

    def attributes(self, declaration: Cursor) -> list[Attribute]:
        """Those of any declaration of the same thing."""
        if declaration.declaration not in self._attributes:
            found = [
                each for cursor in self.redeclarations(declaration) for each in printed.attributes_on(cursor)
            ]
            self._attributes[declaration.declaration] = found
        return self._attributes[declaration.declaration]

    def attribute(self, declaration: Cursor, *names: str) -> Attribute | None:
        return next((each for each in self.attributes(declaration) if each.name in names), None)

    def link_name(self, declaration: Cursor) -> str:
        if self.attribute(declaration, "weakref") and (target := self.attribute(declaration, "alias")):
            return target.text
        label = self.attribute(declaration, "asm")
        return name_of(declaration) if label is None else label.text

    def is_weak(self, declaration: Cursor) -> bool:
        return self.attribute(declaration, "weak", "weak_import", "weakref", "selectany") is not None

    def is_noreturn(self, function: Cursor) -> bool:
        """GNU's spelling is a part of the type, and C's is not."""
        signature = clang.text(clang.type_spelling(clang.canonical_type(clang.cursor_type(function))))
        return signature.endswith("((noreturn))") or bool(self.attribute(function, "noreturn", "_Noreturn"))

    def definition(self, name: str) -> Cursor | None:
        """What defines the link name in this file. That may be the declaration of an alias."""
        if name in self.definitions and not self.attribute(self.definitions[name], "weakref"):
            return self.definitions[name]
        for cursor in self.declarations.get(name, [])[-1:]:
            if self.attribute(cursor, "alias", "ifunc") and not self.attribute(cursor, "weakref"):
                return cursor
        return None

    def known_constant(self, declaration: Cursor) -> Cursor | None:
        """The definition of a static constant, if its value is known from this declaration on."""
        if declaration.kind != tree.VARIABLE or not clang.has_global_storage(declaration):
            return None
        others = self.declarations.get(name_of(declaration), []) if has_linkage(declaration) else []
        earlier = takewhile(lambda other: other.declaration != declaration.declaration, others)
        defined = (cursor for cursor in (*earlier, declaration) if clang.initialiser(cursor).statement)
        return next(defined, None) if is_constant(declaration) and not self.is_weak(declaration) else None

    def binding(self, definition: Cursor) -> int:
        if not is_external(definition):
            return LOCAL
        if definition.kind == tree.FUNCTION_DECLARATION and self._is_only_inline(definition):
            return INLINE
        if self.is_weak(definition):
            return WEAK
        if definition.kind == tree.VARIABLE and not clang.is_definition(definition):
            choice = self.attribute(definition, "common", "nocommon")
            if choice.name == "common" if choice else self.unit.has_common:
                return COMMON
        return STRONG

    def _is_only_inline(self, definition: Cursor) -> bool:
        if not _is_inlined(definition):
            return False
        forms = [
            ("inline" in printed.words(cursor), _storage_class(cursor) == _EXTERN)
            for cursor in self.redeclarations(definition)
        ]
        standard = next((f for f in reversed(self.unit.flags) if f.startswith(("-std=", "-ansi"))), "")
        if (
            standard in _GNU89
            or "-fgnu89-inline" in self.unit.flags
            or self.attribute(definition, "gnu_inline")
        ):
            return forms[-1] == (True, True) and (True, False) not in forms
        return all(form == (True, False) for form in forms)

    # What is not modelled

    @cached_property
    def unread(self) -> set[str]:
        """Of a file that does not parse: the names outside all brackets, of which Clang has made nothing."""
        names, depth = set(), 0
        tokens = printed.tokens_of(clang.unit_cursor(self.unit.handle)) if self.unit.rejection else []
        for token, following in pairwise(tokens):
            depth = max(depth + (token in ("(", "{")) - (token in (")", "}")), 0)
            if not depth and token.isidentifier() and following in ("(", "[", "=", ";", ","):
                names.add(token)
        return {name for name in names if not any(map(self._is_read, self.declarations.get(name, ())))}

    def _is_read(self, declaration: Cursor) -> bool:
        return not _is_invalid(declaration) and self.unit.name_position(declaration).file == self.unit.path

    @cached_property
    def _dropped(self) -> list[tuple[str, Gap]]:
        """Each with the name of the function or variable on which it stands, if any."""
        gaps = attributes.dropped(self.unit)
        cursors = [cursor for cursor in self.unit.declarations if cursor.kind <= tree.TYPEDEF] if gaps else []
        ends = [
            (self.unit.end_position(cursor), cursor) for cursor in cursors if not in_system_header(cursor)
        ]
        return [(self._bearer(gap, ends), gap) for gap in gaps]

    def _bearer(self, gap: Gap, ends: list[tuple[Position, Cursor]]) -> str:
        """An attribute may stand before or behind its declaration, so it must share a line with just one."""
        file, line = gap.position[:2]
        near = [c for end, c in ends if end.file == file and self.unit.position(c).line <= line <= end.line]
        return name_of(near[0]) if len(near) == 1 and near[0].kind in _NAMED else ""

    def gap_on(self, declaration: Cursor) -> Gap | None:
        """Why the function or variable cannot be used."""
        gaps = attributes.gaps_on(self.unit, declaration, self.attributes(declaration))
        name = name_of(declaration)
        if _storage_class(declaration) == _REGISTER:
            gaps.append(Gap("a global register variable", self.unit.name_position(declaration)))
        return next(iter(gaps + [gap for bearer, gap in self._dropped if bearer == name]), None)

    @cached_property
    def gap_in_file(self) -> Gap | None:
        """Why none of the file's code can be used: a type, or a pragma, that is not modelled."""
        gaps = [gap for bearer, gap in self._dropped if not bearer]
        for cursor in self._others:
            if cursor.kind in _TYPES and not in_system_header(cursor):
                gaps += attributes.gaps_on(self.unit, cursor, printed.attributes_on(cursor))
                if cursor.kind != tree.TYPEDEF:
                    gaps += attributes.gaps_inside(self.unit, tree.read_tree(cursor)[0])
        return next(iter(gaps), None)

    @cached_property
    def gap_at_start(self) -> Gap | None:
        """Code that may run without a call, and is not modelled."""
        gaps = [gap for _, gap in self._dropped]
        for cursor in self.definitions.values():
            gaps += attributes.gaps_on(self.unit, cursor, self.attributes(cursor))
            for hook in filter(None, map(printed.HOOKS.get, printed.kinds_on(cursor))):
                if not self.attribute(cursor, hook):
                    gaps.append(
                        Gap(f"a {hook} that is declared in a block", self.unit.position(cursor), True)
                    )
        for cursor in self._others:
            words = printed.words(cursor) if cursor.kind == _UNEXPOSED_DECLARATION else []
            if words[:1] == ["__asm"] and words[2] != '""':
                gaps.append(Gap("assembly outside a function", self.unit.position(cursor), True))
        # A static local may be a hook too. The word `section` is then in some text, or is put together.
        if any("section" in text or "##" in text for text in (*self.unit.texts.values(), *self.unit.flags)):
            for cursor in self.unit.functions.values():
                gaps += attributes.gaps_inside(self.unit, tree.read_tree(cursor)[0])
        return next((gap for gap in gaps if gap.runs_by_itself), None)

    def marked(self, name: str) -> list[tuple[Cursor, Attribute]]:
        """The functions that have the attribute, in the order of their definitions."""
        found = ((cursor, self.attribute(cursor, name)) for cursor in self.unit.functions.values())
        return [(cursor, attribute) for cursor, attribute in found if attribute is not None]

    def offered(self) -> list[Cursor]:
        """The functions that a library's own headers declare, and that it does not define."""
        headers: dict[str, list[Cursor]] = {}
        for cursors in self.declarations.values():
            for cursor in cursors:
                if cursor.kind == tree.FUNCTION_DECLARATION and not in_system_header(cursor):
                    headers.setdefault(self.unit.name_position(cursor).file, []).append(cursor)
        defined = self.unit.functions
        own = [cursors for cursors in headers.values() if any(name_of(c) in defined for c in cursors)]
        return [cursor for cursors in own for cursor in cursors if name_of(cursor) not in defined]


class _Uses:
    """Which link names each definition of a file mentions."""

    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self._mentioned: dict[str, set[str]] = {}

    def reached(self, roots: list[str]) -> tuple[str, ...]:
        """The external names among the roots and all that they lead to."""
        reached, waiting = set(roots), list(roots)
        for name in waiting:
            new = self._mentions(name) - reached
            reached |= new
            waiting += new
        own = {name: self._symbols.definition(name) for name in reached}
        return tuple(sorted(name for name, cursor in own.items() if cursor is None or is_external(cursor)))

    def _mentions(self, name: str) -> set[str]:
        symbols = self._symbols
        if name not in self._mentioned and (cursor := symbols.definition(name)) is not None:
            nodes = tree.read_tree(cursor)[0]
            named = [clang.referenced(node.cursor) for node in nodes if node.kind == tree.NAME]
            for node in nodes:
                if node.kind == tree.VARIABLE:
                    named += symbols.declarations.get(attributes.cleanup_of(node.cursor), [])
            used = {symbols.link_name(c) for c in named if c.kind in _NAMED and has_linkage(c)}
            alias = symbols.attribute(cursor, "alias")
            self._mentioned[name] = {each.removeprefix("__builtin_") for each in used}
            self._mentioned[name] |= {alias.text} if alias else set()
        return self._mentioned.get(name, set())


def outline_of(unit: Unit) -> Outline:
    symbols = Symbols(unit)
    uses, is_program = _Uses(symbols), "main" in unit.functions
    names = [name for name, cursors in symbols.declarations.items() if not in_system_header(cursors[-1])]
    defined = {
        name: cursor for name in (*symbols.definitions, *names) if (cursor := symbols.definition(name))
    }
    bindings = {name: symbols.binding(cursor) for name, cursor in defined.items()}
    public = [name for name in defined if bindings[name] > INLINE]
    starters = [
        symbols.link_name(c) for kind in ("constructor", "destructor") for c, _ in symbols.marked(kind)
    ]
    # Annotations may speak of whatever a header declares.
    own = [
        name
        for name, cursor in defined.items()
        if not in_system_header(cursor)
        and (unit.is_annotated or unit.name_position(cursor).file == unit.path)
    ]
    own += [n for n in names if symbols.declarations[n][0].kind == tree.VARIABLE] if unit.is_annotated else []
    return Outline(
        is_program,
        uses.reached([*own, *public, *starters]),
        () if is_program else tuple(sorted({symbols.link_name(cursor) for cursor in symbols.offered()})),
        {} if is_program else {name: uses.reached([name]) for name in (*public, *symbols.unread)},
        tuple(name for name in public if bindings[name] == STRONG),
        uses.reached(starters) if starters or symbols.gap_at_start else None,
    )
