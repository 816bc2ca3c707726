"""Checks a C program against its ACSL annotations by verification conditions."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator

from heapwright.analysis.task import Task
from heapwright.budget import Budget
from heapwright.contracts.clauses import is_admitted, keeps_contract
from heapwright.engines.vcgen.c.outcome import Outcome
from heapwright.engines.vcgen.c.theory import may_read_memory
from heapwright.engines.vcgen.c.verifier import Verifier
from heapwright.forms.flow import Flow
from heapwright.forms.logic import Definition, Lemma, defining_terms, definitions_in, mentions_shape
from heapwright.forms.program import Function, Program
from heapwright.forms.specification import Specification
from heapwright.options import Options
from heapwright.result import Finding, GaveUp, Result, Stats, worst
from heapwright.verify.provers import recursion_assumptions

_MARGIN = 1.5  # seconds
_SHARES = 3  # a function may take so many times its share of the time

ALIGNED = "the objects that pointers lead to are aligned, and two of one type do not overlap in part"
INITIALISED = "global variables are `\\initialized` when a function starts"
GUESSED_READS = (
    "`{}`, which has no `reads`, depends only on the types that its pointers and its axioms lead to"
)


def check(
    program: Program,
    specification: Specification,
    names: list[str],
    options: Options,
    budget: Budget,
    second_opinion: Callable[[Function, bool], Result | None],
) -> list[Result]:
    """Checks the functions with these keys, and every lemma that is not about shapes.

    A function that is left `unknown` or `failed` may be settled by the `second_opinion` instead. That is told
    whether the function has failed though each of its loops has an invariant.
    """
    functions = [program.functions[name] for name in names]
    verifier = Verifier(program, specification, budget)
    try:
        outcomes, error = _outcomes(verifier, functions, options)
    finally:
        verifier.close()
    if not outcomes and not functions:
        raise GaveUp("there is no function and no lemma to prove")
    causes = [outcome for outcome in outcomes if outcome.verdict == "unknown"]
    _qualify(outcomes)
    better = _second_opinions(outcomes, functions, second_opinion)
    outcomes = [outcome for outcome in outcomes if outcome not in better]
    verdict = worst(["proved", *(outcome.verdict for outcome in outcomes)])
    reasons = [
        each.reason for each in (*causes, *outcomes) if each.verdict == "unknown" and each not in better
    ]
    ending = _ending(verifier, functions, outcomes) if options.check_termination else set()
    result = Result(
        program.file,
        verdict,
        tuple(finding for outcome in outcomes for finding in outcome.findings),
        tuple(_assumptions(verifier, functions, outcomes, options)),
        Stats("vcgen", sum(o.obligations for o in outcomes), sum(o.queries for o in outcomes)),
        reasons[0] if verdict == "unknown" else "",
        tuple(outcome.part()._replace(ends=outcome.name in ending) for outcome in outcomes),
        internal_error=any(outcome.reason == error for outcome in outcomes),
    )
    return [result, *better.values()] if outcomes or not better else list(better.values())


def _ending(verifier: Verifier, functions: list[Function], outcomes: list[Outcome]) -> set[str]:
    """Variants show that a function ends only where they are proved, in all that it reaches."""
    structure, proved = verifier.structure, {each.name for each in outcomes if each.verdict == "proved"}

    def is_trusted(callee: Function) -> bool:
        return callee.name not in proved and (structure.is_recursive(callee) or any(Flow(callee).is_head))

    return {
        function.name
        for function in functions
        if structure.has_variants(function) and not any(map(is_trusted, structure.reached_from(function)))
    }


def _outcomes(
    verifier: Verifier, functions: list[Function], options: Options
) -> tuple[list[Outcome], str | None]:
    """Also the reason that an internal error gives. After one, the solver is trusted with nothing more."""
    outcomes = _check_theory(verifier, verifier.structure.specification, options)
    is_vacuous = any(finding.id == "vacuous" for outcome in outcomes for finding in outcome.findings)
    structure, own = (
        verifier.structure,
        {f: Outcome(f.name, f.position) for f in (() if is_vacuous else functions)},
    )
    called = {callee for function in own for callee in structure.reached_from(function)}

    def steps(function: Function) -> Iterator[None]:
        yield from verifier.function(function, own[function], function in called)

    waiting = {function: steps(function) for function in structure.callees_first(list(own))}
    error = None
    try:
        _run_all(waiting, verifier.budget)
    except (MemoryError, RecursionError):
        raise
    except Exception as cause:
        if os.environ.get("HEAPWRIGHT_DEBUG"):
            raise
        error = f"vcgen: internal error: {cause!r}"
        for function in waiting:
            own[function] = Outcome(function.name, function.position)
            own[function].give_up("", error)
    return outcomes + list(own.values()), error


def _run_all(waiting: dict[Function, Iterator[None]], budget: Budget) -> None:
    """Each function gets its cheap attempts first. Those that need more share the time that is left.

    A little is kept back, since a last query that ends late must not cost the verdicts of all the others.
    """
    deadline = budget.deadline
    end = deadline - min(budget.seconds_left() / 20, _MARGIN) if len(waiting) > 1 else deadline
    try:
        budget.deadline = end
        for function, steps in list(waiting.items()):
            if next(steps, True):
                del waiting[function]
        for function, steps in list(waiting.items()):
            budget.deadline = end
            if len(waiting) > _SHARES:
                budget.deadline -= budget.seconds_left() * (1 - _SHARES / len(waiting))
            next(steps, None)
            del waiting[function]
    finally:
        budget.deadline = deadline


def _second_opinions(
    outcomes: list[Outcome], functions: list[Function], ask: Callable[[Function, bool], Result | None]
) -> dict[Outcome, Result]:
    """One that is only in doubt gets none where another is wrong, as that is likely to be the cause."""
    by_name = {function.name: function for function in functions}
    failed = [outcome for outcome in outcomes if outcome.verdict == "failed" and outcome.name in by_name]
    better = {
        each: result for each in failed if (result := ask(by_name[each.name], not each.lacks_invariant))
    }
    is_wrong = any(each.verdict not in ("proved", "unknown") and each not in better for each in outcomes)
    for outcome in (each for each in outcomes if each.is_approximate or not is_wrong):
        is_open = outcome.verdict == "unknown" and not outcome.findings and outcome.name in by_name
        if is_open and (result := ask(by_name[outcome.name], False)):
            better[outcome] = result
    return better


def _qualify(outcomes: list[Outcome]) -> None:
    """A function is not proved while a contract that it relies on is in doubt."""
    reliable = [(each.verdict != "proved" and each.fallback) or each for each in outcomes]
    doubtful = [outcome.name for outcome in reliable if outcome.verdict != "proved"]
    for name in doubtful:
        for outcome in reliable:
            if outcome.verdict == "proved" and any(callee.name == name for callee in outcome.trusted):
                outcome.depend_on(name)
                doubtful.append(outcome.name)
    for outcome, proof in zip(outcomes, reliable, strict=True):
        if proof is not outcome and proof.verdict == "proved" and outcome.findings:
            first, note = outcome.findings[0], f"`{outcome.name}` is proved with `requires {proof.reason};`"
            outcome.findings[0] = first._replace(notes=(*first.notes, note))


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
    """What the proofs among the outcomes rest on."""
    structure = verifier.structure
    proofs = [outcome for outcome in outcomes if outcome.verdict == "proved"]
    proofs += [
        each.fallback for each in outcomes if proofs and each.fallback and each.fallback.verdict == "proved"
    ]
    trusted = dict.fromkeys(callee for proof in proofs for callee in proof.trusted)
    found = [
        f"`{callee.name}` meets its contract" if callee.code else keeps_contract(callee)
        for callee in trusted
        if callee not in functions
    ]
    used, given = _theory_in_use(verifier, proofs, options)
    for keyword in ("axiom", "lemma"):
        names = [lemma.clause.name for lemma in given if lemma.clause.keyword == keyword]
        found += [f"the {keyword}s {', '.join(names)}"] if names else []
    found += [is_admitted(clause) for proof in proofs for clause in proof.admitted]
    reads_memory = any(proof.reads_memory for proof in proofs)
    found += [ALIGNED] if reads_memory else []
    found += [
        GUESSED_READS.format(each.name)
        for each in verifier.theory.guessed
        if each in used and (reads_memory or may_read_memory(each))
    ]
    found += [INITIALISED] if any(proof.needs_initialised_globals for proof in proofs) else []
    proved = [function for function in functions if function.name in {proof.name for proof in proofs}]
    if any(structure.is_recursive(function) for function in proved):
        found += [each for f in proved for each in recursion_assumptions(Task(structure.program, f, options))]
    partial = [function.name for function in proved if not structure.has_variants(function)]
    return found + ([f"termination is not proved for {', '.join(partial)}"] if partial else [])


def _theory_in_use(
    verifier: Verifier, proofs: list[Outcome], options: Options
) -> tuple[set[Definition], list[Lemma]]:
    """The definitions that the proofs may have used, and the axioms and given lemmas that speak of those."""
    has_lemmas = any(proof.has_used_lemmas for proof in proofs)
    given = [
        lemma
        for lemma in _lemmas(verifier.structure.specification)
        if _is_given(lemma, options)
        and lemma.clause.is_kept
        and (has_lemmas or lemma.clause.keyword == "axiom")
    ]
    # A proved lemma is among the proofs, so what it rests on is counted there.
    used = {definition for proof in proofs for definition in proof.definitions}
    used.update(definitions_in([term for definition in used for term in defining_terms(definition)]))
    theory = (verifier.strategy.expanded if verifier.has_expanded else verifier.strategy).background.theory
    subjects = {lemma: set(filter(theory.symbol, definitions_in([lemma.clause.term]))) for lemma in given}
    chosen: set[Lemma] = set()
    while more := {m for m in given if m not in chosen and (not subjects[m] or subjects[m] & used)}:
        chosen |= more
        used.update(*(subjects[lemma] for lemma in more))
    return used, [lemma for lemma in given if lemma in chosen]
