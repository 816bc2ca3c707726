"""Reads every annotation of a program."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable
from functools import partial, reduce

from heapwright.forms.commands import Annotation, Mark, Unmodelled
from heapwright.forms.logic import Definition
from heapwright.forms.program import Function, Program
from heapwright.forms.specification import Contract, Loop, Specification
from heapwright.frontends.acsl.clauses import conjoined
from heapwright.frontends.acsl.declarators import named_types
from heapwright.frontends.acsl.rules import Mistyped, Unsupported
from heapwright.frontends.acsl.theory import TheoryParser
from heapwright.frontends.acsl.tokens import scan
from heapwright.result import GaveUp


def read(program: Program) -> Specification:
    """Raises `Rejected` for a bad annotation, and `GaveUp` for a definition that is not modelled."""
    reader = _Reader(program)
    reader.read_theory()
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
        self._definitions: dict[str, list[Definition]] = {}

    def _parsers(self, annotations: list[Annotation], function: Function | None) -> list[TheoryParser]:
        parsers = []
        for annotation in annotations:
            tokens = scan(annotation)
            if tokens[0].text == "ghost":
                raise GaveUp(
                    "ghost code must begin its comment, with no macro or comment before it",
                    annotation.position,
                )
            parser = TheoryParser(
                tokens, self._program, ChainMap(annotation.types, self._types), self._definitions
            )
            parser.scope, parser.function = annotation.scope, function
            parser.constants = ChainMap(annotation.constants, self._program.constants)
            parsers.append(parser)
        return parsers

    def read_theory(self) -> None:
        bodies: list[tuple[TheoryParser, Callable[[], None]]] = []
        for parser in self._parsers(self._program.annotations, None):
            _run(
                parser, partial(bodies.extend, ((parser, body) for body in parser.heads(self.specification)))
            )
        for parser, body in bodies:
            _run(parser, body)

    def read_function(self, key: str, function: Function) -> None:
        contracts: list[Contract] = []
        for annotation, parser in zip(
            function.annotations, self._parsers(function.annotations, function), strict=True
        ):
            if annotation.starts_contract or not contracts:
                contracts.append(Contract(parser.token.position))
            _run(parser, partial(parser.contract, contracts[-1]))
        if contracts:
            self.specification.contracts[key] = reduce(conjoined, contracts)
        for parser in self._parsers(function.of_clients, function):
            contract = Contract(parser.token.position)
            _run(parser, partial(parser.contract, contract))
            self.specification.of_clients.setdefault(key, []).extend(contract.default.requires)
        behaviors = {behavior.name for contract in contracts for behavior in contract.behaviors}
        marks = [command for command in function.code if isinstance(command, Mark)]
        labels = ["Pre", "Here", "LoopEntry", "LoopCurrent", *(mark.label for mark in marks if mark.label)]
        for mark in marks:
            for parser in self._parsers(mark.annotations, function):
                parser.labels = labels
                loop = self.specification.loops.setdefault(mark, Loop()) if mark.is_loop else None
                assertions = self.specification.assertions.setdefault(mark, [])
                _run(parser, partial(parser.statement, loop, assertions, behaviors))


def _run(parser: TheoryParser, parse: Callable[[], None]) -> None:
    try:
        parse()
    except (Mistyped, Unsupported) as error:
        raise parser.located(error, parser.token) from None
