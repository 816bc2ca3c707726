"""Java, projects, reports, the verbs besides `check`, and the formula and model languages."""

from collections.abc import Callable
from html import escape

from family import Family
from heap import PRELUDE, each, one_list, whole

Files = dict[str, str]

# Java

DRAIN = """Node# head = null;
while (Verifier.nondetBoolean()) { Node# node = new Node#(); node.next = head; head = node; }
while (head != null) head = head.next;"""


def java(members: str, main: str | None = None) -> Files:
    entry = "" if main is None else f"public static void main(String[] args) {{\n{main}\n}}\n"
    node = "static class Node { Node next; int key; }"
    return {"Input.java": f"// By Zoë.\nclass Input {{\n{node}\n{members}\n{entry}}}\n"}


def classes(n: int) -> Files:
    members = f"static class Node# {{ Node# next; static void run() {{\n{DRAIN}\n}} }}"
    return java(each(n, members), each(n, "Node#.run();"))


def subclasses(n: int) -> Files:
    members = "abstract static class Shape { abstract int sides(); }\n"
    members += each(n, "static class Shape# extends Shape { int sides() { return #; } }")
    return java(members, each(n, "assert new Shape#().sides() == #;"))


def methods(n: int) -> Files:
    return java(each(n, f"static void run#() {{\n{DRAIN.replace('#', '')}\n}}"), each(n, "run#();"))


def fields(n: int) -> Files:
    members = f"static class Wide {{ {each(n, 'Node f#;', ' ')} }}\n" + each(n, "static Node s#;")
    return java(members, "Wide wide = new Wide();\n" + each(n, "s# = wide.f# = new Node(); s#.key = #;"))


def contracts(n: int) -> Files:
    reverse = """/*@ requires \\list(x, next); ensures \\list(\\result, next); */
static Node reverse#(Node x) {
    Node y = null;
    while (x != null) { Node t = x; x = t.next; t.next = y; y = t; }
    return y;
}"""
    return java(each(n, reverse))


def public_methods(n: int) -> Files:
    pair = """public void push#() { Node node = new Node(); node.key = #; node.next = top; top = node; }
public boolean has#() { for (Node p = top; p != null; p = p.next) if (p.key == #) return true;
    return false; }"""
    return java(f"private Node top;\n{each(n // 2, pair)}")


def handlers(n: int) -> Files:
    attempt = "try { key(null); } catch (NullPointerException e) { count++; } finally { count--; }"
    return java("static int key(Node node) { return node.key; }", f"int count = 0;\n{each(n, attempt)}")


# Projects and reports


def numbered(n: int, name: str, text: str) -> Files:
    return {name.replace("#", str(i)): text.replace("#", str(i)).replace("%", "#") for i in range(n)}


def java_files(n: int) -> Files:
    main = f"public static void main(String[] args) {{\n{DRAIN}\n}}"
    return numbered(n, "Input#.java", f"class Node# {{ Node# next; }}\nclass Input# {{ {main} }}\n")


