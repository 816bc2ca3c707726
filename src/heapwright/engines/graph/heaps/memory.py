"""Blocks and their fields as rules. A term for an access has no run where the access is a fault.

A field's label depends on the offset of the address as well as on the statement, so an access is a
family of rules, with members for each offset that occurs. An access that overlaps a field of another
place or type has no rule, and so is an alarm.
"""

from __future__ import annotations

from functools import partial

from heapwright.engines.graph.heaps.library import MARKS, ORDERS, Library, among, but, field_label
from heapwright.engines.graph.heaps.values import new_number
from heapwright.forms.grammars import Term, attempt, choice, sequence
from heapwright.forms.types import Type
from heapwright.graphs.graph import Graph, Symbols, targets


class Memory:
    def __init__(self, library: Library, pointer_size: int, notes_losses: bool) -> None:
        """With `notes_losses`, the run remembers that a block was `lost`, or that a given one was `freed`."""
        self.library = library
        self.rule = library.rule
        self.pointer_size = pointer_size
        self.notes_losses = notes_losses
        self.minds_all_losses = False  #: a contract minds only the cells of its input

    def allocate(self, size: str, marks: list[str], site: int, into: str) -> Term:
        """A block of an uncertain size counts as the smallest that it can be."""
        text = f"n parin:0; n -low-> s; +c parout:1 {' '.join(marks)}; +c -size-> s"
        if self.library.precision.tells_sites_apart:
            text += f"; +c -site-> {site}"
        return self.rule(f"allocate_{marks[-1]}", text, size, f"out {into}")

    def load(self, address: str, offset: int, type: Type, into: str) -> Term:
        name = f"load_{field_label(offset, type)}".replace("-", "minus")
        grow = partial(self._grow, name, offset, type, False)
        return self.library.family(name, address, f"out {into}", grow=grow)

    def store(self, address: str, offset: int, type: Type, value: str) -> Term:
        name = f"store_{field_label(offset, type)}".replace("-", "minus")
        return self.library.family(name, address, value, grow=partial(self._grow, name, offset, type, True))

    def _grow(
        self,
        family: str,
        offset: int,
        type: Type,
        writes: bool,
        graph: Graph,
        inputs: list[int],
        symbols: Symbols,
    ) -> None:
        shifts = [
            int(str(symbols.datum(each))) for each in targets(graph, symbols.label("offset"), inputs[0])
        ]
        block = f"a parin:0; a -base-> c; a -offset-> {shifts[0]}" if shifts else "c parin:0"
        offset += sum(shifts)
        if offset < 0:
            return
        label = field_label(offset, type)
        absent = (
            f"c -size-> s; ? s >= {offset + type.size}; c -{among(*self._overlapping(offset, type))}-> !w"
        )
        if writes:
            cases = [f"c -del:{label}-> old", absent]
            rest = f"c not:literal; v parin:1; c -new:{label}-> v"
            if self.library.key in self._overlapping(offset, type):
                rest += f"; c -del:{among(*ORDERS)}-> w@1; w@2 -del:{among(*ORDERS)}-> c"
        else:
            unknown = f"c not:zeroed; {new_number('+v', type.lowest, type.highest)}; c -{label}-> +v"
            fresh = [
                f"{absent}; +v parout:1; {how}" for how in (unknown, f"c zeroed; {new_number('+v', 0, 0)}")
            ]
            cases, rest = [f"c -{label}-> v; v parout:1", *fresh], ""
        for case in cases:
            self.library.enrol(family, f"{block}; {case}; {rest}")

    def _overlapping(self, offset: int, type: Type) -> list[str]:
        def starts(size: int) -> range:
            return range(max(0, offset - size + 1), offset + type.size)

        numbers = [f"{sign}{8 * size}_{at}" for size in _SIZES for at in starts(size) for sign in "iu"]
        return [*(f"p{at}" for at in starts(self.pointer_size)), *numbers]

    def end(self, storage: str, block: str) -> Term:
        """The block and each address in it become numbers, which a later block may have as its address."""
        number = f"new:Number; {{0}} -new:low-> 1; {{0}} -new:high-> {(1 << 8 * self.pointer_size) - 1}"
        text = (
            f"c parin:0 {storage} {number.format('c')}; c -del:size-> s; c -del:?-> w@1;"
            f"a@2 -del:base-> c; a@2 -del:offset-> k@2; a@2 {number.format('a@2')};"
            f"w@3 -del:{among(*ORDERS)}-> c; c -del:site-> k@4; c -del:given-> k@5"
        )
        if self.notes_losses and storage == "heap":
            text += "; g@5 Run new:freed"
        return self.rule("free" if storage == "heap" else "end_variable", text, block)

    def seal(self) -> Term:
        """After the initialiser, a constant can no more be written than a literal."""
        return self.rule("seal", "c@1 del:constant new:literal")

    def guard_locals(self, is_open: bool) -> Term:
        """A `const` local counts as a literal, but for the commands of its initialiser."""
        marks = "del:literal new:constant" if is_open else "del:constant new:literal"
        return self.rule("open_locals" if is_open else "close_locals", f"c@1 stack {marks}")

    def clear(self, block: str, size: str) -> Term:
        """Fills a whole block with zeros."""
        text = (
            f"c parin:0 not:literal new:zeroed; n parin:1; c -size-> s; n -low-> s; n -high-> s;"
            f"c -del:{but(*MARKS, *self.library.olds)}-> w@1; w@2 -del:{among(*ORDERS)}-> c"
        )
        return self.rule("clear", text, block, size)

    def garbage(self, start: str = "g Run", *arguments: str, only_given: bool = False) -> Term:
        """Has a run if `g` may fail to reach some heap cell; with `only_given`, one of the input.

        A pointer to a summary's last cell reaches the others only if each cell points back.
        """
        forwards = f"({but('base', *self.library.ghosts)}|base.heap|base.root)*"
        texts = [
            f"{start}; c heap; {'c -given-> k; ' if only_given else ''}g -!{{{self.library.real}*}}-> c",
            f"{start}; c Summary; g -!{{{self.library.real}*}}-> c",
            f"{start}; c one_way; g -!{{{forwards}}}-> c",
        ]
        return choice(*(self.rule("garbage", text, *arguments) for text in texts))

    def collect(self) -> Term:
        """Removes the cells that nothing reaches, where they are no fault."""
        unreached = "; ".join(
            f"~c@{number} {kind}; g -!{{{self.library.real}*}}-> {block}@{number}"
            for number, kind, block in ((1, "heap", "~c"), (2, "Summary", "~c"), (3, "-base-> b@3", "b"))
        )
        collect = self.rule("collect", f"g Run; {unreached}")
        if not self.notes_losses:
            return collect
        lost = self.garbage(only_given=not self.minds_all_losses)
        note = attempt(sequence(lost, self.rule("note_loss", "g Run new:lost")))
        return attempt(sequence(self.garbage(), note, collect))

    def sweep(self) -> Term:
        """Removes the values that nobody holds."""
        unheld = "!w@{0} -?-> ~n@{0}; !w@{0} -!=-> ~n@{0}"
        return self.rule("sweep", f"~n@1 Number; {unheld.format(1)}; ~n@2 -base-> c@2; {unheld.format(2)}")

    def unite(self) -> Term:
        """Gives equal numbers one node."""
        equal = "a@1 -low-> x@1; a@1 -high-> x@1; b@1 -low-> x@1; b@1 -high-> x@1; a@1 -!=-> b@1"
        return self.rule("unite", f"{equal}; a@1 -new:=-> b@1")


_SIZES = (1, 2, 4, 8, 12, 16)
