"""Checks each module of a C library, and runs each reproducer under AddressSanitizer.

    python bench/libraries.py SOURCE_FOLDER [--timeout S] [--match PATTERN] [--verbose]

The folder's other files are linked, and it and its `include` are searched for headers. For each module it
prints the numbers of public functions that are proved, refuted and unknown.
"""

import argparse
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import heapwright

VERDICTS = ("proved", "refuted", "unknown")


def fails(reproducer: Path) -> bool:
    program = reproducer.with_suffix("")
    subprocess.run(["cc", "-w", "-fsanitize=address", reproducer, "-o", program], check=True)
    run = subprocess.run(["timeout", "20", program], capture_output=True, text=True, errors="replace")
    return bool(re.search("Sanitizer|Assertion", run.stderr))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--timeout", type=float, default=30)
    parser.add_argument("--match", default="", help="only files that match this regular expression")
    parser.add_argument("--verbose", action="store_true", help="print each result in full")
    given = parser.parse_args()
    files = sorted(map(str, given.folder.rglob("*.c")))
    flags = (f"-I{given.folder}", f"-I{given.folder / 'include'}")
    total, outcomes, modules = Counter[str](), Counter[bool](), []
    with tempfile.TemporaryDirectory() as scratch:
        options = heapwright.Options(timeout=given.timeout, jobs=1, flags=flags, link=tuple(files))
        for file in filter(re.compile(given.match).search, files):
            result = heapwright.check(file, options._replace(reproducer=f"{scratch}/fault.c"))
            counts = Counter(part.verdict for part in result.functions)
            for path, text in result.artefacts if counts["refuted"] else ():
                Path(path).write_text(text)
                outcomes[fails(Path(path))] += 1
            total += counts
            modules.append(f"{Path(file).stem} {'/'.join(str(counts[verdict]) for verdict in VERDICTS)}")
            print(
                heapwright.to_text(result)
                if given.verbose
                else f"{modules[-1]} in {result.stats.seconds:.1f} s",
                flush=True,
            )
    print(f"modules: {', '.join(modules)}")
    print(f"in all: {', '.join(f'{total[verdict]} {verdict}' for verdict in VERDICTS)}")
    print(f"reproducers: {outcomes[True]} of {outcomes.total()} fail")


main()
