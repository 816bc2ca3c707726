"""Java tests that show the fault of a `main` or of a contract."""

import shutil
import subprocess
from pathlib import Path

import pytest

from heapwright import Options, check

EXAMPLES = Path(__file__).parents[2] / "examples" / "java"
needs_java = pytest.mark.skipif(not shutil.which("java"), reason="needs a JDK")


def thrown(path, folder, **options):
    out = folder / "Fault.java"
    result = check(str(path), Options(timeout=120, reproducer=str(out), **options))
    assert result.verdict == "refuted"
    out.write_text(dict(result.artefacts)[str(out)])
    run = subprocess.run(["java", "-ea", "-XX:TieredStopAtLevel=1", out], capture_output=True, text=True)
    assert run.returncode
    return run.stderr


def test_a_main_that_uses_the_class_beside_it():
    assert check(str(EXAMPLES / "Drain.java"), Options(timeout=120)).verdict == "proved"


@needs_java
def test_inputs_are_replayed(tmp_path):
    assert "NullPointerException" in thrown(EXAMPLES / "DrainPairs.java", tmp_path)


@needs_java
def test_an_endless_recursion_overflows_the_stack(tmp_path):
    path = tmp_path / "Endless.java"
    text = """class Endless { static int f(boolean \\u00e9) { return f(!\\u00e9) + 1; }
        public static void main(String[] args) { f(true); } }"""
    path.write_text(text)
    assert "StackOverflowError" in thrown(path, tmp_path)


@needs_java
def test_a_broken_clause_is_seen(tmp_path):
    path = tmp_path / "Reverse.java"
    text = (EXAMPLES / "Reverse.java").read_text()
    path.write_text("package lists;\n" + text.replace("list.next = done;", "list.next = null;"))
    assert "AssertionError: `ensures same_nodes` does not hold" in thrown(path, tmp_path)


READER = """import java.util.*;
class Reader { public static void main(String[] args) {
    Scanner in = new Scanner(System.in);
    int words = 0;
    while (in.GUARD()) { if (in.next().equals("-")) words++; if (in.TEST()) in.READ(); }
} }"""


@pytest.mark.parametrize(
    ("calls", "verdict"),
    [
        ("hasNext hasNextInt nextInt", "proved"),
        ("hasNext hasNext nextLine", "proved"),
        ("hasNext hasNext nextInt", "refuted"),
        ("hasNextLine hasNext next", "refuted"),
    ],
)
def test_standard_input_may_hold_anything(calls, verdict, tmp_path):
    text, path = READER, tmp_path / "Reader.java"
    for word, call in zip(("GUARD", "TEST", "READ"), calls.split(), strict=True):
        text = text.replace(word, call)
    path.write_text(text if verdict == "proved" else text.replace('.equals("-")', " != null"))
    assert check(str(path), Options(timeout=120)).verdict == verdict


@needs_java
def test_standard_input_is_replayed(tmp_path):
    path = tmp_path / "Reader.java"
    path.write_text("""import java.util.Scanner;
        class Reader { public static void main(String[] args) {
            Scanner in = new Scanner(System.in);
            if (in.hasNextInt()) System.out.println(1 / (in.nextInt() - 7)); } }""")
    assert "ArithmeticException" in thrown(path, tmp_path)


@pytest.mark.parametrize(
    "statements",
    [
        'Scanner in = new Scanner(System.in); if (in.hasNext()) assert !in.next().equals("a");',
        "try { new Scanner(System.in).next().charAt(0); } catch (Exception e) { return; } assert false;",
        "assert Math.round(Math.sqrt(4)) != 2;",
        "assert Math.round(Math.sqrt(4)) == 2;",
        "assert System.out != System.out;",
        "assert new StringBuilder().append(12).length() < 2;",
    ],
)
def test_nothing_rests_on_a_value_that_is_not_modelled(statements, tmp_path):
    path = tmp_path / "Main.java"
    path.write_text(f"import java.util.*; class Main {{ static void main(String[] a) {{ {statements} }} }}")
    assert check(str(path), Options(timeout=120)).verdict == "unknown"


def test_a_subclass_of_number_begins_with_zeros(tmp_path):
    path = tmp_path / "Main.java"
    path.write_text("""class Main extends Number { int n;
        public int intValue() { return n; } public long longValue() { return n; }
        public float floatValue() { return n; } public double doubleValue() { return n; }
        public static void main(String[] a) { assert new Main().intValue() == 0; } }""")
    assert check(str(path), Options(timeout=120)).verdict == "proved"


def test_a_call_that_is_not_modelled_ends_the_search(tmp_path):
    path = tmp_path / "Main.java"
    path.write_text("""import java.util.*;
        class Main { Main next; int k;
            public static void main(String[] a) {
                Random r = new Random(); Main head = null; int sum = 0;
                while (r.nextBoolean()) {
                    Main n = new Main(); n.k = r.nextInt(9); n.next = head; head = n; sum += n.k * n.k;
                }
                for (Main n = head; n != null; n = n.next) sum -= n.k * n.k;
                assert sum == 0;
                new TreeMap<Integer, Integer>(); } }""")
    result = check(str(path), Options(timeout=120))
    assert "`TreeMap`" in result.reason and result.stats.transitions < 500_000
