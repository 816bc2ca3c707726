"""Finite differencing: the updates of instrumentation predicates, from those of the core ones.

After Reps, Sagiv and Loginov (ESOP 2003). To evaluate a definition afresh would turn most stored
values into 1/2, so the old value is kept except where the change may have reached.
"""

from __future__ import annotations

from heapwright.forms.kleene import (
    AND,
    ATOM,
    CLOSURE,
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
    choose,
    closure,
    either,
    equal,
    exists,
    fresh,
    negate,
    positive,
    rebuild,
    rename,
)
from heapwright.forms.three_valued import Predicate, Update


def complete(predicates: dict[str, Predicate], given: dict[str, Update]) -> dict[str, Update]:
    """The given updates, and one for each other instrumentation predicate that they can change."""
    differencing = _Differencing(predicates, given)
    updates = {}
    for name, predicate in predicates.items():
        old = atom(name, *predicate.parameters)
        if (new := differencing.future(old)) is not old:
            updates[name] = Update(predicate.parameters, new)
    return updates


def _closure_in(definition: Formula) -> Formula | None:
    """The closure, if the definition is one, or is one with equality added."""
    if definition.kind == OR and len(definition.parts) == 2 and definition.parts[0].name == EQUAL:
        same_ends = definition.parts[0].variables == definition.parts[1].variables[:2]
        definition = definition.parts[1] if same_ends else FALSE
    is_plain = definition.kind == CLOSURE and definition.parts[0].free <= set(definition.variables[2:])
    return definition if is_plain and len(definition.free) == 2 else None


def _through(before: Formula, step: Formula, after: Formula, bound: Variables) -> Formula:
    """Paths with a step in the middle. All three are relations on `bound`, and so is the result."""
    taken = [*bound, *before.free, *step.free, *after.free]
    first, second = fresh("tail", taken), fresh("head", taken)
    pieces = (before, (bound[0], first)), (step, (first, second)), (after, (second, bound[1]))
    return exists((first, second), both(*[rename(piece, bound, ends) for piece, ends in pieces]))


