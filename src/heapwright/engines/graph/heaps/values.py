"""Registers, numbers and comparisons as rules. Control variables carry values from one rule to the next.

Two holders of one node hold equal values, so a test that narrows a number narrows it for all. Every
term here has a run in every state, except that a comparison has none for an outcome that is impossible.
"""

from __future__ import annotations

import re

from heapwright.analysis.scalars import NEGATED
from heapwright.engines.graph.heaps.library import Library, but
from heapwright.forms.expressions import (
    Binary,
    Cast,
    Constant,
    Expression,
    FunctionAddress,
    Global,
    Overflows,
    Register,
)
from heapwright.forms.grammars import SKIP, Term, attempt, choice, sequence, when
from heapwright.forms.types import Type

_FIRST_ADDRESS = 4096
_A = "a parin:0; a -low-> al; a -high-> ah"
_A_AND_B = f"{_A}; b parin:1; b -low-> bl; b -high-> bh"
_EXACT = "a parin:0; a -low-> x; a -high-> x; b parin:1; b -low-> y; b -high-> y"
_BITS = f"{_A_AND_B}; ? al >= 0 & bl >= 0 & ah <= 1 & bh <= 1"
_OPERATIONS = {
    "+": ("add", f"{_A_AND_B}; l := al + bl; h := ah + bh"),
    "-": ("subtract", f"{_A_AND_B}; l := al - bh; h := ah - bl"),
    "*": ("multiply", f"{_EXACT}; l := x * y; h := x * y"),
    "/": ("divide", f"{_EXACT}; l := x / y; h := x / y"),
    "%": ("remainder", f"{_EXACT}; l := x % y; h := x % y"),
    "&": ("both", f"{_BITS}; l := min(al, bl); h := min(ah, bh)"),
    "|": ("either", f"{_BITS}; l := max(al, bl); h := max(ah, bh)"),
}


def new_number(node: str, low: int | str, high: int | str) -> str:
    return f"{node} Number; {node} -low-> {low}; {node} -high-> {high}"


def register_label(register: Register) -> str:
    return f"{re.sub(r'[^A-Za-z0-9]', '', register.name) or 't'}_r{register.index}"


