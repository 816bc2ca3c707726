"""Java."""

from __future__ import annotations

from heapwright.budget import Budget
from heapwright.frontends.java.linker import Linker
from heapwright.frontends.java.reader import link
from heapwright.options import Options
from heapwright.pipelines.heap import check_program, explore_program
from heapwright.result import Result


def check(path: str, options: Options, budget: Budget) -> Result:
    linker = link(path, options)
    if _is_for_clients(linker, options):
        own = [cls for cls in linker.classes if cls.unit is linker.primary]
        if not any(c.initialisers or c.static_initialisers or any(m.body for m in c.methods) for c in own):
            return Result("", "proved", notes=("note: the file only declares; it has no code to check",))
        from heapwright.clients.java import check_with_client

        if (verdicts := check_with_client(linker, options, budget)) is not None:
            return verdicts
    return check_program(linker.program, _with_function(linker, options), budget)


def explore(path: str, options: Options, budget: Budget) -> Result:
    linker = link(path, options)
    return explore_program(linker.program, _with_function(linker, options), budget)


def _is_for_clients(linker: Linker, options: Options) -> bool:
    is_annotated = any(unit.annotations for unit in linker.types.loader.units.values())
    is_special = options.function or options.entry or options.emit or options.engine in ("symex", "vcgen")
    return linker.main is None and not is_annotated and not is_special


def _with_function(linker: Linker, options: Options) -> Options:
    """`--function` may name the class even where the method's own name is enough."""
    functions = linker.functions.items()
    meant = [f.name for method, f in functions if options.function == f"{method.owner.name}.{method.name}"]
    return options._replace(function=meant[0]) if len(meant) == 1 else options
