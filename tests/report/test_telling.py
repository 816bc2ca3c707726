"""What traces and formulas say, on the page and in the terminal alike."""

from pathlib import Path

from heapwright import Options, check

PROGRAMS = Path(__file__).parent / "programs"
SHOWN = Options(show_invariants=True, pictures=True, timeout=300)


def test_a_trace_has_just_the_assignments_of_the_source():
    [finding] = check(PROGRAMS / "assignments.c", SHOWN).findings
    assert [step.text for step in finding.trace] == [
        "a = node#1",
        "b = node#2",
        "*b = {next: NULL, key: 0, at.x: 1, at.y: 2}",
        "a->next = node#2",
        "a->next->key = 1",
        "a->next->key = 3",
        "node#2->key = 0",
        "w.low = 1",
        "diagonal(4)",
        "b->at = {x: 4, y: 4}",
        "pair = &{7, 8}",
        "sum({x: 4, y: 4})",
        "p = {x: 4, y: 4}",
        "pair[1] = 8",
        "pair = &{7, 8}+4",
        "*pair++ = 5",
        "f.wide is set",
        "f.weight = 1.5",
    ]


def test_a_java_client_has_the_user_s_lines_and_names():
    file = PROGRAMS / "Counter.java"
    finding = check(file, SHOWN).findings[0]
    assert {step.position.file for step in finding.trace} == {str(file)}
    added = next(step for step in finding.trace if step.text.startswith("v1.add("))
    assert [node.label for node in added.picture.nodes] == ["v1", "Counter#1", "Element#2", "Node#3"]
    assert added.picture.nodes[-1].lines == ("next: null",)


def test_the_formula_of_a_balanced_tree_has_its_heights():
    result = check(PROGRAMS / "balance.c", SHOWN)
    heights = "height(x) == height(x->link[0]) + {} && height(x) == height(x->link[1]) + {}"
    for lean, drops in {-1: (1, 2), 0: (1, 1), 1: (2, 1)}.items():
        rules = [line for line in result.notes if f"lean: {lean}}}" in line]
        assert rules and all(rule.endswith(heights.format(*drops)) for rule in rules)
    invariant = result.invariants[0]
    for case, picture in zip(invariant.cases, invariant.pictures, strict=True):
        listed = [
            line for node in picture.nodes if node.kind == "facts" for line in (node.label, *node.lines)
        ]
        assert listed == case.split(" && ")[1:]


def test_the_formula_of_counted_objects_has_their_shares_and_their_pool():
    result = check(PROGRAMS / "shares.c", SHOWN)
    assert any("shared(" in case for case in result.invariants[0].cases)
    assert "  shared(x) :=" in result.notes
    assert any(line.endswith("x->users == holders(x)") for line in result.notes)
