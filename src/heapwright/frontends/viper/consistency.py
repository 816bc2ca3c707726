"""The rules that a well-typed Viper program must also meet: what may stand where."""

from __future__ import annotations

from itertools import islice

from heapwright.forms.viper import Expr, Function, Method, Program, Span, Stmt, free_variables
from heapwright.forms.viper_calls import function_graph, functions_called, reachable
from heapwright.forms.viper_text import plain, quote
from heapwright.result import Finding

_TRIGGERS = frozenset((
    "call", "reveal", "apply", "field", "predicate", "wand", "size", "index", "take", "drop", "update", "++",
    "in", "union", "intersection", "setminus", "subset", "keys", "values", "literal", "range",
))  # fmt: skip
_NOT_IN_TRIGGERS = frozenset((
    "forall", "exists", "forperm", "perm", "inhale_exhale", "?:", "+", "-", "*", "/", "div", "%",
    "<", "<=", ">", ">=",
))  # fmt: skip
_INTROSPECTION = ("perm", "forperm")
_HEAP = ("field", "predicate", "wand", "old", "result", "asserting", *_INTROSPECTION)


def inconsistencies(program: Program) -> list[Finding]:
    rules = _Rules(program)
    for domain in program.domains.values():
        for axiom in domain.axioms:
            rules.axiom(axiom)
    for predicate in program.predicates.values():
        for body in predicate.expressions():
            rules.assertion(body)
            rules.forbid(body, ("old", "wand", *_INTROSPECTION), "a predicate")
    graph = function_graph(program)
    for function in program.functions.values():
        rules.function(function)
        rules.recursion(function, graph)
    for method in program.methods.values():
        rules.method(method)
    return rules.errors


