"""The entry point. Each verb is the module of its name, with `main(arguments) -> exit code`."""

from __future__ import annotations

import gc
import io
import os
import sys
from typing import NoReturn

from heapwright.options import RARE_COLLECTIONS
from heapwright.result import Rejected
from heapwright.version import __version__

VERBS = {
    "check": "prove or refute each input",
    "explore": "build a state space and report or draw it",
    "compare": "run every engine that applies and print one table",
    "enumerate": "list or count structured arrays",
    "lsp": "run the language server on standard input and output",
    "completion": "print the completion script for a shell",
}
EXAMPLES = """examples:
  heapwright check list.c
  heapwright check . --html report.html --sarif results.sarif
  heapwright explore reverse.c --output space.dot
"""


def main(arguments: list[str]) -> int:
    verb = arguments[0] if arguments else ""
    if verb in VERBS:
        code: int = __import__(f"heapwright.cli.{verb}", fromlist=["main"]).main(arguments[1:])
        return code
    if verb == "--version":
        print(f"heapwright {__version__}")
        return 0
    asked = verb in ("-h", "--help")
    lines = ["usage: heapwright VERB ...", "", *(f"  {name:10} {job}" for name, job in VERBS.items())]
    lines += ["", EXAMPLES, "`heapwright VERB --help` lists the options of a verb."]
    print("\n".join(lines), file=sys.stdout if asked else sys.stderr)
    return 0 if asked else 2


def run() -> NoReturn:
    gc.set_threshold(*RARE_COLLECTIONS)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Paths and source need not be in its encoding.
    try:
        code = main(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("heapwright: interrupted", file=sys.stderr)
        code = 130
    except BrokenPipeError:
        code = 141
    except Rejected as rejection:
        print(f"{rejection.findings[0].position}: error: {rejection.findings[0].message}", file=sys.stderr)
        code = 2
    except OSError as error:
        print(f"heapwright: {error}", file=sys.stderr)
        code = 2
    sys.stderr.flush()
    os._exit(code)  # Skips the interpreter's clean-up, which takes as long as a small proof.
