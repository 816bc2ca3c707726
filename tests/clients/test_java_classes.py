"""A Java class against its clients. Each feature has a class that is right, and one that is wrong."""

import shutil
import subprocess
from pathlib import Path

import pytest

from heapwright import Options, check

STACK = Path(__file__).parents[2] / "examples" / "java" / "Stack.java"
needs_java = pytest.mark.skipif(not shutil.which("java"), reason="needs a JDK")

LIST = """public class Test<T> implements Iterable<T> {
    static class Node<T> { T item; Node<T> next; }
    Node<T> head;
    private int size;
    public void add(T item) { Node<T> n = new Node<>(); n.item = item; n.next = head; head = n; size++; }
    public T pop() {
        if (size == 0) throw new NoSuchElementException("empty");
        T item = head.item; head = head.next; size--;
        return item;
    }
    public Iterator<T> iterator() {
        return new Iterator<T>() {
            Node<T> at = head;
            public boolean hasNext() { return at != null; }
            public T next() { T item = at.item; at = at.next; return item; }
        };
    }
    MORE
}"""


@pytest.fixture
def run(tmp_path):
    def checked(text, **options):
        path = tmp_path / "Test.java"
        path.write_text(f"import java.util.*; import java.util.function.*; {text}")
        return check(str(path), Options(timeout=120, **options))

    return checked


def unproved(result):
    return {part.name for part in result.functions if part.verdict != "proved"}


def test_a_fault_that_may_be_misuse_leaves_the_other_methods_proved():
    result = check(str(STACK), Options(timeout=120))
    assert [(part.name, part.verdict, part.requires) for part in result.functions] == [
        ("isEmpty", "proved", ""),
        ("push", "proved", ""),
        ("pop", "unknown", "this.top != \\null"),
    ]
    assert "client: v1 = new Stack(); v1.pop()" in result.findings[0].notes


@pytest.mark.parametrize(
    ("clause", "verdict"), [("this.top != \\null", "proved"), ("top == null", "unknown")]
)
def test_a_pasted_precondition_is_kept(run, clause, verdict):
    text = STACK.read_text().replace("T pop()", f"/*@ requires client: {clause}; */ T pop()")
    assert run(text).verdict == verdict


def test_a_throw_refuses_unless_the_check_is_strict(run):
    result = run(LIST.replace("MORE", ""))
    assert result.verdict == "proved" and any("refuses" in claim for claim in result.assumptions)
    assert [part.name for part in result.functions] == ["add", "pop", "iterator", "hasNext", "next"]
    strict = run(LIST.replace("MORE", ""), strict_api=True)
    assert (strict.verdict, unproved(strict)) == ("refuted", {"pop"})


@pytest.mark.parametrize(
    "body",
    [
        "if (head == null) throw new AssertionError();",
        'if (head == null) throw new IllegalStateException("" + head.item);',
        "try { if (head == null) throw new IllegalStateException(); } finally { head.item = null; }",
        "new ArrayList<T>().get(0);",
    ],
)
def test_what_is_no_refusal(run, body):
    result = run(LIST.replace("MORE", f"public void f() {{ {body} }}"))
    assert unproved(result) == {"f"} and result.findings[0].id == "needs-precondition"


def test_an_iterator_that_runs_over_is_found(run):
    text = LIST.replace("MORE", "").replace("at = at.next;", "at = at.next.next;")
    assert unproved(run(text)) == {"next"}


def test_a_removal_by_an_iterator_reaches_its_container(run):
    text = LIST.replace("MORE", "").replace("Node<T> at = head;", "Node<T> at = head; REMOVE")
    right = "public void remove() { if (head != null) { head = head.next; size--; } }"
    assert run(text.replace("REMOVE", right)).verdict == "proved"
    result = run(text.replace("REMOVE", right.replace("size--;", "")))
    assert result.verdict == "unknown" and any(
        "remove()" in note for f in result.findings for note in f.notes
    )


