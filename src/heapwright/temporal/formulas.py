"""Temporal formulas. An atom is any hashable value; the state space says where it holds.

The operators are `true false atom ! & | -> <->`, the path operators `X F G U W R M` (`W` is the weak
`U`, and `M` the strong `R`), and CTL's path quantifiers `A` and `E`, each over one path operator.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Final, NamedTuple

PATH_OPERATORS: Final = ("X", "F", "G", "U", "W", "R", "M")
_DUALS: Final = {"true": "false", "&": "|", "U": "R", "A": "E", "X": "X"}
_DUAL: Final = _DUALS | {dual: operator for operator, dual in _DUALS.items()}


class Formula(NamedTuple):
    operator: str
    operands: tuple[Formula, ...] = ()
    atom: Hashable = None

    def __str__(self) -> str:
        if len(self.operands) == 2:
            return f"({self.operands[0]} {self.operator} {self.operands[1]})"
        if self.operands:
            return f"{self.operator}{'' if self.operator in '!AE' else ' '}{self.operands[0]}"
        return str(self.atom) if self.operator == "atom" else self.operator


TRUE: Final = Formula("true")
FALSE: Final = Formula("false")


def atom(value: Hashable) -> Formula:
    return Formula("atom", (), value)


def apply(operator: str, *operands: Formula) -> Formula:
    return Formula(operator, operands)


def atoms(formula: Formula) -> list[Hashable]:
    if formula.operator == "atom":
        return [formula.atom]
    return list(dict.fromkeys(found for operand in formula.operands for found in atoms(operand)))


def is_ltl(formula: Formula) -> bool:
    return formula.operator not in ("A", "E") and all(map(is_ltl, formula.operands))


def is_ctl(formula: Formula) -> bool:
    if formula.operator in ("A", "E"):
        path = formula.operands[0]
        return path.operator in PATH_OPERATORS and all(map(is_ctl, path.operands))
    return formula.operator not in PATH_OPERATORS and all(map(is_ctl, formula.operands))


def normal_form(formula: Formula, negated: bool = False) -> Formula:
    """An equivalent of the formula, or of its negation, in `& | X U R A E` with `!` only on atoms."""
    operator, operands, _ = formula
    if operator == "atom":
        return apply("!", formula) if negated else formula
    if operator == "!":
        return normal_form(operands[0], not negated)
    if operator not in _DUAL:
        return normal_form(_definition(operator, operands[0], operands[-1]), negated)
    return Formula(_DUAL[operator] if negated else operator, tuple(normal_form(f, negated) for f in operands))


def _definition(operator: str, first: Formula, last: Formula) -> Formula:
    return {
        "->": apply("|", apply("!", first), last),
        "<->": apply("&", apply("->", first, last), apply("->", last, first)),
        "F": apply("U", TRUE, last),
        "G": apply("R", FALSE, last),
        "W": apply("R", last, apply("|", first, last)),
        "M": apply("U", last, apply("&", first, last)),
    }[operator]
