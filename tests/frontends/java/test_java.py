"""Java programs get the verdicts that the Java virtual machine agrees with."""

import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from heapwright import Options, check
from heapwright.budget import Budget
from heapwright.frontends.java.reader import read
from heapwright.pipelines import java
from heapwright.result import GaveUp, Rejected

from .differential.compare import JAVA

PROGRAMS = sorted((Path(__file__).parent / "programs").glob("*.java"))
EXAMPLES = Path(__file__).parents[3] / "examples" / "java"
MUTANTS = 80
CLASSES = """import java.util.*; import java.util.function.*;
class Test {
    static class Node { Node next; int key; void touch() {} }
    static class Leaf extends Node {}
    static class Box<T> { T item; }
    static class Same { Same twin; public int hashCode() { return twin.hashCode(); } }
    record Pair(int a) {}
    public static void main(String[] args) {
        BODY
    }
    interface Marked {}
    static class Odd extends Error implements Marked {}
    static class Even extends Error implements Marked {}
    static class Part extends Node { int key = 1; boolean equals(Part other) { return true; } }
    static class Cell<T> { T item; Cell(T t) { item = t; } class Door { void put(T t) { item = t; } } }
    static class Slot<T extends Node> { T item; Slot(T item) { this.item = item; } }
    static class Rack<T> { <U extends Node> U same(U u) { return u; } }
    record Nest(List<Nest> inner) {}
    static int sort(Node n) { return 1; }
    static int sort(Part p) { return 2; }
    static int mark(Object o) { return 1; }
    static int mark(Marked m) { return 2; }
    static void spin() { for (int i = 0; ; i++) if (i > 2) return; }
    static void down(int n) { if (n > 0) down(n - 1); }
    static int endless(int n) { return endless(n) + 1; }
    static <T> T[] fake() { return (T[]) new Object[1]; }
    static int pick(Vector<?> v) { return 1; }
    static int pick(Object o) { return 2; }
    static <T> void put(T[] all, T item) { all[0] = item; }
    static <T> void spoil(T[] all) { Object[] any = all; any[0] = 1; }
}
"""


def run_main(folder, text):
    """In this process, which is quicker."""
    (folder / "Test.java").write_text(text)
    return java.check(str(folder / "Test.java"), Options(), Budget(120))


def run(folder, text, name="Test.java", **options):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return check(str(path), Options(timeout=120, jobs=1, **options))


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_every_assertion_holds_and_the_last_is_reached(path, tmp_path):
    text = path.read_text()
    assert run_main(tmp_path, text).verdict == "proved"
    result = run_main(tmp_path, re.sub(r"\n    }\n}\n$", "\nassert false;}}", text))
    assert [finding.message for finding in result.findings] == ["the assertion `false` fails"]


@pytest.mark.skipif(not shutil.which("java"), reason="needs a JDK")
def test_the_virtual_machine_agrees(tmp_path):
    calls = "".join(f"{path.stem}.main(args);" for path in PROGRAMS)
    sources = "".join(re.sub(r"import .*", "", path.read_text()) for path in PROGRAMS)
    file = tmp_path / "All.java"
    imports = "import java.io.*; import java.util.*; import java.util.function.*;"
    file.write_text(f"{imports} class All {{ public static void main(String[] args) {{{calls}}} }}{sources}")
    assert subprocess.run([*JAVA, file], capture_output=True, text=True).stderr == ""


