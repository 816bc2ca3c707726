"""Input that is nested past every limit, or empty, is rejected in each language, and crashes nothing."""

import pytest

from heapwright import Options, check, check_all

MANY = 100_000
SUM = "n" + " + n" * MANY
BRANCHES = "if (n == 0) {} else\n" * 20_000 + "{}"


def in_c(body):
    return f"int main(int n, char **v) {{ {body} }}"


INPUTS = {
    "branches.c": in_c(BRANCHES),
    "sum.c": in_c(f"return {SUM};"),
    "negations.c": in_c(f"return {'!' * MANY}n;"),
    "assignments.c": in_c(f"{'n = ' * MANY}0;"),
    "casts.c": in_c(f"return {'(int)' * MANY}n;"),
    "pointers.c": in_c(f"int {'*' * MANY}p = 0;"),
    "members.c": "struct s { struct s *n; } *p;" + in_c(f"return !p{'->n[0].n' * MANY};"),
    "dimensions.c": in_c(f"int a{'[1]' * MANY};"),
    "condition.c": f"#if {'(' * MANY}1{')' * MANY}\n#endif\n{in_c('')}",
    "initialiser.c": f"int g = {SUM.replace('n', '1')};\n{in_c('return g;')}",
    "Branches.java": f"class A {{ void m(int n) {{ {BRANCHES} }} }}",
    "Sum.java": f"class A {{ int m(int n) {{ return {SUM}; }} }}",
    "branches.vpr": f"method m(n: Int) {{ if (n == 0) {{}} {'elseif (n == 1) {} ' * 20_000} }}",
    "sum.vpr": f"function f(n: Int): Int {{ {SUM} }}",
    "branches.chalice": f"class A {{ method m(n: int) {{ {BRANCHES} }} }}",
    "branches.scala": f"class A {{ def m(n: Int): Unit = {{ {BRANCHES} }} }}",
    "sum.scala": f"class A {{ def m(n: Int): Int = {SUM} }}",
    "negations.mona": f"{'~' * MANY}true;",
    "negations.smt2": f"(assert {'(not ' * MANY}true{')' * MANY})",
    "lists.yml": f"input_files: {'[' * MANY}{']' * MANY}",
}


@pytest.mark.parametrize("name", INPUTS)
def test_deep_input_is_rejected(tmp_path, name):
    (tmp_path / name).write_text(INPUTS[name])
    result = check(tmp_path / name, Options(timeout=300))
    assert result.verdict == "rejected" and "nest" in result.findings[0].message.replace("deep", "nest")


def test_a_long_chain_that_is_not_code_does_no_harm(tmp_path):
    (tmp_path / "a.c").write_text(f"#if 0\np{'->n' * MANY}\n#endif\n{in_c('')}")
    assert check(tmp_path / "a.c", Options(timeout=300)).verdict == "proved"


def test_a_deep_file_of_a_project_costs_only_itself(tmp_path):
    for name, text in {"a.c": in_c(""), "b.c": in_c(""), "sum.c": INPUTS["sum.c"]}.items():
        (tmp_path / name).write_text(text)
    results = sorted(check_all([tmp_path], Options(timeout=300, jobs=1)))
    assert [result.verdict for result in results] == ["proved", "proved", "rejected"]
    assert "sum.c, which could not be parsed" in results[0].assumptions[-1]


@pytest.mark.parametrize(
    "ending", ["c", "java", "vpr", "chalice", "scala", "tvp", "rmc", "mona", "smt2", "yml"]
)
def test_a_file_with_no_text_is_rejected(tmp_path, ending):
    (tmp_path / f"a.{ending}").write_text("\ufeff \n")
    assert check(tmp_path / f"a.{ending}").findings[0].message == "the file is empty"
