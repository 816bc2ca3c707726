"""Random C programs of declarations, initialisers, and side effects in odd places. None is undefined.

Each side effect steps a counter of its own, so their order does not matter, but their number does. Every
counter and every scalar goes into the checksum of `include/csmith.h`.
"""
# ruff: noqa: E501

import random
import re

INTEGERS = [
    "_Bool",
    "char",
    "unsigned char",
    "short",
    "int",
    "unsigned",
    "long",
    "unsigned __int128",
    "enum e",
]
SCALARS = [*INTEGERS, "float", "double", "long double"]
PRELUDE = """#include "csmith.h"
#include <stdarg.h>
#define SUM(x) do { uint64_t term = (x); transparent_crc(term); } while (0)
enum e;
typedef enum e later;
enum e { ZERO, MANY = 200 };
struct pair { short a; long b[2]; };
union word { unsigned whole; unsigned char bytes[4]; };
static int same(int x) { return x; }
static int old(a, b) char a; float b; { return a + (int)(b * 2); }
static struct pair paired(int x) { return (struct pair){x, {x + 1, x + 2}}; }
static long first(struct pair p) { return p.a++ + p.b[1]; }
static long corner(int n, int m, int rows[n][m + 1]) { n = m = 0; return sizeof *rows + rows[1][1]; }
static long mixed(int n, ...) {
    va_list list, again;
    va_start(list, n);
    long sum = va_arg(list, int);
    va_copy(again, list);
    sum += va_arg(list, double) * 2;
    sum += va_arg(list, struct pair).b[0];
    sum += va_arg(again, double);
    va_end(again), va_end(list);
    return sum;
}
"""

