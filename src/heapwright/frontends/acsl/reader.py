"""Reads every annotation of a program."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable
from functools import partial, reduce

from heapwright.forms.commands import Annotation, Mark, Unmodelled
from heapwright.forms.logic import TRUTH, Clause, Literal, why_deductive
from heapwright.forms.program import Function, Program
from heapwright.forms.specification import Contract, Loop, Specification
from heapwright.forms.types import Type
from heapwright.frontends.acsl import statements
from heapwright.frontends.acsl.clauses import conjoined, either, without_unread
from heapwright.frontends.acsl.declarators import Names, named_types
from heapwright.frontends.acsl.library import CONTRACTS, Definitions, Library
from heapwright.frontends.acsl.rules import Mistyped, Unsupported
from heapwright.frontends.acsl.theory import TheoryParser
from heapwright.frontends.acsl.tokens import scan
from heapwright.frontends.comments import is_nested
from heapwright.result import GaveUp, Position

_BUILT_IN = Position("<built-in>", 1, 1)


def read(program: Program) -> Specification:
    """Raises `Rejected` for a bad annotation. A clause or a definition that is not modelled is `Opaque`."""
    reader = _Reader(program)
    reader.read_theory(program.annotations, reader.names)
    for key, function in program.functions.items():
        try:
            reader.read_function(key, function)
        except GaveUp as stop:
            if program.language != "c":
                raise
            _close(function, stop)
            reader.specification.contracts |= (
                {key: Contract(function.position)} if function.annotations else {}
            )
    reader.read_library_contracts()
    return reader.specification


def _close(function: Function, stop: GaveUp) -> None:
    """No run may enter a function whose annotations cannot be checked. The others are not affected."""
    obstacle = Unmodelled(stop.cause)
    obstacle.position = stop.place or function.position
    function.code = [obstacle]


class _Reader:
    def __init__(self, program: Program) -> None:
        self.specification = Specification()
        self._program = program
        self._types = named_types(program)
        self.names = Names(program, Library(self._read_library), {}, {})

    def _parsers(
        self, annotations: list[Annotation], function: Function | None, names: Names | None = None
    ) -> list[TheoryParser]:
        parsers = []
        for annotation in annotations:
            tokens = scan(annotation)
            if tokens[0].text == "ghost":
                raise GaveUp(
                    "ghost code must begin its comment, with no macro or comment before it",
                    annotation.position,
                )
            parser = TheoryParser(tokens, names or self.names, ChainMap(annotation.types, self._types))
            parser.scope, parser.function = annotation.scope, function
            parser.constants = ChainMap(annotation.constants, self._program.constants)
            parsers.append(parser)
        return parsers

    def read_theory(self, annotations: list[Annotation], names: Names) -> None:
        bodies: list[tuple[TheoryParser, Callable[[], None]]] = []
        parsers = self._parsers(annotations, None, names)
        for parser in parsers:
            _run(
                parser, partial(bodies.extend, ((parser, body) for body in parser.heads(self.specification)))
            )
        for parser, body in bodies:
            _run(parser, body)
        for parser in parsers:
            parser.doubt_subjects(self.specification.definitions)

    def _built_in(self, text: str, types: dict[str, Type]) -> Annotation:
        annotation = Annotation(text, _BUILT_IN, {})
        annotation.types = dict(types)
        for other in (
            *self._program.annotations,
            *(a for f in self._program.functions.values() for a in f.annotations),
        ):
            annotation.types |= {"char": other.types["char"]} if "char" in other.types else {}
        return annotation

    def _read_library(self, text: str, types: dict[str, Type], definitions: Definitions) -> None:
        self.read_theory(
            [self._built_in(text, types)], self.names._replace(definitions=definitions, unmodelled={})
        )

    def read_library_contracts(self) -> None:
        """Only where the annotations speak of the library's `strlen`, as its callers must then."""
        library = self.names.library
        for key, function in self._program.functions.items() if "strlen" in library.definitions else ():
            if function.is_model and key in CONTRACTS:
                parameters, text = CONTRACTS[key]
                annotation = self._built_in(text, {})
                annotation.scope.update(zip(parameters.split(), function.parameters, strict=True))
                names = self.names._replace(definitions=library.definitions, unmodelled={})
                [parser] = self._parsers([annotation], function, names)
                parser.contract(self.specification.contracts.setdefault(key, Contract(function.position)))

    def read_function(self, key: str, function: Function) -> None:
        contracts: list[Contract] = []
        for annotation, parser in zip(
            function.annotations, self._parsers(function.annotations, function), strict=True
        ):
            if annotation.starts_contract or not contracts:
                contracts.append(Contract(parser.token.position))
            _run(parser, partial(parser.contract, contracts[-1]))
        if contracts:
            self.specification.contracts[key] = _completed(contracts, function)
        for parser in self._parsers(function.of_clients, function):
            contract = Contract(parser.token.position)
            _run(parser, partial(parser.contract, contract))
            if reason := why_deductive(contract.terms()):
                raise GaveUp(reason, contract.position)
            self.specification.of_clients.setdefault(key, []).extend(contract.default.requires)
        self._read_body(function, {behavior.name for each in contracts for behavior in each.behaviors})

    def _read_body(self, function: Function, behaviors: set[str]) -> None:
        specification = self.specification
        marks = [command for command in function.code if isinstance(command, Mark)]
        starts = {a.position: mark for mark in marks for a in mark.annotations if a.starts_contract}
        labels = ["Pre", "Here", "LoopEntry", "LoopCurrent", *(mark.label for mark in marks if mark.label)]
        for mark in marks:
            for annotation, parser in zip(
                mark.annotations, self._parsers(mark.annotations, function), strict=True
            ):
                parser.labels = labels
                assertions = specification.assertions.setdefault(mark, [])
                if annotation.position in starts:
                    start = mark if annotation.starts_contract else starts[annotation.position]
                    _run(parser, partial(statements.read, parser, function, start, mark, assertions))
                    continue
                loop = specification.loops.setdefault(mark, Loop()) if mark.is_loop else None
                callees = specification.callees.setdefault(mark, [])
                _run(parser, partial(parser.statement, loop, assertions, behaviors, callees))
            if specification.callees.get(mark):
                statements.bind_calls(specification, function, mark)
            if mark in specification.loops:
                loop = specification.loops[mark]
                loop.assigns, loop.is_ghost = (
                    without_unread(loop.assigns),
                    any(map(is_nested, mark.annotations)),
                )


def _completed(contracts: list[Contract], function: Function) -> Contract:
    for behavior in (behavior for contract in contracts for behavior in contract.behaviors):
        behavior.assigns = without_unread(behavior.assigns)
        if function.code:  # Without a body, a missing clause says that no block is allocated or freed.
            behavior.allocates, behavior.frees = map(without_unread, (behavior.allocates, behavior.frees))
    contract = reduce(conjoined, contracts)
    if any(map(is_nested, function.annotations)):
        always = Clause("terminates", "", Literal(1, TRUTH), contract.position, "\\true")
        contract.is_ghost, contract.terminates = True, either(contract.terminates, always)
    return contract


def _run(parser: TheoryParser, parse: Callable[[], None]) -> None:
    try:
        parse()
    except (Mistyped, Unsupported) as error:
        raise parser.located(error, parser.token) from None
