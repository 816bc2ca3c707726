"""Z3 as symbolic execution uses it: scopes, lazy declarations, and limits that do not depend on load."""

from __future__ import annotations

from heapwright.budget import Budget, OutOfTime
from heapwright.deductive.solving import DEFAULTS, OPTIONS, USUAL_DEPTH, instantiation_depth
from heapwright.smt.library import Loader
from heapwright.smt.sexpr import Sexpr
from heapwright.smt.solver import Answer, Solver, SolverError

#: Z3's units of work for an obligation, for its deeper second try, and for a question that only makes the
#: state simpler.
_THOROUGH, _SECOND_TRY, _QUICK = 12_000_000, 2_000_000, 150_000
_DEEPEST = 200
#: Near the deadline a query is cut short, so that the errors found so far can still be reported.
_UNITS_A_SECOND = 3_000_000


class _Scope:
    __slots__ = ("facts", "lasting")

    def __init__(self) -> None:
        self.facts: list[str] = []  #: not sent yet
        self.lasting: list[str] = []  #: declarations and axioms sent here, which must outlive the scope


class Prover:
    """Nothing is sent before a question needs it, so a scope without questions costs Z3 nothing."""

    def __init__(self, budget: Budget) -> None:
        self.solver = Solver()
        self.queries = 0
        self._budget = budget
        self._loader: Loader
        self._scopes: list[_Scope] = []
        self._sent = 0  #: how many of the scopes Z3 has
        self._commands = ""
        self._incomplete = self._gave_up = False
        self._lost: list[str] = []  #: what Z3 forgets with the scopes that `_commands` pops

    def start(self, loader: Loader) -> None:
        """Forgets everything, so that a member's verdict does not depend on the members before it."""
        self._loader, self._scopes, self._sent, self._lost = loader, [_Scope()], 1, []
        self._commands, self.queries, self._gave_up = f"{OPTIONS}(reset)(push)", 0, False

    def close(self) -> None:
        """Z3's options are global to the process, and other engines expect the defaults."""
        del self._loader  # It refers back to our owner, and a cycle would keep Z3's memory alive.
        if self.queries:
            self.solver.ask(DEFAULTS)

    def add(self, fact: str) -> None:
        self._scopes[-1].facts.append(f"(assert {fact})")

    def push(self) -> None:
        self._scopes.append(_Scope())

    def pop(self) -> None:
        scope = self._scopes.pop()
        if self._sent > len(self._scopes):
            self._sent -= 1
            self._commands += "(pop)"
            self._lost[:0] = scope.lasting

    def _flush(self, mentioning: str) -> None:
        unsent = self._scopes[self._sent - 1 :]
        text = "(push)".join("\n".join(scope.facts) for scope in unsent)
        declarations, axioms = self._loader.load(f"{text} {mentioning}")
        lasting = [*self._lost, *declarations, *(f"(assert {axiom})" for axiom in axioms)]
        self.solver.send("\n".join([self._commands, *lasting, text]))
        unsent[0].lasting += lasting
        for scope in unsent:
            scope.facts.clear()
        self._commands, self._lost, self._sent = "", [], len(self._scopes)

    def _check(self, fact: str, rlimit: int, mentioning: str = "") -> Answer:
        """Leaves a scope open, so that the model can be read.

        `sat` includes the case in which Z3 has instantiated all that it may and found no contradiction.
        """
        self._budget.spend()
        self.queries += 1
        self._flush(f"{fact} {mentioning}")
        self.solver.send(f"(push)(assert {fact})")
        self._commands = "(pop)"
        affordable = max(_QUICK, int(self._budget.seconds_left() * _UNITS_A_SECOND))
        answer = self.solver.check(min(rlimit, affordable))
        self._incomplete = answer == "unknown" and "incomplete" in self.solver.ask(
            "(get-info :reason-unknown)"
        )
        if answer == "unknown" and not self._incomplete and affordable < rlimit:
            raise OutOfTime(self._budget.seconds)
        return "sat" if self._incomplete else answer

    def contradicts(self, fact: str) -> bool:
        return self._check(fact, _QUICK) == "unsat"

    def example(self, fact: str, terms: list[str]) -> dict[str, Sexpr]:
        return self.model(terms) if self._check(fact, _QUICK, " ".join(terms)) == "sat" else {}

    def decide(self, fact: str) -> Answer:
        """For an obligation's negation. Instances stay shallow, so that a matching loop ends early."""
        answer = self._check(fact, _SECOND_TRY if self._gave_up else _THOROUGH)
        self._gave_up |= answer == "unknown"  # The member cannot be proved now, so spend less on the rest.
        return answer

    def contradicts_deeply(self, fact: str) -> bool:
        """A second try after `decide`, with longer chains of instances."""
        if not self._incomplete:
            return False
        self.solver.send(instantiation_depth(_DEEPEST))
        answer = self._check(fact, _SECOND_TRY)
        self.solver.send(instantiation_depth(USUAL_DEPTH))
        return answer == "unsat"

    def model(self, terms: list[str]) -> dict[str, Sexpr]:
        """The values, after `sat`, of those terms that the solver has heard of."""
        known = [term for term in dict.fromkeys(terms) if self._loader.knows(term)]
        try:
            return dict(zip(known, self.solver.values(known), strict=True))
        except SolverError:
            return {}  # Z3 does not always keep a model after an incomplete search.
