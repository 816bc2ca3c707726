"""`snprintf` and `sscanf` against the C library of this machine, on generated formats and arguments."""

import ctypes
import platform
import random

import pytest

from heapwright import Options, check
from heapwright.semantics.world import escaped

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="compares with glibc")
INTEGERS = [0, 1, -1, 7, 8, 255, 256, -128, 65535, 99999, 2**31 - 1, -(2**31)]
REALS = [0.0, -0.0, 0.5, 1.5, 2.5, 0.1, 9.9999, 1e-5, 123456.789, 999999.4, 1e21, -3e-310, float("inf")]
WORDS = ["12", "-7", "+3", "0x1f", "0x", "017", "9a", "abc", "a-c]", "-", " ", "  ", ",", "%", "\n"]


def printed_case(pick):
    letter = pick.choice("ddiuoxXcsffeEgGa")
    flags = "".join(pick.sample("-+ #0", pick.randrange(3))) if letter not in "cs" else pick.choice(["", "-"])
    width, precision = pick.choice(["", "", "3", "12", "*"]), pick.choice(["", "", ".", ".1", ".4", ".*"])
    precision = "" if letter == "c" else precision
    stars = [pick.randrange(-9, 10) for _ in range((width + precision).count("*"))]
    length = pick.choice(["", "", "hh", "h", "ll"]) if letter in "diuoxX" else ""
    if letter == "s":
        word = pick.choice(WORDS).encode()
        value, spelt = word, f'"{escaped(word)}"'
    elif letter in "feEgGa":
        real = pick.choice(REALS)
        value, spelt = ctypes.c_double(real), real.hex().replace("inf", "__builtin_inf()")
    else:
        number = pick.randrange(32, 127) if letter == "c" else pick.choice(INTEGERS)
        value, spelt = (
            (ctypes.c_longlong(number), f"{number}ll") if length == "ll" else (number, f"(int){number}")
        )
    format, size = f"[%{flags}{width}{precision}{length}{letter}]%%", pick.choice([64, 64, 5])
    buffer = ctypes.create_string_buffer(64)
    result = ctypes.CDLL(None).snprintf(buffer, size, format.encode(), *stars, value)
    call = f'snprintf(b, {size}, "{format}", {", ".join([*map(str, stars), spelt])})'
    return f'assert({call} == {result} && !strcmp(b, "{escaped(buffer.value)}"));'


def scanned_case(pick):
    directives = [
        "%d",
        "%i",
        "%x",
        "%o",
        "%2d",
        "%hhu",
        "%ld",
        "%s",
        "%2s",
        "%c",
        "%2c",
        "%[a-c]",
        "%[^,]",
        "%[]-]",
    ]
    format = "".join(pick.choices([*directives, "%n", "%*d", " ", ",", "%%"], k=2))
    text = "".join(pick.choices(WORDS, k=pick.randrange(4))).encode()
    targets = [ctypes.create_string_buffer(24) for _ in range(2)]
    result = ctypes.CDLL(None).sscanf(text, format.encode(), *targets)
    same = " && ".join(f'!memcmp(t[{n}], "{escaped(t.raw[:12])}", 12)' for n, t in enumerate(targets))
    call = f'sscanf("{escaped(text)}", "{format}", t[0], t[1])'
    return f"memset(t, 0, sizeof t); assert({call} == {result} && {same});"


@pytest.mark.parametrize(("case", "count"), [(printed_case, 400), (scanned_case, 200)])
def test_the_models_give_what_glibc_gives(case, count, tmp_path):
    pick = random.Random(count)
    lines = [f"#include <{name}.h>" for name in ("assert", "stdio", "string")]
    lines += ["int main(void) {", "char b[64], t[2][24];", *(case(pick) for _ in range(count)), "}"]
    (tmp_path / "a.c").write_text("\n".join(lines))
    result = check(tmp_path / "a.c", Options(engine="bounded", timeout=120))
    assert result.verdict == "proved", result.reason or lines[result.findings[0].position.line - 1]
