"""Checks the SMT-LIB sorts and functions that a program's domains claim to stand for."""

from __future__ import annotations

from heapwright.deductive.theory import Theory
from heapwright.forms.viper import Program, Span
from heapwright.result import Rejected
from heapwright.smt.library import Loader
from heapwright.smt.solver import Solver, SolverError
from heapwright.smt.terms import call, parameters


def check_interpretations(program: Program) -> None:
    """Rejects an interpretation that Z3 does not know, or whose sorts are not the declared ones."""
    theory = Theory(program, {})
    for domain in program.domains.values():
        if domain.interpretation:
            _try(theory, f"(declare-const probe {domain.interpretation})", domain.interpretation, domain.span)
    for function in program.domain_functions.values():
        if function.interpretation:
            binders = [(f"x{index}", theory.sort(p.type)) for index, p in enumerate(function.parameters)]
            body = call(function.interpretation, *(name for name, _ in binders))
            probe = f"(define-fun probe ({parameters(binders)}) {theory.sort(function.type)} {body})"
            _try(theory, probe, function.interpretation, function.span)


def _try(theory: Theory, command: str, interpretation: str, span: Span) -> None:
    try:
        Solver().ask("".join(Loader(theory.library).load(command)[0]) + command)
    except SolverError:
        message = f"the solver has no `{interpretation}` that fits this declaration"
        raise Rejected(span.position, message, "consistency.error") from None
