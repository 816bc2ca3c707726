"""Finds the annotation comments of a file, and says what each name in one means at its place.

A contract belongs to the declaration that follows it, and uses that declaration's names for the
parameters. `placement.py` puts the annotations of a body into its code.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import pairwise

from heapwright.forms.commands import Annotation
from heapwright.forms.expressions import FunctionAddress, Global, Register
from heapwright.forms.program import Function, Program
from heapwright.forms.types import INTEGER, Type
from heapwright.frontends.acsl.subjects import (
    addressed_names,
    is_for_clients,
    shape_definitions,
    speaks_of_shapes,
)
from heapwright.frontends.acsl.tokens import UNDEFINED, scan
from heapwright.frontends.c import clang, printed, tree
from heapwright.frontends.c.clang import Cursor
from heapwright.frontends.c.declared import TAGS, declared_in_file, has_linkage
from heapwright.frontends.c.ghosts import check_file_scope
from heapwright.frontends.c.macros import Macros
from heapwright.frontends.c.types import Types, has_volatile
from heapwright.frontends.c.unit import Unit
from heapwright.frontends.comments import (
    annotation_offsets,
    for_compiler,
    is_contract,
    without_ghost_marks,
    word_after,
)
from heapwright.result import GaveUp, Rejected
from heapwright.syntax.source import Source

_VOLATILE = "in an annotation, a `volatile` object has the value that the program last gave it"
_RENAMING = ("asm", "alias", "weakref", "ifunc")


class Annotations:
    """A unit's annotations, sorted into contracts, those inside each function, and the rest."""

    def __init__(self, unit: Unit) -> None:
        self.contracts: dict[str, list[Annotation]] = {}
        self.of_clients: dict[str, list[Annotation]] = {}  #: those that have only `requires client`
        self.inner: dict[str, list[Annotation]] = {}
        self.outer: list[Annotation] = []
        self.macros = Macros(unit)
        self._unit = unit
        self._carriers: dict[Annotation, Cursor] = {}  #: the declaration that each contract stands before
        self._texts = {name: for_compiler(text) for name, text in unit.texts.items()}
        self._offsets: dict[Annotation, int] = {}
        for name, text in unit.texts.items():
            self._offsets |= annotation_offsets(Source(name, without_ghost_marks(text)))
        readings = self.macros.readings(self._texts, self._offsets) if self._offsets else {}
        declarations: dict[int, list[Cursor]] = {}
        for cursor in unit.declarations:
            if cursor.kind < tree.UNEXPOSED:
                declarations.setdefault(clang.place(clang.location(cursor))[0], []).append(cursor)
        for handle, name in unit.files.items():
            found = [c for c in self._offsets if c.position.file == name and c in readings]
            for comment in found:
                comment.macros, *others = readings[comment]
                if others and (
                    others != [comment.macros] * len(others) or _is_template(declarations.get(handle, []))
                ):
                    reason = (
                        "this file is included several times, so that the annotation has several meanings"
                    )
                    raise GaveUp(reason, comment.position)
            if found:
                self._sort(found, declarations.get(handle, []))
        self._refuse_renamed()
        check_file_scope(unit)
        for name, contract in list(self.contracts.items()):
            if all(is_for_clients(scan(part)) for part in contract):
                self.of_clients[name] = self.contracts.pop(name)

    def _refuse_renamed(self) -> None:
        """A contract is found by the name of its function, and these prototypes stand for another."""
        for cursor in self._unit.declarations if self.contracts else ():
            name = clang.text(clang.spelling(cursor)) if cursor.kind == tree.FUNCTION_DECLARATION else ""
            is_prototype = name in self.contracts and name not in self._unit.functions
            if is_prototype and any(each.name in _RENAMING for each in printed.attributes_on(cursor)):
                reason = f"a contract on `{name}`, which is another name for a function, is not modelled"
                raise GaveUp(reason, self.contracts[name][0].position)

    def has_contract_without_shape(self, function: str) -> bool:
        contract = self.contracts.get(function, [])
        return bool(contract) and not any(speaks_of_shapes(scan(part), self._shapes) for part in contract)

    @cached_property
    def _shapes(self) -> set[str]:
        return shape_definitions([scan(comment) for comment in self.outer])

    def addressed_in(self, function: str) -> set[str]:
        """The names whose address an annotation in its body takes."""
        return {name for comment in self.inner.get(function, []) for name in addressed_names(scan(comment))}

    def word_after(self, comment: Annotation) -> str:
        return word_after(self._texts[comment.position.file], self._offsets[comment])

    def _sort(self, found: list[Annotation], declarations: list[Cursor]) -> None:
        found.reverse()
        for cursor in declarations:
            start, end = self._unit.position(cursor), self._unit.end_position(cursor)
            is_function = cursor.kind == tree.FUNCTION_DECLARATION
            name = clang.text(clang.spelling(cursor))
            while found and found[-1].position < end:
                if cursor.kind in TAGS and is_contract(found[-1]) and self.word_after(found[-1]) != "typedef":
                    break  # The type may be the result of the function that comes next.
                comment = found.pop()
                if is_function and comment.position > start:
                    if not clang.is_definition(cursor):
                        raise GaveUp("an annotation inside a prototype is not modelled", comment.position)
                    self.inner.setdefault(name, []).append(comment)
                elif is_function and is_contract(comment):
                    self.contracts.setdefault(name, []).append(comment)
                    self._carriers[comment] = cursor
                else:
                    self.outer.append(comment)
        self.outer += reversed(found)

    def describe(
        self, program: Program, types: Types, variable: Callable[[Cursor], Global | FunctionAddress | None]
    ) -> None:
        """Gives the program the annotations outside functions.

        `variable` gives the object or function that a declaration with linkage names.
        """
        self._types, self._variable, self._assumptions = types, variable, program.assumptions
        self._file_scope = declared_in_file(self._unit.declarations)
        for comment in self.outer:
            _add_once(program.annotations, self.resolved(comment, {}, {}))

    def attach_contract(self, name: str, function: Function) -> None:
        """Adds what this unit says of `name`. The function has its parameters, and may be of another unit."""
        arriving = function.parameters[function.result.is_aggregate :]
        previous = None
        for comment in self.contracts.get(name) or self.of_clients.get(name, []):
            carrier = self._carriers[comment]
            written = clang.parameters(carrier)
            if len(written) > len(arriving):
                raise Rejected(comment.position, f"this contract has more parameters than `{name}` takes")
            visible = declared_in_file([inner for cursor in written for inner in tree.children_of(cursor)])
            visible |= {clang.text(clang.spelling(cursor)): cursor for cursor in written}
            registers = {cursor.declaration: value for cursor, value in zip(written, arriving, strict=False)}
            annotation = self.resolved(comment, visible, registers)
            annotation.starts_contract, previous = carrier is not previous, carrier
            _add_once(function.annotations if name in self.contracts else function.of_clients, annotation)

    def resolved(
        self, comment: Annotation, visible: Mapping[str, Cursor], variables: Mapping[int, Register | Global]
    ) -> Annotation:
        """`visible` are the local declarations in scope, and `variables` what became of them."""
        annotation = Annotation(comment.text, comment.position, {})
        annotation.macros = comment.macros
        if "__CHAR_UNSIGNED__" in self.macros.definitions:
            annotation.types["char"] = Type(INTEGER, "char", 1)
        tokens = scan(comment)
        words = dict.fromkeys(token.text for token in tokens if token.kind == "name")
        unapplied = {token.text for token, after in pairwise(tokens) if after.text not in ("(", "{", ":")}
        for name in (tag + word for word in words for tag in ("", *TAGS.values())):
            cursor = visible.get(name) or self._file_scope.get(name)
            if cursor is None:
                continue
            is_object = cursor.kind in (tree.VARIABLE, tree.PARAMETER)
            if is_object and _VOLATILE not in self._assumptions and has_volatile(cursor, True):
                self._assumptions.append(_VOLATILE)
            if cursor.kind == tree.FUNCTION_DECLARATION:
                if name in unapplied:
                    self._add_linked(annotation, name, cursor)
            elif cursor.kind == tree.ENUMERATOR:
                annotation.constants[name] = self._types.of(cursor).wrap(clang.enumerator_value(cursor))
            elif not is_object:
                annotation.types[name] = self._types.of(cursor)
            elif variable := variables.get(cursor.declaration):
                annotation.scope[name] = variable
            elif cursor.kind == tree.VARIABLE and has_linkage(cursor):
                self._add_linked(annotation, name, cursor)
        return annotation

    def _add_linked(self, annotation: Annotation, name: str, declaration: Cursor) -> None:
        """One that no file defines is declared all the same, and costs just the clauses that use it."""
        if found := self._variable(declaration):
            annotation.scope[name] = found
        else:
            annotation.types[UNDEFINED + name] = self._types.of(declaration)


def _is_template(declarations: list[Cursor]) -> bool:
    """Whether one place in a file declares different names."""
    places = {
        (clang.place(clang.location(c))[3], c.kind, clang.text(clang.spelling(c))) for c in declarations
    }
    return len({place[:2] for place in places}) < len(places)


def _add_once(annotations: list[Annotation], new: Annotation) -> None:
    """Two files may include one header."""
    twins = (old for old in annotations if old.position[1:] == new.position[1:] and old.text == new.text)
    if not any(_meaning(old) == _meaning(new) for old in twins):
        annotations.append(new)


def _meaning(annotation: Annotation) -> tuple[object, ...]:
    types = {name: (type.name, type.size, type.signed) for name, type in annotation.types.items()}
    file = os.path.realpath(annotation.position.file)
    scope = {name: v.name if isinstance(v, FunctionAddress) else v for name, v in annotation.scope.items()}
    return file, scope, annotation.constants, annotation.macros, types
