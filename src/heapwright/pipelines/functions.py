"""Checks a program function by function: against contracts, as a `main`, or as part of a library."""

from __future__ import annotations

from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import partial

from heapwright.analysis.task import Task
from heapwright.budget import UNLIMITED, Budget, OutOfTime
from heapwright.contracts.clauses import ProofObligations
from heapwright.engines.bounded.search import Search
from heapwright.forms.commands import Mark
from heapwright.forms.logic import mentions_shape
from heapwright.forms.program import Function, Program
from heapwright.forms.specification import Specification
from heapwright.frontends.acsl.reader import read
from heapwright.options import Options
from heapwright.result import GaveUp, Part, Position, Rejected, Result, Stats, worst
from heapwright.semantics.counterexample import Confirmer
from heapwright.verify.entry import check_entry

_SEARCH_OF_MAIN = 20_000  # steps


def check_functions(program: Program, options: Options, budget: Budget) -> Result:
    specification = read(program)
    functions = _chosen_functions(program, specification, options)
    results = _deduced(program, specification, functions, options, budget)
    settled = {part.name for result in results for part in result.functions}
    functions = [function for function in functions if function.name not in settled]
    if not options.function and any(mentions_shape([lemma.clause.term]) for lemma in specification.lemmas):
        from heapwright.verify.lemmas import check_lemmas

        results.append(check_lemmas(specification, options, budget))
    if library := _library(program, specification, functions, options, budget):
        results.append(library)
        settled = {part.name for part in library.functions}
        functions = [function for function in functions if function.name not in settled]
    results += _in_turn(
        functions, budget, lambda f, share: _check_function(program, specification, f, options, share)
    )
    if not results:
        raise GaveUp("there is no public function and no lemma to check")
    return merged(results)


def _as_plain_main(
    program: Program, specification: Specification, result: Result, options: Options, budget: Budget
) -> Result:
    """vcgen knows only the annotations. A short search adds all else that a `main` is checked for."""
    part = next((part for part in result.functions if part.name == program.entry), None)
    if part is None or result.stats.engine != "vcgen" or program.entry in specification.contracts:
        return result
    if part.verdict == "refuted" and not (options.reproducer or options.witness):
        return result
    search = Search(program, budget, Confirmer(program, budget))
    try:
        search.widen(_SEARCH_OF_MAIN)
    except OutOfTime:
        return result
    if search.found is None and (search.doubt or not search.is_exhausted):
        return result
    plain = check_entry(program, program.functions[program.entry], options._replace(engine="bounded"), budget)
    if plain.verdict == "unknown" or worst([plain.verdict, part.verdict]) == part.verdict:
        return result._replace(artefacts=plain.artefacts, notes=plain.notes)
    parts = [Part(p.name, plain.verdict, p.position) if p is part else p for p in result.functions]
    return plain._replace(
        verdict=worst([result.verdict, plain.verdict]),
        findings=result.findings + plain.findings,
        assumptions=result.assumptions,
        functions=tuple(parts),
    )


def _in_turn(
    functions: list[Function], budget: Budget, check: Callable[[Function, Budget], Result]
) -> list[Result]:
    """No function may use up the time of all that follow it. Those that run out share what is left."""
    results: dict[Function, Result] = {}
    waiting = functions
    while waiting:
        late = []
        for done, function in enumerate(waiting):
            share = budget.share(UNLIMITED)
            share.deadline -= budget.seconds_left() * max(0, 1 - 2 / (len(waiting) - done))
            try:
                result = check(function, share)
            except GaveUp as stop:
                result = Result("", "unknown", reason=str(stop))
            part = Part(function.name, result.verdict, function.position, result.reason)
            results[function] = result._replace(functions=result.functions or (part,))
            late += [function] * (result.verdict == "unknown" and not share.seconds_left())
        waiting = (
            late if len(late) <= len(waiting) // 4 and budget.seconds_left() > budget.seconds / 10 else []
        )
    return list(results.values())


def only_task(program: Program, options: Options) -> Task:
    from heapwright.contracts.translation import Translation

    specification = read(program)
    functions = _chosen_functions(program, specification, options)
    if len(functions) != 1:
        names = ", ".join(function.name for function in functions)
        raise Rejected(Position(program.file), f"choose one function with --function: {names}", "usage")
    obligations = ProofObligations(program, specification, functions[0])
    if obligations.obstacle:
        raise GaveUp(obligations.obstacle, functions[0].position)
    translation = Translation(obligations)
    if translation.reason:
        raise GaveUp(translation.reason, functions[0].position)
    return Task(program, functions[0], options, translation.obligation, translation.annotations)


def _chosen_functions(program: Program, specification: Specification, options: Options) -> list[Function]:
    # A function that is lowered twice, with and without checks for overflow, counts once.
    defined = [
        function
        for name, function in program.functions.items()
        if function.code and not function.is_model and ("'" not in name or name in specification.contracts)
    ]
    if options.function:
        return [program.functions[options.function]]
    if options.entry:
        entries = [
            f for f in defined if fnmatchcase(f.name, options.entry) and f.position.file == program.file
        ]
        if not entries:
            raise Rejected(Position(program.file), f"no function matches `{options.entry}`", "usage")
        return entries
    is_library = program.entry not in program.functions
    return [
        function
        for function in defined
        if not (is_library and function.is_linked)
        and (
            function.name in specification.contracts
            or specification.invariants_of(function)
            or function.name == program.entry
            or (is_library and function.is_public)
        )
    ]


