"""Finds the annotation comments of a file, and says what each name in one means at its place.

A contract belongs to the declaration that follows it, and uses that declaration's names for the
parameters. `placement.py` puts the annotations of a body into its code.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from heapwright.forms.commands import Annotation
from heapwright.forms.expressions import Global, Register
from heapwright.forms.program import Function, Program
from heapwright.frontends.c import clang, tree
from heapwright.frontends.c.clang import Cursor
from heapwright.frontends.c.declared import TAGS, declared_in_file
from heapwright.frontends.c.placement import Placement
from heapwright.frontends.c.tree import Node
from heapwright.frontends.c.types import Types
from heapwright.frontends.c.unit import Unit
from heapwright.frontends.comments import annotations_in, is_contract, without_ghost_marks, word_after
from heapwright.result import GaveUp, Position, Rejected
from heapwright.syntax.source import Source

if TYPE_CHECKING:
    from heapwright.frontends.c.statements import StatementLowering

_SHAPE_WORDS = r"\\(?:list|lseg|cycle|dlist|dlseg|tree|ptree|graph|length|nodes|cell)\b|\btemporal\b"


class Annotations:
    """A unit's annotations, sorted into contracts, those inside each function, and the rest."""

    def __init__(self, unit: Unit) -> None:
        self.contracts: dict[str, list[Annotation]] = {}
        self.inner: dict[str, list[Annotation]] = {}
        self.outer: list[Annotation] = []
        self.prototypes: dict[str, Cursor] = {}  #: the last declaration that carries each contract
        self.next_words: dict[Annotation, str] = {}  #: the token of C that follows each
        self._unit = unit
        self._carriers: dict[Annotation, Cursor] = {}
        self._macro_uses: dict[str, list[Cursor]] = {}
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

    def macro_uses_around(self, comment: Annotation) -> list[Position]:
        return []

    def _in_file(self, handle: int, name: str) -> list[Annotation]:
        source = Source(name, without_ghost_marks(self._unit.texts.get(name, "")))
        found = annotations_in(source)
        if found:
            skipped = clang.skipped_ranges(self._unit.handle, handle).contents
            for span in skipped.ranges[: skipped.count]:
                first, last = clang.place(clang.range_start(span))[1], clang.place(clang.range_end(span))[1]
                found = [annotation for annotation in found if not first < annotation.position.line < last]
        lines = [0, *(line.end() for line in re.finditer("\n", source.text))] if found else []
        for comment in found:
            start = lines[comment.position.line - 1] + comment.position.column - 1
            self.next_words[comment] = word_after(source.text, start - len("/*@"))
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
                    if not clang.is_definition(cursor):
                        raise GaveUp("an annotation inside a prototype is not modelled", annotation.position)
                    self.inner.setdefault(name, []).append(annotation)
                elif is_function and is_contract(annotation):
                    self.contracts.setdefault(name, []).append(annotation)
                    self.prototypes[name] = self._carriers[annotation] = cursor
                else:
                    self.outer.append(annotation)
        self.outer += reversed(found)

    def describe(
        self, program: Program, types: Types, variable: Callable[[Cursor], Global | None] = lambda _: None
    ) -> None:
        """Gives the program the annotations outside functions.

        `variable` gives the object that a declaration at file scope, or an `extern` one, names.
        """
        self._types, self._variable, self._program = types, variable, program
        self._file_scope = declared_in_file(self._unit.declarations)
        everything = [
            *self.outer,
            *(a for group in (self.contracts, self.inner) for v in group.values() for a in v),
        ]
        self.words = {word for annotation in everything for word in re.findall(r"\w+", annotation.text)}
        self._add_macros(program)
        self.outer = [self.resolved(comment, {}, {}) for comment in self.outer]
        program.annotations += self.outer

    def attach_contract(self, name: str, function: Function) -> None:
        """Adds what this unit says of `name`. The function has its parameters, and may be of another unit."""
        arriving = function.parameters[function.result.is_aggregate :]
        for comment in self.contracts.get(name, []):
            written = clang.parameters(self._carriers[comment])
            if len(written) > len(arriving):
                raise Rejected(comment.position, f"this contract has more parameters than `{name}` takes")
            visible = {clang.text(clang.spelling(cursor)): cursor for cursor in written}
            registers = {cursor.declaration: value for cursor, value in zip(written, arriving, strict=False)}
            _add_once(function.annotations, self.resolved(comment, visible, registers))

    def placement(self, lowering: StatementLowering, body: Node) -> Placement:
        return Placement(self, lowering, body)

    def resolved(
        self, comment: Annotation, visible: Mapping[str, Cursor], variables: Mapping[int, Register | Global]
    ) -> Annotation:
        """`visible` are the local declarations in scope, and `variables` what became of them."""
        annotation = Annotation(comment.text, comment.position, {})
        for name in sorted(self.words) + [tag + word for word in self.words for tag in TAGS.values()]:
            cursor = visible.get(name) or self._file_scope.get(name)
            if cursor is None or cursor.kind == tree.FUNCTION_DECLARATION:
                continue
            if cursor.kind == tree.ENUMERATOR:
                self._program.constants[name] = self._types.of(cursor).wrap(clang.enumerator_value(cursor))
            elif cursor.kind not in (tree.VARIABLE, tree.PARAMETER):
                self._program.types[name] = self._types.of(cursor)
            elif variable := variables.get(cursor.declaration) or self._variable(cursor):
                annotation.scope[name] = variable
        return annotation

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


def _add_once(annotations: list[Annotation], new: Annotation) -> None:
    """Two files may include one header."""
    if not any(_meaning(old) == _meaning(new) for old in annotations):
        annotations.append(new)


def _meaning(annotation: Annotation) -> tuple[object, ...]:
    file, line, column, _ = annotation.position
    return os.path.realpath(file), line, column, annotation.scope
