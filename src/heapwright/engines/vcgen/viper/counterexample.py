"""Says which terms of a translation make up a failed obligation's counterexample."""

from __future__ import annotations

from collections.abc import Callable

from heapwright.deductive.counterexamples import MOST_ENTRIES, Counterexample, Entry, Model, branch_taken
from heapwright.engines.vcgen.commands import Block
from heapwright.engines.vcgen.viper.emitter import Emitter, Obligation, Scene
from heapwright.forms.viper import REF
from heapwright.result import Finding, Step


def explain(out: Emitter, obligation: Obligation, read: Callable[[list[str]], Model]) -> Finding:
    """`read` gives the values of terms in the model of the query that has just failed."""
    finding, scene = obligation.site.finding(obligation.reason, obligation.subject), obligation.scene
    if scene is None:
        return finding
    types = scene.types
    variables = [(name, term, types[name]) for name, term in scene.values.items() if name in types]
    variables = [each for each in (*variables, *scene.witnesses) if each[0][0] != "@"]
    references = list(dict.fromkeys(term for _, term, type in variables if type == REF))
    example = Counterexample(out.signature.theory, variables, _entries(out, scene, references))
    model = read(example.terms() + [condition for _, condition, _ in out.arms.values()])
    if not model:
        return finding
    return finding._replace(notes=example.notes(model), trace=_trace(out, obligation.block, model))


def _entries(out: Emitter, scene: Scene, references: list[str]) -> list[Entry]:
    """The instances that the member names, and the fields of what its variables point to."""
    entries, state = [], scene.state
    for resource in state.masks:
        instances, types = list(out.instances.get(resource, ())), list(resource.types)
        if resource.kind == "field":
            instances = list(dict.fromkeys([*instances, *((each,) for each in references)]))
            types.append(out.signature.program.fields[resource.name].type)
        for args in instances[-MOST_ENTRIES:]:
            amount, value = state.amount(resource, args), state.value(resource, args)
            entries.append(Entry(resource.kind, resource.text, types, args, amount, value))
    return entries


def _trace(out: Emitter, last: Block, model: Model) -> tuple[Step, ...]:
    """The arms that the model's run takes. A block comes after its predecessors."""
    blocks = out.procedure.blocks[: last.index + 1]
    reached, steps = {blocks[0]}, []
    for block in blocks:
        if not reached.intersection(block.predecessors):
            continue
        if block in out.arms:
            test, condition, value = out.arms[block]
            if model.get(condition, value) != value:
                continue
            steps += [branch_taken(test, value)] if condition in model else []
        reached.add(block)
    return tuple(steps)
