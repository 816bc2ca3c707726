"""Engines share one heap program, so none of them, and no pass before them, may change it."""

import contextlib
from pathlib import Path

import pytest

from heapwright.analysis.task import Task
from heapwright.budget import Budget
from heapwright.frontends.c.reader import read
from heapwright.options import Options
from heapwright.pipelines.functions import only_task
from heapwright.result import GaveUp
from heapwright.verify.provers import prover_for

PROGRAMS = Path(__file__).with_name("programs")


def contents(value, seen):
    """All that a program holds, as nested lists. Compiled classes have no `__dict__`, but they have `dir`."""
    if isinstance(value, dict):
        return [contents(item, seen) for item in value.items()]
    if isinstance(value, list | tuple):
        return [contents(item, seen) for item in value]
    if not type(value).__module__.startswith("heapwright.forms"):
        return repr(value)
    if id(value) in seen:
        return id(value)
    seen.add(id(value))
    fields = {name: getattr(value, name, None) for name in dir(value) if not name.startswith("_")}
    return [(name, contents(field, seen)) for name, field in fields.items() if not callable(field)]


@pytest.mark.parametrize("engine", ["sl", "forest", "hrg", "tvl", "graph", "words"])
@pytest.mark.parametrize(
    ("file", "name"), [("planted.c", "whole"), ("planted.c", "contract"), ("primitives.c", "ok_duplicate")]
)
def test_a_proof_leaves_the_program_as_it_was(engine, file, name):
    program = read(str(PROGRAMS / file), Options())
    function, before = program.functions[name], contents(program, set())
    task = only_task(program, Options(function=name)) if function.annotations else None
    with contextlib.suppress(GaveUp):
        prover_for(engine, task or Task(program, function, Options())).run(Budget(600, 200_000))
    assert contents(program, set()) == before
    function.code[0].next += 1
    assert contents(program, set()) != before
