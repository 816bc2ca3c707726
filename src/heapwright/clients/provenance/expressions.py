"""Gives the value of an expression, and notes what it tests."""

from __future__ import annotations

from heapwright.clients.provenance.bounds import Bounds
from heapwright.clients.provenance.recorder import Recorder
from heapwright.clients.provenance.values import (
    NO_LIMIT,
    NONE,
    PRODUCT,
    Local,
    moved,
    numbers,
)
from heapwright.clients.usage import (
    Derived,
    Does,
    Origin,
    Value,
)
from heapwright.forms import commands
from heapwright.forms.commands import Branch, Command
from heapwright.forms.expressions import Binary, Cast, Constant, Expression, FunctionAddress, Global, Register
from heapwright.forms.flow import Flow, expressions_of
from heapwright.forms.types import POINTER


class Evaluator:
    def __init__(self, flow: Flow, recorder: Recorder, bounds: Bounds) -> None:
        self._flow, self._recorder, self._bounds = flow, recorder, bounds

    def value(self, expression: Expression) -> Value:
        if isinstance(expression, Register):
            if expression.in_memory:
                return frozenset({(Origin(Local(expression.index)), 0)})
            return self._recorder.facts.values.get(expression.index, NONE)
        if isinstance(expression, Constant):
            return frozenset({(NO_LIMIT, 1)}) if expression.value >= (1 << 32) - 1 else NONE
        if isinstance(expression, Global | FunctionAddress):
            return frozenset({(Origin(expression), 0)})
        if isinstance(expression, Cast):
            return self.value(expression.operand)
        if not isinstance(expression, Binary):
            return NONE
        left, right = self.value(expression.left), self.value(expression.right)
        if expression.compares:
            self._bounds.compare(expression, left, right)
            return NONE
        constant = next((c.value for c in expression.operands() if isinstance(c, Constant)), None)
        if expression.type.kind == POINTER:
            step = constant if constant is None or expression.operator == "+" else -constant
            return moved(left | right, step)
        both = numbers(left | right) - {(NO_LIMIT, 1)}
        if expression.operator in ("/", ">>", "%"):
            return frozenset((origin, None) for origin, _ in both)
        if expression.operator != "*":
            return both
        if constant is None:
            return both | {(PRODUCT, 1)}
        return frozenset((origin, factor and factor * constant) for origin, factor in both)

    def test(self, branch: Branch) -> None:
        self.value(branch.condition)
        if self._recorder.shared.tests is not None:
            self._recorder.note(self._tested_by(branch), Does.TESTS)
        elif not any(self._asserts(successor) for successor in branch.successors()):
            self.note_test(branch.condition, True)

    def note_comparisons(self, command: Command) -> None:
        """Those whose answer is kept or returned. The front end's own tests for NULL are all branches."""
        for part in expressions_of(command):
            if self._recorder.shared.tests is None:
                self.note_test(part, False)
            elif isinstance(part, Binary) and part.compares and part.left.type.kind == POINTER:
                is_test = isinstance(part.right, Constant) and not part.right.value
                does = Does.TESTS | Does.ANSWERS if isinstance(command, commands.Return) else Does.TESTS
                self._recorder.note(self._recorder.tested(self.value(part.left)) * is_test, does)

    def _tested_by(self, command: Command) -> list[Derived]:
        tests = [part for part in expressions_of(command) if isinstance(part, Binary) and part.compares]
        is_listed = command.position in (self._recorder.shared.tests or ())
        return self._recorder.tested(self.value(tests[0].left)) if tests and is_listed else []

    def note_test(self, test: Expression, has_signs: bool) -> None:
        if not isinstance(test, Binary) or not test.compares or self._recorder.function.is_model:
            return
        for side, other in (test.operands(), test.operands()[::-1]):
            if isinstance(other, Constant) and other.value in (0, 1, -1):
                value, is_order = self.value(side), test.operator not in ("==", "!=")
                source = side.operand if isinstance(side, Cast) else side
                if POINTER in (side.type.kind, source.type.kind):
                    self._recorder.note(self._recorder.tested(value), Does.TESTS)
                elif has_signs and (is_order or other.value < 0) and len(value) == 1:
                    self._recorder.note(value, Does.TESTS)

    def _asserts(self, index: int) -> bool:
        command = self._flow.code[index]
        return isinstance(command, commands.Fail) and command.id == "assertion"