@pytest.mark.parametrize(
    ("body", "id"),
    [
        ("new Node().next.key = 1;", "invalid-deref"),
        ("new Node().next.touch();", "invalid-deref"),
        ("int[] a = new int[2]; a[2] = 0;", "invalid-deref"),
        ("int[] a = {1}; int b = a[args.length - 1];", "invalid-deref"),
        ("int[] a = new int[args.length - 1];", "invalid-deref"),
        ("Integer none = null; int n = none;", "invalid-deref"),
        ("int n = 1 / Verifier.nondetInt();", "arithmetic"),
        ("switch (Verifier.nondetInt()) { case 0: break; case 7: assert false; }", "assertion"),
        (
            'String text = "" + new Same() { public String toString() { return twin.toString(); } };',
            "invalid-deref",
        ),
        ("try { new Node().next.touch(); } catch (ArithmeticException e) {}", "invalid-deref"),
        ("try { new Node().next.touch(); } finally { new Node(); }", "invalid-deref"),
        ("try { assert false; } catch (Exception e) {}", "assertion"),
        ("try { throw new Error(); } catch (Error e) { throw e; }", "assertion"),
        ("try { throw new Error(); } finally { if (args.length > 0) return; }", "assertion"),
        ("Node n = new Node(); Runnable r = () -> n.next.touch(); r.run();", "invalid-deref"),
        ("new ArrayDeque<Node>().pop();", "assertion"),
        ("List<Node> all = new ArrayList<>(); all.add(null); for (Node n : all) all.add(n);", "assertion"),
        (
            "String.valueOf(new Node() { public String toString() { return null; } }).length();",
            "invalid-deref",
        ),
        ("Leaf leaf = (Leaf) new Node();", "assertion"),
        ("Object o = new int[1]; Node node = (Node) o;", "assertion"),
        ("if (new Random().nextInt(9) == 8) throw new IllegalStateException();", "assertion"),
        ("main(args);", "stack-overflow"),
        ("try { main(args); } catch (RuntimeException e) {}", "stack-overflow"),
        (
            'List<Object> a = new Stack<>(), b = new Stack<>(); a.add(b); b.add(a); Object s = "" + a;',
            "stack-overflow",
        ),
        ("try { assert false : 1; } finally { if (args.length < 0) System.exit(0); }", "assertion"),
        ("int \\u0061 = 0; /* \\u002a/ a = (a) - 1 / a; // */", "arithmetic"),
    ],
)
def test_bad(body, id, tmp_path):
    result = run_main(tmp_path, CLASSES.replace("BODY", body))
    assert result.verdict == "refuted"
    assert [(finding.id, finding.position.line) for finding in result.findings] == [(id, 9)]


