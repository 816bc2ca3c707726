"""What the first words of a build command say: launchers such as `ccache`, and the compiler's own name.

`ccache arm-none-eabi-gcc-13 -c a.c` stands for `--target=arm-none-eabi -fshort-enums -c a.c`.
"""

from __future__ import annotations

import os
import re

from heapwright.frontends.c.flags import split

_LAUNCHER = re.compile(
    r"(s?ccache|distcc|icecc|pump|buildcache|cachepot|gomacc|env|time|nice|(ba|da)?sh|g?libtool)(\.exe)?"
)
_RUN_CC = ("distcc", "icecc")  #: if they are given no compiler
_LIBTOOL_OPTIONS = ("--mode=", "--tag=", "--silent", "--quiet")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_SEARCH_VARIABLES = {"CPATH": "-I", "C_INCLUDE_PATH": "-isystem"}
_HARMLESS_VARIABLE = re.compile(
    r"(S?CCACHE|DISTCC|ICECC|BUILDCACHE|LC)_\w+|LANG|PATH|PWD|HOME|TERM|TMPDIR|TZ|GCC_COLORS|SOURCE_DATE_EPOCH"
    r"|(LD_)?LIBRARY_PATH"
)
_COMPILER = re.compile(
    r"(?:(?P<prefix>.+)-)?(?P<name>cc|gcc|clang|c89|c99|icc|icx|tcc|mpicc|[cg]\+\+|clang\+\+)"
    r"(-?\d[\d.]*)?(-posix|-win32)?(\.exe)?"
)
#: These prefixes name a wrapper of the host's compiler, and not a target.
_WRAPPERS = ("musl", "llvm", "afl", "hfuzz", "intercept", "analyze", "c89", "c99")


def arguments_of(command: list[str]) -> list[str]:
    """The compiler's arguments, with the flags that its name and its environment imply.

    A program or a variable that is not known stays, as a word that no flag matches.
    """
    implied: list[str] = []
    previous = ""
    for index, word in enumerate(command):
        program, rest = os.path.basename(word.replace("\\", "/")), command[index + 1 :]
        if assigned := _ASSIGNMENT.fullmatch(word):
            implied += _set_by(*assigned.groups())
        elif compiler := _COMPILER.fullmatch(program):
            return [*_implied(compiler["prefix"] or "", compiler["name"]), *rest, *implied]
        elif word == "-c" and previous.endswith("sh") and len(rest) == 1:
            return [*arguments_of(split(rest[0])), *implied]
        elif word.startswith("-") and previous in _RUN_CC:
            return [word, *rest, *implied]
        elif not (_LAUNCHER.fullmatch(program) or word.startswith(_LIBTOOL_OPTIONS) or program == "zig"):
            return [f"--compiler={program}", *rest]
        previous = program
    raise ValueError("the command names no compiler")


def _set_by(variable: str, value: str) -> list[str]:
    if flag := _SEARCH_VARIABLES.get(variable):
        return [flag + (folder or ".") for folder in value.split(os.pathsep)]
    return [] if _HARMLESS_VARIABLE.fullmatch(variable) else [f"--environment={variable}"]


def _implied(prefix: str, name: str) -> list[str]:
    flags = ["-xc++"] if name.endswith("++") else [f"-std={name}"] if name in ("c89", "c99") else []
    if prefix in ("c89", "c99"):
        flags.append(f"-std={prefix}")
    if prefix and prefix not in _WRAPPERS:
        flags.append(f"--target={prefix}")
    if name != "clang" and prefix.startswith("arm") and "eabi" in prefix and "linux" not in prefix:
        flags.append("-fshort-enums")  # GCC's default on a bare ARM, and not Clang's.
    return flags
