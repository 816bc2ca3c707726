"""Prints terms, and gives each quantifier triggers that are free of arithmetic.

Z3 cannot match `a[i + 1]` against `a[n]`. So a quantifier is restated over the arguments themselves:
`forall j. P(j - 1)` with the trigger `a[j]`, once for each way of doing so. Every restatement is
equivalent to the original, and together they instantiate it at every index that is read, as the
decision procedure for array properties does (Bradley, Manna and Sipma, 2006).
"""

from __future__ import annotations

from typing import NamedTuple

from heapwright.engines.vcgen.c.terms import (
    INTERPRETED,
    SORTS,
    Smt,
    add,
    atoms,
    conjoin,
    equal,
    floor_divide,
    head_of,
    implies,
    linear,
    modulo,
    multiply,
    operands,
    quantified,
    substitute,
    subtract,
)

#: Z3 counts how many instantiations lie behind a term, each by its quantifier's weight, up to a limit.
FREE, LIGHT, USUAL, HEAVY = 0, 1, 4, 6

#: Always true. It stands as the trigger of a variable that has no other, on the numbers worth trying.
CANDIDATE = "candidate"
DECLARATIONS = f"""(declare-fun {CANDIDATE} (Int) Bool)
(assert (forall ((n Int)) (! ({CANDIDATE} n) :pattern (({CANDIDATE} n)))))"""

#: The name of each quantifier that binds no heap. Only these suit instantiation from models.
OVER_NUMBERS = "numbers"

_MOST_PATTERNS = 6
_CONNECTIVES = ("and", "or", "not", "=>")

Pattern = tuple[Smt, ...]


def show(term: Smt, is_assumed: bool = True) -> str:
    """`is_assumed` is the polarity: a quantifier that is to be proved needs no trigger."""
    if isinstance(term, str):
        return term
    if isinstance(term, int):
        return str(term) if term >= 0 else f"(- {-term})"
    head = term[0]
    if head == "not":
        return f"(not {show(term[1], not is_assumed)})"
    if head == "=>":
        return f"(=> {show(term[1], not is_assumed)} {show(term[2], is_assumed)})"
    if head == "forall":
        return _show_quantifier(*quantified(term), is_assumed)
    is_assumed = is_assumed or head not in ("and", "or")
    return f"({' '.join([show(part, is_assumed) for part in term])})"


def _binders(variables: tuple[Smt, ...]) -> str:
    return " ".join(f"({variable} {SORTS[str(variable)[1]]})" for variable in variables)


def _name(variables: tuple[Smt, ...]) -> str:
    return "" if any(str(variable)[1] in "HE" for variable in variables) else f" :qid {OVER_NUMBERS}"


def _show_quantifier(variables: tuple[Smt, ...], body: Smt, is_assumed: bool) -> str:
    found = applications(variables, body)
    patterns = covers(variables, [(one,) for one in found], found)
    if not patterns and (merged := _merge_inner(variables, body)):
        return _show_quantifier(*merged, is_assumed)
    if not patterns:
        reached = _restate(variables, tuple(found)).determined
        marks: list[Smt] = [(CANDIDATE, v) for v in variables if v not in reached and str(v)[1] == "i"]
        patterns = covers(variables, [tuple(marks)], found)
        body = body if is_assumed else implies(conjoin(marks + _as_indices(marks, body)), body)
    if not is_assumed and "forall" in atoms(body):
        # What is read only inside an inner quantifier would otherwise trigger nothing.
        body = implies(conjoin((CANDIDATE, use) for use in found if head_of(use).startswith("read.")), body)
    if not is_assumed or not patterns:
        return f"(forall ({_binders(variables)}) (! {show(body, is_assumed)} :weight 1{_name(variables)}))"
    weight = HEAVY if _has_witness(body) else USUAL
    return show_triggered(variables, body, patterns[:_MOST_PATTERNS] + _marks(variables, found), weight)


def mark_of(use: tuple[Smt, ...]) -> Smt:
    """It means nothing. The axioms of a recursive function say it of the last argument of each use."""
    return (f"{use[0]}.last", use[-1])


def _marks(variables: tuple[Smt, ...], found: list[Smt]) -> list[Pattern]:
    """`forall v. count(a, 0, n, v) == ...` is also tried at each v that is counted in any other range."""
    marks: list[Pattern] = [
        (mark_of(use),)
        for use in found
        if isinstance(use, tuple) and head_of(use).startswith("user.") and use[-1:] == variables
        if not head_of(use).endswith(".rank")
    ]
    return marks[:1] if str(variables[0])[1] == "i" else []


def _as_indices(marks: list[Smt], body: Smt) -> list[Smt]:
    """Reads that make the quantifiers inside try each marked variable as their own value."""
    inner, rest = quantified(body)
    if len(inner) == 1:
        reads = [use for use in applications(inner, rest) if head_of(use).startswith("read.")]
        return [
            (CANDIDATE, substitute(read, {inner[0]: operands(mark, CANDIDATE)[0]}))
            for mark in marks
            for read in reads
        ]
    parts = body[1:] if isinstance(body, tuple) and not inner and body[0] in _CONNECTIVES else ()
    return [seed for part in parts for seed in _as_indices(marks, part)]


