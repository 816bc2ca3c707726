# compiled: monadic
"""From MONA's syntax to formulas: resolves names, checks sorts, expands predicates, applies restrictions."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Final

from heapwright.automata import formula as logic
from heapwright.automata.formula import ORIGIN, Formula, conjunction, negation
from heapwright.budget import Budget
from heapwright.frontends.mona.parser import Binder, Node
from heapwright.frontends.mona.terms import Place, Terms, equal, is_empty, less, member, related
from heapwright.result import Rejected
from heapwright.syntax.lexer import Token

LARGEST_CONSTANT: Final = 10_000
_DEEPEST: Final = 2000
_ON_WORDS: Final = ("min", "max", "pconst")
_ON_TREES: Final = (".", "^", "root")
_COMPARISONS: Final = ("=", "~=", "<", ">", "<=", ">=", "in", "notin", "sub")


class Members:
    """The value of a second-order term."""

    def __init__(self, variable: int) -> None:
        self.variable = variable


class Universes:
    def __init__(self, roots: list[str]) -> None:
        self.roots = roots


class Scope:
    """Local names, and how many of the global ones have been declared. Values are formulas, places, sets,
    integers, universes and predicates.
    """

    def __init__(self, horizon: int, names: dict[str, object], defaults: bool = True) -> None:
        self.horizon = horizon
        self.names = names
        self.defaults = defaults  #: whether `defaultwhere` applies, as it does everywhere but in itself

    def child(self) -> Scope:
        return Scope(self.horizon, dict(self.names), self.defaults)


class Definition:
    """A predicate, a macro or a default restriction."""

    def __init__(self, node: Node, horizon: int) -> None:
        self.node = node
        self.horizon = horizon
        self.expansions: dict[Hashable, Formula] = {}


class Translator:
    """If `classical`, a quantifier over no values is true or false as usual, instead of undefined."""

    def __init__(self, terms: Terms, classical: bool, budget: Budget) -> None:
        self.terms = terms
        self.defaults: dict[str, Definition] = {}
        self.exports = False
        self._classical = classical
        self._budget = budget
        self._globals: dict[str, tuple[int, object]] = {}
        self._roots: dict[int, list[str]] = {}
        self._depth = 0

    # Names

    def scope(self) -> Scope:
        return Scope(len(self._globals), {})

    def declare(self, name: Token, value: object) -> None:
        if name.text in self._globals:
            raise Rejected(name.position, f"`{name.text}` is already declared")
        self._globals[name.text] = (len(self._globals), value)

    def lookup(self, name: Token, scope: Scope) -> object:
        local = scope.names.get(name.text)
        if local is not None:
            return local
        entry = self._globals.get(name.text)
        if entry is None or entry[0] >= scope.horizon:
            raise Rejected(name.position, f"`{name.text}` is not declared")
        return entry[1]

    def variable(self, binder: Binder, scope: Scope) -> tuple[int, object]:
        number = self.terms.fresh()
        if binder.sort == "0":
            return number, logic.atom(logic.TRUTH, [number])
        self._roots[number] = self._universes(binder.universes, scope)
        return number, Place(number) if binder.sort == "1" else Members(number)

    def _universes(self, names: list[Token], scope: Scope) -> list[str]:
        """A variable's name stands for the universes of that variable, and no name for all of them."""
        roots: list[str] = []
        for name in names:
            value = self.lookup(name, scope)
            if isinstance(value, Universes):
                roots += value.roots
            elif self.terms.on_trees and isinstance(value, (Place, Members)):
                roots += self._roots.get(value.variable, self.terms.roots)
            else:
                raise Rejected(name.position, f"`{name.text}` is not a universe")
        return list(dict.fromkeys(roots)) or self.terms.roots

    def restrictions(self, binder: Binder, value: object, scope: Scope) -> list[Formula]:
        """What a variable must meet: its universes, and its own `where` or else the default."""
        found: list[Formula] = []
        if isinstance(value, (Place, Members)) and self._roots[value.variable] != [""]:
            roots = self._roots[value.variable]
            if isinstance(value, Place):
                found.append(self.terms.is_within(value, roots))
            else:
                node = Place(self.terms.fresh())
                inside = logic.implication(member(node, value.variable), self.terms.is_within(node, roots))
                found.append(logic.for_all([node.variable], inside))
        default = self.defaults.get(binder.sort)
        if binder.where is not None:
            found.append(self.formula(binder.where, scope))
        elif default is not None and scope.defaults:
            inner = Scope(default.horizon, {default.node.binders[0].name.text: value}, False)
            found.append(self.formula(default.node.parts[0], inner))
        return [self._restrict(formula) for formula in found]

    def _restrict(self, formula: Formula) -> Formula:
        return formula if self._classical else logic.restriction(formula)

    # Sorts

    def formula(self, node: Node, scope: Scope) -> Formula:
        value = self.value(node, scope)
        if not isinstance(value, Formula):
            raise _mismatch(node, "a formula", value)
        return value

    def integer(self, node: Node, scope: Scope) -> int:
        value = self.value(node, scope)
        if not isinstance(value, int):
            raise _mismatch(node, "a constant", value)
        return value

    def _as_place(self, node: Node, value: object) -> Place:
        if isinstance(value, int) and not self.terms.on_trees:
            return Place(ORIGIN, _natural(node, value))
        if not isinstance(value, Place):
            raise _mismatch(node, "a position", value)
        return value

    def _place(self, node: Node, scope: Scope) -> Place:
        return self._as_place(node, self.value(node, scope))

    def _members(self, node: Node, scope: Scope) -> int:
        return _as_members(node, self.value(node, scope))

    def _of_sort(self, sort: str, node: Node, scope: Scope) -> object:
        if sort == "0":
            return self.formula(node, scope)
        if sort == "1":
            return self._place(node, scope)
        value = self.value(node, scope)
        if sort == "2":
            _as_members(node, value)
        elif not isinstance(value, Universes):
            raise _mismatch(node, "a universe", value)
        return value

    # Expressions

    def value(self, node: Node, scope: Scope) -> object:
        kind = node.kind
        if kind == "name":
            value = self.lookup(node.token, scope)
            return self._call(node, value, scope) if isinstance(value, Definition) else value
        if kind in (_ON_WORDS if self.terms.on_trees else _ON_TREES):
            logic_name = "WS1S" if self.terms.on_trees else "WS2S, after `ws2s;`"
            raise Rejected(node.token.position, f"`{kind}` exists only in {logic_name}")
        self._budget.spend()
        self._depth += 1
        if self._depth > _DEEPEST:
            raise Rejected(node.token.position, f"nesting is deeper than the limit of {_DEEPEST}")
        mark = len(self.terms.pending)
        formula = self._proposition(node, scope)
        result = self._term(node, scope) if formula is None else self.terms.close(mark, formula)
        self._depth -= 1
        return result

    def _proposition(self, node: Node, scope: Scope) -> Formula | None:
        kind, parts = node.kind, node.parts
        if kind in _COMPARISONS:
            return self._comparison(node, scope)
        if kind == "call":
            return self._call(node, self.lookup(node.token, scope), scope)
        if kind == "&" or kind == "|":
            operands = [self.formula(part, scope) for part in parts]
            return conjunction(operands) if kind == "&" else logic.disjunction(operands)
        if kind == "=>" or kind == "<=>":
            left, right = self.formula(parts[0], scope), self.formula(parts[1], scope)
            return logic.implication(left, right) if kind == "=>" else logic.equivalence(left, right)
        if kind == "ex" or kind == "all" or kind == "let":
            return self._quantifier(node, scope)
        if (kind == "true" or kind == "false") and not parts:
            return logic.constant(kind == "true")
        if kind == "~" or kind == "restrict" or kind == "export":
            self.exports |= kind == "export"
            body = self.formula(_only(node), scope)
            return negation(body) if kind == "~" else self._restrict(body) if kind == "restrict" else body
        if kind == "empty" and parts:
            return is_empty(self._members(_only(node), scope))
        if kind == "root" and len(parts) == 2 and parts[1].kind == "[":
            roots = self._universes(parts[1].binders[0].universes, scope)
            return self.terms.is_root(self._place(parts[0], scope), roots)
        return None

    def _comparison(self, node: Node, scope: Scope) -> Formula:
        kind, first, second = node.kind, node.parts[0], node.parts[1]
        left, right = self.value(first, scope), self.value(second, scope)
        if kind == "in" or kind == "notin":
            formula = member(self._as_place(first, left), _as_members(second, right))
        elif kind == "sub" or (kind in ("=", "~=") and isinstance(left, Members)):
            formula = related(kind.removeprefix("~"), _as_members(first, left), _as_members(second, right))
        else:
            one, other = self._as_place(first, left), self._as_place(second, right)
            if kind == ">" or kind == ">=":
                one, other = other, one
            if kind == "<=" or kind == ">=":
                return self.terms.at_most(one, other)
            formula = less(one, other) if kind == "<" or kind == ">" else equal(one, other)
        return negation(formula) if kind == "notin" or kind == "~=" else formula

    def _quantifier(self, node: Node, scope: Scope) -> Formula:
        inner = scope.child()
        numbers: list[int] = []
        limits: list[list[Formula]] = []
        conjuncts: list[Formula] = []
        for index, binder in enumerate(node.binders):
            number, value = self.variable(binder, scope)
            inner.names[binder.name.text] = value
            numbers.append(number)
            limits.append(self.restrictions(binder, value, inner))
            if node.kind == "let":
                conjuncts.append(_same(value, self._of_sort(binder.sort, node.parts[index], scope)))
        body = self.formula(node.parts[-1], inner)
        conjuncts.append(negation(body) if node.kind == "all" else body)
        for index in reversed(range(len(numbers))):
            # MONA forgets the restriction of a variable that does not occur.
            if self._classical or any(numbers[index] in conjunct.free for conjunct in conjuncts):
                conjuncts = limits[index] + conjuncts
        formula = logic.exists(numbers, conjunction(conjuncts))
        return negation(formula) if node.kind == "all" else formula

    def _call(self, node: Node, predicate: object, scope: Scope) -> Formula:
        if not isinstance(predicate, Definition):
            raise _mismatch(node, "a predicate", predicate)
        binders = predicate.node.binders
        if len(binders) != len(node.parts):
            message = f"`{node.token.text}` takes {len(binders)} arguments, not {len(node.parts)}"
            raise Rejected(node.token.position, message)
        values = [self._of_sort(binder.sort, node.parts[n], scope) for n, binder in enumerate(binders)]
        key = (scope.defaults, tuple(values))
        expansion = predicate.expansions.get(key)
        if expansion is None:
            names = {binder.name.text: values[n] for n, binder in enumerate(binders)}
            inner = Scope(predicate.horizon, names, scope.defaults)
            limits = [self._restrict(self.formula(b.where, inner)) for b in binders if b.where is not None]
            expansion = conjunction([*limits, self.formula(predicate.node.parts[0], inner)])
            predicate.expansions[key] = expansion
        return expansion

    def _term(self, node: Node, scope: Scope) -> object:
        kind, parts, terms = node.kind, node.parts, self.terms
        if kind == "number":
            if len(node.token.text) > 100:
                raise Rejected(node.token.position, "this number has more digits than the limit of 100")
            return int(node.token.text)
        if kind in ("+", "-", ".", "^"):
            return self._movement(node, scope)
        if kind == "*" or kind == "/":
            return _arithmetic(node, self.integer(parts[0], scope), self.integer(parts[1], scope))
        if kind in ("union", "inter", "\\"):
            return Members(
                terms.combine(kind, self._members(parts[0], scope), self._members(parts[1], scope))
            )
        if kind == "min" or kind == "max":
            return terms.extreme(self._members(parts[0], scope), kind == "max")
        if kind == "root":
            roots = self._universes([_only(node).token] if parts else [], scope)
            if len(roots) > 1:
                raise Rejected(node.token.position, "there are several universes, so write `root(universe)`")
            return terms.root(roots[0])
        if kind in ("set", "empty", "pconst"):
            return self._literal(node, scope)
        hint = "it belongs in `term + constant % term`" if kind == "%" else "it is misplaced"
        raise Rejected(node.token.position, f"`{node.token.text}` has no meaning here: {hint}")

    def _literal(self, node: Node, scope: Scope) -> Members:
        union = -1
        bits = self.integer(_only(node), scope) if node.kind == "pconst" else 0
        if bits < 0:
            raise Rejected(node.token.position, f"{bits} is negative")
        digits = [Place(ORIGIN, n) for n in range(bits.bit_length()) if bits >> n & 1]
        for index in range(len(digits) if node.kind == "pconst" else len(node.parts)):
            if node.kind == "pconst":
                ends = [digits[index]]
            else:
                part = node.parts[index]
                ends = [self._place(end, scope) for end in (part.parts if part.kind == "range" else [part])]
            interval = self.terms.interval(ends[0], ends[-1])
            union = interval if union < 0 else self.terms.combine("union", union, interval)
        return Members(self.terms.empty() if union < 0 else union)

    def _movement(self, node: Node, scope: Scope) -> object:
        """A set moves by moving each of its members."""
        start = self.value(node.parts[0], scope)
        if isinstance(start, int) and node.kind in ("+", "-") and node.parts[1].kind != "%":
            return _arithmetic(node, start, self.integer(node.parts[1], scope))
        if self.terms.on_trees and node.kind in ("+", "-"):
            raise Rejected(node.token.position, f"`{node.kind}` on positions exists only in WS1S")
        if not isinstance(start, Members):
            return self._moved(node, self._as_place(node.parts[0], start), scope)
        source, mark = Place(self.terms.fresh()), len(self.terms.pending)
        return Members(self.terms.image(start.variable, source, mark, self._moved(node, source, scope)))

    def _moved(self, node: Node, place: Place, scope: Scope) -> Place:
        if node.kind == "^":
            return self.terms.parent(place)
        amount = node.parts[1]
        if node.kind == ".":
            return self.terms.descend(place, amount.token.text)
        if amount.kind == "%":
            modulus = self._place(amount.parts[1], scope)
            for _ in range(_natural(amount, self.integer(amount.parts[0], scope))):
                place = self.terms.rotate(place, node.kind == "+", modulus)
            return place
        distance = _natural(amount, self.integer(amount, scope))
        if node.kind == "-":
            return self.terms.minus(place, distance)
        return Place(place.variable, _natural(node, place.offset + distance))


