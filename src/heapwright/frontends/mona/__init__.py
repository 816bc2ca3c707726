"""Reads `.mona` files: declarations, whose formulas together are the one to be decided."""

from __future__ import annotations

from heapwright.automata import formula as logic
from heapwright.automata.formula import Formula
from heapwright.budget import Budget
from heapwright.forms.monadic import Problem, Variable
from heapwright.frontends.mona.parser import HEADERS, Binder, MonaParser, Node
from heapwright.frontends.mona.terms import Place, Terms, member
from heapwright.frontends.mona.translation import Definition, Members, Scope, Translator, Universes
from heapwright.result import Position, Rejected
from heapwright.syntax.source import Source, load

#: The monadic second-order logics of finite strings and trees keep every variable within `$`.
WITHIN_POSITIONS = "defaultwhere1(p) = p in $; defaultwhere2(P) = P sub $;"
_FINITE = f"var2 $ where true; allpos $; {WITHIN_POSITIONS}"


class Declarations:
    """Names are declared before any formula is translated, since a default covers earlier variables too."""

    def __init__(self, nodes: list[Node], on_trees: bool, classical: bool, budget: Budget) -> None:
        self.universes = _place_universes(nodes, on_trees)
        self.terms = Terms(on_trees, list(self.universes.values()) or [""])
        self.translator = Translator(self.terms, classical, budget)
        self.variables: list[Variable] = []
        self.statements: list[tuple[Node, Scope]] = []
        self._free: list[tuple[Binder, object, Scope]] = []
        for node in nodes:
            self._declare(node)

    def _declare(self, node: Node) -> None:
        translator = self.translator
        scope = translator.scope()
        if node.kind in HEADERS:
            raise Rejected(node.token.position, f"`{node.kind};` must be the first declaration")
        if node.kind.startswith("var"):
            for binder in node.binders:
                number, value = translator.variable(binder, scope)
                translator.declare(binder.name, value)
                self.variables.append(Variable(binder.name.text, int(binder.sort), number))
                self._free.append((binder, value, translator.scope()))
        elif node.kind == "const":
            translator.declare(node.token, translator.integer(node.parts[0], scope))
        elif node.kind == "pred":
            translator.declare(node.token, Definition(node, scope.horizon))
        elif node.kind == "universe":
            for part in node.parts:
                translator.declare(part.token, Universes([self.universes[part.token.text]]))
        elif node.kind.startswith("defaultwhere"):
            if node.kind[-1] in translator.defaults:
                raise Rejected(node.token.position, f"`{node.kind}` is already given")
            translator.defaults[node.kind[-1]] = Definition(node, scope.horizon)
        elif node.kind != "guide":
            self.statements.append((node, scope))

    def formula(self) -> Formula:
        limits: list[Formula] = []
        claims: list[Formula] = []
        for binder, value, scope in self._free:
            if isinstance(value, Place):
                limits.append(logic.atom(logic.POSITION, [value.variable]))
            limits += self.translator.restrictions(binder, value, scope)
        for node, scope in self.statements:
            if node.kind in ("allpos", "lastpos"):
                limits += map(logic.restriction, self._extent(node, scope))
                continue
            formula = self.translator.formula(node.parts[0], scope)
            if node.kind != "execute":
                claims.append(logic.restriction(formula) if node.kind == "assert" else formula)
        # Last, since alone the limits of many variables make a large automaton.
        return logic.conjunction(claims + limits)

    def _extent(self, node: Node, scope: Scope) -> list[Formula]:
        """The variable has all positions of the word or tree, or the last one, so no other lies outside."""
        terms = self.terms
        extent = self.translator.value(node.parts[0], scope)
        here, below = Place(terms.fresh()), Place(terms.fresh())
        found: list[Formula] = []
        if node.kind == "allpos" and isinstance(extent, Members):
            inside = member(here, extent.variable)
            above = [terms.at_most(here, below), member(below, extent.variable)]
            above += [terms.is_within(here, terms.roots)] if self.universes else []
            gap = logic.conjunction([*above, logic.negation(inside)])
            found.append(logic.negation(logic.exists([here.variable, below.variable], gap)))
        elif node.kind == "lastpos" and isinstance(extent, Place) and not terms.on_trees:
            inside = terms.at_most(here, extent)
        else:
            wanted = "a `var2`" if node.kind == "allpos" else "a `var1` of WS1S"
            raise Rejected(node.parts[0].token.position, f"`{node.kind}` needs {wanted}")
        for _, order, number in self.variables:
            if order:
                used = (
                    member(here, number) if order == 2 else logic.atom(logic.EQUAL, [here.variable, number])
                )
                found.append(logic.for_all([here.variable], logic.implication(used, inside)))
        return found


def _place_universes(nodes: list[Node], on_trees: bool) -> dict[str, str]:
    """Universes are disjoint subtrees. If no guide places them, any placement will do."""
    declared = [part for node in nodes if node.kind == "universe" for part in node.parts]
    if declared and not on_trees:
        raise Rejected(declared[0].token.position, "universes exist only in WS2S, after `ws2s;`")
    paths: dict[str, str] = {}
    for index, part in enumerate(declared):
        path = part.parts[0].token.text if part.parts else "1" * index + "0" * (index + 1 < len(declared))
        for name, other in paths.items():
            if path.startswith(other) or other.startswith(path):
                raise Rejected(part.token.position, f"this universe overlaps `{name}`")
        paths[part.token.text] = path
    return paths


def read_problem(path: str, budget: Budget) -> Problem:
    nodes = MonaParser(load(path)).declarations()
    header = nodes.pop(0).kind if nodes and nodes[0].kind in HEADERS else "ws1s"
    if not nodes:
        raise Rejected(Position(path, 1, 1), "the file declares and states nothing")
    if header.startswith("m2l"):
        nodes = MonaParser(Source(path, _FINITE)).declarations() + nodes
    on_trees = header in ("ws2s", "m2l-tree")
    declarations = Declarations(nodes, on_trees, False, budget)
    formula = declarations.formula()
    claims = [node.token.position for node in nodes if node.kind == "formula"]
    notes = [] if claims else ["note: the file states no formula, so there is nothing to refute"]
    notes += ["note: `export` writes no file"] if declarations.translator.exports else []
    position = claims[0] if claims else Position(path)
    return Problem(on_trees, formula, declarations.variables, declarations.universes, position, tuple(notes))
