"""What models on words and on trees share: the blocks `Initial`, `Transition` and `Bad`, and the settings."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Generic

from heapwright.automata.model_checking import A, C
from heapwright.budget import Budget
from heapwright.forms.regular import Model, Transducer, Transition
from heapwright.result import Position, Rejected
from heapwright.syntax.lexer import Lexicon, Token
from heapwright.syntax.parser import Parser

if TYPE_CHECKING:
    from heapwright.frontends.rmc.formulas import Vocabulary

LEXICON = Lexicon("{ } ( ) ; : , / -> .. . || |", name=r"\w+", string=r'"[^"]*"')


class BlockReader(Parser[None], Generic[A, C]):
    on_trees = False

    def __init__(self, tokens: list[Token], budget: Budget) -> None:
        super().__init__(tokens, {})
        self.budget = budget
        self._alphabet: list[Token] = []
        self._definitions: list[Token] = []
        self._letters: dict[str, Token] = {}

    def rules(self, paired: bool) -> A:
        """Parses a block's body up to and including its `}`. A transducer's symbols are `paired`."""
        raise NotImplementedError

    def described(self, formula: Token, paired: bool, vocabulary: Vocabulary) -> A:
        raise NotImplementedError

    def transducer(self, automaton: A) -> Transducer[A, C]:
        raise NotImplementedError

    def spell(self, configuration: C) -> str:
        raise NotImplementedError

    def spell_set(self, automaton: A) -> list[str]:
        raise NotImplementedError

    def model(self) -> Model[A, C]:
        sets: dict[str, tuple[A, Position]] = {}
        transitions: list[Transition[A, C]] = []
        while self.token.kind != "end":
            head = self.take("name")
            if head.text == "Transition":
                name = self.advance().text if self.token.kind == "name" else "step"
                transitions.append(Transition(name, head.position, self.transducer(self._block(True))))
            elif head.text in sets:
                raise Rejected(head.position, f"`{head.text}` is given twice")
            elif head.text in ("Initial", "Bad"):
                sets[head.text] = (self._block(False), head.position)
            else:
                self._setting(head)
        for name, given in (
            ("Initial", "Initial" in sets),
            ("Transition", transitions),
            ("Bad", "Bad" in sets),
        ):
            if not given:
                raise self.error(f"the model has no `{name}` block")
        self._check_letters()
        (initial, start), (bad, end) = sets["Initial"], sets["Bad"]
        return Model(self.on_trees, initial, transitions, bad, start, end, self.spell, self.spell_set)

    def _block(self, paired: bool) -> A:
        self.expect("{")
        if self.token.kind != "string":
            return self.rules(paired)
        from heapwright.frontends.rmc.formulas import Vocabulary

        if not self._alphabet:
            raise self.error("a formula needs a line `alphabet: A, B, ...;` before it")
        automaton = self.described(self.advance(), paired, Vocabulary(self._alphabet, self._definitions))
        self.accept(";")
        self.expect("}")
        return automaton

    def _setting(self, name: Token) -> None:
        """Settings of other tools, such as bounds on their search, change no model and are passed over."""
        if self.token.text == "{":
            raise Rejected(name.position, f"expected `Initial`, `Transition` or `Bad`, found `{name.text}`")
        if name.text in ("trees", "processes") and name is not self.tokens[0]:
            raise Rejected(name.position, f"`{name.text};` must be the first statement")
        if name.text == "alphabet":
            if self._alphabet:
                raise Rejected(name.position, "`alphabet` is given twice")
            self._alphabet = self.names()
            return
        if name.text == "definitions":
            self.expect(":")
            self._definitions.append(self.take("string"))
        elif self.accept(":"):
            while self.token.kind == "name" or self.token.text in ("..", ",", "(", ")"):
                self.advance()
        self.expect(";")

    def names(self) -> list[Token]:
        self.expect(":")
        return self.separated(lambda: self.take("name"), ";")

    def symbols(self, paired: bool) -> list[Hashable]:
        """Alternatives, such as `a | b` or `a/b | b/b`."""
        found = [self._symbol(paired)]
        while self.accept("|"):
            found.append(self._symbol(paired))
        return found

    def _symbol(self, paired: bool) -> Hashable:
        if not paired:
            return self._letter()
        # In a word either half may be left out, to insert or to delete.
        read = self._letter() if self.on_trees or self.token.text != "/" else None
        self.expect("/")
        return read, self._letter() if self.on_trees or not read or self.token.kind == "name" else None

    def _letter(self) -> str:
        letter = self.take("name")
        self._letters.setdefault(letter.text, letter)
        return letter.text

    def _check_letters(self) -> None:
        """No formula would hold of a letter outside the alphabet, which could hide a fault."""
        declared = {letter.text for letter in self._alphabet}
        for text, letter in self._letters.items():
            if declared and text not in declared:
                raise Rejected(letter.position, f"`{text}` is not in the alphabet")
