"""No engine alone proves a fault or a false clause. No search runs beside it, to refute them first."""

import re
from functools import cache
from pathlib import Path

import pytest

import heapwright
from heapwright.analysis.inductive import NotInductive
from heapwright.analysis.task import Task
from heapwright.budget import Budget
from heapwright.forms.program import Checks
from heapwright.frontends.c.reader import read
from heapwright.options import Options
from heapwright.pipelines.functions import only_task
from heapwright.result import GaveUp
from heapwright.verify.provers import prover_for

PROGRAMS = Path(__file__).with_name("programs")
ENGINES = ("hrg", "graph", "tvl", "words")


def functions_in(file, pattern):
    return re.findall(rf"(?m)^(?!static)\w[\w *]*?\b({pattern})\([^)]*\) \{{", (PROGRAMS / file).read_text())


@cache
def program(file):
    return read(str(PROGRAMS / file), Options(data_model="LP64"))


def proof(engine, task, steps):
    try:
        return prover_for(engine, task).run(Budget(600, steps))
    except NotInductive:
        raise
    except GaveUp:
        return None


def is_safe(engine, name):
    parsed = program("faults.c")
    return proof(engine, Task(parsed, parsed.functions[name], Options()), 20_000) is not None


def proved_clauses(engine, name):
    result = proof(engine, only_task(program("false_clauses.c"), Options(function=name)), 60_000)
    return [part.name for part in result.functions if part.verdict == "proved"] if result else []


@pytest.mark.parametrize("name", functions_in("faults.c", r"bad_\w+"))
def test_a_fault_is_not_proved(name):
    assert not [engine for engine in ENGINES if is_safe(engine, name)]


@pytest.mark.parametrize("name", functions_in("false_clauses.c", r"\w+"))
def test_a_false_clause_is_not_proved(name):
    assert not [(e, clause) for e in ENGINES for clause in proved_clauses(e, name) if "wrong" in clause]


@pytest.mark.parametrize("engine", ENGINES)
def test_the_same_budgets_prove_what_is_true(engine):
    assert is_safe(engine, "ok_list")
    assert "ensures right" in proved_clauses(engine, "stays_sorted")


@pytest.mark.parametrize("name", functions_in("properties.c", r"\w+"))
def test_cleanup_and_overflow(name):
    parsed = read(str(PROGRAMS / "properties.c"), Options(check_overflow=True))
    parsed.checks = Checks(leaks=False, cleanup=True)
    task = Task(parsed, parsed.functions[name], Options())
    assert [proof(engine, task, 20_000) is not None for engine in ENGINES] == [name == "fine"] * len(ENGINES)


def test_a_false_clause_on_a_bit_field_is_not_proved():
    for engine in ENGINES:
        result = heapwright.check(PROGRAMS / "false_bit.c", Options(engine=engine, timeout=600))
        assert result.verdict in ("unknown", "refuted")
