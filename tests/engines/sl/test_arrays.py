"""Strings, arrays and tables of any size are proved, and none of them is with a fault in it."""

from pathlib import Path

import pytest

from heapwright import check
from heapwright.analysis.refinement import Refinement
from heapwright.analysis.task import Task
from heapwright.budget import Budget
from heapwright.engines.sl.precision import for_arrays, ladder
from heapwright.engines.sl.strategy import Strategy
from heapwright.engines.sl.survey import Survey
from heapwright.frontends.c.reader import read
from heapwright.options import Options
from heapwright.result import GaveUp
from heapwright.verify.provers import prover_for

TESTS = Path(__file__).parents[2]
CORRECT = sorted((Path(__file__).parent / "arrays").glob("*.c"))
FAULTY = sorted((TESTS / "soundness" / "arrays").glob("*.c"))


def task_of(path, *flags):
    options = Options(flags=flags, engine="sl")
    program = read(str(path), options)
    return Task(program, program.functions["main"], options)


def proves(task, survey, precision):
    try:
        return bool(Refinement(Strategy(task, survey), [precision]).run(Budget(600, 300_000)))
    except GaveUp:
        return False


def proofs_with_segments(task):
    survey = Survey(task.program)
    own = {name for name, function in task.program.functions.items() if not function.is_model}
    precisions = for_arrays(survey, set()) + for_arrays(survey, own)[:1]
    return [index for index, precision in enumerate(precisions) if proves(task, survey, precision)]


@pytest.mark.parametrize("path", CORRECT, ids=lambda path: path.stem)
def test_a_correct_program_is_proved(path):
    assert check(path, Options(engine="sl", timeout=300)).verdict == "proved"


@pytest.mark.parametrize("path", CORRECT, ids=lambda path: path.stem)
def test_no_precision_proves_it_with_a_fault(path):
    assert proofs_with_segments(task_of(path, "-DFAULT")) == []


@pytest.mark.parametrize("path", FAULTY, ids=lambda path: path.stem)
def test_no_precision_proves_a_fault_that_is_aimed_at_it(path):
    assert proofs_with_segments(task_of(path)) == []


def test_a_large_fixed_array_takes_no_more_steps_than_a_small_one():
    spent = []
    for size in (1_000, 100_000):
        budget = Budget(600, 10**7)
        task = task_of(Path(__file__).parent / "arrays" / "large_table.c", f"-DSIZE={size}")
        assert prover_for("sl", task).run(budget).verdict == "proved"
        spent.append(10**7 - budget.steps)
    assert spent[1] <= 1.2 * spent[0]


def test_an_array_of_the_size_of_a_counted_struct_loses_no_run(tmp_path):
    path = tmp_path / "a.c"
    path.write_text("""#include <stdlib.h>
        int __VERIFIER_nondet_int(void);
        struct state { char **a; int n, cap; };
        int main(void) {
            struct state *s = calloc(1, sizeof *s);
            if (!s) abort();
            s->cap = 2;
            if (!(s->a = malloc(s->cap * sizeof *s->a))) abort();
            for (int i = 0; __VERIFIER_nondet_int(); i++) {}
            s->n = 1;
            while (__VERIFIER_nondet_int()) {}
            s->a[s->cap] = 0;
        }""")
    task = task_of(path)
    survey = Survey(task.program)
    assert not any(proves(task, survey, precision) for precision in ladder(survey, [], False, False))


def test_an_invariant_shows_segments_and_strings():
    result = check(TESTS.parent / "examples" / "c" / "lines.c", Options(show_invariants=True, timeout=300))
    assert any("[0 .. count): each element1}" in case for case in result.invariants[0].cases)
    assert any("string" in line and "x |-> {*: e1}" in line for line in result.notes)


@pytest.mark.parametrize(("start", "verdict"), [(0, "proved"), (1, "refuted")])
def test_an_array_of_java_grows_by_copying(tmp_path, start, verdict):
    path = tmp_path / "Stack.java"
    path.write_text(f"""public class Stack {{
        int value;
        public static void main(String[] args) {{
            java.util.Random random = new java.util.Random();
            Stack[] items = new Stack[2];
            int count = 0;
            while (random.nextBoolean() && count < 100000) {{
                if (count == items.length) {{
                    Stack[] more = new Stack[2 * count];
                    System.arraycopy(items, {start}, more, {start}, count - {start});
                    items = more;
                }}
                items[count++] = new Stack();
            }}
            while (count > 0) items[--count].value = 1;
        }}
    }}""")
    assert check(path, Options(timeout=300)).verdict == verdict
