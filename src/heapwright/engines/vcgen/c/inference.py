"""Guesses what a loop without `loop assigns` leaves unchanged, and bounds for one without an invariant.

Each guess is checked like an invariant, and those that fail are dropped until the rest hold together
(Flanagan and Leino's Houdini, 2001). So a bad guess costs time, and never soundness.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from heapwright.engines.vcgen.c import memory, terms
from heapwright.engines.vcgen.c.arithmetic import compare
from heapwright.engines.vcgen.c.contracts import ContractTranslator
from heapwright.engines.vcgen.c.memory import EXTENTS, NOW, Pointer, Region, State
from heapwright.engines.vcgen.c.objects import required_objects
from heapwright.engines.vcgen.c.terms import Smt
from heapwright.forms.commands import Assign, Branch, Bulk, Call, Command, Load, Store
from heapwright.forms.expressions import Binary, Constant, Expression, Register
from heapwright.forms.logic import FAR
from heapwright.forms.specification import Loop
from heapwright.forms.types import INTEGER, POINTER, Type
from heapwright.result import GaveUp

_MOST_OBJECTS = 6


def guesses(
    translator: ContractTranslator, loop: Loop, body: list[Command], counters: list[Register], entry: State
) -> Iterator[tuple[str, Smt]]:
    """Each guess, with a name. It speaks of the present state and of `entry`, and holds there."""
    heaps = sorted(translator.written_by(body) - {EXTENTS}) if loop.assigns is None else []
    for register in counters if heaps or not loop.invariants else ():
        yield from _about_counter(translator, register, entry)
    if not loop.invariants:
        yield from _about_tests(translator, body, counters, entry)
    for number, region in enumerate(
        _spans(translator, body, entry)["passed"] if translator.initialisation.heaps else ()
    ):
        if (guess := translator.initialisation.of(region, NOW)) != terms.TRUE:
            yield f"initialised {number}", terms.implies(region.is_inhabited, guess)
    if not heaps:
        return
    frame = translator.contract.default.assigns
    before = translator.own.at("Pre")
    spans = _spans(translator, body, entry)
    for heap in heaps:
        if frame is not None:
            regions = translator.theory.regions_of(frame.locations, before)
            yield f"{heap} contract", translator.unchanged(heap, entry, regions, before.state)
        for kind, regions in spans.items():
            yield f"{heap} {kind}", translator.unchanged(heap, entry, regions, entry)
        yield from _about_objects(translator, heap, entry)


def _about_objects(translator: ContractTranslator, heap: str, entry: State) -> Iterator[tuple[str, Smt]]:
    """That one of the objects which `requires` calls valid stays as it is."""
    try:
        objects = required_objects(translator.theory, translator.function, translator.own.at("Pre"))
    except GaveUp:
        return
    regions = [region for region, _ in objects if heap in memory.heaps_of(region.type)]
    for number, region in enumerate(regions[:_MOST_OBJECTS] if len(objects) > 1 else ()):
        place, variables, cells = translator.theory.any_cell(heap, [NOW, entry])
        guess = ("forall", tuple(variables), terms.implies(region.holds(place), terms.equal(*cells)))
        if not terms.free_variables(guess):
            yield f"{heap} object {number}", guess


def _about_tests(
    translator: ContractTranslator, body: list[Command], counters: list[Register], entry: State
) -> Iterator[tuple[str, Smt]]:
    """For a test such as `i < n`: that `i` does not pass `n`, unless it has done so at entry."""
    tests = [c.condition for c in body if isinstance(c, Branch) and isinstance(c.condition, Binary)]
    for number, test in enumerate(tests):
        sides = test.operands()
        is_plain = all(isinstance(s, Constant) or (isinstance(s, Register) and s.name) for s in sides)
        if is_plain and sides[0].type.kind == INTEGER and any(side in counters for side in sides):
            with suppress(GaveUp):
                evaluators = (translator.activation.registers.evaluator(state, {}) for state in (entry, NOW))
                old, new = ([each.number(side).term for side in sides] for each in evaluators)
                for order in ("<=", ">="):
                    yield f"test {number} {order}", terms.implies(compare(order, *old), compare(order, *new))


def _about_counter(
    translator: ContractTranslator, register: Register, entry: State
) -> Iterator[tuple[str, Smt]]:
    old, new = (translator.activation.registers.value(register, state) for state in (entry, NOW))
    if isinstance(old, Pointer) and isinstance(new, Pointer):
        yield f"{register.index} stays", terms.equal(old.block, new.block)
        old, new = old.offset, new.offset
    if register.type.kind in (INTEGER, POINTER):
        yield f"{register.index} rises", terms.at_most(memory.as_term(old), memory.as_term(new))
        yield f"{register.index} falls", terms.at_most(memory.as_term(new), memory.as_term(old))


def _spans(translator: ContractTranslator, body: list[Command], entry: State) -> dict[str, list[Region]]:
    """The blocks that are written; and the cells between where each write would go at entry and goes now."""
    counts = Counter(command.target for command in translator.activation.function.code)
    temporaries = {
        command.target: command
        for command in body
        if isinstance(command, Assign | Load) and command.target and counts[command.target] == 1
        if not command.target.name
    }
    evaluators = [translator.activation.registers.evaluator(state, temporaries) for state in (entry, NOW)]
    spans: dict[str, list[Region]] = {"blocks": [], "passed": [], "spanned": []}
    for address, offset, type in _writes(translator, body):
        try:
            old, new = (evaluator.address(address, offset).pointer for evaluator in evaluators)
        except GaveUp:
            continue
        size = type.size
        spans["blocks"].append(Region(Pointer(old.block, 0), FAR, size, type))
        beyond = Pointer(old.block, new.offset)
        spans["spanned"] += [Region(old, new.offset, size, type), Region(beyond, old.offset, size, type)]
        spans["passed"].append(Region(old, terms.subtract(new.offset, size), size, type))
        spans["passed"].append(Region(beyond.moved(size), old.offset, size, type))
    return spans


def _writes(translator: ContractTranslator, body: list[Command]) -> Iterator[tuple[Expression, int, Type]]:
    for command in body:
        if isinstance(command, Store):
            yield command.address, command.offset, command.type
        elif isinstance(command, Bulk | Call) and translator.written_by([command]):
            for argument in command.arguments:
                if argument.type.kind == POINTER and argument.type.target and argument.type.target.size:
                    yield argument, 0, argument.type.target
