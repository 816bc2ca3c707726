"""Turns an algebraic data type into a domain, so that no back end needs to know about ADTs.

The destructor `f` of `T` becomes the function `T.f`, and the test for the constructor `C` becomes
`T.isC`. The axioms are left untyped; the type checker treats them like the user's.
"""

from __future__ import annotations

from typing import NamedTuple

from heapwright.forms.viper import (
    BOOL,
    INT,
    Domain,
    DomainFunction,
    Expr,
    Span,
    Type,
    Variable,
    joined,
    quantified,
    use,
)
from heapwright.frontends.viper.expressions import unshared
from heapwright.result import Rejected


class Constructor(NamedTuple):
    name: str
    span: Span
    parameters: tuple[Variable, ...]


class Adt(NamedTuple):
    name: str
    span: Span
    parameters: tuple[str, ...]
    constructors: tuple[Constructor, ...]
    contains_without: list[str] | None  #: the exceptions of `derives { contains }`, if it is there

    def destructors(self) -> list[Variable]:
        return [parameter for constructor in self.constructors for parameter in constructor.parameters]


def as_domain(adt: Adt, ordered: bool, derives: bool) -> Domain:
    """With `ordered`, the parts of a value are below it in the order that `decreases` uses.

    `derives` says that the built-in `contains` is imported. A function of the user's by that name is not it.
    """
    if not adt.constructors:
        raise Rejected(adt.span.position, f"`{adt.name}` needs a constructor", "consistency.error")
    encoder = _Encoder(adt if derives else adt._replace(contains_without=None))
    axioms = [encoder.exhaustive()]
    for index, constructor in enumerate(adt.constructors):
        axioms += encoder.constructor(constructor, index, ordered)
    if ordered:
        axioms += encoder.order()
    return Domain(adt.name, adt.span, adt.parameters, tuple(encoder.functions), tuple(map(unshared, axioms)))


class _Encoder:
    def __init__(self, adt: Adt) -> None:
        self.adt = adt
        self.span = adt.span
        self.type = Type(adt.name, tuple(Type(name[1:]) for name in adt.parameters))
        self.value = Variable("value@", self.type, adt.span)
        self.functions: list[DomainFunction] = []
        self._observer("@tag", INT, adt.span)
        for name, span, parameters in adt.constructors:
            self.functions.append(DomainFunction(name, span, adt.name, parameters, self.type))
            self._observer("is" + name, BOOL, span)
            for parameter in parameters:
                self._observer(parameter.name, parameter.type, parameter.span)

    def _observer(self, name: str, type: Type, span: Span) -> None:
        self.functions.append(
            DomainFunction(f"{self.adt.name}.{name}", span, self.adt.name, (self.value,), type)
        )

    def _call(self, name: str, *args: Expr) -> Expr:
        return Expr("call", args, self.span, name)

    def _observe(self, name: str, value: Expr) -> Expr:
        return self._call(f"{self.adt.name}.{name}", value)

    def _build(self, constructor: Constructor, args: list[Expr]) -> Expr:
        return Expr("cast", (self._call(constructor.name, *args),), self.span, "", self.type)

    def _equal(self, left: Expr, right: Expr) -> Expr:
        return Expr("==", (left, right), self.span)

    def exhaustive(self) -> Expr:
        value = use(self.value)
        cases, triggers = [], [(self._observe("@tag", value),)]
        for constructor in self.adt.constructors:
            parts = [self._observe(parameter.name, value) for parameter in constructor.parameters]
            triggers += [(part,) for part in parts]
            cases.append(self._equal(value, self._build(constructor, parts)))
        return quantified("forall", (self.value,), tuple(triggers), joined("||", cases, self.span))

    def constructor(self, constructor: Constructor, index: int, ordered: bool) -> list[Expr]:
        number = Expr("int", (), self.span, str(index), INT)
        test = self._observe("is" + constructor.name, use(self.value))
        tagged = self._equal(test, self._equal(self._observe("@tag", use(self.value)), number))
        bound = tuple(Variable(p.name + "@", p.type, p.span) for p in constructor.parameters)
        built = self._build(constructor, [use(variable) for variable in bound])
        facts = [self._equal(self._observe("@tag", built), number)]
        for parameter, variable in zip(constructor.parameters, bound, strict=True):
            facts.append(self._equal(self._observe(parameter.name, built), use(variable)))
            if self.adt.contains_without is not None and parameter.name not in self.adt.contains_without:
                facts.append(self._call("contains", use(variable), built))
            if ordered:
                facts.append(Expr("<", (self._height(use(variable)), self._height(built)), self.span))
        body = joined("&&", facts, self.span)
        return [
            quantified("forall", (self.value,), ((test,),), tagged),
            quantified("forall", bound, ((built,),), body) if bound else body,
        ]

    def _height(self, value: Expr) -> Expr:
        return self._call("$height", value)

    def order(self) -> list[Expr]:
        other = Variable("other@", self.type, self.span)
        bounded = self._call("bounded", use(self.value))
        below = self._call("decreasing", use(other), use(self.value))
        lower = Expr("<", (self._height(use(other)), self._height(use(self.value))), self.span)
        return [
            quantified("forall", (self.value,), ((bounded,),), bounded),
            quantified("forall", (other, self.value), ((below,),), Expr("==>", (lower, below), self.span)),
        ]
