import json
import re

import pytest

import heapwright
from heapwright.analysis.task import Alarm
from heapwright.budget import Budget, OutOfSteps
from heapwright.cli.main import main
from heapwright.options import Options
from heapwright.result import GaveUp

FUNCTIONS = {
    "lists.c": "turn sort drop_others clear extend",
    "doubly.c": "turn clear_backwards link_back remove_zero",
    "trees.c": "rotate_through destroy insert_and_climb",
    "shapes.c": "there_and_back count clear walk",
}


def unproved(result):
    return [part.name for part in result.functions if part.verdict != "proved"]


def changed(path, folder, old, new):
    text = path.read_text()
    assert old in text
    (folder / path.name).write_text(text.replace(old, new))
    return folder / path.name


@pytest.mark.parametrize(
    ("name", "function"), [(n, f) for n, names in FUNCTIONS.items() for f in names.split()]
)
def test_every_clause_is_proved(name, function, programs, prove):
    result = prove(programs / name, function)
    assert result.verdict == "proved" and not unproved(result)


@pytest.mark.parametrize(
    ("name", "function", "old", "new", "clause"),
    [
        ("lists.c", "sort", "after->key < item->key", "after->key > item->key", "sorted"),
        (
            "lists.c",
            "sort",
            "item->next = after;",
            "item->next = after; if (after) after->key = 0;",
            "sorted",
        ),
        ("lists.c", "turn", "to = from;", "to = from; to->key = 0;", "keys"),
        ("lists.c", "drop_others", "item->key > 0", "item->key >= 0", "positive"),
        ("doubly.c", "link_back", "before = item;", "", "shape"),
        (
            "doubly.c",
            "clear_backwards",
            "item != NULL; item = item->prev",
            "item != first; item = item->prev",
            "cleared",
        ),
        ("trees.c", "rotate_through", "item->seen = 1;", "item->seen = ahead == NULL;", "restored"),
        ("trees.c", "insert_and_climb", "leaf->up = item;", "leaf->up = top;", "shape"),
    ],
)
def test_just_the_false_clause_is_left(name, function, old, new, clause, programs, prove, tmp_path):
    result = prove(changed(programs / name, tmp_path, old, new), function)
    assert unproved(result) == [f"ensures {clause}"]


def test_a_ring_holds_a_segment_but_is_no_list(prove, tmp_path):
    path = tmp_path / "ring.c"
    path.write_text(
        "struct n { struct n *next; };\n"
        "//@ requires \\cycle(x, next); ensures \\cycle(x, next);\n"
        "//@ ensures \\lseg(x->next, x, next); ensures \\list(x, next);\n"
        "void f(struct n *x) {}\n"
    )
    assert unproved(prove(path)) == ["ensures \\list(x, next)"]


def test_a_parameter_among_the_cells_is_not_taken_for_a_contradiction(prove, tmp_path):
    path = tmp_path / "member.c"
    path.write_text(
        "struct n { struct n *next; };\n"
        "//@ requires \\list(x, next) && y \\in \\nodes(x); ensures \\list(x, next); ensures x == y;\n"
        "void f(struct n *x, struct n *y) {}\n"
    )
    assert unproved(prove(path)) == ["ensures x == y"]


def test_names_of_fields_and_the_order_of_statements_do_not_matter(programs, prove, tmp_path):
    plain = prove(programs / "lists.c", "sort")
    text = (programs / "lists.c").read_text().replace("next", "zz").replace("key", "next")
    text = text.replace("struct node *zz; int next;", "int next; struct node *zz;")
    lines = ["        struct node *before = NULL;\n", "        struct node *after = to;\n"]
    (tmp_path / "other.c").write_text(text.replace("".join(lines), "".join(reversed(lines))))
    other = prove(tmp_path / "other.c", "sort")
    assert not unproved(other) and other.stats == plain.stats


def test_a_user_shape_proves_what_a_built_in_one_cannot(examples, prove, tmp_path):
    assert not unproved(prove(examples / "hrg/pairs.c"))
    weaker = changed(
        examples / "hrg/pairs.c", tmp_path, "requires pairs(table)", "requires \\list(table, next)"
    )
    with pytest.raises(Alarm, match="invalid-deref"):
        prove(weaker)


def test_a_start_configuration_that_never_terminates_is_reported(examples, prove):
    [note] = prove(examples / "hrg/stuck.c").notes
    assert note.startswith("no run ends from") and "key > next->key" in note


def test_a_graph_has_no_grammar(examples, prove, tmp_path):
    with pytest.raises(GaveUp, match="no hyperedge replacement grammar"):
        prove(
            changed(
                examples / "hrg/pairs.c", tmp_path, "requires pairs(table)", "requires \\graph(table, next)"
            )
        )


def test_it_resumes_after_its_steps_are_spent(examples, prover_of, prove):
    prover, steps = prover_of(examples / "temporal/holds.c", "reverse"), 20
    while steps < 10**6:
        try:
            result = prover.run(Budget(600, steps))
            break
        except OutOfSteps:
            steps += steps // 4
    assert steps > 100 and result == prove(examples / "temporal/holds.c", "reverse")


def test_invariants_as_text_and_pictures(programs):
    options = Options(engine="hrg", function="sort", show_invariants=True, pictures=True)
    outer, inner = heapwright.check(str(programs / "lists.c"), options).invariants
    assert outer.position.line < inner.position.line
    assert any("[key <= next->key]" in case for case in outer.cases)
    assert any(node.kind == "summary" for picture in outer.pictures for node in picture.nodes)
    for picture in outer.pictures + inner.pictures:
        assert {end for edge in picture.edges for end in edge[:2]} <= {node.id for node in picture.nodes}


def test_explore_exports_the_state_space(examples, tmp_path, capsys):
    assert main(["explore", str(examples / "hrg/two_rules.c"), "--output", str(tmp_path / "space.json")]) == 0
    count = int(re.search(r"(\d+) states", capsys.readouterr().out)[1])
    space = json.loads((tmp_path / "space.json").read_text())
    names = {state["id"] for state in space["states"]}
    assert len(names - {"start", "end"}) == count > 0
    assert {edge[end] for edge in space["transitions"] for end in ("source", "target")} == names
