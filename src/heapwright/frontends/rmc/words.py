"""Models whose configurations are words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from heapwright.automata.bits import members
from heapwright.automata.word import Word, WordAutomaton, WordBuilder
from heapwright.automata.word_transducer import WordTransducer
from heapwright.frontends.rmc.blocks import BlockReader
from heapwright.syntax.lexer import Token

if TYPE_CHECKING:
    from heapwright.frontends.rmc.formulas import Vocabulary


class WordReader(BlockReader[WordAutomaton, Word]):
    def rules(self, paired: bool) -> WordAutomaton:
        builder = WordBuilder()
        lists: dict[str, list[str]] = {}
        while self.token.text != "}":
            source = self.take("name").text
            if self.token.text == ":" and source in ("init", "accepting"):
                lists.setdefault(source, []).extend([name.text for name in self.names()])
                continue
            self.expect("->")
            target = self.take("name").text
            for symbol in [None] if self.token.text == ";" else self.symbols(paired):
                builder.add(source, symbol, target)
            self.expect(";")
        for required in ("init", "accepting"):
            if required not in lists:
                raise self.error(f"this block has no `{required}:` line")
        self.advance()
        return builder.build(lists["init"], lists["accepting"]).trim()

    def described(self, formula: Token, paired: bool, vocabulary: Vocabulary) -> WordAutomaton:
        return vocabulary.words(formula, paired, self.budget)

    def transducer(self, automaton: WordAutomaton) -> WordTransducer:
        return WordTransducer(automaton)

    def spell(self, configuration: Word) -> str:
        return " ".join(map(str, configuration)) or "(empty)"

    def spell_set(self, automaton: WordAutomaton) -> list[str]:
        symbols: dict[tuple[int, int], list[str]] = {}
        for source, symbol, target in automaton.edges():
            symbols.setdefault((source, target), []).append(str(symbol))
        lines = [
            f"s{source} -> s{target} {' | '.join(names)};" for (source, target), names in symbols.items()
        ]
        first, last = (", ".join(f"s{n}" for n in members(m)) for m in (automaton.initial, automaton.finals))
        return [f"init: {first};", *lines, f"accepting: {last};"]