def _has_witness(body: Smt, is_assumed: bool = True) -> bool:
    """Whether an instance may bring a new constant, whose reads would trigger further instances."""
    if not isinstance(body, tuple):
        return False
    if body[0] == "forall" and not is_assumed:
        return True
    if body[0] not in (*_CONNECTIVES, "forall"):
        return not is_assumed and str(body[0]).startswith("user.")
    flipped = 1 if body[0] in ("not", "=>") else -1
    return any(_has_witness(part, is_assumed != (n == flipped)) for n, part in enumerate(body) if n)


def _merge_inner(variables: tuple[Smt, ...], body: Smt) -> tuple[tuple[Smt, ...], Smt] | None:
    premises = []
    while isinstance(body, tuple) and body[0] == "=>":
        premises.append(body[1])
        body = body[2]
    inner, body = quantified(body)
    return (variables + inner, implies(conjoin(premises), body)) if inner else None


def show_triggered(variables: tuple[Smt, ...], body: Smt, patterns: list[Pattern], weight: int) -> str:
    """Each pattern must determine all the variables."""
    if not variables:
        return show(body)
    versions: dict[tuple[Smt, ...], tuple[_Restatement, list[str]]] = {}
    for pattern in patterns:
        restated = _restate(variables, pattern)
        key = (restated.variables, restated.guard, tuple(restated.values.items()))
        text = f":pattern ({' '.join(map(show, restated.pattern))})"
        versions.setdefault(key, (restated, []))[1].append(text)
    shown = []
    for restated, texts in versions.values():
        instance = implies(restated.guard, substitute(body, restated.values) if restated.values else body)
        attributes = f":weight {weight} {' '.join(texts)}{_name(variables)}"
        shown.append(f"(forall ({_binders(restated.variables)}) (! {show(instance)} {attributes}))")
    return shown[0] if len(shown) == 1 else f"(and {' '.join(shown)})"


def applications(variables: tuple[Smt, ...], body: Smt) -> list[Smt]:
    """The uses of uninterpreted functions that mention these variables, and none bound further in."""
    found: dict[Smt, None] = {}

    def visit(term: Smt, inner: tuple[Smt, ...]) -> int:
        """Bit 0 is set if the term has one of the variables, and bit 1 if it has an inner one."""
        if not isinstance(term, tuple):
            return (term in variables) | (term in inner) << 1
        bound, rest = quantified(term)
        if bound:
            return visit(rest, inner + bound) | 2
        mask = 0
        for part in term[1:]:
            mask |= visit(part, inner)
        if mask == 1 and term[0] not in INTERPRETED:
            found[term] = None
        return mask

    visit(body, ())
    return list(found)


def covers(variables: tuple[Smt, ...], seeds: list[Pattern], spare: list[Smt]) -> list[Pattern]:
    """Extends each seed by spare terms until it determines every variable. Only the shortest are kept."""
    found: dict[frozenset[Smt], Pattern] = {}
    for pattern in seeds:
        reached = len(_restate(variables, pattern).determined)
        while reached < len(variables):
            gains = [len(_restate(variables, (*pattern, term)).determined) for term in spare]
            if max(gains, default=0) <= reached:
                break
            reached = max(gains)
            pattern = (*pattern, spare[gains.index(reached)])
        if reached == len(variables):
            found.setdefault(frozenset(pattern), pattern)
    return [pattern for key, pattern in found.items() if not any(other < key for other in found)]


class _Restatement(NamedTuple):
    """A quantifier over `variables`, whose `guard` and `values` tie them to the original ones."""

    variables: tuple[Smt, ...]
    pattern: Pattern
    values: dict[Smt, Smt]
    guard: Smt
    determined: set[Smt]


def _restate(variables: tuple[Smt, ...], pattern: Pattern) -> _Restatement:
    matched: dict[Smt, None] = {}
    arguments: dict[Smt, Smt] = {}

    def purify(term: Smt) -> Smt:
        if not isinstance(term, tuple):
            if term in variables:
                matched[term] = None
            return term
        if term[0] not in INTERPRETED:
            return tuple([purify(part) for part in term])
        return arguments.setdefault(term, f"?i{len(arguments)}of{str(variables[0])[1:]}")

    pure = tuple([purify(term) for term in pattern])
    values: dict[Smt, Smt] = {}
    guards: list[Smt] = []
    open_arguments = dict(arguments)
    unknown = {variable for variable in variables if variable not in matched}
    while unknown and (solved := _solve_one(open_arguments, unknown)):
        variable, multiple, factor = solved
        values[variable] = substitute(floor_divide(multiple, factor), values)
        guards.append(equal(modulo(multiple, factor), 0))
        unknown.remove(variable)
    guards += [equal(name, term) for term, name in open_arguments.items()]
    guard = substitute(conjoin(guards), values)
    return _Restatement((*matched, *arguments.values()), pure, values, guard, {*matched, *values})


def _solve_one(arguments: dict[Smt, Smt], unknown: set[Smt]) -> tuple[Smt, Smt, int] | None:
    """Takes out an argument that is linear in its one unknown; gives it, a multiple of it, the factor."""
    for term, name in arguments.items():
        inside = [atom for atom in atoms(term) if atom in unknown]
        factor = linear(term).get(inside[0]) if len(inside) == 1 else None
        if factor:
            del arguments[term]
            multiple = subtract(name, add(term, inside[0], -factor))
            return inside[0], multiply(multiple, 1 if factor > 0 else -1), abs(factor)
    return None
