"""What rules, values, settings and atoms mean, and what is rejected."""

import runpy
import sys
from pathlib import Path

import pytest

import heapwright
from heapwright import Options
from heapwright.budget import Budget
from heapwright.engines.graph import pictures
from heapwright.engines.graph.exploring import StateSpace
from heapwright.engines.graph.export import gxl
from heapwright.engines.graph.systems import System
from heapwright.forms.grammars import drawn
from heapwright.frontends.gps import reader

ONCE = "go del:go; "
GUESTS = "go go; a A let:w=1; b A let:w=2; c B; a -e-> c"
TYPES = (
    "a type:A flag:f int:i; b type:B; c type:C; d type:D; b -sub:-> a; c -sub:-> a; d -sub:-> b; a -abs:k-> a"
)
FAMILY = "a type:A flag:f; b type:B; c type:C; d type:D"
TWO = {"a": "n del:a", "b": "n del:b"}
LONELY = ("n b not:a", {"actionRole": "forbidden"})


def space_of(folder):
    system = System(reader.read(str(folder), ""), Budget(60))
    system.check()
    space = StateSpace(system, True)
    space.explore()
    return space


def successors(folder):
    """For each graph after the first step, the sorted labels of its nodes."""
    space = space_of(folder)
    graphs = [space.states[each.target].graph for each in space.outgoing[0]]
    nodes = [pictures.graph_picture(graph, space.system.symbols).nodes for graph in graphs]
    return sorted(sorted(line for node in each for line in node.lines) for each in nodes)


@pytest.mark.parametrize(
    ("made", "rule"),
    [
        ([2], "q forall:; n A; n -@-> q; t new: T; t -@-> q"),
        ([4], "q forall:; n A; m A; n -@-> q; m -@-> q; t new: T; t -@-> q; n -e-> t"),
        ([2], "q forall:; x exists:; x -in-> q; n A; n -@-> q; t new: T; t -@-> x"),
        ([4], "q forall:; p forall:; p -in-> q; n A; n -@-> q; m A; m -@-> p; t new: T; t -@-> p"),
        ([1], "q forall:; p forallx:; p -in-> q; n A new:T; n -@-> q; m B; m -@-> p; n -e-> m"),
        ([0], "q existsx:; p forallx:; p -in-> q; n A new:T; n -@-> q; m Z; m -@-> p"),
        ([], "q existsx:; p exists:; p -in-> q; n A new:T; n -@-> q; m Z; m -@-> p"),
        ([2], "q forall: test:count==2; n A new:T; n -@-> q"),
        ([], "q forall: test:count==3; n A new:T; n -@-> q"),
        ([1], "q forall=k:; n A; n -@-> q; c B new:T test:k.count==2"),
        ([1], "q forall:; n A id:x; n -@-> q; c B new:T test:sum(int:x.w+1)==5"),
        ([1], "n A new:T not:test:w==1"),
        ([], "n B new:T not:test:w==1"),
        ([], 'n A new:T let:w="other"'),
    ],
)
def test_how_many_are_marked(grammar, made, rule):
    assert [labels.count("T") for labels in successors(grammar(GUESTS, r=ONCE + rule))] == made


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("1.0==1.00000001", "true"),
        ("1.0<1.000001", "true"),
        ("!1==2", "true"),
        ("(int)2.5+1", "3"),
        ("2.+.5+1.5e+1", "17.5"),
        ("toInt(10000000000000.5)", "2147483647"),
        ('toInt("99999999999")', "0"),
        ('isInt("+1")', "true"),
        ('toReal("1e3d")', "1000.0"),
        ('isReal("nan")|isBool("True")|toBool("x")', "false"),
        ("toString(10000000.0)", '"1.0E7"'),
        ('substring("abc",2,9)', '""'),
    ],
)
def test_operations(grammar, expression, value):
    assert successors(grammar("go go", r=f"{ONCE}n new: let:x={expression}")) == [[f"x = {value}"]]


@pytest.mark.parametrize(
    ("settings", "node", "value"),
    [
        ("algebraFamily=point", "bool:", "false"),
        ("algebraFamily=point", "int: par:0", "0"),
        ("valueOracle=default", "string: ask:0", '""'),
        ("valueOracle=random:1000", "int: ask:0", "-1244746321"),
        ("valueOracle=random:42", "real: ask:0", "0.7275636800328681"),
        ("", "real:1", "1.0"),
        ("", "real:2.", "2.0"),
    ],
)
def test_values_that_no_edge_gives(grammar, settings, node, value):
    folder = grammar("go go", settings=settings, r=f"{ONCE}v {node}; go -new:x-> v")
    assert successors(folder) == [[f"x = {value}"]]


