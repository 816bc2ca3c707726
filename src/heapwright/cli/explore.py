"""`heapwright explore`."""

from __future__ import annotations

from argparse import ArgumentParser

from heapwright.cli.arguments import parser_for
from heapwright.cli.batch import run_verb, with_batch_options
from heapwright.options import Options
from heapwright.result import Picture, Result

EXAMPLES = """examples:
  heapwright explore reverse.c --output space.dot
  heapwright explore reverse.c --html space.html
  heapwright explore ferryman.gps --start start --output space.json
"""


def parser() -> ArgumentParser:
    return with_batch_options(parser_for("explore", "Build a state space and report or draw it.", EXAMPLES))


def main(arguments: list[str]) -> int:
    return run_verb("explore", parser(), arguments, _exported)


def _exported(result: Result, options: Options) -> Result:
    """The space goes to the file that was asked for, and not to the terminal."""
    if result.space is None or not options.output or options.emit:
        return result
    file = (options.output, _text(result.space, options.output))
    return result._replace(artefacts=(*result.artefacts, file))


def _text(space: Picture, path: str) -> str:
    if path.lower().endswith(".json"):
        import json

        from heapwright.report.json_lines import as_data

        return (
            json.dumps({"states": as_data(space.nodes), "transitions": as_data(space.edges)}, indent=1) + "\n"
        )
    from heapwright.report import dot

    return dot.render(space)
