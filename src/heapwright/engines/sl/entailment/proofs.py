"""Proofs as text: the lemmas that were used, each before its use, and then the sequent asked for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from heapwright.engines.sl.entailment.chart import HYPOTHESIS, LEMMA, Fact, Rule
from heapwright.engines.sl.entailment.clauses import NOTHING, Atom, Clause
from heapwright.engines.sl.entailment.search import Proof, Theory
from heapwright.engines.sl.entailment.translation import GOAL, Layouts, term_names


class Printer:
    def __init__(self, theory: Theory, layouts: Layouts) -> None:
        self._theory = theory
        self._layouts = layouts

    def proof(self, proof: Proof, variables: Sequence[str]) -> list[str]:
        lines = []
        for lemma in self._lemmas(proof, {}):
            lines.append(f"lemma {lemma.name}:")
            lines += self._steps(self._theory.lemmas[lemma], (), "  ")
        return [*lines, "proof:", *self._steps(proof, variables, "  ")]

    def sequent(self, clause: Clause, variables: Sequence[str]) -> str:
        name = term_names(clause, variables)
        outside = "".join(f"outside({name[term]}) && " for term in sorted(clause.outside))
        return f"{outside}{self._layouts.heap(clause, name)} |- {self._atom(clause.head, name)}"

    def _lemmas(self, proof: Proof, used: dict[Rule, None]) -> dict[Rule, None]:
        for fact in _derivation(proof.match):
            if fact.rule and fact.rule.kind == LEMMA and fact.rule not in used:
                self._lemmas(self._theory.lemmas[fact.rule], used)
                used[fact.rule] = None
        for premise in proof.premises:
            self._lemmas(premise, used)
        return used

    def _steps(self, proof: Proof, variables: Sequence[str], indent: str) -> Iterator[str]:
        name = term_names(proof.sequent, variables)
        yield indent + self.sequent(proof.sequent, variables)
        for fact in _derivation(proof.match):
            if fact.rule and fact.rule.kind == LEMMA:
                yield f"{indent}  {self._atom(fact.atom, name)} by lemma {fact.rule.name}"
            elif fact.rule and fact.rule.kind == HYPOTHESIS:
                yield f"{indent}  {self._atom(fact.atom, name)} by the induction hypothesis"
            elif fact.rule and fact.atom[0][0] != GOAL:
                yield f"{indent}  fold {self._atom(fact.atom, name)}"
        yield f"{indent}  {self._step(proof, name)}"
        for premise in proof.premises:
            yield from self._steps(premise, variables, indent + "    ")

    def _step(self, proof: Proof, name: list[str]) -> str:
        if proof.step == "split":
            return f"split on {name[proof.terms[1]]} == {name[proof.terms[0]]}:"
        if proof.step == "unfold":
            return f"unfold {self._atom(proof.sequent.body[proof.terms[0]], name)}:"
        endings = {"contradiction": "the left side has no model", "match": "match", "rewrite": "rewrite:"}
        return endings[proof.step]

    def _atom(self, atom: Atom, name: list[str]) -> str:
        if atom[0][0] != GOAL:
            return str(self._layouts.heap(Clause(NOTHING, (atom,), frozenset(), len(name)), name))
        cases = [self._case(case, atom[1], name) for case in self._theory.system.cases[atom[0]]]
        return " || ".join(cases) or "false"

    def _case(self, case: Clause, arguments: tuple[int, ...], outer: list[str]) -> str:
        name = [outer[0], *(f"?{term}" for term in range(1, case.size))]
        equal = []
        for formal, actual in zip(case.head[1], arguments, strict=True):
            if name[formal] == f"?{formal}":
                name[formal] = outer[actual]
            elif name[formal] != outer[actual]:
                equal.append((outer[actual], name[formal]))
        return str(self._layouts.heap(case, name)._replace(equal=tuple(equal)))


def _derivation(fact: Fact | None) -> Iterator[Fact]:
    if fact is not None:
        for premise in fact.premises:
            yield from _derivation(premise)
        yield fact
