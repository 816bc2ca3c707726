"""Models whose configurations are trees."""

from __future__ import annotations

from typing import TYPE_CHECKING

from heapwright.automata.tree import Tree, TreeAutomaton, TreeBuilder
from heapwright.automata.tree_transducer import TreeTransducer
from heapwright.budget import Budget
from heapwright.frontends.rmc.blocks import BlockReader
from heapwright.result import Rejected
from heapwright.syntax.lexer import Token

if TYPE_CHECKING:
    from heapwright.frontends.rmc.formulas import Vocabulary


class TreeReader(BlockReader[TreeAutomaton, Tree]):
    on_trees = True

    def __init__(self, tokens: list[Token], budget: Budget) -> None:
        super().__init__(tokens, budget)
        self._has_formulas = any(token.kind == "string" for token in tokens)

    def rules(self, paired: bool) -> TreeAutomaton:
        builder = TreeBuilder()
        finals: list[Token] | None = None
        used: list[Token] = []
        defined: set[str] = set()
        while self.token.text != "}":
            if self.peek().text == ":" and self.accept("accepting"):
                finals = (finals or []) + self.names()
                continue
            symbols = self.symbols(paired)
            children = self.separated(lambda: self.take("name"), ")") if self.accept("(") else []
            if len(children) not in (0, 2) and self._has_formulas:
                raise Rejected(children[0].position, "with formulas, every node has two children or none")
            self.expect("->")
            target = self.take("name").text
            self.expect(";")
            used += children
            defined.add(target)
            for symbol in symbols:
                builder.add(symbol, [child.text for child in children], target)
        if finals is None:
            raise self.error("this block has no `accepting:` line")
        for state in used + finals:
            if state.text not in defined:
                raise Rejected(state.position, f"no rule of this block leads to the state `{state.text}`")
        self.advance()
        return builder.build([state.text for state in finals]).trim()

    def described(self, formula: Token, paired: bool, vocabulary: Vocabulary) -> TreeAutomaton:
        return vocabulary.trees(formula, paired, self.budget)

    def transducer(self, automaton: TreeAutomaton) -> TreeTransducer:
        return TreeTransducer(automaton)

    def spell(self, configuration: Tree) -> str:
        symbol, children = configuration
        return f"{symbol}({', '.join(map(self.spell, children))})" if children else str(symbol)

    def spell_set(self, automaton: TreeAutomaton) -> list[str]:
        return spell_rules(automaton)


def spell_rules(automaton: TreeAutomaton) -> list[str]:
    lines = []
    for symbol, children, target in automaton.rules:
        below = f"({', '.join(f'q{child}' for child in children)})" if children else ""
        lines.append(f"{symbol}{below} -> q{target};")
    return [*lines, f"accepting: {', '.join(f'q{state}' for state in sorted(automaton.finals))};"]
