"""Reads a Java file, and the classes that it mentions, into a heap program."""

from __future__ import annotations

import os

from tree_sitter import Node

from heapwright.forms.commands import Command, Return, Stop, Store, Unmodelled
from heapwright.forms.program import Program
from heapwright.frontends.java.annotations import Annotations
from heapwright.frontends.java.constants import Constants
from heapwright.frontends.java.declarations import (
    CONSTRUCTOR,
    INT_TYPE,
    VOID_TYPE,
    Class,
    Method,
    Variable,
)
from heapwright.frontends.java.lambdas import LambdaLowering
from heapwright.frontends.java.linker import TAG, Clients, Demands, Linker
from heapwright.frontends.java.loader import Loader
from heapwright.frontends.java.members import Members
from heapwright.frontends.java.nodes import child, descendants, parameter_name, parts, text
from heapwright.frontends.java.values import Place, Value, compare
from heapwright.options import Options
from heapwright.result import GaveUp, Position, Rejected

ARGUMENT_COUNT = "args.length"  #: the source of the input that is the number of command-line arguments


def read(path: str, options: Options, content: str | None = None) -> Program:
    """Holds what `main` reaches or, in a library or beside contracts, every method of the file.

    `content` stands for the file, if it is given.
    """
    return link(path, options, content).program


def link(path: str, options: Options, content: str | None = None) -> Linker:
    return Reading(path, options, content).link()


class Reading:
    """The classes of a file. They may be lowered again, but only the latest `Linker` has their layout."""

    def __init__(self, path: str, options: Options, content: str | None = None) -> None:
        self.types = types = Members(Loader(path, options.link, content))
        self._options, self._demands, self._constants = options, Demands(), Constants(types)
        primary = types.loader.primary
        if not primary.classes:
            cause = "defines no class" if primary.source.text.strip() else "is empty"
            raise Rejected(Position(path, 1, 1), f"the file {cause}")
        self._methods = [
            m for cls in types.loader.classes if cls.unit is primary for m in cls.methods if m.node
        ]
        self.mains = [method for method in self._methods if is_main(method, types)]
        self.main = _chosen_main(self.mains, os.path.basename(path).removesuffix(".java"))
        self._demands.exits = any("exit" in unit.called for unit in types.loader.units.values())

    def link(self) -> Linker:
        linker, main = self._lowered(self._methods, self.main, None), self.main
        if main is not None and (others := [m.owner.path for m in self.mains if m.owner is not main.owner]):
            linker.assume(f"the run begins at the `main` of {main.owner.path}, not of {', '.join(others)}")
        return linker

    def link_library(self, clients: Clients | None = None, methods: list[Method] | None = None) -> Linker:
        """These methods, or else all but a `main`."""
        others = [method for method in self._methods if method not in self.mains]
        return self._lowered(others if methods is None else methods, None, clients)

    def _lowered(self, methods: list[Method], main: Method | None, clients: Clients | None) -> Linker:
        types, demands = self.types, self._demands
        while True:
            before = demands.summary(types)
            linker = Linker(self._constants, demands, self._options, main, clients)
            _Reader(linker).lower(methods)
            linker.mark_caught_overflows()
            if demands.summary(types) == before:
                break
        _check_early_initialisers(linker)
        others = (
            unit for unit in types.loader.units.values() if unit.is_users and unit is not linker.primary
        )
        linker.program.sources = sorted(unit.path for unit in others)
        return linker


def _check_early_initialisers(linker: Linker) -> None:
    """Beside contracts all classes are initialised first, which must not show in another class."""
    first = linker.types.ancestors(linker.main.owner) if linker.main else []
    for cls in linker.eager if linker.is_open else ():
        if cls not in first and cls.node is not None and (field := linker.foreign_write(cls)):
            what = f"the initialisation of `{cls.name}` writes `{field.owner.name}.{field.name}`"
            raise GaveUp(f"{what}; beside contracts, its moment is not modelled", cls.unit.at(cls.node))


def _chosen_main(mains: list[Method], stem: str) -> Method | None:
    """That of the class which the file is named after, or else of the first class that has one."""
    return max(
        mains,
        key=lambda m: (m.owner.path == stem, m.owner is mains[0].owner, len(m.parameters)),
        default=None,
    )


def is_main(method: Method, types: Members) -> bool:
    if method.name != "main" or not method.is_static or types.result(method) is not VOID_TYPE:
        return False
    return [type.erasure for type in types.parameters(method)] in ([], [(types.string,)])


