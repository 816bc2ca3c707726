"""Plants one fault in each of twenty programs of ACSL by Example, and prints what heapwright says of them.

    python bench/faults.py acsl.tsv

The suite is a table with the columns `file` and `args`, and the programs lie beside it.
"""

import csv
import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

#: The program, a piece of its code, and what takes its place.
FAULTS = [
    ("lower_bound", "a[middle] < v", "a[middle] <= v"),
    ("upper_bound", "middle + 1u", "middle"),
    ("equal_range2", "last = middle", "last = middle - 1u"),
    ("is_heap_until", "a[parent] < a[child]", "a[parent] > a[child]"),
    ("push_heap", "a[p] < v", "a[p] > v"),
    ("clamp", "? upper", "? lower"),
    ("max_element", "a[max] < a[i]", "a[max] <= a[i]"),
    ("minmax_element", "make_pair(min, max)", "make_pair(max, min)"),
    ("random_number", "% n", "% (n + 1u)"),
    ("remove_copy", "!=", "=="),
    ("reverse_copy", "n - 1u - i", "n - i"),
    ("swap", "*q = save", "*q = *p"),
    ("adjacent_find", "i + 1u < n", "i < n"),
    ("find_first_of", "return m", "return n"),
    ("search", "i <= n - p", "i < n - p"),
    ("accumulate", "init + a[i]", "init - a[i]"),
    ("partial_sum", "b[i - 1u] + a[i]", "a[i - 1u] + a[i]"),
    ("bubble_sort", "a[j] > a[j + 1u]", "a[j] < a[j + 1u]"),
    ("merge", "a[i] < b[j]", "a[i] > b[j]"),
    ("stack_push", "s->sz++", "++s->sz"),
]


def planted(text: str, old: str, new: str) -> str:
    code = re.sub(r"/\*.*?\*/|//[^\n]*", lambda comment: " " * len(comment[0]), text, flags=re.DOTALL)
    start = code.index(old)
    return text[:start] + new + text[start + len(old) :]


def main() -> None:
    suite = Path(sys.argv[1]).resolve()
    with suite.open(newline="") as table:
        tasks = {Path(task["file"]).stem: task for task in csv.DictReader(table, delimiter="\t")}
    verdicts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for name, old, new in FAULTS:
            faulty = Path(folder, f"{name}.c")
            faulty.write_text(planted((suite.parent / tasks[name]["file"]).read_text(), old, new))
            command = ["heapwright", *shlex.split(tasks[name]["args"]), str(faulty), "--format", "json"]
            result = json.loads(subprocess.run(command, cwd=suite.parent, capture_output=True).stdout)
            verdicts[result["verdict"]] += 1
            notes = [note for finding in result["findings"][:1] for note in finding.get("notes", [])]
            print(f"{name:16}{result['verdict']:9}{'; '.join(notes)}", flush=True)
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.items()))


if __name__ == "__main__":
    main()
