"""What both Viper back ends find out about a program once, before any member is verified."""

from __future__ import annotations

from functools import cache

from heapwright.deductive.assertions import is_two_sided, simple_conjuncts
from heapwright.deductive.functions import Functions
from heapwright.deductive.interpretations import check_interpretations
from heapwright.deductive.theory import Theory
from heapwright.deductive.triggers import with_triggers
from heapwright.forms.viper import Expr, Function, Program, is_pure


class ProgramSignature:
    """A subclass declares each function, and then calls `theory.add_axioms`."""

    def __init__(self, program: Program) -> None:
        check_interpretations(program)
        self.program = program
        self.functions = Functions(program)
        self.theory = Theory(program, self.functions)
        self.library = self.theory.library
        self.has_heights = _has_heights(program)
        self.triggered = cache(with_triggers)
        self._parts: dict[tuple[Expr, bool], list[tuple[Expr, bool]]] = {}

    def declare(self, function: Function, heaps: list[str]) -> None:
        """`heaps` are the sorts of the arguments that stand for what the function reads."""
        symbols = self.functions[function.name]
        sorts = [self.theory.sort(parameter.type) for parameter in function.parameters]
        self.library.function(symbols.mentioned, sorts, "Bool")
        for name in (symbols.full, symbols.limited):
            self.library.function(name, heaps + sorts, self.theory.sort(function.type))
        for name in filter(None, (symbols.revealed, symbols.defined)):
            self.library.function(name, heaps + sorts, "Bool")

    def parts(self, assertion: Expr, exhaling: bool) -> list[tuple[Expr, bool]]:
        """The simple conjuncts, each with whether it is pure. Without `[A, B]`, the same nodes both ways."""
        if (assertion, exhaling) not in self._parts:
            parts = [(part, is_pure(part)) for part in simple_conjuncts(assertion, exhaling)]
            self._parts[assertion, exhaling] = parts
            if not is_two_sided(assertion):
                self._parts[assertion, not exhaling] = parts
        return self._parts[assertion, exhaling]


def _has_heights(program: Program) -> bool:
    """Whether some `decreases` clause measures a predicate instance."""
    if "$height" not in program.domain_functions:
        return False
    clauses = [clause for member in program.members() for clause in member.expressions()]
    return any(measure.op == "instance" for c in clauses if c.op == "decreases" for measure in c.args)
