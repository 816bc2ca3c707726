"""Checks a C program against its ACSL annotations by verification conditions."""

from __future__ import annotations

from heapwright.budget import Budget
from heapwright.engines.vcgen.c.outcome import Outcome
from heapwright.engines.vcgen.c.verifier import Verifier
from heapwright.forms.logic import Clause, Lemma, definitions_in, mentions_shape
from heapwright.forms.program import Function, Program
from heapwright.forms.specification import Specification
from heapwright.options import Options
from heapwright.result import Finding, GaveUp, Result, Stats, worst

TYPED_MEMORY = "the objects that pointers lead to are aligned, and are only used at their declared types"
GUESSED_READS = (
    "`{}`, which has no `reads`, depends only on the types that its pointers and its axioms lead to"
)


def check(
    program: Program, specification: Specification, names: list[str], options: Options, budget: Budget
) -> Result:
    """Checks the functions with these keys, and every lemma that is not about shapes."""
    functions = [program.functions[name] for name in names]
    verifier = Verifier(program, specification, budget)
    try:
        outcomes = _check_theory(verifier, specification, options)
        if not any(finding.id == "vacuous" for outcome in outcomes for finding in outcome.findings):
            outcomes += [verifier.function(function) for function in functions]
    finally:
        verifier.close()
    if not outcomes and not functions:
        raise GaveUp("there is no function and no lemma to prove")
    reasons = [outcome.reason for outcome in outcomes if outcome.verdict == "unknown"]
    _qualify(outcomes)
    verdict = worst([outcome.verdict for outcome in outcomes])
    # Another engine may yet settle what is unknown, and then the proofs here count.
    is_of_use = verdict in ("proved", "unknown") and "proved" in {outcome.verdict for outcome in outcomes}
    assumptions = _assumptions(verifier, functions, outcomes, options) if is_of_use else []
    return Result(
        program.file,
        verdict,
        tuple(finding for outcome in outcomes for finding in outcome.findings),
        tuple(assumptions),
        Stats("vcgen", sum(o.obligations for o in outcomes), sum(o.queries for o in outcomes)),
        reasons[0] if verdict == "unknown" else "",
        tuple(outcome.part() for outcome in outcomes),
    )


def _qualify(outcomes: list[Outcome]) -> None:
    """A function is not proved while a contract that it relies on is in doubt."""
    doubtful = [outcome.name for outcome in outcomes if outcome.verdict != "proved"]
    for name in doubtful:
        for outcome in outcomes:
            if outcome.verdict == "proved" and any(callee.name == name for callee in outcome.trusted):
                outcome.depend_on(name)
                doubtful.append(outcome.name)


def _lemmas(specification: Specification) -> list[Lemma]:
    return [lemma for lemma in specification.lemmas if not mentions_shape([lemma.clause.term])]


def _is_given(lemma: Lemma, options: Options) -> bool:
    return not lemma.clause.is_checked or options.assume_lemmas


def _check_theory(verifier: Verifier, specification: Specification, options: Options) -> list[Outcome]:
    """All axioms hold from the start. A lemma may use those before it."""
    lemmas = _lemmas(specification)
    given = [lemma for lemma in lemmas if _is_given(lemma, options) and lemma.clause.is_kept]
    for lemma in given:
        if lemma.clause.keyword == "axiom":
            verifier.strategy.take_axiom(lemma)
        else:
            verifier.strategy.lemmas.append(lemma)
    if any(not lemma.clause.is_checked for lemma in given) and verifier.is_contradictory():
        outcome = Outcome("axioms", given[0].clause.position)
        message = "the axioms contradict each other, so anything would follow"
        outcome.add("failed", "", Finding("vacuous", outcome.position, message))
        return [outcome]
    return [verifier.lemma(lemma) for lemma in _foundations_first(lemmas) if not _is_given(lemma, options)]


def _foundations_first(lemmas: list[Lemma]) -> list[Lemma]:
    """A file's lemmas keep their order. Files come by how many definitions their lemmas rest on."""
    files: dict[str, list[Lemma]] = {}
    for lemma in lemmas:
        files.setdefault(lemma.clause.position.file, []).append(lemma)
    groups = sorted(files.values(), key=lambda group: len(definitions_in([m.clause.term for m in group])))
    return [lemma for group in groups for lemma in group]


def _assumptions(
    verifier: Verifier, functions: list[Function], outcomes: list[Outcome], options: Options
) -> list[str]:
    specification = verifier.structure.specification
    trusted = dict.fromkeys(callee for outcome in outcomes for callee in outcome.trusted)
    found = [f"`{callee.name}` meets its contract" for callee in trusted if callee not in functions]
    for keyword in ("axiom", "lemma"):
        given = [
            m.clause for m in _lemmas(specification) if m.clause.keyword == keyword and _is_given(m, options)
        ]
        found += [f"the {keyword}s {', '.join(clause.name for clause in given)}"] if given else []
    found += [f"{clause.position}: `{clause.text}` is admitted" for clause in _admitted(specification)]
    if verifier.strategy.background.reads_memory:
        found += [TYPED_MEMORY, *(GUESSED_READS.format(each.name) for each in verifier.theory.guessed)]
    partial = [function.name for function in functions if not verifier.structure.has_variants(function)]
    return found + ([f"termination is not proved for {', '.join(partial)}"] if partial else [])


def _admitted(specification: Specification) -> list[Clause]:
    groups = [contract.clauses() for contract in specification.contracts.values()]
    groups += [
        *specification.assertions.values(),
        *(loop.invariants for loop in specification.loops.values()),
    ]
    return [clause for group in groups for clause in group if not clause.is_checked]
