"""Java."""

from __future__ import annotations

from heapwright.budget import UNLIMITED, Budget
from heapwright.frontends.java.declarations import CONSTRUCTOR
from heapwright.frontends.java.linker import Linker
from heapwright.frontends.java.reader import Reading, link
from heapwright.options import Options
from heapwright.pipelines.heap import check_program, explore_program
from heapwright.result import GaveUp, Result

#: The part of the time that a `main` gets beside its class, and that is kept for guessed contracts.
_FOR_THE_REST = 0.25


def check(path: str, options: Options, budget: Budget) -> Result:
    reading = Reading(path, options)
    if _is_for_clients(reading, options):
        knows_libraries = options.engine in ("auto", "sl", "bounded")
        if reading.main is not None:
            if knows_libraries and _is_demonstration(reading):
                return _check_both(reading, path, options, budget)
        elif _only_declares(reading):
            return Result("", "proved", notes=("note: the file only declares; it has no code to check",))
        elif knows_libraries:
            return _check_class(reading, path, options, budget)
        elif (result := _check_sealed(path, options, budget)) is not None:
            return result
    linker = reading.link()
    return check_program(linker.program, _with_function(linker, options), budget)


def explore(path: str, options: Options, budget: Budget) -> Result:
    linker = link(path, options)
    return explore_program(linker.program, _with_function(linker, options), budget)


def _is_for_clients(reading: Reading, options: Options) -> bool:
    is_annotated = any(unit.annotations for unit in reading.types.loader.units.values())
    has_measures = options.check_termination and options.assume_shapes  # Only a shape contract gives one.
    is_special = options.function or options.entry or options.emit or options.property or has_measures
    return not is_annotated and not is_special and options.engine not in ("symex", "vcgen")


def _only_declares(reading: Reading) -> bool:
    own = [cls for cls in reading.types.loader.classes if cls.unit is reading.types.loader.primary]
    return not any(c.initialisers or c.static_initialisers or any(m.body for m in c.methods) for c in own)


def _is_demonstration(reading: Reading) -> bool:
    """Whether the class of `main` is meant for others too: it and an instance method are public."""
    assert reading.main is not None
    cls = reading.main.owner
    return "public" in cls.modifiers and any(
        "public" in method.modifiers and not method.is_static and method.name != CONSTRUCTOR
        for method in cls.methods
    )


def _part_of(budget: Budget, part: float) -> Budget:
    share = budget.share(UNLIMITED)
    share.deadline -= budget.seconds_left() * (1 - part)
    return share


def _check_both(reading: Reading, path: str, options: Options, budget: Budget) -> Result:
    from heapwright.pipelines.functions import merged

    try:
        run = check_program(reading.link().program, options, _part_of(budget, _FOR_THE_REST))
    except GaveUp as stop:
        run = Result("", "unknown", reason=str(stop))
    options = options._replace(reproducer="") if run.artefacts else options
    clients = _check_class(Reading(path, options), path, options, budget)
    mains = tuple(
        part._replace(is_in_program=False, verdict=run.verdict, reason=run.reason)
        for part in run.functions
        if part.name == "main"
    )
    result = merged([clients, run._replace(functions=mains, reason=run.reason and f"`main`: {run.reason}")])
    return result._replace(
        assumptions=tuple(dict.fromkeys(result.assumptions)),
        artefacts=run.artefacts + clients.artefacts,
        internal_error=run.internal_error or clients.internal_error,
        sources=tuple(sorted({*run.sources, *clients.sources})),
    )


def _check_class(reading: Reading, path: str, options: Options, budget: Budget) -> Result:
    """Against its clients. A method that has none gets a guessed contract."""
    from heapwright.clients.check import check_library
    from heapwright.clients.java.library import JavaLibrary
    from heapwright.clients.java.plan import Plan
    from heapwright.frontends.acsl.reader import read
    from heapwright.pipelines.functions import merged

    library = JavaLibrary(Plan(reading, options.strict_api))
    rest = {
        method.owner.unit.at(method.node) for method in library.without_client(reading.mains) if method.node
    }
    share = _part_of(budget, 1 - _FOR_THE_REST) if rest else budget
    program = library.program
    program.checks = program.checks._replace(termination=False)
    found = check_library(library, read(program), library.own, options, share)
    if found is not None and options.check_termination:
        from heapwright.verify.variants import requiring_termination

        found = requiring_termination(program, found)
    if found is not None and found.assumptions and (uncalled := library.uncalled(reading.mains)):
        claim = f"no client calls {', '.join(uncalled)}, for which none is built"
        found = found._replace(assumptions=(*found.assumptions, claim))
    results = [] if found is None else [found]
    if rest or not results:
        linker = Reading(path, options).link_library()
        for method, function in linker.functions.items() if results else ():
            function.is_public = method.node is not None and method.owner.unit.at(method.node) in rest
        results.append(check_program(linker.program, options, budget))
    artefacts = next((result.artefacts for result in results if result.artefacts), ())
    return merged(results)._replace(artefacts=artefacts, sources=tuple(program.sources))


def _check_sealed(path: str, options: Options, budget: Budget) -> Result | None:
    """For the engines that know no libraries."""
    from heapwright.clients.java.library import JavaLibrary
    from heapwright.clients.java.plan import Plan
    from heapwright.clients.sealed import check_sealed
    from heapwright.frontends.acsl.reader import read

    library = JavaLibrary(Plan(Reading(path, options), options.strict_api))
    if options.check_termination or library.without_client([]):
        return None
    share, program = _part_of(budget, 1 - _FOR_THE_REST), library.program
    result = check_sealed(library, read(program), library.own, options, share)
    return result and result._replace(sources=tuple(program.sources))


def _with_function(linker: Linker, options: Options) -> Options:
    """`--function` may name the class even where the method's own name is enough."""
    functions = linker.functions.items()
    meant = [f.name for method, f in functions if options.function == f"{method.owner.name}.{method.name}"]
    return options._replace(function=meant[0]) if len(meant) == 1 else options