@pytest.mark.parametrize(
    ("verdict", "values", "formula"),
    [
        ("proved", "4\n\n-2\n", "r(4) & AX r(-2) & AX AX (has(4) & has(-2))"),
        ("refuted", "4\n-2\n", "EF has(0)"),
        ("unknown", "4\n", "EF has(4)"),
        ("rejected", "4\ntrue\n", "EF has(4)"),
    ],
)
def test_an_oracle_reads_a_value_for_each_application(grammar, verdict, values, formula):
    rules = {"r": "v int: ask:0; n -new:x-> v", "has": "v int: par:0; n -x-> v"}
    folder = grammar("n", "r; r;", "valueOracle=reader:values.txt", **rules)
    (folder / "values.txt").write_text(values)
    result = heapwright.check(folder, Options(ctl=formula))
    assert result.verdict == verdict
    assert verdict not in ("proved", "refuted") or "2 values" in result.assumptions[0]


@pytest.mark.parametrize(("verdict", "formula"), [("proved", "r(2.) & r(2.0)"), ("refuted", "r(.2)")])
def test_a_real_may_end_with_its_point(grammar, verdict, formula):
    folder = grammar("n", "r(2.);", r="v real: parin:0; n -new:x-> v")
    assert heapwright.check(folder, Options(ctl=formula)).verdict == verdict


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("int:sum(x.w)", "3"),
        ("int:prod(x.w+1)", "6"),
        ("int:bigmin(x.w)", "1"),
        ("int:bigmax(x.w)", "2"),
        ("bigand(x.w>1)", "false"),
        ("bigor(x.w>1)", "true"),
        ("sum((real)int:x.w)/2.", "1.5"),
    ],
)
def test_aggregates(grammar, expression, value):
    rule = f"{ONCE}q forall:; n A id:x; n -@-> q; m new: let:all={expression}"
    [labels] = successors(grammar(GUESTS, r=rule))
    assert f"all = {value}" in labels


def test_an_infinite_real_is_unknown(grammar):
    result = heapwright.check(grammar("n let:x=1.0", r="n let:x=x/0.0"))
    assert result.verdict == "unknown" and "infinite" in result.reason


@pytest.mark.parametrize(
    ("left", "rule"),
    [
        (["ABC", "ACD"], "n del: type:?[B]"),
        (["ABD", "BCD"], "n del: type:A type:?[^B]"),
        (["ABBCD"], "n type:#B type:?t; m new: type:?t type:A"),
    ],
)
def test_a_type_wildcard_covers_subtypes(grammar, left, rule):
    found = successors(grammar(FAMILY, "r;", types=TYPES, r=rule))
    assert ["".join(label for label in labels if label != "f") for labels in found] == left


@pytest.mark.parametrize(
    ("actions", "parts"),
    [
        (["a"], {"control": "a;", "settings": "enableControl=false"}),
        (["b"], {"settings": "actionPolicy=a:off"}),
        (["b"], {"control": "try a; else b;", "settings": "actionPolicy=p:remove", "p": LONELY}),
        (["a", "p"], {"control": "a;", "p": "n b"}),
        (["a"], {"control": "a;", "p": "n b par:"}),
    ],
)
def test_what_may_fire_first(grammar, actions, parts):
    assert sorted(each.action for each in space_of(grammar("n a b", **TWO, **parts)).outgoing[0]) == actions


@pytest.mark.parametrize(
    ("broken", "start", "parts"),
    [
        ("deadlocks", "n a b", {"control": "a; a;", "settings": "deadlockPolicy=error", **TWO}),
        ("", "n a b", {"control": "a; b;", "settings": "deadlockPolicy=error", **TWO}),
        ("cycles", "x type:A; y type:A; x -e-> y; y -f-> x", {"types": "a type:A part:e part:f"}),
        ("", "x type:A; y type:A; z type:A; x -e-> z; y -e-> z", {"types": "a type:A part:e"}),
        ("multiplicity", "x type:A let:i=1 let:i=2", {"types": "a type:A; v int:; a -out=1:i-> v"}),
    ],
)
def test_what_a_state_may_break(grammar, broken, start, parts):
    result = heapwright.check(grammar(start, **parts))
    assert result.verdict == ("refuted" if broken else "proved")
    assert all(broken in finding.message for finding in result.findings)


@pytest.mark.parametrize(
    ("verdict", "formula"),
    [
        ("proved", "EF put(_, 7) & EF put(left, _)"),
        ("proved", "AG !put(_, 8) & AG !put(_)"),
        ("proved", "AG (put(left, _) -> EX AG !put(left, _))"),
        ("refuted", "AG (put(left, _) -> AX !put(right, _))"),
        ("rejected", "EF put(n9, _)"),
    ],
)
def test_atoms_with_arguments(grammar, verdict, formula):
    rules = {
        "get": ("v int:7 parout:0", {"actionRole": "transformer"}),
        "put": "n del:a par:0; v int: parin:1",
    }
    folder = grammar("x a; y a", "int k := get; alap put(_, k);", **rules)
    start = folder / "start.gst"
    start.write_text(start.read_text().replace('"n0"', '"left"').replace('"n1"', '"right"'))
    assert heapwright.check(folder, Options(ctl=formula)).verdict == verdict


