import subprocess
import sys
import tracemalloc
from itertools import combinations, combinations_with_replacement, islice, permutations, product
from math import comb, factorial, perm
from pathlib import Path

import pytest

from heapwright import Options, check
from heapwright.cli.main import main
from heapwright.generators import FAMILIES, LIBRARY, arrays, count, load
from heapwright.generators.catalogue import source_of
from heapwright.generators.derivation import derive_from_library

EXAMPLES = Path(__file__).parents[2] / "examples" / "generators"
SOURCES = sorted(Path(LIBRARY).rglob("*.c"))
FILTERED = [name for name, family in FAMILIES.items() if family.base]


def surjections(n, k):
    return sum((-1) ** i * comb(k, i) * (k - i) ** n for i in range(k + 1))


FORMULAS = {
    "fct": lambda n, k: k**n,
    "endofct": lambda n: n**n,
    "subset": lambda n: 2**n,
    "rgf": lambda n: comb(2 * n, n) // (n + 1),
    "rgf_max": lambda n: sum(surjections(n, k) // factorial(k) for k in range(n + 1)),
    "sorted": lambda n, k: comb(n + k - 1, n) if n else 1,
    "comb": comb,
    "perm": factorial,
    "inj": lambda n, k: perm(k, n),
    "surj": surjections,
    "endoinj": factorial,
    "endosurj": factorial,
    "invol": lambda n: sum(perm(n, 2 * i) // (2**i * factorial(i)) for i in range(n // 2 + 1)),
    "derang": lambda n: sum((-1) ** i * factorial(n) // factorial(i) for i in range(n + 1)),
}


def sizes_of(name):
    return list(product(range(6), repeat=1 + FAMILIES[name].has_bound))


def enumerated(capfd, *arguments):
    code = main(["enumerate", *map(str, arguments)])
    return code, *capfd.readouterr()


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: str(path.relative_to(LIBRARY)))
def test_each_generator_is_proved_sound_progressing_and_exhaustive(path):
    result = check(path, Options(timeout=300))
    assert result.verdict == "proved"
    [step, *_] = [part for part in result.functions[::-1] if part.name.startswith("next_")]
    assert {"ensures sound", "ensures progress", "ensures exhaustive"} <= {part.name for part in step.clauses}
    trusts = [
        assumption for assumption in result.assumptions if "contract" in assumption or "axiom" in assumption
    ]
    assert bool(trusts) == (path.parent.name == "patterns")


def test_a_generator_that_skips_an_array_is_not_proved(tmp_path):
    text = (EXAMPLES / "sparse.c").read_text()
    skipping = text.replace("a[j] == 0 && (j == 0 ||", "a[j] == 0 && j != 2 && (j == 0 ||")
    (tmp_path / "skips.c").write_text(skipping)
    result = check(tmp_path / "skips.c", Options(flags=(f"-I{LIBRARY}",), timeout=300))
    assert [finding.clause for finding in result.findings] == ["stuck"]


@pytest.mark.parametrize("name", FILTERED)
def test_the_filtered_library_is_what_the_tool_derives(name):
    assert Path(source_of(name, by_filtering=True)).read_text() == derive_from_library(name)


@pytest.mark.parametrize("name", FAMILIES)
def test_counts_follow_the_known_formulas(name):
    assert [count(name, *sizes) for sizes in sizes_of(name)] == [FORMULAS[name](*s) for s in sizes_of(name)]


@pytest.mark.parametrize("name", FILTERED)
def test_generators_of_one_family_agree(name):
    other = "perm" if name.startswith("endo") else name
    for sizes in sizes_of(name):
        listed = list(arrays(name, *sizes, by_filtering=True))
        assert listed == list(arrays(other, *sizes)) == sorted(set(listed))


def test_arrays_are_those_of_itertools():
    assert list(arrays("perm", 6)) == list(permutations(range(6)))
    assert list(arrays("inj", 3, 5)) == list(permutations(range(5), 3))
    assert list(arrays("comb", 7, 3)) == list(combinations(range(7), 3))
    assert list(arrays("sorted", 4, 3)) == list(combinations_with_replacement(range(3), 4))
    assert list(arrays("fct", 3, 4)) == list(product(range(4), repeat=3))


def test_text_streams_in_constant_memory():
    pieces = load(source_of("perm")).lines(12, 12)
    tracemalloc.start()
    written = sum(map(len, islice(pieces, 40)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_500_000 < written


@pytest.mark.parametrize("sizes", [(0, 3), (3, 0), (3, 2), (2, 11), (1, 300), (2, 101)])
def test_the_command_prints_one_array_a_line(capfd, sizes):
    lines = "".join(" ".join(map(str, array)) + "\n" for array in arrays("fct", *sizes))
    assert enumerated(capfd, "fct", *sizes) == (0, lines, "")


@pytest.mark.parametrize(
    "arguments", ["perm", "nothing 3", "perm -1", "perm 3 2", "comb 4", "fct 2 --filter"]
)
def test_bad_usage_is_refused(capfd, arguments):
    with pytest.raises(SystemExit, match="2"):
        enumerated(capfd, *arguments.split())


def test_a_closed_pipe_ends_the_run_quietly():
    command = [sys.executable, "-m", "heapwright", "enumerate", "perm", "14"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().split() == [b"%d" % n for n in range(14)]
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_predicate_becomes_a_proved_generator(capfd, tmp_path):
    output = tmp_path / "queens.c"
    code, counted, _ = enumerated(
        capfd, EXAMPLES / "queens.acsl", 6, "--from", "perm", "--count", "--output", output
    )
    assert (code, counted) == (0, "4\n")
    assert "#include" not in output.read_text()


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (
            r"\forall integer i; 0 <= i < n ==> \exists integer j; 0 <= j < n && j != i && a[j] == a[i]",
            lambda a: all(a.count(x) > 1 for x in a),
        ),
        (
            r"\exists integer i; 0 <= i < n && \forall integer j; 0 <= j < n && j != i ==> a[j] < a[i]",
            lambda a: a.count(max(a)) == 1,
        ),
        (
            r"n > 0 && (a[0] % 2 == 1 <==> \forall int i; 0 < i <= n - 1 ==> a[a[i]] * 2 >= a[i - 1])",
            lambda a: (a[0] % 2 == 1) == all(a[a[i]] * 2 >= a[i - 1] for i in range(1, 4)),
        ),
    ],
)
def test_nested_quantifiers_are_derived(capfd, tmp_path, formula, expected):
    # The library has a predicate of this name too.
    (tmp_path / "mine.acsl").write_text(f"//@ predicate is_rev(int *a, integer n) = {formula};")
    code, printed, _ = enumerated(capfd, tmp_path / "mine.acsl", 4, "--timeout", 300)
    assert code == 0
    assert [tuple(map(int, line.split())) for line in printed.splitlines()] == list(
        filter(expected, arrays("endofct", 4))
    )


@pytest.mark.parametrize(
    ("formula", "code", "cause"),
    [(r"\forall integer i; 0 <= i ==> a[i] > 0", 3, "upper bound"), ("a[n] == 0", 1, "outside its block")],
)
def test_nothing_runs_unless_it_is_proved(capfd, tmp_path, formula, code, cause):
    (tmp_path / "mine.acsl").write_text(f"//@ predicate is_mine(int *a, integer n) = {formula};")
    outcome = enumerated(capfd, tmp_path / "mine.acsl", 3)
    assert outcome[:2] == (code, "")
    assert cause in outcome[2]


def test_an_instance_of_suffix_revision_is_proved_and_run(capfd):
    assert enumerated(capfd, EXAMPLES / "sparse.c", 10, "--count")[:2] == (0, "144\n")
