"""The entry point. Each verb is the module of its name, with `main(arguments) -> exit code`."""

from __future__ import annotations

import gc
import io
import os
import signal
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
    _open_streams()
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _terminate)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Paths and source need not be in its encoding.
    code, complaint = _outcome(sys.argv[1:])
    try:
        sys.stderr.write(complaint and f"{complaint}\n")
        sys.stderr.flush()
    finally:
        if code < 0:
            signal.signal(-code, signal.SIG_DFL)
            signal.raise_signal(-code)
        os._exit(code)  # Skips the interpreter's clean-up, which takes as long as a small proof.


def _outcome(arguments: list[str]) -> tuple[int, str]:
    """The exit code, or a signal's number negated, and what is left to say."""
    try:
        code = main(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130, "heapwright: interrupted"
    except _Terminated as stop:
        return -stop.args[0], ""
    except BrokenPipeError:
        return 141, ""
    except Rejected as rejection:
        return 2, f"{rejection.findings[0].position}: error: {rejection.findings[0].message}"
    except OSError as error:
        return 2, f"heapwright: {error}"
    except Exception as error:
        from heapwright.project.jobs import cause_of

        return 4, f"heapwright: internal error: {cause_of(error)}"
    return code, ""


class _Terminated(SystemExit):
    """Unwinds the stack, so that drafts and temporary folders are removed before the signal takes effect."""


def _terminate(number: int, frame: object) -> NoReturn:
    raise _Terminated(number)


def _open_streams() -> None:
    """A stream that was closed gets the null device, or the next file or pipe would take its number."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
