"""Checks that other names, and another order of fields and functions, change no verdict on a library.

    python bench/library_disguises.py FILE... [-I FOLDER] [--link FILE] [--only names|fields|functions]

It lists each function whose verdict changes, or that gains or loses a `requires`. A run that uses half of
its time limit may have been cut short in some phase, so the changes in such a module are counted apart.
Results that are given with `--results` must come from the same version of the tool.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from disguises import Disguise
from modules import Judged, Module, modules_of, parser_of, summary

WAYS = ("names", "fields", "functions")


def written(module: Module, disguise: Disguise, folder: Path) -> Module:
    """The copy of the module in this folder. It must still compile."""
    root = os.path.commonpath([*(path.parent for path in disguise.texts), *module.folders])

    def copy_of(path: Path) -> Path:
        return folder / path.relative_to(root)

    for path, text in disguise.texts.items():
        copy_of(path).parent.mkdir(parents=True, exist_ok=True)
        copy_of(path).write_bytes(text.encode("latin-1"))
    linked, folders = tuple(map(copy_of, module.linked)), tuple(map(copy_of, module.folders))
    copy = Module(copy_of(module.file), linked, folders, module.timeout)
    strict = ["-Werror=implicit-function-declaration", "-fsyntax-only", "-xc"]
    subprocess.run(["cc", *strict, *copy.flags(), copy.file, *linked], check=True, capture_output=True)
    return copy


def outcome(judged: Judged | None) -> str:
    return (
        "absent" if judged is None else "proved under a precondition" if judged.requires else judged.verdict
    )


def compare(module: Module, ways: list[str], seed: int, results: Path | None, keep: Path | None) -> Counter:
    disguise = Disguise([module.file, *module.linked], module.flags(), Random(seed))
    disguise.shuffle("fields" in ways, "functions" in ways)
    if "names" in ways:
        disguise.rename()
    with tempfile.TemporaryDirectory() as folder:
        copy = written(module, disguise, Path(folder))
        before, after = module.verdicts(results), copy.checked()
        changes = []
        for name, judged in before.functions.items():
            alias = disguise.names.get(name, name)
            if (old := outcome(judged)) != (new := outcome(after.functions.get(alias))):
                changes.append(f"{module.file.name}: {name} was {old}, and as {alias} it is {new}")
        if changes and keep:
            shutil.copytree(folder, keep / f"{module.file.stem}-{seed}", dirs_exist_ok=True)
    pace = " near the time limit" if max(before.seconds, after.seconds) > module.timeout / 2 else ""
    tally = Counter({f"functions compared{pace}": len(before.functions), f"changed{pace}": len(changes)})
    tally.update({"names replaced": len(disguise.names), "names kept": disguise.kept_names})
    tally.update({"structs shuffled": disguise.structs, "structs kept": disguise.kept_structs})
    tally.update({"definitions shuffled": disguise.functions, "definitions kept": disguise.kept_functions})
    times = f"{before.seconds:.1f} s and {after.seconds:.1f} s"
    print(*changes, f"{module.file.name}: {summary(tally)}; {times}", sep="\n", flush=True)
    return tally


def main() -> int:
    parser = parser_of(__doc__)
    parser.add_argument("--only", choices=WAYS, action="append")
    given, total = parser.parse_args(), Counter[str]()
    for module in modules_of(given):
        total.update(compare(module, given.only or list(WAYS), given.seed, given.results, given.keep))
    if len(given.files) > 1:
        print(f"in all: {summary(total)}")
    return int(bool(total["changed"]))


if __name__ == "__main__":
    sys.exit(main())