#: Members of the list, with a part that is right and the same part when it is wrong.
MEMBERS = {
    "a comparator": (
        "public T f(Comparator<T> c) { if (head == null) return null;"
        " return c.compare(head.item, head.item) < 0 ? head.item : PART; }",
        ("null", "head.next.item"),
    ),
    "a consumer": (
        "public void f(Consumer<? super T> c) { for (Node<T> n = head; PART; n = n.next) c.accept(n.item); }",
        ("n != null", "true"),
    ),
    "a collection as a result": (
        "public List<T> f() { List<T> all = new ArrayList<>();"
        " for (T t : this) all.add(t); PART return all; }",
        ("", "all.get(0);"),
    ),
    "a collection as an argument": (
        "public void f(Collection<T> all) { for (T t : all) { add(t); PART } }",
        ("", "head.next.item = t;"),
    ),
    "an array": (
        "public static int f(int[] a) { int sum = 0; for (int i = 0; i PART a.length; i++) sum += a[i];"
        " return sum; }",
        ("<", "<="),
    ),
    "a string": (
        "public static char f(String s) { return s.length() > PART ? s.charAt(1) : 'a'; }",
        ("1", "0"),
    ),
    "null where a helper tests for it": (
        "private static boolean lacks(int[] a) { return a == null; }"
        " public static int f(int[] a) { return lacks(a) ? PART : a.length; }",
        ("0", "a.length"),
    ),
    "null where the library tests for it": (
        "public int f(T t) { return Objects.isNull(t) ? PART : t.hashCode(); }",
        ("0", "t.hashCode()"),
    ),
    "a refusal that passes a `finally`": (
        "public void f(int n) { try { if (n < 0) PART; } finally { size += 0; } }",
        ("throw new IllegalArgumentException()", "new ArrayList<T>().get(0)"),
    ),
    "a box": ("public static int f(Integer n) { return PART ? 0 : 1 / n; }", ("n == 0", "n == 1")),
    "null where it is tested": (
        "public int f(T t) { if (t == null) return PART; return t.hashCode(); }",
        ("0", "t.hashCode()"),
    ),
    "two elements that differ": (
        "public void f(T t) { if (head != null && head.item != t) head.PART = null; }",
        ("item", "next.item"),
    ),
    "a node that it lends": (
        "public Node<T> first() { return head; } public T f(Node<T> n) { return n.PART; }",
        ("item", "next.item"),
    ),
    "its own class as an object": (
        "public boolean f(Object o) { return o instanceof Test && ((Test<?>) o).PART == null; }",
        ("head", "head.item"),
    ),
    "the class of an object": (
        "public boolean f(Object o) { return o != null && PART && ((Test<?>) o).head == null; }",
        ("o.getClass() == getClass()", "o != this"),
    ),
    "a constant of an enum": (
        "public enum End { NEAR, FAR } public static int f(End e) { return 1 / (e.ordinal() - PART); }",
        ("2", "1"),
    ),
}


@pytest.mark.parametrize("name", MEMBERS)
def test_what_a_client_passes(run, name):
    members, (right, wrong) = MEMBERS[name]
    assert run(LIST.replace("MORE", members.replace("PART", right))).verdict == "proved"
    result = run(LIST.replace("MORE", members.replace("PART", wrong)))
    assert "f" in unproved(result) and [finding.id for finding in result.findings][:1] == [
        "needs-precondition"
    ]


