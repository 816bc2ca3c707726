"""CTL model checking by labelling, in time linear in the space and the formula.

Clarke, Emerson and Sistla, TOPLAS 1986. The states that may satisfy the negation are computed; a
counterexample is the part of the negation's witness that one run can show.
"""

from __future__ import annotations

from heapwright.budget import Budget
from heapwright.temporal.formulas import Formula, normal_form
from heapwright.temporal.spaces import Run, Space, shortest_path


def counterexample(space: Space, formula: Formula, budget: Budget) -> Run | None:
    """A run from an initial state that violates the formula, or None if all of them satisfy it."""
    labelling = _Labelling(space, budget)
    negation = normal_form(formula, negated=True)
    violating = labelling.states(negation)
    return next((labelling.witness(negation, start) for start in space.initial if start in violating), None)


class _Labelling:
    def __init__(self, space: Space, budget: Budget) -> None:
        self.space = space
        self.budget = budget
        self.everything = set(range(len(space.successors)))
        self.known: dict[Formula, set[int]] = {}
        self.predecessors: list[list[int]] = [[] for _ in space.successors]
        for state in self.everything:
            for successor in space.after(state):
                self.predecessors[successor].append(state)

    def states(self, formula: Formula) -> set[int]:
        if formula not in self.known:
            self.budget.spend(len(self.everything))
            self.known[formula] = self._label(formula)
        return self.known[formula]

    def _label(self, formula: Formula) -> set[int]:
        operator, operands, _ = formula
        if operator in ("true", "false"):
            return self.everything if operator == "true" else set()
        if operator in ("atom", "!"):
            atom = (operands[0] if operands else formula).atom
            return {s for s in self.everything if self.space.holds(atom, s) in (not operands, None)}
        if operator in ("&", "|"):
            left, right = map(self.states, operands)
            return left & right if operator == "&" else left | right
        path, on_all = operands[0], operator == "A"
        left, right = self.states(path.operands[0]), self.states(path.operands[-1])
        if path.operator == "X":
            quantifier = all if on_all else any
            return {s for s in self.everything if quantifier(t in left for t in self.space.after(s))}
        if path.operator == "U":
            return self._until(left, right, on_all)
        return self.everything - self._until(self.everything - left, self.everything - right, not on_all)

    def _until(self, left: set[int], right: set[int], on_all: bool) -> set[int]:
        missing = {state: len(self.space.after(state)) if on_all else 1 for state in left - right}
        found = list(right)
        for state in found:
            for predecessor in self.predecessors[state]:
                if predecessor in missing:
                    missing[predecessor] -= 1
                    if not missing[predecessor]:
                        found.append(predecessor)
        return set(found)

    def witness(self, formula: Formula, state: int) -> Run:
        """Shows why the formula holds in the state. A claim about all runs has no witness but the state."""
        if formula.operator in ("&", "|"):
            runs = [self.witness(part, state) for part in formula.operands if state in self.states(part)]
            return max(runs, key=lambda run: (bool(run.cycle), len(run.prefix)))
        if formula.operator != "E":
            return Run((state,))
        operator, operands, _ = formula.operands[0]
        goal = Formula("&", operands) if operator == "R" else operands[-1]
        goals, through = self.states(goal), self.states(formula)
        if operator == "X":
            path = [state, next(t for t in self.space.after(state) if t in goals)]
        else:
            path = shortest_path(
                [state], lambda s: through.intersection(self.space.after(s)), goals.__contains__, self.budget
            )
        if not path:
            return self._lasso(state, through)
        rest = self.witness(goal, path[-1])
        return Run((*path[:-1], *rest.prefix), rest.cycle)

    def _lasso(self, state: int, through: set[int]) -> Run:
        places: dict[int, int] = {}
        while state not in places:
            places[state] = len(places)
            state = min(through.intersection(self.space.after(state)), key=lambda t: (t not in places, t))
        path = tuple(places)
        return Run(path[: places[state]], path[places[state] :])
