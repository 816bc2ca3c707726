"""Random programs of Csmith, and those of `oddities.py`, end with the checksum of a native run.

    python tests/soundness/test_native.py csmith|oddities FIRST_SEED COUNT [ENGINE]

Each is checked twice: that no run ends with another checksum, and that a run reaches the end. A program is
skipped if it runs for long, or if a verdict is not the expected one and GCC and Clang disagree too.
So is one with a designator after an item too many, which C forbids and the two read differently.
Seeds are taken until COUNT programs have been compared. The engine is `bounded` unless another is named.
"""

import gc
import runpy
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from pathlib import Path

import pytest

from heapwright.options import RARE_COLLECTIONS, Options
from heapwright.project.jobs import Job, run_job

HERE = Path(__file__).parent
INCLUDE = f"-I{HERE / 'include'}"
SMALL = "--no-argc --max-funcs 3 --max-block-depth 3 --max-block-size 3 --max-expr-complexity 5"
SHORT = "--max-array-dim 2 --max-array-len-per-dim 4 --max-struct-fields 5 --concise"


def csmith(seed, folder):
    command = ["csmith", "--seed", str(seed), *SMALL.split(), *SHORT.split()]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout


_oddities = runpy.run_path(str(HERE / "oddities.py"))["program"]
GENERATORS = {"csmith": csmith, "oddities": lambda seed, folder: _oddities(seed)}


def native_checksum(compiler, path):
    """None if the program is not accepted, or runs for long."""
    binary = path.with_suffix("")
    if subprocess.run([compiler, "-w", "-pipe", INCLUDE, path, "-o", binary], capture_output=True).returncode:
        return None
    return subprocess.run([binary], capture_output=True, text=True).stdout or None


def outcome(generator, seed, folder, engine="bounded"):
    """`agrees`, `skipped`, or what happened instead after `unknown` or `WRONG`."""
    path = folder / "subject.c"
    path.write_text(GENERATORS[generator](seed, folder))
    checksum = native_checksum("cc", path)
    if checksum is None:
        return "skipped"
    flags = (INCLUDE, f"-DEXPECTED={checksum}ull")
    for more, expected in (((), "proved"), (("-DENDS",), "refuted")):
        result = run_job(
            Job("check", str(path), Options(flags=(*flags, *more), engine=engine, timeout=120, jobs=1))
        )
        faults = [finding for finding in result.findings if "*(int *)0" not in finding.message]
        if result.verdict != expected or faults:
            if "an item too many" in result.reason:
                return "skipped"
            if shutil.which("clang") and native_checksum("clang", path) != checksum:
                return "skipped"
            cause = f"line {faults[0].position.line}: {faults[0].message}" if faults else result.reason
            return f"{'unknown' if result.verdict == 'unknown' else 'WRONG'}: {result.verdict}, {cause}"
    return "agrees"


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("generator", GENERATORS)
def test_the_checksum_is_the_native_one(generator, seed, tmp_path):
    if generator == "csmith" and not shutil.which("csmith"):
        pytest.skip("needs Csmith")
    found = outcome(generator, seed, tmp_path)
    if found == "skipped":
        pytest.skip("no native checksum")
    assert found == "agrees"


def main(generator, first, count, *engine):
    gc.set_threshold(*RARE_COLLECTIONS)
    tally, worker = Counter(), ProcessPoolExecutor(1)
    with tempfile.TemporaryDirectory() as folder:
        while tally.total() - tally["skipped"] < count:
            seed = first + tally.total()
            try:
                found = worker.submit(outcome, generator, seed, Path(folder), *engine).result()
            except BrokenProcessPool:  # Clang's own parser crashes on a few of these programs.
                found, worker = "crashed: the worker died", ProcessPoolExecutor(1)
            tally[found.split(":")[0]] += 1
            if ":" in found:
                print(f"seed {seed}: {found}", flush=True)
    print(", ".join(f"{number} {what}" for what, number in tally.items()))
    return int(bool(tally["WRONG"]))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), *sys.argv[4:]))
