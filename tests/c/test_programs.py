"""Whole C programs. A comment with a finding id marks the line on which a `bad` one is refuted."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from heapwright import Options, check

HERE = Path(__file__).parent
SAFE = sorted(HERE.glob("semantics/*_ok.c"))
FAULTY = sorted(HERE.glob("semantics/*_bad.c"))
SHAPES = sorted(HERE.glob("shapes/*.c"))
PATIENT = Options(timeout=60)


def name(path):
    return path.stem


@pytest.mark.parametrize("engine", ["bounded", "sl"])
@pytest.mark.parametrize("path", SAFE, ids=name)
def test_safe_programs_are_proved(path, engine):
    result = check(path, PATIENT._replace(engine=engine))
    assert result.verdict == "proved", result


@pytest.mark.parametrize("path", [path for path in SAFE if "strings" not in path.name], ids=name)
def test_safe_programs_hold_with_narrow_pointers(path):
    assert check(path, PATIENT._replace(data_model="ILP32")).verdict == "proved"


@pytest.mark.parametrize("path", FAULTY, ids=name)
def test_faults_are_found_on_their_line(path):
    lines = enumerate(path.read_text().splitlines(), 1)
    [expected] = [
        (found[1], number) for number, line in lines if (found := re.search(r"// ([a-z-]+)$", line))
    ]
    result = check(path, PATIENT)
    assert result.verdict == "refuted", result
    assert (result.findings[0].id, result.findings[0].position.line) == expected


@pytest.mark.parametrize("path", SHAPES, ids=name)
def test_shapes_are_proved_by_separation_logic(path):
    result = check(path, PATIENT._replace(engine="sl"))
    assert result.verdict == "proved", result


@pytest.mark.parametrize("path", SHAPES + FAULTY, ids=name)
def test_separation_logic_proves_no_faulty_program(path):
    assert check(path, PATIENT._replace(engine="sl", flags=("-DFAULT",))).verdict != "proved"


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize("path", SHAPES + FAULTY, ids=name)
def test_reproducers_fail_natively(path, tmp_path):
    result = check(path, PATIENT._replace(flags=("-DFAULT",), reproducer="out.c"))
    assert result.verdict == "refuted", result
    (tmp_path / "out.c").write_text(dict(result.artefacts)["out.c"])
    subprocess.run(["cc", "-w", "-fsanitize=address", "out.c"], cwd=tmp_path, check=True)
    run = subprocess.run(["./a.out"], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode != 0
    assert re.search("Sanitizer|Assertion|runtime error", run.stderr)


def test_functions_and_globals_are_found_in_other_files():
    main, stack = str(HERE / "linking/main.c"), str(HERE / "linking/stack.c")
    assert check(main, PATIENT._replace(link=(main, stack))).verdict == "proved"
    assert "`stack_new` has no body" in check(main).reason


def test_a_function_that_is_defined_twice_is_not_chosen(tmp_path):
    twin = shutil.copytree(HERE, tmp_path / "c") / "linking/stack.c"
    result = check(HERE / "linking/main.c", Options(link=(str(HERE / "linking/stack.c"), str(twin))))
    assert result.verdict == "unknown"
    assert "defined twice" in result.reason


def test_invariants_are_formulas_in_the_users_names():
    result = check(HERE / "shapes/sorted_insert.c", PATIENT._replace(show_invariants=True))
    assert [invariant.position.line for invariant in result.invariants] == [5, 8, 15]
    assert any("x->key <= x->next->key" in line for line in result.notes)
