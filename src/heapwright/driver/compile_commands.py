"""Clang's JSON compilation database: the C files of a build, and the flags that give them their meaning."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import lru_cache

from heapwright.driver.settings import shortest
from heapwright.result import Position, Rejected

NAME = "compile_commands.json"

FOLDER_FLAGS = ("-I", "-iquote", "-isystem", "-idirafter")
FILE_FLAGS = ("-include", "-imacros")
PATH_FLAGS = (*FOLDER_FLAGS, *FILE_FLAGS, "-isysroot", "--sysroot")
_WITH_VALUE = (*PATH_FLAGS, "-D", "-U", "--target")
#: Their values are dropped with them, however they look.
_DROPPED_WITH_VALUE = ("-o", "-MF", "-MT", "-MQ", "-Xclang", "-Xlinker", "-Xassembler", "-include-pch")
_SWITCHES = (
    *("-std=", "-ansi", "-m32", "-m64", "-mx32", "-msse", "-mavx", "-nostdinc", "-pthread", "-undef"),
    *("-fsigned-char", "-funsigned-char", "-fno-signed-char", "-fno-unsigned-char", "-fshort-", "-fwrapv"),
    *("-fno-wrapv", "-fstrict-overflow", "-fno-strict-overflow", "-ftrapv", "-fcommon", "-fno-common"),
    *("-fpack-struct", "-fms-extensions", "-fgnu89-inline", "-ffreestanding", "-mms-bitfields", "-trigraphs"),
)


def split_flags(words: list[str] | tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Each flag that bears on parsing, with its value, whether that was joined to it or followed it."""
    remaining = iter(words)
    for word in remaining:
        if word in _DROPPED_WITH_VALUE:
            next(remaining, "")
        elif word.startswith("-Wp,"):
            yield from split_flags(word.split(",")[1:])
        elif word == "-target":
            yield "--target", next(remaining, "")
        elif word.startswith(_WITH_VALUE):
            flag = next(flag for flag in _WITH_VALUE if word.startswith(flag))
            value = word[len(flag) :] or next(remaining, "")
            yield flag, value.removeprefix("=") if flag.startswith("--") else value
        elif word.startswith(_SWITCHES):
            yield word, ""


def parsing_flags(words: list[str], folder: str) -> tuple[str, ...]:
    """Without those for code generation, warnings, output and plug-ins. Paths were relative to `folder`."""
    flags = []
    for flag, value in split_flags(words):
        if flag in PATH_FLAGS and (flag not in FILE_FLAGS or os.path.exists(os.path.join(folder, value))):
            value = _located(os.getcwd(), folder, value)
        if value or flag not in _WITH_VALUE:
            flags.append(f"{flag}={value}" if flag.startswith("--") else flag + value)
    return tuple(flags)


@lru_cache(maxsize=4096)
def _located(working_folder: str, folder: str, path: str) -> str:
    """The entries of a database repeat the same few folders."""
    return shortest(os.path.join(working_folder, folder, path))


def read(path: str) -> dict[str, tuple[str, ...]]:
    """The flags of each C file. Of several commands for one file, the first counts."""
    import json

    try:
        with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
            entries = json.load(file)
    except OSError as error:
        raise Rejected(Position(path), f"cannot be read: {error.strerror}") from None
    except json.JSONDecodeError as error:
        raise Rejected(Position(path, error.lineno, error.colno), f"this is not JSON: {error.msg}") from None
    except RecursionError:
        entries = None
    if not isinstance(entries, list):
        raise Rejected(Position(path, 1, 1), "a compilation database is a JSON array of commands")
    flags: dict[str, tuple[str, ...]] = {}
    for number, entry in enumerate(entries, 1):
        try:
            folder = os.path.join(os.path.dirname(path), entry["directory"])
            source = shortest(os.path.join(folder, entry["file"]))
            if source.endswith((".c", ".i")) and source not in flags:
                flags[source] = parsing_flags(
                    _words(entry.get("arguments") or entry["command"], folder), folder
                )
        except (KeyError, TypeError, ValueError, AttributeError):
            message = f"entry {number} needs `directory`, `file`, and well-formed `arguments` or `command`"
            raise Rejected(Position(path), message) from None
    return flags


def _words(command: str | list[str], folder: str) -> list[str]:
    """The arguments, with those of each `@file` in its place."""
    from heapwright.syntax.source import read_text

    _compiler, *arguments = _split(command) if isinstance(command, str) else command
    words = []
    for word in arguments:
        words += _split(read_text(os.path.join(folder, word[1:]))) if word.startswith("@") else [word]
    return words


def _split(command: str) -> list[str]:
    import shlex

    return shlex.split(command) if any(mark in command for mark in "\"'\\") else command.split()
