"""The Viper front end: text to a typed, consistent `forms.viper.Program`, or a rejection."""

from __future__ import annotations

import os

from heapwright.forms.viper import Domain, Function, Method, Predicate, Program, Span, Variable
from heapwright.frontends.viper.adts import Adt, as_domain
from heapwright.frontends.viper.assumptions import purify_assumptions
from heapwright.frontends.viper.checker import type_check
from heapwright.frontends.viper.consistency import inconsistencies
from heapwright.frontends.viper.expressions import syntax_error
from heapwright.frontends.viper.inference import type_error
from heapwright.frontends.viper.macros import Expander
from heapwright.frontends.viper.names import check_adt_parts, check_axiom_names, check_type_parameters
from heapwright.frontends.viper.parser import FileParser, Import, Member
from heapwright.result import Finding, Position, Rejected
from heapwright.syntax.source import Source, read_text

_LIBRARY = os.path.join(os.path.dirname(__file__), "library")


def load(path: str) -> Program:
    return parse(read_text(path), path)


def parse(text: str, file: str) -> Program:
    """`file` names the text in positions, and imports are found beside it."""
    try:
        return _checked(text, Program(file))
    except RecursionError:
        message = "an expression or an `elseif` chain is thousands of levels deep, which is past the limit"
        raise Rejected(Position(file, 1, 1), message, "parser.error") from None


def _checked(text: str, program: Program) -> Program:
    files = _Files(program)
    files.read(Source(program.file, text))
    files.import_orders()
    members = files.expanded()
    names = {member.name for member in members}
    derives = files.has_read("adt/derives.vpr")
    for member in members:
        ordered = files.ordered and member.name + "WellFoundedOrder" not in names
        _add(program, as_domain(member, ordered, derives) if isinstance(member, Adt) else member)
    check_axiom_names(program, files.axioms())
    check_type_parameters(program)
    check_adt_parts(program, [member for member in members if isinstance(member, Adt)])
    _reject(type_check(program))
    for method in program.methods.values():
        if method.body:
            purify_assumptions(method.body)
    _reject(inconsistencies(program))
    return program


class _Files:
    """A file and all that it imports, each read once."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._seen = {os.path.realpath(program.file)}
        self._parsed: list[FileParser] = []
        self.ordered = False  #: whether the built-in well-founded orders are in use

    def read(self, source: Source) -> None:
        parser = FileParser(source)
        parser.parse()
        self._parsed.append(parser)
        for wanted in parser.imports:
            self._import(wanted, os.path.dirname(source.file))

    def _import(self, wanted: Import, folder: str) -> None:
        path = os.path.normpath(os.path.join(_LIBRARY if wanted.standard else folder, wanted.path))
        if not os.path.isfile(path) or (wanted.standard and not path.startswith(_LIBRARY)):
            raise syntax_error(wanted.span, f"the import `{wanted.path}` was not found")
        if os.path.realpath(path) not in self._seen:
            self._seen.add(os.path.realpath(path))
            if not path.startswith(_LIBRARY):
                self._program.imports.append(path)
            self.read(Source(path, read_text(path)))

    def import_orders(self) -> None:
        """A program that has measures gets each built-in order, unless it has a domain of that name."""
        members = [member for parser in self._parsed for member in parser.members]
        measured = next((parser.measure for parser in self._parsed if parser.measure), None)
        if measured is None:
            return
        names = {member.name for member in members if isinstance(member, Domain)}
        if "WellFoundedOrder" in names:
            self._seen.add(os.path.realpath(os.path.join(_LIBRARY, "decreases", "declaration.vpr")))
        self._import(Import("decreases/height.vpr", measured, True), "")
        self.ordered = True
        for kind, domain in _ORDERS.items():
            if domain + "WellFoundedOrder" not in names and (
                kind != "predicate_instance" or "PredicateInstance" not in names
            ):
                self._import(Import(f"decreases/{kind}.vpr", measured, True), "")

    def axioms(self) -> list[tuple[str, Span]]:
        return [axiom for parser in self._parsed for axiom in parser.axioms]

    def has_read(self, built_in: str) -> bool:
        return os.path.realpath(os.path.join(_LIBRARY, built_in)) in self._seen

    def expanded(self) -> list[Member]:
        members = [member for parser in self._parsed for member in parser.members]
        macros = [macro for parser in self._parsed for macro in parser.macros]
        local = {block: found for parser in self._parsed for block, found in parser.local_macros.items()}
        if not macros and not local:
            return members
        taken = {member.name for member in members}
        taken.update(f.name for member in members if isinstance(member, Domain) for f in member.functions)
        taken.update(c.name for member in members if isinstance(member, Adt) for c in member.constructors)
        expander = Expander(macros, local, taken)
        return [expander.member(member) for member in members]


_ORDERS = {
    "int": "Int", "bool": "Bool", "ref": "Ref", "rational": "Rational", "seq": "Seq", "set": "Set",
    "multiset": "MultiSet", "predicate_instance": "PredicateInstances",
}  # fmt: skip


def _add(program: Program, member: Variable | Domain | Function | Predicate | Method) -> None:
    _claim(program, member.name, member.span)
    if isinstance(member, Variable):
        program.fields[member.name] = member
    elif isinstance(member, Function):
        program.functions[member.name] = member
    elif isinstance(member, Predicate):
        program.predicates[member.name] = member
    elif isinstance(member, Method):
        program.methods[member.name] = member
    else:
        program.domains[member.name] = member
        for function in member.functions:
            _claim(program, function.name, function.span)
            program.domain_functions[function.name] = function


def _claim(program: Program, name: str, span: Span) -> None:
    if program.member(name):
        raise type_error(span, f"`{name}` is already declared")


def _reject(errors: list[Finding]) -> None:
    if errors:
        rejection = Rejected(errors[0].position, errors[0].message)
        rejection.findings = tuple(dict.fromkeys(errors))
        raise rejection
