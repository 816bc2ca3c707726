from pathlib import Path

import heapwright
from heapwright.options import Options

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples" / "contracts"


def check(path, **options):
    return heapwright.check(str(HERE / path), Options(timeout=600, **options))


def verdicts(parts):
    return {part.name: part.verdict for part in parts}


def test_a_requires_that_nothing_meets_fails():
    result = check("vacuous.c")
    assert list(verdicts(result.functions).values()) == ["failed"] * 5
    assert {finding.id for finding in result.findings} == {"vacuous"}


def test_a_file_may_mix_shapes_numbers_and_a_main():
    result = check("mixed.c")
    assert verdicts(result.functions) == {"twice": "proved", "release": "proved", "main": "proved"}
    assert "requires of release at line 28" in verdicts(result.functions[-1].clauses)


def test_main_must_meet_the_requires_of_its_callees():
    assert [finding.id for finding in check("mixed.c", flags=("-DKNOT",)).findings] == ["precondition"]


def test_function_checks_only_that_one():
    assert verdicts(check("mixed.c", function="release", flags=("-DKNOT",)).functions) == {
        "release": "proved"
    }
    assert check("mixed.c", function="absent").verdict == "rejected"


def test_a_clause_that_no_engine_knows_loses_no_other():
    result = check("partly.c", function="walk", engine="sl")
    assert result.verdict == "unknown"
    assert list(verdicts(result.functions[0].clauses).values()) == ["proved", "proved", "unknown", "unknown"]


def test_a_false_lemma_is_refuted_with_a_heap():
    [finding] = check("partly.c", engine="sl").findings
    assert finding.clause == "wrong"
    assert finding.notes


def test_a_missing_body_is_an_assumption():
    assert "`reorder` has no body, and keeps its contract" in check(EXAMPLES / "callees.c").assumptions


def test_entry_runs_each_match_as_a_main():
    assert verdicts(check("units.c", entry="test_*").functions) == {
        "test_frees": "proved",
        "test_leaks": "refuted",
    }
    assert check("units.c", entry="none*").verdict == "rejected"


def test_a_guess_settles_nothing_until_it_is_accepted():
    result = check(EXAMPLES / "unannotated.c")
    assert set(verdicts(result.functions).values()) == {"unknown"}
    assert result.functions[1].reason.endswith(
        "/*@ requires \\list(list, next); ensures \\list(\\result, next); */"
    )
    assert check(EXAMPLES / "unannotated.c", assume_shapes=True).verdict == "proved"


def test_guesses_follow_the_types():
    single, short, leaf = (part.reason for part in check("guesses.c").functions)
    assert single.startswith("proved") and "\\dlist(list, next, prev)" in single
    assert "\\valid(holder) && \\tree(holder->root, low, high)" in short
    assert leaf.startswith("refuted")
    assert check("guesses.c", assume_shapes=True).verdict == "refuted"
