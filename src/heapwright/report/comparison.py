"""What `compare` finds, as plain data, and its layout as tables, CSV records and JSON."""

from __future__ import annotations

from typing import Literal, NamedTuple

from heapwright.report.html import Table
from heapwright.report.json_lines import as_data
from heapwright.result import Position, Result, Verdict

#: The path to a verdict: empty for the whole input, else a function, or a function and its clause.
Property = tuple[str, ...]
#: What one engine makes of a mutant. `missed` is for an engine that had no proof to lose.
Outcome = Literal["refuted", "failed", "unknown", "timeout", "survived", "missed"]
Fate = Literal["caught", "survived", "undecided"]

NOTICED = ("refuted", "failed", "unknown")
FATES: tuple[Fate, ...] = ("caught", "survived", "undecided")
VERDICT_COLUMNS = ("file", "function", "clause", "engine", "verdict", "states", "seconds", "reason")
MUTANT_COLUMNS = (
    "file",
    "line",
    "column",
    "function",
    "before",
    "after",
    "fate",
    "engine",
    "outcome",
    "seconds",
)
_WIDEST_EDIT = 44


class Conflict(NamedTuple):
    name: str  #: of the property
    message: str
    is_contradiction: bool = False  #: one of the engines must be wrong


class Comparison(NamedTuple):
    file: str
    verdict: Verdict
    results: dict[str, Result]  #: by engine
    properties: dict[Property, dict[str, Verdict]]
    conflicts: tuple[Conflict, ...]

    @property
    def internal_error(self) -> bool:
        has_crashed = any(result.internal_error for result in self.results.values())
        return has_crashed or any(conflict.is_contradiction for conflict in self.conflicts)


class Trial(NamedTuple):
    """One mutant, and what became of it."""

    position: Position
    function: str
    before: str
    after: str
    fate: Fate
    outcomes: dict[str, Outcome]
    comparison: Comparison

    @property
    def edit(self) -> str:
        before, after = _shortened(self.before), _shortened(self.after)
        return f"{before}  =>  {after}" if after else f"delete {before}"


class Study(NamedTuple):
    original: Comparison
    trials: tuple[Trial, ...] = ()
    possible: int = 0  #: edits, including those that were not tried
    malformed: int = 0  #: edits that were tried, and that the front end rejects
    reason: str = ""  #: why there are no trials


def _shortened(code: str) -> str:
    return code if len(code) <= _WIDEST_EDIT else f"{code[: _WIDEST_EDIT - 3]}..."


def name_of(property: Property) -> str:
    return ": ".join(property) or "whole input"


def verdict_table(comparison: Comparison) -> Table:
    results = comparison.results
    rows = [
        [name_of(property), *(verdicts.get(engine, "-") for engine in results)]
        for property, verdicts in sorted(comparison.properties.items(), key=lambda row: not row[0])
    ]
    rows.append(["states", *(str(result.stats.states) for result in results.values())])
    rows.append(["seconds", *(f"{result.stats.seconds:.2f}" for result in results.values())])
    return Table(f"{comparison.file}: {comparison.verdict}", ["property", *results], rows)


def verdict_notes(comparison: Comparison) -> list[str]:
    """Each finding, reason and assumption once, after the engines that give it."""
    sources: dict[str, list[str]] = {}
    for engine, result in comparison.results.items():
        notes = [f"{finding.position}: {finding.message} [{finding.id}]" for finding in result.findings]
        notes += [result.reason] * bool(result.reason) + [f"assumes: {a}" for a in result.assumptions]
        for note in dict.fromkeys(notes):
            sources.setdefault(note, []).append(engine)
    lines = [f"{', '.join(engines)}: {note}" for note, engines in sources.items()]
    return lines + [_conflict_note(conflict) for conflict in comparison.conflicts]


def _conflict_note(conflict: Conflict) -> str:
    kind = "internal error: contradiction" if conflict.is_contradiction else "disagreement"
    return f"{kind} on {conflict.name}: {conflict.message}"


def mutant_table(study: Study) -> Table:
    trials = study.trials
    engines = list(trials[0].outcomes)
    rows = [[str(t.position.line), t.edit, t.fate, *(t.outcomes[e] for e in engines)] for t in trials]
    noticed = [sum(trial.outcomes[engine] in NOTICED for trial in trials) for engine in engines]
    rows.append(["", "noticed", "", *(f"{number}/{len(trials)}" for number in noticed)])
    return Table(f"{study.original.file}: mutants", ["line", "edit", "fate", *engines], rows)


def mutant_notes(study: Study) -> list[str]:
    fates = [trial.fate for trial in study.trials]
    notes = [", ".join(f"{fates.count(fate)} {fate}" for fate in FATES)]
    if study.malformed:
        notes.append(f"edits left out because they do not compile: {study.malformed}")
    if (tried := len(fates) + study.malformed) < study.possible:
        notes.append(
            f"{tried} of {study.possible} edits were tried; --max-mutants {study.possible} tries all"
        )
    if "survived" in fates:
        notes.append("a survivor is harmless, or else the contract does not say enough to exclude it")
    for trial in study.trials:
        remarks = [_conflict_note(conflict) for conflict in trial.comparison.conflicts]
        remarks += [f"{e}: {r.reason}" for e, r in trial.comparison.results.items() if r.internal_error]
        notes += [f"line {trial.position.line}, {trial.edit}: {remark}" for remark in remarks]
    return notes


def verdict_records(comparison: Comparison) -> list[list[object]]:
    """States and seconds belong to a run, so only the records of the whole input have them."""
    records: list[list[object]] = []
    for property, verdicts in comparison.properties.items():
        for engine, verdict in verdicts.items():
            result = comparison.results[engine]
            run = ("", "", "") if property else (result.stats.states, result.stats.seconds, result.reason)
            records.append([comparison.file, *(*property, "", "")[:2], engine, verdict, *run])
    return records


def mutant_records(study: Study) -> list[list[object]]:
    return [
        [
            *t.position[:3],
            t.function,
            t.before,
            t.after,
            t.fate,
            engine,
            t.outcomes[engine],
            run.stats.seconds,
        ]
        for t in study.trials
        for engine, run in t.comparison.results.items()
    ]


def verdict_data(comparison: Comparison) -> dict[str, object]:
    return {
        "file": comparison.file,
        "verdict": comparison.verdict,
        "internal_error": comparison.internal_error,
        "properties": [
            {**dict(zip(("function", "clause"), property, strict=False)), "verdicts": verdicts}
            for property, verdicts in comparison.properties.items()
        ],
        "conflicts": [conflict._asdict() for conflict in comparison.conflicts],
        "engines": {engine: as_data(result) for engine, result in comparison.results.items()},
    }


def mutant_data(study: Study) -> dict[str, object]:
    trials = [
        {
            "line": trial.position.line,
            "column": trial.position.column,
            "function": trial.function,
            "before": trial.before,
            "after": trial.after,
            "fate": trial.fate,
            "outcomes": trial.outcomes,
            "conflicts": [conflict._asdict() for conflict in trial.comparison.conflicts],
            "internal_error": trial.comparison.internal_error,
        }
        for trial in study.trials
    ]
    return {
        "mutants": trials,
        "possible": study.possible,
        "malformed": study.malformed,
        "reason": study.reason,
    }
