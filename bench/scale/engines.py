"""The C families of `heap`, under each of the shape engines that `auto` tries late or never.

Each of `n` lists may be empty or not, and these engines keep the `2 ** n` cases apart.
"""

from heap import PROGRAMS, contracts, family

ENGINES = ("hrg", "graph", "tvl", "words")
INPUTS = {**PROGRAMS, "contracts": (5, contracts)}

FAMILIES = [
    family(f"{engine} {name}", size, program, f"--engine {engine} --timeout 10")
    for engine in ENGINES
    for name, (size, program) in INPUTS.items()
]
