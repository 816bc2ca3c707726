"""Types Viper's expressions by unification, and resolves the names in them, in place.

`1 / 2` may be an Int or a Perm, so it gets a numeric unknown that its context settles.
"""

from __future__ import annotations

from heapwright.forms.viper import (
    BOOL,
    COLLECTIONS,
    INT,
    PERM,
    PREDICATE_INSTANCE,
    REF,
    Expr,
    Program,
    Span,
    Type,
    Variable,
)
from heapwright.forms.viper_text import plain, quote
from heapwright.frontends.viper.expressions import UNSTATED
from heapwright.result import Rejected

_SIMPLE = ("Int", "Bool", "Perm", "Ref")
_LOGICAL = ("!", "&&", "||", "==>", "<==>", "wand", "inhale_exhale")
_ARITHMETIC = ("neg", "+", "-", "*", "/", "div", "%", "<", "<=", ">", ">=")
_CONSTANTS = ("int", "bool", "null", "write", "none", "wildcard")
_SETS = ("Set", "Multiset")
#: The collections to which each operator applies.
_APPLIES_TO = {
    "size": ("Seq", "Set", "Multiset", "Map"), "in": ("Seq", "Set", "Multiset", "Map"),
    "index": ("Seq", "Map"), "update": ("Seq", "Map"), "take": ("Seq",), "drop": ("Seq",), "++": ("Seq",),
    "union": _SETS, "intersection": _SETS, "setminus": _SETS, "subset": _SETS,
    "keys": ("Map",), "values": ("Map",),
}  # fmt: skip


def type_error(span: Span, message: str) -> Rejected:
    return Rejected(span.position, message, "typechecker.error")


