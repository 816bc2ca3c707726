"""Proves the user's lemmas on shapes, in the order of the source. Each may use those before it."""

from __future__ import annotations

from heapwright.budget import Budget
from heapwright.contracts.definitions import Grammar, NoNormalForm
from heapwright.engines.sl.entailment.prover import Prover
from heapwright.forms.logic import Clause, mentions_shape
from heapwright.forms.specification import Specification
from heapwright.options import Options
from heapwright.result import Finding, GaveUp, Part, Result, Stats, Verdict, worst

_STEPS = 3_000_000


def check_lemmas(specification: Specification, options: Options, budget: Budget) -> Result:
    clauses = [lemma.clause for lemma in specification.lemmas if mentions_shape([lemma.clause.term])]
    grammar = Grammar()
    grammar.lemmas(clauses)
    prover = Prover(list(grammar.definitions.values()))
    outcomes = [_check(clause, grammar, prover, options, budget) for clause in clauses]
    parts = tuple(
        Part(c.name, o.verdict, c.position, o.reason) for c, o in zip(clauses, outcomes, strict=True)
    )
    return Result(
        "",
        worst([outcome.verdict for outcome in outcomes]),
        tuple(finding for outcome in outcomes for finding in outcome.findings),
        tuple(assumption for outcome in outcomes for assumption in outcome.assumptions),
        Stats("sl"),
        next((f"lemma {part.name}: {part.reason}" for part in parts if part.reason), ""),
        parts,
        notes=tuple(note for outcome in outcomes for note in outcome.notes),
    )


def _check(clause: Clause, grammar: Grammar, prover: Prover, options: Options, budget: Budget) -> Result:
    if not clause.is_checked or options.assume_lemmas:
        return Result("", "proved", assumptions=(f"the {clause.keyword} `{clause.name}` is taken as given",))
    if options.engine not in ("auto", "sl"):
        return Result("", "unknown", reason="only sl proves lemmas on shapes")
    try:
        answer = prover.admit(grammar.lemma(clause), budget.share(_STEPS))
    except (NoNormalForm, GaveUp) as stop:
        return Result("", "unknown", reason=str(stop))
    if answer.status == "invalid":
        message = f"the lemma `{clause.name}` does not hold of this heap"
        finding = Finding(
            "assertion", clause.position, message, notes=tuple(answer.explain()), clause=clause.name
        )
        return Result("", "refuted", (finding,))
    verdict: Verdict = "proved" if answer.status == "valid" else "unknown"
    reason = "no proof was found; --show-proof prints where it stuck" * (verdict == "unknown")
    notes = (f"{clause.position}: lemma {clause.name}", *answer.explain()) if options.show_proof else ()
    return Result("", verdict, reason=reason, notes=notes)
