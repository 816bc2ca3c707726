"""A Viper program (Müller, Schwerhoff, Summers, VMCAI 2016), as the front end hands it on.

In a checked program macros and imports are gone, ADTs have become domains, every expression has its
type, and the locals of a method all differ in name. Nodes are not changed after that; `with_args` and
`substitute` make new ones. One class serves all expressions and one all statements, told apart by `op`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from heapwright.result import Position
from heapwright.syntax.source import Source


class Span:
    """A stretch of source text. What a macro expands to has the span of the macro's use."""

    __slots__ = ("source", "start", "end")

    def __init__(self, source: Source, start: int, end: int) -> None:
        self.source = source
        self.start = start
        self.end = end

    @property
    def position(self) -> Position:
        return self.source.position(self.start, self.end - self.start)


class Type(NamedTuple):
    """Int, Bool, Perm, Ref, Seq, Set, Multiset, Map, a domain, or a type variable such as `'T`."""

    name: str
    args: tuple[Type, ...] = ()

    def __str__(self) -> str:
        name = self.name.lstrip("'")
        return f"{name}[{', '.join(map(str, self.args))}]" if self.args else name

    def substitute(self, types: dict[str, Type]) -> Type:
        if not self.args:
            return types.get(self.name, self)
        return Type(self.name, tuple(arg.substitute(types) for arg in self.args))


INT, BOOL, PERM, REF = Type("Int"), Type("Bool"), Type("Perm"), Type("Ref")
#: The type of `instance` expressions, which only `decreases` clauses contain.
PREDICATE_INSTANCE = Type("PredicateInstance")
COLLECTIONS = {"Seq": 1, "Set": 1, "Multiset": 1, "Map": 2}


class Variable(NamedTuple):
    """A declaration of a variable or of a field."""

    name: str
    type: Type
    span: Span


class Expr:
    """An expression or an assertion. By `op`:

    int, bool                   `name` is the literal
    null, write, none, wildcard
    var                         `name`; a function's result is the variable `result`
    neg ! + - * % < <= > >= == != && || ==> ?:
                                operands of `*` may mix Int and Perm
    div, /                      integer division; division that gives a Perm, of Int or Perm operands
    field, predicate, wand      resources: `args[0].name`; `name(args)`; `args[0] --* args[1]`
    acc                         a field or predicate, and an amount; a wand is an assertion by itself
    perm                        the amount held of the resource `args[0]`
    call, reveal                the program function `name`; the call `args[0]` under `@reveal()`
    apply                       the domain function `name`, at the domain's `type_args`
    instance                    the `predicate` in `args[0]`, as a termination measure
    old                         `name` is a label, `lhs`, or empty
    unfolding, applying, asserting
                                an `acc`, a wand or an assertion; then the body
    let                         `bound[0]` is `args[0]` in `args[1]`
    unchecked                   `args[0]`, which another part shows to be well-defined where it matters
    forall, exists              `bound`, `triggers`, and the body
    forperm                     `bound`; a resource and the body
    inhale_exhale               `[args[0], args[1]]`
    literal                     a collection of `type`; a Map's `args` alternate keys and values
    range size index take drop update ++ in union intersection setminus subset keys values
                                `in` has the element first, and gives an Int for a Multiset
    decreases                   `name` is `tuple`, `_` or `*`; the condition, then the measures
    """

    __slots__ = ("op", "args", "span", "name", "type", "bound", "triggers", "type_args")

    def __init__(
        self, op: str, args: tuple[Expr, ...], span: Span, name: str = "", type: Type = BOOL
    ) -> None:
        self.op = op
        self.args = args
        self.span = span
        self.name = name
        self.type = type
        self.bound: tuple[Variable, ...] = ()
        self.triggers: tuple[tuple[Expr, ...], ...] = ()
        self.type_args: tuple[Type, ...] = ()

    def with_args(self, args: tuple[Expr, ...]) -> Expr:
        copy = Expr(self.op, args, self.span, self.name, self.type)
        copy.bound, copy.triggers, copy.type_args = self.bound, self.triggers, self.type_args
        return copy

    def map(self, change: Callable[[Expr], Expr]) -> Expr:
        """A copy in which each operand and each term of a trigger is changed."""
        copy = self.with_args(tuple([change(arg) for arg in self.args]))
        if self.triggers:
            copy.triggers = tuple([tuple([change(term) for term in terms]) for terms in self.triggers])
        return copy

    def walk(self) -> list[Expr]:
        """This node and all below it, triggers too, each before its operands."""
        nodes = [self]
        for node in nodes:
            nodes.extend(node.args)
            for terms in node.triggers:
                nodes.extend(terms)
        return nodes


