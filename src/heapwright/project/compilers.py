"""What the first words of a build command say: launchers such as `ccache`, and the compiler's own name.

`ccache arm-none-eabi-gcc-13 -c a.c` stands for `--target=arm-none-eabi -fshort-enums -c a.c`.
"""

from __future__ import annotations

import os
import re

_LAUNCHER = re.compile(
    r"(s?ccache|distcc|icecc|pump|buildcache|cachepot|gomacc|env|time|nice|(ba|da)?sh|g?libtool)(\.exe)?"
)
_LIBTOOL_OPTIONS = ("--mode=", "--tag=", "--silent", "--quiet")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_SEARCH_VARIABLES = {"CPATH": "-I", "C_INCLUDE_PATH": "-isystem"}
_COMPILER = re.compile(
    r"(?:(?P<prefix>.+)-)?(?P<name>cc|gcc|clang|c89|c99|icc|icx|tcc|mpicc|[cg]\+\+|clang\+\+)"
    r"(-?\d[\d.]*)?(-posix|-win32)?(\.exe)?"
)
#: These prefixes name a wrapper of the host's compiler, and not a target.
_WRAPPERS = ("musl", "llvm", "afl", "hfuzz", "intercept", "analyze", "c89", "c99")


def arguments_of(command: list[str]) -> list[str]:
    """The compiler's arguments, with the flags that its name and its environment imply.

    A program that is neither a launcher nor a known compiler stays, as a word that no flag matches.
    """
    searched: list[str] = []
    for index, word in enumerate(command):
        program = os.path.basename(word.replace("\\", "/"))
        if assigned := _ASSIGNMENT.fullmatch(word):
            flag = _SEARCH_VARIABLES.get(assigned[1])
            searched += [flag + (folder or ".") for folder in assigned[2].split(os.pathsep)] if flag else []
        elif not (_LAUNCHER.fullmatch(program) or word.startswith(_LIBTOOL_OPTIONS) or program == "zig"):
            compiler = _COMPILER.fullmatch(program)
            if compiler:
                return [
                    *_implied(compiler["prefix"] or "", compiler["name"]),
                    *command[index + 1 :],
                    *searched,
                ]
            # `distcc -c a.c` runs `cc`.
            return [*([] if index and word.startswith("-") else [f"--compiler={program}"]), *command[index:]]
    raise ValueError("the command names no compiler")


def _implied(prefix: str, name: str) -> list[str]:
    flags = ["-xc++"] if name.endswith("++") else [f"-std={name}"] if name in ("c89", "c99") else []
    if prefix in ("c89", "c99"):
        flags.append(f"-std={prefix}")
    if prefix and prefix not in _WRAPPERS:
        flags.append(f"--target={prefix}")
    if name != "clang" and prefix.startswith("arm") and "eabi" in prefix and "linux" not in prefix:
        flags.append("-fshort-enums")  # GCC's default on a bare ARM, and not Clang's.
    return flags
