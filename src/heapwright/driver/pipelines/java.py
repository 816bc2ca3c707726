"""Java."""

from __future__ import annotations

import re

from heapwright.budget import Budget
from heapwright.driver.heap import check_program, explore_program
from heapwright.forms.program import Program
from heapwright.frontends.java.linker import Linker
from heapwright.frontends.java.reader import link
from heapwright.options import Options
from heapwright.result import Finding, Part, Result, worst

_JAVA_FAULTS = re.compile(r"null pointer$|dereferences null$|out of bounds$|negative length$|^cannot prove")
_ADVICE = "the `requires` does not describe an object that is used; name it in a shape or in `\\valid`"


def check(path: str, options: Options, budget: Budget) -> Result:
    linker = link(path, options)
    if _is_for_clients(linker, options):
        own = [cls for cls in linker.classes if cls.unit is linker.primary]
        if not any(c.initialisers or c.static_initialisers or any(m.body for m in c.methods) for c in own):
            return Result("", "proved", notes=("note: the file only declares; it has no code to check",))
        from heapwright.driver.java.clients import check_with_client

        if (verdicts := check_with_client(linker, options, budget)) is not None:
            return verdicts
    result = check_program(linker.program, _with_function(linker, options), budget)
    return _without_wild_pointers(result, linker.program) if linker.is_open else result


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


def _is_wild(finding: Finding) -> bool:
    has_address = any(re.search(r"\b0x[0-9a-f]", step.text) for step in finding.trace)
    return finding.id == "invalid-deref" and (has_address or not _JAVA_FAULTS.search(finding.message))


def _without_wild_pointers(result: Result, program: Program) -> Result:
    """A pointer that a contract leaves open may be any number, as in C. No Java run has such a pointer."""
    wild = [finding for finding in result.findings if _is_wild(finding)]
    if not wild:
        return result
    findings = tuple(finding for finding in result.findings if finding not in wild)
    places = {finding.position for finding in wild}

    def doubted(part: Part) -> Part:
        if part.verdict != "refuted":
            return part
        return part._replace(verdict="unknown", reason=_ADVICE, clauses=tuple(map(doubted, part.clauses)))

    def is_affected(part: Part) -> bool:
        code = program.functions[part.name].code if part.name in program.functions else []
        return not findings or any(command.position in places for command in code)

    parts = tuple(doubted(part) if is_affected(part) else part for part in result.functions)
    return result._replace(
        verdict=worst(["unknown", *(part.verdict for part in parts)]),
        findings=findings,
        functions=parts,
        reason=f"{wild[0].position}: {_ADVICE}",
        artefacts=result.artefacts if findings else (),
    )
