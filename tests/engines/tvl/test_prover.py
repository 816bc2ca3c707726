from pathlib import Path

import pytest

import heapwright
from heapwright.analysis.task import Alarm, Task
from heapwright.budget import Budget, OutOfSteps
from heapwright.engines.tvl.prover import Prover
from heapwright.frontends.c.reader import read
from heapwright.options import Options
from heapwright.pipelines.functions import only_task

PROGRAMS = Path(__file__).parent / "programs"
GRAPHS = Path(__file__).parents[3] / "examples" / "graphs"
ALONE = Options(engine="tvl", timeout=600)


def closed(part, fault=0, **options):
    options = ALONE._replace(flags=(f"-DPART={part}", f"-DFAULT={fault}"), **options)
    program = read(str(PROGRAMS / "closed.c"), options)
    return Prover(Task(program, program.functions["main"], options))


def clauses(path, function):
    """Straight from the prover: the driver would look for counterexamples first."""
    options = ALONE._replace(function=function)
    parts = Prover(only_task(read(str(path), options), options)).run(Budget(600)).functions
    return {part.name.split()[-1]: part.verdict == "proved" for part in parts}


@pytest.mark.parametrize("part", ["alternating_list", "tree", "counted"])
def test_a_safe_program_is_proved(part):
    assert closed(part).run(Budget(600)).verdict == "proved"


@pytest.mark.parametrize(
    ("part", "fault", "ids"),
    [
        ("alternating_list", 1, {"leak"}),
        ("alternating_list", 2, {"assertion"}),
        ("alternating_list", 3, {"invalid-deref", "leak"}),
        ("tree", 4, {"leak"}),
        ("counted", 5, {"assertion", "leak", "invalid-deref"}),
    ],
)
def test_a_fault_raises_an_alarm(part, fault, ids):
    with pytest.raises(Alarm) as alarm:
        closed(part, fault).run(Budget(600))
    assert alarm.value.id in ids


def test_a_proof_resumes_when_its_steps_run_out():
    prover, pauses = closed("tree"), 0
    while True:
        try:
            result = prover.run(Budget(600, 1500))
            break
        except OutOfSteps:
            pauses += 1
    assert pauses > 0
    assert result.stats.states == closed("tree").run(Budget(600)).stats.states


def test_invariants_use_the_programs_names():
    invariants = closed("tree", show_invariants=True).run(Budget(600)).invariants
    assert any(
        "root = u" in case and "left: " in case for invariant in invariants for case in invariant.cases
    )
    assert any(n.kind == "summary" for i in invariants for picture in i.pictures for n in picture.nodes)


@pytest.mark.parametrize(
    "function",
    [
        "link_back",
        "spoil_third",
        "rotate",
        "walk",
        "enqueue",
        "down_and_up",
        "insert",
        "leave_alone",
        "unwrap",
    ],
)
def test_exactly_the_true_clauses_are_proved(function):
    outcomes = clauses(PROGRAMS / "shapes.c", function)
    assert len(outcomes) >= 3
    assert outcomes == {name: name.startswith("ok") for name in outcomes}


@pytest.mark.parametrize("name", ["mark", "schorr_waite"])
def test_marking_of_any_graph_is_proved(name):
    assert heapwright.check(str(GRAPHS / f"{name}.c"), ALONE).verdict == "proved"


def test_a_mark_phase_that_forgets_cells_is_safe_but_not_correct(tmp_path):
    text = (GRAPHS / "mark.c").read_text().replace("push(stack, cell->right)", "stack")
    (tmp_path / "a.c").write_text(text)
    assert clauses(tmp_path / "a.c", "mark") == {"structure": True, "marked": False, "unchanged": True}


def test_a_link_that_is_not_restored_loses_cells(tmp_path):
    text = (GRAPHS / "schorr_waite.c").read_text().replace("tip->right = done;", "tip->right = NULL;")
    (tmp_path / "a.c").write_text(text)
    with pytest.raises(Alarm, match="leak"):
        clauses(tmp_path / "a.c", "schorr_waite")
