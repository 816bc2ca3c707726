"""Random statements over integers of every width, bit-fields, unions and arrays end as they do natively.

python tests/soundness/test_arithmetic.py FIRST_SEED COUNT
"""
# ruff: noqa: E501

import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from heapwright import Options, check

TYPES = [
    "_Bool",
    "char",
    "unsigned char",
    "short",
    "unsigned short",
    "int",
    "unsigned",
    "long",
    "unsigned long",
]
NUMBERS = [
    "0",
    "1",
    "2",
    "7",
    "-1",
    "-3",
    "127",
    "255",
    "-128",
    "65535",
    "2147483647",
    "4294967295u",
    "-5L",
    "1ul << 63",
]
PLACES = [
    *(f"v{n}" for n in range(4)),
    *("s.a", "s.b", "s.low", "s.high", "s.u.whole", "s.u.half[1]", "s.u.bytes[2]", "t.a", "t.high"),
    *("p->b", "row[1]", "row[v0 & 3]", "*q", "((unsigned char *)&v3)[0]"),
]
PRELUDE = """#include <assert.h>
#include <stdio.h>
#include <string.h>
struct s { %s a; int low : 3; unsigned high : 11; union { unsigned whole; short half[2]; char bytes[4]; } u; %s b; };
static %s pass(%s x) { return x; }
"""


def expression(rng, depth):
    if depth == 0:
        return rng.choice(PLACES) if rng.random() < 0.7 else f"({rng.choice(NUMBERS)})"
    a, b, c = (expression(rng, rng.randrange(depth)) for _ in range(3))
    operator = rng.choice(["+", "-", "*", "&", "|", "^", "<", "<=", "==", "!=", ">", "&&", "||"])
    return rng.choice(
        [
            *[f"({a} {operator} {b})"] * 5,
            f"({a} {rng.choice('/%')} (({b} & 7) + 1))",
            f"({a} {rng.choice('/%')} -3)",
            f"({a} {rng.choice(['<<', '>>'])} ({b} & 15))",
            f"({rng.choice('-~!+')}{a})",
            f"(({rng.choice(TYPES)}){a})",
            f"({a} ? {b} : {c})",
            f"({a} ?: {b})",
            f"pass({a})",
        ]
    )


def statement(rng):
    place, value = rng.choice(PLACES), expression(rng, 3)
    return rng.choice(
        [
            *[f"{place} {rng.choice(['', '', '+', '-', '*', '&', '|', '^'])}= {value};"] * 6,
            f"{place} {rng.choice(['<<', '>>', '/', '%'])}= ({value} & 7) + 1;",
            f"sum = sum * 3 + ({place}){rng.choice(['++', '--'])};",
            f"sum = sum * 3 + {rng.choice(['++', '--'])}({place});",
            f"sum = sum * 3 + ({place} {rng.choice(['', '+'])}= {value});",
            f"switch ({value}) {{ case 0: {place} = 5; case -1: sum++; break; case 255: sum += 2; default: sum--; }}",
            rng.choice(["t = s;", "*p = t;", "p = p == &s ? &t : &s;", "memset(&s.u, v1, 3);"]),
            "memcpy(&t.u.bytes[1], &s.u, 3);",
        ]
    )


def program(seed):
    """With `END` where the sum is to be printed or asserted."""
    rng = random.Random(seed)
    element = rng.choice(TYPES[1:])
    lines = [f"{rng.choice(TYPES[1:] if n == 3 else TYPES)} v{n} = {rng.choice(NUMBERS)};" for n in range(4)]
    lines += [
        f"struct s s = {{{rng.choice(NUMBERS)}, 3, .u.whole = 70000, 2}}, t = {{.high = -1}}, *p = &s;",
        f"{element} row[4] = {{[1] = {rng.choice(NUMBERS)}, 9}}, *q = row + 2;",
        "unsigned long sum = 0;",
        *(statement(rng) for _ in range(12)),
        *(f"sum = sum * 31 + {place};" for place in PLACES),
    ]
    body = "\n".join(lines)
    return PRELUDE % tuple(rng.choice(TYPES) for _ in range(4)) + f"int main(void) {{\n{body}\nEND;\n}}\n"


def verdict(seed, folder):
    path = folder / "sum.c"
    path.write_text(program(seed).replace("END", 'printf("%lu", sum)'))
    subprocess.run(["cc", "-w", "-fwrapv", path, "-o", folder / "sum"], check=True)
    expected = subprocess.run([folder / "sum"], capture_output=True, text=True, check=True).stdout
    path.write_text(program(seed).replace("END", f"assert(sum == {expected}ul)"))
    return check(path, Options(engine="bounded", flags=("-fwrapv",))).verdict


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize("seed", range(20))
def test_the_sum_is_the_native_one(seed, tmp_path):
    assert verdict(seed, tmp_path) == "proved"


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]), int(sys.argv[1]) + int(sys.argv[2]))
    with tempfile.TemporaryDirectory() as scratch:
        wrong = [seed for seed in seeds if verdict(seed, Path(scratch)) != "proved"]
    print(f"{len(seeds)} programs, {len(wrong)} differ", *wrong)
