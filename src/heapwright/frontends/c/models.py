"""Finds the model of a function or variable of the C library, and parses its file on demand."""

from __future__ import annotations

import os
from functools import cache
from typing import TYPE_CHECKING

from heapwright.frontends.c import registry, registry_streams
from heapwright.frontends.c.error_number import ErrorNumber
from heapwright.frontends.c.unit import LIBC, Unit, compiler_flags

if TYPE_CHECKING:
    from heapwright.frontends.c.clang import Cursor

FOLDER = os.path.join(LIBC, "models")
#: Signed overflow in these is the caller's. No other model overflows.
MAY_OVERFLOW = ("abs", "labs", "llabs", "imaxabs")


@cache
def files() -> dict[str, str]:
    """The file of each name. A variable's name starts with `&`."""
    lists = registry.FILES | registry_streams.FILES
    return {name: file for file, names in lists.items() for name in names.split()}


class Models:
    """The models that one program uses."""

    def __init__(self, pointer_size: int, data_model: str) -> None:
        self._data_model = "ILP32" if pointer_size == 4 else data_model
        self.units: dict[str, Unit] = {}  #: those parsed so far
        self._wide_aliases = registry_streams.LP64_ALIASES if pointer_size == 8 else {}
        self.errno = ErrorNumber()

    def owns(self, unit: Unit) -> bool:
        return unit in self.units.values()

    def function(self, name: str) -> tuple[Unit, Cursor] | None:
        for aliases in (self._wide_aliases, registry_streams.ALIASES, registry.ALIASES):
            name = aliases.get(name, name)
        if name not in files():
            return None
        unit = self.unit(files()[name])
        return unit, unit.functions[f"model_{name}"]

    def variable(self, name: str) -> tuple[Unit, Cursor] | None:
        if f"&{name}" not in files():
            return None
        unit = self.unit(files()[f"&{name}"])
        return unit, unit.variables[name]

    def unit(self, file: str) -> Unit:
        if file not in self.units:
            flags = compiler_flags(self._data_model, ("-nostdlibinc", "-fno-builtin"))
            self.units[file] = Unit(os.path.join(FOLDER, file), flags)
        return self.units[file]