def c_files(n: int) -> Files:
    """Each program uses one file of the library, through a header of its own."""
    library = (PRELUDE % "").replace("#", "%") + f"static void work(void) {{\n{one_list()}}}\n"
    return (
        numbered(n // 2, "lib/part#.c", library + "void part#(void) { work(); }\n")
        | numbered(n // 2, "lib/part#.h", "void part#(void);\n")
        | numbered(n // 2, "app#/main.c", '%include "part#.h"\nint main(void) { part#(); }\n')
    )


def database(n: int) -> Files:
    sources = [name for name in c_files(n) if name.endswith(".c")]
    entries = (
        f'{{"directory": ".", "file": "{s}", "command": "cc -Ilib -DN={i} {s}"}}'
        for i, s in enumerate(sources)
    )
    return c_files(n) | {"compile_commands.json": f"[{', '.join(entries)}]"}


def failures(n: int) -> Files:
    return {"input.vpr": each(n, "method m#(x: Int) {\n  assert x > #\n}")}


def faults(n: int) -> Files:
    function = (
        "void test#(void) { struct node *p = calloc(1, sizeof *p); if (p) p->next->next = p; free(p); }"
    )
    return {"input.c": PRELUDE % "" + each(n, function)}


def c_functions(n: int) -> Files:
    return {"input.c": whole(each(n, "f#();"), before=each(n, f"static void f#(void) {{\n{one_list()}}}"))}


# Formulas and models


def predicates(n: int) -> Files:
    closed = "pred closed#(var2 S) = # in S & all1 p: p in S & p > 0 => p - 1 in S;"
    claims = (closed + "\nall2 S: closed#(S) => 0 in S;").replace("= # in", "= 3 in")
    return {"input.mona": each(n, claims)}


def inclusions(n: int) -> Files:
    names = ", ".join(f"S{i}" for i in range(n + 1))
    chain = " & ".join(f"S{i} sub S{i + 1}" for i in range(n))
    return {"input.mona": f"all2 {names}: {chain} => S0 sub S{n};"}


def phases(n: int) -> Files:
    """The holder of the token goes through so many phases before it passes the token on."""

    def step(name: str, change: str) -> str:
        return f"Transition {name} {{ init: a; a -> a N/N; {change} c -> c N/N; accepting: c; }}\n"

    held = " | ".join(f"T{i}" for i in range(n + 1))
    text = "Initial { init: a; a -> b T0; b -> b N; accepting: b; }\n"
    text += "".join(step(f"t{i}", f"a -> c T{i}/T{i + 1};") for i in range(n))
    text += step("pass", f"a -> b T{n}/N; b -> c N/T0;")
    text += f"Bad {{ init: a; a -> a N; a -> b {held}; b -> b N; "
    text += f"b -> c {held}; c -> c N | {held}; accepting: c; }}"
    return {"input.rmc": text}


def rewrite_rules(n: int) -> Files:
    rules = "".join(f"P{i} -> P{i + 1} . Done;\n" for i in range(n))
    return {"input.rmc": f"processes; Initial {{ P0; }} Rules {{ {rules} }} Bad {{ active: Done; }}"}


def segments(n: int) -> Files:
    chain = " ".join(f"(ls x{i} x{i + 1})" if i % 2 else f"(pto x{i} (node x{i + 1}))" for i in range(n))
    text = f"""(set-logic QF_SHLS) (declare-sort Ref 0)
(declare-datatypes ((Node 0)) (((node (next Ref))))) (declare-heap (Ref Node))
(define-fun-rec ls ((a Ref) (b Ref)) Bool (or (and (= a b) (_ emp Ref Node))
  (exists ((c Ref)) (and (distinct a b) (sep (pto a (node c)) (ls c b))))))
{each(n + 1, "(declare-const x# Ref)")}
(assert (and (= x{n} (as nil Ref)) (sep {chain})))
(assert (not (ls x0 x{n})))
(check-sat)"""
    return {"input.smt2": text}


def walks(n: int) -> Files:
    loops = "".join(
        f"start{i} rewind() test{i}\ntest{i} step() test{i}\ntest{i} done() start{i + 1}\n" for i in range(n)
    )
    program = f"""%p head(v) unique
%p at(v) unique
%p next(v, w) function
%%
%action rewind() {{ {{ at(v) = head(v) }} }}
%action step() {{ %f {{ at(v) & next(v, w) }} %p E(v) at(v) {{ at(v) = E(w) at(w) & next(w, v) }} }}
%action done() {{ %p !E(v) at(v) }}
%%
{loops}"""
    start = "%n = {a, b} %p = { sm = {b: 1/2} head = {a} next = {a->b: 1/2, b->b: 1/2} }"
    return {"input.tvp": program, "input.tvs": start}


def graph(edges: list[tuple[int, str, int]]) -> str:
    nodes = dict.fromkeys(node for source, _, target in edges for node in (source, target))
    label = '<attr name="label"><string>{}</string></attr>'.format
    body = "".join(f'<node id="n{node}"/>' for node in nodes)
    body += "".join(f'<edge from="n{a}" to="n{b}">{label(escape(text))}</edge>\n' for a, text, b in edges)
    return f"<gxl><graph>{body}</graph></gxl>"


def rules(n: int) -> Files:
    made = {
        f"g.gps/r{i}.gpr": graph([(0, f"del:flag:p{i}", 0), (0, f"new:flag:p{i + 1}", 0)]) for i in range(n)
    }
    return made | {"g.gps/start.gst": graph([(0, "flag:p0", 0)])}


def path(n: int) -> Files:
    """So many states, each of so many nodes."""
    return {
        "g.gps/move.gpr": graph([(0, "del:flag:at", 0), (0, "next", 1), (1, "new:flag:at", 1)]),
        "g.gps/start.gst": graph([(0, "flag:at", 0), *((i, "next", i + 1) for i in range(n))]),
    }


def counter(n: int) -> Files:
    return {
        "g.gps/count.gpr": graph([(0, f"test:value < {n}", 0), (0, "let:value = value + 1", 0)]),
        "g.gps/start.gst": graph([(0, "let:value = 0", 0)]),
    }


def checked(name: str, size: int, files: Callable[[int], Files], options: str = "") -> Family:
    return Family(name, size, files, f"check {next(iter(files(2))).split('/')[0]} {options}")


FAMILIES = [
    checked("Java classes", 10, classes),
    checked("Java subclasses", 20, subclasses),
    checked("Java methods", 10, methods),
    checked("Java fields", 20, fields),
    checked("Java contracts", 10, contracts),
    checked("Java public methods", 10, public_methods),
    checked("Java handlers", 10, handlers),
    Family("Project of Java files", 30, java_files, "check . --no-cache"),
    Family("Project of C files", 30, c_files, "check . --no-cache --assume-shapes"),
    Family("Project of C files, cached", 30, c_files, "check . --assume-shapes", is_repeated=True),
    Family("Project of Java files, cached", 30, java_files, "check .", is_repeated=True),
    Family("Project with a database", 30, database, "check compile_commands.json --assume-shapes"),
    *(checked(f"Report as {form}", 200, failures, f"--format {form}") for form in ("text", "json", "sarif")),
    checked("Report as a page", 200, failures, "--html report.html"),
    checked("Report with pictures", 5, faults, "--entry 'test*' --html report.html"),
    Family("Verb explore, C", 3, c_functions, "explore input.c --output space.dot"),
    Family("Verb explore, states", 2000, counter, "explore g.gps --output space.json"),
    Family("Verb compare, C", 2, c_functions, "compare input.c --engines sl,forest,hrg"),
    Family("Verb compare, Viper", 50, failures, "compare input.vpr"),
    Family("Verb compare, mutants", 4, c_functions, "compare input.c --mutants --engine sl --max-mutants 4"),
    Family("Verb enumerate", 100_000, lambda n: {}, "enumerate fct 1 {n}"),
    checked("MONA predicates", 100, predicates),
    checked("MONA variables", 20, inclusions),
    checked("Regular model, transitions", 5, phases),
    checked("Regular model, rewrite rules", 5, rewrite_rules),
    checked("SL-COMP segments", 20, segments),
    checked("TVP loops", 20, walks),
    checked("Groove rules", 50, rules),
    checked("Groove nodes", 30, path),
    checked("Groove states, CTL", 2000, counter, "--ctl 'AG EF final'"),
    checked("Groove states, LTL", 2000, counter, "--ltl 'F G !count'"),
]
