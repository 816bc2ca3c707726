"""Declarations and axioms that reach the solver only when a query mentions them.

An axiom with patterns can only be instantiated once all the symbols of one pattern occur, so holding
it back until then loses no proof.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from heapwright.smt.terms import Binders, forall, free_forall


class Axiom(NamedTuple):
    text: str
    needs: tuple[frozenset[str], ...]  #: it is sent once all the symbols of one of these sets are in use


def symbols(text: str) -> list[str]:
    return text.replace("(", " ").replace(")", " ").split()


class Library:
    def __init__(self) -> None:
        self.declarations: dict[str, str] = {}
        #: Further axioms of a symbol, made when a query first mentions it.
        self.on_use: dict[str, Callable[[Loader], Iterable[Axiom]]] = {}
        self.by_symbol: dict[str, list[Axiom]] = {}
        self.always: list[Axiom] = []

    def sort(self, name: str) -> str:
        self.declarations[name] = f"(declare-sort {name} 0)"
        return name

    def function(self, name: str, arguments: Sequence[str], result: str) -> str:
        self.declarations[name] = f"(declare-fun {name} ({' '.join(arguments)}) {result})"
        return name

    def axiom(self, text: str, patterns: Iterable[str]) -> Axiom:
        """An axiom that matters once the declared symbols in one of `patterns` are in use."""
        known = self.declarations
        return Axiom(
            text, tuple(frozenset(s for s in symbols(pattern) if s in known) for pattern in patterns)
        )

    def add(self, axiom: Axiom) -> None:
        if not axiom.needs or not all(axiom.needs):
            self.always.append(Axiom(axiom.text, (frozenset(),)))
        for symbol in frozenset().union(*axiom.needs):
            self.by_symbol.setdefault(symbol, []).append(axiom)

    def law(
        self, binders: Binders, body: str, *patterns: str, only_with: str = "", free: bool = False
    ) -> None:
        """Adds a universal axiom. `only_with` names symbols without which it says nothing of use.

        `free` is for one whose instances cannot loop.
        """
        self.add(
            self.axiom(
                (free_forall if free else forall)(binders, body, *patterns),
                [f"{p} {only_with}" for p in patterns],
            )
        )


class Loader:
    """What one solver has been told of a library."""

    def __init__(self, library: Library, more: Callable[[str], Iterable[Axiom]] = lambda symbol: ()) -> None:
        self.library = library
        self.used: dict[str, None] = {}
        self._more = more
        self._sent: set[str] = set()
        self._offered = list(library.always)
        self._waiting: dict[str, list[Axiom]] = {}

    def load(self, text: str) -> tuple[list[str], list[str]]:
        """The declarations, in order, and the axioms that `text` needs and that were not yet returned."""
        declarations: list[str] = []
        axioms: list[str] = []
        self._declare(text, declarations)
        while self._offered:
            offered, self._offered = self._offered, []
            for axiom in offered:
                if axiom.text not in self._sent and self._is_due(axiom):
                    self._sent.add(axiom.text)
                    axioms.append(axiom.text)
                    self._declare(axiom.text, declarations)
        return declarations, axioms

    def knows(self, term: str) -> bool:
        return all(symbol in self.used or symbol not in self.library.declarations for symbol in symbols(term))

    def _is_due(self, axiom: Axiom) -> bool:
        missing = [next((s for s in sorted(needed) if s not in self.used), "") for needed in axiom.needs]
        if not missing or "" in missing:
            return True
        for symbol in missing:
            self._waiting.setdefault(symbol, []).append(axiom)
        return False

    def _declare(self, text: str, declarations: list[str]) -> None:
        library, used = self.library, self.used
        for symbol in dict.fromkeys(symbols(text)):
            if symbol not in used and symbol in library.declarations:
                used[symbol] = None
                self._declare(library.declarations[symbol], declarations)
                declarations.append(library.declarations[symbol])
                self._offered += library.by_symbol.get(symbol, ())
                self._offered += self._waiting.pop(symbol, ())
                self._offered += self._more(symbol)
                if symbol in library.on_use:
                    self._offered += library.on_use[symbol](self)
