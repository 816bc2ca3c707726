"""Each program is safe; each `// fault:` comment gives a line that, in its line's place, breaks it."""

from pathlib import Path

import pytest

import heapwright
from heapwright import Options
from heapwright.analysis.task import Alarm, Task
from heapwright.budget import Budget
from heapwright.cli import check, explore
from heapwright.engines.graph.prover import Prover
from heapwright.frontends.c.reader import read
from heapwright.pipelines import gps
from heapwright.pipelines.functions import only_task
from heapwright.result import GaveUp

FOLDER = Path(__file__).parent / "programs"
MIRROR = Path(__file__).parents[3] / "examples/gps/mirror.c"
PROGRAMS = [*sorted(FOLDER.glob("*.c")), MIRROR]
FAULTS = [
    pytest.param(path, line, id=f"{path.name}:{number}")
    for path in PROGRAMS
    for number, line in enumerate(path.read_text().splitlines(), 1)
    if "// fault:" in line
]
GRAPH = Options(engine="graph", timeout=600)


def prove(path, steps):
    """The engine by itself, without the search for counterexamples that would spare it faulty programs."""
    program = read(str(path), GRAPH)
    is_plain = "main" in program.functions
    task = Task(program, program.functions["main"], GRAPH) if is_plain else only_task(program, GRAPH)
    return Prover(task).run(Budget(600, steps))


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.name)
def test_a_safe_program_is_proved(path):
    result = heapwright.check(path, GRAPH)
    assert (result.verdict, result.stats.engine) == ("proved", "graph")


@pytest.mark.parametrize(("path", "line"), FAULTS)
def test_a_faulty_program_is_not_proved(path, line, tmp_path):
    faulty = tmp_path / path.name
    faulty.write_text(path.read_text().replace(line, line.partition("// fault:")[2]))
    try:
        assert "unknown" in [goal.verdict for goal in prove(faulty, 2_000_000).functions]
    except Alarm as alarm:
        assert alarm.position.line


def test_a_heap_that_cannot_be_folded_is_given_up(tmp_path):
    path = tmp_path / "stack.c"
    path.write_text("int main(void) { return main(); }")
    with pytest.raises(GaveUp, match="grow"):
        prove(path, 2_000_000)


@pytest.mark.parametrize("path", [FOLDER / "ring.c", MIRROR], ids=lambda path: path.name)
def test_the_exported_grammar_has_the_same_states(path, tmp_path, capsys):
    folder = str(tmp_path / "exported.gps")
    assert check.main([str(path), "--engine", "graph", "--emit", "gps", "--output", folder]) == 0
    expected = prove(path, 2_000_000).stats.states
    result = gps.check(folder, Options(), Budget(600))
    assert (result.verdict, result.stats.states) == ("proved", expected)


def test_invariants_and_the_space_use_the_program_s_names(tmp_path, capsys):
    [invariant] = heapwright.check(MIRROR, GRAPH._replace(show_invariants=True)).invariants
    assert any("last -> c" in case and "seen = 1" in case and "summary" in case for case in invariant.cases)
    assert explore.main([str(MIRROR), "--engine", "graph", "--output", f"{tmp_path}/s.dot"]) == 0
    assert "in_mirror_line13" in (tmp_path / "s.dot").read_text()
