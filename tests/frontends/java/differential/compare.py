"""Runs generated programs on one virtual machine, and has heapwright check that it computes the same.

The last line of a program asserts that its hash differs from the machine's. So heapwright agrees only if it
refutes the program at that line; or, if the machine ended with an exception, at another.

    cd tests/frontends/java
    python -m differential.compare programs COUNT [FIRST_SEED]
    python -m differential.compare methods ROUNDS [FIRST_SEED]
"""

import gc
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from heapwright import Options
from heapwright.budget import Budget
from heapwright.options import RARE_COLLECTIONS
from heapwright.pipelines.java import check

from . import arithmetic, classes, control, library
from .program import LAST_LINE, Program

SCENES = (
    *(arithmetic.expressions, arithmetic.arms, arithmetic.overloads),
    *(control.statements, control.strings, control.callbacks),
    *(classes.initialisation, classes.inheritance, classes.scopes),
    *(library.methods, library.collections),
)
JAVA = ("java", "-ea", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-OmitStackTraceInFastThrow")


def generated(seed):
    """Neighbouring seeds take turns through the scenes, and some programs have a second one."""
    program = Program(seed)
    SCENES[seed % len(SCENES)](program)
    if program.chance(0.2):
        program.pick(*SCENES)(program)
    return program


def method_programs(seed):
    """Programs that together call each modelled method once."""
    methods, programs = library.modelled_methods(), {}
    for start in range(0, len(methods), 25):
        program = programs[f"m{seed}_{start}"] = Program(f"{seed} {start}")
        library.calls(program, methods[start : start + 25])
    return programs


def run_natively(programs, folder):
    """For each name, the numbers that the program reported, and whether it ended with an exception."""
    for name, program in programs.items():
        (folder / name).mkdir()
        (folder / name / "Main.java").write_text(program.source(name), encoding="utf-8")
    runner = Path(__file__).with_name("Runner.java")
    run = subprocess.run([*JAVA, runner, folder], capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stderr[-3000:]
    outcomes = {}
    for report in run.stdout.split("\n@program ")[1:]:
        name, *lines = report.split()
        outcomes[name] = [int(line[1:]) for line in lines if line != "@threw"], "@threw" in lines
    return outcomes


def disagreement(path, numbers, threw):
    """Empty if there is none."""
    hash = 1
    for number in numbers:
        hash = (31 * hash + number) % 2**64
    source = path.read_text(encoding="utf-8").replace("WANTED = 0;", f"WANTED = {hash:#x}L;")
    path.write_text(source, encoding="utf-8")
    result = check(str(path), Options(engine="bounded"), Budget(300))
    last = source.split("\n").index(LAST_LINE) + 1
    if result.verdict == "refuted" and (result.findings[0].position.line != last) == threw:
        return ""
    found = [f"{finding.position}: {finding.message}" for finding in result.findings]
    return (
        f"{path}: {result.verdict} {result.reason} {found}; the machine gave {numbers}" + " and threw" * threw
    )


def main(kind, count, first=0):
    seeds, folder = (
        range(int(first), int(first) + int(count)),
        Path(tempfile.mkdtemp(prefix="java-programs-")),
    )
    gc.set_threshold(*RARE_COLLECTIONS)
    programs = {}
    for seed in seeds:
        programs |= method_programs(seed) if kind == "methods" else {f"p{seed}": generated(seed)}
    outcomes, agreeing = run_natively(programs, folder), 0
    for name in programs:
        if failure := disagreement(folder / name / "Main.java", *outcomes[name]):
            print(failure, flush=True)
        else:
            shutil.rmtree(folder / name)
            agreeing += 1
    print(f"{agreeing} of {len(programs)} programs agree with the virtual machine")
    return agreeing < len(programs)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
