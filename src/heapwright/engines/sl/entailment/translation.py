"""Between symbolic heaps, which have names, and clauses, which have numbers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import count

from heapwright.engines.sl.entailment.clauses import CELL, Atom, Clause, is_cell, pair
from heapwright.forms.separation import NIL, Cell, Instance, SymbolicHeap

#: Users' predicates and the prover's own get different marks, so that no name can clash.
PREDICATE = "."
GOAL = "?"


class Layouts:
    """The fields of each kind of cell. In a clause a cell lists all of them, in this order."""

    def __init__(self) -> None:
        self.fields: dict[str, list[str]] = {}

    def learn(self, heaps: Iterable[SymbolicHeap]) -> bool:
        """Whether a kind that was known has gained a field, which outdates every clause."""
        known = {kind: len(fields) for kind, fields in self.fields.items()}
        for heap in heaps:
            for cell in heap.cells:
                fields = self.fields.setdefault(cell.kind, [])
                fields += [field for field, _ in cell.fields if field not in fields]
        return any(len(self.fields[kind]) > number for kind, number in known.items())

    def clause(
        self, heap: SymbolicHeap, symbol: str, parameters: Sequence[str], names: Sequence[str] | None = None
    ) -> Clause:
        """The clause `heap |- symbol(parameters)`. An existential hides a parameter of the same name.

        The clause keeps track of the free variables `names`, or without them of the existentials.
        """
        fresh = count(1)
        free = {name: next(fresh) for name in dict.fromkeys([*(names or ()), *parameters]) if name != NIL}
        free[NIL] = 0
        term = free | {name: next(fresh) for name in heap.existentials}
        body: list[Atom] = []
        for cell in heap.cells:
            given = dict(cell.fields)
            values = [term[given[f]] if f in given else next(fresh) for f in self.fields[cell.kind]]
            body.append((CELL + cell.kind, (term[cell.address], *values)))
        body += [(PREDICATE + name, tuple(term[t] for t in terms)) for name, terms in heap.instances]
        clause = Clause(
            (symbol, tuple(free[name] for name in parameters)),
            tuple(body),
            frozenset(pair(term[a], term[b]) for a, b in heap.distinct),
            next(fresh),
            names=tuple([term[e] for e in heap.existentials] if names is None else [free[n] for n in names]),
        )
        return clause.merged((term[a], term[b]) for a, b in heap.equal)

    def heap(self, clause: Clause, name: Sequence[str]) -> SymbolicHeap:
        """The body of the clause, with the given name for each term."""
        cells, instances = [], []
        for atom in clause.body:
            symbol, terms = atom[0][1:], tuple(name[term] for term in atom[1])
            if is_cell(atom):
                cells.append(Cell(terms[0], symbol, tuple(zip(self.fields[symbol], terms[1:], strict=False))))
            else:
                instances.append(Instance(symbol, terms))
        distinct = tuple((name[b], name[a]) for a, b in sorted(clause.distinct))
        return SymbolicHeap(tuple(cells), tuple(instances), distinct=distinct)


def term_names(clause: Clause, variables: Sequence[str]) -> list[str]:
    """A name for each term: that of the first variable that has become it, or else a new one."""
    unused = (name for number in count(1) if (name := f"v{number}") not in variables)
    given = dict(reversed(list(zip(clause.names, variables, strict=False))))
    return [NIL] + [given.get(term) or next(unused) for term in range(1, clause.size)]
