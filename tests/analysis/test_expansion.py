"""Strings and ranges of the C library, for the engines that get its primitives as plain commands."""

import re
from functools import cache
from pathlib import Path

import pytest

from heapwright.analysis.task import Task
from heapwright.budget import Budget
from heapwright.frontends.c.reader import read
from heapwright.options import Options
from heapwright.result import GaveUp
from heapwright.verify.provers import prover_for

SOURCE = Path(__file__).with_name("programs") / "primitives.c"
ENGINES = ("forest", "hrg", "tvl", "words", "graph")
SAFE = {
    "ok_length": ENGINES,
    "ok_limit": ENGINES,
    "ok_constant": ENGINES,
    "ok_range": ENGINES,
    "ok_compare": ENGINES[:4],
    "ok_duplicate": ENGINES[:3],
    "ok_copy": ENGINES[:3],
}


@cache
def program():
    return read(str(SOURCE), Options())


def prove(engine, name):
    return prover_for(engine, Task(program(), program().functions[name], Options())).run(Budget(600, 200_000))


@pytest.mark.parametrize(("name", "engine"), [(name, e) for name, engines in SAFE.items() for e in engines])
def test_a_safe_call_is_proved(name, engine):
    assert prove(engine, name).verdict == "proved"


@pytest.mark.parametrize("name", re.findall(r"void (bad_\w+)", SOURCE.read_text()))
def test_a_faulty_call_is_not(name):
    for engine in ENGINES:
        with pytest.raises(GaveUp):
            prove(engine, name)