class Stmt:
    """A statement. By `op`:

    block                       `body`
    var                         declares `bound`, with any values
    assign                      `targets[0]`, a variable or a field, gets `args[0]`
    call                        `targets := name(args)`; the targets are variables
    new                         the variable `targets[0]` gets a new object with the fields `bound`
    inhale, exhale, refute      `args[0]`; `assume` has become an `inhale` of a pure expression
    assert                      `args[0]`; a `name` is the whole error id to report instead of Viper's
    fold, unfold                the `acc` in `args[0]`
    apply, package              the wand `args[0]`; `body[0]` is the proof script
    if                          the condition `args[0]`, and two blocks in `body`
    while                       the condition, then the invariants; `decreases`; `body[0]`
    label, goto                 `name`; a label's `args` are its invariants
    quasihavoc                  a condition and a resource; with `bound`, it is `quasihavocall`
    """

    __slots__ = ("op", "args", "span", "name", "body", "bound", "targets", "decreases")

    def __init__(
        self, op: str, args: tuple[Expr, ...], span: Span, name: str = "", body: tuple[Stmt, ...] = ()
    ) -> None:
        self.op = op
        self.args = args
        self.span = span
        self.name = name
        self.body = body
        self.bound: tuple[Variable, ...] = ()
        self.targets: tuple[Expr, ...] = ()
        self.decreases: tuple[Expr, ...] = ()

    def with_body(self, body: tuple[Stmt, ...]) -> Stmt:
        copy = Stmt(self.op, self.args, self.span, self.name, body)
        copy.bound, copy.targets, copy.decreases = self.bound, self.targets, self.decreases
        return copy

    def walk(self) -> list[Stmt]:
        """This statement and all inside it, in the order of the text."""
        found, waiting = [], [self]
        while waiting:
            found.append(waiting.pop())
            waiting.extend(reversed(found[-1].body))
        return found

    def expressions(self) -> tuple[Expr, ...]:
        return self.targets + self.args + self.decreases


class Function(NamedTuple):
    name: str
    span: Span
    parameters: tuple[Variable, ...]
    type: Type
    requires: tuple[Expr, ...]
    ensures: tuple[Expr, ...]
    decreases: tuple[Expr, ...]
    body: Expr | None
    opaque: bool = False

    def expressions(self) -> tuple[Expr, ...]:
        return self.requires + self.ensures + self.decreases + ((self.body,) if self.body else ())


class Predicate(NamedTuple):
    name: str
    span: Span
    parameters: tuple[Variable, ...]
    body: Expr | None

    def expressions(self) -> tuple[Expr, ...]:
        return (self.body,) if self.body else ()


class Method(NamedTuple):
    name: str
    span: Span
    parameters: tuple[Variable, ...]
    results: tuple[Variable, ...]
    requires: tuple[Expr, ...]
    ensures: tuple[Expr, ...]
    decreases: tuple[Expr, ...]
    body: Stmt | None

    def expressions(self) -> tuple[Expr, ...]:
        inner = [e for statement in self.body.walk() for e in statement.expressions()] if self.body else []
        return (*self.requires, *self.ensures, *self.decreases, *inner)


class DomainFunction(NamedTuple):
    name: str
    span: Span
    domain: str
    parameters: tuple[Variable, ...]
    type: Type
    unique: bool = False
    interpretation: str = ""  #: the SMT-LIB function that it stands for


class Domain(NamedTuple):
    name: str
    span: Span
    parameters: tuple[str, ...]  #: the names of type variables, each with its `'`
    functions: tuple[DomainFunction, ...]
    axioms: tuple[Expr, ...]
    interpretation: str = ""  #: the SMT-LIB sort that it stands for


