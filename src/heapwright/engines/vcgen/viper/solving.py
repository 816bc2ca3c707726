"""Finds every obligation of a procedure that fails: all are tried in one query, then by halves."""

from __future__ import annotations

from functools import partial

from heapwright.deductive.counterexamples import Model
from heapwright.deductive.solving import DEFAULTS, OPTIONS, USUAL_DEPTH, instantiation_depth
from heapwright.engines.vcgen.prover import Attempt, Prover
from heapwright.engines.vcgen.viper.counterexample import explain
from heapwright.engines.vcgen.viper.emitter import Emitter, Obligation
from heapwright.result import Finding
from heapwright.smt.library import Loader
from heapwright.smt.solver import Solver, SolverError
from heapwright.smt.terms import has_quantifier

_SHALLOW = instantiation_depth(USUAL_DEPTH)
_MANY, _SINGLE = Attempt(1_000_000, _SHALLOW), Attempt(8_000_000, _SHALLOW)
#: Before an error is reported, longer chains of instances get a short try.
_DEEP = Attempt(1_000_000, instantiation_depth(200))
#: Where instances swamp the solver, shorter chains get a try. Z3 reads this option only at a `(reset)`.
_EAGER, _SHORT_DEPTH = "(set-option :smt.qi.eager_threshold {})", 5
_SHORT = Attempt(1_000_000, instantiation_depth(_SHORT_DEPTH))
#: Heaps are never compared, and Z3 would otherwise compare each two that functions are applied to.
_ARRAYS = "(set-option :smt.array.extensional {})"


class Search:
    """`failures` stays valid if time runs out. Each has its finding, and whether the solver gave up on it."""

    def __init__(self, solver: Solver, out: Emitter, loader: Loader) -> None:
        self.failures: list[tuple[Obligation, Finding, bool]] = []
        out.procedure.drop_unread(out.dispensable)
        self.prover = Prover(solver, out.procedure, out.budget)
        self._solver = solver
        self._out = out
        self._is_swamped = False  #: whether short chains have proved what the usual ones did not
        self._known: list[str] = []  #: all that the solver has been told
        self._loader = loader
        self._origins = out.procedure.origins

    def run(self) -> None:
        if not self.prover.assertions:
            return
        gates = " ".join({gate: None for origin in self._origins for gate in origin.gates})
        declarations, axioms = self._loader.load(f"{self.prover.text} {gates}")
        self._known = [*declarations, *(f"(assert {axiom})" for axiom in axioms), self.prover.text]
        try:
            self._restart(USUAL_DEPTH)
            self._bisect(self.prover.assertions)
        finally:
            self._solver.ask(DEFAULTS + _ARRAYS.format("true") + _EAGER.format(USUAL_DEPTH))

    def _restart(self, depth: int) -> None:
        self._solver.send(f"{OPTIONS}{_ARRAYS.format('false')}{_EAGER.format(depth)}(reset)(push)")
        self._solver.send("\n".join(self._known))

    def _holds_by_short_chains(self, number: int) -> bool:
        self._restart(_SHORT_DEPTH)
        holds = self.prover.failure(number, [_SHORT]) is None
        self._restart(USUAL_DEPTH)
        return holds

    def _bisect(self, numbers: list[int], hopeful: bool = True) -> bool:
        """Whether one query proved them all. If that holds of a first half, the trouble is in the second."""
        if len(numbers) == 1:
            return self._decide(numbers[0])
        if hopeful and self.prover.proves_all(numbers, _MANY):
            return True
        middle = len(numbers) // 2
        self._bisect(numbers[middle:], not self._bisect(numbers[:middle]))
        return False

    def _decide(self, number: int) -> bool:
        gave_up = any(exhausted for *_, exhausted in self.failures)  # Then spend less on the rest.
        if self._is_swamped and self._holds_by_short_chains(number):
            return False
        obligation = self._origins[number]
        findings = [obligation.site.finding(obligation.reason, obligation.subject)]

        def describe() -> None:
            findings.append(explain(self._out, obligation, partial(self._values, number)))

        failure = self.prover.failure(number, [_MANY if gave_up else _SINGLE], describe)
        if failure is None:
            return True
        if failure.exhausted:
            holds = not self._is_swamped and self._holds_by_short_chains(number)
            self._is_swamped |= holds
        else:
            holds = self.prover.failure(number, [_DEEP]) is None
        if not holds:
            self.failures.append((obligation, findings[-1], failure.exhausted))
            for gate in obligation.gates:
                self._known.append(f"(assert (not {gate}))")
                self._solver.send(self._known[-1])
        return False

    def _values(self, number: int, terms: list[str]) -> Model:
        recalled = self.prover.recall(terms, number).items()
        known = {
            term: text for term, text in recalled if self._loader.knows(text) and not has_quantifier(text)
        }
        try:
            return dict(zip(known, self._solver.values(list(known.values())), strict=True))
        except SolverError:
            return {}  # Z3 does not always keep a model after an incomplete search.
