"""Runs each engine alone on an input, and sets the verdicts against each other.

`proved` and `refuted` are promises about the program, so two engines that give them for one property cannot
both be right. `failed` and `unknown` only say that one engine has no proof.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from heapwright.project.jobs import Job, run_numbered
from heapwright.project.languages import language_of
from heapwright.report.comparison import Comparison, Conflict, Property, name_of
from heapwright.result import Finding, Part, Rejected, Result, Verdict, worst

#: What is known of a property is the first of these that an engine gives.
_STRONGEST: tuple[Verdict, ...] = ("refuted", "proved", "failed", "explored", "rejected", "unknown")


def compare_all(jobs: list[Job], wanted: Sequence[str] = ()) -> Iterator[Comparison]:
    """One comparison a job, in their order, among the wanted engines or else all that apply."""
    engines = [_engines_for(job, wanted) for job in jobs]
    runs = [(index, engine) for index, names in enumerate(engines) for engine in names]
    alone = [jobs[i]._replace(options=jobs[i].options._replace(engine=engine)) for i, engine in runs]
    results: list[dict[str, Result]] = [{} for _ in jobs]
    done = 0
    for number, result in run_numbered(alone):
        index, engine = runs[number]
        results[index][engine] = result
        while done < len(jobs) and len(results[done]) == len(engines[done]):
            yield judge(jobs[done].path, {engine: results[done][engine] for engine in engines[done]})
            done += 1


def _engines_for(job: Job, wanted: Sequence[str]) -> Sequence[str]:
    """Never empty: where nothing applies, one run is left to say why."""
    try:
        engines = language_of(job.path, job.options.language).engines
    except Rejected:
        return ["auto"]
    return [engine for engine in dict.fromkeys(wanted or engines) if engine in engines] or wanted[:1]


def judge(file: str, results: dict[str, Result]) -> Comparison:
    """Which of a language's engines applies may depend on the input, as with words and trees."""
    results = {e: r for e, r in results.items() if not any(f.id == "usage" for f in r.findings)} or results
    properties: dict[Property, dict[str, Verdict]] = {(): {e: r.verdict for e, r in results.items()}}
    for engine, result in results.items():
        for property, verdict in _flattened(result.members, ()):
            verdicts = properties.setdefault(property, {})
            verdicts[engine] = worst([verdict, verdicts.get(engine, verdict)])
    order = {name: rank for rank, name in enumerate(dict.fromkeys(p[:1] for p in properties))}
    properties = dict(sorted(properties.items(), key=lambda row: order[row[0][:1]]))
    contradictions = _contradictions(properties, results)
    verdict = "unknown" if contradictions else _verdict(properties)
    return Comparison(file, verdict, results, properties, (*contradictions, *_disagreements(results)))


def _flattened(parts: Sequence[Part], above: Property) -> Iterator[tuple[Property, Verdict]]:
    for part in parts:
        yield (*above, part.name), part.verdict
        yield from _flattened(part.clauses, (*above, part.name))


def _strongest(verdicts: dict[str, Verdict]) -> Verdict:
    """Viper's two engines have the same annotations to go by, so a split between them settles nothing."""
    if {verdicts.get("symex"), verdicts.get("vcgen")} == {"proved", "failed"}:
        return "unknown"
    return min(verdicts.values(), key=_STRONGEST.index)


def _verdict(properties: dict[Property, dict[str, Verdict]]) -> Verdict:
    """Different engines may prove different functions."""
    whole = _strongest(properties[()])
    functions = [_strongest(verdicts) for property, verdicts in properties.items() if len(property) == 1]
    return worst(functions) if functions and whole in ("failed", "unknown") else whole


def _contradictions(
    properties: dict[Property, dict[str, Verdict]], results: dict[str, Result]
) -> list[Conflict]:
    """Each is named by its narrowest property."""
    found: dict[Property, Conflict] = {}
    for property, verdicts in properties.items():
        # A proof by vcgen takes the input's other obligations as given: invariants, lemmas, callees.
        provers = [
            e for e, v in verdicts.items() if v == "proved" and (e != "vcgen" or results[e].verdict == v)
        ]
        refuters = [
            e for e, v in verdicts.items() if v == "refuted" and not _only_loops(results[e], property)
        ]
        if provers and refuters:
            message = f"proved by {', '.join(provers)}, but refuted by {', '.join(refuters)}"
            found[property] = Conflict(name_of(property), message, True)
            for length in range(len(property)):
                found.pop(property[:length], None)
    return list(found.values())


def _only_loops(result: Result, property: Property) -> bool:
    """A run that never ends is consistent with a proof of partial correctness."""
    if result.findings and all(finding.id == "nontermination" for finding in result.findings):
        return True
    parts = _flattened(result.members, ())
    clauses = {p[1] for p, v in parts if v == "refuted" and len(p) == 2 and p[: len(property)] == property}
    return clauses == {"termination"}


def _disagreements(results: dict[str, Result]) -> Iterator[Conflict]:
    """The members of a Viper program on which its two engines differ."""
    if not ("symex" in results and "vcgen" in results):
        return
    pair = {engine: results[engine] for engine in ("symex", "vcgen")}
    verdicts = {engine: {p.name: p.verdict for p in result.functions} for engine, result in pair.items()}
    failures = {engine: _failures(result) for engine, result in pair.items()}
    for member in verdicts["symex"] | verdicts["vcgen"]:
        said = {engine: verdicts[engine].get(member, "unknown") for engine in pair}
        places = [{finding.position.line for finding in failures[e].get(member, [])} for e in pair]
        # After one failure an engine may or may not go on to others, so one in common is agreement.
        if said["symex"] != said["vcgen"] or (
            said["symex"] == "failed" and all(places) and not places[0] & places[1]
        ):
            message = ", ".join(_account(e, said[e], failures[e].get(member, [])) for e in pair)
            if set(said.values()) == {"proved", "failed"}:
                message += "; `failed` only means not proved, so a hint such as an `assert` may settle it"
            yield Conflict(member, message)


def _failures(result: Result) -> dict[str, list[Finding]]:
    """A finding belongs to the last member that begins before it."""
    found: dict[str, list[Finding]] = {}
    members = sorted(result.functions, key=lambda part: part.position)
    for finding in result.findings:
        if earlier := bisect_right(members, finding.position, key=lambda part: part.position):
            found.setdefault(members[earlier - 1].name, []).append(finding)
    return found


def _account(engine: str, verdict: Verdict, failures: list[Finding]) -> str:
    where = (
        f" at line {failures[0].position.line} [{failures[0].id}]" if failures and verdict == "failed" else ""
    )
    return f"{engine} says {verdict}{where}"
