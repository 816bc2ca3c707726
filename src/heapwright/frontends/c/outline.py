"""What each C file defines and uses, as plain data, so that a job links just the files that matter."""

from __future__ import annotations

from heapwright.records import NamedTuple

#: The C library calls these too, so a user's definition matters even where the program never names it.
INTERPOSED = ("malloc", "calloc", "realloc", "free")
#: A header that declares the functions of more files than this is the project's, and not one library's.
_LARGEST_LIBRARY = 16


class Outline(NamedTuple):
    """Names are the linker's, so an `asm` label stands for the name that it replaces."""

    is_program: bool  #: it defines `main`, and so is linked into no other program
    needs: tuple[str, ...]  #: the external names that its own code reaches, its own among them
    offered: tuple[str, ...]  #: of a library: what else its own headers declare, which its clients may call
    exports: dict[
        str, tuple[str, ...]
    ]  #: each name that others may use, and the external names that it reaches
    strong: tuple[str, ...]  #: the exports that no other file can replace
    starts: tuple[str, ...] | None  #: if it has code that runs without a call, the names which that reaches


def links(outlines: dict[str, Outline]) -> dict[str, list[str]]:
    """For each file, the others that define a name that it reaches or run by themselves, in the order given.

    Among several programs, or for a library, a file is not linked merely for defining a name a second time.
    """
    definers: dict[str, list[str]] = {}
    parts = {path: outline for path, outline in outlines.items() if not outline.is_program}
    for path, outline in parts.items():
        for name in outline.exports:
            definers.setdefault(name, []).append(path)
    starting = [path for path, outline in parts.items() if outline.starts is not None]
    is_one_program = len(parts) == len(outlines) - 1
    order = {path: index for index, path in enumerate(outlines)}
    linked = {}
    for path, outline in outlines.items():
        members = {other for name in outline.offered for other in definers.get(name, ())}
        names = [*outline.needs, *(outline.offered if len(members) <= _LARGEST_LIBRARY else ())]
        settled = () if outline.is_program and is_one_program else outline.strong
        files = _closure(
            [*names, *INTERPOSED], starting if outline.is_program else [], settled, parts, definers
        )
        linked[path] = sorted(files - {path}, key=order.__getitem__)
    return linked


def _closure(
    names: list[str],
    starting: list[str],
    settled: tuple[str, ...],
    parts: dict[str, Outline],
    definers: dict[str, list[str]],
) -> set[str]:
    files, seen = set(starting), set(settled)
    waiting = [*names, *(name for path in starting for name in parts[path].starts or ())]
    for name in waiting:
        for path in definers.get(name, ()) if name not in seen else ():
            waiting += parts[path].exports[name]
            waiting += (parts[path].starts or ()) if path not in files else ()
            files.add(path)
        seen.add(name)
    return files
