"""Clang's JSON compilation database: the C files of a build, and the flags that give them their meaning."""

from __future__ import annotations

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase

from heapwright.frontends.c import flags as compiler
from heapwright.frontends.c.flag_classes import is_kept
from heapwright.options import Flags
from heapwright.project.compilers import arguments_of
from heapwright.project.paths import shortest
from heapwright.result import Position, Rejected
from heapwright.syntax.source import read_text

#: The distinct commands of each file.
Database = dict[str, list[Flags]]

_LARGEST_DATABASE = 2 << 30
#: What else a command may compile or link.
_INPUTS = (".c", ".i", ".h", ".s", ".S", ".o", ".obj", ".lo", ".a", ".so", ".cc", ".cpp", ".cxx")


def read(path: str, dropped: tuple[str, ...] = ()) -> Database:
    """`dropped` has globs for the flags that the user declares harmless."""
    database: Database = {}
    reader = FlagReader(dropped)
    for number, entry in enumerate(_entries(path), 1):
        try:
            folder = os.path.join(os.path.dirname(path), entry["directory"])
            source = shortest(os.path.join(folder, entry["file"]))
            if source.endswith((".c", ".i")):
                flags = reader.of_command(entry.get("arguments") or entry["command"], folder)
                if flags not in database.setdefault(source, []):
                    database[source].append(flags)
        except (KeyError, TypeError, ValueError, AttributeError):
            message = f"entry {number} needs `directory`, `file`, and well-formed `arguments` or `command`"
            raise Rejected(Position(path, 1, 1), message) from None
    return {source: list(filter(_is_driver, own)) or own for source, own in database.items()}


def _is_driver(flags: Flags) -> bool:
    """A tool that watches a build may also list the inner command that the compiler's driver starts."""
    return "-cc1" not in flags and "--compiler=cc1" not in flags


def _entries(path: str) -> list[dict[str, str]]:
    import json

    try:
        entries = json.loads(read_text(path, _LARGEST_DATABASE))
    except json.JSONDecodeError as error:
        raise Rejected(Position(path, error.lineno, error.colno), f"this is not JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        entries = None
    if not isinstance(entries, list):
        raise Rejected(Position(path, 1, 1), "a compilation database is a JSON array of commands")
    return entries


class FlagReader:
    """Drops the harmless flags, and makes the paths of the others valid in the working folder.

    It keeps a flag that is not known, so that only the files that have it are `unknown`.
    """

    def __init__(self, dropped: tuple[str, ...] = ()) -> None:
        self._dropped = dropped
        self._located: dict[tuple[str, str], str] = {}  #: the entries of a database repeat the same few flags

    def of_command(self, command: str | list[str], folder: str) -> Flags:
        words = compiler.split(command) if isinstance(command, str) else command
        flags = self.of_words(arguments_of(words), folder)
        return tuple(flag for flag in flags if flag.startswith(("-", "@")) or not flag.endswith(_INPUTS))

    def of_words(self, words: Iterable[str], folder: str) -> Flags:
        """Paths among the words are relative to `folder`."""
        flags = compiler.spelt_out(words, folder)
        if "-xc++" in flags and [flag for flag in flags if flag.startswith("-x")][-1] == "-xc":
            flags = [flag for flag in flags if flag != "-xc++"]
        flags = [flag for flag in flags if not any(fnmatchcase(flag, glob) for glob in self._dropped)]
        flags = compiler.significant(flags)
        located = [self._locate(flag, folder) for flag in flags]
        return tuple(_unshadowed(f, folder, located) if f in flags else f for f in located)

    def _locate(self, flag: str, folder: str) -> str:
        if (flag, folder) not in self._located:
            self._located[flag, folder] = _located(flag, folder)
        return self._located[flag, folder]


def _located(flag: str, folder: str) -> str:
    name = next((name for name in compiler.PATH_FLAGS if flag.startswith(name)), "")
    value = flag[len(name) :]
    if not name or not is_kept(flag) or value.startswith(("=", "$SYSROOT")):
        return flag
    path = os.path.join(folder, value)
    if name in compiler.FILE_FLAGS and not os.path.exists(path):
        return flag  # It is looked up as an `#include` is.
    return name + (path if name == "-iprefix" else shortest(path))


def _unshadowed(flag: str, folder: str, located: list[str]) -> str:
    """libclang would take a forced include from our working folder, where the build does not look."""
    name = next((name for name in compiler.FILE_FLAGS if flag.startswith(name)), "")
    value = flag[len(name) :]
    if not name or not os.path.exists(value) or os.path.exists(os.path.join(folder, value)):
        return flag
    searched = (
        each[len(kind) :] for kind in compiler.FOLDER_FLAGS for each in located if each.startswith(kind)
    )
    paths = (os.path.join(each, value) for each in searched)
    return name + next(filter(os.path.isfile, paths), os.path.join(folder, value))
