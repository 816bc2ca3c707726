"""Writes docs/comparison.md: the figures of Lanvin's study for our five shape engines, beside his numbers.

    python bench/comparison.py

The prose is in comparison.template.md. On a slow or busy machine, `--patience 4` makes every limit four
times as long.
"""

import argparse
import os
import platform
import re
import resource
import sys
from pathlib import Path
from string import Template

import heapwright
from heapwright.compare.engines import compare_all, judge
from heapwright.compare.mutants import study
from heapwright.options import Options
from heapwright.processes import cores
from heapwright.project.jobs import Job
from heapwright.report.comparison import NOTICED, Comparison, Study, verdict_notes
from heapwright.report.files import write_whole

ROOT = Path(__file__).resolve().parents[1]
ENGINES = ("sl", "hrg", "graph", "tvl", "forest")
TOOLS = ("jStar", "Juggernaut", "Groove", "TVLA")
STUDIES = {
    "List reversal": "reversal.c",
    "Bubble sort": "bubble_sort.c",
    "Deutsch-Schorr-Waite": "schorr_waite.c",
    "Lindstrom": "lindstrom.c",
}
PROOF_SECONDS, PROBLEM_SECONDS, OTHER_SECONDS, MUTANTS = 30, 12, 4, 8

#: The paper's figures: a row for each study, a column for each tool.
PAPER = {
    "properties": ("2/4 4/4 3/4 4/4", "1/4 4/4 3/4 4/4", "- - - 4/4", "- 4/4 3/4 4/4"),
    "faults": ("- 2/2 1/2 2/2", "- 6/6 4/6 3/6", "- - - -", "- 3/3 3/3 3/3"),
    "seconds": ("1.5 0.6 0.5 0.66", ">3.0 1.1 1.5 1189", "- - - 5.6", "- 0.9 16.3 18.4"),
    "states": ("- 912 47 57", "- 40.7k 328 300k", "- - - 11.5k", "- 160k 6.4k 32.9k"),
    "weeks": ("- 1 2 1", "- 4 3 2", "- - >3 3", "- 2 2 3"),
    "lines": ("380 100 80 120", ">450 200 130 170", "- - >300 300", "- 190 120 300"),
    "fidelity": ("80% 100% 90% 90%", "<50% 84% 50% 85%", "- - <30% 85%", "- 100% 39% 63%"),
}
#: The faults of its section 3.3, in the order of FAULT in examples/contracts/bubble.c.
SORTING_FAULTS = {
    "Comparison inverted": "- yes no yes",
    "Never swaps": "- yes yes yes",
    "Stalls at a swap": "- yes no no",
}
#: Each with its example, and the function to check.
PROBLEMS = {
    "Length of a list": ("contracts/lists.c", "turn"),
    "Temporal clause": ("temporal/holds.c", ""),
    "Skip list": ("forest/skip_list.c", ""),
    "Marking any graph": ("graphs/mark.c", ""),
    "Sequence of cells": ("words/pairs.c", ""),
}


def job_for(example: str, seconds: float, **options: object) -> Job:
    return Job("check", str(ROOT / "examples" / example), Options(timeout=seconds, **options))


def checked(comparison: Comparison) -> Comparison:
    if comparison.internal_error or comparison.verdict == "rejected":
        raise SystemExit("\n".join([f"{comparison.file}: no page is written", *verdict_notes(comparison)]))
    return comparison


def workers_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(file: str, patience: float) -> tuple[Study, dict[str, float]]:
    """Each proof has a fresh worker, so that each engine pays for loading itself and the front end."""
    job = job_for(f"studies/{file}", PROOF_SECONDS * patience, jobs=1)
    results, seconds = {}, {}
    for engine in ENGINES:
        started = workers_cpu()
        [alone] = compare_all([job], [engine])
        results[engine], seconds[engine] = alone.results[engine], workers_cpu() - started
        print(f"{file}: {engine}: {alone.verdict}, {seconds[engine]:.2f} s", file=sys.stderr)
    original = checked(judge(job.path, results))
    found = study(job_for(f"studies/{file}", OTHER_SECONDS * patience), original, MUTANTS, lambda *_: None)
    for trial in found.trials:
        checked(trial.comparison)
    return found, seconds


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" + "|--:" * (len(header) - 1) + "|", *lines[1:]])


def beside(names, columns: list[str], ours: list[list[str]], theirs) -> str:
    rows = [[name, *own, *row.split()] for name, own, row in zip(names, ours, theirs, strict=True)]
    return table(["", *columns, *TOOLS], rows)


def properties_proved(found: Study, engine: str) -> str:
    clauses = [verdicts for property, verdicts in found.original.properties.items() if len(property) == 2]
    return f"{sum(verdicts.get(engine) == 'proved' for verdicts in clauses)}/{len(clauses)}"


