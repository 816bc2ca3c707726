"""Writes a term back as ACSL, or as a C expression."""

from __future__ import annotations

from collections.abc import Mapping

from heapwright.forms import logic
from heapwright.forms.logic import NUMBER, TRUTH, Operation, Term
from heapwright.forms.types import POINTER
from heapwright.result import GaveUp

#: The text that stands for each variable.
Names = Mapping[Term, str]

_LEVELS = ("?:", "<==>", "==>", "||", "&&", "== != < <= > >=", "+ -", "* / %", "!")
_POWERS = {symbol: power for power, level in enumerate(_LEVELS, 1) for symbol in level.split()}
ATOM = _POWERS["!"]


def unsupported(what: str) -> GaveUp:
    return GaveUp(f"no test can be derived for {what}")


def bracketed(text: str) -> str:
    """Fit to stand for a variable."""
    return text if text.replace("_", "").isalnum() else f"({text})"


def fresh(name: str, names: Names) -> str:
    taken = {"a", "n", "k", *names.values()}
    name = name if name.isascii() and not name.startswith("holds") else "x"
    return next(text for number in range(len(taken) + 1) if (text := f"{name}{number or ''}") not in taken)


def write(term: Term, names: Names, in_c: bool, above: int = 0) -> str:
    """In C the term must be free of quantifiers. Sums are then as wide as `long long`."""
    if term in names:
        return names[term]
    if isinstance(term, logic.Literal) and term.type.kind != POINTER:
        if term.type is TRUTH and not in_c:
            return "\\true" if term.value else "\\false"
        return bracketed(str(term.value))
    if isinstance(term, logic.At):
        return write(term.term, names, in_c, above)
    if isinstance(term, logic.Read):
        return _cell(term.address, names, in_c)
    if isinstance(term, logic.Let):
        return write(term.body, {**names, term.variable: write(term.value, names, in_c, ATOM)}, in_c, above)
    if isinstance(term, logic.Apply):
        if in_c:
            return write(*unfolded(term, names, True), True, above)
        return f"{term.definition.name}({', '.join(write(part, names, False) for part in term.arguments)})"
    if isinstance(term, logic.Quantifier) and not in_c:
        for variable in term.variables:
            names = {**names, variable: fresh(variable.name, names)}
        binders = ", ".join(f"{variable.type} {names[variable]}" for variable in term.variables)
        text = f"\\{'forall' if term.is_universal else 'exists'} {binders}; {write(term.body, names, False)}"
        return f"({text})" if above else text
    if not isinstance(term, Operation):
        raise unsupported("a term that is about more than the array and its sizes")
    return _operation(term, names, in_c, above)


def unfolded(term: logic.Apply, names: Names, in_c: bool) -> tuple[Term, Names]:
    definition = term.definition
    if definition.body is None or definition in logic.definitions_in([definition.body]):
        raise unsupported(f"`{definition.name.split()[0]}`, which is recursive or has no body")
    texts = [write(argument, names, in_c, ATOM) for argument in term.arguments]
    return definition.body, {**names, **dict(zip(definition.parameters, texts, strict=True))}


def _cell(address: Term, names: Names, in_c: bool) -> str:
    if isinstance(address, Operation) and address.operator == "shift":
        return f"{write(address.operands[0], names, in_c, ATOM)}[{write(address.operands[1], names, in_c)}]"
    return f"{write(address, names, in_c, ATOM)}[0]"


def _operation(term: Operation, names: Names, in_c: bool, above: int) -> str:
    operator, operands = term.operator, term.operands
    if operator == "cast" and term.type is NUMBER:
        return write(operands[0], names, in_c, above)
    if operator in ("min", "max", "abs"):
        left, right = [*operands, Operation("-", [logic.Literal(0, NUMBER), operands[0]], NUMBER)][:2]
        is_chosen = Operation("<" if operator == "min" else ">", [left, right], TRUTH)
        return write(Operation("?:", [is_chosen, left, right], NUMBER), names, in_c, above)
    if in_c and operator in ("==>", "<==>"):
        negated: list[Term] = [Operation("!", [operand], TRUTH) for operand in operands]
        parts = [negated[0], operands[1]] if operator == "==>" else negated
        return write(Operation("||" if operator == "==>" else "==", parts, TRUTH), names, True, above)
    if operator not in _POWERS:
        raise unsupported(f"the operator `{operator}`")
    power = _POWERS[operator]
    is_left_grouping = operator in ("&&", "||", "+", "-", "*")
    texts = [
        write(part, names, in_c, power - (is_left_grouping and not n)) for n, part in enumerate(operands)
    ]
    if in_c and operator in ("+", "-", "*", "/", "%") and "(long long)" not in texts[0]:
        texts[0] = f"(long long){texts[0]}"
    if operator == "!":
        return f"!{texts[0]}"
    text = "{} ? {} : {}".format(*texts) if operator == "?:" else f" {operator} ".join(texts)
    return f"({text})" if power <= above else text
