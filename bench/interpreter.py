"""Prints how many commands a second the concrete interpreter runs, on `interpreter.c`."""

import time
from pathlib import Path

from heapwright.budget import Budget
from heapwright.frontends.c.reader import read
from heapwright.options import Options
from heapwright.semantics.replay import Replay
from heapwright.semantics.witness import Witness

program = read(str(Path(__file__).with_suffix(".c")), Options())
rates = []
for _ in range(5):
    replay, start = Replay(program, Budget(600), Witness()), time.process_time()
    assert replay.run(1 << 30) is None
    rates.append(replay.steps / (time.process_time() - start))
print(f"{replay.steps} steps, {max(rates) / 1e6:.2f} million a second")