def _check_function(
    program: Program, specification: Specification, function: Function, options: Options, budget: Budget
) -> Result:
    if not function.code:
        raise GaveUp(f"`{function.name}` has no body", function.position)
    if options.engine == "vcgen":
        raise GaveUp("vcgen knows no shapes; use --engine auto", function.position)
    obligations = ProofObligations(program, specification, function)
    if not obligations.has_contract and function.name != program.entry and not options.entry:
        return _check_library_function(program, function, options, budget)
    if not obligations.has_contract and not obligations.names and not obligations.assumptions():
        return check_entry(program, function, options, budget)
    from heapwright.verify.contract_portfolio import ContractPortfolio

    return ContractPortfolio(program, specification, function, options, budget).settle()


def _library(
    program: Program,
    specification: Specification,
    functions: list[Function],
    options: Options,
    budget: Budget,
) -> Result | None:
    """The functions without a contract, against their clients."""
    obligations = [
        ProofObligations(program, specification, function) for function in functions if function.is_public
    ]
    plain = [each.function for each in obligations if not each.has_contract and not each.holders]
    is_library = program.entry not in program.functions and not options.entry and program.language == "c"
    if not (plain and is_library) or options.engine not in ("auto", "sl", "bounded"):
        return None
    from heapwright.clients.c_library import CLibrary
    from heapwright.clients.check import check_library

    library = CLibrary(program, not options.malloc_never_fails)
    return check_library(library, specification, plain, options, budget)


def _check_library_function(program: Program, function: Function, options: Options, budget: Budget) -> Result:
    """A function that has no contract and no client, and is no `main`."""
    from heapwright.verify.guesses import check_by_guess

    return check_by_guess(program, function, options, budget)


def _deduced(
    program: Program,
    specification: Specification,
    functions: list[Function],
    options: Options,
    budget: Budget,
) -> list[Result]:
    """What `vcgen` settles. Under `auto`, a function that it leaves unknown goes on to the other engines."""
    lemmas = [lemma for lemma in specification.lemmas if not mentions_shape([lemma.clause.term])]
    names = [f.name for f in functions if f.code and _is_for_vcgen(program, specification, f, options)]
    if options.engine not in ("auto", "vcgen"):
        parts = [Part(m.clause.name, "unknown", m.clause.position) for m in lemmas if m.clause.is_checked]
        reason = "only vcgen proves lemmas that speak of no shape"
        return [Result("", "unknown", reason=reason, functions=tuple(parts))] if parts else []
    if not names and not lemmas:
        return []
    from heapwright.verify import deduction

    second_opinion = partial(_second_opinion, program, specification, options, budget)
    results = deduction.check(program, specification, names, options, budget, second_opinion)
    return [_as_plain_main(program, specification, results[0], options, budget), *results[1:]]


def _second_opinion(
    program: Program,
    specification: Specification,
    options: Options,
    budget: Budget,
    function: Function,
    has_failed: bool,
) -> Result | None:
    """Of the other engines. A `main` with no annotation of its own needs no loop invariant for them."""
    has_annotations = function.annotations or any(
        isinstance(c, Mark) and c.annotations for c in function.code
    )
    is_plain = function.name == program.entry and not has_annotations
    if options.engine == "vcgen" or not budget.seconds_left() or (has_failed and not is_plain):
        return None
    try:
        result = _check_function(program, specification, function, options, budget)
    except GaveUp:
        return None
    needs_precondition = any(finding.id == "needs-precondition" for finding in result.findings)
    if result.verdict == "unknown" and not needs_precondition:
        return None
    return result._replace(
        functions=result.functions or (Part(function.name, result.verdict, function.position),)
    )


def _is_for_vcgen(
    program: Program, specification: Specification, function: Function, options: Options
) -> bool:
    if specification.uses_shapes(function):
        return False
    if options.engine == "vcgen":
        return True
    obligations = ProofObligations(program, specification, function)
    terms = [clause.term for clause in obligations.names] + [
        t for c in obligations.callees.values() for t in c.terms()
    ]
    return bool(
        obligations.has_contract or obligations.holders or obligations.callees
    ) and not mentions_shape(terms)


def _has_proof(result: Result) -> bool:
    parts = [inner for part in result.functions for inner in (part, *part.clauses)]
    return result.verdict == "proved" or any(part.verdict == "proved" for part in parts)


def merged(results: list[Result]) -> Result:
    verdict = worst([result.verdict for result in results])
    main = next(result for result in results if result.verdict == verdict)
    stats = [result.stats for result in results]
    return main._replace(
        findings=tuple(dict.fromkeys(finding for result in results for finding in result.findings)),
        assumptions=tuple(each for result in filter(_has_proof, results) for each in result.assumptions),
        stats=Stats(main.stats.engine, sum(s.states for s in stats), sum(s.transitions for s in stats)),
        functions=tuple(part for result in results for part in result.functions),
        invariants=tuple(invariant for result in results for invariant in result.invariants),
        notes=tuple(note for result in results for note in result.notes),
    )
