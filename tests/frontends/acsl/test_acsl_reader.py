import random
import re
from pathlib import Path

import pytest

from heapwright import Options, check
from heapwright.forms import logic
from heapwright.forms.commands import Annotation
from heapwright.frontends.acsl.reader import read as read_annotations
from heapwright.frontends.c.reader import read
from heapwright.result import GaveUp, Rejected

PROGRAMS = Path(__file__).parents[2] / "engines" / "vcgen" / "c" / "programs"
NODE = "struct node { struct node *next, *children[2]; int key; };\n"


def program_of(tmp_path, text):
    (tmp_path / "input.c").write_text(text, encoding="utf-8")
    return read(str(tmp_path / "input.c"), Options())


@pytest.mark.parametrize(
    "formula",
    [
        "1 + 2 * 3 == 7 && 7 - 2 - 1 == 4 && -7 / 2 == -3 && 1 << 2 + 1 == 8",
        "1 < 2 <= 2 == 2 && !(1 < 3 < 2)",
        "\\false ==> \\false ==> \\false",
        "(\\true ^^ \\false) && (1 > 2 <==> 2 > 3)",
        "(\\true ? 1 : \\false ? 2 : 3) == 1",
        "0x10 == 16 && 010 == 8 && 'a' == 97 && 5ull == 5 && sizeof(short) == 2",
        "(unsigned char)300 == 44 && (signed char)200 == -56",
        "\\let x = 2; \\let x = x + 1; x == 3",
        "3 \\in (1 .. 4) && !(5 \\in {1, 2}) && \\subset(1, \\union(0, 1))",
        "∀ ℤ x; x ≥ 1 ⇒ x ≢ 0",
        "TWICE(LIMIT) == 20 && GLUE(LI, MIT) == 10 && FIRST(1, 2, 3) == 1 && IS(1 < 2)",
        "\\product(1, 3, \\lambda integer i; i) == 6",
        "named: (inner: \\max(1, 2) == \\min(2, 3))",
    ],
)
def test_terms_mean_what_acsl_says(tmp_path, formula):
    macros = [
        "LIMIT 10",
        "TWICE(x) (2 * (x))",
        "GLUE(a, b) a##b",
        "FIRST(a, ...) a",
        "IS(p) (\\true ==> (p))",
    ]
    text = "".join(f"#define {macro}\n" for macro in macros) + f"/*@ lemma claim:\n  @ {formula}; */\n"
    (tmp_path / "input.c").write_text(text, encoding="utf-8")
    assert check(tmp_path / "input.c").verdict == "proved"


@pytest.mark.parametrize(
    ("clause", "column", "message"),
    [
        ("requires y > 0;", 14, "`y` is not declared here"),
        ("requires \\result > 0;", 14, "`\\result` is only for"),
        ("requires p->size > 0;", 15, "`struct node` has no field `size`"),
        ("requires \\list(p, key);", 14, "has no pointer field `key`"),
        ("requires x > 0 ensures x > 0;", 20, "expected `;`, found `ensures`"),
        ("requires \\at(x, Post) > 0;", 14, "the label `Post` is not visible"),
        ("requires 0 != x < 3;", 16, "`!=` cannot be part of a chain"),
        ("requires *x == 0;", 14, "expected a pointer"),
        ("ensures \\always(x > 0);", 13, "only for `temporal` clauses"),
    ],
)
def test_a_bad_clause_is_located(tmp_path, clause, column, message):
    program = program_of(tmp_path, f"{NODE}/*@ {clause} */\nint f(struct node *p, int x) {{ return x; }}")
    with pytest.raises(Rejected) as caught:
        read_annotations(program)
    [finding] = caught.value.findings
    assert (finding.position.line, finding.position.column) == (2, column)
    assert message in finding.message


@pytest.mark.parametrize("clause", ["ensures x > 0.5;", "ensures \\initialized(&x);", "returns x > 0;"])
def test_acsl_that_is_not_modelled_is_never_skipped(tmp_path, clause):
    (tmp_path / "input.c").write_text(f"/*@ {clause} */ int f(int *p, int x) {{ return *&x; }}")
    assert check(tmp_path / "input.c").verdict in ("unknown", "rejected")


def test_shapes_and_time(tmp_path):
    program = program_of(
        tmp_path,
        NODE
        + r"""
        //@ shape path(struct node *x, struct node *y) = x == y || \cell(x) && path(x->next, y);
        /*@ requires \tree(root, children[0], children[1]);
            temporal visits: \forall struct node *a; a \in \nodes(root) ==> \eventually(at == a); */
        void walk(struct node *root) { struct node *at = root; }
        //@ requires path(x, \null);
        void follow(struct node *x) {}
        //@ requires \valid(x);
        void plain(struct node *x) {}""",
    )
    specification = read_annotations(program)
    assert [name for name, f in program.functions.items() if specification.uses_shapes(f)] == [
        "walk",
        "follow",
    ]
    tree = specification.contracts["walk"].default.requires[0].term
    assert isinstance(tree, logic.Shape)
    assert [field.name for field in tree.fields] == ["children[0]", "children[1]"]
    assert specification.contracts["walk"].temporal[0].name == "visits"


@pytest.mark.parametrize("name", ["lemmas.c", "calls.c", "memory.c"])
def test_mutated_annotations_are_read_or_refused(name):
    program, chance = read(str(PROGRAMS / name), Options()), random.Random(name)
    groups = [
        group
        for group in (program.annotations, *(f.annotations for f in program.functions.values()))
        if group
    ]
    words = re.findall(r"\\?\w+|==>|\.\.|\S", " ".join(note.text for group in groups for note in group))
    refused = 0
    for _ in range(120):
        group = chance.choice(groups)
        original = group[0]
        pieces = re.findall(r"\\?\w+|==>|[<>=!]=|&&|\|\||->|\.\.|\S", original.text)
        at = chance.randrange(len(pieces))
        pieces[at : at + chance.randrange(3)] = chance.choices(words, k=chance.randrange(3))
        group[0] = Annotation(" ".join(pieces), original.position, original.scope)
        try:
            read_annotations(program)
        except (Rejected, GaveUp):
            refused += 1
        group[0] = original
    assert 40 < refused < 120
