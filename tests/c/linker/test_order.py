"""A proof covers every order of evaluation that C allows, and no other."""

import pytest

from heapwright.forms import commands
from heapwright.forms.cloning import PARAMETERS
from heapwright.forms.commands import Branch, Command
from heapwright.forms.expressions import ORDER, Choice

TRAIL = "int t; int s(int d) { t = t * 10 + d; return 0; } int two(int a, int b) { return 0; }"
NODE = """struct n { struct n *l, *r; int v; }; int add(int a, int b) { return a + b; }
struct n *make(void) { struct n *p = malloc(sizeof *p); if (!p) abort(); p->l = p->r = 0; p->v = 1;
    return p; }"""
GROW = "int n, a[4]; int grow(void) { n = 4; return 0; }"


def main(declarations, body):
    return f"{declarations}\nint main(void) {{ {body}; return 0; }}"


#: For each expression, the orders in which it may call `s`.
ORDERS = {
    "s(1) + s(2)": {12, 21},
    "two(s(1), s(2))": {12, 21},
    "two(s(1), s(2 + s(3)))": {132, 312, 321},
    "(s(1), s(2)) + s(3)": {123, 132, 312},
    "s(1) + s(2) + s(3)": {123, 132, 213, 231, 312, 321},
    "(s(1) || s(2)) * s(3)": {123, 132, 312},
    "(s(1) ? s(3) : s(2)) < s(3)": {123, 132, 312},
    "(s(1), two)(s(2), 0)": {12, 21},
    "(int[]){s(1), s(2)}[s(3)]": {123, 132, 213, 231, 312, 321},
    "({ s(1); s(2); }) + s(3)": {123, 132, 312},
    "s(1) || s(2)": {12},
    "s(1 + s(2))": {21},
}


@pytest.mark.parametrize("expression", ORDERS)
def test_exactly_the_allowed_orders_are_run(build, expression):
    allowed = " || ".join(f"t == {order}" for order in ORDERS[expression])
    assert build(main(TRAIL, f"{expression}; assert({allowed})")).result().verdict == "proved"
    for order in ORDERS[expression]:
        assert build(main(TRAIL, f"{expression}; assert(t != {order})")).result().verdict == "refuted", order


FAULTY = {
    "read after call": main(GROW, "a[n + grow()] = 1"),
    "read before call": main(GROW, "assert(grow() + n == 4)"),
    "target": main(GROW, "a[n] = grow()"),
    "target of an update": main(GROW, "a[n] += grow()"),
    "through a pointer": main("int set(int *p) { return *p = 1; }", "int x = 0; assert(x + set(&x) == 1)"),
    "through a stored pointer": main(
        "int x, *p = &x; int set(void) { return *p = 1; }", "assert(x + set() == 1)"
    ),
    "through a function pointer": main(GROW + "int (*f)(void) = grow;", "a[n + f()] = 1"),
    "freed": main(
        NODE + "int drop(struct n *p) { free(p); return 0; }", "struct n *p = make(); add(drop(p), p->v)"
    ),
    "free itself": main(NODE, "struct n *p = make(); add((free(p), 0), p->v)"),
    "between two loads": main(
        NODE + "struct n *g; int swap(void) { struct n *old = g; g = make(); free(old); return 0; }",
        "g = make(); add(swap(), g->v)",
    ),
    "hidden by abort": main("int *p; int need(int *q) { if (!q) exit(0); return 0; }", "need(p) + *p"),
    "hidden by a loop": main("int *p; int spin(void) { while (!p); return 0; }", "spin() + *p"),
    "hidden by return": main("int *p;", "({ if (!p) return 0; 1; }) + *p"),
    "struct argument": main(
        "struct s { int v; } g; int bump(void) { return g.v = 1; } int get(struct s c, int b) "
        "{ return c.v; }",
        "assert(get(g, bump()) == 1)",
    ),
    "initialiser list": main(GROW, "int b[] = {n, grow()}; assert(b[0] == 0)"),
    "lost update": main("int x; int inc(void) { return ++x; }", "(x = x + 1) + inc(); assert(x == 2)"),
    "library": main("char *strcpy(char *, const char *); char b[4];", 'assert(b[0] + !strcpy(b, "a") == 0)'),
    "punned": main(
        "struct a { int x, y; } g; struct b { int u, w; }; int set(struct b *p) { return p->w = 1; }",
        "assert(g.y + set((struct b *)&g) == 1)",
    ),
    "recursive writer": main(
        "int x; int r(int n) { return n ? r(n - 1) : (x = 1); }", "assert(x + r(2) == 1)"
    ),
}