#: Whole files, each with a part that is right and the same part when it is wrong.
FILES = {
    "a static counter": (
        "class Test { private static int n = 1; Test() { PART } static int f() { return 1 / n; } }",
        ("n = 2;", "n = 0;"),
    ),
    "a static object that calls change": (
        """class Test { static class Box { int n = 1; } private static final Box BOX = new Box();
            void set() { BOX.n = PART; } int f() { return 1 / BOX.n; } }""",
        ("2", "0"),
    ),
    "a subclass": (
        """abstract class Test { abstract int n(); int f() { return 1 / n(); } }
            class One extends Test { int n() { return 1; } }
            class Two extends Test { int n() { return PART; } }""",
        ("2", "0"),
    ),
    "a field that only clients set": (
        "class Test { int n; int f() { return 1 / (n > PART ? n : 1); } }",
        ("0", "-1"),
    ),
    "an interface that a client implements": (
        "class Test { interface Size { int get(); }"
        " static int f(Size s) { int n = s.get(); return 1 / (n > PART ? n : 1); } }",
        ("0", "-1"),
    ),
    "a lambda that it returns": (
        "class Test { IntPredicate get() { return n -> 1 / (n > PART ? n : 1) > 0; } }",
        ("0", "-1"),
    ),
    "an object in a public final field": (
        """class Test { private int n = 1;
            public final Runnable job = new Runnable() { public void run() { assert n != 0; n = PART; }
        }; }""",
        ("2", "0"),
    ),
    "an object that only the initialiser of a field makes": (
        """class Test { private Runnable job = new Runnable() { public void run() { assert PART; } };
            Runnable job() { return job; } }""",
        ("true", "false"),
    ),
    "a method of an enum": (
        """class Test { private static int n = 1; static int f() { assert n != 0; return n; }
            public enum Key { UP, DOWN; public void press() { n = ordinal() - PART; } } }""",
        ("2", "1"),
    ),
    "a `next` that a class has without being an iterator": (
        """class Full extends Test implements Iterator<Object> { Full() { fill(); } }
            class Test { private Object[] a; Test() { PART } void fill() { a = new Object[1]; }
                public boolean hasNext() { return a != null; } public Object next() { return a[0]; } }""",
        ("fill();", ""),
    ),
    "a constant object": (
        """class Test { public static final Runnable JOB = new Runnable() {
            int left = 2; public void run() { int n = 2 / left; left = PART; } }; }""",
        ("1", "0"),
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_what_a_client_can_reach(run, name):
    text, (right, wrong) = FILES[name]
    assert run(text.replace("PART", right), strict_api=True).verdict == "proved"
    assert run(text.replace("PART", wrong), strict_api=True).verdict == "refuted"


@pytest.mark.parametrize(
    "members",
    [
        "private Object k = new Object(); Object k() { return k; } void f(Object o) { assert o != k; }",
        "Object g() { return new Object() { public int hashCode() { return 1 / 0; } }; }",
        "private T last; void f(T t) { assert last == null || Objects.equals(last, t); last = t; }",
        "private T last; void f(T t) { assert last != t; last = t; }",
        "void f(T t) { assert !(t instanceof String); }",
        "void f(T t) { assert t instanceof Comparable; }",
        'void f(T t) { assert !"a".equals(t); }',
        "void f(String s, String t) { assert s != t; }",
        "void f(Thread t) {}",
    ],
)
def test_an_element_stands_for_any_object(run, members):
    assert run(f"class Test<T> {{ {members} }}").verdict == "unknown"


@pytest.mark.parametrize(
    "text",
    [
        "class Test { Test next; int f() { return next == null ? 0 : next.next.f(); } }",
        """class Test { static class Node { Node next; }
            static int f(Node n) { return n == null || n.next == null ? 0 : n.next.next.hashCode(); } }""",
    ],
)
def test_nodes_that_clients_link_are_only_guessed(run, text):
    assert unproved(run(text)) == {"f"}
    assert run(text, assume_shapes=True).verdict == "refuted"


@pytest.mark.parametrize(
    ("parameters", "claim", "verdict"),
    [
        ("int[] a, int[] b", "a != b", "unknown"),
        ("List<T> a, Collection<T> b", "a != b", "unknown"),
        ("int[] a, int[] b", "a != b || a.length == b.length", "proved"),
        ("List<T> a", "!(a instanceof LinkedList)", "unknown"),
        ("Iterable<T> a", "a instanceof List", "unknown"),
        ("List<T> a", "a instanceof Collection", "proved"),
        ("CharSequence a", "((String) a).length() >= 0", "unknown"),
    ],
)
def test_a_sequence_may_come_twice_and_have_any_class(run, parameters, claim, verdict):
    assert run(f"class Test<T> {{ void f({parameters}) {{ assert {claim}; }} }}").verdict == verdict


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ("public final List<Object> all = new ArrayList<>();", "finds in a visible field"),
        ("public void g(int[][] rows) {}", "no array or collection twice"),
        ("public enum End { NEAR } public void g(End end) {}", "no null for an enum"),
        ("public class Part { public int get() { return 0; } }", "no client calls get"),
    ],
)
def test_a_proof_names_what_no_client_does(run, members, words):
    text = "public class Test { MORE public int f() { return 1; } }"
    assert any(words in claim for claim in run(text.replace("MORE", members)).assumptions)
    assert not any(words in claim for claim in run(text.replace("MORE", "")).assumptions)


@pytest.mark.parametrize("engine", ["hrg", "forest"])
def test_any_shape_engine_checks_a_sealed_class(run, engine):
    text = STACK.read_text()
    result = run(text, engine=engine)
    assert result.verdict == "unknown" and "client: v1 = new Stack(); v1.pop()" in result.findings[0].notes
    assert run(text, engine=engine, strict_api=True).verdict == "refuted"
    result = run(
        text.replace("T pop()", "/*@ requires client: this.top != \\null; */ T pop()"), engine=engine
    )
    assert (result.verdict, result.stats.engine) == ("proved", engine)


