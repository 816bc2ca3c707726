"""Translates a function's obligations for the provers. What has no normal form is listed, never dropped."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING

from heapwright.contracts.clauses import Clauses, ProofObligations
from heapwright.contracts.definitions import Grammar, NoNormalForm
from heapwright.contracts.forging import forges_pointers
from heapwright.contracts.loose_ends import doubt_about_ends
from heapwright.contracts.normalisation import Normaliser, conjunction
from heapwright.forms.logic import At, Clause, Term, subterms
from heapwright.forms.obligation import (
    PARAMETER,
    REGISTER,
    Annotations,
    Claim,
    Goal,
    Obligation,
    Path,
    StandIn,
)
from heapwright.forms.program import Function

if TYPE_CHECKING:
    from heapwright.contracts.overlaps import Overlap


class Translation:
    def __init__(self, obligations: ProofObligations) -> None:
        self.obligation: Obligation | None = None  #: None for a `main`
        self.annotations: Annotations | None = None
        self.goals: list[Goal] = []
        self.beyond: dict[Clause, str] = {}  #: why each other clause has no normal form
        self.reason = ""  #: why no prover can start, such as a `requires` that has none
        self._obligations = obligations
        self._grammar = grammar = Grammar()
        self._normaliser = Normaliser(grammar)
        self._normaliser.has_forged_pointers = forges_pointers(obligations.functions)
        self.assumptions = self._normaliser.assumptions
        try:
            self._normaliser.require(obligations.own.requires)
        except NoNormalForm as reason:
            self.reason = f"only the search can use this `requires`: {reason}"
            return
        if obligations.has_contract:
            self.obligation = self._obligation(obligations.own)
        self.annotations = Annotations(
            {}, {}, {}, [], grammar.definitions, grammar.types, grammar.lemmas(obligations.lemmas)
        )
        self._add_assertions(self.annotations)
        self._add_calls(self.annotations)
        for clause, locations in obligations.own.frames:
            [goal] = self._goals([clause], lambda guard: Claim())
            self.annotations.frames.append((goal, self._normaliser.locations(locations)))
        claims = [goal.claim for goal in self.goals]
        requires = self._normaliser.requires
        self.reason = doubt_about_ends(requires, claims, obligations.functions)

    def overlaps(self) -> list[Overlap]:
        """The states of `requires` that the obligation leaves out."""
        from heapwright.contracts.overlaps import overlaps

        return overlaps(self._obligations, self._normaliser)

    def _goals(self, clauses: list[Clause], claim: Callable[[Term], Claim]) -> tuple[Goal, ...]:
        first = len(self.goals)
        for clause in (clause for clause in clauses if clause in self._obligations.names):
            try:
                self.goals.append(Goal(self._obligations.names[clause], clause, claim(clause.term)))
            except NoNormalForm as reason:
                self.beyond[clause] = str(reason)
        return tuple(self.goals[first:])

    def _obligation(self, own: Clauses) -> Obligation:
        normaliser, grammar = self._normaliser, self._grammar
        goals = self._goals(own.ensures, normaliser.claim) + self._goals(own.temporal, normaliser.temporal)
        roots = [shape.roots[0] for shape in normaliser.requires.shapes if shape.kind == "valid"]
        roots = [root.dated(is_old=True) for root in roots]
        roots += [root for clause in own.ensures for root in normaliser.roots(clause.term)]
        return Obligation(
            normaliser.requires,
            goals,
            tuple(dict.fromkeys(roots)),
            grammar.definitions,
            grammar.types,
            grammar.lemmas(self._obligations.lemmas),
        )

    def _add_assertions(self, annotations: Annotations) -> None:
        obligations = self._obligations
        for mark, clauses in obligations.assertions.items():
            holder = obligations.holders[mark]
            has_entry = (
                holder is obligations.function and obligations.has_contract and not obligations.is_recursive
            )
            goals = annotations.goals[mark] = self._goals(
                clauses, self._normaliser.claim if has_entry else self._timeless
            )
            for path in (path for goal in goals for path in goal.claim.paths() if path.base == REGISTER):
                annotations.observed[holder] = annotations.observed.get(holder, 0) | 1 << path.number

    def _timeless(self, term: Term) -> Claim:
        if any(isinstance(part, At) and part.label != "Here" for part in subterms(term)):
            raise NoNormalForm("it reads the entry of a function that is not the one being checked")
        return self._normaliser.claim(term)

    def _add_calls(self, annotations: Annotations) -> None:
        at_call = Normaliser(self._grammar, False)
        at_call.require([])
        for key, clause in self._obligations.preconditions.items():
            annotations.goals[key] = self._goals([clause], at_call.claim)
        doubtful: set[Hashable] = {
            callee for (_, callee), c in self._obligations.preconditions.items() if c in self.beyond
        }
        for callee, clauses in self._obligations.callees.items():
            stand_in = None if callee.code or callee in doubtful else self._stand_in(callee, clauses)
            if stand_in is not None:
                annotations.stand_ins[callee] = stand_in

    def _stand_in(self, callee: Function, clauses: Clauses) -> StandIn | None:
        normaliser = Normaliser(self._grammar)
        normaliser.require([])
        try:
            claims = [normaliser.weaker_claim(clause.term) for clause in clauses.ensures if clause.is_kept]
        except NoNormalForm:
            return None
        if sum(any(shape.kind != "valid" for shape in claim.shapes) for claim in claims) > 1:
            return None  # The shapes of different clauses may overlap.
        claim = conjunction(claims)
        given = [shape for shape in claim.shapes if _is_known(shape.roots[0])]
        if any(shape.kind == "valid" and shape not in given for shape in claim.shapes):
            return None  # That may be any memory at all, and no new cell.
        if clauses.locations or callee.result.is_aggregate:
            return None
        if clauses.locations is not None:
            return StandIn(claim._replace(shapes=()), (), True) if len(given) == len(claim.shapes) else None
        owned = {shape.roots[0] for shape in claim.shapes if shape.kind != "valid"}
        holders = [root.holder() for shape in claim.shapes for root in shape.roots if root.hops]
        kept = [
            path
            for path in (*(shape.roots[0] for shape in given), *holders)
            if _is_known(path) and path not in owned
        ]
        shapes = [shape for shape in claim.shapes if shape.kind != "valid" or shape not in given]
        return StandIn(claim._replace(shapes=tuple(shapes)), tuple(kept), False)


def _is_known(path: Path) -> bool:
    """Whether the caller has its value before the call."""
    return path.base == PARAMETER and all(hop.is_old for hop in path.hops)
