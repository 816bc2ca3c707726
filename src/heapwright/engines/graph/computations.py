"""From an attribute expression in a rule to the constraints that compute its value."""

from __future__ import annotations

from collections.abc import Callable

from heapwright.engines.graph.algebras import AGGREGATES, Algebra
from heapwright.engines.graph.attributes import Formula, fields
from heapwright.engines.graph.elements import Element, Elements, Scope, innermost
from heapwright.engines.graph.labels import SORTS, BadLabel
from heapwright.graphs.patterns import Compute, Constraint, Count, Link, Literal, Sort


class Computation:
    """The expressions of one label, which stands on `node`. They are evaluated for each match of `scope`."""

    def __init__(
        self, elements: Elements, algebra: Algebra, temporary: Callable[[], str], node: Element, scope: Scope
    ) -> None:
        self._elements = elements
        self._algebra = algebra
        self._temporary = temporary
        self._node = node
        self._scope = scope
        self.pattern: list[Constraint] = []
        self.ends = [node.name]  #: the nodes that it reads

    def value(self, formula: Formula) -> str:
        """The variable that `pattern` now binds to the formula's value."""
        if formula.kind == "field":
            return self._field(formula)
        result = self._temporary()
        if formula.kind == "constant":
            self.pattern.append(Literal(result, self._algebra.value(formula.constant)))
        elif formula.name in AGGREGATES:
            self._aggregate(formula, result)
        else:
            arguments = [self.value(operand) for operand in formula.operands]
            self.pattern.append(Compute(result, self._algebra.operation(formula.name), arguments))
        return result

    def _field(self, formula: Formula) -> str:
        owner, result = self._elements.owner(formula.owner, formula.name, self._node), self._temporary()
        if owner.kind == "quantifier":
            if formula.name != "count" or formula.sort not in (None, int):
                raise BadLabel("a quantifier has one field, the integer `count`")
            self._check_visible(owner.scope)
            owner.scope.counts.append(result)
            return result
        if not self._scope.is_within(owner.scope):
            raise BadLabel(
                f"`{formula.name}` has a value for each match of a quantifier; use `sum` or the like"
            )
        if owner.role in ("new", "cnew") or (owner.role == "not" and self._node.role != "not"):
            raise BadLabel(f"`{formula.name}` is read from a node that is not matched")
        self.ends.append(owner.name)
        if owner.kind in SORTS:
            return owner.name
        self.pattern += [Link(owner.name, formula.name, result), Sort(result, formula.sort or object)]
        return result

    def _aggregate(self, formula: Formula, result: str) -> None:
        [operand] = formula.operands
        owners = [self._elements.owner(each.owner, each.name, self._node) for each in fields(operand)]
        scope = innermost([self._elements.top, *(owner.scope for owner in owners)])
        parent = self._check_visible(scope)
        if formula.sort is None:
            raise BadLabel(f"`{formula.name}` needs a sort, as in `int:{formula.name}(a.x)`")
        inner = Computation(self._elements, self._algebra, self._temporary, self._node, scope)
        variable = inner.value(operand)
        scope.level.pattern.extend(inner.pattern)
        function = self._algebra.aggregate(formula.name, formula.sort)
        parent.level.pattern.append(Count(result, scope.level.pattern, function, variable))

    def _check_visible(self, scope: Scope) -> Scope:
        """Returns the level at which the matches of `scope` are gathered."""
        if scope.parent is None or not scope.level.is_universal() or not self._scope.is_within(scope.parent):
            raise BadLabel("only the matches of a universal quantifier just below can be counted or gathered")
        return scope.parent
