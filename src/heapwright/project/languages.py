"""Which language an input is in, and which engines apply to it."""

from __future__ import annotations

import os

from heapwright.records import NamedTuple
from heapwright.result import Position, Rejected


class Language(NamedTuple):
    name: str  #: also the name of its module in `pipelines`
    extensions: tuple[str, ...]
    engines: tuple[str, ...]


_HEAP_ENGINES = ("bounded", "sl", "hrg", "graph", "tvl", "forest", "words")
_VIPER_ENGINES = ("symex", "vcgen")

LANGUAGES = (
    Language("c", (".c", ".i"), (*_HEAP_ENGINES, "vcgen")),
    Language("task", (".yml", ".yaml"), _HEAP_ENGINES),
    Language("java", (".java",), _HEAP_ENGINES),
    Language("viper", (".vpr", ".sil"), _VIPER_ENGINES),
    Language("chalice", (".chalice",), _VIPER_ENGINES),
    Language("scala", (".scala",), _VIPER_ENGINES),
    Language("tvp", (".tvp",), ("tvl",)),
    Language("gps", (".gps",), ("graph",)),
    Language("rmc", (".rmc",), ("words", "forest")),
    Language("mona", (".mona",), ("words", "forest")),
    Language("slcomp", (".smt2",), ("sl",)),
)


def by_extension(path: str) -> Language | None:
    extension = os.path.splitext(path.rstrip(os.sep))[1].lower()
    return next((language for language in LANGUAGES if extension in language.extensions), None)


def reads_c(path: str, override: str) -> bool:
    name = "c" if path.endswith(".h") else getattr(by_extension(path), "name", "")
    return (override or name) in ("c", "task")


def language_of(path: str, override: str) -> Language:
    """A header is an input only where it is named, so it is not among the extensions of C."""
    named = (language for language in LANGUAGES if language.name == override)
    language = next(named, None) if override else LANGUAGES[0] if path.endswith(".h") else by_extension(path)
    if language is None:
        names = ", ".join(language.name for language in LANGUAGES)
        raise Rejected(Position(path), f"cannot tell the language; give --language, one of: {names}", "usage")
    return language
