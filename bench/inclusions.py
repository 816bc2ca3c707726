"""Checks tree-automata inclusion against a table: `python bench/inclusions.py FOLDER/inclusions.txt`.

Each row names two Timbuk files in the table's folder, then 1 if the first is included in the second.
"""

import sys
import time
from functools import cache
from pathlib import Path

from heapwright.automata import timbuk
from heapwright.automata.tree_subsets import included
from heapwright.budget import Budget
from heapwright.syntax.source import load

table = Path(sys.argv[1])
automaton = cache(lambda name: timbuk.read(load(str(table.parent / name))))
rows = [line.split() for line in table.read_text().splitlines()]
wrong = [row for row in rows if included(automaton(row[0]), automaton(row[1]), Budget(60)) != (row[2] == "1")]
print(f"{len(rows) - len(wrong)} of {len(rows)} right, {time.process_time():.2f} s of CPU")
sys.exit(f"wrong: {wrong}" if wrong else 0)
