"""`heapwright completion`. The script is made from the verbs' own parsers, so it cannot fall behind them."""

from __future__ import annotations

from argparse import ArgumentParser
from importlib import import_module
from importlib.util import find_spec

import shtab

from heapwright.cli.arguments import bare_parser
from heapwright.cli.main import VERBS

EXAMPLES = """examples:
  eval "$(heapwright completion bash)"
  heapwright completion zsh > ~/.zfunc/_heapwright
  heapwright completion fish > ~/.config/fish/completions/heapwright.fish
"""
_PATHS = ("PATH", "FILE", "OUT", "DIR", "F.", "FAMILY")


def parser() -> ArgumentParser:
    made = bare_parser("completion", "Print the completion script for a shell.", EXAMPLES)
    made.add_argument("shell", choices=shtab.SUPPORTED_SHELLS)
    return made


def main(arguments: list[str]) -> int:
    shell = parser().parse_args(arguments).shell
    whole = ArgumentParser("heapwright")
    whole.add_argument("--version", action="store_true")
    verbs = whole.add_subparsers()
    for verb, job in VERBS.items():
        name = f"heapwright.cli.{verb}"
        members = vars(import_module(name)) if find_spec(name) else {}
        parents = [members[key]() for key in ("parser", "_parser") if key in members]
        for action in verbs.add_parser(verb, help=job, parents=parents, add_help=False)._actions:
            if str(action.metavar).startswith(_PATHS):
                vars(action)["complete"] = shtab.DIRECTORY if action.metavar == "DIR" else shtab.FILE
    print(shtab.complete(whole, shell))
    return 0