#: In a template `$e` is an expression from 0 to 99, `$n` one from 1 to 4, `$k` a constant from 0 to 99,
#: `$t` an integer type, `$f` a floating one, and `$x` a fresh name that is the same throughout.
EXPRESSIONS = """
($e ? $e : $e)
($e ?: $e)
($e && $e)
($e || $e)
($e, $e)
(($e + $e) / 2)
same($e)
({ int $x = $e; $e; $x; })
({ __label__ $x; if ($e & 1) goto $x; $e; $x: $e; })
_Generic(($t)$e, char: $e, int: $e, unsigned: $e, default: $e)
__builtin_choose_expr($k & 1, $e, $e)
(int)sizeof($e)
(int)sizeof(char[$n][$n])
(int)_Alignof(int[$n])
(int)__builtin_expect($e, 1)
(int){$e}
(int[]){$e, [2] = $e}[$k % 3]
(struct pair){.b[1] = $e}.b[$k & 1]
(int)(paired($e).b[$k & 1] % 100)
(int)(first(paired($e)) % 100)
(int)(mixed(0, (char)$e, ($f)$k > 9 ? 1.5f : 2, paired($e)) % 100)
(old($e, 1.75) % 100)
((union word)(unsigned)$e).bytes[0]
(int)(($f)$e / 3 + 0.4)
(__builtin_popcountl($e * 0x10203040506ul) + __builtin_clz($n) + __builtin_ctzll($n * 96) + __builtin_ffs($e) % 2) % 100
(int)(__builtin_bswap32($e * 0x10305u) % 100)
(__builtin_clrsb($e - 50) + __builtin_parity($e))
(int)__builtin_offsetof(struct pair, b[$n & 1])
(int)(((unsigned __int128)$e << 90 | 5) % 97)
(L"a\\x21\\u20ac"[$n - 1] % 100)
(u"z\\U0001f600"[$n - 1] % 100)
(__func__[$n] % 100)
(int)__real__(($n + 2.0i) * (5 + 1.0i))
__builtin_types_compatible_p($t, __typeof__(($t)$e))
"""
STATEMENTS = """
SUM($e);
{ typedef $t $x[$n][$n]; $x a, *p = &a; a[0][0] = $e; SUM(sizeof a + sizeof *p + sizeof a[0] + (*p)[0][0]); }
{ int n = $n + 1, a[n][n + 1], (*p)[n + 1] = a; n++; p++; (*p)[1] = $e; SUM(corner(2, n - 1, a) + (p - a)); }
{ int a[3][4], i = 0; SUM(sizeof(((int (*)[$n])a)[i++])); SUM(i); }
{ int n = $n, a[2][n], i = 0; __typeof__(a[i++]) b; SUM(sizeof b + i); }
{ int a[8]; SUM((char *)((int (*)[$n])a + 1) - (char *)a); }
switch ($e) { case 0 ... 9: SUM($e); case 50: { default: SUM($e); } break; case 70 ... 99: SUM(3); }
{ static void *to[] = {&&$xa, &&$xb}; goto *to[$e & 1]; $xa: SUM($e); $xb: SUM($e); }
{ int n = 0, *p = 0, *q; $x: q = p; p = &(int){n++}; if (n < 2) goto $x; SUM((p == q) + *q); }
for (int i = $n, j = $e; i--; j += $e) { if (j & 1) continue; SUM(j); }
do SUM($e); while (($e, 0));
{ $t v = $e; v += ($f)2.5; v *= $n; v >>= 1; v--; SUM(v); }
{ $t v; SUM(__builtin_mul_overflow($e - 20, ($t)$e, ({ static short s; &s; }))); v = $e; SUM(v); }
{ unsigned char r; SUM(__builtin_add_overflow($e, $e * 2, &r)); SUM(r); SUM(__builtin_sub_overflow(r, $e, &r)); SUM(r); }
{ _Atomic int v = $e; v += $e; v++; int w = $k; SUM(__atomic_fetch_xor(&w, v, 5)); SUM(__sync_nand_and_fetch(&w, $e)); }
{ int v = $e & 1, w = $e & 1; SUM(__atomic_compare_exchange_n(&v, &w, $e, 0, 5, 5)); SUM(v + 2 * w); }
{ int v = $e, w; __asm__ volatile("" : "=r"(w), "+r"(v) : "0"((int)$e), "g"($e)); SUM(v + w); }
{ struct pair a = paired($e), b = a; b.b[$e & 1]++; a = $e & 1 ? a : b; SUM(first(a) + a.a); }
{ struct { int a : 3; unsigned b : 13; _Bool c : 1; long d : 20; } s; s.b = $e * 99; s.a = $e; s.c = $e; s.d = -$e; s.a++; s.b -= 100; SUM(s.a + s.b + s.c + s.d); }
{ static struct { char n; short rest[]; } s = {$k, {$k, [3] = $k}}; SUM(s.n + s.rest[$n - 1]); }
{ int __attribute__((vector_size(16))) v = {$e, $e}, w = v * 2 + 1; w[$n - 1] = 7; v = (v < w) ^ w; SUM(v[0] + v[3]); }
{ _Complex $f z = $e; z *= 1 + 2.0i; z -= $e; __imag__ z += 1; SUM((long)__real__ z + (long)__imag__ ~z + (z == 1.0i)); }
{ $f v = $e; v /= 7; v++; SUM(v * 1e6); SUM(v > 3 && !(-v > 0)); }
{ int v[2] = {0}; _Generic(0, int: v[$e & 1], long: v[$e & 1]) += $e; SUM(v[0] * 2 + v[1]); }
"""


class Shape:
    """A type, as the text around a name. `parts` are its members and elements, by their designators."""

    def __init__(self, before, after="", parts=(), length=0):
        self.before, self.after, self.parts, self.length = before, after, list(parts), length

    def declare(self, name):
        return f"{self.before} {name}{self.after}"

    def scalars(self, name):
        inner = [path for step, part in self.parts for path in part.scalars(name + step)]
        return inner or [name]


