"""A C compiler's flags: one spelling for each, and the choice of those that libclang gets.

Flags from a database, the settings, the command line and the API all pass through `for_parser`, so a flag
that `flag_classes` does not know is never skipped, and never reaches libclang. For example,
`--define-macro X -Wall -Xclang -include -Xclang a.h` becomes `-DX -includea.h`.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator

from heapwright.frontends.c.flag_classes import is_harmless, is_kept
from heapwright.result import GaveUp, Rejected
from heapwright.syntax.source import read_text

FOLDER_FLAGS = ("-iquote", "-I", "-isystem", "-idirafter")  #: in the order of the search
FILE_FLAGS = ("-include", "-imacros")
PATH_FLAGS = (*FOLDER_FLAGS, *FILE_FLAGS, "-isysroot", "--sysroot=", "-iprefix", "--embed-dir=")

#: The flags whose value may be the next word, and how each begins once that is joined to it.
_WITH_VALUE = {
    **{flag.rstrip("="): flag for flag in PATH_FLAGS},
    **{flag: flag for flag in ("-D", "-U", "-x", "-o", "-l", "-L", "-MF", "-MT", "-MQ", "-MJ")},
    **{flag: flag for flag in ("-iwithprefix", "-iwithprefixbefore", "-dumpbase", "-dumpdir")},
    **{flag: f"{flag}=" for flag in ("--target", "--param", "-include-pch", "--serialize-diagnostics")},
    "-target": "--target=",
    "-Xlinker": "-Wl,",
    "-Xassembler": "-Wa,",
    "-z": "-Wl,-z,",
    "--define-macro": "-D",
    "--undefine-macro": "-U",
    "--include": "-include",
    "--imacros": "-imacros",
    "--include-directory": "-I",
    "--include-directory-after": "-idirafter",
    "--std": "-std=",
    "--include-prefix": "-iprefix",
    "--include-with-prefix": "-iwithprefix",
    "--machine": "-m",
    "--include-with-prefix-before": "-iwithprefixbefore",
    "--include-with-prefix-after": "-iwithprefix",
    "--embed-directory": "--embed-dir=",
    "--language": "-x",
    "--output": "-o",
    "--library-directory": "-L",
}
_LONG_SPELLINGS = {
    **{f"--{name}": f"-{name}" for name in ("ansi", "trigraphs", "pedantic", "pedantic-errors", "pipe")},
    **{f"--{name}": f"-{name}" for name in ("shared", "static", "pie", "save-temps")},
    "--optimize": "-O",
    "--debug": "-g",
    "--compile": "-c",
    "--assemble": "-S",
    "--verbose": "-v",
    "--no-standard-includes": "-nostdinc",
    "--no-standard-libraries": "-nostdlib",
    "--no-warnings": "-w",
    "--all-warnings": "-Wall",
    "--extra-warnings": "-Wextra",
    "--write-dependencies": "-MD",
    "--write-user-dependencies": "-MMD",
}
_MOST_FILES = 256  #: that one command may read with `@`

#: Little-endian, with an `int` of 32 bits, and a `long` as wide as a pointer: Linux, or no system at all.
_MODELLED_TARGET = (
    r"(x86_64|amd64|i[3-6]86|aarch64|arm64|(arm|thumb)(v\d\w*(\.\w+)?)?(?<!eb)(?<!b)|riscv(32|64)|ppc64le"
    r"|powerpc64le|loongarch64|mipsel|wasm32)"
    r"((-\w+)?-linux(-(gnu|musl|android|uclibc)(eabi(hf)?)?\d*)?|(-unknown|-none){0,2}(-elf|-eabi(hf)?|-wasi)?)"
)
_OTHER_TARGETS = ("-m16", "-mx32", "-mbig-endian", "-EB", "-meb", "-mint8", "-mshort", "-mint16")
_WHAT_IS_MODELLED = "only little-endian ILP32 and LP64 targets, on Linux or with no system, are"


def for_parser(words: Iterable[str]) -> list[str]:
    """Raises `GaveUp` unless every flag is known, and the target is one that we model."""
    flags = significant(spelt_out(words, ""))
    target = target_of(flags)
    if target and not re.fullmatch(_MODELLED_TARGET, target):
        raise GaveUp(f"the target `{target}` is not modelled; {_WHAT_IS_MODELLED}")
    for flag in flags:
        if not is_kept(flag) or "\0" in flag:
            raise GaveUp(_complaint(flag))
    return flags


def _complaint(flag: str) -> str:
    if flag in _OTHER_TARGETS:
        return f"the target that `{flag}` chooses is not modelled; {_WHAT_IS_MODELLED}"
    if flag.startswith("@"):
        return f"the flags in `{flag[1:]}` cannot be read"
    if flag.startswith("-x"):
        return f"the file is compiled as {flag[2:]}, and not as C"
    return (
        f"`{flag}` in the compiler's command is not modelled, and may change the program; "
        "if it does not, leave it out, or name it under `drop-flags` in heapwright.toml"
    )


def target_of(flags: list[str]) -> str:
    return next((flag.partition("=")[2] for flag in reversed(flags) if flag.startswith("--target=")), "")


def significant(flags: list[str]) -> list[str]:
    """Without the harmless flags. A precompiled header is harmless beside the header that it was made of."""
    forced = {
        os.path.basename(flag.removeprefix("-include")) for flag in flags if flag.startswith("-include")
    }

    def is_redundant(flag: str) -> bool:
        name, _, path = flag.partition("=")
        return name == "-include-pch" and os.path.splitext(os.path.basename(path))[0] in forced

    return [flag for flag in flags if not is_harmless(flag) and not is_redundant(flag)]


def spelt_out(words: Iterable[str], folder: str) -> list[str]:
    """One word for each flag, in its short spelling. `folder` is where the compiler would look for `@file`.

    What the driver only hands on, as after `-Xclang` or `-Wp,`, comes last, as it does in the compiler.
    """
    flags, handed_on = [], []
    remaining = _expanded(words, folder)
    for word in remaining:
        name, equals, value = word.partition("=")
        if word in ("-Xclang", "-Xpreprocessor") or (name == "-Xclang" and equals):
            handed_on.append(value or next(remaining, ""))
        elif word.startswith("-Wp,"):
            handed_on += ["-MF" if part in ("-MD", "-MMD") else part for part in word.split(",")[1:]]
        elif word in _WITH_VALUE:
            value = next(remaining, "")
            flags += [_WITH_VALUE[word] + value] if value else []
        elif word.startswith("--"):
            flags.append(_short(word))
        elif word:
            flags.append(word)
    return flags + spelt_out(handed_on, folder) if handed_on else flags


def _short(word: str) -> str:
    name, _, value = word.partition("=")
    if name in _WITH_VALUE or name in _LONG_SPELLINGS:
        return (_WITH_VALUE.get(name) or _LONG_SPELLINGS[name]) + value
    if word.startswith(("--machine-", "--warn-")):
        return ("-m" if word.startswith("--machine-") else "-W") + word[2:].partition("-")[2]
    as_feature = f"-f{word[2:]}"  # GCC reads `--unsigned-char` as `-funsigned-char`.
    return as_feature if is_kept(as_feature) or is_harmless(as_feature) else word


def _expanded(words: Iterable[str], folder: str) -> Iterator[str]:
    """With the words of each `@file` in its place. One that cannot be read, or names itself, stays."""
    waiting = list(words)[::-1]
    spare = _MOST_FILES
    while waiting:
        word = waiting.pop()
        if not word.startswith("@") or not spare:
            yield word
            continue
        spare -= 1
        try:
            waiting += reversed(split(read_text(os.path.join(folder, word[1:]))))
        except (Rejected, ValueError):
            yield "@" + os.path.join(folder, word[1:])


def split(command: str) -> list[str]:
    """Into words, as a shell would. Raises `ValueError` if a quote is left open."""
    if not re.search(r"[\"'\\]", command):
        return re.findall(r"[^ \t\r\n]+", command)
    import shlex

    return shlex.split(command.replace("\\\n", ""))