class Inference:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.scope: dict[str, Type] = {}
        self.renamed: dict[str, str] = {}
        self.type_variables: tuple[str, ...] = ()
        self._solved: dict[str, Type] = {}
        self._numeric: set[str] = set()
        self._unknowns = 0

    def declared_type(self, type: Type, span: Span) -> Type:
        """The type that the user's text stands for."""
        name = type.name
        if name in _SIMPLE:
            return type
        if type == UNSTATED:
            return self._unknown()
        if "'" + name.lstrip("'") in self.type_variables and not type.args:
            return Type("'" + name.lstrip("'"))
        domain = self.program.domains.get(name)
        if domain is None and name not in COLLECTIONS:
            raise type_error(span, f"the type `{name}` is not declared")
        arity = len(domain.parameters) if domain else COLLECTIONS[name]
        if len(type.args) != arity:
            raise type_error(span, f"the type `{name}` takes {arity} type arguments")
        return Type(name, tuple([self.declared_type(arg, span) for arg in type.args]))

    def typed(self, variables: tuple[Variable, ...]) -> tuple[Variable, ...]:
        return tuple([Variable(v.name, self.declared_type(v.type, v.span), v.span) for v in variables])

    def declare(self, variables: tuple[Variable, ...]) -> None:
        for variable in variables:
            name = variable.name
            if name in self.scope or self.program.hides_member(name, variable.span):
                raise type_error(variable.span, f"`{plain(name)}` is already declared")
            self.scope[name] = variable.type

    def forget(self, variables: tuple[Variable, ...]) -> None:
        for variable in variables:
            self.scope.pop(variable.name, None)
            self.renamed.pop(variable.name, None)

    def check(self, expr: Expr, expected: Type | None, role: str = "value") -> None:
        """Types a whole expression. `role` is value, resource, instance (of a predicate) or measure."""
        if role == "resource":
            self._resource(expr)
        elif role == "instance":
            self._instance(expr)
        elif role == "measure" and expr.op == "call" and expr.name in self.program.predicates:
            expr.args = (expr.with_args(expr.args),)
            expr.op, expr.type = "instance", PREDICATE_INSTANCE
            self._resource(expr.args[0])
        elif expected is None:
            self._infer(expr)
        else:
            self._expect(expr, expected)
        if self._unknowns:
            self._settle(expr)

    def _settle(self, expr: Expr) -> None:
        nodes = expr.walk()
        for node in nodes if self.type_variables else ():
            self._prefer_own_parameters(node)
        for node in nodes:
            node.type = self._final(node.type)
            if node.type_args:
                node.type_args = tuple([self._final(arg) for arg in node.type_args])
            if node.op == "let":
                node.bound = (node.bound[0]._replace(type=self._final(node.bound[0].type)),)
            elif node.op == "/" and node.type == INT:
                node.op = "div"
        self._unknowns = 0
        self._solved.clear()
        self._numeric.clear()

    def _prefer_own_parameters(self, node: Expr) -> None:
        """In an axiom of `D[T]`, a call that leaves its `T` open means the domain's own."""
        if node.op == "apply":
            domain = self.program.domains[self.program.domain_functions[node.name].domain]
            for name, type in zip(domain.parameters, node.type_args, strict=True):
                if name in self.type_variables and self._head(type).name[0] == "?":
                    self._unify(type, Type(name))

    def _unknown(self) -> Type:
        self._unknowns += 1
        return Type(f"?{self._unknowns}")

    def _head(self, type: Type) -> Type:
        while type.name in self._solved:
            type = self._solved[type.name]
        return type

    def _final(self, type: Type) -> Type:
        type = self._head(type)
        if type.name[0] == "?":
            return PERM if type.name in self._numeric else INT
        return Type(type.name, tuple([self._final(arg) for arg in type.args])) if type.args else type

    def _occurs(self, name: str, type: Type) -> bool:
        type = self._head(type)
        return type.name == name or any(self._occurs(name, arg) for arg in type.args)

    def _unify(self, left: Type, right: Type) -> bool:
        left, right = self._head(left), self._head(right)
        if left == right:
            return True
        if right.name[0] == "?" and (left.name[0] != "?" or left.name in self._numeric):
            left, right = right, left
        if left.name[0] != "?":
            same = left.name == right.name
            return same and all(self._unify(a, b) for a, b in zip(left.args, right.args, strict=True))
        if left.name in self._numeric and right not in (INT, PERM) and right.name not in self._numeric:
            return False
        if self._occurs(left.name, right):
            return False
        self._solved[left.name] = right
        return True

    def _expect(self, expr: Expr, expected: Type) -> None:
        found = self._infer(expr)
        if found != expected:
            self._agree(expr, expected)

    def _agree(self, expr: Expr, expected: Type) -> None:
        if not self._unify(expr.type, expected):
            wanted, found = self._final(expected), self._final(expr.type)
            raise type_error(expr.span, f"expected {wanted}, but {quote(expr)} has the type {found}")

    def _infer(self, expr: Expr) -> Type:
        op = expr.op
        if op == "var":
            if expr.name not in self.scope:
                raise type_error(expr.span, f"no variable `{plain(expr.name)}` is declared here")
            expr.type, expr.name = self.scope[expr.name], self.renamed.get(expr.name, expr.name)
        elif op in _CONSTANTS:
            pass
        elif op in _LOGICAL:
            for operand in expr.args:
                self._expect(operand, BOOL)
            expr.op = "==" if op == "<==>" else op
        elif op == "field":
            expr.type = self._field(expr)
        elif op == "call" or op == "apply":
            expr.type = self._call(expr)
        elif op == "==" or op == "!=":
            self._expect(expr.args[1], self._infer(expr.args[0]))
        elif op in _ARITHMETIC:
            expr.type = self._arithmetic(expr)
        elif op in _APPLIES_TO:
            expr.type = self._collection(expr)
        elif expr.bound:
            expr.type = self._binder(expr)
        else:
            expr.type = self._other(expr)
        return expr.type

    def _field(self, expr: Expr) -> Type:
        receiver = self._head(self._infer(expr.args[0]))
        name = f"{receiver.name}.{expr.name}"
        if receiver.name[0] == "?" and expr.name not in self.program.fields:
            name = next((f for f in self.program.domain_functions if f.endswith("." + expr.name)), name)
        if name in self.program.domain_functions:
            expr.name = name
            return self._domain_call(expr, typed=True)
        if expr.name not in self.program.fields:
            raise type_error(expr.span, f"{quote(expr.args[0])} has no field `{expr.name}`")
        self._agree(expr.args[0], REF)
        return self.program.fields[expr.name].type

    def arguments(self, call: Expr, types: list[Type], typed: bool = False) -> None:
        if len(call.args) != len(types):
            raise type_error(call.span, f"`{call.name}` takes {len(types)} arguments, not {len(call.args)}")
        for argument, type in zip(call.args, types, strict=True):
            if not typed:
                self._infer(argument)
            self._agree(argument, type)

    def _call(self, expr: Expr) -> Type:
        program, name = self.program, expr.name
        if name in program.functions:
            self.arguments(expr, [parameter.type for parameter in program.functions[name].parameters])
            return program.functions[name].type
        if name in program.domain_functions:
            return self._domain_call(expr)
        if name in program.predicates:
            self._instance(expr)
            return BOOL
        if name == "range" and len(expr.args) == 1:
            expr.op, expr.name = "values", ""
            return self._collection(expr)
        cause = "is a method, and can only be called as a statement" if name in program.methods else ""
        raise type_error(expr.span, f"`{name}` {cause or 'is not a function or a predicate'}")

    def _domain_call(self, expr: Expr, typed: bool = False) -> Type:
        function = self.program.domain_functions[expr.name]
        parameters = self.program.domains[function.domain].parameters
        types = {name: self._unknown() for name in parameters}
        expr.op, expr.type_args = "apply", tuple(types.values())
        self.arguments(expr, [parameter.type.substitute(types) for parameter in function.parameters], typed)
        return function.type.substitute(types)

    def _resource(self, expr: Expr) -> None:
        if expr.op == "call" and expr.name in self.program.predicates:
            expr.op = "predicate"
            self.arguments(expr, [p.type for p in self.program.predicates[expr.name].parameters])
            return
        self._infer(expr)
        if expr.op != "field" and expr.op != "wand":
            raise type_error(expr.span, f"expected a field, a predicate or a wand, found {quote(expr)}")

    def _instance(self, expr: Expr) -> None:
        """Types `P(x)` or `acc(P(x), p)`, and leaves it in the second form."""
        if expr.op == "call":
            expr.args = (expr.with_args(expr.args), Expr("write", (), expr.span, "", PERM))
            expr.op, expr.name = "acc", ""
        self._expect(expr, BOOL)
        if expr.op != "acc" or expr.args[0].op != "predicate":
            raise type_error(expr.span, f"expected a predicate, found {quote(expr)}")

    def _number(self, expr: Expr) -> Type:
        type = self._head(self._infer(expr))
        if type.name[0] != "?" and type != INT and type != PERM:
            raise type_error(expr.span, f"expected Int or Perm, but {quote(expr)} has the type {type}")
        return type

    def _arithmetic(self, expr: Expr) -> Type:
        op, args = expr.op, expr.args
        if op == "div" or op == "%":
            self._expect(args[0], INT)
            self._expect(args[1], INT)
            return INT
        left = self._number(args[0])
        if op == "neg":
            return left
        right = self._number(args[1])
        if op == "/":
            if left == PERM or (right == PERM and left != INT):
                self._agree(args[0], PERM)
                return PERM
            self._agree(args[1], INT)
            if left != INT:
                return left
            quotient = self._unknown()
            self._numeric.add(quotient.name)
            return quotient
        if op == "*" and PERM in (left, right):
            return PERM
        if op == "*" and INT in (left, right):
            return right if left == INT else left
        self._agree(args[1], left)
        return left if op in ("+", "-", "*") else BOOL

    def _collection(self, expr: Expr) -> Type:
        op, args = expr.op, expr.args
        for arg in args:
            self._infer(arg)
        subject = args[1] if op == "in" else args[0]
        if op in ("++", "union", "intersection", "setminus", "subset"):
            self._agree(args[1], subject.type)
        kinds = _APPLIES_TO[op]
        if self._head(subject.type).name[0] == "?":
            self._agree(
                subject, Type(kinds[0], tuple([self._unknown() for _ in range(COLLECTIONS[kinds[0]])]))
            )
        type = self._head(subject.type)
        if type.name not in kinds:
            wanted, found = " or ".join(kinds), self._final(type)
            raise type_error(subject.span, f"expected a {wanted}, but {quote(subject)} has the type {found}")
        if op == "in":
            self._agree(args[0], type.args[0])
            return INT if type.name == "Multiset" else BOOL
        if op in ("index", "update", "take", "drop"):
            self._agree(args[1], type.args[0] if type.name == "Map" else INT)
        if op == "update":
            self._agree(args[2], type.args[-1])
        if op == "keys" or op == "values":
            return Type("Set", (type.args[op == "values"],))
        return {"size": INT, "subset": BOOL, "index": type.args[-1]}.get(op, type)

    def _binder(self, expr: Expr) -> Type:
        if expr.op == "let":
            expr.bound = (expr.bound[0]._replace(type=self._infer(expr.args[0])),)
        else:
            expr.bound = self.typed(expr.bound)
        self.declare(expr.bound)
        try:
            if expr.op == "let":
                return self._infer(expr.args[1])
            if expr.op == "forperm":
                self._resource(expr.args[0])
            for term in [term for terms in expr.triggers for term in terms]:
                if term.op == "call" and term.name in self.program.predicates:
                    self._resource(term)
                else:
                    self._infer(term)
            self._expect(expr.args[-1], BOOL)
            return BOOL
        finally:
            self.forget(expr.bound)

    def _other(self, expr: Expr) -> Type:
        op, args = expr.op, expr.args
        if op == "acc" or op == "perm":
            self._resource(args[0])
            if op == "perm":
                return PERM
            if args[0].op == "wand":
                raise type_error(expr.span, "a wand is held without `acc`")
            self._expect(args[1], PERM)
            return BOOL
        if op == "literal":
            type = self.declared_type(expr.type, expr.span)
            for index, arg in enumerate(args):
                self._expect(arg, type.args[index % len(type.args)])
            return type
        if op == "range":
            self._expect(args[0], INT)
            self._expect(args[1], INT)
            return Type("Seq", (INT,))
        if op == "cast":
            self._expect(args[0], self.declared_type(expr.type, expr.span))
            call = args[0]
            expr.op, expr.name, expr.args, expr.type_args = call.op, call.name, call.args, call.type_args
            return call.type
        if op == "unfolding":
            self._instance(args[0])
        elif op in ("?:", "applying", "asserting"):
            self._expect(args[0], BOOL)
        if op == "applying" and args[0].op != "wand":
            raise type_error(args[0].span, f"expected a wand, found {quote(args[0])}")
        if op == "?:":
            self._expect(args[2], self._infer(args[1]))
            return args[1].type
        return self._infer(args[-1])
