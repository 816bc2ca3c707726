"""Finds the annotation comments of a file, and what else ACSL needs to know of it."""

from __future__ import annotations

import re

from heapwright.forms.commands import Annotation
from heapwright.forms.program import Program
from heapwright.frontends.c import clang, tree
from heapwright.frontends.c.clang import Cursor
from heapwright.frontends.c.types import Types
from heapwright.frontends.c.unit import Unit
from heapwright.frontends.comments import annotations_in, is_contract, without_ghost_marks
from heapwright.result import GaveUp
from heapwright.syntax.source import Source

_SHAPE_WORDS = r"\\(?:list|lseg|cycle|dlist|dlseg|tree|ptree|graph|length|nodes|cell)\b|\btemporal\b"


class Annotations:
    """A unit's annotations, sorted into contracts, those inside each function, and the rest."""

    def __init__(self, unit: Unit) -> None:
        self.contracts: dict[str, list[Annotation]] = {}
        self.inner: dict[str, list[Annotation]] = {}
        self.outer: list[Annotation] = []
        self.prototypes: dict[str, Cursor] = {}  #: the declaration that carries each contract
        self._unit = unit
        by_file: dict[int, list[Cursor]] = {}
        for cursor in unit.declarations:
            if cursor.kind < tree.UNEXPOSED:
                by_file.setdefault(clang.place(clang.location(cursor))[0], []).append(cursor)
        for handle, name in unit.files.items():
            if found := self._in_file(handle, name):
                self._sort(found, by_file.get(handle, []))
        names = [name for outer in self.outer for name in re.findall(r"\bshape\s+(\w+)", outer.text)]
        self._shape_words = re.compile("|".join([_SHAPE_WORDS, *(rf"\b{name}\s*\(" for name in names)]))

    def has_contract_without_shape(self, function: str) -> bool:
        contract = self.contracts.get(function, [])
        return bool(contract) and not any(self._shape_words.search(part.text) for part in contract)

    def _in_file(self, handle: int, name: str) -> list[Annotation]:
        found = annotations_in(Source(name, without_ghost_marks(self._unit.texts.get(name, ""))))
        if found:
            skipped = clang.skipped_ranges(self._unit.handle, handle).contents
            for span in skipped.ranges[: skipped.count]:
                first, last = clang.place(clang.range_start(span))[1], clang.place(clang.range_end(span))[1]
                found = [annotation for annotation in found if not first < annotation.position.line < last]
        return found

    def _sort(self, found: list[Annotation], declarations: list[Cursor]) -> None:
        found.reverse()
        for cursor in declarations:
            start, end = self._unit.position(cursor), self._unit.end_position(cursor)
            is_function = cursor.kind == tree.FUNCTION_DECLARATION
            name = clang.text(clang.spelling(cursor))
            while found and found[-1].position[1:3] < end[1:3]:
                annotation = found.pop()
                if is_function and annotation.position[1:3] > start[1:3]:
                    self.inner.setdefault(name, []).append(annotation)
                elif is_function and is_contract(annotation):
                    self.contracts.setdefault(name, []).append(annotation)
                    self.prototypes[name] = cursor
                else:
                    self.outer.append(annotation)
        self.outer += reversed(found)

    def describe(self, program: Program, types: Types) -> None:
        """Gives the program the types, constants and macros that annotations may mention."""
        everything = [
            *self.outer,
            *(a for group in (self.contracts, self.inner) for v in group.values() for a in v),
        ]
        self.words = {word for annotation in everything for word in re.findall(r"\w+", annotation.text)}
        self._add_macros(program)
        program.annotations += self.outer
        waiting = list(self._unit.declarations)
        for cursor in waiting:
            if cursor.kind in (tree.STRUCT_DECLARATION, tree.UNION_DECLARATION, tree.TYPEDEF):
                name = clang.text(clang.spelling(cursor))
                if name in self.words:
                    type = types.of(cursor)
                    program.types[name if cursor.kind == tree.TYPEDEF else f"{type.kind} {name}"] = type
            elif cursor.kind == tree.ENUM_DECLARATION:
                program.types[f"enum {clang.text(clang.spelling(cursor))}"] = types.of(cursor)
                waiting += tree.children_of(cursor)
            elif cursor.kind == tree.ENUMERATOR:
                program.constants[clang.text(clang.spelling(cursor))] = clang.enumerator_value(cursor)

    def _add_macros(self, program: Program) -> None:
        macros = (cursor for cursor in self._unit.declarations if cursor.kind == tree.MACRO_DEFINITION)
        defined: dict[str, list[Cursor]] = {}
        for cursor in macros:
            defined.setdefault(clang.text(clang.spelling(cursor)), []).append(cursor)
        waiting = sorted(self.words)
        for word in waiting:
            if word in defined and word not in program.macros:
                last = defined[word][-1]
                program.macros[word] = clang.macro_text(last)
                is_own = not clang.in_system_header(clang.location(last))
                if is_own and any(
                    clang.macro_text(cursor) != program.macros[word] for cursor in defined[word]
                ):
                    reason = (
                        f"annotations use `{word}`, which is defined in several ways; give each its own name"
                    )
                    raise GaveUp(reason, self._unit.name_position(last))
                waiting += re.findall(r"\w+", program.macros[word])
        self.words.update(waiting)
