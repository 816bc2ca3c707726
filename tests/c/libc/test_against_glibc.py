"""Whatever glibc does, each face of a model allows. `calls.txt` has the calls, with generated arguments.

Each call runs natively, and prints what it sees. Then a symbolic run of the same code must be able to see
the same. `HEAPWRIGHT_ROUNDS` and `HEAPWRIGHT_SEED` ask for more calls, or for others.
"""

import heapq
import itertools
import math
import os
import platform
import random
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from heapwright import Options
from heapwright.budget import Budget
from heapwright.engines.bounded.search import Search
from heapwright.forms.commands import Assign, Intrinsic, Mark, Stop
from heapwright.forms.expressions import Constant
from heapwright.frontends.c import registry
from heapwright.frontends.c.reader import read
from heapwright.result import GaveUp
from heapwright.semantics.access import Fault
from heapwright.semantics.counterexample import Confirmer
from heapwright.semantics.interpreter import Infeasible
from heapwright.semantics.replay import Replay
from heapwright.semantics.witness import Witness

HERE = Path(__file__).parent
ROUNDS = int(os.environ.get("HEAPWRIGHT_ROUNDS", "1"))
SEED = os.environ.get("HEAPWRIGHT_SEED", "1")
WIDTHS = {"f": "float", "": "double", "l": "long double"}
MOST_STEPS = 400_000
CALLS_IN_A_PROGRAM = 60


def words(pieces, most):
    return lambda draw: '"' + "".join(draw.choices(pieces, k=draw.randint(0, most))) + '"'


def one_of(*values):
    return lambda draw: draw.choice(values)


def sequence(*parts):
    return lambda draw: '"' + "".join(draw.choice(part) for part in parts) + '"'


def arguments(*choices):
    return lambda draw: "".join(f'"{word}", ' for word in draw.choices(choices, k=draw.randint(0, 4)))


def real(draw):
    corners = ("0.0", "-0.0", "INFINITY", "-INFINITY", "NAN", "1e-40", "4e-320", "1e300", "-3e38")
    return draw.choice((*corners, *[nonzero(draw)] * 12))


def nonzero(draw):
    return draw.choice((draw.randint(-9, 9) + 0.5, draw.uniform(-99, 99), float(draw.randint(1, 9)), 2.0**60))


LETTERS = ("a", "a", "b", "b", "A", "B", " ", "\\351")
SIGNS = ("", "", "", "-", "+", " \\t", " -", "--")
LIMITS = [str(2**bits + step) for bits in (31, 32, 63, 64) for step in (-1, 0, 1)]
EDGES = (0, -1, 951782400, 4107542400, 253402300800, -62167219201, -(2**62), 2**63 - 1)
YEAR_EDGES = (67768036191676799, 67768036191676800, -67768040609740800, -67768040609740801)
OPTIONS = ("-a", "-b", "-c", "-ab", "-ba", "-aac", "-cx", "-x", "-", "--", "w", "v", "-:", "")
KINDS = {
    "bit": one_of(0, 1),
    "size": lambda draw: draw.randint(0, 8),
    "small": lambda draw: f"({draw.randint(-40, 70)})",
    "int": lambda draw: f"({draw.randint(-(2**31) + 1, 2**31 - 2) >> draw.choice((0, 0, 12, 28))})",
    "huge": one_of("-1ul", "1ul << 63"),
    "key": lambda draw: draw.randint(0, 39),
    "alignment": one_of(4, 8, 16, 64, 4096),
    "byte": one_of(0, "'a'", "'b'", "'B'", 0o351, -23, 256 + ord("a")),
    "character": lambda draw: draw.randint(-1, 300),
    "slice": lambda draw: f"({32 * draw.choice((-4, -1, 0, 0, 1, 1, 2, 2, 3, 3, 4, 7))})",
    "text": words(LETTERS, 8),
    "short": words(LETTERS, 2),
    "path": words(("/", "/", "a", "."), 6),
    "base": one_of(0, 0, 10, 10, 10, 16, 16, 2, 8, 36, 1, -1, 37),
    "integer": sequence(
        SIGNS,
        ("", "", "", "0", "0x", "0X"),
        ("", "0", "7", "19", "101", "fF", "z", *LIMITS),
        ("", "", " 1", "g", "@"),
    ),
    "plain": sequence(
        SIGNS,
        ("", "0", "12", "1.5", ".25", "3.", "0.1", ".", "inf", "INFINITY", "nan"),
        ("", "e", "e+", "e2", "E-3", "x"),
    ),
    "decimal": sequence(
        SIGNS,
        ("0x", "0x1.8", "0x.p", "nan(a_1)", "nan(", "infin", "1", "0", "1.2.3", *LIMITS),
        ("", "p3", "e400", "e-5000", "e22"),
    ),
    "real": real,
    "nonzero": nonzero,
    "time": lambda draw: f"({draw.choice((*EDGES, *YEAR_EDGES, *[draw.randint(-(2**36), 2**36)] * 12))}ll)",
    "date": lambda draw: draw.choice((draw.randint(-(2**31), 2**33), draw.randint(-(2**37), 2**39))),
    "format": words([*(f"%{letter}" for letter in "aAbBcdDeFhHIjmMnprRStTuwxXyY%"), "x"], 3),
    "letters": one_of('"ab:c::"', '"ab:c::"', '":ab:c"', '"+ab:"', '"-ab:c::"', '"+:b:"'),
    "arguments": arguments(*OPTIONS),
    "words": arguments(
        *OPTIONS[:4],
        "--",
        "w",
        "--all",
        "--al",
        "--als",
        "--also=3",
        "--all=",
        "--bo",
        "--bold=x",
        "-all",
        "-bo",
        "--z",
        "-z",
    ),
}


