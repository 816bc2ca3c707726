"""`heapwright enumerate`."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter

from heapwright.generators.catalogue import FAMILIES, LIBRARY, locate, source_of
from heapwright.generators.running import Generator, load
from heapwright.options import Options
from heapwright.result import GaveUp, Rejected, Result

EXAMPLES = """examples:
  heapwright enumerate perm 8 --count
  heapwright enumerate comb 5 2
  heapwright enumerate perm --output perm.c
  heapwright enumerate queens.acsl 6 --from perm --output queens.c
  heapwright enumerate my_generator.c 5
"""


def _parser() -> ArgumentParser:
    families = "\n".join(f"  {name:9} {family.description}" for name, family in FAMILIES.items())
    parser = ArgumentParser(
        prog="heapwright enumerate",
        description="List or count structured arrays, in lexicographic order, with a proved generator.",
        epilog=f"families:\n{families}\n\n{EXAMPLES}",
        formatter_class=RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("family", metavar="FAMILY", help="a family below; a file with an ACSL predicate; or a generator in C")
    add("n", metavar="N", type=int, nargs="?", help="the length of the arrays")
    add("k", metavar="K", type=int, nargs="?", help="the bound of their values (default: N)")
    add("--count", action="store_true", help="print only how many there are")
    add("--filter", action="store_true", help="generate by filtering a larger family")
    add("--predicate", default="", metavar="NAME", help="which predicate of the file (default: the last)")
    bases = [name for name, family in FAMILIES.items() if family.is_revised]
    add("--from", dest="base", default="", choices=bases, help="the family that a predicate filters")
    add("--output", metavar="OUT.c", help="write the generator as one C file, with its contracts")
    add(
        "--timeout", type=float, default=60.0, metavar="S", help="limit for proving a generator (default: 60)"
    )
    return parser


def main(arguments: list[str]) -> int:
    parser = _parser()
    given = parser.parse_intermixed_args(arguments)
    is_file = given.family not in FAMILIES and ("." in given.family or os.path.exists(given.family))
    if given.n is None and not given.output and not is_file:
        parser.error("give the size N, or --output")
    if not 0 < given.timeout < 1e8:
        parser.error("--timeout must be a positive number of seconds")
    if given.filter if is_file else given.predicate or given.base:
        parser.error("--filter is for a family of the library; --predicate and --from are for a file")
    try:
        return _from_file(given) if is_file else _from_library(given)
    except ValueError as error:
        parser.error(str(error))
    except Rejected as rejection:
        return _report(Result(given.family, "rejected", rejection.findings))
    except GaveUp as stop:
        return _report(Result(given.family, "unknown", reason=str(stop)))


def _from_library(given: Namespace) -> int:
    if given.output:
        from heapwright.generators.derivation import standalone

        relative = os.path.relpath(source_of(given.family, given.filter), LIBRARY)
        _write(given.output, standalone(f'#include "{relative}"\n').lstrip())
    if given.n is not None:
        path, n, k = locate(given.family, given.n, given.k, given.filter)
        _print(load(path), n, k, given.count)
    return 0


def _from_file(given: Namespace) -> int:
    from tempfile import TemporaryDirectory

    from heapwright import check
    from heapwright.generators.derivation import source_for

    flags = (f"-I{os.path.dirname(given.family) or '.'}", f"-I{LIBRARY}")
    if given.output and os.path.exists(given.output) and os.path.samefile(given.output, given.family):
        raise ValueError("--output would overwrite the input")
    options = Options(engine="vcgen", flags=flags, timeout=given.timeout)
    if failure := _failure_to_read(given.family, options):
        return _report(failure)
    text, is_derived = source_for(given.family, given.predicate, given.base, flags)
    with TemporaryDirectory() as folder:
        written = given.output or os.path.join(folder, "generator.c")
        _write(written, text)
        path = written if is_derived else given.family
        result = check(path, options)
        if result.verdict != "proved" or given.n is None:
            return _report(result)
        generator = load(path, flags)
    if given.k is not None and not generator.has_bound:
        raise ValueError("this generator takes only one size")
    print(f"proved: {len(result.functions)} functions and lemmas of the generator", file=sys.stderr)
    _print(generator, given.n, given.n if given.k is None else given.k, given.count)
    return 0


def _failure_to_read(path: str, options: Options) -> Result | None:
    """Reads the file in a worker first: there a crash or an endless expansion of macros becomes a result."""
    from heapwright import check
    from heapwright.frontends.c import reader  # noqa: F401  (the worker inherits it)

    result = check(path, options._replace(emit="heap", language="c", engine="auto"))
    return result if result.verdict == "unknown" else None


def _write(path: str, text: str) -> None:
    from heapwright.report.files import write_whole
    from heapwright.report.kinds import GENERATOR, GENERATOR_MARK, kind_of

    marked = text if kind_of(text) == GENERATOR else f"{text}\n/* {GENERATOR_MARK}\n"
    write_whole(path, marked.encode(errors="surrogateescape"))


def _print(generator: Generator, n: int, k: int, only_counts: bool) -> None:
    if only_counts:
        print(generator.count(n, k))
        return
    sys.stdout.flush()
    for piece in generator.lines(n, k):
        sys.stdout.buffer.write(piece)
        sys.stdout.buffer.flush()


def _report(result: Result) -> int:
    from heapwright.cli.exit_codes import exit_code
    from heapwright.report.text import render

    print(
        render(result._replace(functions=tuple(p._replace(clauses=()) for p in result.functions))),
        file=sys.stderr,
    )
    return exit_code([result])
