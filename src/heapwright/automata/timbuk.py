"""Tree automata in the text format of the Timbuk library."""

from __future__ import annotations

import re

from heapwright.automata.tree import TreeAutomaton, TreeBuilder
from heapwright.result import Rejected
from heapwright.syntax.lexer import Lexicon, Token
from heapwright.syntax.parser import Parser
from heapwright.syntax.source import Source

_NAME = r"(?:[^\s(),:-]|-(?!>))+"
_LEXICON = Lexicon("( ) , : ->", name=_NAME, comments=r"\(\*[\s\S]*?\*\)")
_HEADINGS = ("Ops", "Automaton", "States", "Final", "Transitions")


class _Reader(Parser[None]):
    def declarations(self, until: str) -> dict[str, str]:
        """Names, each with what follows its colon."""
        found = {}
        while not self.accept(until):
            name = self.take("name").text
            found[name] = self.take("name").text if self.accept(":") else ""
        return found

    def automaton(self) -> TreeAutomaton:
        self.expect("Ops")
        arities = self.declarations("Automaton")
        self.take("name")
        self.expect("States")
        builder = TreeBuilder()
        for state in self.declarations("Final"):
            builder.state(state)
        self.expect("States")
        finals = self.declarations("Transitions")
        while self.token.kind != "end":
            symbol = self.take("name")
            children = self.separated(lambda: self.take("name").text, ")") if self.accept("(") else []
            self.expect("->")
            _check_arity(symbol, len(children), arities)
            builder.add(symbol.text, children, self.take("name").text)
        return builder.build(finals)


def _check_arity(symbol: Token, arity: int, declared: dict[str, str]) -> None:
    if declared.get(symbol.text, "") not in ("", str(arity)):
        message = f"`{symbol.text}` is declared with arity {declared[symbol.text]}, not {arity}"
        raise Rejected(symbol.position, message)


def read(source: Source) -> TreeAutomaton:
    """The symbols of the result are strings."""
    return _Reader(_LEXICON.scan(source), {}).automaton()


def write(automaton: TreeAutomaton, name: str = "A") -> str:
    """Raises `ValueError` if the format cannot tell two symbols apart, or cannot spell one."""
    alphabet = automaton.alphabet()
    spellings = [str(symbol) for symbol, _ in alphabet]
    for spelling in spellings:
        if not re.fullmatch(_NAME, spelling) or spelling in _HEADINGS or spellings.count(spelling) > 1:
            raise ValueError(f"the symbol {spelling!r} cannot be written in Timbuk's format")
    lines = [
        " ".join(["Ops", *[f"{symbol}:{arity}" for symbol, arity in alphabet]]),
        f"Automaton {name}",
        " ".join(["States", *[f"q{state}" for state in range(automaton.size)]]),
        " ".join(["Final States", *[f"q{state}" for state in sorted(automaton.finals)]]),
        "Transitions",
    ]
    for symbol, children, target in automaton.rules:
        below = ",".join(f"q{child}" for child in children)
        lines.append(f"{symbol}({below}) -> q{target}" if children else f"{symbol} -> q{target}")
    return "\n".join(lines) + "\n"
