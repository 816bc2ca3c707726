"""`heapwright check`."""

from __future__ import annotations

from heapwright.cli.arguments import parser_for
from heapwright.cli.batch import run_verb

EXAMPLES = """examples:
  heapwright check list.c
  heapwright check list.c --reproducer fault.c && cc -fsanitize=address fault.c && ./a.out
  heapwright check src/ -I include --format json
"""


def main(arguments: list[str]) -> int:
    return run_verb("check", parser_for("check", "Prove or refute each input.", EXAMPLES), arguments)
