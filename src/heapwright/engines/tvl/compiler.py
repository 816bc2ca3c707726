"""Compiles formulas to Python functions over bit matrices.

The tuples where a formula is definitely true are given by a two-valued formula over the slots of a
structure. That is evaluated a whole relation at a time: a quantifier is a projection or a matrix
product where it can be, and a loop over nodes where it cannot. The generated text holds numbers
and our own names only, never the user's.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from heapwright.engines.tvl.relations import members
from heapwright.engines.tvl.structure import Vocabulary
from heapwright.forms.kleene import (
    AND,
    ATOM,
    CLOSURE,
    CONSTANT,
    EQUAL,
    EXISTS,
    FALSE,
    NOT,
    OR,
    TRUE,
    Formula,
    Variables,
    atom,
    both,
    closure,
    conjuncts,
    connect,
    exists,
    fresh,
    negate,
    positive,
    rename,
)

#: Takes the facts of a structure, the masks of its size, and a node for each bound variable.
Evaluator = Callable[..., int]
Evaluators = Callable[..., tuple[int, ...]]

_EVERYTHING = ("1", "nodes", "pairs")


class Compiler:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._lowered: dict[Formula, Formula] = {}
        self._functions: dict[str, Any] = {}
        relations = vocabulary.relations
        operations = ("spread", "sources", "targets", "transpose", "compose", "close")
        self._namespace = {"members": members, **{name: getattr(relations, name) for name in operations}}

    def surely(self, formula: Formula) -> Formula:
        """The two-valued formula for "the value is 1". Its atoms are named by their slots."""
        lowered = self._lowered.get(formula)
        if lowered is None:
            lowered = self._lowered[formula] = self._lower(formula)
        return lowered

    def possibly(self, formula: Formula) -> Formula:
        return negate(self.surely(negate(formula)))

    def _lower(self, formula: Formula) -> Formula:
        if formula.kind == CONSTANT:
            return TRUE if formula is TRUE else FALSE
        if formula.kind in (AND, OR):
            return connect(formula.kind, map(self.surely, formula.parts))
        inner, is_negated = positive(formula), formula.kind == NOT
        variables = inner.variables
        if inner.kind == ATOM:
            ordered = sorted(variables) if inner.name == EQUAL else variables
            return atom(str(self.vocabulary.slots[inner.name] + is_negated), *ordered)
        body = self.possibly(inner.parts[0]) if is_negated else self.surely(inner.parts[0])
        if inner.kind == CLOSURE:
            lowered = closure(variables[:2], variables[2:], body)
            if self.vocabulary.has_optional_nodes and not is_negated:
                lowered = self._through_present_nodes(variables[:2], variables[2:], body)
        else:
            if self.vocabulary.has_optional_nodes:
                present = [atom(str(self.vocabulary.present + is_negated), name) for name in variables]
                body = both(body, *(map(negate, present) if is_negated else present))
            lowered = eliminate(variables, body)
        return negate(lowered) if is_negated else lowered

    def _through_present_nodes(self, ends: Variables, bound: Variables, step: Formula) -> Formula:
        """A sure path is a last step, after any steps that each end on a node that is surely there."""
        middle = fresh("middle", [*ends, *step.free])
        inner = closure((ends[0], middle), bound, both(step, atom(str(self.vocabulary.present), bound[1])))
        longer = exists((middle,), both(inner, rename(step, bound, (middle, ends[1]))))
        return connect(OR, [rename(step, bound, ends), longer])

    def function(self, formula: Formula, axes: Variables, bound: Variables = ()) -> Evaluator:
        """Evaluates a two-valued formula to 0 or 1, a set or a relation, by the number of `axes`."""
        routine = _Routine(self.vocabulary, bound)
        evaluator: Evaluator = self._define(routine, routine.value(formula, axes))
        return evaluator

    def functions(self, formulas: Sequence[tuple[Formula, Variables]], bound: Variables = ()) -> Evaluators:
        """Like `function`, for several formulas that share their work."""
        routine = _Routine(self.vocabulary, bound)
        values = "".join([routine.value(formula, axes) + ", " for formula, axes in formulas])
        evaluators: Evaluators = self._define(routine, f"({values})")
        return evaluators

    def _define(self, routine: _Routine, result: str) -> Any:
        text = "\n".join([*routine.lines, f" return {result}"])
        if text not in self._functions:
            exec(text, self._namespace)
            self._functions[text] = self._namespace.pop("evaluate")
        return self._functions[text]


def eliminate(variables: Variables, body: Formula) -> Formula:
    """Quantifies one variable at a time over as little as possible, the least connected first."""
    if body.kind == OR:
        return connect(OR, [eliminate(variables, part) for part in body.parts])
    parts, remaining = list(conjuncts(body)), list(variables)
    while remaining:
        name = min(remaining, key=lambda v: len(set().union(*[p.free for p in parts if v in p.free])))
        remaining.remove(name)
        inside = both(*[part for part in parts if name in part.free])
        quantified = eliminate((name,), inside) if inside.kind == OR else exists((name,), inside)
        parts = [part for part in parts if name not in part.free] + list(conjuncts(quantified))
    return FALSE if body is FALSE else both(*parts)


class _Routine:
    """The text of one function. A variable is an axis of the value in hand, or is bound to a node."""

    def __init__(self, vocabulary: Vocabulary, bound: Variables) -> None:
        self._vocabulary = vocabulary
        self._bound = {name: f"b{index}" for index, name in enumerate(bound)}
        self._known: dict[tuple[Formula, Variables], str] = {}
        self._indent = " "
        parameters = "".join(f", {name}" for name in self._bound.values())
        self.lines = [f"def evaluate(f, masks{parameters}):", " nodes, column, pairs, diagonal = masks"]

    def value(self, formula: Formula, axes: Variables) -> str:
        own = tuple([name for name in axes if name in formula.free])
        text = self._known.get((formula, own))
        if text is None:
            text = self._known[formula, own] = self._compute(formula, own)
        if len(own) == len(axes):
            return text
        if not own:
            everything = _EVERYTHING[len(axes)]
            return {"0": "0", "1": everything}.get(text, f"({text} and {everything})")
        return f"spread({text}) * nodes" if own[0] == axes[0] else f"{text} * column"

    def _store(self, text: str) -> str:
        name = f"t{len(self.lines)}"
        self.lines.append(f"{self._indent}{name} = {text}")
        return name

    def _compute(self, formula: Formula, axes: Variables) -> str:
        kind = formula.kind
        if kind == CONSTANT:
            return formula.name
        if kind == ATOM:
            return self._select(f"f[{formula.name}]", formula.variables, axes)
        if kind == NOT:
            return f"({self.value(formula.parts[0], axes)} ^ {_EVERYTHING[len(axes)]})"
        if kind == EXISTS:
            return self._quantify(formula, axes)
        if kind == CLOSURE:
            return self._close(formula, axes)
        # Parts over the same variables meet before they are spread over the others.
        groups: dict[Variables, list[Formula]] = {}
        for part in formula.parts:
            groups.setdefault(tuple([name for name in axes if name in part.free]), []).append(part)
        parts = groups.pop(axes, []) + [connect(kind, group) for group in groups.values()]
        return self._store((" & " if kind == AND else " | ").join([self.value(part, axes) for part in parts]))

    def _select(self, table: str, arguments: Variables, axes: Variables) -> str:
        """A stored set or relation, applied to variables."""
        stride = self._vocabulary.stride
        if arguments == axes:
            return table
        if len(axes) == 2:
            return f"transpose({table})"
        nodes = ["" if name in axes else self._bound[name] for name in arguments]
        if not axes:
            return f"({table} >> {f' * {stride} + '.join(nodes)} & 1)"
        if not any(nodes):
            return f"targets({table} & diagonal)"
        return f"({table if nodes[0] else f'transpose({table})'} >> {''.join(nodes)} * {stride} & nodes)"

    def _apart(self, names: Variables, body: Formula, axes: Variables) -> tuple[Variables, Formula]:
        """Renames a binder's variables so that they hide no others."""
        taken = [*axes, *self._bound]
        if not any(name in taken for name in names):
            return names, body
        new: Variables = ()
        for name in names:
            new += (fresh(name, [*taken, *body.free, *names, *new]),)
        return new, rename(body, names, new)

    def _quantify(self, formula: Formula, axes: Variables) -> str:
        (name,), body = self._apart(formula.variables, formula.parts[0], axes)
        if not axes:
            return self._store(f"{self.value(body, (name,))} and 1")
        parts = conjuncts(body)
        if len(axes) == 1:
            if any(positive(part).variables == (axes[0], name) for part in parts):
                return self._store(f"sources({self.value(body, (axes[0], name))})")
            return self._store(f"targets({self.value(body, (name, axes[0]))})")
        first = [part for part in parts if axes[1] not in part.free]
        second = [part for part in parts if axes[1] in part.free]
        if any(axes[0] in part.free for part in second):
            guard = both(*[part for part in parts if part.free.isdisjoint(axes)])
            return self._loop(name, self.value(guard, (name,)), body, axes, "{}")
        left, right = self.value(both(*first), (axes[0], name)), self.value(both(*second), (name, axes[1]))
        return self._store(f"compose({left}, {right})")

    def _loop(self, name: str, nodes: str, body: Formula, axes: Variables, place: str) -> str:
        """The union over a variable's nodes of the body's value, put in its place."""
        result, node = self._store("0"), f"n{len(self.lines)}"
        self.lines.append(f"{self._indent}for {node} in members({nodes}):")
        outside = self._known, self._bound, self._indent
        self._known = {key: text for key, text in self._known.items() if name not in key[0].free}
        self._bound = {**self._bound, name: node}
        self._indent += " "
        value = place.format(self.value(body, axes), node=node)
        self.lines.append(f"{self._indent}{result} |= {value}")
        self._known, self._bound, self._indent = outside
        return result

    def _close(self, formula: Formula, axes: Variables) -> str:
        bound, step = self._apart(formula.variables[2:], formula.parts[0], axes)
        parameters = [name for name in axes if name in step.free]
        if parameters:
            # The step differs from node to node, so each has its own closure.
            name, others = parameters[0], tuple(other for other in axes if other != parameters[0])
            scale = f" * {self._vocabulary.stride}" if others and name == axes[0] else ""
            place = ("spread({})" if name != axes[0] else "({})") + " << {node}" + scale
            return self._loop(name, "nodes", formula, others, place)
        steps = self.value(step, bound)
        return self._select(self._store(f"close({steps})"), formula.variables[:2], axes)
