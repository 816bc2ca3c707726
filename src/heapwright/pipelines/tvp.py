"""TVLA's own files: a `.tvp` program, its `.tvs` structures and its property files."""

from __future__ import annotations

import os

from heapwright.budget import Budget
from heapwright.engines.tvl.analysis import analyse
from heapwright.frontends.tvp.preprocessor import Preprocessor
from heapwright.frontends.tvp.program import parse_program
from heapwright.frontends.tvp.properties import Properties
from heapwright.frontends.tvp.structures import parse_structures
from heapwright.options import Options
from heapwright.result import Position, Rejected, Result


def check(path: str, options: Options, budget: Budget, explores: bool = False) -> Result:
    stem = os.path.splitext(path)[0]
    own = [stem + ".properties"] if os.path.isfile(stem + ".properties") else []
    property_files = [*own, options.props] if options.props else own
    properties = Properties(property_files)
    settings = properties.settings()
    macros = [word.replace("(", "=").rstrip(")") for word in properties.words("parser.externalMacros")]
    folders = _flag_values(options.flags, "-I") + properties.words("parser.searchPath")
    preprocessor = Preprocessor(folders, macros + _flag_values(options.flags, "-D"))
    specification = parse_program(preprocessor.read(path))
    structures = options.structures or stem + ".tvs"
    if not options.structures and not os.path.isfile(structures):
        raise Rejected(Position(path), "name the initial structures with --structures FILE.tvs", "usage")
    initial = parse_structures(preprocessor.read(structures), specification.predicates)
    result = analyse(
        specification, initial, settings, budget, options.show_invariants or options.pictures, explores
    )
    return result._replace(sources=(*dict.fromkeys(preprocessor.files[1:]), *property_files))


def explore(path: str, options: Options, budget: Budget) -> Result:
    """The state space, and the structures at the program's printed labels."""
    result = check(path, options._replace(show_invariants=True), budget, True)
    return result._replace(verdict="explored") if result.verdict == "proved" else result


def _flag_values(flags: tuple[str, ...], flag: str) -> list[str]:
    following = (*flags[1:], "")
    return [word[2:] or after for word, after in zip(flags, following, strict=False) if word.startswith(flag)]
