"""`heapwright explore`."""

from __future__ import annotations

from heapwright.cli.arguments import parser_for
from heapwright.cli.batch import run_verb

EXAMPLES = """examples:
  heapwright explore reverse.c --output space.dot
  heapwright explore ferryman.gps --start start
"""


def main(arguments: list[str]) -> int:
    description = "Build a state space and report or draw it."
    return run_verb("explore", parser_for("explore", description, EXAMPLES), arguments)
