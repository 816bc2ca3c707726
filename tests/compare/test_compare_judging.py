from heapwright.compare.engines import judge
from heapwright.report import tables
from heapwright.report.html import Table
from heapwright.result import Finding, Part, Position, Result, worst

AT = Position("f", 1, 1)


def result(fault="postcondition", line=2, **clauses):
    verdict = worst(list(clauses.values()))
    findings = (Finding(fault, Position("f", line, 1), ""),) * (verdict in ("refuted", "failed"))
    parts = tuple(Part(name, v, AT) for name, v in clauses.items())
    return Result("f", verdict, findings, functions=(Part("sort", verdict, AT, "", parts),))


def test_proved_against_refuted_is_an_internal_error_that_names_the_clause():
    comparison = judge("f", {"sl": result(order="proved"), "tvl": result(order="refuted")})
    assert comparison.internal_error and comparison.verdict == "unknown"
    assert [c[:2] for c in comparison.conflicts] == [("sort: order", "proved by sl, but refuted by tvl")]


def test_a_clause_contradicts_even_where_the_functions_agree():
    results = {"sl": result(a="proved", b="refuted"), "tvl": result(a="refuted", b="refuted")}
    assert judge("f", results).internal_error


def test_an_endless_run_does_not_contradict_partial_correctness():
    results = {"sl": result(a="proved"), "bounded": result("nontermination", termination="refuted")}
    comparison = judge("f", results)
    assert (comparison.verdict, comparison.conflicts) == ("refuted", ())


def test_a_proof_from_an_unproved_invariant_contradicts_nothing():
    results = {"vcgen": result(a="proved", invariant="failed"), "bounded": result(a="refuted")}
    assert not judge("f", results).internal_error


def test_a_shape_proof_outweighs_a_failed_obligation():
    assert judge("f", {"sl": result(a="proved"), "vcgen": result(a="failed")}).verdict == "proved"


def test_viper_engines_that_differ_are_flagged_by_member():
    comparison = judge("f", {"symex": result(a="failed"), "vcgen": result(a="proved")})
    [conflict] = comparison.conflicts
    assert conflict.name == "sort" and "symex says failed at line 2" in conflict.message
    assert comparison.verdict == "unknown" and not comparison.internal_error


def test_viper_engines_that_fail_apart_are_flagged():
    assert not judge("f", {"symex": result(a="failed"), "vcgen": result(a="failed")}).conflicts
    assert judge("f", {"symex": result(a="failed"), "vcgen": result(line=5, a="failed")}).conflicts


def test_cells_stay_text():
    assert (
        tables.as_csv([["=1+1", " @x", "-x", "a;=b", "\t=c", 3]])
        == '"\'=1+1","\' @x","\'-x","a;=b","?=c",3\n'
    )
    table = Table("t", ["h"], [["a || <b>*p*\x1b _q_ r_s"]])
    assert r"| a \|\| \<b\>\*p\*? \_q\_ r_s |" in tables.as_markdown(table)
    assert "\x1b" not in tables.as_text(table)
