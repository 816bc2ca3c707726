"""The budget bounds the work, although it cannot pause a step of the analysis."""

import pytest

from heapwright.analysis.refinement import Refinement
from heapwright.analysis.stops import Unbounded
from heapwright.analysis.task import Task
from heapwright.budget import Budget
from heapwright.engines.sl import attempt
from heapwright.engines.sl.rules import Content, Rulebook, edge
from heapwright.engines.sl.strategy import Strategy, precisions_for_main
from heapwright.engines.sl.survey import Survey
from heapwright.frontends.c.reader import read
from heapwright.options import Options

THREE_INDICES = """
unsigned __VERIFIER_nondet_uint(void);
#define ANY __VERIFIER_nondet_uint()
int x, *a[200];
int main(void) {
    a[ANY % 200] = &x;
    a[ANY % 200] = &x;
    a[ANY % 200] = &x;
    while (ANY) {}
    return a[0] == a[1];
}
"""


def test_a_step_whose_cases_multiply_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(attempt, "LONGEST_STEP", 20_000)
    (tmp_path / "a.c").write_text(THREE_INDICES)
    program = read(str(tmp_path / "a.c"), Options())
    task, survey, budget = (
        Task(program, program.functions["main"], Options()),
        Survey(program),
        Budget(60, 1000),
    )
    with pytest.raises(Unbounded, match="too many cases"):
        Refinement(Strategy(task, survey), precisions_for_main(task, survey)[:1]).run(budget)
    assert -25_000 < budget.steps < -15_000


def test_unions_that_no_budget_sees_come_to_an_end():
    book = Rulebook()

    def cell(size, *children):
        return book.rule(Content(size, None, True, 0, None, (), ()), (), children, ()).id

    def pair(size):
        head = cell(size, (1, (), ()))
        return book.grammar(frozenset([head]), {edge(head, 0): frozenset([last])})

    last = cell(8)
    whole = pair(16)
    with pytest.raises(Unbounded):
        for size in range(17, 3000):
            whole = book.union(whole, pair(size))
    assert book.union(pair(17), pair(18)).first
