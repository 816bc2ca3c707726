"""Runs C functions natively, under AddressSanitizer and UBSan, and checks their contracts on each run."""

from __future__ import annotations

import random
import re
import subprocess
from itertools import combinations, islice
from pathlib import Path
from typing import Any, NamedTuple

from acsl_terms import RANGES, Pointer, Tree, Undecided, World, parse

PRELUDE = "typedef unsigned char byte; typedef __SIZE_TYPE__ size_t;\n"
_FUNCTION = re.compile(r"/\*@((?:(?!\*/).)*)\*/\n(\w+) (\w+)\(([^)]*)\)", re.S)
_DEFINITION = re.compile(r"(?:predicate|logic \w+) (\w+)\(([^)]*)\) =(.*?);\s*\*/", re.S)
_KEYWORD = re.compile(r"\b(requires|ensures|assigns|assumes|behavior|complete|disjoint|decreases)\b")
_TRIES, _RUNS = 1500, 150
#: A run that takes 100,000 basic blocks is cut short.
_RUNTIME = """#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
static jmp_buf out; static long fuel;
#define UNTRACED __attribute__((no_sanitize_coverage))
UNTRACED void __sanitizer_cov_trace_pc(void) { if (!--fuel) longjmp(out, 1); }
UNTRACED static long next(void) { long n; if (scanf("%ld", &n) != 1) exit(0); return n; }
static void *blocks[9]; static long sizes[9], count, widths[9];
#define AT(type, act) (long)(((type *)blocks[b])[i] act)
#define CELL(act) (widths[b] == 1 ? AT(byte, act) : widths[b] == 2 ? AT(short, act) \\
  : widths[b] == 4 ? AT(int, act) : AT(long, act))
UNTRACED static void *pointer(void) {
  long b = next(), i = next(); return b < 0 ? 0 : (char *)blocks[b] + i * widths[b]; }
UNTRACED static long call(long which);
UNTRACED int main(void) { for (;;) {
  long which = next(); count = next();
  for (int b = 0; b < count; b++) {
    widths[b] = next(); sizes[b] = next();
    /* A block ends where its allocation does, so even an empty one has no cell to read. */
    blocks[b] = sizes[b] ? malloc(widths[b] * sizes[b]) : (char *)malloc(8) + 8;
    for (int i = 0; i < sizes[b]; i++) CELL(= next()); }
  fuel = 100000;
  if (setjmp(out)) printf("endless"); else printf("%ld", call(which));
  for (int b = 0; b < count; b++) for (int i = 0; i < sizes[b]; i++) printf(" %ld", CELL());
  puts(""); fflush(stdout); } }
"""


class Function(NamedTuple):
    name: str
    result: str
    parameters: list[tuple[str, bool, str]]  #: the type or the pointer's target, whether a pointer, the name
    clauses: list[tuple[str, str, str]]  #: the behavior, the keyword, the text


class Case(NamedTuple):
    function: Function
    world: World
    types: list[str]  #: of the cells of each block


def _functions(text: str) -> list[Function]:
    found = []
    for contract, result, name, parameters in _FUNCTION.findall(text):
        clauses, behavior, parts = [], "", _KEYWORD.split(contract)
        for keyword, body in zip(parts[1::2], parts[2::2], strict=True):
            behavior = body if keyword == "behavior" else behavior
            clauses.append((behavior, keyword, body.strip().removesuffix(";")))
        declared = re.findall(r"(\w+) (\*?)(\w+)(?:,|$)", parameters)
        found.append(Function(name, result, [(t, bool(star), n) for t, star, n in declared], clauses))
    return found


def _wrapped(number: int, type: str) -> int:
    lowest, count = RANGES.get(type, RANGES["int"])
    return (number - lowest) % count + lowest


