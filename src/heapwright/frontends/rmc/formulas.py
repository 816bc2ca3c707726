"""Sets and steps of a regular model that are given as formulas of WS1S or WS2S.

Each letter is the set of the positions that hold it, `$` is the set of all positions, and quantifiers range
over `$`. In a transition a primed letter is the set of the positions that hold it afterwards.
"""

from __future__ import annotations

from collections.abc import Hashable

from heapwright.automata.formula import TRUE
from heapwright.automata.symbolic import Compiler, SymbolicAutomaton
from heapwright.automata.symbolic_tree import SymbolicTreeAutomaton, tree_atom
from heapwright.automata.symbolic_word import SymbolicWordAutomaton, word_atom
from heapwright.automata.tree import Rule, TreeAutomaton
from heapwright.automata.word import WordAutomaton
from heapwright.budget import Budget
from heapwright.frontends.mona import WITHIN_POSITIONS, Declarations
from heapwright.frontends.mona.parser import Binder, MonaParser, Node
from heapwright.result import Rejected
from heapwright.syntax.lexer import Token
from heapwright.syntax.source import Source


def _parser(string: Token) -> MonaParser:
    file, line, column, _ = string.position
    return MonaParser(Source(file, string.text[1:-1], line, column + 1))


class Vocabulary:
    def __init__(self, letters: list[Token], definitions: list[Token]) -> None:
        self._letters = letters
        self._definitions = [node for string in definitions for node in _parser(string).declarations()]
        for node in self._definitions:
            if node.kind not in ("pred", "const"):
                raise Rejected(node.token.position, "only `pred`, `macro` and `const` may be defined here")

    def _compile(
        self, string: Token, paired: bool, on_trees: bool, budget: Budget
    ) -> tuple[SymbolicAutomaton, dict[Hashable, int]]:
        """The formula's automaton, and the bit vector of each symbol."""
        sets = Node("var2", string, [])
        for letter in self._letters:
            for name in (letter.text, f"{letter.text}'"):
                sets.binders.append(Binder(Token("name", name, letter.source, letter.offset), "2", [], None))
        prelude = MonaParser(Source(string.source.file, f"var2 $; {WITHIN_POSITIONS}")).declarations()
        declarations = Declarations([*prelude, sets, *self._definitions], on_trees, True, budget)
        formula = declarations.translator.formula(_parser(string).formula(), declarations.translator.scope())
        compiled = Compiler(tree_atom if on_trees else word_atom, budget).compile(formula)
        levels = {number: level for level, number in enumerate(compiled.variables)}
        bits = {name: 1 << levels[n] if n in levels else 0 for name, _, n in declarations.variables}
        names = [letter.text for letter in self._letters]
        if paired:
            pairs = [(read, written) for read in names for written in names]
            return compiled.automaton, {
                pair: bits["$"] | bits[pair[0]] | bits[f"{pair[1]}'"] for pair in pairs
            }
        if any(bits[f"{name}'"] for name in names):
            raise Rejected(string.position, "a primed letter has a meaning only in a `Transition`")
        return compiled.automaton, {name: bits["$"] | bits[name] for name in names}

    def words(self, string: Token, paired: bool, budget: Budget) -> WordAutomaton:
        automaton, letters = self._compile(string, paired, False, budget)
        assert isinstance(automaton, SymbolicWordAutomaton)
        follow = automaton.diagrams.evaluate
        rows = [
            {symbol: 1 << follow(move, bits) for symbol, bits in letters.items()} for move in automaton.moves
        ]
        finals = sum(1 << state for state, value in enumerate(automaton.values) if value == TRUE)
        return WordAutomaton(1 << follow(automaton.start, 0), rows, finals).trim()

    def trees(self, string: Token, paired: bool, budget: Budget) -> TreeAutomaton:
        """Every node has two children or none."""
        automaton, letters = self._compile(string, paired, True, budget)
        assert isinstance(automaton, SymbolicTreeAutomaton)
        follow = automaton.diagrams.evaluate
        moves: list[tuple[tuple[int, ...], int]] = [((), automaton.moves[automaton.empty][automaton.empty])]
        moves += [
            ((left, right), move)
            for left, row in enumerate(automaton.moves)
            for right, move in enumerate(row)
        ]
        budget.spend(len(moves) * len(letters) // 8)
        rules: list[Rule] = [
            (s, children, follow(move, bits)) for children, move in moves for s, bits in letters.items()
        ]
        values = [automaton.verdicts.evaluate(value, 0) for value in automaton.values]
        return TreeAutomaton(
            automaton.size, rules, [n for n, value in enumerate(values) if value == TRUE]
        ).trim()
