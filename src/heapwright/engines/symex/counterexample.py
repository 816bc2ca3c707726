"""Reads a failed obligation's model: variables, fields, the permissions held and the branches taken."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction

from heapwright.engines.symex.holding import Args, Holding
from heapwright.engines.symex.state import Run
from heapwright.forms.viper import REF, Type
from heapwright.forms.viper_text import plain, quote
from heapwright.result import Finding, Step
from heapwright.smt import sexpr
from heapwright.smt.sexpr import Sexpr

_MOST_ENTRIES = 24
_MOST_ELEMENTS = 6
#: An instance that may be held: its arguments, the amount, and the value.
_Entry = tuple[Holding, Args, str, str]


def explain(run: Run, finding: Finding) -> Finding:
    """The finding, with the model of the query that has just failed."""
    assert run.context.prover is not None
    return _Counterexample(run, run.context.prover.model).explain(finding)


class _Counterexample:
    """What no fact or query has mentioned cannot matter, and is left out or shown as `any`."""

    def __init__(self, run: Run, model: Callable[[list[str]], dict[str, Sexpr]]) -> None:
        self._run = run
        store, heap = run.current
        self._variables = [(n, t, run.types[n]) for n, t in store.items() if n[0] != "@"]
        for frame in run.context.frames:
            self._variables += [
                (v.name, t, v.type) for v, (t, _) in zip(frame.declared, frame.variables, strict=False)
            ]
        references = list(dict.fromkeys(term for _, term, type in self._variables if type == REF))
        self._entries = [entry for holding in heap.values() for entry in _entries(holding, references)]
        self._names: dict[str, str] = {}
        asked = ["null", *(part for _, term, type in self._variables for part in self._parts(term, type))]
        for holding, args, amount, value in self._entries:
            types = run.signature.types(holding.resource)
            asked += [
                amount,
                *(p for t, type in zip((*args, value), types, strict=False) for p in self._parts(t, type)),
            ]
        self._model = model(asked + [term for _, *terms in run.branches for term in terms])

    def _parts(self, term: str, type: Type) -> list[str]:
        if type.name not in ("Seq", "Set", "Multiset", "Map"):
            return [term]
        sort, count = self._run.theory.sort(type), _MOST_ELEMENTS * (type.name == "Seq")
        return [term, self._run.theory.size(type, term), *(f"({sort}.at {term} {i})" for i in range(count))]

    def explain(self, finding: Finding) -> Finding:
        trace = [
            Step(test.span.position, f"{quote(test)} is {self._model[value]}")
            for test, path, value in self._run.branches
            if self._model.get(path) == "true" and self._model.get(value) in ("true", "false")
        ]
        return finding._replace(notes=self._notes(), trace=tuple(trace)) if self._model else finding

    def _notes(self) -> tuple[str, ...]:
        self._names[sexpr.show(self._model.get("null", ""))] = "null"
        variables = [
            f"{plain(name)} = {self._show(term, type)}"
            for name, term, type in self._variables
            if term in self._model
        ]
        fields, permissions = {}, {}
        for holding, args, amount, value in self._entries:
            resource, share = holding.resource, _number(self._model.get(amount, "0"))
            types = self._run.signature.types(resource)
            shown = [self._show(arg, type) for arg, type in zip(args, types, strict=False)]
            place = {"field": f"{''.join(shown)}.{resource.name}", "wand": resource.name}.get(resource.kind)
            place = place or f"{resource.name}({', '.join(shown)})"
            if share != "0":
                permissions[place] = f"{place}: {'write' if share == '1' else share}"
                if resource.kind == "field":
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


def _entries(holding: Holding, references: list[str]) -> list[_Entry]:
    """Each chunk; and of a field's regions, what the variables point to."""
    found = [(holding, c.args, holding.total(c.args), c.value) for c in holding.chunks[-_MOST_ENTRIES:]]
    if holding.regions and holding.resource.kind == "field":
        for args in [(reference,) for reference in references[-_MOST_ENTRIES:]]:
            found.append((holding, args, holding.total(args), holding.resource.look(holding.values, args)))
    return found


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
    more = len(items) - _MOST_ENTRIES
    return ", ".join(items[:_MOST_ENTRIES]) + (f", and {more} more" if more > 0 else "")
