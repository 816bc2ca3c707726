"""`heapwright check`."""

from __future__ import annotations

from argparse import ArgumentParser

from heapwright.cli.arguments import parser_for
from heapwright.cli.batch import run_verb, with_batch_options

EXAMPLES = """examples:
  heapwright check list.c
  heapwright check list.c --reproducer fault.c && cc -fsanitize=address fault.c && ./a.out
  heapwright check list.c --html report.html
  heapwright check src/ -I include --watch
  heapwright check build/compile_commands.json --sarif results.sarif
  heapwright check . --baseline old.sarif --allow-unknown
  heapwright check task.yml --property valid-memsafety.prp --witness witness.graphml

exit codes:
  0 proved, 1 refuted or failed, 2 bad input or usage, 3 unknown, 4 internal error
"""


def parser() -> ArgumentParser:
    return with_batch_options(parser_for("check", "Prove or refute each input.", EXAMPLES))


def main(arguments: list[str]) -> int:
    return run_verb("check", parser(), arguments)
