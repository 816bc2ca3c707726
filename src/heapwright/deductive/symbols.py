"""The names in SMT-LIB of a program's identifiers and functions."""

from __future__ import annotations

from heapwright.forms.viper import Function


def symbol(name: str) -> str:
    """A Viper name in the characters that SMT-LIB allows."""
    return name.replace("'", "^")


class Symbols:
    """`limited` equals `full` but does not unroll the definition. `mentioned` is a trigger that ignores
    the heap.

    `defined` is assumed on the paths that apply the function, where its precondition holds, and its laws
    say nothing elsewhere: the solver also sees the terms of other paths, and laws can be contradictory.
    A function that only abbreviates a term needs no such guard.
    """

    def __init__(self, function: Function, recursive: bool, is_abbreviation: bool) -> None:
        self.reads_heap = any(node.op == "acc" for clause in function.requires for node in clause.walk())
        self.full = "f." + symbol(function.name)
        self.limited = self.full + "%limited" if recursive else self.full
        self.defined = "" if is_abbreviation else self.full + "%defined"
        self.mentioned = self.full + "%mentioned"
        self.revealed = self.full + "%revealed"
