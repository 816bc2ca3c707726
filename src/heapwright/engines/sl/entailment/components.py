"""Splits an entailment into parts that share no variable. If each part is valid, so is the whole."""

from __future__ import annotations

from heapwright.engines.sl.entailment.clauses import representatives
from heapwright.forms.separation import SymbolicHeap


def components(left: SymbolicHeap, right: SymbolicHeap) -> list[tuple[SymbolicHeap, SymbolicHeap]]:
    pieces = [(side, piece) for side, heap in enumerate((left, right)) for piece in _conjuncts(heap)]
    first_use: dict[str, int] = {}
    links = [
        (number, first_use.setdefault(variable, number))
        for number, (_, piece) in enumerate(pieces)
        for variable in piece.free_variables()
    ]
    parts: dict[int, list[SymbolicHeap]] = {}
    for group, (side, piece) in zip(representatives(len(pieces), links), pieces, strict=True):
        part = parts.setdefault(group, [SymbolicHeap(), SymbolicHeap()])
        part[side] = part[side].star(piece)
    return [(_bind(one, left), _bind(other, right)) for one, other in parts.values()]


def _conjuncts(heap: SymbolicHeap) -> list[SymbolicHeap]:
    return [
        *(SymbolicHeap(cells=(cell,)) for cell in heap.cells),
        *(SymbolicHeap(instances=(instance,)) for instance in heap.instances),
        *(SymbolicHeap(equal=(terms,)) for terms in heap.equal),
        *(SymbolicHeap(distinct=(terms,)) for terms in heap.distinct),
    ]


def _bind(part: SymbolicHeap, whole: SymbolicHeap) -> SymbolicHeap:
    return part._replace(existentials=tuple(v for v in part.free_variables() if v in whole.existentials))
