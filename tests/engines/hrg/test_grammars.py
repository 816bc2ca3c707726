import pytest

import heapwright
from heapwright.budget import Budget
from heapwright.contracts.definitions import Grammar
from heapwright.engines.hrg.abstraction import Abstractor
from heapwright.engines.hrg.confluence import Completion
from heapwright.engines.hrg.labelling import Labeller
from heapwright.engines.hrg.rewriting import hyperedge_at
from heapwright.engines.hrg.specialisation import Specialiser
from heapwright.forms.commands import HEAP
from heapwright.forms.separation import Cell, Definition, Instance, SymbolicHeap
from heapwright.forms.types import POINTER, STRUCT, Field, Type
from heapwright.numeric.ranges import Regions
from heapwright.options import Options
from heapwright.result import GaveUp
from heapwright.semantics.memory import Block, Pointer, State, cell_key

NODE = Type(STRUCT, "struct node", 24)
NODE.fields = [
    Field(name, 8 * n, Type(POINTER, "struct node *", 8, target=NODE)) for n, name in enumerate("abc")
]
HEADER = "#include <stddef.h>\nstruct n { struct n *next; };\n"
WALK = "void walk(struct n *x) { for (struct n *p = x; p != NULL; p = p->next) {} }\n"


def step(field, target, *instances):
    return SymbolicHeap(
        (Cell("x", NODE.name, ((field, target),)),), instances, existentials=("n",) * len(instances)
    )


def grammar_of(*cases):
    return Specialiser({"L": Definition("L", ("x", "y"), cases)}, {NODE.name: NODE}, Budget(600)).grammar


def test_the_list_grammar_of_two_rules_is_completed():
    grammar = grammar_of(step("a", "y"), step("a", "n", Instance("L", ("n", "y"))))
    completion = Completion(grammar, Budget(600))
    [pair] = completion.critical_pairs()
    assert [grammar.rule_text(rule) for rule in pair[:2]] == [
        "L(#1, #2) -> #1{a: #2}",
        "L(#1, #2) -> #1{a: v1} L(v1, #2)",
    ]
    completion.complete()
    added = grammar.backward[-1]
    assert grammar.rule_text(added) == "L(#1, #2) -> L(#1, v1) L(v1, #2)"
    assert added not in added.head.rules
    assert not list(completion.critical_pairs())


def test_users_see_the_completion(examples):
    result = heapwright.check(str(examples / "hrg/two_rules.c"), Options(engine="hrg", show_proof=True))
    assert result.verdict == "proved"
    assert (
        "critical pair; the grammar was completed with `L(#1, #2) -> L(#1, v1) L(v1, #2)`" in result.notes[0]
    )
    assert "L(#1, #2) -> L(#1, v1) L(v1, #2)  (abstraction only)" in result.notes


def test_no_rule_is_added_that_would_enlarge_the_language():
    """Any number of `a`, and then an `a` or a `b`. Concatenation would derive `b` before `a`."""
    grammar = grammar_of(step("a", "y"), step("b", "y"), step("a", "n", Instance("L", ("n", "y"))))
    before = list(grammar.backward)
    Completion(grammar, Budget(600)).complete()
    assert grammar.backward == before
    [note] = grammar.notes
    assert "not backward confluent" in note and "`L(#1, #2) -> #1{a: #2}`" in note


@pytest.mark.parametrize(("kind", "links"), [("list", 1), ("tree", 2), ("ptree", 3)])
def test_built_in_grammars_have_no_critical_pair(kind, links):
    shapes = Grammar()
    shapes.built_in(kind, NODE, NODE.fields[:links])
    grammar = Specialiser(shapes.definitions, shapes.types, Budget(600)).grammar
    assert grammar.backward and not list(Completion(grammar, Budget(600)).critical_pairs())


def test_rules_are_applied_in_parallel():
    grammar = grammar_of(step("a", "y"), step("a", "n", Instance("L", ("n", "y"))))
    Completion(grammar, Budget(600)).complete()
    state = State()
    for number in range(64):
        state.add(Block(24, HEAP))
        state.blocks[number].put(cell_key(0, 8, False), Pointer(number + 1, 0) if number < 63 else 0)
    abstractor = Abstractor(grammar.backward, Labeller(Regions([0], 0), set()))
    assert abstractor.abstract(state, list(state.blocks), [0], set(), Budget(600)) == 1 + 6
    [block] = state.blocks.values()
    assert hyperedge_at(block).label.name == "L"


def written(tmp_path, annotation):
    path = tmp_path / "shape.c"
    path.write_text(f"{HEADER}/*@ {annotation} */\n//@ requires s(x); ensures s(x);\n{WALK}")
    return path


def test_a_lemma_becomes_a_rule_only_if_it_is_proved(prove, tmp_path):
    shapes = (
        "shape s(struct n *x) = x == \\null || \\cell(x) && \\cell(x->next) && s(x->next->next);"
        "lemma wider: \\forall struct n *x; s(x) ==> \\list(x, next);"
        "lemma narrower: \\forall struct n *x; \\list(x, next) ==> s(x);"
    )
    rules = prove(written(tmp_path, shapes), show_proof=True).notes
    assert "list[n.next](#1) -> s(#1)  (abstraction only)" in rules
    assert not any(rule.startswith("s(#1) -> list") for rule in rules)


@pytest.mark.parametrize(
    ("definition", "reason"),
    [
        ("x == \\null || \\cell(x) && (\\exists struct n *y; s(y))", "is no grammar"),
        (
            "x == \\null || \\cell(x) && x->next == \\null || s(x) && (\\exists struct n *y; \\cell(y))",
            "left-recursive",
        ),
    ],
)
def test_definitions_that_are_no_grammar(definition, reason, prove, tmp_path):
    with pytest.raises(GaveUp, match=reason):
        prove(written(tmp_path, f"shape s(struct n *x) = {definition};"))