class Row(NamedTuple):
    function: str
    type: str
    mode: str
    code: str


def sections():
    found, title = {}, ""
    for line in (HERE / "calls.txt").read_text().splitlines():
        if line.startswith("#"):
            title = line[2:]
        elif line:
            names, mode, code = line.split(" | ", 2)
            for name in names.split():
                widths = WIDTHS if name.endswith("*") else {"": ""}
                rows = [Row(name.rstrip("*") + suffix, type, mode, code) for suffix, type in widths.items()]
                found.setdefault(title, []).extend(rows)
    return found


def with_arguments(row, draw):
    kept = {}

    def argument(found):
        value = str(KINDS[found[1]](draw))
        return kept.setdefault(found[0], value) if found[2] else value

    code = row.code.replace("@", row.function).replace("$T", row.type)
    return row._replace(code=re.sub(r"\$([a-z]+)(\d?)", argument, code))


def run_natively(calls, folder):
    """What each call sees, in a process of its own."""
    lines = ['#include "see.h"', *(f"void call{n}(void) {{ {call.code} }}" for n, call in enumerate(calls))]
    runs = (
        f'if (!fork()) errno = 0, call{n}(), _exit(0); wait(0); dprintf(1, "\\n");' for n in range(len(calls))
    )
    (folder / "native.c").write_text("\n".join([*lines, "int main(void) {", *runs, "}"]))
    build = ["cc", "-w", "-fno-builtin", "-DNATIVE", f"-I{HERE}", "native.c", "-lm"]
    subprocess.run(build, cwd=folder, check=True)
    environment = {"TZ": "UTC0"}
    run = subprocess.run(["./a.out"], cwd=folder, env=environment, capture_output=True, text=True, check=True)
    return [line.split() for line in run.stdout.splitlines()]


def program_of(calls, folder):
    lines = ['#include "see.h"']
    for n, (call, seen) in enumerate(calls):
        numbers = "".join(f"{number}ull, " for number in seen)
        lines.append(f"static void body{n}(void) {{ {call.code} }}")
        expect = f"long long all[] = {{{numbers}0}}; seen = all, count = {len(seen)};"
        lines.append(f"void call{n}(void) {{ {expect} body{n}(); }}")
    lines += ["int main(void) {", *(f"call{n}();" for n in range(len(calls))), "}"]
    (folder / "model.c").write_text("\n".join(lines))
    return read(str(folder / "model.c"), Options(flags=(f"-I{HERE}",)))


