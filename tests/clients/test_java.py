"""Java tests that show a fault, and the clients of a class."""

import shutil
import subprocess
from pathlib import Path

import pytest

from heapwright import Options, check

EXAMPLES = Path(__file__).parents[2] / "examples" / "java"
needs_java = pytest.mark.skipif(not shutil.which("java"), reason="needs a JDK")


def verdicts(path, **options):
    return {part.name: part.verdict for part in check(str(path), Options(timeout=120, **options)).functions}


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


def test_a_fault_that_may_be_misuse_leaves_the_other_methods_proved():
    stack = EXAMPLES / "Stack.java"
    assert verdicts(stack) == {"isEmpty": "proved", "push": "proved", "pop": "unknown"}
    assert verdicts(stack, strict_api=True)["pop"] == "refuted"


def test_a_class_that_hands_out_its_nodes_gets_no_client(tmp_path):
    path = tmp_path / "Open.java"
    path.write_text("class Open { Open next; int peek() { return next == null ? 0 : next.next.peek(); } }")
    assert verdicts(path) == {"peek": "unknown"}
    assert verdicts(path, assume_shapes=True) == {"peek": "refuted"}


@pytest.mark.parametrize(
    "members",
    [
        "private Object k = new Object(); Object k() { return k; } void f(Object o) { assert !k.equals(o); }",
        "Object f() { return new Object() { public int hashCode() { throw new Error(); } }; }",
        "private T last; void f(T t) { assert last == null || java.util.Objects.equals(last, t); last = t; }",
    ],
)
def test_a_client_may_hold_more_than_one_object(members, tmp_path):
    path = tmp_path / "Holder.java"
    path.write_text(f"class Holder<T> {{ {members} }}")
    assert verdicts(path)["f"] == "unknown"


@pytest.mark.parametrize(("is_strict", "verdict"), [(False, "unknown"), (True, "refuted")])
def test_a_class_that_cannot_be_made_has_no_proof(is_strict, verdict, tmp_path):
    path = tmp_path / "Broken.java"
    path.write_text("class Broken { private int zero, n = 1 / zero; int get() { return n; } }")
    result = check(str(path), Options(timeout=120, strict_api=is_strict))
    assert (result.verdict, [part.verdict for part in result.functions]) == (verdict, ["unknown"])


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
def test_a_client_is_replayed(tmp_path):
    assert "Stack.pop" in thrown(EXAMPLES / "Stack.java", tmp_path, strict_api=True)


@needs_java
def test_a_broken_clause_is_seen(tmp_path):
    path = tmp_path / "Reverse.java"
    text = (EXAMPLES / "Reverse.java").read_text()
    path.write_text("package lists;\n" + text.replace("list.next = done;", "list.next = null;"))
    assert "AssertionError: `ensures same_nodes` does not hold" in thrown(path, tmp_path)


def test_a_client_reaches_each_of_many_methods(tmp_path):
    methods = "".join(f"public int get{n}() {{ return {'next.' * (n == 277)}key; }}\n" for n in range(300))
    path = tmp_path / "Wide.java"
    path.write_text(f"class Wide {{ private Wide next; private int key;\n{methods}}}")
    assert [name for name, verdict in verdicts(path).items() if verdict != "proved"] == ["get277"]
