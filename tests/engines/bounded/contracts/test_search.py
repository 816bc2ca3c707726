import re
import shutil
import subprocess
from pathlib import Path

import pytest

import heapwright
from heapwright.options import Options

BROKEN = Path(__file__).with_name("broken.c")
EXAMPLES = Path(__file__).parents[4] / "examples" / "contracts"
FAULTS = dict(re.findall(r"(\w+)\([^()]*\) \{ // ([\w-]+)", BROKEN.read_text()))


def refute(path, **options):
    result = heapwright.check(str(path), Options(engine="bounded", timeout=600, **options))
    assert result.verdict == "refuted"
    return result


@pytest.mark.parametrize("function", FAULTS)
def test_each_broken_contract_has_its_finding(function):
    assert refute(BROKEN, function=function).findings[0].id == FAULTS[function]


@pytest.mark.parametrize(("fault", "id"), [(1, "postcondition"), (2, "postcondition"), (3, "nontermination")])
@pytest.mark.parametrize("engine", ["auto", "sl"])
def test_the_three_faults_in_bubble_sort(fault, id, engine):
    options = Options(engine=engine, timeout=600, flags=(f"-DFAULT={fault}",))
    result = heapwright.check(str(EXAMPLES / "bubble.c"), options)
    [finding] = result.findings
    assert (result.verdict, finding.id) == ("refuted", id)
    assert any(note.startswith("smallest input: a list of 2 nodes, with rank") for note in finding.notes)
    verdicts = {clause.name: clause.verdict for clause in result.functions[0].clauses}
    assert verdicts["ensures shape"] == verdicts["ensures cells"] == "proved"


def test_a_finding_names_its_clause_and_shows_the_input():
    [finding] = refute(EXAMPLES / "unsorted.c").findings
    assert (finding.clause, finding.position.line) == ("sorted", 8)
    assert finding.notes[-1].startswith("smallest input: a list of 3 nodes")
    assert finding.trace[0].text.startswith("node#1 = {next: node#2, data: ")


def test_the_search_proves_nothing_of_lists_of_every_length():
    options = Options(engine="bounded", function="destroy", timeout=1)
    assert heapwright.check(str(EXAMPLES / "lists.c"), options).verdict == "unknown"


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize(
    ("function", "sign"),
    [("clear_third", "does not hold"), ("second", "SEGV"), ("pop", "leak"), ("scribble", "does not list")],
)
def test_the_reproducer_fails_natively(function, sign, tmp_path):
    source, program = tmp_path / "fault.c", tmp_path / "fault"
    [(_, text)] = refute(BROKEN, function=function, reproducer=str(source)).artefacts
    source.write_text(text + "struct node *shuffle(struct node *x) { return x; }\n")
    if subprocess.run(["cc", "-w", "-fsanitize=address", source, "-o", program], check=False).returncode:
        pytest.skip("needs AddressSanitizer")
    run = subprocess.run([program], capture_output=True, text=True, check=False)
    assert run.returncode != 0
    assert sign in run.stdout + run.stderr