class _Differencing:
    def __init__(self, predicates: dict[str, Predicate], given: dict[str, Update]) -> None:
        self._predicates = predicates
        self._given = given
        self._changes: dict[str, tuple[Variables, Formula, Formula, Formula]] = {}
        self._gains: dict[Formula, Formula] = {}
        self._stored_closures = [
            (p, p.definition) for p in predicates.values() if p.definition and _closure_in(p.definition)
        ]

    def future(self, formula: Formula) -> Formula:
        """The value after the action, in terms of the values before it."""
        if formula.kind == ATOM:
            return self._of_atom(formula, 1)
        return rebuild(formula, map(self.future, formula.parts)) if formula.parts else formula

    def _of_atom(self, formula: Formula, which: int) -> Formula:
        """1 asks for its future, 2 for its gain and 3 for its loss."""
        if formula.name not in self._changes:
            self._changes[formula.name] = self._change(formula)
        change = self._changes[formula.name]
        return rename(change[1:][which - 1], change[0], formula.variables)

    def _change(self, formula: Formula) -> tuple[Variables, Formula, Formula, Formula]:
        name, predicate = formula.name, self._predicates.get(formula.name)
        if name in self._given:
            parameters, new, _ = self._given[name]
        elif predicate is None or predicate.definition is None:
            parameters = predicate.parameters if predicate else ("a", "b")[: len(formula.variables)]
            new = atom(name, *parameters)
        elif path := _closure_in(predicate.definition):
            parameters, new = path.variables[2:], self._future_closure(predicate, path)
            if path.variables[:2] != predicate.parameters:
                parameters = parameters[::-1]
        else:
            parameters, definition = predicate.parameters, self._with_stored_closures(predicate.definition)
            old = atom(name, *parameters)
            gain, loss = self._gain(definition, stored=True), self._gain(negate(definition), stored=True)
            gain, loss = both(gain, negate(old)), both(loss, old)
            new = both(old, negate(loss)) if gain is FALSE else choose(old, negate(loss), gain)
            return parameters, new, gain, loss
        old = atom(name, *parameters)
        return parameters, new, _gain_by(old, new), _gain_by(negate(old), negate(new))

    def _gain(self, formula: Formula, stored: bool = False) -> Formula:
        """Where the formula becomes true. If its old value is `stored`, the caller checks that."""
        if stored:
            return self._compute_gain(formula)
        if formula not in self._gains:
            gain = self._compute_gain(formula)
            is_global = formula.kind in (EXISTS, CLOSURE)
            self._gains[formula] = both(gain, negate(formula)) if is_global else gain
        return self._gains[formula]

    def _compute_gain(self, formula: Formula) -> Formula:
        inner, is_negated = positive(formula), formula.kind == NOT
        if inner.kind == ATOM:
            return self._of_atom(inner, 3 if is_negated else 2)
        if not formula.parts:
            return FALSE
        if formula.kind in (AND, OR):
            gains = [(part, gain) for part in formula.parts if (gain := self._gain(part)) is not FALSE]
            others = self.future if formula.kind == AND else negate
            return either(
                *[both(g, *[others(p) for p in formula.parts if p is not part]) for part, g in gains]
            )
        change = self._gain(negate(inner.parts[0]) if is_negated else inner.parts[0])
        if change is FALSE:
            return FALSE
        if inner.kind == EXISTS:
            reached = exists(inner.variables, change)
        else:
            bound = inner.variables[2:]
            step = inner.parts[0] if is_negated else self.future(inner.parts[0])
            steps = either(equal(*bound), closure(bound, bound, step))
            reached = rename(_through(steps, change, steps, bound), bound, inner.variables[:2])
        return both(reached, self.future(formula)) if is_negated else reached

    def _future_closure(self, predicate: Predicate, path: Formula) -> Formula:
        """Removes the paths through lost steps, then adds those through new ones. Exact for any change."""
        bound, step = path.variables[2:], path.parts[0]
        kept = rename(atom(predicate.name, *predicate.parameters), path.variables[:2], bound)
        stay = equal(*bound) if path is predicate.definition else FALSE
        if (lost := self._gain(negate(step))) is not FALSE:
            safe = negate(_through(either(stay, kept), lost, either(stay, kept), bound))
            if not self._has_unique_paths(step):
                around = closure(bound, bound, either(both(step, self.future(step)), both(kept, safe)))
                safe = either(safe, around, equal(*bound) if stay is FALSE else FALSE)
            kept = both(kept, safe)
        if (gained := self._gain(step)) is FALSE:
            return kept
        steps = either(stay, kept)
        middle = fresh("middle", [*bound, *steps.free, *gained.free])
        start, end = (bound[0], middle), (middle, bound[1])
        hop = exists((middle,), both(rename(gained, bound, start), rename(steps, bound, end)))
        return either(kept, exists((middle,), both(rename(steps, bound, start), closure(end, bound, hop))))

    def _has_unique_paths(self, step: Formula) -> bool:
        predicate = self._predicates.get(step.name)
        properties = predicate.properties if predicate else ()
        return "acyclic" in properties and ("function" in properties or "invfunction" in properties)

    def _with_stored_closures(self, formula: Formula) -> Formula:
        """Uses the stored value of a closure, which is sharper than the closure evaluated."""
        if len(formula.free) == 2:
            for predicate, definition in self._stored_closures:
                for ends in (sorted(formula.free), sorted(formula.free, reverse=True)):
                    if rename(definition, predicate.parameters, tuple(ends)) is formula:
                        return atom(predicate.name, *ends)
        return rebuild(formula, map(self._with_stored_closures, formula.parts)) if formula.parts else formula


def _gain_by(old: Formula, new: Formula) -> Formula:
    """Where a literal with this update becomes true. There it was false, which simplifies the update."""

    def given_false(formula: Formula) -> Formula:
        if formula.kind in (AND, OR):
            return rebuild(formula, map(given_false, formula.parts))
        return FALSE if formula is old else TRUE if formula is negate(old) else formula

    return both(given_false(new), negate(old))
