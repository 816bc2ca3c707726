"""Runs a generator that is written in C. Memory use does not grow with the number of arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache

from heapwright.forms.program import Function, Program
from heapwright.forms.types import POINTER
from heapwright.generators.catalogue import LARGEST_SIZE, LIBRARY
from heapwright.options import Options
from heapwright.result import GaveUp, Position

Step = Callable[[list[int], int, int], int]

#: How many numbers are gathered before they are turned into text.
_BATCH = 1 << 15


class Generator:
    """The functions `first_x(a, n)` and `next_x(a, n)` of a program; both may take a bound k too."""

    def __init__(self, program: Program) -> None:
        from heapwright.generators.python import translate

        first, following = _entry(program, "first_"), _entry(program, "next_")
        self.has_bound = len(following.parameters) == 3
        self._first: Step = translate(first, program)
        self._next: Step = translate(following, program)

    def _start(self, n: int, k: int) -> list[int] | None:
        for size in (n, k):
            if type(size) is not int or not 0 <= size <= LARGEST_SIZE:
                raise ValueError(f"a size must be a whole number from 0 to {LARGEST_SIZE}, not {size!r}")
        array = [0] * n
        return array if self._first(array, n, k) else None

    def arrays(self, n: int, k: int) -> Iterator[tuple[int, ...]]:
        def onwards(array: list[int], step: Step) -> Iterator[tuple[int, ...]]:
            yield tuple(array)
            while step(array, n, k):
                yield tuple(array)

        start = self._start(n, k)
        return iter(()) if start is None else onwards(start, self._next)

    def count(self, n: int, k: int) -> int:
        array, step, total = self._start(n, k), self._next, 1
        if array is None:
            return 0
        while step(array, n, k):
            total += 1
        return total

    def lines(self, n: int, k: int) -> Iterator[bytes]:
        """The arrays as text, one a line, in pieces. The first pieces are small, so that they come soon."""
        array, step, rows = self._start(n, k), self._next, 1
        if array is not None and not n:
            yield b"\n"
        while array:
            batch: list[int] = []
            for _ in range(rows):
                batch += array
                if not step(array, n, k):
                    array = []
                    break
            yield _text(batch, n)
            rows = min(2 * rows, _BATCH // n + 1)


def _text(numbers: list[int], width: int) -> bytes:
    """Formats bytes by whole columns of digits, which is many times faster than number by number."""
    rows = len(numbers) // width
    try:
        values = bytes(numbers)
    except ValueError:
        return ((b"%d " * width)[:-1] + b"\n") * rows % tuple(numbers)
    columns = [column for table in _digit_tables() if (column := values.translate(table)).strip(b"\0")]
    pitch = len(columns) + 1
    text = bytearray(pitch * len(values))
    for place, column in enumerate([*columns, (b" " * (width - 1) + b"\n") * rows]):
        text[place::pitch] = column
    return bytes(text) if pitch == 2 else bytes(text).replace(b"\0", b"")


@cache
def _digit_tables() -> list[bytes]:
    padded = [str(number).rjust(3, "\0").encode() for number in range(256)]
    return [bytes(digits[place] for digits in padded) for place in range(3)]


def _entry(program: Program, prefix: str) -> Function:
    """The outermost function with this prefix: that of a base family is called by it."""
    from heapwright.forms.flow import call_graph

    called = {name for callees in call_graph(program).values() for name in callees}
    found = [
        f
        for name, f in program.functions.items()
        if name.startswith(prefix) and f.code and name not in called
    ]
    kinds = [parameter.type.kind == POINTER for parameter in found[0].parameters] if len(found) == 1 else []
    if kinds not in ([True, False], [True, False, False]):
        wanted = f"`int {prefix}x(int a[], int n)`, which may also take `int k`"
        raise GaveUp(f"a generator defines exactly one function {wanted}", Position(program.file))
    return found[0]


@cache
def load(path: str, flags: tuple[str, ...] = ()) -> Generator:
    """The generator in a C file, which may include the library's patterns. It must have been proved."""
    from heapwright.frontends.c.reader import read

    return Generator(read(path, Options(flags=(f"-I{LIBRARY}", *flags))))