@pytest.mark.parametrize(
    "body",
    [
        "for (int i = 0; i < args.length; i++) new Node();",
        "if (args.length < 0) new TreeSet<Node>();",
        "assert new Random().nextInt(9) < 9;",
        "System.exit(0); assert false;",
        "put(new Node[1], new Node());",
        "throw new Error() { { System.exit(0); } };",
        "new Slot<>(new Leaf()).item.touch(); assert (int) new Cell<>(1).item == 1;",
        "try { throw new Error(); } finally { System.exit(0); }",
        "try { endless(0); } catch (StackOverflowError e) {}",
        "try { new Node().touch(); } catch (StackOverflowError e) { assert false; }",
        "while (true) new Node();",
        'String s = """\n //@ assert \\\\false;\n """;',
    ],
)
def test_ok(body, tmp_path):
    assert run_main(tmp_path, CLASSES.replace("BODY", body)).verdict == "proved"


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ("try (AutoCloseable c = null) {} catch (Exception e) {}", "`try` with resources"),
        ("Runnable r = Node::new;", "a method reference"),
        ("Object r = (AutoCloseable) () -> {};", "lambda"),
        ("new TreeSet<Node>();", "TreeSet"),
        ("new ArrayList<Node>() {};", "subclass"),
        ("new ArrayList<Node>().equals(null);", "ArrayList.equals"),
        ("for (Node node : new HashSet<Node>()) {}", "iterator"),
        ("new HashSet<Same>().add(new Same());", "its own equality"),
        ("new Pair(1).equals(new Pair(1));", "Pair.equals"),
        ('int n = ("a" + args.length).length();', "computed string"),
        ('System.out.printf("%d", "one");', "format"),
        ("Integer a = 128, b = 128; assert a == b;", "identity"),
        ("Object a = 128, b = 128; assert a == b;", "identity"),
        ("Node[] nodes = new Leaf[1]; nodes[0] = new Node();", "conversion"),
        ("put(new Leaf[1], new Node());", "conversion"),
        ("spoil(new Node[1]);", "conversion"),
        ("try { new Node(); } catch (OutOfMemoryError e) { assert false; }", "running out"),
        ("Box<Node> b = new Box<>(); Box raw = b; raw.item = b; b.item.key = 1;", "type argument"),
        ("int n = 1; new Node() { void touch() { key = n; } }.touch();", "captured"),
        ("try { endless(0); } catch (Throwable e) { assert false; }", "StackOverflowError"),
        ("try { down(3); } catch (StackOverflowError e) { assert false; }", "not modelled"),
        ("Node[] nodes = Test.<Node>fake();", "array of `Object`"),
        ("pick(new Stack<Node>());", "with these arguments"),
        ("new Random() { int f() { return 1; } };", "subclass"),
        ("Supplier<Runnable> s = () -> () -> {}; assert s.get() != s.get();", "identity of a lambda"),
        ("Integer n = null; switch (n) { case null: default: }", "`case null`"),
        ("Object o = 1; switch (o) { case Integer i -> {} default -> {} }", "pattern"),
        ("new ArrayDeque<Node>().get(0);", "ArrayDeque.get"),
        ("new Error() { int f() { return getSuppressed().length; } }.f();", "getSuppressed"),
        ("Rack raw = new Rack<Node>(); assert sort(raw.same(new Part())) == 2;", "with these arguments"),
        (
            "interface I { Object O = new Node(); default void f() {} } enum E implements I { A } E e = E.A;",
            "runs code",
        ),
        ('String.format("%s", new Cell<>(new Same[] {new Same()}).item);', "format"),
        ("long n = (long) new Cell<>(1).item;", "inferred type"),
        ("assert sort(new Slot<>(new Part()).item) == 1;", "with these arguments"),
        ("assert new Slot<>(new Part()).item.key == 0;", "inferred type"),
        ("assert !new Cell<>(new Part()).item.equals(new Part());", "inferred type"),
        ("try { throw new Odd(); } catch (Odd | Even e) { assert mark(e) == 1; }", "with these arguments"),
        ("System.out.println(new Cell<>((char[]) null).item);", "may be a `char[]`"),
        (
            "Box<Node> b = new Box<>(); if ((Object) b instanceof Box raw) raw.item = b; b.item.key = 1;",
            "type argument",
        ),
        (
            "Cell<Node> c = new Cell<>(null); Cell.Door d = c.new Door(); d.put(c); c.item.key = 1;",
            "type argument",
        ),
        ('List<Nest> all = new Stack<>(); all.add(new Nest(all)); Object s = "" + all;', "toString"),
        (
            "final int k = 1; Supplier<Runnable> s = () -> () -> down(k); assert s.get() != s.get();",
            "identity of a lambda",
        ),
        (
            "enum A { X } enum B { Y; static {} } switch (A.X) { case X: } switch (B.Y) { case Y: }",
            "also initialise `B`",
        ),
        ("if (args.length > 0) assert args[0] != null;", "command-line"),
    ],
)
def test_what_is_not_modelled_is_named(body, named, tmp_path):
    result = run_main(tmp_path, CLASSES.replace("BODY", body))
    assert result.verdict == "unknown" and named in result.reason