def _same(variable: object, value: object) -> Formula:
    if isinstance(variable, Place) and isinstance(value, Place):
        return equal(variable, value)
    if isinstance(variable, Members) and isinstance(value, Members):
        return related("=", variable.variable, value.variable)
    assert isinstance(variable, Formula) and isinstance(value, Formula)
    return logic.equivalence(variable, value)


def _arithmetic(node: Node, left: int, right: int) -> int:
    if node.kind == "/":
        if not right:
            raise Rejected(node.token.position, "division by zero")
        return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
    result = left + right if node.kind == "+" else left - right if node.kind == "-" else left * right
    if abs(result).bit_length() > 400:
        raise Rejected(node.token.position, "this constant has more bits than the limit of 400")
    return result


def _natural(node: Node, number: int) -> int:
    if not 0 <= number <= LARGEST_CONSTANT:
        raise Rejected(node.token.position, f"{number} is outside the limits of 0 and {LARGEST_CONSTANT}")
    return number


def _only(node: Node) -> Node:
    if len(node.parts) != 1:
        raise Rejected(node.token.position, f"`{node.token.text}` takes one argument")
    return node.parts[0]


def _as_members(node: Node, value: object) -> int:
    if not isinstance(value, Members):
        raise _mismatch(node, "a set", value)
    return value.variable


def _mismatch(node: Node, wanted: str, value: object) -> Rejected:
    sorts = {
        Formula: "a formula",
        Place: "a position",
        Members: "a set",
        int: "a number",
        Universes: "a universe",
    }
    return Rejected(node.token.position, f"expected {wanted}, found {sorts.get(type(value), 'a predicate')}")
