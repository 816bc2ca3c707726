"""Type-checks members and statements. Each clause and statement gets its own error."""

from __future__ import annotations

from heapwright.forms.viper import (
    BOOL,
    REF,
    Domain,
    Expr,
    Function,
    Method,
    Predicate,
    Program,
    Stmt,
    Type,
    Variable,
    use,
)
from heapwright.forms.viper_text import plain, quote
from heapwright.frontends.viper.inference import Inference, type_error
from heapwright.result import Finding, Rejected


def type_check(program: Program) -> list[Finding]:
    """Types the program in place."""
    checker = _Checker(program)
    checker.signatures()
    if not checker.errors:
        checker.bodies()
    return checker.errors


class _Checker(Inference):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self.errors: list[Finding] = []
        self._read_only: set[str] = set()
        self._locals: dict[str, int] = {}
        self._temporaries = 0

    def _signature(self, variables: tuple[Variable, ...]) -> tuple[Variable, ...]:
        names = [variable.name for variable in variables]
        try:
            for index, variable in enumerate(variables):
                if variable.name and names.index(variable.name) < index:
                    raise type_error(variable.span, f"`{variable.name}` is already declared")
            return self.typed(variables)
        except Rejected as error:
            self.errors += error.findings
            return variables

    def signatures(self) -> None:
        program = self.program
        for name, field in program.fields.items():
            program.fields[name] = self._signature((field,))[0]
        for name, domain in program.domains.items():
            self.type_variables = domain.parameters
            for declared in domain.functions:
                *parameters, result = self._signature(
                    (*declared.parameters, Variable("", declared.type, declared.span))
                )
                program.domain_functions[declared.name] = declared._replace(
                    parameters=tuple(parameters), type=result.type
                )
            functions = tuple(program.domain_functions[declared.name] for declared in domain.functions)
            program.domains[name] = domain._replace(functions=functions)
        self.type_variables = ()
        for function in program.functions.values():
            self._signature((*function.parameters, Variable("", function.type, function.span)))
        for predicate in program.predicates.values():
            self._signature(predicate.parameters)
        for method in program.methods.values():
            self._signature(method.parameters + method.results)

    def bodies(self) -> None:
        members: list[Domain | Function | Predicate | Method] = [*self.program.domains.values()]
        for member in [*members, *self.program.members()]:
            self.scope, self._locals = {}, {}
            self.type_variables = member.parameters if isinstance(member, Domain) else ()
            try:
                self._member(member)
            except Rejected as error:
                self.errors += error.findings

    def _member(self, member: Domain | Function | Predicate | Method) -> None:
        if isinstance(member, Domain):
            self._clauses(member.axioms)
            return
        self.declare(member.parameters)
        if isinstance(member, Predicate):
            self._clauses(member.expressions())
        elif isinstance(member, Function):
            self._clauses(member.requires + member.decreases)
            self._clauses((member.body,) if member.body else (), member.type)
            self.scope["result"] = member.type
            self._clauses(member.ensures)
        else:
            self._clauses(member.requires + member.decreases)
            self.declare(member.results)
            self._clauses(member.ensures)
            self._read_only = {parameter.name for parameter in member.parameters}
            if member.body:
                self._block(member.body)
                self._labels(member.body)

    def _labels(self, body: Stmt) -> None:
        for label in [statement for statement in body.walk() if statement.op == "label"]:
            if (
                label.name in self.scope
                or label.name in self._locals
                or self.program.hides_member(label.name, label.span)
            ):
                raise type_error(label.span, f"`{plain(label.name)}` is already declared")

    def _clauses(self, clauses: tuple[Expr, ...], type: Type = BOOL) -> None:
        for clause in clauses:
            try:
                if clause.op != "decreases":
                    self.check(clause, type)
                    continue
                self.check(clause.args[0], BOOL)
                for measure in clause.args[1:]:
                    self.check(measure, None, "measure")
            except Rejected as error:
                self.errors += error.findings

    def _block(self, block: Stmt) -> set[str]:
        """Returns the names declared inside, which the enclosing blocks must not declare later."""
        inner: set[str] = set()
        own: list[Variable] = []
        checked = []
        for statement in block.body:
            try:
                if statement.op == "var":
                    declared = self.typed(statement.bound)
                    self.declare(declared)
                    own += declared
                    statement.bound = tuple(map(self._local, declared))
                    for variable in declared:
                        if variable.name in inner:
                            raise type_error(variable.span, f"`{plain(variable.name)}` is already declared")
                checked.append(self._statement(statement))
            except Rejected as error:
                self.errors += error.findings
            inner.update(v.name for expr in statement.expressions() for n in expr.walk() for v in n.bound)
            for part in (statement,) if statement.op == "block" else statement.body:
                inner |= self._block(part)
        block.body = tuple(checked)
        self.forget(tuple(own))
        return inner | {variable.name for variable in own}

    def _local(self, variable: Variable) -> Variable:
        """Renames a variable whose name an earlier block has used, so that a method's locals all differ."""
        self._locals[variable.name] = count = self._locals.get(variable.name, 0) + 1
        if count > 1:
            self.renamed[variable.name] = f"{variable.name}@v{count}"
        return variable._replace(name=self.renamed.get(variable.name, variable.name))

    def _statement(self, statement: Stmt) -> Stmt:
        op, args = statement.op, statement.args
        if op == "assign" or op == "new":
            return self._assignment(statement)
        if op == "fold" or op == "unfold":
            self.check(args[0], BOOL, "instance")
        elif op == "quasihavoc":
            statement.bound = self.typed(statement.bound)
            self.declare(statement.bound)
            try:
                self.check(args[0], BOOL)
                self.check(args[1], None, "resource")
            finally:
                self.forget(statement.bound)
        elif op in ("apply", "package") and args[0].op != "wand":
            raise type_error(args[0].span, f"expected a wand, found {quote(args[0])}")
        else:
            self._clauses(args + statement.decreases)
        return statement

    def _assignment(self, statement: Stmt) -> Stmt:
        targets = statement.targets
        for target in targets:
            self.check(target, None)
            if target.op not in ("var", "field"):
                raise type_error(target.span, f"{quote(target)} is not a variable or a field")
            if target.op == "var" and target.name in self._read_only:
                raise type_error(target.span, f"the parameter `{target.name}` cannot be assigned")
        if statement.op == "new":
            self._allocation(statement)
            return self._through_variables(statement, [REF])
        value = statement.args[0]
        method = self.program.methods.get(value.name) if value.op == "call" else None
        if method is None:
            if len(targets) != 1:
                raise type_error(statement.span, f"expected a call of a method, found {quote(value)}")
            self.check(value, targets[0].type)
            return statement
        if len(value.args) != len(method.parameters):
            raise type_error(value.span, f"`{method.name}` takes {len(method.parameters)} arguments")
        for argument, parameter in zip(value.args, method.parameters, strict=True):
            self.check(argument, parameter.type)
        statement.op, statement.name, statement.args = "call", method.name, value.args
        return self._through_variables(statement, [result.type for result in method.results])

    def _allocation(self, statement: Stmt) -> None:
        fields = self.program.fields
        names = list(fields) if statement.name else [field.name for field in statement.bound]
        for name in names:
            if name not in fields:
                raise type_error(statement.span, f"no field `{name}` is declared")
        statement.bound = tuple(fields[name] for name in dict.fromkeys(names))

    def _through_variables(self, statement: Stmt, types: list[Type]) -> Stmt:
        """Checks the targets of a call or `new`. A field among them is assigned from a temporary."""
        span, targets = statement.span, statement.targets
        if [target.type for target in targets] != types:
            raise type_error(span, f"the targets must have the types ({', '.join(map(str, types))})")
        texts = [quote(target) for target in targets]
        if len(set(texts)) < len(texts):
            raise Rejected(span.position, "a target is assigned twice", "consistency.error")
        if all(target.op == "var" for target in targets):
            return statement
        before, after, variables = [Stmt("var", (), span)], [], []
        for target in targets:
            if target.op == "var":
                variables.append(target)
                continue
            self._temporaries += 1
            receiver = Variable(f"receiver@t{self._temporaries}", REF, span)
            value = Variable(f"value@t{self._temporaries}", target.type, span)
            before[0].bound += (receiver, value)
            before.append(_assign(use(receiver), target.args[0], statement))
            after.append(_assign(target.with_args((use(receiver),)), use(value), statement))
            variables.append(use(value))
        statement.targets = tuple(variables)
        return Stmt("block", (), span, "", (*before, statement, *after))


def _assign(target: Expr, value: Expr, origin: Stmt) -> Stmt:
    statement = Stmt("assign", (value,), origin.span)
    statement.targets = (target,)
    return statement
