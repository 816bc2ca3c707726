"""The engine `forest` alone: what it proves, what it must not prove, and where its model ends."""

from pathlib import Path

import pytest

from heapwright import Options, check
from heapwright.analysis.task import Alarm, Task
from heapwright.budget import Budget, OutOfSteps
from heapwright.engines.forest.prover import Prover
from heapwright.frontends.c.reader import read

PROGRAMS = Path(__file__).parent / "programs"
EXAMPLES = Path(__file__).parents[3] / "examples" / "forest"
ALONE = Options(engine="forest", timeout=600, malloc_never_fails=True)
FAULTS = {
    "alternating": "assertion",
    "ancestors": "assertion",
    "chain_first_leaves": "assertion",
    "dead_head": "leak",
    "express_first": "assertion",
    "hash_table": "leak",
    "held_by_last": "leak",
    "nested_rings": "leak",
    "parent_first": "leak|invalid-deref",
    "recursive_tree": "leak",
    "sorted_insertion": "assertion",
    "tree_of_lists": "assertion",
}


def prover(path, **options):
    program = read(str(path), ALONE._replace(**options))
    return Prover(Task(program, program.functions["main"], ALONE))


@pytest.fixture
def source(tmp_path):
    def source(text):
        (tmp_path / "heap.c").write_text(f'#include "{PROGRAMS / "prelude.h"}"\n{text}')
        return tmp_path / "heap.c"

    return source


@pytest.mark.parametrize("name", FAULTS)
def test_ok(name):
    result = check(PROGRAMS / f"{name}.c", ALONE)
    assert (result.verdict, result.stats.engine) == ("proved", "forest")


@pytest.mark.parametrize("name", FAULTS)
def test_bad(name):
    with pytest.raises(Alarm) as raised:
        prover(PROGRAMS / f"{name}.c", flags=("-DFAULT",)).run(Budget(600))
    assert raised.value.id in FAULTS[name].split("|")


@pytest.mark.parametrize("name", ["linked_leaves.c", "skip_list.c", "contracts.c"])
def test_examples(name):
    assert (
        check(EXAMPLES / name, Options(engine="forest", timeout=600, flags=("-DLEVELS=2",))).verdict
        == "proved"
    )


def test_an_alarm_leads_to_a_real_run():
    result = check(PROGRAMS / "alternating.c", ALONE._replace(flags=("-DFAULT",)))
    assert [finding.id for finding in result.findings] == ["assertion"]


def test_resumes_after_its_budget():
    engine, steps = prover(PROGRAMS / "ancestors.c"), 50
    while True:
        try:
            result = engine.run(Budget(600, steps))
            break
        except OutOfSteps:
            steps *= 2
    assert result.verdict == "proved" and steps > 1000


def test_shows_its_automata():
    result = check(PROGRAMS / "dead_head.c", ALONE._replace(show_invariants=True, pictures=True))
    first = result.invariants[0]
    assert first.cases == (
        "head = 0, emp",
        "head = c0, n = c0, q0(c0) where q0(p0) := {else 0} | {next: h0, else 0} q0(h0)",
    )
    assert any(node.kind == "summary" for picture in first.pictures for node in picture.nodes)


def test_cleanup_sees_cells_below_a_global(source, tmp_path):
    path = source("""struct node { struct node *next; };
        static struct { int count; struct node *top; } stack;
        int main(void) {
            struct node *n;
            do { NEW(n)->next = stack.top; stack.top = n; n = NULL; } while (MAYBE);
            while (MAYBE) continue;
        }""")
    assert prover(path).run(Budget(600)).verdict == "proved"
    (tmp_path / "cleanup.prp").write_text("CHECK( init(main()), LTL(G valid-memcleanup) )\n")
    with pytest.raises(Alarm):
        prover(path, property=str(tmp_path / "cleanup.prp")).run(Budget(600))


def test_a_freed_address_may_come_back(source):
    text = """int main(void) {
            int *old, *other;
            NEW(other);
            free(NEW(old));
            while (MAYBE) { %s }
            assert(old != other);
            free(other);
        }"""
    assert prover(source(text % "")).run(Budget(600)).verdict == "proved"
    with pytest.raises(Alarm):
        prover(source(text % "free(other); NEW(other);")).run(Budget(600))


def test_gives_up_on_arbitrary_sharing(source):
    path = source("""struct node { struct node *next, *friend; };
        static struct node *all;
        int main(void) {
            struct node *n, *other;
            while (MAYBE) {
                for (other = all; other && other->next && MAYBE;) other = other->next;
                NEW(n)->next = all;
                n->friend = other;
                all = n;
            }
        }""")
    result = check(path, ALONE)
    assert result.verdict == "unknown" and "cut-points" in result.reason
