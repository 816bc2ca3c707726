"""What counts as a fault in one run: the default, or one of SV-COMP's properties."""

from __future__ import annotations

import re

from heapwright.forms.program import Checks
from heapwright.options import Options
from heapwright.records import NamedTuple
from heapwright.result import Position, Rejected
from heapwright.syntax.source import read_text


class Rules(NamedTuple):
    checks: Checks = Checks()
    error_functions: tuple[str, ...] = ("reach_error", "__VERIFIER_error")
    asserts: bool = True  #: otherwise a failed `assert` only aborts
    arithmetic: bool = True  #: division by zero and bad shifts; otherwise they end the run
    overflow: bool = False
    malloc_fails: bool = True
    entry: str = "main"
    inner_bounds: bool = True  #: an array inside a block has bounds of its own
    stack: bool = True  #: the stack has a limit
    wraps: bool = False  #: signed overflow that is no fault wraps around; otherwise it yields any number


def rules_for(options: Options) -> Rules:
    if not options.property:
        checks = Checks(termination=options.check_termination)
        return Rules(checks, overflow=options.check_overflow, malloc_fails=not options.malloc_never_fails)
    text = re.sub(r"\s", "", read_text(options.property))
    claims = re.findall(r"CHECK\(init\((\w+)\(\)\),LTL\((.*?)\)\)(?=CHECK|$)", text)
    formulas = {formula for _, formula in claims}
    called = [found[1] for formula in formulas if (found := re.fullmatch(r"G!call\((\w+)\(\)\)", formula))]
    known = {"Gvalid-free", "Gvalid-deref", "Gvalid-memtrack", "Gvalid-memcleanup", "G!overflow", "Fend"}
    if not formulas or len(formulas - known) > len(called):
        supported = "unreach-call, valid-memsafety, valid-memcleanup, no-overflow and termination"
        raise Rejected(Position(options.property, 1, 1), f"this is none of the properties {supported}")
    checks = Checks(
        memory=bool(formulas & {"Gvalid-free", "Gvalid-deref"}),
        leaks=bool(formulas & {"Gvalid-memtrack"}),
        cleanup="Gvalid-memcleanup" in formulas,
        is_competition=True,
        termination="Fend" in formulas,
    )
    return Rules(
        checks,
        error_functions=tuple(called),
        asserts=False,
        arithmetic=False,
        overflow="G!overflow" in formulas,
        malloc_fails=False,
        entry=claims[0][0],
        inner_bounds=False,
        stack=False,
        wraps=not checks.termination,
    )
