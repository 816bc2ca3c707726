"""What both Viper back ends find out about a program once, before any member is verified."""

from __future__ import annotations

from functools import cache, cached_property

from heapwright.deductive.assertions import is_two_sided, simple_conjuncts
from heapwright.deductive.functions import Functions
from heapwright.deductive.interpretations import check_interpretations
from heapwright.deductive.nesting import Nesting
from heapwright.deductive.theory import Theory
from heapwright.deductive.triggers import is_product, is_strided, with_triggers
from heapwright.forms.viper import Expr, Function, Program, Stmt, is_pure
from heapwright.smt.terms import TRUE, call, conjunction


class ProgramSignature:
    """A subclass names its sort of snapshots, declares each function, and calls `theory.add_axioms`."""

    def __init__(self, program: Program, snapshot: str) -> None:
        check_interpretations(program)
        self.program = program
        self.functions = Functions(program)
        self.theory = Theory(program, self.functions)
        self.library = self.theory.library
        self.has_heights = _has_heights(program)
        self.nesting = Nesting(program, self.theory, snapshot)
        self._has_ghost_scripts = _has_ghost_scripts(program)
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

    def factors(self, expr: Expr, operands: list[str]) -> str:
        """Marks a product's operands, for the triggers of strided permissions."""
        if not is_product(expr) or not self._has_strides:
            return TRUE
        return conjunction(call("factor", operand) for operand in operands)

    @cached_property
    def _has_strides(self) -> bool:
        nodes = [
            node for each in self.program.members() for expr in each.expressions() for node in expr.walk()
        ]
        return any(
            node.op == "forall" and not is_pure(node) and is_strided(node.bound, node.args) for node in nodes
        )

    def survives_wands(self, kind: str, name: str) -> bool:
        """Whether an instance that a wand takes and gives back has the value that it had."""
        return self._has_ghost_scripts and self.nesting.is_determined(kind, name)

    def parts(self, assertion: Expr, exhaling: bool) -> list[tuple[Expr, bool]]:
        """The simple conjuncts, each with whether it is pure. Without `[A, B]`, the same nodes both ways."""
        if (assertion, exhaling) not in self._parts:
            parts = [(part, is_pure(part)) for part in simple_conjuncts(assertion, exhaling)]
            self._parts[assertion, exhaling] = parts
            if not is_two_sided(assertion):
                self._parts[assertion, not exhaling] = parts
        return self._parts[assertion, exhaling]


def _has_ghost_scripts(program: Program) -> bool:
    """Whether no proof script can change a value, so that applying a wand changes none."""
    statements = [s for method in program.methods.values() if method.body for s in method.body.walk()]
    inside = [inner for statement in statements if statement.op == "package" for inner in statement.walk()]
    return not any(_may_change_values(statement, program) for statement in inside)


def _may_change_values(statement: Stmt, program: Program) -> bool:
    if statement.op == "call":
        return not all(map(is_pure, program.methods[statement.name].ensures))
    return statement.op == "quasihavoc" or (statement.op == "inhale" and not is_pure(statement.args[0]))


def _has_heights(program: Program) -> bool:
    """Whether some `decreases` clause measures a predicate instance."""
    if "$height" not in program.domain_functions:
        return False
    clauses = [clause for member in program.members() for clause in member.expressions()]
    return any(measure.op == "instance" for c in clauses if c.op == "decreases" for measure in c.args)
