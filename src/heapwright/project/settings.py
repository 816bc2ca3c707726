"""A project's `heapwright.toml`. Its keys are the command line's long options, which override them."""

from __future__ import annotations

import os
from typing import Any

from heapwright.options import ENGINES, Options
from heapwright.project.paths import shortest
from heapwright.records import NamedTuple
from heapwright.result import Position, Rejected

NAME = "heapwright.toml"

#: A file that comes with a checkout may say how to check, but not where to write.
_OPTIONS = (
    *("engine", "timeout", "memory", "jobs", "data-model", "malloc-never-fails", "check-overflow"),
    "check-termination",
    *("assume-externals", "assume-lemmas", "assume-shapes", "strict-api", "entry", "property"),
)
_DEFAULTS: dict[str, object] = {
    **{key: Options._field_defaults[key.replace("-", "_")] for key in _OPTIONS},
    **dict.fromkeys(("paths", "exclude", "include", "define", "flags", "drop-flags"), ()),
    "compile-commands": "",
    "baseline": "",
    "allow-unknown": False,
    "cache": False,
}
_CHOICES = {"engine": ENGINES, "data-model": ("ILP32", "LP64")}
_KINDS = {bool: "true or false", str: "a string", tuple: "a list of strings", int: "a positive whole number"}


class Settings(NamedTuple):
    file: str = ""
    options: Options = Options()
    paths: tuple[str, ...] = ()  #: what is checked when the command names no path
    exclude: tuple[str, ...] = ()  #: globs, relative to the file's folder
    compile_commands: str = ""
    allow_unknown: bool = False
    cache: bool | None = None
    dropped_flags: tuple[str, ...] = ()  #: globs for the flags of a database that the user declares harmless
    looks_above: bool = True  #: whether a database is looked for above the paths
    baseline: str = ""  #: an earlier SARIF log

    @property
    def root(self) -> str:
        return os.path.dirname(self.file) or "."


def nearest(paths: list[str]) -> Settings:
    """The settings in the innermost folder that holds all the paths and has some."""
    folder = os.path.commonpath([os.path.abspath(path) for path in paths or ["."]])
    while not os.path.isfile(os.path.join(folder, NAME)):
        if folder == os.path.dirname(folder):
            return Settings()
        folder = os.path.dirname(folder)
    return read(shortest(os.path.join(folder, NAME)))


def megabytes(text: str) -> int:
    """Of a size such as 500M or 8G; 0 if it is none."""
    size = text.upper().removesuffix("B")
    number = size[:-1] if size.endswith(("G", "M")) else size
    return int(number) * (1024 if size.endswith("G") else 1) if number.isdecimal() and len(number) < 9 else 0


def read(file: str) -> Settings:
    from heapwright.project.compile_commands import FlagReader

    table = _table(file)
    folder = os.path.dirname(file) or "."

    def located(path: str) -> str:
        return shortest(os.path.join(folder, path)) if path else ""

    words = [f"-I{path}" for path in table.get("include", ())] + [f"-D{m}" for m in table.get("define", ())]
    options = Options(**{key.replace("-", "_"): table[key] for key in _OPTIONS if key in table})
    flags = FlagReader().of_words([*words, *table.get("flags", ())], folder)
    return Settings(
        file,
        options._replace(flags=flags, property=located(options.property)),
        tuple(map(located, table.get("paths", ()))),
        tuple(table.get("exclude", ())),
        located(table.get("compile-commands", "")),
        table.get("allow-unknown", False),
        table.get("cache"),
        tuple(table.get("drop-flags", ())),
        baseline=located(table.get("baseline", "")),
    )


def _table(file: str) -> dict[str, Any]:
    import re
    import tomllib

    from heapwright.syntax.source import load

    source = load(file)
    try:
        table = tomllib.loads(source.text)
    except (ValueError, RecursionError) as error:
        place = re.search(r" \(at line (\d+), column (\d+)\)", str(error))
        position = Position(file, *map(int, place.groups())) if place else source.position(len(source.text))
        raise Rejected(position, f"this is not TOML: {str(error).split(' (at ')[0]}", "usage") from None
    if isinstance(table.get("memory"), str):
        table["memory"] = megabytes(table["memory"])
    for key, value in table.items():
        if complaint := _complaint(key, value):
            line = re.search(rf"^[ \t\[\"']*{re.escape(key)}", source.text, re.MULTILINE)
            raise Rejected(source.position(line.start() if line else 0), complaint, "usage")
    return table


def _complaint(key: str, value: object) -> str:
    if key not in _DEFAULTS:
        return f"there is no setting `{key}`; the settings are: {', '.join(sorted(_DEFAULTS))}"
    if key in _CHOICES:
        return "" if value in _CHOICES[key] else f"`{key}` must be one of: {', '.join(_CHOICES[key])}"
    kind = type(_DEFAULTS[key])
    if kind is tuple:
        fits = isinstance(value, list) and all(isinstance(item, str) and "\0" not in item for item in value)
    elif kind in (int, float):
        fits = isinstance(value, int | float) and type(value) in (int, kind) and 0 < value < 1e8
    else:
        fits = type(value) is kind and "\0" not in str(value)
    wanted = 'a size such as "500M" or "8G"' if key == "memory" else _KINDS.get(kind, "a positive number")
    return "" if fits else f"`{key}` must be {wanted}"