class Program:
    """Members by name, in the order of the text."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.imports: list[str] = []  #: the other files of the user's that were read
        self.fields: dict[str, Variable] = {}
        self.domains: dict[str, Domain] = {}
        self.domain_functions: dict[str, DomainFunction] = {}
        self.functions: dict[str, Function] = {}
        self.predicates: dict[str, Predicate] = {}
        self.methods: dict[str, Method] = {}

    def member(self, name: str) -> Variable | Domain | DomainFunction | Function | Predicate | Method | None:
        declared = self.fields.get(name) or self.domains.get(name) or self.domain_functions.get(name)
        return declared or self.functions.get(name) or self.predicates.get(name) or self.methods.get(name)

    def hides_member(self, name: str, span: Span) -> bool:
        """The names in built-in imports neither hide the user's nor are hidden by them."""
        member = self.member(name)
        return member is not None and self.is_own(span) and self.is_own(member.span)

    def is_own(self, span: Span) -> bool:
        """Whether the user wrote this, rather than a built-in import."""
        return span.source.file == self.file or span.source.file in self.imports

    def members(self) -> list[Function | Predicate | Method]:
        return [*self.functions.values(), *self.predicates.values(), *self.methods.values()]


def use(variable: Variable, span: Span | None = None) -> Expr:
    return Expr("var", (), span or variable.span, variable.name, variable.type)


def truth(value: bool, span: Span) -> Expr:
    return Expr("bool", (), span, "true" if value else "false")


def quantified(
    op: str, bound: tuple[Variable, ...], triggers: tuple[tuple[Expr, ...], ...], body: Expr
) -> Expr:
    node = Expr(op, (body,), body.span)
    node.bound, node.triggers = bound, triggers
    return node


def joined(op: str, operands: list[Expr], span: Span) -> Expr:
    """The operands under `&&` or `||`."""
    if not operands:
        return truth(op == "&&", span)
    whole = operands[0]
    for operand in operands[1:]:
        whole = Expr(op, (whole, operand), span)
    return whole


def conjuncts(assertion: Expr) -> Iterator[Expr]:
    waiting = [assertion]
    while waiting:
        part = waiting.pop()
        if part.op == "&&":
            waiting.extend(reversed(part.args))
        else:
            yield part


def is_pure(assertion: Expr) -> bool:
    """Whether the assertion holds no permission and means the same inhaled and exhaled."""
    op = assertion.op
    if op == "&&":
        return all(is_pure(part) for part in conjuncts(assertion))
    if op == "==>" or op == "let" or op == "forall":
        return is_pure(assertion.args[-1])
    if op == "?:":
        return is_pure(assertion.args[1]) and is_pure(assertion.args[2])
    return op != "acc" and op != "wand" and op != "inhale_exhale"


def free_variables(expr: Expr) -> set[str]:
    if expr.op == "var":
        return {expr.name}
    names: set[str] = set()
    for operand in expr.args:
        names |= free_variables(operand)
    for variable in expr.bound:
        names.discard(variable.name)
    return names


def substitute(expr: Expr, values: dict[str, Expr]) -> Expr:
    """Replaces free variables, renaming each bound one that would capture a variable of a value."""
    if expr.op == "var":
        return values.get(expr.name, expr)
    if not expr.bound:
        return expr.map(lambda operand: substitute(operand, values))
    taken = {name for value in values.values() for name in free_variables(value)}
    inner, bound = dict(values), []
    for variable in expr.bound:
        name = variable.name
        while name in taken:
            name += "@"
        bound.append(Variable(name, variable.type, variable.span))
        inner[variable.name] = use(bound[-1])
    copy = expr.map(lambda operand: substitute(operand, inner))
    copy.bound = tuple(bound)
    return copy


def assigned(statement: Stmt) -> dict[str, Type]:
    """The variables that the statement may change."""
    targets = [target for inner in statement.walk() for target in inner.targets]
    return {target.name: target.type for target in targets if target.op == "var"}