@pytest.mark.parametrize(
    "members",
    [
        "private static int made; private int id = made++; int f() { return 1 / (id - 1); }",
        "private int n; void set(int n) { this.n = n; } void f(Test other) { assert n == other.n; }",
        "Test() { throw new IllegalStateException(); } int f() { return 1; }",
    ],
)
def test_one_object_proves_nothing_of_a_class_that_is_not_sealed(run, members):
    assert run(f"class Test {{ {members} }}", engine="hrg").verdict == "unknown"


def test_a_collection_may_be_the_object_itself(run):
    assert unproved(run(LIST.replace("MORE", "public void f(Iterable<T> all) { assert all != this; }"))) == {
        "f"
    }


def test_termination_keeps_the_clients(run):
    assert run(LIST.replace("MORE", ""), check_termination=True).verdict == "proved"
    endless = "public void f() { for (Node<T> n = head; n != null;) n.item = null; }"
    assert unproved(run(LIST.replace("MORE", endless), check_termination=True)) == {"f"}


def test_the_class_of_another_file_is_built_by_its_own_methods(run, tmp_path):
    (tmp_path / "Count.java").write_text(
        "class Count { private int n = 1; int get() { return n; } void clear() { n = 0; } }"
    )
    result = run("class Test { static int f(Count c) { return 1 / c.get(); } }")
    assert [part.name for part in result.functions] == ["f"]
    assert "client: v1 = new Count(); v1.clear(); Test.f(v1)" in result.findings[0].notes


@pytest.mark.parametrize(("is_strict", "verdict"), [(False, "unknown"), (True, "refuted")])
def test_a_class_that_cannot_be_made_has_no_proof(run, is_strict, verdict):
    result = run(
        "class Test { private int zero = 0, n = 1 / zero; int get() { return n; } }", strict_api=is_strict
    )
    assert (result.verdict, unproved(result)) == (verdict, {"Test.new", "get"})


@pytest.mark.parametrize(
    ("members", "statements", "verdict", "open"),
    [
        ("", "t.add(1); t.pop();", "proved", set()),
        ("", "t.pop();", "refuted", {"main"}),
        ("public T peek() { return head.item; }", "t.add(1); t.peek();", "unknown", {"peek"}),
    ],
)
def test_a_demonstration_does_not_hide_its_class(run, members, statements, verdict, open):
    main = f"public static void main(String[] args) {{ Test<Integer> t = new Test<>(); {statements} }}"
    result = run(LIST.replace("MORE", members + main))
    assert (result.verdict, unproved(result)) == (verdict, open)
    assert run(LIST.replace("MORE", members + main), function="main").verdict != "unknown"


@needs_java
@pytest.mark.parametrize(
    ("members", "exception"),
    [
        ("public void f(Comparator<T> c, T t) { if (c.compare(t, pop()) > 0) throw new Error(); }", "Error"),
        (
            "public static void f(String s, int[][] a, List<Integer> all, char c, long n) {"
            " if (s.length() > 1 && a.length > 0 && !all.isEmpty()) throw new Error(); }",
            "Error",
        ),
        (
            "public Iterator<T> twice() { return new Iterator<T>() { int n = 2;"
            " public boolean hasNext() { return --n >= 0; } public T next() { n /= n; return null; } }; }",
            "ArithmeticException",
        ),
    ],
)
def test_a_client_is_replayed(run, members, exception, tmp_path):
    text = LIST.replace('throw new NoSuchElementException("empty")', "return null").replace("MORE", members)
    out = tmp_path / "Fault.java"
    out.write_text(dict(run(text, strict_api=True, reproducer=str(out)).artefacts)[str(out)])
    native = subprocess.run(["java", "-ea", "-XX:TieredStopAtLevel=1", out], capture_output=True, text=True)
    assert f"java.lang.{exception}" in native.stderr, native.stderr


def test_contracts_say_what_may_be_null(run):
    result = run(
        "class Test { static int f(int[] a, String s) { return s == null ? a.length : 0; } }",
        show_contracts=True,
    )
    assert result.notes[1:] == (
        "    `a` is an array of any length, never null",
        "    `s` is any string, or null",
    )


def test_a_client_reaches_each_of_many_methods(run):
    methods = "".join(f"public int get{n}() {{ return {'next.' * (n == 277)}key; }}\n" for n in range(300))
    assert unproved(run(f"class Test {{ private Test next; private int key;\n{methods}}}")) == {"get277"}