def take_second_faces(program):
    """Nothing needs to be forgotten of known arguments, so `shuffle` leaves them."""
    for function in program.functions.values():
        for index, command in enumerate(function.code):
            operation = command.operation if isinstance(command, Intrinsic) else ""
            if operation in ("abstract", "vague", "vague_bytes", "shuffle"):
                target = command.target
                other = function.code[index] = Assign(target, Constant(1, target.type)) if target else Mark()
                other.next, other.position = command.next, command.position


def complaint(machine, function, count, may_fault):
    """Empty if some run ends after it has seen all `count` numbers. The runs that saw most go first."""
    counter = next(variable.index for variable in machine.program.globals if variable.name == "progress")

    def progress(state):
        return next((value for key, value in state.blocks[counter].cells.items() if key >= 0), 0)

    start = machine.boot(function)
    if isinstance(machine, Replay):
        machine.state = start
    queue, order, steps, furthest, doubt = [(0, 0, 0, start)], itertools.count(1), 0, 0, ""
    while queue and steps < MOST_STEPS:
        state = heapq.heappop(queue)[-1]
        pending = getattr(machine, "pending", [])
        try:
            while not pending and steps < MOST_STEPS:
                steps += 1
                command = state.frames[-1].flow.code[state.frames[-1].index]
                if not machine.step(state):
                    if progress(state) == count and not (
                        isinstance(command, Stop) and command.how == "assume"
                    ):
                        return ""
                    break
            else:
                pending.append(state)
        except Fault as fault:
            if not may_fault:
                return f"a fault: {fault.message}"
        except GaveUp as stop:
            doubt = f" ({stop})"
        except Infeasible:
            pass
        furthest = max(furthest, progress(state))
        for other in pending:
            heapq.heappush(queue, (-progress(other), other.depth, next(order), other))
        pending.clear()
    return f"no run gets past {furthest} numbers{doubt}" + " in time" * bool(queue)


def complaints(calls, folder):
    program, budget, found = program_of(calls, folder), Budget(math.inf), {}

    def search():
        return Search(program, budget, Confirmer(program, budget))

    def ask(face, machine, is_asked):
        for n, (call, seen) in enumerate(calls):
            function = program.functions[f"call{n}"]
            if is_asked(call) and (text := complaint(machine(), function, len(seen), face == "second face")):
                found.setdefault(n, f"{face}: {text}\n    {call.code}\n    glibc: {' '.join(seen)}")

    ask("first face", search, lambda call: True)
    ask("replay", lambda: Replay(program, budget, Witness()), lambda call: "=" in call.mode)
    take_second_faces(program)
    ask("second face", search, lambda call: "1" not in call.mode)
    return found.values()


SECTIONS = sections()


@pytest.mark.skipif(not shutil.which("cc") or platform.libc_ver()[0] != "glibc", reason="needs glibc")
@pytest.mark.parametrize("title", SECTIONS)
def test_the_models_allow_what_glibc_does(title, tmp_path):
    draw = random.Random(f"{SEED} {title}")
    calls = list(dict.fromkeys(with_arguments(row, draw) for row in SECTIONS[title] for _ in range(ROUNDS)))
    results = list(zip(calls, run_natively(calls, tmp_path), strict=True))
    found = []
    for start in range(0, len(results), CALLS_IN_A_PROGRAM):
        found += complaints(results[start : start + CALLS_IN_A_PROGRAM], tmp_path)
    print(f"{title}: {len(calls)} calls")
    assert not found, "\n".join(found)


def test_each_model_has_a_call():
    called = {row.function for rows in SECTIONS.values() for row in rows}
    modelled = {name for names in registry.FILES.values() for name in names.split() if name[0] != "&"}
    jumps = {
        name for name in modelled | registry.ALIASES.keys() if "jmp" in name
    }  # Whole programs test these.
    assert (modelled | registry.ALIASES.keys()) - called - jumps == {"reach_error", "__external_write"}