@pytest.mark.parametrize("name", FAULTY)
def test_a_fault_in_any_order_is_found(build, name):
    assert build(FAULTY[name]).result().verdict == "refuted"


UNDEFINED = [
    "i++ + i++", "i = i++", "i = ++i", "i += i++", "a[i] = i++", "two(i++, i)", "(i = 1) + (i = 2)",
    "g++ + g++", "g = g++", "g + (g = 1)", "(*p)++ + g", "*p = g++", "a[0]++ + a[i]", "a[i] = a[0]++",
    "i = i++ + two(0, 0)",
]  # fmt: skip
DEFINED = [
    "i = (i++, 0)", "i = two(i++, 0)", "i++ && i++", "i = i++ ? 1 : 0", "a[i] = a[i + 1]++",
    "a[0]++ + a[i + 1]++",
    "g = two(g++, 0)", "*p = a[0]++", "*p = g = 1", "i = ({ i++; })", "b.x++ + b.y++; assert(b.x && b.y)",
    "g++ + inc(); assert(g == 2)", "g += inc(); assert(g == 2)", "(b.x = 1) + sety(); assert(b.y == 1)",
]  # fmt: skip
OBJECTS = """int g, a[4], *p = &g; struct { unsigned x : 2, y : 2; } b;
int two(int a, int b) { return 0; } int inc(void) { return ++g; } int sety(void) { return b.y = 1; }"""


@pytest.mark.parametrize("statement", UNDEFINED)
def test_unsequenced_modifications_are_never_proved(build, statement):
    result = build(main(OBJECTS, f"int i = 0; {statement}")).result()
    assert result.verdict == "unknown"
    assert "no sequence point" in result.reason


@pytest.mark.parametrize("statement", DEFINED)
def test_sequenced_modifications_are_proved(build, statement):
    assert build(main(OBJECTS, f"int i = 0; {statement}")).result().verdict == "proved"


TREES = (
    NODE
    + """int count; struct pair { int a, b; };
int size(struct n *t) { return t ? 1 + size(t->l) + size(t->r) : 0; }
struct n *join(struct n *l, struct n *r) { struct n *p = make(); p->l = l; p->r = r; return p; }
struct n *copy(struct n *t) { return t ? join(copy(t->l), copy(t->r)) : 0; }
int mark(struct n *t) { t->v = 2; return 0; } int tick(void) { return ++count; }
struct pair pair(struct n *t) { struct pair p = {t->v, size(t)}; return p; }
int sum(struct pair p, struct pair q) { return p.a + q.b; }"""
)


@pytest.mark.parametrize(
    "statement",
    [
        "size(t->l) + size(t->r)",
        "copy(t)",
        "t->l->r = make()",
        "t->l->r = t->r = t",
        "add(mark(t), size(t->l))",
        "add(tick(), t->v)",
        "sum(pair(t), pair(t->l))",
        "struct pair p = {size(t), size(t->l)}; free(&p)",
    ],
)
def test_ordinary_code_has_one_order(build, statement):
    program = build(main(TREES, f"struct n *t = make(); {statement}")).program()
    tests = [c.condition for f in program.functions.values() for c in f.code if isinstance(c, Branch)]
    assert not any(isinstance(test, Choice) and test.source == ORDER for test in tests)


def test_recursion_that_frees_in_both_operands_is_proved(build):
    functions = """int __VERIFIER_nondet_int(void);
    struct n *tree(void) { if (__VERIFIER_nondet_int()) return 0;
        struct n *p = make(); p->l = tree(); p->r = tree(); return p; }
    int drop(struct n *t) { if (!t) return 0; int n = drop(t->l) | drop(t->r); free(t); return n; }"""
    assert build(main(NODE + functions, "drop(tree())")).result(engine="sl").verdict == "proved"


def test_too_many_orders_are_unknown(build):
    result = build(main(TRAIL, " + ".join(["s(0)"] * 14))).result()
    assert "too many orders" in result.reason


def test_a_contract_holds_in_every_order(build):
    text = """int n;
    /*@ assigns n; ensures n == 1 && \\result == 0; */ int bump(void);
    /*@ requires n == 0; ensures CLAIM; */ int f(void) { return n + bump(); }"""
    assert build(text.replace("CLAIM", "\\result == 0")).result().verdict in ("failed", "refuted")
    assert build(text.replace("CLAIM", "0 <= \\result <= 1")).result().verdict == "proved"


def test_every_command_can_be_cloned():
    kinds = {kind for kind in vars(commands).values() if isinstance(kind, type) and issubclass(kind, Command)}
    assert kinds - {Command, commands.Access} == PARAMETERS.keys()
