"""Checks that a proof in the typed memory model also covers pointers of different types that overlap.

With one heap for each type, `*c = 1` on a `char *` cannot change an `int`. That is exact if the
`requires` keeps objects of different types apart. If it does not, the function is proved again in a
model in which a write spoils the same bytes in every other heap. If that fails too, the first proof
needed a separation that the contract does not state.
"""

from __future__ import annotations

from itertools import combinations

from heapwright.engines.vcgen.c import memory, terms
from heapwright.engines.vcgen.c.context import Context
from heapwright.engines.vcgen.c.formulas import static_address
from heapwright.engines.vcgen.c.loops import Plan
from heapwright.engines.vcgen.c.memory import NOW
from heapwright.engines.vcgen.c.objects import Object, required_objects
from heapwright.engines.vcgen.c.obligations import Obligation
from heapwright.engines.vcgen.c.strategy import FIRST
from heapwright.engines.vcgen.c.translation import Translation
from heapwright.engines.vcgen.c.triggers import show
from heapwright.forms import logic
from heapwright.forms.expressions import COMPARISONS
from heapwright.forms.types import POINTER
from heapwright.result import Finding, GaveUp


def unstated_separations(context: Context, proof: Translation) -> list[tuple[Object, Object]] | None:
    """The objects of different types that `requires` lets overlap, or None if not all objects are known."""
    entry = context.translate(proof.function, Plan(has_body=False))
    if _has_unlisted_objects(context, proof):
        return None
    contracts = [entry.contract, *(entry.specification.contracts[callee.name] for callee in proof.trusted)]
    if _equates_types([clause.term for contract in contracts for clause in contract.clauses()]):
        return None
    try:
        objects = _objects(entry)
    except GaveUp:
        return None
    pairs = [pair for pair in combinations(objects, 2) if _may_clash(*pair, proof.changed)]
    numbers = []
    for one, other in pairs:
        are_valid = terms.conjoin(each.region.is_valid(NOW, False) for each in (one, other))
        goal = terms.implies(are_valid, one.region.avoids(other.region))
        numbers.append(len(entry.procedure.origins))
        closed = terms.forall(terms.free_variables(goal), goal)
        entry.procedure.check(
            show(closed, False), Obligation("", proof.function.position, "", ""), terms.TRUE
        )
    if not pairs:
        return []
    with context.strategy.prover(entry.procedure) as prover:
        doubts = {
            number for number in numbers if number in prover.assertions and prover.failure(number, [FIRST])
        }
    return [pair for pair, number in zip(pairs, numbers, strict=True) if number in doubts]


def _has_unlisted_objects(context: Context, proof: Translation) -> bool:
    """Whether memory may be used that `requires` does not name, or does not name with that type."""
    structure = context.structure
    axioms = [lemma.clause for lemma in structure.specification.lemmas if not lemma.clause.is_checked]
    return (
        any(_promises_validity(context, callee.name) for callee in proof.trusted)
        or any(logic.mentions_validity(clause.term) for clause in (*axioms, *proof.admitted))
        or any(map(structure.points_to_members, [proof.function, *structure.reached_from(proof.function)]))
    )


def _promises_validity(context: Context, callee: str) -> bool:
    """Such a callee may bring in memory that the caller's `requires` does not name."""
    contract = context.structure.specification.contracts[callee]
    function = context.structure.program.functions[callee]
    is_source = function.result.kind == POINTER or memory.BLOCKS in context.structure.written_by_call(
        function
    )
    ensured = [clause.term for behavior in contract.behaviors for clause in behavior.ensures]
    return (is_source or not function.code) and any(map(logic.mentions_validity, ensured))


def _equates_types(roots: list[logic.Term]) -> bool:
    """As `\\result == p` does for a `char *` and a `void *`. One's validity is then the other's."""
    roots = roots + [body for each in logic.definitions_in(roots) for body in logic.defining_terms(each)]
    for term in (part for root in roots for part in logic.subterms(root)):
        if isinstance(term, logic.Operation) and term.operator in COMPARISONS:
            sides = [side for side in term.operands if not isinstance(side, logic.Literal)]
            targets = [side.type.target for side in sides if side.type.kind == POINTER]
            if len(targets) == 2 and not all(target and target.size for target in targets):
                return True
    return False


def _may_clash(one: Object, other: Object, written: set[str]) -> bool:
    heaps = memory.heaps_of(one.region.type) | memory.heaps_of(other.region.type)
    is_one_type = memory.alike(one.region.type, other.region.type) or not memory.is_mixed(heaps)
    return not is_one_type and not heaps.isdisjoint(written)


def _objects(entry: Translation) -> list[Object]:
    function, structure = entry.function, entry.structure
    found = required_objects(entry.theory, function, entry.own)
    blocks = {each.region.first.block for each in found}
    for parameter in function.parameters[function.result.is_aggregate :]:
        value, target = entry.own.registers(parameter, NOW), parameter.type.target
        if isinstance(value, memory.Pointer) and value.block not in blocks and target and target.size:
            found.append(Object(memory.single(value, target), parameter.name))
    statics = structure.statics_of(function)
    if any(each.is_constant and memory.BLOCKS in memory.heaps_of(each.content) for each in statics):
        statics = structure.program.globals  # A constant may hold the address of any of them.
    for variable in statics:
        if not variable.is_constant:
            found.append(
                Object(memory.single(static_address(variable.index), variable.content), f"&{variable.name}")
            )
    return found


def finding(pairs: list[tuple[Object, Object]], obligation: Obligation, claim: str) -> Finding:
    notes = [
        f"add `requires \\separated({one.text}, {other.text});`"
        if one.text and other.text
        else f"say by `\\separated` that the `{one.region.type}` and the `{other.region.type}` are apart"
        for one, other in pairs
    ]
    message = f"cannot prove that {claim}, as objects of different types may overlap"
    advice = tuple(dict.fromkeys(notes)) or (
        "memory that a callee, an axiom or a recursive predicate makes valid may be any, "
        "and a pointer to a member may be moved to its neighbours",
    )
    return Finding("needs-precondition", obligation.position, message, (), advice, fault=obligation.id)
