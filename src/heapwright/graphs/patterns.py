# compiled: graphs
"""Patterns: conjunctions of constraints on variables, each standing for a node, a value or a label.

Matches need not be injective; `Differ` says where they must be. A label that begins with `type:` or
`flag:` is of that kind, and any other is of the kind `edge`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable


class Constraint:
    """`variables` are those that it binds or tests; `needs`, those that others must bind first."""

    def __init__(self, variables: list[str], needs: list[str]) -> None:
        self.variables = variables
        self.needs = needs


class Link(Constraint):
    def __init__(self, source: str, label: str, target: str) -> None:
        super().__init__([source, target], [])
        self.source = source
        self.label = label
        self.target = target


class Guard:
    """The labels of a kind that are among `labels` or, if `excludes`, that are not."""

    def __init__(self, kind: str = "edge", labels: tuple[str, ...] = (), excludes: bool = True) -> None:
        self.kind = kind
        self.labels = labels
        self.excludes = excludes

    def admits(self, label: str) -> bool:
        return bool(label) and kind_of(label) == self.kind and (label in self.labels) != self.excludes


def kind_of(label: str) -> str:
    return label[:4] if label.startswith(("type:", "flag:")) else "edge"


class Wildcard(Constraint):
    """An edge whose label is the variable `label`."""

    def __init__(self, source: str, label: str, target: str, guard: Guard) -> None:
        super().__init__([source, label, target], [])
        self.source = source
        self.label = label
        self.target = target
        self.guard = guard


class Regex:
    """A path expression: `step`, `=` (no edge), `.`, `|`, `*`, `+`, or `-` (its operand backwards).

    A `step` follows one edge that `guard` admits and, if `variable` is given, that has that label.
    """

    def __init__(
        self, operator: str, operands: tuple[Regex, ...] = (), guard: Guard | None = None, variable: str = ""
    ) -> None:
        self.operator = operator
        self.operands = operands
        self.guard = guard
        self.variable = variable

    def variables(self) -> list[str]:
        return [self.variable] if self.variable else [v for part in self.operands for v in part.variables()]


def step(*labels: str) -> Regex:
    return Regex("step", (), Guard(kind_of(labels[0]), labels, False))


class Path(Constraint):
    def __init__(self, source: str, expression: Regex, target: str) -> None:
        super().__init__([source, target, *expression.variables()], expression.variables())
        self.source = source
        self.expression = expression
        self.target = target


class Same(Constraint):
    def __init__(self, one: str, other: str) -> None:
        super().__init__([one, other], [])


class Differ(Constraint):
    def __init__(self, one: str, other: str) -> None:
        super().__init__([one, other], [one, other])


class Sort(Constraint):
    """The variable is a node if `sort` is None, and else a value of that type; `object` admits any."""

    def __init__(self, variable: str, sort: type | None = None) -> None:
        super().__init__([variable], [])
        self.sort = sort


class Literal(Constraint):
    def __init__(self, variable: str, datum: Hashable) -> None:
        super().__init__([variable], [])
        self.datum = datum


class Compute(Constraint):
    """`result` is `function` of the arguments' values. There is no match where that gives None."""

    def __init__(self, result: str, function: Callable[..., Hashable], arguments: list[str]) -> None:
        super().__init__([result, *arguments], arguments)
        self.function = function


class Absent(Constraint):
    """`pattern` has no match that agrees on the variables that it shares with the enclosing pattern."""

    def __init__(self, *pattern: Constraint) -> None:
        super().__init__([], [])
        self.pattern = list(pattern)


class Count(Constraint):
    """`result` is the number of matches of `pattern` that agree on the shared variables.

    With a `function`, it is that function of the values that `operand` has in those matches.
    """

    def __init__(
        self,
        result: str,
        pattern: list[Constraint],
        function: Callable[..., Hashable] | None = None,
        operand: str = "",
    ) -> None:
        super().__init__([result], [])
        self.pattern = pattern
        self.function = function
        self.operand = operand


def bound_by(pattern: list[Constraint]) -> list[str]:
    return list(dict.fromkeys([variable for constraint in pattern for variable in constraint.variables]))


def mentioned_in(pattern: list[Constraint]) -> list[str]:
    """Every variable, those of inner patterns too."""
    found = bound_by(pattern)
    for constraint in pattern:
        if isinstance(constraint, (Absent, Count)):
            found += mentioned_in(constraint.pattern)
    return found
