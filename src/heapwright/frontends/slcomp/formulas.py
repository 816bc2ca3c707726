"""Formulas to disjunctions of symbolic heaps, with their sorts checked.

The prover knows no sorts. That changes no answer as long as formulas are well sorted and every sort
is infinite, so both are checked here. A pure formula holds of any heap, which no symbolic heap can
say: it must be conjoined with a spatial one.
"""

from __future__ import annotations

from itertools import combinations, count, pairwise
from typing import NamedTuple, TypeAlias

from heapwright.forms.separation import NIL, Cell, Instance, SymbolicHeap
from heapwright.frontends.slcomp.expressions import Expression
from heapwright.result import GaveUp

LARGEST_DISJUNCTION = 4096
LARGEST_HEAP = 1000

#: Operators of SMT-LIB and of SL-COMP's other divisions, which are legal but have no symbolic heap.
_OTHER_OPERATORS = frozenset(
    [
        "wand",
        "forall",
        "=>",
        "xor",
        "ite",
        "let",
        "match",
        "!",
        "<",
        "<=",
        ">",
        ">=",
        "+",
        "-",
        "*",
        "div",
        "mod",
    ]
)

Scope: TypeAlias = dict[str, tuple[str, str]]  #: for each name, its term and its sort


class Disjunct(NamedTuple):
    heap: SymbolicHeap
    spatial: bool  #: if not, only the pure part of `heap` counts


TRUE = Disjunct(SymbolicHeap(), False)


def outside(what: str, where: Expression) -> GaveUp:
    return GaveUp(f"{what} is outside the fragment of symbolic heaps", where.token.position)


class Signature:
    def __init__(self) -> None:
        self.sorts = {"Int"}  #: those of variables and fields
        self.constructors: dict[str, tuple[str, list[tuple[str, str]]]] = {}  #: datatype, (field, sort)s
        self.heap: dict[str, str] = {}  #: the sort of the records at each sort of location
        self.predicates: dict[str, list[str]] = {}
        self.constants: Scope = {}
        self.taken = {NIL, ""}
        self._numbers = count(1)

    def sort(self, expression: Expression) -> str:
        name = expression.application()[0]
        if expression.items is None and name in self.sorts:
            return name
        datatypes = (datatype for datatype, _ in self.constructors.values())
        if expression.items is not None or name in ("Bool", "Real", "String", *datatypes):
            raise outside(f"a variable or field of sort `{name}`", expression)
        raise expression.error(f"the sort `{name}` is not declared")

    def variable(self, name: str) -> str:
        """A term that no other variable has, so that no quantifier can capture it."""
        term = name
        while term in self.taken:
            term = f"{name}'{next(self._numbers)}"
        self.taken.add(term)
        return term

    def bind(self, declarations: Expression) -> Scope:
        scope: Scope = {}
        for declaration in declarations.parts():
            name, sort = declaration.parts(2)
            if name.word() in scope:
                raise name.error(f"`{name.word()}` is declared twice")
            scope[name.word()] = self.variable(name.word()), self.sort(sort)
        return scope

    def formula(self, expression: Expression, scope: Scope) -> list[Disjunct]:
        operator, operands = expression.application()
        if operator in self.predicates:
            terms = self._terms(expression, operands, self.predicates[operator], scope)
            return [Disjunct(SymbolicHeap(instances=(Instance(operator, terms),)), True)]
        if operator in ("and", "sep"):
            result = [Disjunct(SymbolicHeap(), operator == "sep")]
            for operand in operands:
                result = conjoin(result, self.formula(operand, scope), operand, operator == "sep")
            return result
        if operator == "or":
            return [disjunct for operand in operands for disjunct in self.formula(operand, scope)]
        if operator == "not":
            return negate(self.formula(expression.parts(2)[1], scope), expression)
        if operator == "exists":
            bound = self.bind(expression.parts(3)[1])
            binder = SymbolicHeap(existentials=tuple(term for term, _ in bound.values()))
            return [
                Disjunct(binder.star(h), spatial) for h, spatial in self.formula(operands[1], scope | bound)
            ]
        return self._atomic(expression, operator, operands, scope)

    def _atomic(
        self, expression: Expression, operator: str, operands: list[Expression], scope: Scope
    ) -> list[Disjunct]:
        if operator in ("=", "distinct") and len(operands) > 1:
            sort = self._term(operands[0], scope)[1]
            terms = self._terms(expression, operands, [sort] * len(operands), scope)
            if operator == "=":
                return [Disjunct(SymbolicHeap(equal=tuple(pairwise(terms))), False)]
            return [Disjunct(SymbolicHeap(distinct=tuple(combinations(terms, 2))), False)]
        if operator == "pto":
            _, address, record = expression.parts(3)
            return [Disjunct(SymbolicHeap(cells=(self._cell(address, record, scope),)), True)]
        if operator == "emp" or (operator in ("_", "as") and operands and operands[0].token.text == "emp"):
            return [Disjunct(SymbolicHeap(), True)]
        if operator in ("true", "false") and not operands:
            return [TRUE] if operator == "true" else []
        if operator in _OTHER_OPERATORS:
            raise outside(f"`{operator}`", expression)
        raise expression.error(f"`{operator}` is not a formula, nor a declared predicate")

    def _cell(self, address: Expression, record: Expression, scope: Scope) -> Cell:
        term, sort = self._term(address, scope)
        if sort not in self.heap:
            raise address.error(f"`declare-heap` does not name `{sort}` as a sort of locations")
        held = self.heap[sort]
        if held in self.sorts:
            return Cell(term, sort, (("value", self._terms(record, [record], [held], scope)[0]),))
        constructor, operands = record.application()
        datatype, fields = self.constructors.get(constructor, ("", []))
        if datatype != held:
            raise record.error(f"expected a constructor of `{held}`, found `{constructor}`")
        terms = self._terms(record, operands, [sort for _, sort in fields], scope)
        return Cell(
            term, f"{sort} {constructor}", tuple(zip([name for name, _ in fields], terms, strict=True))
        )

    def _terms(
        self, whole: Expression, operands: list[Expression], sorts: list[str], scope: Scope
    ) -> tuple[str, ...]:
        if len(operands) != len(sorts):
            raise whole.error(f"expected {len(sorts)} arguments, found {len(operands)}")
        terms = []
        for operand, wanted in zip(operands, sorts, strict=True):
            term, sort = self._term(operand, scope)
            if sort != wanted:
                raise operand.error(f"expected a term of sort `{wanted}`, found one of sort `{sort}`")
            terms.append(term)
        return tuple(terms)

    def _term(self, expression: Expression, scope: Scope) -> tuple[str, str]:
        operator, operands = expression.application()
        if operator == "as" and expression.parts(3)[1].word() == "nil":
            return NIL, self.sort(operands[1])
        if expression.items is not None:
            raise outside(f"`{operator}` in a term", expression)
        if operator in scope:
            return scope[operator]
        if operator[:1].isdigit() or operator[:1] == "#" or operator in ("true", "false"):
            raise outside(f"the literal `{operator}`", expression)
        raise expression.error(f"`{operator}` is not declared")


