"""Parses each command of each C file once, so that a job is linked with just the files that matter to it."""

from __future__ import annotations

from typing import NamedTuple

from heapwright.frontends.c import outline
from heapwright.options import Flags, Options
from heapwright.result import GaveUp, Rejected

#: One command of one file.
Source = tuple[str, Flags]


class Survey(NamedTuple):
    outline: outline.Outline
    pointer_size: int


def survey(path: str, options: Options) -> Survey | None:
    """None if not even a part of the file can be read; its own job will say why.

    A file with errors, or with flags that are not modelled, has a survey: those that need it must learn why
    they cannot be checked.
    """
    from heapwright.frontends.c import clang
    from heapwright.frontends.c.flag_classes import is_kept
    from heapwright.frontends.c.flags import spelt_out
    from heapwright.frontends.c.symbols import outline_of
    from heapwright.frontends.c.unit import Unit, compiler_flags

    try:
        flags = tuple(filter(is_kept, spelt_out(options.flags, "")))
        unit = Unit(path, compiler_flags(options.data_model, flags), is_strict=False)
        return Survey(outline_of(unit), clang.pointer_size(unit.handle))
    except (Rejected, GaveUp, RecursionError):
        return None


def links(surveys: dict[Source, Survey]) -> dict[Source, dict[str, list[Flags]]]:
    """For each source, its own file and those that it is linked with, in order, with their commands."""
    sources = {str(number): source for number, source in enumerate(surveys)}
    commands: dict[str, list[Flags]] = {}
    for path, flags in surveys:
        commands.setdefault(path, []).append(flags)
    places = {path: place for place, path in enumerate(commands)}
    linked = {}
    for key, others in outline.links({key: surveys[each].outline for key, each in sources.items()}).items():
        paths = sorted({sources[each][0] for each in (key, *others)}, key=places.__getitem__)
        width = surveys[sources[key]].pointer_size
        # Objects for pointers of two widths are never linked together.
        linked[sources[key]] = {
            path: [flags for flags in commands[path] if surveys[path, flags].pointer_size == width]
            or commands[path]
            for path in paths
        }
    return linked
