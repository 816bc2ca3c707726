"""An SL-COMP script as an entailment: it is `unsat` when what it asserts entails what it denies.

The question is that of the last `check-sat`. `set-info`, and with it `:status`, is never looked at.
"""

from __future__ import annotations

from heapwright.forms.separation import Definition, Problem, SymbolicHeap
from heapwright.frontends.slcomp.expressions import Expression, parse
from heapwright.frontends.slcomp.formulas import TRUE, Signature, conjoin, heaps, negate, outside
from heapwright.result import Position, Rejected
from heapwright.syntax.source import load

_IGNORED = ("set-logic", "set-info", "set-option", "check-sat", "get-model", "get-info", "echo")
_UNSUPPORTED = (
    "push",
    "pop",
    "reset",
    "reset-assertions",
    "check-sat-assuming",
    "define-sort",
    "define-const",
)


def read_problem(path: str) -> tuple[Problem, Position]:
    """The problem, and where it is asked."""
    commands = parse(load(path))
    names = [command.application()[0] for command in commands]
    if "exit" in names:
        del names[names.index("exit") :]
    if "check-sat" not in names:
        raise Rejected(Position(path, 1, 1), "there is no `(check-sat)`, so the file asks nothing")
    last = max(number for number, name in enumerate(names) if name == "check-sat")
    script = _Script()
    for command in commands[:last]:
        script.run(command)
    return script.problem(commands[last]), commands[last].token.position


class _Script:
    def __init__(self) -> None:
        self.signature = Signature()
        self.definitions: list[Definition] = []
        self.asserted = [TRUE]
        self.denied: tuple[SymbolicHeap, ...] = ()

    def problem(self, question: Expression) -> Problem:
        # With nothing denied, the empty heap serves a pure formula as well as any other.
        left = heaps(self.asserted, question) if self.denied else tuple(heap for heap, _ in self.asserted)
        return Problem(tuple(self.definitions), left, self.denied)

    def run(self, command: Expression) -> None:
        command.parts()
        name, operands = command.application()
        if name == "assert":
            self.state(command.parts(2)[1])
        elif name == "declare-const":
            self.declare(*command.parts(3)[1:])
        elif name == "declare-fun":
            if command.parts(4)[2].parts():
                raise outside("an uninterpreted function", command)
            self.declare(operands[0], operands[2])
        elif name in ("define-fun", "define-fun-rec"):
            self.define([command.parts(5)[1:4]], [operands[3]])
        elif name == "define-funs-rec":
            headers = [header.parts(3) for header in command.parts(3)[1].parts()]
            self.define(headers, operands[1].parts(len(headers)))
        elif name in _UNSUPPORTED:
            raise outside(f"the command `{name}`", command)
        elif name not in _IGNORED:
            self.declare_sorts(command, name, operands)

    def declare_sorts(self, command: Expression, name: str, operands: list[Expression]) -> None:
        if name == "declare-sort":
            if command.parts(3)[2].word() != "0":
                raise outside("a sort with parameters", command)
            self.signature.sorts.add(operands[0].word())
        elif name == "declare-datatype":
            self.declare_record(*command.parts(3)[1:])
        elif name == "declare-datatypes":
            sorts = command.parts(3)[1].parts()
            for sort, constructors in zip(sorts, operands[1].parts(len(sorts)), strict=True):
                self.declare_record(sort.parts(2)[0], constructors)
        elif name == "declare-heap":
            for location, record in (operand.parts(2) for operand in operands):
                self.signature.heap[self.signature.sort(location)] = record.word()
        else:
            raise command.error(f"`{name}` is not a command")

    def declare_record(self, sort: Expression, constructors: Expression) -> None:
        for constructor in constructors.parts():
            name, selectors = constructor.application()
            pairs = (selector.parts(2) for selector in selectors)
            fields = {field.word(): self.signature.sort(held) for field, held in pairs}
            if name in self.signature.constructors or len(fields) < len(selectors):
                raise constructor.error(f"`{name}`, or one of its fields, is declared twice")
            self.signature.constructors[name] = sort.word(), list(fields.items())

    def declare(self, name: Expression, sort: Expression) -> None:
        signature = self.signature
        if name.word() in signature.constants:
            raise name.error(f"`{name.word()}` is declared twice")
        signature.constants[name.word()] = signature.variable(name.word()), signature.sort(sort)

    def define(self, headers: list[list[Expression]], bodies: list[Expression]) -> None:
        signature = self.signature
        scopes = []
        taken = set(signature.taken)
        for name, parameters, result in headers:
            if result.token.text != "Bool":
                raise outside("a function that is not a predicate", result)
            if name.word() in signature.predicates:
                raise name.error(f"`{name.word()}` is defined twice")
            scopes.append(signature.bind(parameters))
            signature.predicates[name.word()] = [sort for _, sort in scopes[-1].values()]
        for header, scope, body in zip(headers, scopes, bodies, strict=True):
            terms = tuple(term for term, _ in scope.values())
            cases = heaps(signature.formula(body, signature.constants | scope), body)
            if any(variable not in terms for case in cases for variable in case.free_variables()):
                raise outside("a definition that mentions a constant", body)
            self.definitions.append(Definition(header[0].word(), terms, cases))
        # A definition's variables are its own, so the constants that follow can keep their names.
        signature.taken = taken

    def state(self, formula: Expression) -> None:
        operator, operands = formula.application()
        if operator == "and":
            for operand in operands:
                self.state(operand)
            return
        denial = operator == "not"
        disjuncts = self.signature.formula(
            formula.parts(2)[1] if denial else formula, self.signature.constants
        )
        if denial:
            self.denied += tuple(heap for heap, spatial in disjuncts if spatial)
            disjuncts = negate([disjunct for disjunct in disjuncts if not disjunct.spatial], formula)
        self.asserted = conjoin(self.asserted, disjuncts, formula, False)
