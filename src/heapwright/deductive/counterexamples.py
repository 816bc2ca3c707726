"""Shows a failed obligation's model: the variables, the fields and the permissions held.

What no fact or query has mentioned cannot matter, and is left out or shown as `any`.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from heapwright.deductive.theory import Theory
from heapwright.forms.viper import COLLECTIONS, Expr, Type
from heapwright.forms.viper_text import plain, quote
from heapwright.result import Step
from heapwright.smt import sexpr
from heapwright.smt.sexpr import Sexpr

MOST_ENTRIES = 24
_MOST_ELEMENTS = 6
#: The value of each term.
Model = dict[str, Sexpr]
#: A variable's name, its term and its type.
Binding = tuple[str, str, Type]


class Entry(NamedTuple):
    """An instance that may be held. `types` are those of its arguments, and then of a field's value."""

    kind: str
    name: str
    types: Sequence[Type]
    args: tuple[str, ...]
    amount: str
    value: str


class Counterexample:
    def __init__(self, theory: Theory, variables: list[Binding], entries: list[Entry]) -> None:
        self._theory = theory
        self._variables = variables
        self._entries = entries
        self._model: Model = {}
        self._names: dict[str, str] = {}

    def terms(self) -> list[str]:
        """Those whose values `notes` shows."""
        asked = ["null", *(part for _, term, type in self._variables for part in self._parts(term, type))]
        for entry in self._entries:
            pairs = zip((*entry.args, entry.value), entry.types, strict=False)
            asked += [entry.amount, *(part for term, type in pairs for part in self._parts(term, type))]
        return asked

    def _parts(self, term: str, type: Type) -> list[str]:
        if type.name not in COLLECTIONS:
            return [term]
        sort, count = self._theory.sort(type), _MOST_ELEMENTS * (type.name == "Seq")
        return [term, self._theory.size(type, term), *(f"({sort}.at {term} {i})" for i in range(count))]

    def notes(self, model: Model) -> tuple[str, ...]:
        self._model, self._names = model, {sexpr.show(model.get("null", "")): "null"}
        variables = [
            f"{plain(name)} = {self._show(term, type)}"
            for name, term, type in self._variables
            if term in model
        ]
        fields, permissions = {}, {}
        for kind, name, types, args, amount, value in self._entries:
            share = _number(model.get(amount, "0"))
            if share == "0":
                continue
            shown = [self._show(arg, type) for arg, type in zip(args, types, strict=False)]
            place = {"field": f"{''.join(shown)}.{name}", "wand": name}.get(kind)
            place = place or f"{name}({', '.join(shown)})"
            permissions[place] = f"{place}: {'write' if share == '1' else share}"
            if kind == "field":
                fields[place] = f"{place} = {self._show(value, types[-1])}"
        lines = (
            ("where", variables),
            ("fields", [*fields.values()]),
            ("holding", [*permissions.values()] or ["nothing"]),
        )
        return tuple(f"{title}: {_listed(items)}" for title, items in lines if items)

    def _show(self, term: str, type: Type) -> str:
        if term not in self._model:
            return "any"
        value, (_, *parts) = self._model[term], self._parts(term, type)
        size = _number(self._model.get(parts[0], "")) if parts else ""
        if type.name == "Seq" and size.isdigit() and not type.args[0].args:
            items = [self._show(part, type.args[0]) for part in parts[1 : 1 + int(size)]]
            return f"Seq({', '.join(items)}{f', ... {size} in all' if int(size) > len(items) else ''})"
        if type.name in ("Int", "Perm"):
            return _number(value)
        text = sexpr.show(value)
        if "!val!" not in text:
            return text if len(text) < 40 else "?"
        name = self._names.setdefault(text, f"{type.name.lower()}{len(self._names)}")
        return f"{name} of size {size}" if size.isdigit() else name


def branch_taken(test: Expr, value: Sexpr) -> Step:
    return Step(test.span.position, f"{quote(test)} is {value}")


def _number(value: Sexpr) -> str:
    def parse(part: Sexpr) -> Fraction:
        if isinstance(part, str):
            return Fraction(part)
        return -parse(part[1]) if part[0] == "-" else parse(part[1]) / parse(part[2])

    try:
        return str(parse(value))
    except (ValueError, IndexError, ZeroDivisionError):
        return "?"


def _listed(items: list[str]) -> str:
    more = len(items) - MOST_ENTRIES
    return ", ".join(items[:MOST_ENTRIES]) + (f", and {more} more" if more > 0 else "")
