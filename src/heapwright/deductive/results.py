"""From the outcomes of a program's members to one result."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from heapwright.forms.viper import Function, Method, Predicate, Program
from heapwright.forms.viper_calls import components, function_graph, member_graph, reachable
from heapwright.result import Finding, Part, Result, Stats, Verdict, worst

Member = Function | Predicate | Method


class MemberResult(NamedTuple):
    failures: tuple[tuple[Finding, bool], ...] = ()  #: each with whether the solver gave up on it
    stop: str = ""  #: why the member was not checked to its end
    steps: int = 0
    queries: int = 0
    has_crashed: bool = False


def summarise(program: Program, engine: str, outcomes: Sequence[tuple[Member, MemberResult]]) -> Result:
    """An obligation on which the solver gave up makes its member `unknown`, never `failed` or `proved`."""
    findings: dict[tuple[object, ...], Finding] = {}
    parts = []
    for member, (failures, stop, *_) in outcomes:
        for finding, gave_up in failures:
            if gave_up:
                stop = (
                    stop
                    or f"{finding.position}: the solver reached its limit; an `assert` or a trigger may help"
                )
                finding = finding._replace(
                    notes=("the solver reached its limit here, so this may well hold",)
                )
            findings.setdefault(finding[:3], finding)
        verdict: Verdict = "failed" if not all(g for _, g in failures) else "unknown" if stop else "proved"
        parts.append(Part(member.name, verdict, member.span.position, stop))
    verdict = worst([part.verdict for part in parts] or ["proved"])
    return Result(
        program.file,
        verdict,
        tuple(sorted(findings.values(), key=lambda finding: finding.position)),
        _assumptions(program, {part.name for part in parts}),
        Stats(
            engine,
            sum(outcome.steps for _, outcome in outcomes),
            sum(outcome.queries for _, outcome in outcomes),
        ),
        next(part.reason for part in parts if part.reason) if verdict == "unknown" else "",
        tuple(sorted(_qualified(program, parts), key=lambda part: part.position)),
        notes=() if outcomes else ("there is no method, function or predicate to verify",),
        sources=tuple(program.imports),
        internal_error=any(outcome.has_crashed for _, outcome in outcomes),
    )


def _qualified(program: Program, parts: list[Part]) -> list[Part]:
    """A function or predicate is used even if it fails, and what it says may then be contradictory."""
    doubts = {p.name: p.name for p in parts if p.verdict != "proved" and p.name not in program.methods}
    users: dict[str, list[str]] = {}
    for name, used in member_graph(program).items() if doubts else ():
        for other in used:
            users.setdefault(other, []).append(name)
    waiting = list(doubts)
    for name in waiting:
        for user in users.get(name, ()):
            if user not in doubts:
                doubts[user] = doubts[name]
                waiting.append(user)
    return [
        part._replace(verdict="unknown", reason=f"it holds if `{doubts[part.name]}` does")
        if part.verdict == "proved" and part.name in doubts
        else part
        for part in parts
    ]


def _unchecked(program: Program, checked: set[str]) -> list[str]:
    """The members that the checked ones rely on."""
    members = [member.name for member in program.members() if member.name not in checked]
    used = reachable(checked, member_graph(program)) if members else set()
    return [name for name in members if name in used or f"{name} contract" in used]


def _assumptions(program: Program, checked: set[str]) -> tuple[str, ...]:
    graph = function_graph(program)
    component = components(graph)
    unmeasured = [
        function.name
        for function in program.functions.values()
        if any(component[callee] == component[function.name] for callee in graph[function.name])
        and not any(clause.name == "tuple" and clause.args[0].name == "true" for clause in function.decreases)
    ]
    members: list[Function | Method] = [*program.functions.values(), *program.methods.values()]
    lists = {
        "these members, which were not checked, are correct": _unchecked(program, checked),
        "these functions terminate": unmeasured,
        "these members, which have no body, meet their contracts": [
            m.name for m in members if not m.body and m.ensures
        ],
        "the axioms of these domains are consistent": [
            domain.name
            for domain in program.domains.values()
            if domain.axioms and program.is_own(domain.span)
        ],
    }
    return tuple(f"{claim}: {_few(names)}" for claim, names in lists.items() if names)


def _few(names: list[str]) -> str:
    return ", ".join(names[:12]) + (f", and {len(names) - 12} more" if len(names) > 12 else "")
