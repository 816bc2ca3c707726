"""Puts the proofs of a library's modules to the test, by edits of their sources.

    python bench/library_proofs.py [--plant N] [--paste] FILE... [-I FOLDER]

`--plant` adds one fault at a time to a proved function, behind an input that the search does not guess. It
lists each that stays proved, whose line should then be one that no client reaches. `--paste` writes each
stated `requires` above its function, which should then be proved.
"""

import argparse
import random
import tempfile
from pathlib import Path

import heapwright

FAULT = (
    "{ extern int __VERIFIER_nondet_int(void); int planted = __VERIFIER_nondet_int();"
    " if (planted / 1000 == 77 && planted % 1000 == 613) *(volatile char *)0 = 0; } "
)


def parts_of(lines: list[str], options: heapwright.Options) -> dict[str, heapwright.Part]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "module.c")
        path.write_text("\n".join(lines))
        return {part.name: part for part in heapwright.check(path, options).functions}


def statements(lines: list[str], part: heapwright.Part) -> list[int]:
    """The lines of its body before which a statement may stand."""
    found, earlier = [], ""
    for number in range(part.position.line - 1, len(lines)):
        text = lines[number].strip()
        if lines[number].startswith("}"):
            break
        is_statement = text.endswith(";") and not text.startswith(("}", "else", "*", "/", "case", "default"))
        found += [number] * (is_statement and earlier.endswith((";", "{", "}")) and "for" not in earlier)
        earlier = text or earlier
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("-I", dest="folders", action="append", default=[])
    parser.add_argument("--plant", type=int, default=0, help="the most faults in each file")
    parser.add_argument("--paste", action="store_true")
    parser.add_argument("--timeout", type=float, default=30)
    given = parser.parse_args()
    for file in given.files:
        flags = tuple(f"-I{folder}" for folder in (file.parent, *given.folders))
        options = heapwright.Options(timeout=given.timeout, jobs=1, flags=flags)
        lines = file.read_text().splitlines()
        parts = parts_of(lines, options).values()
        places = [(part, n) for part in parts if part.verdict == "proved" for n in statements(lines, part)]
        planted = random.Random(0).sample(places, min(given.plant, len(places)))
        for part, number in planted:
            edited = [*lines[:number], FAULT + lines[number], *lines[number + 1 :]]
            after = parts_of(edited, options).get(part.name)
            if after is None or after.verdict == "proved":
                print(f"{file}:{number + 1}: {part.name} {'stays proved' if after else 'was not read'}")
        stated = [part for part in parts if part.requires and given.paste]
        for part in stated:
            line = part.position.line - 1
            line -= lines[line].startswith(part.name)  # Its type stands on the line before.
            lines[line] = f"/*@ requires client: {part.requires}; */ {lines[line]}"
        pasted = parts_of(lines, options) if stated else {}
        for part in stated:
            if part.name not in pasted or pasted[part.name].verdict != "proved":
                print(f"{file}: {part.name} is not proved under {part.requires}")
        print(f"{file}: {len(planted)} planted, {len(stated)} pasted", flush=True)


main()