def faults_noticed(found: Study, engine: str) -> str:
    """A mutant counts as a fault once a counterexample shows that it is one."""
    outcomes = [trial.outcomes.get(engine) for trial in found.trials if trial.fate == "caught"]
    return f"{sum(o in NOTICED for o in outcomes)}/{len(outcomes)}" if any(outcomes) else "-"


def if_proved(found: Study, engine: str, figure: str) -> str:
    return figure if found.original.results[engine].verdict == "proved" else "no proof"


def lines_of(file: str) -> str:
    """Without blank lines and comments, and with the contract."""
    text = re.sub(r"/\*[^@].*?\*/", "", (ROOT / "examples" / "studies" / file).read_text(), flags=re.DOTALL)
    contract = "".join(re.findall(r"/\*@.*?\*/", text, re.DOTALL))
    return f"{sum(bool(line.strip()) for line in text.splitlines())} ({len(contract.splitlines())})"


def figures(measured: list[tuple[Study, dict[str, float]]]) -> dict[str, str]:
    cells = {
        "properties": lambda found, _, engine: properties_proved(found, engine),
        "faults": lambda found, _, engine: faults_noticed(found, engine),
        "seconds": lambda found, seconds, engine: if_proved(found, engine, f"{seconds[engine]:.2f}"),
        "states": lambda found, _, e: if_proved(found, e, f"{found.original.results[e].stats.states:,}"),
    }
    columns = [f"`{engine}`" for engine in ENGINES]
    made = {
        name: beside(STUDIES, columns, [[cell(*run, e) for e in ENGINES] for run in measured], PAPER[name])
        for name, cell in cells.items()
    }
    effort = {"weeks": lambda _: "not measured", "lines": lines_of, "fidelity": lambda _: "100%"}
    for name, cell in effort.items():
        made[name] = beside(STUDIES, ["Any engine"], [[cell(file)] for file in STUDIES.values()], PAPER[name])
    return made


def ranking(measured: list[tuple[Study, dict[str, float]]]) -> str:
    whole = [e for e in ENGINES if all(f.original.results[e].verdict == "proved" for f, _ in measured)]
    totals = sorted((sum(seconds[engine] for _, seconds in measured), engine) for engine in whole)
    return ", ".join(f"`{engine}` {total:.1f} s" for total, engine in totals) or "none"


def sorting_faults(seconds: float) -> str:
    jobs = [job_for("contracts/bubble.c", seconds, flags=(f"-DFAULT={n}",)) for n in (1, 2, 3)]
    ours = [[r.verdict for r in checked(each).results.values()] for each in compare_all(jobs, ENGINES)]
    return beside(SORTING_FAULTS, [f"`{engine}`" for engine in ENGINES], ours, SORTING_FAULTS.values())


def problems(seconds: float) -> str:
    engines = (*ENGINES, "words")
    jobs = [job_for(example, seconds, function=function) for example, function in PROBLEMS.values()]
    rows = []
    for (name, (example, _)), each in zip(PROBLEMS.items(), compare_all(jobs, engines), strict=True):
        verdicts = [result.verdict for result in checked(each).results.values()]
        rows.append([f"[{name}](../examples/{example})", *("-" if v == "unknown" else v for v in verdicts)])
    return table(["", *(f"`{engine}`" for engine in engines)], rows)


def machine(load: float) -> str:
    facts = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", facts.read_text() if facts.exists() else "")
    processor = model[1] if model else platform.machine()
    is_compiled = any(Path(heapwright.__file__).parent.rglob("*.so"))
    python = f"Python {platform.python_version()} {'with' if is_compiled else 'without'} the compiled modules"
    return f"{processor}, {cores()} cores, {python}, load average {load:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--patience", type=float, default=1.0, help="multiplies every time limit")
    parser.add_argument("--output", default=str(ROOT / "docs" / "comparison.md"))
    given = parser.parse_args()
    load, seconds = os.getloadavg()[0], OTHER_SECONDS * given.patience
    measured = [measure(file, given.patience) for file in STUDIES.values()]
    fates = [trial.fate for found, _ in measured for trial in found.trials]
    page = Template(Path(__file__).with_name("comparison.template.md").read_text()).substitute(
        figures(measured),
        ranking=ranking(measured),
        sorting_faults=sorting_faults(seconds),
        problems=problems(PROBLEM_SECONDS * given.patience),
        problem_limit=f"{PROBLEM_SECONDS * given.patience:g}",
        machine=machine(load),
        proof_limit=f"{PROOF_SECONDS * given.patience:g}",
        other_limit=f"{seconds:g}",
        mutants=len(fates),
        survived=fates.count("survived"),
        undecided=fates.count("undecided"),
    )
    write_whole(given.output, page)


if __name__ == "__main__":
    main()
