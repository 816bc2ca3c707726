"""Says which terms of a symbolic state make up a failed obligation's counterexample."""

from __future__ import annotations

from heapwright.deductive.counterexamples import MOST_ENTRIES, Counterexample, Entry, branch_taken
from heapwright.engines.symex.holding import Holding
from heapwright.engines.symex.state import Run
from heapwright.forms.viper import REF
from heapwright.result import Finding


def explain(run: Run, finding: Finding) -> Finding:
    """The finding, with the model of the query that has just failed."""
    assert run.context.prover is not None
    store, heap = run.current
    variables = [(name, term, run.types[name]) for name, term in store.items() if name[0] != "@"]
    for frame in run.context.frames:
        variables += [(v.name, t, v.type) for v, (t, _) in zip(frame.declared, frame.variables, strict=False)]
    references = list(dict.fromkeys(term for _, term, type in variables if type == REF))
    entries = [entry for holding in heap.values() for entry in _entries(run, holding, references)]
    example = Counterexample(run.theory, variables, entries)
    model = run.context.prover.model(example.terms() + [term for _, *terms in run.branches for term in terms])
    trace = [
        branch_taken(test, model[value])
        for test, path, value in run.branches
        if model.get(path) == "true" and model.get(value) in ("true", "false")
    ]
    return finding._replace(notes=example.notes(model), trace=tuple(trace)) if model else finding


def _entries(run: Run, holding: Holding, references: list[str]) -> list[Entry]:
    """Each chunk; and of a field's regions, what the variables point to."""
    resource, types = holding.resource, run.signature.types(holding.resource)
    found = [(chunk.args, chunk.value) for chunk in holding.chunks[-MOST_ENTRIES:]]
    if holding.regions and resource.kind == "field":
        found += [((each,), resource.look(holding.values, (each,))) for each in references[-MOST_ENTRIES:]]
    return [Entry(resource.kind, resource.name, types, args, holding.total(args), v) for args, v in found]