class Generator:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.names = 0
        self.counters = []

    def name(self):
        self.names += 1
        return f"v{self.names}"

    def expand(self, template, depth):
        holes = {
            "e": lambda: self.expression(depth),
            "n": lambda: f"({self.expression(depth)} % 4 + 1)",
            "k": lambda: str(self.rng.randrange(100)),
            "t": lambda: self.rng.choice(INTEGERS),
            "f": lambda: self.rng.choice(SCALARS[len(INTEGERS) :]),
        }
        return re.sub(r"\$(\w)", lambda hole: holes[hole[1]](), template.replace("$x", self.name()))

    def expression(self, depth):
        if depth and self.rng.random() < 0.6:
            return f"({self.expand(self.rng.choice(EXPRESSIONS.strip().splitlines()), depth - 1)})"
        self.counters.append(self.name())
        return f"({self.counters[-1]}++, {self.rng.choice([0, 1, self.rng.randrange(100)])})"

    def shape(self, depth):
        kind = self.rng.choice(
            ["scalar", "array", "struct", "struct", "union", "text"] if depth else ["scalar"]
        )
        if kind == "scalar":
            return Shape(self.rng.choice(SCALARS))
        if kind in ("array", "text"):
            element = Shape("char") if kind == "text" else self.shape(depth - 1)
            return self.array(element, self.rng.randint(1, 4))
        return self.union() if kind == "union" else self.struct(depth)

    def array(self, element, length):
        parts = [(f"[{index}]", element) for index in range(length)]
        return Shape(element.before, f"[{length}]{element.after}", parts, length)

    def union(self):
        """Its members have one size and no padding, so each is determined whichever is initialised."""
        members = [Shape("unsigned"), self.array(Shape("char"), 4), self.array(Shape("short"), 2)]
        self.rng.shuffle(members)
        named = [(self.name(), member) for member in members]
        text = " ".join(f"{member.declare(name)};" for name, member in named)
        return Shape(f"union {{ {text} }}", "", [(f".{name}", member) for name, member in named])

    def struct(self, depth):
        lines, parts = [], []
        for _ in range(self.rng.randint(1, 4)):
            name, member, roll = self.name(), self.shape(depth - 1), self.rng.random()
            if roll < 0.25:
                padding = self.rng.choice(["", "", "int : 0;", "int : 5;"])
                lines.append(
                    f"{padding} {self.rng.choice(['int', 'unsigned'])} {name} : {self.rng.randint(1, 31)};"
                )
                parts.append((f".{name}", Shape("int")))
            elif roll < 0.6 and member.parts and not member.length:
                lines.append(f"{member.before};")
                parts += member.parts
            else:
                lines.append(f"{member.declare(name)};")
                parts.append((f".{name}", member))
        packed = self.rng.choice(["", "", "", "__attribute__((packed))"])
        return Shape(f"struct {packed} {{ {' '.join(lines)} }}", "", parts)

    def initialiser(self, shape, is_constant):
        """Items without a designator are scalars, which fit wherever the list has got to."""

        def scalar():
            return (
                self.expression(1)
                if not is_constant and self.rng.random() < 0.25
                else str(self.rng.randrange(100))
            )

        if not shape.parts:
            return self.rng.choice(["%s", "%s", "{%s}"]) % scalar()
        if shape.length and shape.parts[0][1].declare("") == "char " and self.rng.random() < 0.6:
            return self.rng.choice(['"%s"', '{"%s"}']) % "wxyz"[: self.rng.randint(0, shape.length)]
        items = []
        for _ in range(self.rng.randint(0, 5)):
            if self.rng.random() < 0.5:
                items.append(scalar())
                continue
            designators, part = self.designators(shape)
            is_elided = "..." not in designators and self.rng.random() < 0.3
            items.append(f"{designators} = {scalar() if is_elided else self.initialiser(part, is_constant)}")
        return f"{{{', '.join(items)}}}"

    def designators(self, shape):
        step, part = self.rng.choice(shape.parts)
        if shape.length and self.rng.random() < 0.3:
            return f"{step[:-1]} ... {shape.length - 1}]", part
        if part.parts and self.rng.random() < 0.5:
            rest, part = self.designators(part)
            step += rest
        return step, part

    def declaration(self):
        shape, name, is_static = self.shape(3), self.name(), self.rng.random() < 0.4
        scalars = shape.scalars(name)
        sums = " ".join(
            f"transparent_crc({path});" for path in self.rng.sample(scalars, min(len(scalars), 30))
        )
        text = f"{shape.declare(name)} = {self.initialiser(shape, is_static)};"
        return f"{{ {'static ' if is_static else ''}{text}\n  {sums} SUM(sizeof {name}); }}"

    def program(self):
        lines = [self.declaration() for _ in range(2)]
        lines += [self.expand(self.rng.choice(STATEMENTS.strip().splitlines()), 2) for _ in range(3)]
        lines += [f"transparent_crc({counter});" for counter in self.counters]
        counters = "".join(f"int {counter}; " for counter in self.counters)
        body = "\n".join(lines)
        return f"{PRELUDE}{counters}\nint main(void) {{\n{body}\nfinish();\n}}\n"


def program(seed):
    return Generator(seed).program()
