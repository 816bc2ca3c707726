"""Turns `\\sum`, `\\product` and `\\numof` into recursive definitions, so that no engine need know them."""

from __future__ import annotations

from heapwright.forms import logic
from heapwright.forms.logic import CURRENT, NUMBER, TRUTH, Apply, At, Definition, Operation, Term, Variable
from heapwright.frontends.acsl.builtins import STATEFUL
from heapwright.frontends.acsl.rules import ONE, ZERO, Unsupported
from heapwright.result import Position


def define_fold(name: str, position: Position, index: Variable, body: Term, bounds: list[Term]) -> Term:
    """The definition is named by the structure of `body`, so that equal folds are one function."""
    lifter = _Lifter(index)
    lifted = lifter.lift(body, CURRENT)
    definition = Definition("logic", f"\\{name} {' '.join(lifter.structure)}", position, NUMBER)
    definition.labels = [f"L{n}" for n in range(len(lifter.labels) or 1)]
    lowest = Variable("lowest", NUMBER)
    definition.parameters = [lowest, index, *lifter.parameters]
    earlier = Apply(definition, definition.labels, [lowest, Operation("-", [index, ONE], NUMBER)])
    earlier.arguments += lifter.parameters
    step = Operation("*" if name == "product" else "+", [earlier, lifted], NUMBER)
    is_empty = Operation("<", [index, lowest], TRUTH)
    definition.body = Operation("?:", [is_empty, ONE if name == "product" else ZERO, step], NUMBER)
    return Apply(definition, lifter.labels or [CURRENT], bounds + lifter.arguments)


class _Lifter:
    """Makes a parameter of each largest subterm that does not depend on the index."""

    def __init__(self, index: Variable) -> None:
        self.inner = [index]
        self.parameters: list[Variable] = []
        self.arguments: list[Term] = []
        self.labels: list[str] = []
        self.structure: list[str] = []

    def lift(self, term: Term, label: str) -> Term:
        if isinstance(term, logic.Literal):
            self.structure.append(str(term.value))
            return term
        if not any(part in self.inner for part in logic.subterms(term)):
            self.structure.append(f"?{term.type.kind}{term.type.size}{term.type.signed}")
            self.parameters.append(Variable(f"p{len(self.parameters)}", term.type))
            self.arguments.append(At(term, label) if label else term)
            return self.parameters[-1]
        if isinstance(term, At):
            return self.lift(term.term, term.label)
        if isinstance(term, Variable):
            self.structure.append(f"#{self.inner.index(term)}")
            return term
        self.structure.append(f"({term.type}")
        lifted = self._rebuild(term, label)
        self.structure.append(")")
        return lifted

    def _label(self, label: str) -> str:
        if label not in self.labels:
            self.labels.append(label)
        self.structure.append(f"L{self.labels.index(label)}")
        return self.structure[-1]

    def _rebuild(self, term: Term, label: str) -> Term:
        if isinstance(term, logic.Quantifier):
            self.structure.append(f"{term.is_universal}{[variable.type for variable in term.variables]}")
            self.inner += term.variables
            return logic.Quantifier(term.is_universal, term.variables, self.lift(term.body, label))
        if isinstance(term, logic.Let):
            self.inner.append(term.variable)
            return logic.Let(term.variable, self.lift(term.value, label), self.lift(term.body, label))
        parts = [self.lift(part, label) for part in term.parts()]
        if isinstance(term, Apply):
            self.structure.append(f"{term.definition.name}{term.definition.position}")
            return Apply(term.definition, [self._label(own or label) for own in term.labels], parts)
        if isinstance(term, logic.Member):
            self.structure.append(f"{term.owner}.{term.field.name}")
            return logic.Member(parts[0], term.owner, term.field, term.type)
        if isinstance(term, logic.Shape):
            return At(logic.Shape(term.name, parts, term.owner, term.fields), self._label(label))
        if isinstance(term, logic.Read):
            return At(logic.Read(parts[0], term.type), self._label(label))
        if not isinstance(term, Operation):
            raise Unsupported("this kind of term in a `\\lambda`")
        self.structure.append(term.operator)
        operation = Operation(term.operator, parts, term.type)
        return At(operation, self._label(label)) if term.operator in STATEFUL else operation