class Values:
    def __init__(self, library: Library, pointer_size: int) -> None:
        self.library = library
        self.rule = library.rule
        self.pointer_size = pointer_size
        self.statics: dict[str, Global | FunctionAddress] = {}  #: those that some rule reads
        self._function_numbers: dict[str, int] = {}

    def read(self, label: str, into: str) -> Term:
        return self.rule(f"read_{label}", f"g -top-> f; f -{label}-> v; v parout:0", f"out {into}")

    def write(self, label: str, value: str) -> Term:
        text = f"g -top-> f; v parin:0; f -del:{label}-> old@1; f -new:{label}-> v"
        return self.rule(f"write_{label}", text, value)

    def keep(self, labels: list[str]) -> Term:
        """Forgets the other registers of the top frame."""
        return self.rule("keep", f"g -top-> f; f -del:{but('root', 'caller', *labels)}-> old@1")

    def between(self, low: int, high: int, into: str) -> Term:
        name = f"number_{low}" if low == high else f"any_{low}_to_{high}"
        text = f"{new_number('+v', low, high)}; +v parout:0"
        return self.rule(name.replace("-", "minus"), text, f"out {into}")

    def unknown(self, type: Type, into: str) -> Term:
        return self.between(type.lowest, type.highest, into)

    def evaluate(self, expression: Expression, depth: int) -> Term:
        """Leaves the value in the variable `v{depth}`, and changes none before it."""
        into = f"v{depth}"
        if isinstance(expression, Register):
            return attempt(self.read(register_label(expression), into), self.unknown(expression.type, into))
        if isinstance(expression, Constant):
            return self.between(expression.value, expression.value, into)
        if isinstance(expression, Global | FunctionAddress):
            label = self._static_label(expression)
            self.statics[label] = expression
            return self.rule(f"read_{label}", f"g -{label}-> v; v parout:0", f"out {into}")
        if isinstance(expression, Cast):
            return sequence(self.evaluate(expression.operand, depth), self.fit(expression.type, into))
        if isinstance(expression, Binary) and not expression.compares:
            return sequence(self._operands(expression, depth), self._arithmetic(expression, depth))
        outcomes = [(self.test(expression, bool(truth), depth), truth) for truth in (0, 1)]
        return choice(*(sequence(test, self.between(truth, truth, into)) for test, truth in outcomes))

    def _static_label(self, address: Global | FunctionAddress) -> str:
        if isinstance(address, Global):
            return f"global{address.index}"
        number = self._function_numbers.setdefault(address.name, len(self._function_numbers))
        return f"code_{number}_{re.sub(r'[^A-Za-z0-9_]', '', address.name[:60])}"

    def _operands(self, operation: Binary, depth: int) -> Term:
        return sequence(self.evaluate(operation.left, depth), self.evaluate(operation.right, depth + 1))

    def test(self, condition: Expression, outcome: bool, depth: int) -> Term:
        """Has a run if the condition may have this outcome."""
        a, b = f"v{depth}", f"v{depth + 1}"
        if isinstance(condition, Binary):
            operator = condition.operator if outcome else NEGATED[condition.operator]
            return sequence(self._operands(condition, depth), self.compare(operator, a, b))
        if isinstance(condition, Overflows) and outcome and condition.operation.operator in _OPERATIONS:
            operation = condition.operation
            is_safe = when(self._fits(operation.type, a), self.library.never())
            return sequence(self._operands(operation, depth), when(self._exactly(operation, a, b), is_safe))
        return SKIP

    def _exactly(self, operation: Binary, a: str, b: str) -> Term:
        name, text = _OPERATIONS[operation.operator]
        return self.rule(name, f"{text}; {new_number('+r', 'l', 'h')}; +r parout:2", a, b, f"out {a}")

    def _arithmetic(self, operation: Binary, depth: int) -> Term:
        a, b, operator = f"v{depth}", f"v{depth + 1}", operation.operator
        result = self.unknown(operation.type, a)
        if operator in ("+", "-") and operation.type.size >= self.pointer_size:
            result = when(self._shift(operator, a, b), self._address(a), result)
        if operator == "-":
            result = when(self._distance(a, b), self.fit(operation.type, a), result)
        if operator in _OPERATIONS:
            result = when(self._exactly(operation, a, b), self.fit(operation.type, a), result)
        return result

    def _distance(self, a: str, b: str) -> Term:
        """Subtracts two pointers into one block."""
        same = "a parin:0; b parin:1; a -{=|base}-> c; b -{=|base}-> c; c -size-> s; +r parout:2"
        lefts = {"x": "a -offset-> x", "0": "a -=-> c"}
        rights = {"y": "b -offset-> y", "0": "b -=-> c"}
        cases = [f"{same}; {lefts[x]}; {rights[y]}; d := {x} - {y}" for x in lefts for y in rights]
        result = new_number("+r", "d", "d")
        return choice(*(self.rule("distance", f"{case}; {result}", a, b, f"out {a}") for case in cases))

    def _shift(self, operator: str, a: str, b: str) -> Term:
        """From a pointer and an exact distance, finds the block in `a` and the new offset in `k`."""
        half = 1 << 8 * self.pointer_size - 1
        both = "a parin:0; b parin:1; b -low-> y; b -high-> y; k parout:3"
        wrapped = f"% {2 * half} + {3 * half}) % {2 * half} - {half}"
        cases = [
            f"{both}; a -size-> s; a -=-> c; c parout:2; k := ((0 {operator} y) {wrapped}",
            f"{both}; a -base-> c; c parout:2; a -offset-> x; k := ((x {operator} y) {wrapped}",
        ]
        return choice(*(self.rule("shift", text, a, b, f"out {a}", "out k") for text in cases))

    def _address(self, block: str) -> Term:
        """A block has at most one node for each offset, and is its own for 0."""
        given, arguments = "c parin:0; k int: parin:1", (block, "k", f"out {block}")
        start = self.rule("at_start", "k int: parin:0; ? k == 0", "k")
        old = self.rule("address", f"{given}; a -base-> c; a -offset-> k; a parout:2", *arguments)
        new = self.rule("new_address", f"{given}; +a -base-> c; +a -offset-> k; +a parout:2", *arguments)
        return attempt(start, attempt(old, new))

    def _fits(self, type: Type, value: str) -> Term:
        return self.rule(f"fits_{type.name}", f"{_A}; ? al >= {type.lowest} & ah <= {type.highest}", value)

    def fit(self, type: Type, value: str) -> Term:
        """Converts to a type."""
        low, span = type.lowest, type.highest - type.lowest + 1
        exact = f"a parin:0; a -low-> x; a -high-> x; w := ((x - {low}) % {span} + {span}) % {span} + {low}"
        text = f"{exact}; {new_number('+r', 'w', 'w')}; +r parout:1"
        fits = self._fits(type, value)
        if type.size >= self.pointer_size:
            fits = choice(fits, self.is_pointer(value))
        return attempt(
            fits,
            attempt(self.rule(f"wrap_{type.name}", text, value, f"out {value}"), self.unknown(type, value)),
        )

    def is_pointer(self, value: str) -> Term:
        return self.rule("is_pointer", "a parin:0 not:Number", value)

    def is_null(self, value: str) -> Term:
        return self.rule("is_null", "a parin:0; a -low-> 0; a -high-> 0", value)

    def widened(self, type: Type, value: str) -> Term:
        """Leaves finitely many numbers that arithmetic can give."""
        most = self.library.precision.largest_count
        text = (
            f"{_A}; ? ah > {most} | al < -{most}; {new_number('+r', 'l', 'h')}; +r parout:1;"
            f"l := ite(al < -{most}, {type.lowest}, min(al, {most + 1}));"
            f"h := ite(ah > {most}, {type.highest}, max(ah, -{most + 1}))"
        )
        return attempt(self.rule(f"widen_{type.name}", text, value, f"out {value}"))

    def compare(self, operator: str, a: str, b: str) -> Term:
        if operator in (">", ">="):
            return self.compare(operator.replace(">", "<"), b, a)
        same = self.same(a, b)
        apart = [
            self.rule("apart", f"a parin:0 {kinds}; b parin:1 {others}; a -!=-> b", a, b)
            for kinds, others in (("not:Number", ""), ("Number", "not:Number"))
        ]
        if operator == "==":
            return choice(same, self._meet(a, b), *self._may_alias(a, b), *self._may_alias(b, a))
        if operator == "!=":
            return choice(*apart, self._below(a, b, 1), self._below(b, a, 1))
        if operator == "<":
            return choice(*apart, self._below(a, b, 1))
        return choice(self._noting_order(same, a, b), *apart, self._below(a, b, 0))

    def same(self, a: str, b: str) -> Term:
        return self.rule("same", "a parin:0; b parin:1; a -=-> b", a, b)

    def _meet(self, a: str, b: str) -> Term:
        text = "a parin:0; b parin:1; a -!=-> b; l := max(al, bl); h := min(ah, bh); ? l <= h"
        for n in "ab":
            text += f"; {n} -del:low-> {n}l; {n} -del:high-> {n}h; {n} -new:low-> l; {n} -new:high-> h"
        return self._noting_order(self._noting_order(self.rule("meet", text, a, b), a, b), b, a)

    def _may_alias(self, a: str, b: str) -> list[Term]:
        """A pointer may equal a large number, such as a freed address, or a pointer beyond another block.

        An empty block is beyond itself, and one literal may be the end of another.
        """
        empty = "a parin:0 not:literal; b parin:1 not:Number; a -size-> 0; b -!{=|base}-> a"
        inside = "{0} parin:{1}; {0} -{{=|base}}-> c{0}; c{0} literal; c{0} -size-> s{0}; ? s{0} > 0"
        literals = f"{inside.format('a', 0)}; {inside.format('b', 1)}"
        outside = "a -base-> c; a -offset-> k; c -size-> s; ? k < 0 | k >= s; b -!{=|base}-> c"
        return [
            self.rule(
                "may_be_address", f"{_A}; b parin:1 not:Number; ? ah >= {_FIRST_ADDRESS} | al < 0", a, b
            ),
            self.rule("may_overlap", f"a parin:0; b parin:1 not:Number; {outside}", a, b),
            self.rule("may_adjoin", empty, a, b),
            self.rule("may_be_suffix", f"{literals}; ca -!=-> cb", a, b),
        ]

    def _below(self, a: str, b: str, gap: int) -> Term:
        """`a + gap <= b`. Only an exact number narrows the other, so that bounds do not creep."""
        text = (
            f"a parin:0; b parin:1; a -!=-> b; a -low-> al; b -high-> bh; a -del:high-> ah; b -del:low-> bl;"
            f"? al + {gap} <= bh; h := ite(bl == bh, min(ah, bh - {gap}), ah); a -new:high-> h;"
            f"l := ite(al == ah, max(bl, al + {gap}), bl); b -new:low-> l"
        )
        if (key := self.library.key) and gap:
            text += f"; !c -{key}-> a; !d -{key}-> b; !c -{{ge|-le}}-> !d"
        return self._noting_order(self.rule("below" if gap else "at_most", text, a, b), a, b)

    def _noting_order(self, test: Term, a: str, b: str) -> Term:
        if not (key := self.library.key):
            return test
        holders = f"a parin:0; b parin:1; c@1 -{key}-> a; d@1 -{key}-> b; c@1 -!=-> d@1"
        return sequence(
            test, self.rule("note_order", f"{holders}; c@1 -new:le-> d@1; d@1 -new:ge-> c@1", a, b)
        )