def test_classes_are_found_beside_under_the_root_and_in_linked_files(tmp_path):
    for name, text in {
        "src/app/Helpers.java": "package app;\nclass Near { static int one() { return 1; } }",
        "src/app/Broken.java": "package app;\nclass Broken {",
        "src/lib/Root.java": "package lib; public class Root { public static int two() { return 2; } }",
        "other/Far.java": "package far; public class Far { public static int three = 3; }",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    text = """package app; import static lib.Root.two; import far.*;
        class Test { public static void main(String[] a) { assert Near.one() + two() == Far.three; } }"""
    result = run(tmp_path, text, "src/app/Test.java", link=(str(tmp_path / "other/Far.java"),))
    assert result.verdict == "proved" and len(result.sources) == 3


def test_a_class_of_the_package_hides_the_librarys_however_it_is_laid_out(tmp_path):
    (tmp_path / "Notes.java").write_text("/*\nclass Stack {}\n*/ class Notes {}")
    (tmp_path / "Parts.java").write_text("/*\npackage old;\n*/ class /**/ Stack { int size() { return 7; } }")
    assert run_main(tmp_path, CLASSES.replace("BODY", "assert new Stack().size() == 7;")).verdict == "proved"


def test_contracts_know_that_a_reference_is_null_or_an_object(tmp_path):
    text = r"""class Test {
        static class Node { Node next; int key; }
        Node head;
        /*@ requires \list(head, next); ensures \list(head, next); */
        void push() { Node node = new Node(); node.next = head; head = node; }
        /*@ requires a != null && a.length > 0; ensures \result == a[0]; */
        static int first(int[] a) { return a[0]; }
        /*@ requires \list(x, next); */
        static void stranger(Node x, Node y) { if (y != null) y.key = 1; }
    }"""
    verdicts = {part.name: part.verdict for part in run(tmp_path, text).functions}
    assert verdicts == {"push": "proved", "first": "proved", "stranger": "unknown"}
    assert run(tmp_path, text.replace("a.length > 0", "true"), function="Test.first").verdict == "refuted"


def test_contracts_and_code_agree_on_constants(tmp_path):
    text = r"""class Test {
        final int room = 5;
        static final int MOST = 2 > 1 ? 7 : 8;
        /*@ ensures \result == room && room == 5; */
        int own() { return 5; }
        /*@ requires other != null; ensures \result == other.room + MOST; */
        static int sum(Test other) { return other.room + 7; }
    }"""
    assert run_main(tmp_path, text).verdict == "proved"


@pytest.mark.parametrize("engine", ["sl", "hrg", "graph", "tvl", "forest"])
def test_each_engine_proves_the_example(engine):
    assert check(str(EXAMPLES / "Reverse.java"), Options(engine=engine, timeout=120)).verdict == "proved"


@pytest.mark.parametrize("engine", ["auto", "sl", "hrg", "forest"])
def test_an_exception_ends_a_loop_of_any_length(engine, tmp_path):
    text = (EXAMPLES / "Underflow.java").read_text()
    assert run(tmp_path, text, engine=engine).verdict == "proved"
    uncaught = text.replace("catch (NoSuchElementException", "catch (IllegalStateException")
    assert run(tmp_path, uncaught, engine=engine).verdict == "refuted"


def test_a_trace_shows_only_what_the_source_says(tmp_path):
    body = 'Node n = new Leaf(); String s = "a"; try { n.next.touch(); } catch (Exception e) { n.key = 7; }'
    [finding] = run_main(tmp_path, CLASSES.replace("BODY", body + "assert false;")).findings
    assert [step.text.split(" = ")[0] for step in finding.trace] == ["n", "s", "e", "n.key"]


def test_exceptions_under_a_contract(tmp_path):
    text = r"""class Test {
        static class Node { Node next; }
        /*@ requires \list(x, next); ensures \list(\result, next); */
        static Node rest(Node x) { try { return x.next; } catch (NullPointerException e) { return null; } }
        /*@ requires \list(x, next); ensures \result != null; */
        static Node second(Node x) { try { return x.next; } catch (Exception e) { return new Node(); } }
        /*@ requires \list(x, next); */
        static void guarded(Node x) { try { rest(x); } catch (Exception e) {} }
    }"""
    verdicts = {part.name: part.verdict for part in run(tmp_path, text).functions}
    assert verdicts == {"rest": "proved", "second": "refuted", "guarded": "unknown"}


def test_the_class_that_the_file_is_named_after_has_the_main(tmp_path):
    text = "class Demo { MAIN {} } class Test { MAIN { assert CLAIM; } }"
    text = text.replace("MAIN", "public static void main(String[] args)")
    assert run_main(tmp_path, text.replace("CLAIM", "false")).verdict == "refuted"
    assumptions = run_main(tmp_path, text.replace("CLAIM", "true")).assumptions
    assert "the run begins at the `main` of Test, not of Demo" in assumptions


def test_printing_records_of_numbers_ends(tmp_path):
    text = """import java.util.*; record Test(int a) { public static void main(String[] args) {
        List<Test> all = new Stack<>(); all.add(new Test(1)); System.out.println(all); } }"""
    assert run_main(tmp_path, text).verdict == "proved"


@pytest.mark.parametrize("code", ["n++;", "count();"])
def test_a_contract_does_not_hide_when_a_class_is_initialised(code, tmp_path):
    text = """class Test { static int n; static void count() { n++; }
        static class Late { static { CODE } static void use() {} }
        /*@ ensures n == 0; */ static void f() { n = 0; Late.use(); } }"""
    result = run(tmp_path, text.replace("CODE", code))
    assert result.verdict == "unknown" and "writes `Test.n`" in result.reason


def test_no_array_under_a_contract_has_a_negative_length(tmp_path):
    text = "class Test { int[] a; /*@ requires \\valid(a); */ void f() { assert a.length >= 0; } }"
    assert run_main(tmp_path, text).verdict == "proved"


@pytest.mark.parametrize("before", ["", "spin();"])
def test_a_main_whose_every_run_is_cut_off_is_vacuous(before, tmp_path):
    result = run_main(tmp_path, CLASSES.replace("BODY", before + "Verifier.assume(args.length < 0);"))
    assert (result.verdict, result.findings[0].id) == ("failed", "vacuous")


def test_an_invisible_character_does_not_tell_names_apart(tmp_path):
    result = run(tmp_path, CLASSES.replace("BODY", "int en\u200cdless = 0;"))
    assert result.verdict == "unknown" and "Java ignores" in result.reason


def test_code_outside_a_class_is_not_skipped(tmp_path):
    result = run(tmp_path, "void main() { assert false; } class Other {}")
    assert result.verdict == "unknown" and "outside a class" in result.reason


def test_a_position_is_that_of_the_text_as_written(tmp_path):
    body = "int \\u0061 = 1, b = (a) - -a++; new Node().next.key = b;"
    [finding] = run_main(tmp_path, CLASSES.replace("BODY", body)).findings
    assert finding.position[1:3] == (9, 9 + body.index("new"))


def test_overloads_and_overriding_respect_packages(tmp_path):
    base = """package lib; public class Base {
        int hidden() { return 1; } public int reveal() { return hidden(); }
        static int f(int n) { return 1; } public static int f(long n) { return 2; } }"""
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "Base.java").write_text(base)
    (tmp_path / "Parts.java").write_text("class B extends lib.Base { int hidden() { return 2; } }")
    body = "assert new B().reveal() == 1 && lib.Base.f(0) == 2;"
    assert run_main(tmp_path, CLASSES.replace("BODY", body)).verdict == "proved"