@pytest.mark.parametrize(
    ("cause", "parts"),
    [
        ("`parallelEdges` is not supported", {"settings": "parallelEdges=true"}),
        ("value of `matchInjective`", {"settings": "matchInjective=yes"}),
        ("value of `storeOutParameters`", {"settings": "storeOutParameters=true"}),
        ("which is no rule", {"settings": "actionPolicy=absent:off"}),
        ("cannot have the policy", {"settings": "actionPolicy=r:remove", "r": "n del:a"}),
        ("removes the start", {"settings": "actionPolicy=r:remove", "r": ("n", {"actionRole": "forbidden"})}),
        ("reals are not supported", {"settings": "algebraFamily=big", "r": "n let:x=0.5"}),
        ("`matchFilter` is not supported", {"r": ("n", {"matchFilter": "a.b"})}),
        ("has a priority", {"control": "r;", "r": ("n del:a", {"priority": "1"})}),
        ("does not fit", {"control": 'r("a");', "r": "v int: parin:0"}),
        ("does not fit", {"control": "function f() { node x := r; }", "r": "n del:a"}),
        ("default, random or reader", {"settings": "valueOracle=dialog", "r": "v int: ask:0"}),
        ("value of `valueOracle`", {"settings": "valueOracle=random:x"}),
        ("in the grammar's folder", {"settings": "valueOracle=reader:../values.txt"}),
        ("neither tested", {"settings": "valueOracle=random", "r": "v int: ask:0; n -x-> v"}),
        ("neither tested", {"settings": "valueOracle=random", "r": "v int: ask:0; n -not:x-> v"}),
        ("neither tested", {"settings": "valueOracle=random", "r": "v int: id:v ask:0; n let:x=v+1"}),
        ("a whole number", {"control": "recipe c() priority 2. { r; }", "r": "n del:a"}),
        ("neither matched, computed nor given", {"r": "v int:; n -new:x-> v"}),
        ("does not belong in a rule", {"r": "n -abs:e-> m"}),
        ("belongs on a node", {"r": "n -new:flag:f-> m"}),
        ("contradict", {"r": "n del:let:x=1"}),
        ("cannot be `del:`", {"r": "v int: del:; n -x-> v"}),
        ("two embargo nodes", {"r": "n -or:-> m"}),
        ("already something named", {"r": "n id:x; q forall=x:"}),
        ("already a parameter", {"r": "n par:0; m par:0"}),
        ("only a universal one", {"r": "q exists:; v int:; q -count-> v"}),
        ("same quantifier", {"r": "q forall:; n not:; m -@-> q; m -e-> n"}),
        ("each match of a quantifier", {"r": "q forall:; n id:x; n -@-> q; m test:x.w>1"}),
        ("these sorts", {"r": "n let:x=1+1.0"}),
        ("not matched", {"r": "n new: let:x=y+1"}),
        ("no field `j`", {"types": TYPES, "r": "n type:A let:j=1"}),
        ("keeps its type", {"types": TYPES, "r": "n del:type:A"}),
        ("is abstract", {"types": TYPES, "r": "n type:A new:k"}),
        ("two types", {"types": TYPES, "r": "n type:B; m type:C; n -new:=-> m"}),
        ("does not belong in a type graph", {"types": TYPES + "; a del:x"}),
    ],
)
def test_what_has_no_meaning_is_rejected(grammar, cause, parts):
    result = heapwright.check(grammar(FAMILY, **parts))
    assert result.verdict == "rejected" and cause in result.findings[0].message


@pytest.mark.parametrize(("stored", "status"), [("n b", 0), ("n c", 1)])
def test_the_comparison_with_stored_results(grammar, monkeypatch, capsys, stored, status):
    folder = grammar("n", r="n del:a new:b")
    for name, text in {"r-0": "n a", "r-0-0": stored}.items():
        (folder / f"{name}.gst").write_text(gxl(drawn(text), name, "graph"))
    monkeypatch.setattr(sys, "argv", ["groove_rules.py", str(folder.parent)])
    assert runpy.run_path(str(Path(__file__).parents[3] / "bench/groove_rules.py"))["main"]() == status
    assert f"{status} differ" in capsys.readouterr().out


def test_atomic_blocks_that_may_end_early_can_follow_each_other(grammar):
    space = space_of(grammar("n a b", "alap { <t; a*;> }", t=("n", {"actionRole": "transformer"}), **TWO))
    assert {each.action for outgoing in space.outgoing for each in outgoing} == {"t", "a"}


@pytest.mark.parametrize(
    ("cause", "content"),
    [("<rel>", "<rel/>"), ("one label", '<node id="a"/><edge from="a" to="a"/>')],
)
def test_unknown_parts_of_a_file_are_rejected(grammar, cause, content):
    folder = grammar("n")
    (folder / "start.gst").write_text(f"<gxl><graph>{content}</graph></gxl>")
    assert cause in heapwright.check(folder).findings[0].message


@pytest.mark.parametrize(("verdict", "atom"), [("refuted", "'7 taken'"), ("rejected", "tkae")])
def test_a_label_does_not_excuse_a_misspelt_atom(grammar, verdict, atom):
    folder = grammar("n", take=("v int:7 parout:0", {"transitionLabel": "%s taken"}))
    assert heapwright.check(folder, heapwright.Options(ctl=f"AG !{atom}")).verdict == verdict