class _Rules:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.errors: list[Finding] = []
        self._labels: set[str] = set()
        self._in_function = False

    def _error(self, span: Span, message: str) -> None:
        self.errors.append(Finding("consistency.error", span.position, message))

    def forbid(self, expr: Expr, ops: tuple[str, ...], place: str) -> None:
        found = next((node for node in expr.walk() if node.op in ops), None)
        if found is not None:
            self._error(found.span, f"{quote(found)} is not allowed in {place}")

    def axiom(self, axiom: Expr) -> None:
        self.value(axiom)
        self.forbid(axiom, _HEAP, "an axiom")
        for node in axiom.walk():
            if node.op == "call" and self.program.functions[node.name].requires:
                self._error(node.span, f"an axiom cannot use `{node.name}`, which has a precondition")

    def function(self, function: Function) -> None:
        self._in_function = True
        for clause in function.requires:
            self.assertion(clause)
            self._no_introspection(clause)
            self.forbid(clause, ("wand",), "a function's precondition")
        for expr in function.expressions()[len(function.requires) :]:
            self.value(expr, both_ways=expr is not function.body and expr.op != "decreases")
            self.forbid(expr, _INTROSPECTION, "a function")
        for expr in function.expressions():
            self.forbid(expr, ("old",), "a function")
        self._decreases(function.decreases)
        self._in_function = False

    def _decreases(self, clauses: tuple[Expr, ...]) -> None:
        kinds = [clause.name for clause in clauses]
        for index, clause in enumerate(clauses):
            if kinds.index(clause.name) < index:
                self._error(clause.span, "there is already a `decreases` clause of this kind")

    def recursion(self, function: Function, graph: dict[str, list[str]]) -> None:
        def loops(exprs: tuple[Expr, ...]) -> bool:
            return function.name in reachable(functions_called(self.program, exprs, False), graph)

        for part, exprs in (("precondition", function.requires), ("`decreases` clause", function.decreases)):
            if loops(exprs):
                self._error(function.span, f"`{function.name}` depends on itself through its {part}")
        for clause in () if function.decreases else function.ensures:
            if (
                loops((clause,))
                if function.body
                else function.name in functions_called(self.program, (clause,))
            ):
                self._error(clause.span, "a recursive postcondition needs a `decreases` clause")

    def method(self, method: Method) -> None:
        """A contract cannot see the labels of the body, since callers have labels of their own."""
        for clause in method.requires + method.decreases:
            if _has_plain_old(clause):
                self._error(clause.span, "`old` is not allowed in a precondition or a method's measure")
        for clause in method.requires + method.ensures:
            self.assertion(clause)
            self._no_introspection(clause)
        for clause in method.decreases:
            self.value(clause)
        self._decreases(method.decreases)
        for statement in method.body.walk() if method.body else ():
            if statement.op == "label":
                if statement.name in self._labels:
                    self._error(statement.span, f"the label `{plain(statement.name)}` is already declared")
                self._labels.add(statement.name)
        if method.body:
            self._statement(method.body, None)
        self._labels = set()

    def _no_introspection(self, expr: Expr) -> None:
        if expr.op in _INTROSPECTION:
            self._error(expr.span, f"in a contract, `{expr.op}` must be inside an inhale-exhale assertion")
        elif expr.op != "inhale_exhale":
            for operand in expr.args:
                self._no_introspection(operand)

    def _statement(self, statement: Stmt, script: set[str] | None) -> None:
        """Inside a proof script, `script` holds the variables that the script has declared."""
        op, args, in_wand = statement.op, statement.args, script is not None
        if op == "goto" and statement.name not in self._labels:
            self._error(statement.span, f"no label `{plain(statement.name)}` is declared")
        if script is not None:
            self._in_script(statement, script)
        if op in ("fold", "unfold"):
            self._concrete(args[0])
        values = 1 if op in ("while", "quasihavoc") else len(args) if op in ("assign", "call", "if") else 0
        for expr in statement.targets + args[:values] + statement.decreases:
            self.value(expr, in_wand)
        for expr in args[values:]:
            if op == "quasihavoc":
                self._resource(expr, in_wand)
            else:
                self.assertion(expr, in_wand)
            if op == "while":
                self._no_introspection(expr)
        self._decreases(statement.decreases)
        inner = set() if op == "package" else script
        for part in statement.body:
            self._statement(part, inner)

    def _in_script(self, statement: Stmt, declared: set[str]) -> None:
        if statement.op == "var":
            declared.update(variable.name for variable in statement.bound)
        elif statement.op in ("while", "new", "goto"):
            self._error(statement.span, f"`{statement.op}` is not allowed in a proof script")
        for target in statement.targets:
            if target.op != "var" or target.name not in declared:
                self._error(statement.span, "a proof script can assign only the variables that it declares")

    def _concrete(self, instance: Expr) -> None:
        name = instance.args[0].name
        if self.program.predicates[name].body is None:
            self._error(
                instance.span, f"the predicate `{name}` is abstract, so it has no body to open or close"
            )

    def assertion(self, expr: Expr, in_wand: bool = False) -> None:
        op, args = expr.op, expr.args
        if op == "acc":
            self._resource(args[0], in_wand)
            self._amount(args[1], in_wand)
        elif op == "wand":
            self._resource(expr, in_wand)
        elif op in ("&&", "inhale_exhale", "==>", "?:", "let", "forall"):
            self._triggers(expr)
            conditions = 1 if op in ("==>", "?:", "let") else 0
            for operand in args[:conditions]:
                self.value(operand, in_wand, both_ways=True)
            for operand in args[conditions:]:
                self.assertion(operand, in_wand)
        else:
            self.value(expr, in_wand, both_ways=True)

    def _amount(self, expr: Expr, in_wand: bool) -> None:
        if expr.op == "?:" and self._in_function:
            self.value(expr.args[0], in_wand)
            self._amount(expr.args[1], in_wand)
            self._amount(expr.args[2], in_wand)
        elif expr.op != "wildcard":
            self.value(expr, in_wand)

    def _resource(self, expr: Expr, in_wand: bool) -> None:
        if expr.op == "wand":
            self.assertion(expr.args[0], in_wand)
            self.assertion(expr.args[1], True)
            self._no_current_amounts(expr, "a wand")
            return
        for operand in expr.args:
            self.value(operand, in_wand)

    def value(self, expr: Expr, in_wand: bool = False, both_ways: bool = False) -> None:
        """Checks an expression that holds no permission. `both_ways` allows `[A, B]` in it."""
        op, args = expr.op, expr.args
        if op in ("acc", "wand", "wildcard") or (op == "inhale_exhale" and not both_ways):
            where = "as the amount of an `acc`" if op == "wildcard" else "in an assertion, not in a value"
            self._error(expr.span, f"{quote(expr)} can only stand {where}")
            return
        if op == "old" and expr.name and not (in_wand if expr.name == "lhs" else expr.name in self._labels):
            self._error(expr.span, f"no label `{plain(expr.name)}` is declared here")
        elif op in ("unfolding", "applying", "asserting"):
            self.assertion(args[0], in_wand)
            if op == "unfolding":
                self._concrete(args[0])
            args = args[1:]
        elif op in ("perm", "forperm", "instance"):
            self._resource(args[0], in_wand)
            args = args[1:]
            if op == "forperm":
                self._forperm(expr)
        elif expr.triggers:
            self._triggers(expr)
        for operand in args:
            self.value(operand, in_wand, both_ways)

    def _no_current_amounts(self, expr: Expr, place: str) -> None:
        waiting = [expr]
        for node in waiting:
            if node.op in _INTROSPECTION:
                self._error(node.span, f"in {place}, {quote(node)} must be inside `old`")
            elif node.op != "old" or node.name == "lhs":
                waiting += node.args

    def _forperm(self, expr: Expr) -> None:
        resource = expr.args[0]
        self._no_current_amounts(expr.args[1], "the body of `forperm`")
        operands = resource.walk() if resource.op == "wand" else resource.args
        if not {v.name for v in expr.bound} <= {node.name for node in operands if node.op == "var"}:
            self._error(expr.span, "each variable of `forperm` must be an argument of its resource")

    def _triggers(self, expr: Expr) -> None:
        names = {variable.name for variable in expr.bound}
        for terms in expr.triggers:
            for term in terms:
                self._trigger_term(term, names)
            for name in sorted(names.difference(*map(free_variables, terms))):
                self._error(expr.span, f"a trigger does not mention `{plain(name)}`")

    def _trigger_term(self, term: Expr, names: set[str]) -> None:
        head = term
        while head.op == "old":
            head = head.args[0]
        if head.op not in _TRIGGERS or (".is" in head.name and head.args[0].name != "value@"):
            self._error(term.span, f"{quote(term)} cannot be a trigger")
        elif not free_variables(term) & names:
            self._error(term.span, f"{quote(term)} mentions no variable of the quantifier")
        elif head.op != "wand":
            nodes = (
                node for node in term.walk() if node.op in _NOT_IN_TRIGGERS and free_variables(node) & names
            )
            for node in islice(nodes, 1):
                self._error(node.span, f"{quote(node)} is not allowed in a trigger")


def _has_plain_old(expr: Expr) -> bool:
    return any(node.op == "old" and node.name != "lhs" for node in expr.walk())
