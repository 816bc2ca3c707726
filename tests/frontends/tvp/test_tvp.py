import random
import shutil
from pathlib import Path

import pytest

import heapwright
from heapwright.budget import Budget
from heapwright.options import Options
from heapwright.pipelines import tvp
from heapwright.result import GaveUp, Rejected

EXAMPLES = Path(__file__).parents[3] / "examples" / "tvp"
REVERSE = str(EXAMPLES / "reverse.tvp")
ONE_SUMMARY = "%n = {u} %p = { sm = {u: 1/2} red = {u: 1/2} }"


@pytest.fixture
def run(tmp_path):
    def run(actions, edges, declarations="%p red(v)", structures=ONE_SUMMARY, properties="", **options):
        (tmp_path / "a.tvp").write_text(f"{declarations}\n%%\n{actions}\n%%\n{edges}\n")
        (tmp_path / "a.tvs").write_text(structures)
        (tmp_path / "a.properties").write_text(properties)
        return heapwright.check(str(tmp_path / "a.tvp"), Options(**options))

    return run


def labels(result):
    return [finding.location for finding in result.findings]


@pytest.mark.parametrize("join", ["rel", "part"])
def test_reversal_is_proved(join, tmp_path):
    (tmp_path / "p").write_text(f"# a comment\ntvla.joinType = {join}\n")
    assert heapwright.check(REVERSE, Options(props=str(tmp_path / "p"))).verdict == "proved"


def test_a_message_has_its_label_and_its_structure():
    result = heapwright.check(REVERSE, Options(flags=("-DCUT_TOO_EARLY",)))
    (finding,) = result.findings
    assert (result.verdict, finding.location) == ("failed", "finish")
    assert finding.message == "at finish: a cell may be lost"
    assert finding.notes[0].startswith("%n = {u0")
    assert {"variable", "cell"} <= {node.kind for node in finding.picture.nodes}


def test_shown_structures_can_be_read_back(tmp_path):
    (invariant,) = heapwright.check(REVERSE, Options(show_invariants=True)).invariants
    assert any(node.kind == "summary" for picture in invariant.pictures for node in picture.nodes)
    assert any(edge.kind == "possible" for picture in invariant.pictures for edge in picture.edges)
    (tmp_path / "final.tvs").write_text("\n".join(invariant.cases))
    assert heapwright.check(REVERSE, Options(structures=str(tmp_path / "final.tvs"))).verdict == "proved"


@pytest.mark.parametrize(
    ("properties", "verdict"), [("", "proved"), ("tvla.engine.actionOrder=pub", "failed")]
)
def test_focus_decides_a_value(run, properties, verdict):
    action = '%action a() { %f { red(v) } %message E(v) red(v) & !red(v) -> "both" }'
    assert run(action, "A a() B", properties=properties).verdict == verdict


def test_a_node_that_is_only_perhaps_retained_may_be_absent(run):
    actions = '%action drop() { %retain red(v) } %action test() { %message !E(v) v == v -> "empty" }'
    assert labels(run(actions, "A test() B  B drop() C  C test() D")) == ["C"]


def test_copies_know_their_originals(run):
    actions = """%action copy() { %new red(v) { blue(v) = E(w) instance(v, w) & red(w) } }
                 %action test() { %message !E(v) blue(v) & !red(v) -> "no copy" }"""
    result = run(actions, "A test() B  B copy() C  C test() D", "%p red(v) %p blue(v)", "%n={u} %p={red={u}}")
    assert labels(result) == ["A"]


def test_the_preconditions_variables_range_over_nodes(run):
    actions = """%action paint() { %p !red(x) { red(v) = red(v) | v == x } %message A(v) red(v) -> "all" }"""
    assert labels(run(actions, "A paint() B", structures="%n={u,w} %p={red={u}}")) == ["A"]


def test_the_independent_join_keeps_one_structure_a_label(run):
    structures = "%n={u} %p={red={u}}  %n={u} %p={}"
    action = '%action a() { %message E(v, w) red(v) & !red(w) & red(w) -> "never" }'
    result = run(action, "A a() B", structures=structures, properties="tvla.joinType=ind")
    assert (result.verdict, result.stats.states) == ("proved", 2)


def test_an_update_that_breaks_a_rule_proves_nothing(run):
    result = run("%action a() { { red(v) = 1 } }", "A a() B", "%p red(v) unique", "%n={u,w} %p={red={u}}")
    assert result.verdict == "unknown"
    assert "breaks the rule" in result.reason


def test_directives(run):
    declarations = """#define N 2
        #define COLOUR(c) %p c ## ish(v)
        #if N > 2 || !defined(N)
        #error wrong branch
        #elif N * 2 == 4
        COLOUR(red)
        #else
        ' is never read
        #endif
        #undef N
        #ifndef N /* gone */
        %p red(v)
        #endif"""
    assert run("%action a() { { redish(v) = 0 } }", "A a() B", declarations).verdict == "proved"


@pytest.mark.parametrize(
    ("declarations", "cause"),
    [
        ('#include "a.tvp"', "include each other"),
        ('#include "absent.tvp"', "cannot find"),
        ("#ifdef X", "no #endif"),
        ("%p red(v) function", "arity 2"),
        ("%p red(v) %i i(v) = red(w)", "`w` is not bound"),
        ("%p red(v) %r blue(v) ==> 0", "`blue` is not declared"),
        ("%p red(v) %r 1 ==> 0", "stands for no heap"),
        ("%p green(v)", "`red` is not declared"),
    ],
)
def test_bad_input_is_rejected_with_its_place(run, declarations, cause):
    result = run("%action a() {}", "A a() B", declarations)
    assert result.verdict == "rejected"
    assert cause in result.findings[0].message
    assert result.findings[0].position.line


def test_mutated_files_never_crash(tmp_path):
    rng, verdicts = random.Random(0), set()
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    for _ in range(250):
        path = rng.choice(sorted(tmp_path.iterdir()))
        text = path.read_text()
        start, other = rng.randrange(len(text)), rng.randrange(len(text))
        path.write_text(
            text[:start] + text[other : other + rng.randrange(6)] + text[start + rng.randrange(6) :]
        )
        try:
            verdicts.add(tvp.check(str(tmp_path / "reverse.tvp"), Options(), Budget(60, 2000)).verdict)
        except (Rejected, GaveUp):
            verdicts.add("rejected")
        path.write_text(text)
    assert {"proved", "rejected"} <= verdicts