def test_a_class_without_code_has_nothing_to_break(tmp_path):
    assert run(tmp_path, "class Node { Node next; }").verdict == "proved"
    assert run(tmp_path, "class Node { Node next; Node last = next.next; }").verdict == "unknown"


def test_a_file_as_users_save_it(tmp_path):
    text = CLASSES.replace("BODY", "/* caf\xe9 */\tnew Node().next.key = 1;").replace("\n", "\r\n").rstrip()
    for saved in (text.encode("latin-1"), text.encode("utf-8-sig")):
        assert run(tmp_path, saved).findings[0].position[1:3] == (9, 20)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("class A { void f() { int x = 1 } }", "expected `;`"),
        ("class A { int\u00a0x; }", "unexpected '\\xa0'"),
        ("class A extends A { void f() {} }", "cannot inherit"),
        ("class A { void f() { break; } }", "nowhere to go"),
        ("class A { int f() { return " + "(" * 600 + "1" + ")" * 600 + "; } }", "nesting"),
    ],
)
def test_rejected(text, cause, tmp_path):
    result = run(tmp_path, text)
    assert result.verdict == "rejected" and cause in result.findings[0].message


def test_mutants_are_read_or_refused(tmp_path):
    generator = random.Random(11)
    texts = [re.findall(r"\w+|\s+|.", path.read_text()) for path in PROGRAMS]
    accepted = 0
    for _ in range(MUTANTS):
        tokens = generator.choice(texts).copy()
        words = [index for index, token in enumerate(tokens) if token.strip()]
        for _ in range(generator.randint(1, 2)):
            index = generator.choice(words)
            alike = [tokens[i] for i in words if tokens[i].isalnum() == tokens[index].isalnum()]
            tokens[index] = generator.choice(["", *alike])
        try:
            read(str(tmp_path / "Mutant.java"), Options(), "".join(tokens))
            accepted += 1
        except (Rejected, GaveUp):
            pass
    assert accepted > MUTANTS // 10