class Oracle:
    """Raises `Undecided` if a contract is outside the part of ACSL that `acsl_terms` reads."""

    def __init__(self, text: str, rng: random.Random) -> None:
        self._rng = rng
        self._code = re.sub(r"/\*.*?\*/|//[^\n]*", "", text, flags=re.S)
        self._functions = _functions(text)
        self._numbers = [int(number) for number in re.findall(r"\b\d+\b", text)] or [0]
        self._structs = {
            name: tuple(re.findall(r"int (\w+);", body))
            for body, name in re.findall(r"typedef struct \{(.*?)\} (\w+);", text, re.S)
        }
        if re.search(r"struct \{[^}]*\b(?!int )\w+ \w+;", text):
            raise Undecided
        self._definitions = {
            name: (re.findall(r"(\w+)(?:,|$)", parameters), parse(body))
            for name, parameters, body in _DEFINITION.findall(text)
        }
        self._trees = {
            clause: parse(f"list({clause})" if keyword == "assigns" else clause)
            for function in self._functions
            for _, keyword, clause in function.clauses
            if keyword in ("requires", "ensures", "assumes", "assigns")
        }
        tries = ((self._case(function) for _ in range(_TRIES)) for function in self._functions)
        self.cases = [case for cases in tries for case in islice(filter(self._is_allowed, cases), _RUNS)]

    def _number(self, type: str, daring: float) -> int:
        rng, (lowest, count) = self._rng, RANGES.get(type, RANGES["int"])
        if rng.random() >= daring:
            return max(lowest, rng.randint(-2, 5))
        edges = [lowest, lowest + count - 1, count // 4, rng.randrange(count), rng.choice(self._numbers)]
        return _wrapped(rng.choice((1, 1, -1)) * rng.choice(edges) + rng.randint(-1, 1), type)

    def _case(self, function: Function) -> Case:
        rng, daring, length = self._rng, self._rng.choice((0, 0, 0.2, 0.7)), self._rng.randint(0, 5)
        names: dict[str, Any] = {}
        blocks: list[list[int]] = []
        types: list[str] = []
        for type, is_pointer, name in function.parameters:
            fields = self._structs.get(type, ())
            if not is_pointer:
                names[name] = length if name == "n" and rng.random() < 0.8 else self._number(type, daring)
                continue
            cell_type = "int" if fields else type
            if rng.random() < 0.05:
                names[name] = Pointer(-1, 0, fields)
            elif cell_type in types and rng.random() < 0.3:
                block = types.index(cell_type)
                cell = rng.choice((0, rng.randint(0, len(blocks[block]))))
                names[name] = Pointer(block, cell - cell % (len(fields) or 1), fields)
            else:
                size = (length + (rng.random() < 0.3)) * (len(fields) or 1)
                cells = [self._number(cell_type, daring / 2) for _ in range(size)]
                names[name] = Pointer(len(blocks), 0, fields)
                blocks.append(sorted(cells) if rng.random() < 0.4 else cells)
                types.append(cell_type)
        return Case(function, World(names, blocks, blocks, self._definitions), types)

    def _assumes(self, case: Case, behavior: str) -> bool | None:
        clauses = [c for b, keyword, c in case.function.clauses if (b, keyword) == (behavior, "assumes")]
        truths = [case.world.truth(self._trees[clause]) for clause in clauses]
        return None if None in truths else all(truths)

    def _is_allowed(self, case: Case) -> bool:
        return all(
            self._assumes(case, behavior) is False or case.world.truth(self._trees[clause])
            for behavior, keyword, clause in case.function.clauses
            if keyword == "requires"
        )

    def _program(self) -> str:
        calls = []
        for which, function in enumerate(self._functions):
            reads = [
                f"{type} *{name} = pointer();" if is_pointer else f"{type} {name} = next();"
                for type, is_pointer, name in function.parameters
            ]
            call = f"{function.name}({', '.join(name for *_, name in function.parameters)})"
            value = f"{call}, 0" if function.result == "void" else call
            calls.append(f"if (which == {which}) {{ {' '.join(reads)} return {value}; }}")
        return f"{self._code}\n{_RUNTIME}static long call(long which) {{ {' '.join(calls)} abort(); }}\n"

    def _input(self, case: Case) -> str:
        numbers = [self._functions.index(case.function), len(case.types)]
        for type, cells in zip(case.types, case.world.now, strict=True):
            numbers += [RANGES[type][1].bit_length() // 8, len(cells), *cells]
        for value in case.world.names.values():
            numbers += value[:2] if isinstance(value, Pointer) else [value]
        return " ".join(str(_wrapped(number, "long")) for number in numbers)

    def fault(self, folder: Path, must_end: bool) -> str:
        """What some run does wrong, if any. Programs that were compiled into `folder` are used again."""
        program = self._program()
        binary = folder / f"{hash(program):x}"
        if not binary.exists():
            checks = ["-fsanitize=address,undefined", "-fno-sanitize-recover", "-fsanitize-coverage=trace-pc"]
            subprocess.run(
                ["gcc", "-w", *checks, "-xc", "-", "-o", binary], input=program.encode(), check=True
            )
        inputs, quiet = (
            "\n".join(map(self._input, self.cases)),
            {"ASAN_OPTIONS": "detect_leaks=0:symbolize=0"},
        )
        run = subprocess.run([binary], input=inputs, text=True, capture_output=True, env=quiet, timeout=60)
        lines = run.stdout.splitlines()
        for index, case in enumerate(self.cases):
            broken = self._broken(case, lines[index], must_end) if index < len(lines) else run.stderr[:300]
            if broken:
                return f"{case.function.name} on {case.world.names}, {case.world.now}: {broken}"
        return ""

    def _broken(self, case: Case, output: str, must_end: bool) -> str:
        function, before, types = case
        result, *numbers = output.split()
        if result == "endless":
            scalars = [value for value in before.names.values() if not isinstance(value, Pointer)]
            return "it does not end" * (must_end and all(abs(value) < 10 for value in scalars))
        cells = map(int, numbers)
        now = [[_wrapped(next(cells), t) for _ in block] for t, block in zip(types, before.now, strict=True)]
        after = before._replace(
            now=now, names=before.names | {"\\result": _wrapped(int(result), function.result)}
        )
        guards = {b: self._assumes(case, b) for b, _, _ in function.clauses}
        named = [guard for behavior, guard in guards.items() if behavior]
        for behavior, keyword, clause in function.clauses:
            if (
                (keyword == "ensures" and guards[behavior] and after.truth(self._trees[clause]) is False)
                or (keyword == "complete" and all(guard is False for guard in named))
                or (keyword == "disjoint" and any(a and b for a, b in combinations(named, 2)))
            ):
                return f"{keyword} {clause}"
        for behavior in (behavior for behavior, guard in guards.items() if guard):
            frames = [self._trees[c] for b, word, c in function.clauses if (b, word) == (behavior, "assigns")]
            if frames and _escapes(after, [location for frame in frames for location in frame[2:]]):
                return "assigns"
        return ""


def _escapes(after: World, locations: list[Tree]) -> bool:
    before = after._replace(now=after.old)
    try:
        listed = set().union(*[before.cells(place[1]) for place in locations if place[0] == "prefix*"])
    except Undecided:
        return False
    return any(
        after.now[block][cell] != value and (block, cell) not in listed
        for block, cells in enumerate(after.old)
        for cell, value in enumerate(cells)
    )
