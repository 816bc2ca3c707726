"""Reads frames off a proof: each leaf gives what its match left over, under that leaf's assumptions."""

from __future__ import annotations

from collections.abc import Iterator

from heapwright.engines.sl.entailment.search import Proof
from heapwright.engines.sl.entailment.translation import Layouts, term_names
from heapwright.forms.separation import SymbolicHeap


def frames(
    proof: Proof, variables: list[str], right: SymbolicHeap, layouts: Layouts
) -> Iterator[SymbolicHeap]:
    for premise in proof.premises:
        yield from frames(premise, variables, right, layouts)
    match, sequent = proof.match, proof.sequent
    if proof.step != "match" or match is None or match.rule is None:
        return
    known = [*variables, *right.existentials]
    values = dict(zip(variables, sequent.names, strict=True))
    found = dict(zip(right.existentials, match.rule.clause.names, strict=True))
    values |= {name: match.binding[formal] for name, formal in found.items() if match.binding[formal] >= 0}
    name = term_names(sequent, known)
    rest = tuple(atom for place, atom in enumerate(sequent.body) if not match.mask >> place & 1)
    equal = tuple((variable, name[term]) for variable, term in values.items() if name[term] != variable)
    frame = layouts.heap(sequent._replace(body=rest), name)._replace(equal=equal)
    yield frame._replace(existentials=tuple(v for v in frame.free_variables() if v not in known))
