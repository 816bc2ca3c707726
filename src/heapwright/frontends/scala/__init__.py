"""The Scala front end: source text to its encoding in Viper, or a rejection.

Reading order: `tree`, `terms`, `code`. This module translates declarations. A constructor fixes each `val`
of a new object before anything can read it, so a `val` may be a function of the object alone.
"""

from __future__ import annotations

from heapwright.forms.viper import Span
from heapwright.frontends.encoding import Encoding, Marks, braced, indented
from heapwright.frontends.scala.code import Code, fields, leading
from heapwright.frontends.scala.terms import KEYWORDS, Place, Scope, Terms, Value
from heapwright.frontends.scala.tree import Class, Member, Node, parse, unsupported
from heapwright.frontends.viper.inference import type_error
from heapwright.syntax.source import Source

_CONTRACT = ("requires", "require", "ensures")
#: Lets a term demand that a lazy val is evaluated.
_EVALUATED = "function $evaluated(done: Bool): Bool requires done { true }"


def encode(source: Source) -> Encoding:
    classes: dict[str, Class] = {}
    for declared in parse(source):
        if classes.setdefault(declared.name, declared) is not declared:
            raise unsupported(declared.span, f"a second class or object `{declared.name}`")
    terms = _Terms(classes, Marks(source))
    lines = [line for declared in classes.values() for line in _Members(terms, declared).lines()]
    if any("$evaluated(" in line for line in lines):
        lines.insert(0, _EVALUATED)
    assumptions = ["no `Int` overflows"]
    if any(line.count("\x02assume ") for line in lines):
        assumptions.append("each `assume` holds")
    return terms.marks.finish(lines, tuple(assumptions))


class _Terms(Terms):
    """Infers the type of a field by translating its initialiser."""

    def __init__(self, classes: dict[str, Class], marks: Marks) -> None:
        super().__init__(classes, marks)
        self._inferred: dict[tuple[str, str], str] = {}

    def type_of(self, owner: str, member: Member) -> str:
        if member.type or member.body is None:
            return member.type
        key = (owner, member.name)
        if key not in self._inferred:
            self._inferred[key] = ""
            self._inferred[key] = Code(self).value(member.body, Scope(Value("this", owner), {})).type
        if not self._inferred[key]:
            raise type_error(member.span, f"`{member.name}` is recursive, so it needs a type")
        return self._inferred[key]