def conjoin(
    first: list[Disjunct], second: list[Disjunct], where: Expression, separating: bool
) -> list[Disjunct]:
    if len(first) * len(second) > LARGEST_DISJUNCTION:
        raise GaveUp(
            f"the formula has more cases than the limit of {LARGEST_DISJUNCTION}", where.token.position
        )
    if separating and not all(disjunct.spatial for disjunct in second):
        raise outside("a pure formula under `sep`, which holds of any heap,", where)
    if not separating and any(d.spatial for d in first) and any(d.spatial for d in second):
        raise outside("`and` of two spatial formulas", where)
    if _size(first) + _size(second) > LARGEST_HEAP:
        raise GaveUp(
            f"the formula has more spatial atoms than the limit of {LARGEST_HEAP}", where.token.position
        )
    return [Disjunct(a.heap.star(b.heap), a.spatial or b.spatial) for a in first for b in second]


def _size(disjuncts: list[Disjunct]) -> int:
    return max((len(heap.cells) + len(heap.instances) for heap, _ in disjuncts), default=0)


def negate(disjuncts: list[Disjunct], where: Expression) -> list[Disjunct]:
    result = [TRUE]
    for heap, spatial in disjuncts:
        if spatial or heap.existentials:
            raise outside("a nested `not` of a spatial or quantified formula", where)
        literals = [SymbolicHeap(distinct=(terms,)) for terms in heap.equal]
        literals += [SymbolicHeap(equal=(terms,)) for terms in heap.distinct]
        result = conjoin(result, [Disjunct(literal, False) for literal in literals], where, False)
    return result


def heaps(disjuncts: list[Disjunct], where: Expression) -> tuple[SymbolicHeap, ...]:
    if not all(disjunct.spatial for disjunct in disjuncts):
        raise outside("a case with no spatial part, which holds of any heap,", where)
    return tuple(disjunct.heap for disjunct in disjuncts)