class _Reader:
    def __init__(self, linker: Linker) -> None:
        self.linker = linker
        self.types = linker.types
        self.notes = Annotations(linker)

    def lower(self, methods: list[Method]) -> None:
        linker = self.linker
        start = LambdaLowering(linker.program.initialiser, linker, self.types.object)
        self._choose_eager(start)
        is_whole = linker.is_open or linker.options.entry
        for method in methods:
            has_code = method.body or method.node is None or method in self.notes.contracts
            if method is linker.main or (is_whole and has_code):
                linker.function(method)
        self.notes.describe(start)

        self._initialise(start)
        done: set[tuple[Class, frozenset[Class]]] = set()
        while linker.pending or linker.lazy.keys() - done:
            if linker.pending:
                method, caught = linker.pending.popleft()
                (self._lambda if method.signature else self._method)(method, caught)
                continue
            cls, caught = key = next(key for key in linker.lazy if key not in done)
            done.add(key)
            code = LambdaLowering(linker.lazy[key], linker, cls)
            if caught:
                code.take_carrier(caught)
            code.function.parameters = list(code.function.registers)
            _initialise_class(code)
            _finish(code)

    # Static initialisation

    def _choose_eager(self, start: LambdaLowering) -> None:
        """The class of `main` is initialised first, and others at their first use.

        Beside contracts all are initialised first, and for clients those of the file.
        """
        linker, seen = self.linker, set()
        first = linker.main.owner if linker.main else None

        def is_early(cls: Class) -> bool:
            return linker.clients is None or cls.unit is linker.primary

        def visit(cls: Class) -> None:
            if cls not in seen and cls.node is not None:
                seen.add(cls)
                inside = descendants(cls.node) if linker.is_open and cls.static_initialisers else ()
                words = {text(node) for node in inside if node.type.endswith("identifier")}
                for other in linker.classes:
                    if other in self.types.ancestors(cls) or (other.name in words and is_early(other)):
                        visit(other)
                if start.runs_code(cls) and (linker.is_open or not cls.is_interface or cls is first):
                    linker.eager.append(cls)

        for cls in linker.classes if linker.is_open or linker.main is None else [linker.main.owner]:
            if is_early(cls):
                visit(cls)
        ordered = [cls.name for cls in linker.eager if cls.static_initialisers]
        if linker.is_open and len(ordered) > 1:
            linker.assume(f"classes are initialised in the order {', '.join(ordered)}")

    def _initialise(self, start: LambdaLowering) -> None:
        """A constant is stored only for the annotations that mention it."""
        element = self.linker.clients and self.linker.clients.element
        if element and element.node and self.linker.has_tag(element):
            for token in self.linker.tokens.values():
                start.emit(
                    Store(token, TAG.offset, TAG.type, self.linker.tag(element)), start.function.position
                )
        for cls in self.linker.classes:
            start.cls = cls
            for field in (part for part in cls.static_initialisers if isinstance(part, Variable)):
                is_early = (
                    field.name in self.linker.annotated
                    if start.constants.of_field(field)
                    else not start.runs_code(cls)
                )
                known = start.constants.first_value(field) if is_early else None
                if known is not None and known.value:
                    start.write(
                        start.static_place(field), start.constant(known, field.declarator), field.declarator
                    )
        for cls in self.linker.eager:
            start.cls = cls
            _initialise_class(start)
        _finish(start)

    # Methods

    def _lambda(self, method: Method, caught: frozenset[Class]) -> None:
        """Its names mean what they do around it."""
        function, cls = self.linker.function_under(method, caught), method.owner
        assert cls.outer is not None and method.body is not None
        code = LambdaLowering(function, self.linker, cls.outer)
        code.result = self.types.result(method)
        own = code.enter_lambda(method)
        if caught:
            code.take_carrier(caught)
        function.parameters = list(function.registers)
        code.may_overflow(method.body)
        code.lambda_body(own, method.body)
        _finish(code, cls.unit.end_of(method.body))

    def _method(self, method: Method, caught: frozenset[Class]) -> None:
        linker, cls = self.linker, method.owner
        function = linker.function_under(method, caught)
        code = LambdaLowering(function, linker, cls)
        code.result = self.types.result(method)
        code.statics = self.notes.statics(code, cls.enclosing())
        code.notes = self.notes.inner.get(method, [])[::-1]
        if not method.is_static:
            code.this = Value(code.declare("this", self.types.own_type(cls)), self.types.own_type(cls))
        if method is not linker.main:
            for node, type in zip(method.parameters, self.types.parameters(method), strict=True):
                code.declare(parameter_name(node), type)
        if caught:
            code.take_carrier(caught)
        function.parameters = list(function.registers)
        if not caught:
            function.annotations = self.notes.contract(method, code)
            function.of_clients = self.notes.client_contract(method, code)
        elif method in self.notes.contracts or code.notes:
            _finish(code, last=Unmodelled("a call of an annotated method under `try` is not modelled"))
            return
        where = method.body or (cls.node if method.node is None else None)
        if where is None:
            return
        if method is linker.main:
            _arguments(code, method, where)
        elif code.this and linker.is_open and (function.is_public or function.annotations):
            code.guard(compare("==", code.this.expression, 0), Stop("assume"), function.position)
        code.may_overflow(where)
        if method.component is not None:
            code.leave_method(
                code.read(code.member(cls, code.this, method.name, where), where).expression, where
            )
        body = parts(method.body)
        if method.name == CONSTRUCTOR:
            body = _begin_constructor(code, body, where)
        code.statements(body, where)
        if method is cls.canonical and code.this:
            for node in method.parameters:
                name = parameter_name(node)
                code.write(code.member(cls, code.this, name, node), code.scopes[0][name], node)
        _finish(code, cls.unit.end_of(where))


