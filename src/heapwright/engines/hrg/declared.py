"""The grammar of a contract: its shapes and lemmas, and what the types add for other structs."""

from __future__ import annotations

from heapwright.analysis.stops import NotModelled
from heapwright.budget import Budget
from heapwright.engines.hrg.derivation import Deriver, Roles
from heapwright.engines.hrg.grammar import LEMMA
from heapwright.engines.hrg.specialisation import Specialiser, base_of
from heapwright.forms.obligation import Obligation
from heapwright.forms.separation import Definition, Instance, Lemma, SymbolicHeap
from heapwright.forms.types import Type

#: The grammars of these are backward confluent as they are, each alone.
_CONFLUENT = ("list", "tree", "dlist", "dlseg", "ptree", "cell", "valid")


def specialised(obligation: Obligation, structs: list[Type], roles: Roles, budget: Budget) -> Specialiser:
    shapes = [
        shape
        for claim in (obligation.requires, *(g.claim for g in obligation.goals))
        for shape in claim.shapes
    ]
    given = {
        obligation.types[cell.kind]: ""
        for definition in obligation.definitions.values()
        for case in definition.cases
        for cell in case.cells
        if case.instances
    }
    given |= {shape.owner: shape.predicate for shape in shapes if shape.kind in ("list", "tree")}
    deriver = Deriver(structs, roles, given)
    definitions = {
        name: definition._replace(
            cases=tuple(c for c in definition.cases if not _is_left_recursive(definition, c))
        )
        for name, definition in obligation.definitions.items()
    }
    left_out = [
        Lemma(name, case, SymbolicHeap(instances=(Instance(name, definition.parameters),)))
        for name, definition in obligation.definitions.items()
        for case in definition.cases
        if case not in definitions[name].cases
    ]
    specialiser = Specialiser(definitions | deriver.definitions, obligation.types | deriver.types, budget)
    if obligation.lemmas or any(shape.kind not in _CONFLUENT for shape in shapes):
        _complete(specialiser, left_out, list(obligation.lemmas), budget)
    if all(shape.kind != "user" for shape in shapes):
        specialiser.grammar.notes.clear()  # Users need hear only of their own grammars.
    return specialiser


def _is_left_recursive(definition: Definition, case: SymbolicHeap) -> bool:
    """Applied forwards, such a case would never make the root concrete."""
    return any(
        (i.predicate, i.arguments[0]) == (definition.name, definition.parameters[0]) for i in case.instances
    )


def _complete(specialiser: Specialiser, left_out: list[Lemma], lemmas: list[Lemma], budget: Budget) -> None:
    from heapwright.engines.hrg.confluence import Completion

    completion = Completion(specialiser.grammar, budget)

    def adopt(lemma: Lemma) -> bool:
        if lemma.right.cells or len(lemma.right.instances) != 1:
            return False
        [(name, arguments)] = lemma.right.instances
        for choice in specialiser.choices(lemma.left):
            if choice.owned:
                rule = specialiser.rule(name, arguments, choice, LEMMA)
                if rule is None or not (rule.is_trivial() or completion.adopt(rule)):
                    return False
            elif base_of(arguments, choice) not in specialiser.bases[name]:
                return False
        return True

    waiting = [lemma for lemma in left_out + lemmas if not adopt(lemma)]
    completion.complete()
    for lemma in waiting:
        if not adopt(lemma) and lemma in left_out:
            raise NotModelled(
                f"`{lemma.name}` has a left-recursive case that does not follow from its others"
            )
    completion.absorb_segments()
