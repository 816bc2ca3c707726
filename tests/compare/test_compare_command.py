import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from heapwright.cli.main import main
from heapwright.pipelines import c
from heapwright.result import Result

INPUTS = Path(__file__).parent / "inputs"
EXAMPLES = Path(__file__).parents[2] / "examples"
CLEAR = INPUTS / "src" / "clear.c"


def compare(*arguments, folder=None):
    command = [sys.executable, "-m", "heapwright", "compare", "--jobs", "1", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=folder)


def data(*arguments):
    return [json.loads(line) for line in compare(*arguments, "--format", "json").stdout.splitlines()]


def test_each_engine_has_a_verdict_on_each_property():
    [found] = data(EXAMPLES / "studies" / "reversal.c", "--engines", "sl,hrg,graph,tvl,forest")
    clauses = [row["verdicts"] for row in found["properties"] if "clause" in row]
    assert clauses == [dict.fromkeys(("sl", "hrg", "graph", "tvl", "forest"), "proved")] * 4
    assert all(run["stats"]["states"] > 0 for run in found["engines"].values())


def test_only_the_engines_that_apply_are_shown():
    found = data(INPUTS / "counter.vpr", EXAMPLES / "rmc" / "token_ring.rmc")
    assert [list(each["engines"]) for each in found] == [["symex", "vcgen"], ["words"]]


def test_formats(tmp_path):
    shutil.copy(EXAMPLES / "c" / "queue_fault.c", tmp_path / "=<i>.c")
    done = compare("=<i>.c", "--engine", "sl", "--format", "csv", "--html", "out.html", folder=tmp_path)
    record = next(csv.DictReader(done.stdout.splitlines()))
    assert (done.returncode, record["file"], record["verdict"]) == (1, "'=<i>.c", "refuted")
    assert "=&lt;i&gt;.c: refuted" in (tmp_path / "out.html").read_text()
    assert "| bump | proved | proved |" in compare(INPUTS / "counter.vpr", "--format", "markdown").stdout


def test_a_contradiction_exits_4(monkeypatch, capsys):
    def unsound(path, options, budget):
        return Result(path, "proved" if options.engine == "sl" else "refuted")

    monkeypatch.setattr(c, "check", unsound)
    assert main(["compare", str(CLEAR), "--engines", "sl,tvl"]) == 4
    assert "proved by sl, but refuted by tvl" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.c"], "no such file"),
        ([__file__], "cannot tell the language"),
        ([CLEAR, "--engine", "symex"], "does not apply"),
        ([CLEAR, "--engines", "sl,z"], "'z' is not one of"),
        ([CLEAR, "--reproducer", "out.c"], "is for `heapwright check`"),
    ],
)
def test_bad_usage(arguments, message):
    done = compare(*arguments)
    assert done.returncode == 2 and message in done.stdout + done.stderr


def test_a_weak_contract_lets_mutants_survive_and_no_file_changes(tmp_path):
    shutil.copytree(INPUTS, tmp_path, dirs_exist_ok=True)
    path = tmp_path / "src" / "clear.c"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"/* caf\xe9 */")
    before = {file: file.read_bytes() for file in tmp_path.rglob("*.*")}
    [found] = data(path, "--mutants", "--engine", "sl")
    fates = {(mutant["before"], mutant["after"]): mutant["fate"] for mutant in found["mutants"]}
    assert fates["at->mark = 0", ""] == "survived"
    assert fates["at", "!(at)"] == fates["at = at->next", ""] == "caught"
    assert ("at->mark = 7", "") not in fates and not found["malformed"]
    assert before == {file: file.read_bytes() for file in tmp_path.rglob("*.*")}


def test_viper_mutants_keep_their_imports():
    [found] = data(INPUTS / "counter.vpr", "--mutants")
    outcomes = {(mutant["line"], *set(mutant["outcomes"].values())) for mutant in found["mutants"]}
    assert outcomes == {(10, "failed"), (11, "failed"), (12, "survived")}


def test_a_faulty_input_gets_no_mutants():
    done = compare(EXAMPLES / "c" / "queue_fault.c", "--mutants", "--engine", "sl")
    assert done.returncode == 1 and "no mutants: the input has a fault" in done.stdout


def test_the_studies_have_four_properties_each():
    found = data(EXAMPLES / "studies", "--engine", "forest")
    clauses = [[row["verdicts"] for row in each["properties"] if "clause" in row] for each in found]
    assert clauses == [[{"forest": "proved"}] * 4] * 4


def test_java_mutants():
    [found] = data(INPUTS / "Chain.java", "--mutants", "--engine", "sl", "--function", "last")
    fates = {mutant["after"]: mutant["fate"] for mutant in found["mutants"]}
    assert fates["at != null || at.next != null"] == "caught"
    assert fates["return first"] == "survived"