def _finish(code: LambdaLowering, end: Position | None = None, last: Command | None = None) -> None:
    usual = Return(None) if code.result is VOID_TYPE else Unmodelled("the method ends without a `return`")
    code.end(last or usual, end or code.function.position)
    code.finish()


def _initialise_class(code: LambdaLowering) -> None:
    cls = code.cls
    assert cls.node is not None
    for earlier in code.initialised_before(cls):
        code.trigger(earlier, cls.node.child_by_field_name("name") or cls.node)
    running = [
        p for p in cls.static_initialisers if not (isinstance(p, Variable) and code.constants.of_field(p))
    ]
    _run_initialisers(code, running)


def _run_initialisers(code: LambdaLowering, initialisers: list[Variable | Node]) -> None:
    """They do not see a constructor's parameters."""
    scopes, code.scopes = code.scopes, [{}]
    notes, code.notes = code.notes, []
    for part in initialisers:
        if not isinstance(part, Variable):
            code.statement(part)
        elif part.value is not None:
            type = code.types.of_field(part)
            is_own = code.this is not None and not part.is_static
            place = (
                code.slot(code.this, code.linker.slots[part], type)
                if is_own and code.this
                else code.static_place(part)
            )
            code.write(place, code.initial(part.value, type), part.declarator)
    code.scopes, code.notes = scopes, notes


def _begin_constructor(code: LambdaLowering, body: list[Node], where: Node) -> list[Node]:
    """Runs the constructor that this one builds on, and the initialisers. Returns the rest of the body."""
    cls, base = code.cls, code.types.superclass(code.cls)
    assert code.this is not None
    first = body[0] if body and body[0].type == "explicit_constructor_invocation" else None
    if cls.obstacle or cls.is_enum or (first and first.child_by_field_name("object")):
        code.unmodelled(cls.obstacle or "a qualified call of `super`", where)
        return []
    arguments = code.operands(parts(child(first, "arguments"))) if first else []
    if first is not None and child(first, "constructor").type == "this":
        code.construct(cls, code.this, arguments, first, cls)
        return body[1:]
    if base is not None and not cls.is_anonymous:  # `new` has called an anonymous class's base.
        code.construct(base, code.this, arguments, first or where, cls)
    _run_initialisers(code, cls.initialisers)
    return body[first is not None :]


def _arguments(code: LambdaLowering, main: Method, body: Node) -> None:
    """There is any number of command-line arguments. Where only that number is used, there is no array."""
    for node, type in zip(main.parameters, code.types.parameters(main), strict=True):
        name = parameter_name(node)
        uses = [
            _is_length(use, body)
            for use in descendants(body)
            if use.type == "identifier" and text(use) == name
        ]
        if uses:
            count = (
                code.declare(f"{name}.length", INT_TYPE) if all(uses) else code.temporary(INT_TYPE.machine)
            )
            code.assign(count, code.input(INT_TYPE, ARGUMENT_COUNT, node).expression, code.at(node))
            code.guard(compare("<", count, 0), Stop("assume"), code.at(node))
            if not all(uses):
                code.write(
                    Place(type, code.declare(name, type)), code.new_array(type, count, node, False), node
                )


def _is_length(array: Node, body: Node) -> bool:
    """Whether the body itself, and no lambda or class in it, asks for the array's length."""
    around = array.parent
    if around is None or around.type != "field_access" or child(around, "object") != array:
        return False
    while around is not None and around != body and around.type not in ("lambda_expression", "class_body"):
        around = around.parent
    return around == body