class _Members:
    def __init__(self, terms: Terms, declared: Class) -> None:
        self._terms = terms
        self._class = declared
        self._scope = Scope(Value("this", declared.name), {})

    def lines(self) -> list[str]:
        translators = {
            "val": self._value,
            "var": self._field,
            "lazy": self._field,
            "predicate": self._predicate,
        }
        lines = []
        for member in self._class.members.values():
            if member.name in KEYWORDS:
                raise type_error(member.span, f"`{member.name}` is a word of the contract language")
            self._terms.marks.forget_names()
            lines += translators.get(member.kind, self._method)(member)
        self._terms.marks.forget_names()
        return lines + (self._object() if self._class.is_object else self._constructor())

    def _sort(self, member: Member) -> str:
        return self._terms.sort(self._terms.type_of(self._class.name, member), member.span)

    def _heading(
        self, kind: str, name: str, span: Span, parameters: tuple[Member, ...], rest: str = ""
    ) -> tuple[list[str], Scope]:
        """With the first precondition, and the scope of the parameters."""
        scope, declared = self._scope, ["this: Ref"]
        for parameter in parameters:
            if parameter.name in scope.variables:
                raise type_error(parameter.span, f"`{parameter.name}` is already declared")
            place = Place("val", self._terms.marks.fresh(parameter.name), parameter.type)
            scope = scope.binding(parameter.name, place)
            declared.append(f"{place.text}: {self._sort(parameter)}")
        text = self._terms.mark(f"{kind} {self._class.name}${name}({', '.join(declared)}){rest}", span)
        known = f"this == $the{self._class.name}()" if self._class.is_object else "this != null"
        return ["", text, *([] if kind == "predicate" else [f"  requires {known}"])], scope

    def _stable(self, member: Member) -> str:
        """The initialiser, if it is known to give the same value at all times."""
        if member.body is None or not self._terms.is_stable(member.body, self._class, member.name):
            return ""
        return self._terms.typed(member.body, self._terms.type_of(self._class.name, member), self._scope)

    def _value(self, member: Member) -> list[str]:
        heading, _ = self._heading("function", member.name, member.span, (), f": {self._sort(member)}")
        body = self._stable(member)
        return heading + (braced("", [body]) if body else [])

    def _field(self, member: Member) -> list[str]:
        if member.kind == "lazy" and member.body:  # It must be well typed even if nothing reads it.
            Code(self._terms).assign(self._place(member), member.body, self._scope, member.span)
        names = fields(self._class.name, {member.name: member})
        return [
            f"field {name}: {sort}" for name, sort in zip(names, (self._sort(member), "Bool"), strict=False)
        ]

    def _predicate(self, member: Member) -> list[str]:
        heading, scope = self._heading("predicate", member.name, member.span, member.parameters)
        body = self._terms.assertion(member.body or Node("block", member.span), scope._replace(is_ghost=True))
        return heading + braced("", [f"this != null && {body}"])

    def _requires(self, clauses: list[Node], scope: Scope) -> list[str]:
        terms, lines = self._terms, []
        for clause in (clause for clause in clauses if not clause.is_call_of("ensures")):
            before = scope._replace(is_ghost=clause.is_call_of("requires"))
            lines.append(f"requires {terms.assertion(terms.operands(clause, 1)[0], before)}")
        return lines

    def _ensures(self, clauses: list[Node], scope: Scope, result: Place, pure: bool = False) -> list[str]:
        """A clause with a name comes from `ensuring`, which runs, and which calls the result by that name."""
        terms, lines = self._terms, []
        for clause in (clause for clause in clauses if clause.is_call_of("ensures")):
            claim = terms.operands(clause, 1)[0]
            after = scope.binding(clause.name or "result", result)._replace(is_ghost=not clause.name)
            lines.append(
                f"ensures {terms.typed(claim, 'Boolean', after) if pure else terms.assertion(claim, after)}"
            )
        return lines

    def _method(self, member: Member) -> list[str]:
        pure, sort = member.kind == "pure", self._sort(member)
        rest = f": {sort}" if pure else "" if member.type == "Unit" else f" returns (result$0: {sort})"
        heading, scope = self._heading(
            "function" if pure else "method", member.name, member.span, member.parameters, rest
        )
        result = Place(
            "val", "result" if pure else "true" if member.type == "Unit" else "result$0", member.type
        )
        clauses, body = _split(member.body or Node("block", member.span))
        inside = scope._replace(has_old=not pure)
        heading += indented(self._requires(clauses, scope) + self._ensures(clauses, inside, result, pure))
        if pure:
            return heading + braced("", [self._terms.typed(body, member.type, scope)])
        code = Code(self._terms, result)
        code.assign(result, body, inside, body.args[-1].span if body.args else member.span)
        return heading + braced("", code.lines + ["label $return"] * code.returns_early)

    def _object(self) -> list[str]:
        """An object is initialised when it is first used, so that must not be observable."""
        name = self._class.name
        for statement in self._class.body:
            if statement.op != "initialise" or not self._stable(self._class.members[statement.name]):
                raise unsupported(statement.span, "in an object, code that runs when it is initialised")
        return braced(
            f"domain $Object{name}", [f"function $the{name}(): Ref", f"axiom {{ $the{name}() != null }}"]
        )

    def _constructor(self) -> list[str]:
        """The caller allocates the object. It gets back each field that no `ensures` has an `acc` for."""
        declared, span, scope = self._class, self._class.span, self._scope
        heading, outside = self._heading("method", "new", span, declared.parameters)
        clauses, body = leading(Node("block", span, declared.body), *_CONTRACT)
        promised = [node for clause in clauses if clause.is_call_of("ensures") for node in clause.walk()]
        places = [
            self._terms.resolved(n.args[1], scope) for n in promised if n.is_call_of("acc") and n.args[1:]
        ]
        named = {place.name for place in places if place.op == "." and place.args[0].op == "this"}
        returned = {name: member for name, member in declared.members.items() if name not in named}
        automatic = [f"acc(this.{name})" for name in fields(declared.name, returned)]
        automatic += self._settled(returned, outside, body)
        blame = ("postcondition.violated", "the constructor might not hand over its fields")
        contract = [
            *(f"requires acc(this.{name})" for name in fields(declared.name, declared.members)),
            *self._requires(clauses, outside._replace(unready=frozenset(declared.members))),
            *(f"ensures {self._terms.mark(fact, span, *blame)}" for fact in automatic),
            *self._ensures(clauses, scope, Place("val", *scope.this)),
        ]
        code = Code(self._terms)
        for member in declared.members.values():
            if member.kind == "lazy":
                code.emit(f"{self._place(member).done} := false", span)
            elif member.body is None:
                _fix(code, self._place(member), outside.variables[member.name].text, member.span)
        self._initialise(code, body)
        return heading + indented(contract) + braced("", code.lines)

    def _place(self, member: Member) -> Place:
        return self._terms.select(self._scope.this, member, self._scope)

    def _settled(self, members: dict[str, Member], outside: Scope, body: Node) -> list[str]:
        """What parameters and stable initialisers say of a new object, unless its constructor may undo it."""
        lazy = {member.name for member in self._class.members.values() if member.kind == "lazy"}
        touched = {node.args[0].name for node in body.walk() if node.op == "="}
        forces = any(node.name in lazy for node in body.walk())
        facts = []
        for member in members.values():
            if member.kind == "lazy" and not forces:
                facts.append(f"!{self._place(member).done}")
            elif member.kind == "val" or (member.kind == "var" and not forces and member.name not in touched):
                value = self._stable(member) if member.body else outside.variables[member.name].text
                facts += [f"{self._place(member).text} == {value}"] if value else []
        return facts

    def _initialise(self, code: Code, body: Node) -> None:
        unready = {statement.name for statement in body.args if statement.op == "initialise"}
        for statement in body.args:
            scope = self._scope._replace(unready=frozenset(unready))
            if statement.op != "initialise":
                code.discard(statement, scope)
                continue
            place, initialiser = self._place(self._class.members[statement.name]), statement.args[0]
            value = self._terms.checked(code.value(initialiser, scope), place.type, initialiser.span)
            _fix(code, place, value, statement.span)
            unready.discard(statement.name)


def _fix(code: Code, place: Place, value: str, span: Span) -> None:
    """Gives a field its first value."""
    code.emit(f"{place.text} := {value}" if place.kind == "var" else f"inhale {place.text} == {value}", span)


def _split(body: Node) -> tuple[list[Node], Node]:
    """A method's contract and its code. `code.ensuring(r => e)` counts as an `ensures`."""
    while body.op == "block" and len(body.args) == 1 and not body.args[0].is_call_of(*_CONTRACT):
        body = body.args[0]
    if body.op != "apply" or (body.args[0].op, body.args[0].name, len(body.args)) != (".", "ensuring", 2):
        return leading(body, *_CONTRACT)
    clauses, code = _split(body.args[0].args[0])
    claim = (
        body.args[1].args[0] if body.args[1].op == "block" and len(body.args[1].args) == 1 else body.args[1]
    )
    name, claim = (claim.name, claim.args[0]) if claim.op == "lambda" else ("_", claim)
    return [
        *clauses,
        Node("apply", claim.span, (Node("name", claim.span, name="ensures"), claim), name),
    ], code
