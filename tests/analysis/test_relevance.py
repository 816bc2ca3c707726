from pathlib import Path

import pytest

from heapwright.analysis.task import Task
from heapwright.budget import Budget
from heapwright.frontends.c.reader import read
from heapwright.options import Options
from heapwright.verify.provers import prover_for

pytestmark = pytest.mark.parametrize("engine", ["hrg", "graph", "tvl", "words"])


def prove(engine, name):
    program = read(str(Path(__file__).with_name("programs") / "numbers.c"), Options())
    return prover_for(engine, Task(program, program.functions[name], Options())).run(Budget(600, 100_000))


def test_numbers_that_nothing_tests_make_no_states(engine):
    assert prove(engine, "payloads").stats.states < 60


def test_a_number_that_reaches_a_test_is_kept(engine):
    assert prove(engine, "tested").verdict == "proved"
