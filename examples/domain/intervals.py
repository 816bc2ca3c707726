"""A whole domain: one interval for each integer variable of `main`. Run `python intervals.py count.c`.

It proves assertions in programs without memory or calls. The first precision widens a growing bound to the
end of its type. If that leaves an alarm, the second stops at the constants which the program tests.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import NamedTuple

from heapwright.analysis.refinement import Attempt, Refinement, Strategy
from heapwright.analysis.scalars import MIRRORED, NEGATED, constants_in
from heapwright.analysis.stops import NotModelled
from heapwright.analysis.task import Alarm
from heapwright.budget import Budget
from heapwright.forms.commands import Assign, Branch, Call, Fail, Input, Mark, Release, Return
from heapwright.forms.expressions import OUTCOMES, Binary, Constant, Expression, Register
from heapwright.forms.flow import Flow
from heapwright.forms.program import Program
from heapwright.frontends.c.reader import read
from heapwright.numeric.ranges import Thresholds
from heapwright.options import Options

Interval = tuple[int, int]


class State(NamedTuple):
    index: int  #: of the next command
    values: dict[Register, Interval]  #: a register that is missing may hold any number of its type


def evaluate(expression: Expression, values: dict[Register, Interval]) -> Interval:
    anything = expression.type.lowest, expression.type.highest
    if isinstance(expression, Constant):
        return expression.value, expression.value
    if isinstance(expression, Register):
        return values.get(expression, anything)
    if isinstance(expression, Binary) and expression.operator in ("+", "-"):
        (a, b), (c, d) = evaluate(expression.left, values), evaluate(expression.right, values)
        low, high = (a + c, b + d) if expression.operator == "+" else (a - d, b - c)
        if anything[0] <= low and high <= anything[1]:
            return low, high
    raise NotModelled(f"`{expression!r}` may overflow, or is no sum or difference")


def assume(state: State, left: Expression, operator: str, right: Expression) -> Iterator[State]:
    """The state in which the comparison holds, if there is one. Only `left` is narrowed."""
    (low, high), (least, most) = evaluate(left, state.values), evaluate(right, state.values)
    cases = {"<": (low, most - 1), "=": (least, most), ">": (least + 1, high)}
    parts = [(max(low, cases[outcome][0]), min(high, cases[outcome][1])) for outcome in OUTCOMES[operator]]
    if parts := [part for part in parts if part[0] <= part[1]]:
        hull = min(part[0] for part in parts), max(part[1] for part in parts)
        yield State(state.index, state.values | {left: hull}) if isinstance(left, Register) else state


class Intervals:
    def __init__(self, program: Program, thresholds: Thresholds, budget: Budget) -> None:
        if any(isinstance(command, Call) for command in program.initialiser.code):
            raise NotModelled("a function runs before `main`")
        self.flow = Flow(program.functions["main"])
        self.thresholds = thresholds
        self.budget = budget

    def starts(self) -> list[State]:
        return [State(0, {})]

    def post(self, state: State) -> Iterator[State]:
        """Runs on to the next loop head."""
        self.budget.spend()
        for after in self.step(state):
            yield from [after] if self.flow.is_head[after.index] else self.post(after)

    def step(self, state: State) -> Iterator[State]:
        command, values = self.flow.code[state.index], state.values
        if isinstance(command, Fail):
            raise Alarm(command.id, command.position)
        if isinstance(command, Assign):
            yield State(command.next, values | {command.target: evaluate(command.value, values)})
        elif isinstance(command, Input | Mark | Release):
            ended = command.registers if isinstance(command, Release) else [command.target]
            yield State(command.next, {register: values[register] for register in values.keys() - ended})
        elif isinstance(command, Branch) and isinstance(test := command.condition, Binary):
            for index, relation in (command.next, test.operator), (command.otherwise, NEGATED[test.operator]):
                for case in assume(State(index, values), test.left, relation, test.right):
                    yield from assume(case, test.right, MIRRORED[relation], test.left)
        elif isinstance(command, Branch):  # A choice, or a test for overflow: either way may be taken.
            yield from (State(index, values) for index in command.successors())
        elif not isinstance(command, Return):
            raise NotModelled("intervals know neither memory nor calls", command.position)

    def key(self, state: State) -> int:
        return state.index

    def rank(self, state: State) -> tuple[int, ...]:
        return (self.flow.rank[state.index],)

    def includes(self, big: State, small: State) -> bool:
        inner = {register: evaluate(register, small.values) for register in big.values}
        return all(
            low <= inner[each][0] and inner[each][1] <= high for each, (low, high) in big.values.items()
        )

    def widen(self, old: State | None, new: State) -> State:
        if old is None or self.includes(old, new):
            return old or new
        values = {}
        for register, (low, high) in old.values.items():
            least, most = evaluate(register, new.values)
            below, above = self.thresholds.around(least, most)
            below, above = max(below, register.type.lowest), min(above, register.type.highest)
            values[register] = low if low <= least else below, high if most <= high else above
        return State(old.index, values)


class Prover(Strategy[Thresholds, Attempt[State]]):
    def __init__(self, program: Program) -> None:
        self.program = program
        self.refinement = Refinement(self, [Thresholds([]), Thresholds(constants_in(program).tested)])

    def attempt(self, precision: Thresholds, budget: Budget) -> Attempt[State]:
        return Attempt(Intervals(self.program, precision, budget), budget)


if __name__ == "__main__":
    proof = Prover(read(sys.argv[1], Options(flags=tuple(sys.argv[2:])))).refinement.run(Budget(10))
    print("proved, by", *proof.invariant.states()[1:])
