"""Parses a `.tvs` file: the structures with which an analysis starts."""

from __future__ import annotations

from heapwright.forms.kleene import EQUAL, FALSE, HALF, PRESENT, TRUE, Formula
from heapwright.forms.three_valued import Literal, Predicate
from heapwright.frontends.tvp.formulas import FormulaParser
from heapwright.result import Rejected
from heapwright.syntax.lexer import Token


def parse_structures(tokens: list[Token], predicates: dict[str, Predicate]) -> list[Literal]:
    arities = {name: len(predicate.parameters) for name, predicate in predicates.items()}
    parser = _StructureParser(tokens, {**arities, "sm": 1, "inac": 1})
    structures = [parser.structure()]
    while parser.token.kind != "end":
        structures.append(parser.structure())
    return structures


class _StructureParser(FormulaParser):
    def structure(self) -> Literal:
        position = self._open("%n").position
        self._nodes = {name: n for n, name in enumerate(dict.fromkeys(self.separated(self.name, "}")))}
        self._open("%p")
        values: dict[str, dict[tuple[int, ...], Formula]] = {}
        while not self.accept("}"):
            token, name = self.token, self.name()
            self.expect("=")
            entries = self.separated(self._entry, "}") if self.accept("{") else [((), self.kleene())]
            for nodes, _ in entries:
                self.check_use(token, name, len(nodes))
            self.check_use(token, name, self.arities.get(name, 0))
            values.setdefault(name, {}).update(entries)
        values[EQUAL] = {
            nodes * 2: HALF for nodes, value in values.pop("sm", {}).items() if value is not FALSE
        }
        if doubtful := {nodes: value for nodes, value in values.pop("inac", {}).items() if value is HALF}:
            values[PRESENT] = doubtful
        return Literal(len(self._nodes), values, position)

    def _open(self, word: str) -> Token:
        token = self.expect(word)
        self.expect("=")
        self.expect("{")
        return token

    def _entry(self) -> tuple[tuple[int, ...], Formula]:
        if self.accept("("):
            nodes = self.separated(self._node, ")")
        else:
            nodes = [self._node()]
            if self.accept("->"):
                nodes.append(self._node())
        return tuple(nodes), self.kleene() if self.accept(":") else TRUE

    def _node(self) -> int:
        token, name = self.token, self.name()
        if name not in self._nodes:
            raise Rejected(token.position, f"the node `{name}` is not in this structure's %n")
        return self._nodes[name]
