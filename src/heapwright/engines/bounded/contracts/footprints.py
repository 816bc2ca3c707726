"""Shapes on a finite heap. Between shapes `&&` separates, so each formula takes some cells."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

from heapwright.contracts.clauses import is_shape, is_spatial
from heapwright.engines.bounded.contracts.terms import Names, Terms, Undefined
from heapwright.forms.logic import Apply, Operation, Quantifier, Shape, Term
from heapwright.forms.types import Field
from heapwright.semantics.arithmetic import identity
from heapwright.semantics.memory import Pointer

#: Cells, each as its block and offset.
Cells: TypeAlias = frozenset[tuple[int, int]]
NO_CELLS: Cells = frozenset()


class Footprints(Terms):
    def value(self, term: Term, names: Names) -> object:
        if isinstance(term, Shape) and term.name == "length":
            cells = self.cells_of(term, names, NO_CELLS)
            if cells is None:
                raise Undefined("it takes the length of what is no list")
            return len(cells)
        if is_shape(term) or (isinstance(term, Operation) and term.operator == "&&" and is_spatial(term)):
            return self.footprint(term, names) is not None
        return super().value(term, names)

    def footprint(self, term: Term, names: Names, taken: Cells = NO_CELLS) -> Cells | None:
        """`taken` and the cells of the formula, or None if it does not hold beside them."""
        return next(self.footprints(term, names, taken), None)

    def footprints(self, term: Term, names: Names, taken: Cells) -> Iterator[Cells]:
        """A definition may fit in several ways, of which only some leave room for what follows."""
        operator = term.operator if isinstance(term, Operation) else ""
        parts = term.parts()
        if not is_spatial(term) or operator not in ("", "&&", "||", "==>", "?:", "cell"):
            yield from [taken] * self.passes(term, names)
        elif isinstance(term, Shape):
            cells = self.cells_of(term, names, taken)
            yield from [] if cells is None else [taken.union(cells)]
        elif operator == "cell":
            cell = self._cell(names, self._value_or_null(parts[0], names), term, taken)
            yield from [] if cell is None else [taken | {cell}]
        elif operator == "&&":
            yield from self.together(parts, names, taken)
        elif operator == "||":
            for part in parts:
                yield from self.footprints(part, names, taken)
        elif operator:
            branch = parts[1:2] if self.is_true(parts[0], names) else parts[2:]
            yield from self.together(branch, names, taken)
        elif isinstance(term, Quantifier):
            if term.is_universal:
                yield from [taken] * self.passes(term, names)
            for inner in () if term.is_universal else self.instances(term, names):
                yield from self.footprints(term.body, inner, taken)
        else:
            yield from self._unfolded(term, names, taken)

    def together(self, terms: list[Term], names: Names, taken: Cells) -> Iterator[Cells]:
        if not terms:
            yield taken
        for more in self.footprints(terms[0], names, taken) if terms else ():
            yield from self.together(terms[1:], names, more)

    def passes(self, term: Term, names: Names) -> bool:
        try:
            return self.is_true(term, names)
        except Undefined:
            return False

    def _value_or_null(self, term: Term, names: Names) -> object:
        try:
            return self.value(term, names)
        except Undefined:
            return 0

    def _unfolded(self, term: Term, names: Names, taken: Cells) -> Iterator[Cells]:
        try:
            body, inner = self.entered(term, names)
        except Undefined:
            return
        if isinstance(term, Apply):
            # A definition means its least solution, which no circular derivation adds to.
            call = (term.definition, len(taken), *(identity(inner[p]) for p in term.definition.parameters))
            stack = names.get(Apply, ())
            assert isinstance(stack, tuple)
            if call in stack:
                return
            inner[Apply] = (*stack, call)
        yield from self.footprints(body, inner, taken)

    def _cell(self, names: Names, pointer: object, term: Term, taken: Cells) -> tuple[int, int] | None:
        owner = term.parts()[0].type.target
        if not self.live_block(names, pointer, owner.size if owner else 0) or not isinstance(
            pointer, Pointer
        ):
            return None
        cell = (pointer.block, self.machine.position_of(self.state, pointer))
        return None if cell in taken else cell

    def link(self, names: Names, holder: object, field: Field, avoided: Cells) -> object:
        """The value of a shape's link, which had better be none of the `avoided` cells."""
        return self.read(names, field.offset, field.type, holder)

    def links_back(self, names: Names, holder: object, field: Field, expected: object) -> bool:
        return self.compare("==", self.read(names, field.offset, field.type, holder), expected)

    def cells_of(self, shape: Shape, names: Names, taken: Cells) -> list[tuple[int, int]] | None:
        """The cells of a built-in shape in preorder, or None if it does not hold beside those taken."""
        try:
            roots = [self.value(pointer, names) for pointer in shape.pointers]
        except Undefined:
            return None
        kind, fields = shape.name, shape.fields
        back = fields[0] if kind == "ptree" else fields[1] if kind in ("dlist", "dlseg") else None
        end = roots[-1] if kind in ("lseg", "cycle") else 0
        exempt = {(end.block, end.offset)} if isinstance(end, Pointer) else set()
        cells: list[tuple[int, int]] = []
        waiting: list[tuple[object, object]] = [(roots[0], 0)]
        last: object = 0
        while waiting:
            pointer, parent = waiting.pop()
            if (cells or kind != "cycle") and self.compare("==", pointer, end):
                continue
            cell = self._cell(names, pointer, shape, taken)
            if kind == "graph" and cell in cells:
                continue
            if cell is None or cell in cells or (back and not self.links_back(names, pointer, back, parent)):
                return None
            self.machine.budget.spend()
            cells.append(cell)
            last = pointer
            children: list[tuple[object, object]] = []
            for field in (field for field in fields if field is not back):
                promised = [(p.block, p.offset) for p, _ in waiting + children if isinstance(p, Pointer)]
                avoided = taken if kind == "graph" else taken.union(cells, promised) - exempt
                children.append((self.link(names, pointer, field, avoided), pointer))
            waiting += reversed(children)
        return cells if kind != "dlseg" or self.compare("==", last, roots[1]) else None
